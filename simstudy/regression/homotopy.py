"""Following the lasso's exact path, for the lasso, the elastic net and the relaxed lasso.

The path is linear between knots, at which a column enters or leaves. Following it from knot to knot
is the lasso form of least angle regression (Efron, Hastie, Johnstone and Tibshirani, 2004).
"""

from typing import NamedTuple

import numpy as np

from simstudy.errors import InputError
from simstudy.regression.arrays import readable
from simstudy.regression.problems import Problems

# Under a ridge penalty, time grows with the cube of the number of columns that have entered.
MOST_ENTERED = 2000
_NO_RIDGE = readable(np.zeros(1))
DEFAULT_POINTS = 100  # A default path has this many values of λ.
KNOT_LAM, KNOT_NORM, KNOT_COLUMN = range(3)  # These are the three numbers that describe a knot.


class Followed(NamedTuple):
    """What following the paths of some problems gives."""

    coef: np.ndarray  # (problems, points, p)
    refits: np.ndarray  # (problems, points or 0, p): least squares on each point's columns
    knots: np.ndarray  # (problems, room, 3)
    most_knots: int  # The longest path has this many knots, which may be more than the room.


def follow(
    problems: Problems,
    lams: np.ndarray,
    ridges: np.ndarray = _NO_RIDGE,
    refit: bool = False,
    room_for_knots: int = 0,
) -> Followed:
    """The solutions at `lams` (problems or 1, points), under `ridges` (problems or 1,)."""
    from simstudy.regression.kernels.lasso import ENDLESS, OUT_OF_ROOM, lasso

    A, rounding = problems.one_design_each()
    count, rows, p = A.shape
    coef = np.zeros((count, lams.shape[1], p))
    refits = np.zeros((count, lams.shape[1] if refit else 0, p))
    knots = np.full((count, room_for_knots, 3), np.nan)
    order = readable(np.argsort(-lams, axis=1))
    ridge_rows = 0
    if ridges is not _NO_RIDGE:
        # A ridge penalty acts as one more row of the design for each column that has entered.
        ridge_rows = min(p, max(3 * rows, MOST_ENTERED))
    penalties = readable(lams), order, readable(ridges), ridge_rows
    gram_share = _gram_share(rows, p, has_ridge=ridge_rows > 0)
    inputs = A, problems.triangular, problems.z, rounding
    most_knots = lasso(*inputs, *penalties, gram_share, coef, refits, knots)
    if most_knots == ENDLESS:
        raise FloatingPointError("The lasso's path did not end: its ties are lost in rounding.")
    if most_knots == OUT_OF_ROOM:
        raise InputError(
            f"The elastic net would use more than {ridge_rows:,} columns, which is its limit. "
            "Give a larger lam or a smaller ridge, or use Ridge."
        )
    if refit:
        # The kernel leaves NaN where the path does not give the refit, so those are done here.
        for problem, point in np.argwhere(np.isnan(refits[..., 0])):
            kept = coef[problem, point] != 0
            refits[problem, point] = _least_squares(A[problem], problems.z[problem], kept)
    return Followed(coef, refits, knots, most_knots)


def _gram_share(rows: int, p: int, has_ridge: bool) -> float:
    """How far down a path may go by the Gram matrix, as a share of its first knot."""
    if not 24 <= p <= 5 * rows:
        return np.inf  # A design this small or this wide does not repay forming the matrix.
    if p > rows and not has_ridge:
        return 0.02  # Further down it nears a perfect fit, where reflections are the quicker.
    return 1e-6  # Further down, the correlations with the residual would lose digits.


def _least_squares(A: np.ndarray, z: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """Least squares on the kept columns, which are scaled so that units do not affect the rank."""
    coef = np.zeros(len(kept))
    sizes = np.linalg.norm(A[:, kept], axis=0)
    coef[kept] = np.linalg.lstsq(A[:, kept] / sizes, z)[0] / sizes
    return coef


def knots_of(problems: Problems) -> np.ndarray:
    """Each lasso path's λ, ℓ₁ norm and column at its knots: (problems, knots, 3)."""
    # The number of knots is not known beforehand. If this guess is too low, the loop runs again.
    count = 4 * min(problems.A.shape[1:]) + 8
    room = 0
    while count > room:
        room = count
        _, _, knots, count = follow(problems, np.zeros((1, 1)), room_for_knots=room)
    # A path with fewer knots than the longest repeats its last one.
    last = np.count_nonzero(~np.isnan(knots[..., :1]), axis=1, keepdims=True) - 1
    return np.take_along_axis(knots, np.minimum(np.arange(count)[:, None], last), axis=1)


def default_penalties(problems: Problems) -> np.ndarray:
    """The default values of λ (problems, points), in geometric steps.

    They start at a tenth of the last knot, kept within 10⁻¹² to 10⁻³ of the first. They end at 1.5
    times the first knot, so that the folds, whose first knots differ, also reach the empty model.
    """
    knots = knots_of(problems)[..., KNOT_LAM]
    first = np.where(knots[:, 0] > 0, knots[:, 0], 1)
    last = np.where(knots > 0, knots, first[:, None]).min(axis=1)
    least = (last / 10).clip(first / 1e12, first / 1e3)
    return np.geomspace(least, 1.5 * first, DEFAULT_POINTS, axis=1)
