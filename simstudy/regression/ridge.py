"""Ridge regression and least squares."""

from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from simstudy.regression.arrays import readable
from simstudy.regression.data import Data
from simstudy.regression.estimator import DF, FREE_PENALTY, RIDGE_FILTER, Estimator, the_one_given
from simstudy.regression.fit import FilterFit, shared
from simstudy.regression.path import Path, Setting, setting, settings_of
from simstudy.regression.problems import Problems
from simstudy.regression.spectrum import Spectrum

_DEFAULT_POINTS = 120  # A default path has this many values of λ.
_MOST_NEWTON_STEPS = 500
_NEWTON_TOLERANCE = 1e-14


class RidgeFit(FilterFit):
    """The fit of `Ridge` or of `OLS`."""

    @shared
    def _penalties(self) -> np.ndarray:
        return self._estimator.penalties(self._problems.spectrum, self._path)

    @property
    def lam(self) -> Any:
        """The penalty (..., path), also where a bound or df was given."""
        return self._shaped(self._penalties)


@dataclass(frozen=True, repr=False)
class Ridge(Estimator[RidgeFit]):
    """Ridge regression (Hoerl and Kennard, 1970), which minimises ‖y − Xb‖² + λ‖b‖².

    λ = 0 gives the least-squares fit of least norm. On standardised columns, λ is scikit-learn's
    `alpha`.

    Give one of `lam`, `bound` and `df`. With none, the path is 120 values of λ, in geometric steps
    from d²/1000 for the least singular value d to 1000d² for the largest. Besides what every `Fit`
    has, the fit has `lam`.

    Args:
        lam: The penalty λ on the scaled columns, or a list of penalties for a path.
        bound: The largest ‖b‖ allowed on the scaled, penalised columns, or a list of bounds.
        df: The degrees of freedom Σ d²/(d² + λ) of the penalised columns, or a list of them.
        intercept: Whether to fit an intercept, which is never penalised.
        scale: Whether to divide each column by its standard deviation (divisor n) before fitting.
            Without an intercept, the divisor is the column's root mean square.
        unpenalised: Columns, by position or by name, that are always fitted and never shrunk.

    Example:
        >>> import simstudy as ss
        >>> X, y = ss.diabetes().X, ss.diabetes().y
        >>> ss.Ridge(10).fit(X, y).coef[1:4].round(1)
        array([-21.9,   5.6,   1.1])
        >>> print(ss.Ridge(df=5).fit(X, y).lam.round(1))
        253.1
    """

    lam: ArrayLike | None = setting(simpler="larger")
    _: KW_ONLY
    bound: ArrayLike | None = setting(simpler="smaller")
    df: ArrayLike | None = setting(simpler="smaller")

    fit_type = RidgeFit

    @cached_property
    def settings(self) -> dict[str, Setting]:
        return the_one_given(self)

    @property
    def abilities(self) -> set[str]:
        return {DF, RIDGE_FILTER, FREE_PENALTY} if "lam" in self.settings else {DF, RIDGE_FILTER}

    def default_axis(self, name: str, data: Data) -> np.ndarray:
        """The λ from keeping 99.9% of the weakest direction to keeping 0.1% of the strongest."""
        d = self.whole(data, quick=not data.fixed).spectrum.d
        largest = np.where(d[:, 0] > 0, d[:, 0], 1)
        least = np.where(d > 0, d, largest[:, None]).min(axis=1)
        return np.geomspace(least**2 / 1000, largest**2 * 1000, _DEFAULT_POINTS, axis=1)

    def penalties(self, spectrum: Spectrum, path: Path) -> np.ndarray:
        """The λ (problems or 1, points) that each point of the path stands for."""
        if self.df is not None:
            return _penalty_for(path.only, spectrum.d, spectrum.d**2, power=1)
        if self.bound is not None:
            return _penalty_for(path.only, spectrum.d, (spectrum.d * spectrum.u) ** 2, power=2)
        return path.only

    def filter(self, spectrum: Spectrum, path: Path) -> np.ndarray:
        """The share of least squares that is kept along each principal direction."""
        return _filter(spectrum, self.penalties(spectrum, path))

    def leftover(self, spectrum: Spectrum, path: Path) -> np.ndarray:
        """The share λ / (d² + λ) that is removed along each direction within the rank.

        λ = 0 is replaced by a tiny λ. A criterion that is 0/0 there then takes its limit.
        """
        # An infinite d² gives a share of zero past the rank.
        squares = np.where(spectrum.d > 0, spectrum.d**2, np.inf)[:, None]
        # These limits keep λ/d² and its square from vanishing or overflowing.
        least = 1e-40 * squares.min(axis=-1, keepdims=True).clip(max=1e200)
        lams = self.penalties(spectrum, path)[..., None].clip(least, 1e150)
        return lams / (squares + lams)

    def solve(self, problems: Problems, path: Path) -> np.ndarray:
        if not (problems.quick and "lam" in self.settings):
            return problems.spectrum.filtered(self.filter(problems.spectrum, path))
        coef, _, unsafe = _by_gram(problems, path.only)
        if unsafe.any():
            coef[unsafe] = _by_svd(problems, path.only, unsafe)
        return coef

    def held_errors(self, problems: Problems, path: Path) -> np.ndarray:
        if not (problems.quick and "lam" in self.settings):
            return super().held_errors(problems, path)
        _, errors, unsafe = _by_gram(problems, path.only)
        if unsafe.any():
            errors[unsafe] = problems.held_errors(_by_svd(problems, path.only, unsafe), unsafe)
        return errors

    def training_error(self, data: Data, path: Path) -> tuple[np.ndarray, np.ndarray]:
        whole = self.whole(data)
        leftover = self.leftover(whole.spectrum, path)
        rss = whole.rss[:, None] + np.matvec(leftover**2, whole.spectrum.u**2)
        return rss, whole.residual_df[:, None] + leftover.sum(axis=-1)


@dataclass(frozen=True, repr=False)
class OLS(Ridge):
    """Ordinary least squares, which minimises ‖y − Xb‖².

    If many b do so, it takes the one of least norm on the scaled columns. For standard errors, see
    `ols_table`.

    Args:
        intercept: Whether to fit an intercept.
        scale: Whether that norm is taken after dividing each column by its standard deviation.
        unpenalised: Columns, by position or by name, that are left out of that norm.

    Example:
        >>> import simstudy as ss
        >>> X, y = ss.diabetes().X, ss.diabetes().y
        >>> fit = ss.OLS().fit(X, y)
        >>> fit.coef[:3].round(2)
        array([ -0.04, -22.86,   5.6 ])
    """

    lam: float = field(default=0.0, init=False)
    bound: None = field(default=None, init=False)
    df: None = field(default=None, init=False)

    @cached_property
    def settings(self) -> dict[str, Setting]:
        return {"lam": settings_of(Ridge)["lam"]}

    @property
    def abilities(self) -> set[str]:
        return {DF, RIDGE_FILTER}


def _by_gram(problems: Problems, lams: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Solve the problems from their Gram matrices.

    Returns:
        The coefficients, the held-out errors, and which problems were not safe to solve this way.
        If rows are held out only the errors are found, and otherwise only the coefficients.
    """
    from simstudy.regression.kernels.ridge import ridge

    A = problems.A
    held = problems.held_X, problems.held_y
    errors = np.zeros((len(A), lams.shape[1]))
    wanted = 0 if problems.held_y.size else len(A)
    coef = np.empty((wanted, lams.shape[1], A.shape[2]))
    shape = problems.n, problems.centred, problems.wide, problems.triangular
    solved = ridge(A, problems.z, *shape, problems.rounding, readable(lams), *held, errors, coef)
    return coef, errors, ~solved


def _by_svd(problems: Problems, lams: np.ndarray, some: np.ndarray) -> np.ndarray:
    """The coefficients of the problems whose Gram matrices cannot be trusted, by an SVD."""
    spectrum = problems.spectrum_of(some)
    lams = np.broadcast_to(lams, (len(some), lams.shape[1]))[some]
    coef = spectrum.filtered(_filter(spectrum, lams))
    indices = np.flatnonzero(some)
    is_least_squares = lams == 0
    for place in np.flatnonzero(is_least_squares.any(axis=1)):
        points = is_least_squares[place]
        gradient = _exact_gradient(problems, indices[place], coef[place, points][0])
        # This is one step of iterative refinement, which wins back digits lost to collinearity.
        Vt = spectrum.Vt[place]
        coef[place, points] += (Vt @ gradient * spectrum.inverse_d[place] ** 2) @ Vt
    return coef


def _filter(spectrum: Spectrum, lams: np.ndarray) -> np.ndarray:
    """The shares d² / (d² + λ), of shape (problems, points, r). They are zero past the rank."""
    squares = spectrum.d[:, None] ** 2
    return squares / (np.where(squares > 0, squares, 1) + lams[..., None])


def _exact_gradient(problems: Problems, index: int, coef: np.ndarray) -> np.ndarray:
    """A'(z − Ab), from the raw training rows, in extended precision where the machine has it."""
    X, y = (part.astype(np.longdouble) for part in problems.source.training_rows(index))
    if problems.centred:
        for _ in range(2):  # The second pass removes what rounding left in the first.
            X -= X.mean(axis=0)
            y -= y.mean()
    scale_factor = problems.scale_factor[index]
    if problems.unpenalised is not None:
        columns, _, response_slopes, column_slopes = problems.unpenalised
        unpenalised = X[:, columns] * scale_factor[columns]
        y -= np.dot(unpenalised, response_slopes[index])
        X = X * scale_factor - np.dot(unpenalised, column_slopes[index].T)
        scale_factor = np.ones_like(scale_factor)  # X has now been scaled.
    return (np.dot(y - np.dot(X, coef * scale_factor), X) * scale_factor).astype(float)


def _penalty_for(
    target: np.ndarray, d: np.ndarray, numerators: np.ndarray, power: int
) -> np.ndarray:
    """The least λ ≥ 0 at which size(λ) = (Σ numerators / (d² + λ)^power)^(1/power) ≤ target.

    1 / size is concave and rising in λ, so Newton's method climbs to the root from zero.
    """
    squares = np.where(d > 0, d**2, 1)[:, None]
    numerators = numerators[:, None]
    lam = np.zeros((max(len(numerators), len(target)), target.shape[1]))
    goal = np.where(target > 0, target, np.inf)
    for _ in range(_MOST_NEWTON_STEPS):
        inverse = 1 / (squares + lam[..., None])
        terms = numerators * inverse**power
        total = terms.sum(axis=-1)
        excess = total ** (1 / power) / goal - 1
        unsettled = excess > _NEWTON_TOLERANCE
        if not unsettled.any():
            break
        lam[unsettled] += (excess * total)[unsettled] / (terms * inverse).sum(axis=-1)[unsettled]
    return np.where(target > 0, lam, np.inf)
