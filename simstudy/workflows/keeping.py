"""Keeping a scenario's tables and figures until their code or their data change.

Whether they are stale is judged as for stored replicates: by a fingerprint of the code, and by a
record of the files, environment variables and packages that the code was seen to use. If the code
may have used something that cannot be seen, its outputs are not kept.
"""

import pickle
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import cloudpickle
import matplotlib as mpl
import xarray as xr

from simstudy import history
from simstudy.engine.computing.usage import FileDigests, absolute, tracking
from simstudy.engine.storing.fingerprint import Fingerprint
from simstudy.engine.storing.inputs import Inputs, Recording, Surroundings, is_all_seen
from simstudy.engine.storing.packages import package_digest
from simstudy.errors import StudyWarning
from simstudy.files import replacing
from simstudy.results import RESULTS, load
from simstudy.workflows.outputs import Outputs, write_outputs
from simstudy.workflows.scenario import Scenario

# These make the tables and figures of every scenario, also of one that does not name them.
_ALWAYS_USED = {"simstudy", "pandas", "xarray", "matplotlib", "seaborn"}
# A command judges many scenarios, and no package changes in the meantime.
_package_digest = cache(package_digest)


@dataclass(frozen=True)
class Order:
    """A request for a scenario's outputs. It holds all that decides them, apart from its own code.

    Attributes:
        out: The folder that holds the outputs of all scenarios.
        results_digests: A digest of results.nc, for the scenario and for each one that it uses.
            It is None for a scenario that simulates nothing.
        stable_digits: Whether tables keep only the digits that every processor agrees on.
        figure_settings: Matplotlib's settings, which a file or another scenario may have changed.
    """

    out: Path
    results_digests: Mapping[str, str | None]
    stable_digits: bool
    figure_settings: dict[Any, Any]


@dataclass(frozen=True)
class Made:
    """A scenario's outputs, the warnings that making them gave, and digests of the files read."""

    outputs: Outputs
    warnings: list[str]
    files_read: dict[str, str]

    def has_stale_inputs(self) -> bool:
        digest = FileDigests()
        return any(digest(path) != old for path, old in self.files_read.items())

    def warn_again(self) -> None:
        for message in self.warnings:
            warnings.warn(message, StudyWarning, stacklevel=2)


def figure_settings() -> dict[Any, Any]:
    """Matplotlib's current settings, apart from its backend."""
    # Reading the backend would make matplotlib choose one, and no saved figure depends on it.
    return {name: mpl.rcParams[name] for name in mpl.rcParams if name != "backend"}


class Keeper:
    """Makes one scenario's outputs, and keeps a record by which a later run can reuse them.

    The record is in `blocks/outputs` of the scenario's folder. Its files are named by a digest of
    the scenario's code and of the `Order`, so that they are not found once either has changed.
    """

    def __init__(self, scenario: Scenario, order: Order) -> None:
        self._scenario = scenario
        self._order = order
        self._folder = order.out / scenario.name
        self._cache = self._folder / history.BLOCKS / "outputs"

        # A fingerprint digests code, and notes the modules and packages that it meets on the way.
        code = Fingerprint()
        self._code = code
        hooks_digest = code(scenario.hooks)
        named_digest = code([names for _, names in code.named_in_text(())])
        self._now = Surroundings(code.words, _package_digest)
        # A file's top level may also do things that no function refers to, such as set an option.
        files = [scenario.path, *(module.__file__ or "" for module in code.local_modules)]
        sources = sorted(self._now.file(str(file)) for file in files)
        key = Fingerprint()([hooks_digest, named_digest, sources, repr(order)])
        self._made_file = self._cache / f"{key}.pickle"
        self._inputs_file = self._cache / f"{key}.json"

    def kept(self) -> Made | None:
        """What was made before, if it would come out the same and its files are untouched."""
        inputs = Inputs.read(self._inputs_file)
        if inputs is None or self._now.change_since(inputs):
            return None
        try:
            made, file_digests = pickle.loads(self._made_file.read_bytes())
        except (OSError, EOFError, pickle.UnpicklingError):
            return None
        is_untouched = all(self._now.file(path) == old for path, old in file_digests.items())
        return made if is_untouched else None

    def make(self) -> Made:
        """Make and save the outputs, and keep them if all that they used was seen."""
        for file in list(self._cache.glob("*")):
            file.unlink(missing_ok=True)
        # A cached function that has already read a file would not be seen to read it again.
        for function in self._code.caches:
            function.cache_clear()
        packages = self._code.packages_used()
        recording = Recording(
            self._inputs_file, self._now, packages | _ALWAYS_USED, self._code.texts
        )

        scenario, order = self._scenario, self._order
        results = self._results_of(scenario.name)
        used = {name: self._results_of(name) for name in scenario.uses}
        with (
            warnings.catch_warnings(record=True) as caught,
            mpl.rc_context(order.figure_settings),
            tracking(self._now.file) as usage,
        ):
            outputs = write_outputs(scenario, results, used, order.out, order.stable_digits)
        distinct_warnings = dict.fromkeys(str(each.message) for each in caught)
        files_read = {
            path: digest
            for path, digest in usage.files.items()
            if absolute(path) not in usage.written
        }
        made = Made(outputs, list(distinct_warnings), files_read)
        _list_as_made(self._folder, outputs.all_files)

        if is_all_seen(packages, usage):
            # The files that a scenario saves by itself are among those that it wrote.
            written = {*usage.written, *map(str, outputs.all_files)}
            file_digests = {path: self._now.file(path) for path in written}
            with replacing(self._made_file) as scratch:
                scratch.write_bytes(cloudpickle.dumps((made, file_digests)))
            recording.add(usage)
            recording.save()
        return made

    def _results_of(self, name: str) -> xr.Dataset | None:
        if self._order.results_digests[name] is None:
            return None
        return load(self._order.out / name / RESULTS)


def make_elsewhere(file: Path, order: Order) -> Made:
    """Make a scenario's outputs in a process that has not yet loaded it."""
    return Keeper(Scenario.load(file), order).make()


def _list_as_made(folder: Path, files: list[Path]) -> None:
    """List the files as made from the results, and remove those that were not made again."""
    remade = {file.resolve() for file in files}
    listed = history.made_files(folder)
    history.forget_made(folder, [file for file in listed if file not in remade])
    history.note_made(folder, files)
