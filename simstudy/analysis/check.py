"""Testing exact formulas against their simulations. See "Checks" in docs/analysis.md."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TypeAlias

import numpy as np
import pandas as pd
import xarray as xr
from scipy import special
from scipy.optimize import brentq

from simstudy import results as layout
from simstudy.analysis import z_tests
from simstudy.analysis.estimates import Reason
from simstudy.analysis.moments import Moments
from simstudy.analysis.summary import mean_of
from simstudy.analysis.tables import Rows, column_name, joined, rows_of
from simstudy.analysis.variables import expanded, tagged, values_of
from simstudy.errors import InputError, StudyWarning

Evidence: TypeAlias = (
    xr.Dataset | pd.DataFrame | Rows | Sequence["Evidence"] | Mapping[str, "Evidence"]
)
_TEST_COLUMNS = ["mean", "mcse", "theory", "z", "reps", "failed"]
_COLUMNS = [*_TEST_COLUMNS, "threshold", "detectable", "withheld", "passed"]
_LARGEST_Z = 40  # The normal tail beyond this is zero in floating point.


def check(results: Evidence, alpha: float = 0.001) -> pd.DataFrame:
    """Test every exact formula of a study against its simulation.

    All the tests share one threshold. If every formula is right, the chance that any row fails is
    about `alpha`, or somewhat less. Formulas for limits, and means with infinite variance, are not
    tested and have no row.

    Args:
        results: A Dataset, or several that share one verdict, in a list or in a dict by scenario.
            A table such as `optimum` gives may stand in for a Dataset, once it has a `theory`
            column. Its `value` (or `mean`) is then taken to be normal, with standard error `mcse`.
        alpha: The chance of a false alarm, over all the rows together.

    Returns:
        A table with one row per cell, estimator, measure and point that has an exact formula. For
        a dict of results, its first column is `scenario`. After the columns that name the rows,
        it has these.

        - `mean` and `mcse` are the simulated mean and its Monte Carlo standard error, and
          `theory` is the formula's value.
        - `z` is their difference in standard errors, corrected for skew (Hall, 1992). For a
          measure with only two values, it comes from the binomial law.
        - `reps` and `failed` are as in `summarize`.
        - `passed` is True if the size of `z` is at most `threshold`.
        - `detectable` is the least relative error in the formula that would fail four times in
          five, whether the formula were too high or too low. It is infinite where no power can be
          promised.
        - `withheld` says why a row could not be tested. Such a row has no `z` and does not fail,
          but it gives a `StudyWarning`.

    Raises:
        InputError: If there is nothing to test, since an empty table would pass.

    Example:
        >>> import numpy as np
        >>> import simstudy as ss
        >>> study = ss.Study(
        ...     lambda rng, n: rng.normal(size=n),
        ...     grid={"n": [10]},
        ...     estimators={"mean": np.mean, "median": np.median},
        ...     measures={"loss": lambda estimate, data: estimate**2},
        ...     theory={("mean", "loss"): lambda n: 1 / n},
        ...     reps=500,
        ... )
        >>> results = ss.run(study, progress=False)
        >>> ss.check(results)[["estimator", "mean", "theory", "passed"]].round(3)
          estimator   mean  theory  passed
        0      mean  0.105     0.1    True
    """
    checks = checks_of(results, alpha)
    if checks is None:
        raise InputError(
            "There is nothing to check: no theory= of the study gives an exact, finite formula."
        )
    return checks


def checks_of(results: Evidence, alpha: float = 0.001) -> pd.DataFrame | None:
    """As `check`, but None if there is no exact formula."""
    if not 0 < alpha < 1:
        raise InputError(f"alpha must lie between 0 and 1, not {alpha}.")
    parts = [part for part in rows_to_check(results) if len(part.keys)]
    if not parts:
        return None
    rows = joined(parts)
    found = rows.statistics
    threshold = _threshold(found["correlation"].to_numpy(), alpha)

    # A mean may miss its formula only because the run saw too few of some rare, large values.
    excused = found["may_lack_events"] & (found["z"].abs() > threshold)
    found = found.assign(
        z=found["z"].mask(excused),
        threshold=threshold,
        detectable=z_tests.detectable(found, threshold),
        withheld=np.where(excused, f"z: {Reason.UNSEEN_EVENTS.text}", ""),
        passed=excused | (found["z"].abs() <= threshold),
    )
    if excused.any():
        warnings.warn(
            f"{excused.sum():,} of {len(found):,} formulas cannot be tested: they differ from the "
            "simulation, but rare values that it did not see could explain that. Run more "
            "replicates, or return an event as True or False.",
            StudyWarning,
            stacklevel=3,
        )
    keys = rows.keys
    if "scenario" in found:
        # A parameter that is itself called "scenario" keeps its name.
        heading = "scenario_" if "scenario" in keys else "scenario"
        keys.insert(0, heading, found["scenario"])
    return Rows(keys, found[[name for name in _COLUMNS if name in found]]).as_table()


def rows_to_check(results: Evidence) -> list[Rows]:
    """The z statistic of each formula, before any threshold is set.

    `check` accepts these rows in place of the results that they came from, which are far larger.
    """
    if isinstance(results, Rows):
        return [results]
    if isinstance(results, pd.DataFrame):
        return [_of_table(results)]
    if isinstance(results, Sequence) and not isinstance(results, str):
        return [rows for each in results for rows in rows_to_check(each)]
    if isinstance(results, dict):
        return [
            Rows(rows.keys, rows.statistics.assign(scenario=name))
            for name, each in results.items()
            for rows in rows_to_check(each)
        ]
    dataset = expanded(results)  # type: ignore[arg-type]
    names = [name for name in layout.measures(dataset) if f"{name}_theory" in dataset]
    return [_of_measure(dataset, name) for name in names]


def _of_table(table: pd.DataFrame) -> Rows:
    """The tests of a table that already has an estimate, its MCSE and a formula in each row."""
    statistic = "value" if "value" in table else "mean"
    if lacking := [name for name in (statistic, "mcse", "theory") if name not in table]:
        raise InputError(f"A table to check needs the column {lacking[0]!r}.")
    keys = [name for name in table.attrs.get("keys", ()) if name in table]
    if not keys and "measure" in table:
        keys = list(table.loc[:, :"measure"])
    table = table[np.isfinite(table["theory"].astype(float))]
    mean, mcse, theory = table[statistic], table["mcse"], table["theory"]
    tests = table.filter(["reps", "failed"]).assign(
        mean=mean,
        mcse=mcse,
        theory=theory,
        z=z_tests.in_standard_errors(mean, mcse, theory),
        correlation=np.nan,
        may_lack_events=False,
        **z_tests.NORMAL_LAW,
    )
    return Rows(table[keys], tests)


def _of_measure(results: xr.Dataset, measure: str) -> Rows:
    """The tests of one measure, wherever it has an exact and finite formula."""
    values = values_of(results, measure)
    axis = layout.axis(results, measure)
    theory = results[f"{measure}_theory"]
    theory = theory.where(tagged(results, measure, "exact") & np.isfinite(theory))
    moments = Moments.of(values, axis)
    with np.errstate(all="ignore"):
        tested = z_tests.of_mean(moments, theory, layout.about(results, measure)["boolean"])
        correlation = _correlation(values, moments, theory, axis)
    mean = replace(mean_of(results, measure, moments), mcse=tested.pop("mcse"))
    columns = {"mean": mean, "theory": theory, "correlation": correlation, **tested}
    rows = rows_of(results, measure, columns)
    return rows.where(rows.statistics["theory"].notna())


def _correlation(
    values: xr.DataArray, moments: Moments, theory: xr.DataArray, axis: str | None
) -> xr.DataArray:
    """Each row's correlation with an earlier row that is tested, or NaN if there is none.

    That row is the previous point of the same curve, or else the previous method.
    """
    tested = theory.notnull()
    correlation = xr.full_like(theory, np.nan)
    if "rep" in values.dims and values.sizes["estimator"] > 1:
        correlation = _with_the_one_before(Moments.of(values, "estimator"), "estimator", tested)
    if axis:
        correlation = _with_the_one_before(moments, axis, tested).fillna(correlation)
    return correlation


def _with_the_one_before(moments: Moments, axis: str, tested: xr.DataArray) -> xr.DataArray:
    """The correlation of each point with the previous one along `axis`, if that is tested."""
    correlation = moments.lag / (moments.m2 * moments.m2.shift({axis: 1})) ** 0.5
    return correlation.where(tested.shift({axis: 1}, fill_value=False))


def _threshold(correlation: np.ndarray, alpha: float) -> float:
    """The |z| that some row crosses with probability about `alpha`, if every formula is right.

    A row that moves with its neighbour seldom crosses alone. For two standard normals with
    correlation ρ, the chance that one is above z and the other is not is 2 T(z, a), where
    a = √((1 − ρ) / (1 + ρ)) and T is the function of Owen (1956). Doubling that for the two tails
    and adding it over the rows gives the expected number of separate crossings.
    """
    rho = np.minimum(np.abs(correlation), 1)
    # A row with no neighbour gets a huge a, for which 2 T(z, a) is the whole normal tail.
    a = np.nan_to_num(np.sqrt((1 - rho) / (1 + rho)), nan=1e9)
    # A Poisson count with this mean is positive with probability alpha. One row can give a mean
    # of at most 1, so the cap makes sure that there is a root.
    allowed = min(-np.log1p(-alpha), 0.99)
    root = brentq(lambda z: 4 * special.owens_t(z, a).sum() - allowed, 0, _LARGEST_Z)
    # Correlations near 1 magnify rounding errors, so later digits would vary with the processor.
    return round(root, 6)


def verdict(checks: pd.DataFrame | None) -> str:
    """The outcome of `checks_of` in a sentence or two."""
    if checks is None:
        return "There is no exact formula to check."
    z = checks[column_name(checks, "z")]
    threshold = checks[column_name(checks, "threshold")]
    withheld = checks[column_name(checks, "withheld")]
    failed = (~checks["passed"]).sum()
    untested = (withheld.fillna("") != "").sum()
    tested = len(checks) - untested
    if not tested:
        return "No formula could be tested: the run saw too few of the rare values."
    outcome = f"All {tested:,} checks passed"
    if failed:
        outcome = f"{failed:,} of {tested:,} checks FAILED"
    sentence = (
        f"{outcome}: the largest |z| is {z.abs().max():.2f}, and the limit {threshold.max():.2f}."
    )
    return f"{sentence} {untested:,} more could not be tested." if untested else sentence
