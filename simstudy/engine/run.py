"""Running a study."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import xarray as xr

from simstudy.engine.describing.study import Study
from simstudy.engine.opening import Options, open_run, open_saved_run
from simstudy.files import PathLike


def run(
    study: Study,
    jobs: int | None = None,
    out: PathLike | None = None,
    *,
    scheduler: Any = None,
    mcse: float | Mapping[str, float] | None = None,
    max_reps: int | None = None,
    timeout: float | None = None,
    fresh: bool = False,
    progress: bool = True,
) -> xr.Dataset:
    """Run a study, and return the values of every replicate.

    On one machine with one set of versions, a replicate's values depend only on the seed, the
    cell's parameter values and the replicate's number. They do not depend on the workers, on
    interruptions, or on the other cells and methods.

    A replicate in which a method raises an error is counted as failed, and the run goes on. One
    `StudyWarning` at the end lists the failures, and `replay` rebuilds any of them.

    Args:
        study: The `Study` to run.
        jobs: The number of worker processes, or -1 for one on every core. The default is 1,
            unless `joblib.parallel_config` says otherwise.
        out: A folder for `results.nc` and for the finished pieces of the run. A later run with
            the same folder computes only what is missing or stale. Without it, nothing is saved.
        scheduler: A Dask client, or the address of a Dask scheduler. `jobs` is then ignored.
        mcse: The Monte Carlo standard error that the means should reach: one number for all
            measures, or a dict by measure or output. The first `study.reps` replicates are then
            a pilot, from which each cell's number of replicates is set once. It needs `max_reps`.
        max_reps: With `mcse`, the most replicates that a cell may get.
        timeout: The most seconds for one call of the generator, a method or a measure on one
            replicate. A call that takes longer fails with the cause `TimeLimit`.
        fresh: Whether to compute everything again, and reuse nothing that is stored in `out`.
        progress: Whether to report on standard error how far the run is, and what it reused.

    Returns:
        An `xarray.Dataset` with a variable for each measure and named output. Its dimensions are
        the grid's parameters, `estimator`, `rep` and, for a curve or for terms, one more axis.
        The variable `status` is 0 where a method succeeded, 1 where it failed and 2 where it was
        not run. If the study keeps moments, `moment` takes the place of `rep`, and the variables
        `reps` and `failed` take the place of `status`.

    Raises:
        InputError: If an argument cannot be used, or a function returns something malformed.

    Example:
        >>> import numpy as np
        >>> import simstudy as ss
        >>> study = ss.Study(
        ...     lambda rng, n: rng.normal(size=n),
        ...     grid={"n": [10, 100]},
        ...     estimators={"mean": np.mean, "median": np.median},
        ...     measures={"loss": lambda estimate, data: estimate**2},
        ...     reps=200,
        ... )
        >>> results = ss.run(study)
        >>> dict(results["loss"].sizes)
        {'n': 2, 'estimator': 2, 'rep': 200}
        >>> results["loss"].sel(estimator="mean").mean("rep").values.round(2)
        array([0.11, 0.01])
    """
    options = Options(
        jobs=jobs,
        scheduler=scheduler,
        mcse=mcse,
        max_reps=max_reps,
        timeout=timeout,
        fresh=fresh,
        progress=progress,
    )
    if out is None:
        with open_run(study, options) as running:
            results = running.complete()
    else:
        with open_saved_run(study, out, options) as running:
            running.test_stored_samples()
            results = running.complete()
            running.save(results)
    running.warn()
    return results


def update(study: Study, out: Path, **options: Any) -> str:
    """Bring `out/results.nc` up to date, and return a digest of it. The options are `run`'s.

    If the file is up to date already, this takes a moment, since no replicate is read.
    """
    with open_saved_run(study, out, Options(**options)) as running:
        is_finished = running.is_finished()
        # A sample could only find a change in something that the runs' records do not show.
        if not (is_finished and running.has_seen_every_input()):
            running.test_stored_samples()
            is_finished = running.is_finished()  # The test may have discarded pieces.
        if is_finished:
            running.reuse_all()
        else:
            results = running.complete()
            running.save(results)
    running.warn()
    return running.results_digest()
