"""Bringing scenarios up to date: their results, and then their tables, figures and numbers."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import Any

from joblib.externals.loky import ProcessPoolExecutor

from simstudy.engine.run import update
from simstudy.engine.spreading.pool import worker_count
from simstudy.history import made_files
from simstudy.workflows.keeping import Keeper, Made, Order, figure_settings, make_elsewhere
from simstudy.workflows.outputs import Outputs
from simstudy.workflows.scenario import Scenario

# A new process takes seconds to import the plotting libraries, so the outputs of this many
# scenarios are made in the main process before any other is started.
_MADE_HERE = 3
_ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")


class Runner:
    """Runs scenarios into one folder, each once, with the options of `simstudy.run`.

    With `stable_digits`, tables are saved with only the digits that every processor agrees on.
    """

    def __init__(
        self,
        out: Path,
        quick: bool = False,
        seed: int | None = None,
        stable_digits: bool = False,
        **options: Any,
    ) -> None:
        self.out = out
        self._quick = quick
        self._seed = seed
        self._options = options
        self._stable_digits = stable_digits
        self._results_digests: dict[Path, str | None] = {}

    def load(
        self, name: str | Path, reps: int | None = None, grid: Mapping[str, list[Any]] = {}
    ) -> Scenario:
        """Load a scenario, and apply these changes and the runner's own to its study."""
        scenario = Scenario.load(name)
        scenario.adjust(reps, self._seed, grid, self._quick)
        return scenario

    def run(self, scenario: Scenario) -> Outputs:
        """Bring one scenario up to date."""
        return self.run_all([scenario], announce=lambda text: None)[scenario.name]

    def run_all(
        self, scenarios: Sequence[Scenario], announce: Callable[[str], None]
    ) -> dict[str, Outputs]:
        """Bring these scenarios up to date, and return their outputs by name.

        Other processes make the tables and figures of one while the next is being simulated.
        """
        jobs = worker_count(self._options.get("jobs"))
        keepers: dict[str, Keeper] = {}
        made: dict[str, Made] = {}
        making: dict[str, Future[Made]] = {}
        # If many scenarios have no outputs yet, the workers would only wait while these were made.
        new = sum(not made_files(self.out / scenario.name) for scenario in scenarios)
        left_to_make_here = 0 if new > _MADE_HERE else _MADE_HERE
        executor = ProcessPoolExecutor(jobs, env=_ONE_THREAD)
        try:
            for scenario in scenarios:
                announce(f"{scenario.name} ...")
                order = self._simulate_for(scenario)
                keeper = keepers[scenario.name] = Keeper(scenario, order)
                kept = None if self._options.get("fresh") else keeper.kept()
                if kept is not None:
                    made[scenario.name] = kept
                elif jobs == 1 or left_to_make_here > 0:
                    made[scenario.name] = keeper.make()
                    left_to_make_here -= 1
                else:
                    making[scenario.name] = executor.submit(make_elsewhere, scenario.path, order)
                # A scenario's error is raised as soon as it is known, before more time is spent.
                if any(future.done() and future.exception() for future in making.values()):
                    made |= _collected(making, keepers)
                    making.clear()
            made |= _collected(making, keepers)
        finally:
            executor.shutdown(kill_workers=True)

        for name, keeper in keepers.items():
            # One scenario may have read a table of another before that was brought up to date.
            if made[name].has_stale_inputs():
                made[name] = keeper.make()
            made[name].warn_again()
        return {scenario.name: made[scenario.name].outputs for scenario in scenarios}

    def _simulate_for(self, scenario: Scenario) -> Order:
        """Simulate a scenario and those that it uses, and return the order for its outputs."""
        digests = {scenario.name: self._simulate(scenario)}
        for name, file in scenario.uses.items():
            if file not in self._results_digests:
                digests[name] = self._simulate(self.load(file))
            else:
                digests[name] = self._results_digests[file]
        return Order(self.out, digests, self._stable_digits, figure_settings())

    def _simulate(self, scenario: Scenario) -> str | None:
        """A digest of the scenario's results, once they are up to date; None if it has no study."""
        if scenario.path not in self._results_digests:
            digest = None
            if scenario.study is not None:
                digest = update(scenario.study, self.out / scenario.name, **self._options)
            self._results_digests[scenario.path] = digest
        return self._results_digests[scenario.path]


def _collected(making: dict[str, Future[Made]], keepers: dict[str, Keeper]) -> dict[str, Made]:
    """Wait for the outputs that other processes are making, in the scenarios' order."""
    made = {}
    for name, future in making.items():
        # A failure gets a second try here, since it may have needed a file of an earlier scenario.
        made[name] = keepers[name].make() if future.exception() else future.result()
    return made
