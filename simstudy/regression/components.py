"""Regression on components: principal (PCR), or partial least squares (PLS)."""

from dataclasses import KW_ONLY, dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from simstudy.errors import one_of
from simstudy.regression.data import Data
from simstudy.regression.estimator import DF, Estimator, FitType, every_count
from simstudy.regression.fit import FilterFit, Fit, shared
from simstudy.regression.path import Path, setting
from simstudy.regression.problems import Problems
from simstudy.regression.spectrum import GRADED, Spectrum, is_accurate

# PLS makes each component orthogonal to the earlier ones in several passes. Two are enough unless
# the columns are graded, that is, of very different sizes. Each pass gains a factor of machine
# epsilon, and 16 passes outweigh the squared ratio of the sizes of any two columns.
_USUAL_PASSES = 2
_GRADED_PASSES = 16
# With more held-out rows than this, it is quicker to form the principal axes and multiply by them.
_FEW_HELD_ROWS = 64


class _Extracted(NamedTuple):
    """The PLS components of each problem."""

    weights: np.ndarray  # (problems, k, p)
    rotations: np.ndarray  # (problems, k, p)
    slopes: np.ndarray  # (problems, k): z's coefficient on each component


class _ComponentFit(Fit):
    """A fit with components, given for the largest k on the path. They are zero past the rank."""

    def settle(self, data: Data) -> None:
        super().settle(data)
        if self._problems.quick and not data.frozen:
            # Reading the components computes them, while X is still as it was when fitted.
            self._components  # noqa: B018

    @shared
    def _directions(self) -> tuple[np.ndarray, np.ndarray]:
        """The weights, and the rotations of the penalised columns: each (problems, k, p)."""
        raise NotImplementedError

    @shared
    def _rotations(self) -> np.ndarray:
        _, rotations = self._directions
        unpenalised = self._problems.unpenalised
        if unpenalised is None:
            return rotations
        complete = rotations.copy()
        complete[..., unpenalised.columns] = -rotations @ unpenalised.column_slopes
        return complete

    @shared
    def _components(self) -> np.ndarray:
        problems = self._problems
        if not problems.quick:
            return problems.A @ self._directions[1].mT
        # A compressed problem has lost its rows, so the components come from the original X.
        rotations = self._rotations.mT * problems.scale_factor[..., None]
        return problems.source.X @ rotations - problems.x_mean[:, None] @ rotations

    @property
    def weights(self) -> np.ndarray:
        """Each component's unit weights (..., p, k), on what earlier components leave of X."""
        return self._shaped(self._directions[0].mT, along_path=False)

    @property
    def rotations(self) -> np.ndarray:
        """The weights (..., p, k) that give the same components from the standardised X itself."""
        return self._shaped(self._rotations.mT, along_path=False)

    @property
    def components(self) -> np.ndarray:
        """The standardised X times the rotations, of shape (..., n, k)."""
        return self._shaped(self._components, along_path=False)


class PCRFit(_ComponentFit, FilterFit):
    """The fit of `PCR`. Its weights and its rotations are both the principal axes."""

    @shared
    def _directions(self) -> tuple[np.ndarray, np.ndarray]:
        spectrum = self._problems.spectrum
        first = self._estimator.ranking(spectrum)[:, : self._path.only.max(), None]
        axes = np.take_along_axis(spectrum.Vt, first, axis=1)
        return axes, axes


class PLSFit(_ComponentFit):
    """The fit of `PLS`."""

    @shared
    def _extracted(self) -> _Extracted:
        return _extract(self._problems, self._path.only)

    @shared
    def _directions(self) -> tuple[np.ndarray, np.ndarray]:
        return self._extracted.weights, self._extracted.rotations

    @shared
    def _solution(self) -> np.ndarray:
        return _accumulate(self._extracted, self._path.only)

    @shared
    def _penalised_df(self) -> np.ndarray:
        found = self._extracted.weights.any(axis=2).sum(axis=1, keepdims=True)
        return np.minimum(self._path.only, found)


@dataclass(frozen=True, repr=False)
class _OnComponents(Estimator[FitType]):
    """An estimator whose one setting is its number of components."""

    k: ArrayLike | None = setting(simpler="smaller", whole=True)

    compresses = False

    def default_axis(self, name: str, data: Data) -> np.ndarray:
        return every_count(self, data)


@dataclass(frozen=True, repr=False)
class PCR(_OnComponents[PCRFit]):
    """Principal component regression, which is least squares on k principal components of X.

    Frank and Friedman (1993) compare it with ridge regression and partial least squares.

    Besides what every `Fit` has, the fit has `weights` and `rotations` (..., p, k) and `components`
    (..., n, k), for the largest k on the path. The components are taken from what any unpenalised
    columns leave unexplained.

    Args:
        k: The number of components, or a list of numbers for a path. By default, the path has every
            k from 0 to min(n − 1, p). A k past the rank gives least squares.
        order: With `"variance"`, the components enter in order of their variance. With
            `"response"`, they enter in order of how much of y they explain.
        intercept: Whether to fit an intercept, which is never penalised.
        scale: Whether to divide each column by its standard deviation (divisor n) before fitting.
            Without an intercept, the divisor is the column's root mean square.
        unpenalised: Columns, by position or by name, that are always fitted and never shrunk.

    Example:
        >>> import simstudy as ss
        >>> X, y = ss.diabetes().X, ss.diabetes().y
        >>> fit = ss.PCR(3).fit(X, y)
        >>> fit.coef[:3].round(2)
        array([ 0.74, 15.02,  2.33])
        >>> fit.components.shape
        (442, 3)
    """

    _: KW_ONLY
    order: Literal["variance", "response"] = "variance"

    fit_type = PCRFit

    def __post_init__(self) -> None:
        super().__post_init__()
        one_of("order", self.order, ["variance", "response"])

    @property
    def abilities(self) -> set[str]:
        return {DF}

    def ranking(self, spectrum: Spectrum) -> np.ndarray:
        """The principal directions, in the order in which they enter."""
        merit = spectrum.d if self.order == "variance" else np.abs(spectrum.u)
        return np.argsort(-merit, axis=1, kind="stable")

    def filter(self, spectrum: Spectrum, path: Path) -> np.ndarray:
        """1 for each principal direction that is kept, and 0 for the others."""
        place = np.argsort(self.ranking(spectrum), axis=1)
        has_entered = place[:, None] < path.only[..., None]
        within_rank = spectrum.d[:, None] > 0
        return (has_entered & within_rank).astype(float)

    def solve(self, problems: Problems, path: Path) -> np.ndarray:
        return problems.spectrum.filtered(self.filter(problems.spectrum, path))

    def held_errors(self, problems: Problems, path: Path) -> np.ndarray:
        """The held-out errors, found by adding one component at a time to the predictions."""
        errors = np.empty((len(problems.z), path.points))
        counts = np.broadcast_to(path.only, errors.shape)
        unsafe = np.ones(len(errors), bool)
        if self.order == "variance" and problems.held_y.shape[1] <= _FEW_HELD_ROWS:
            parts, unsafe = _parts_without_axes(problems)
            errors = _running_errors(problems.held_y, parts, counts)
        if unsafe.any():
            spectrum = problems.spectrum if unsafe.all() else problems.spectrum_of(unsafe)
            slopes = spectrum.u * spectrum.inverse_d
            parts = problems.held_X[unsafe] @ spectrum.Vt.mT * slopes[:, None]
            if self.order == "response":
                parts = np.take_along_axis(parts, self.ranking(spectrum)[:, None], axis=2)
            errors[unsafe] = _running_errors(problems.held_y[unsafe], parts, counts[unsafe])
        return errors


@dataclass(frozen=True, repr=False)
class PLS(_OnComponents[PLSFit]):
    """Partial least squares, on k components that each covary most with what is left of y.

    This is least squares on the span of s, Ss, …, Sᵏ⁻¹s, where S = X'X and s = X'y (see Frank and
    Friedman, 1993). The fit's `df` is the number of components. A component is chosen with y, and
    so can use many degrees of freedom. That is why `GCV`, `Cp` and `BIC` do not tune PLS.

    Besides what every `Fit` has, the fit has `weights` and `rotations` (..., p, k) and `components`
    (..., n, k), for the largest k on the path. The components are taken from what any unpenalised
    columns leave unexplained.

    Args:
        k: The number of components, or a list of numbers for a path. By default, the path has every
            k from 0 to min(n − 1, p). A k past the rank gives least squares.
        intercept: Whether to fit an intercept, which is never penalised.
        scale: Whether to divide each column by its standard deviation (divisor n) before fitting.
            Without an intercept, the divisor is the column's root mean square.
        unpenalised: Columns, by position or by name, that are always fitted and never shrunk.

    Example:
        >>> import simstudy as ss
        >>> X, y = ss.diabetes().X, ss.diabetes().y
        >>> fit = ss.PLS(3).fit(X, y)
        >>> fit.coef[:3].round(2)
        array([ -0.04, -24.29,   5.75])
        >>> fit.rotations.shape
        (10, 3)
    """

    fit_type = PLSFit

    def solve(self, problems: Problems, path: Path) -> np.ndarray:
        return _accumulate(_extract(problems, path.only), path.only)


def _parts_without_axes(problems: Problems) -> tuple[np.ndarray, np.ndarray]:
    """Each component's part (problems, held, k) in the predictions, and which are unsafe."""
    from simstudy.regression.kernels.pcr import along_components

    squares, probes = along_components(
        problems.A, problems.z, problems.n, problems.wide, problems.triangular, problems.held_X
    )
    each_problem = np.arange(len(squares))[:, None]
    descending = np.argsort(-squares, axis=1)
    squares = squares[each_problem, descending]
    probes = probes[each_problem, descending]
    possible = np.arange(squares.shape[1]) < problems.most_rank[:, None]
    kept = possible & is_accurate(squares, problems.rounding)
    slopes = np.divide(probes[..., 0], squares, out=np.zeros_like(squares), where=kept)
    parts = (probes[..., 1:] * slopes[..., None]).mT
    unsafe = (kept != possible).any(axis=1)
    return parts, unsafe


def _running_errors(y: np.ndarray, parts: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The sums of squared errors (problems, points) after adding the first `counts` parts."""
    residuals = np.concatenate([-y[..., None], parts], axis=2).cumsum(axis=2)
    errors = np.einsum("mrk,mrk->mk", residuals, residuals)
    return np.take_along_axis(errors, counts.clip(max=parts.shape[2]), axis=1)


def _extract(problems: Problems, counts: np.ndarray) -> _Extracted:
    """Find as many PLS components as the largest of `counts` needs."""
    from simstudy.regression.kernels.pls import pls

    A, rounding = problems.one_design_each()
    k = min(counts.max(), problems.most_rank.max())
    found = _zeros(len(A), k, A.shape[2])
    pls(A, problems.triangular, problems.z, rounding, _USUAL_PASSES, *found)

    # The rounding errors of large columns can swamp small columns. That cannot happen in the basis
    # of the principal axes, so problems with such columns are solved again there.
    is_small = (rounding > 0) & (GRADED * rounding < rounding.max(axis=1, keepdims=True))
    graded = is_small.any(axis=1)
    if graded.any():
        spectrum = problems.spectrum_of(graded if len(problems.A) > 1 else slice(None))
        for result, corrected in zip(found, _extract_along_axes(spectrum, k)):
            result[graded] = corrected
    return found


def _extract_along_axes(spectrum: Spectrum, k: int) -> _Extracted:
    """Find k PLS components in the basis of the principal axes, where the design is diagonal."""
    from simstudy.regression.kernels.linalg import EPS
    from simstudy.regression.kernels.pls import pls

    d = np.broadcast_to(spectrum.d, spectrum.u.shape)
    count, size = d.shape
    diagonal = d[:, None] * np.eye(size)
    rounding = d * EPS * spectrum.A.shape[1]
    found = _zeros(count, k, size)
    is_triangular = True
    pls(diagonal, is_triangular, spectrum.u, rounding, _GRADED_PASSES, *found)
    return _Extracted(found.weights @ spectrum.Vt, found.rotations @ spectrum.Vt, found.slopes)


def _zeros(count: int, k: int, p: int) -> _Extracted:
    """Arrays for the PLS kernel to fill."""
    return _Extracted(np.zeros((count, k, p)), np.zeros((count, k, p)), np.zeros((count, k)))


def _accumulate(extracted: _Extracted, counts: np.ndarray) -> np.ndarray:
    """The coefficients (problems, points, p) that the first `counts` components give."""
    _, rotations, slopes = extracted
    used = np.arange(slopes.shape[1]) < counts[..., None]
    return (used * slopes[:, None]) @ rotations
