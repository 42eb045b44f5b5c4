"""The singular value decomposition of standardised designs, and their rank despite rounding."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from simstudy.regression.arrays import readable

# The Gram matrix's eigenvectors serve where its condition number is below 1 / GRAM_FLOOR.
GRAM_FLOOR = 1e-5
GRADED = 1e3  # Columns whose sizes differ by a larger factor are graded, and need Jacobi's SVD.
_MOST_BLUR = 1e-6  # This caps the estimate of how far rounding has turned U's span.
_SMALL_GRAM = 100  # Up to this size, our own kernel finds eigenvectors sooner than LAPACK does.


@dataclass(eq=False)
class Spectrum:
    """A = U diag(d) Vt for each problem. Directions past the rank are zero in U, d and Vt."""

    A: np.ndarray  # (problems, rows, p)
    z: np.ndarray  # (responses, rows)
    d: np.ndarray  # (problems, r), descending
    Vt: np.ndarray  # (problems, r, p)
    known_U: np.ndarray | None  # (problems, rows, r); None where A V / d is accurate, and can wait
    blur: np.ndarray  # (problems,): the angle by which rounding may have turned U's span

    @cached_property
    def U(self) -> np.ndarray:
        """The left singular vectors (problems, rows, r)."""
        if self.known_U is not None:
            return self.known_U
        return self.A @ (self.Vt.mT * self.inverse_d[:, None])

    def along(self, vectors: np.ndarray) -> np.ndarray:
        """U'v for vectors (responses, rows)."""
        if len(self.A) < len(vectors):  # One design serves all the responses.
            return vectors @ self.U[0]
        if self.known_U is not None:
            return np.vecmat(vectors, self.known_U)
        return np.matvec(self.Vt, np.vecmat(vectors, self.A)) * self.inverse_d

    def across(self, vectors: np.ndarray) -> np.ndarray:
        """The part of each vector outside U's span."""
        for _ in range(2):  # The second pass removes what rounding left in the first.
            vectors = vectors - np.matvec(self.U, self.along(vectors))
        return vectors

    @cached_property
    def u(self) -> np.ndarray:
        """The responses in the basis of U, that is U'z, of shape (responses, r)."""
        return self.along(self.z)

    @cached_property
    def rank(self) -> np.ndarray:
        return np.count_nonzero(self.d, axis=1)

    @cached_property
    def inverse_d(self) -> np.ndarray:
        """1/d within the rank, and zero past it."""
        return np.divide(1, self.d, out=np.zeros_like(self.d), where=self.d > 0)

    def filtered(self, factors: np.ndarray) -> np.ndarray:
        """Coefficients (responses, points, p): least squares, each direction times its factor."""
        return (factors * (self.u * self.inverse_d)[:, None]) @ self.Vt


def decompose(
    A: np.ndarray, z: np.ndarray, rounding: np.ndarray, most_rank: np.ndarray, wide: bool
) -> Spectrum:
    """Use the smaller Gram matrix where that is safe, and a careful SVD elsewhere."""
    squares, vectors = _eigenpairs(A, wide)
    possible = np.arange(squares.shape[1]) < most_rank[:, None]
    kept = possible & is_accurate(squares, rounding)
    d = np.sqrt(np.where(kept, squares, 0))
    axes = np.multiply(vectors.mT, kept[..., None], order="C")
    blur = np.full(len(A), np.finfo(float).eps / GRAM_FLOOR)
    spectrum = Spectrum(A, z, d, axes, None, blur)
    if wide:
        spectrum.known_U = np.ascontiguousarray(axes.mT)
        spectrum.Vt = (axes / np.where(kept, d, 1)[..., None]) @ A
    doubtful = kept != possible
    if doubtful.any() and not wide:
        # A direction that A shrinks to the size of its rounding errors is surely null.
        doubtful &= np.linalg.norm(A @ vectors, axis=1) > np.sqrt(
            np.vecmat(rounding**2, vectors**2)
        )
    unsafe = np.flatnonzero(doubtful.any(axis=1))
    if not len(unsafe):
        return spectrum
    U, Vt = spectrum.U, spectrum.Vt
    for problem in unsafe:
        left, values, right, blur[problem] = _careful_svd(
            A[problem], rounding[problem], most_rank[problem]
        )
        rank = len(values)
        U[problem], d[problem], Vt[problem] = 0, 0, 0
        U[problem, :, :rank], d[problem, :rank], Vt[problem, :rank] = left, values, right
    return Spectrum(A, z, d, Vt, U, blur)


def _eigenpairs(A: np.ndarray, wide: bool) -> tuple[np.ndarray, np.ndarray]:
    """The descending eigenvalues of A'A, or of AA' if `wide`, and the eigenvectors as columns."""
    size = A.shape[1] if wide else A.shape[2]
    # One table would never repay the seconds that compiling the kernel takes.
    if size > _SMALL_GRAM or len(A) == 1:
        values, vectors = np.linalg.eigh(A @ A.mT if wide else A.mT @ A)
        return values[:, ::-1], vectors[:, :, ::-1]

    from simstudy.regression.kernels.eigen import gram_eigenpairs

    values, rows = gram_eigenpairs(readable(A), wide)
    each_problem = np.arange(len(A))[:, None]
    descending = np.argsort(-values, axis=1)
    return values[each_problem, descending], rows[each_problem, descending].mT


def is_accurate(squares: np.ndarray, rounding: np.ndarray) -> np.ndarray:
    """Which of a Gram matrix's eigenvalues (problems, r) are large enough to be believed."""
    largest = squares.max(axis=1, keepdims=True)
    return squares > np.maximum(GRAM_FLOOR * largest, (rounding**2).sum(axis=1, keepdims=True))


def _careful_svd(
    A: np.ndarray, rounding: np.ndarray, most_rank: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
    """One problem's U, d and Vt, cut to its rank, and its blur.

    The rank is judged with each column in units of its own rounding error, so the units in which
    the columns were measured do not matter.
    """
    from scipy.linalg import qr

    sizes = np.linalg.norm(A, axis=0)
    all_rounding = np.linalg.norm(rounding)
    if sizes.max() < GRADED * sizes.min():
        left, d, right = np.linalg.svd(A, full_matrices=False)
        least = d[most_rank - 1]
        if least > GRADED * all_rounding:  # The rank is in no doubt.
            blur = min(_MOST_BLUR, all_rounding / least)
            return left[:, :most_rank], d[:most_rank], right[:most_rank], blur
    unit = np.where(rounding > 0, rounding, 1)
    Q, R, pivots = qr(A / unit, mode="economic", pivoting=True, check_finite=False)
    rank = int(np.count_nonzero(np.abs(R.diagonal()[:most_rank]) > 1))
    core = R[:rank, np.argsort(pivots)] * unit
    if rank == 0:
        return Q[:, :0], np.zeros(0), core, 0.0
    sizes = np.linalg.norm(core[:, rounding > 0], axis=0)
    if sizes.max() < GRADED * sizes.min():
        left, d, right = np.linalg.svd(core, full_matrices=False)
    else:  # The usual SVD is accurate only relative to the largest column.
        left, d, right = _graded_svd(core, rounding)
    return Q[:, :rank] @ left, d, right, min(_MOST_BLUR, 1 / abs(R[rank - 1, rank - 1]))


def _graded_svd(
    core: np.ndarray, rounding: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """U, d and Vt by Jacobi's rotations, which keep small singular values accurate."""
    from simstudy.regression.kernels.jacobi import orthogonalise

    Q, R = _largest_first(core, rounding)
    turn = Q.T.copy()
    orthogonalise(R, turn)
    d = np.linalg.norm(R, axis=1)
    order = np.argsort(-d)
    return turn[order].T, d[order], (R / d[:, None])[order]


def _largest_first(core: np.ndarray, rounding: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """core = QR, pivoting on size, and ending each column where only rounding is left.

    Otherwise what rounding leaves of a large, redundant column would pass for a small column.
    """
    Q, R = np.eye(len(core)), core.copy()
    for k in range(len(R)):
        sizes = np.linalg.norm(R[k:], axis=0)
        R[k:, sizes <= rounding] = 0
        if not R[k:].any():
            return Q[:, :k], R[:k]
        pivot = np.argmax(sizes * (sizes > rounding))
        # A Householder reflection zeroes the pivot column below row k.
        mirror = R[k:, pivot].copy()
        mirror[0] += np.copysign(sizes[pivot], mirror[0])
        mirror *= np.sqrt(2) / np.linalg.norm(mirror)
        R[k:] -= np.outer(mirror, mirror @ R[k:])
        Q[:, k:] -= np.outer(Q[:, k:] @ mirror, mirror)
    return Q, R
