"""Eigenvalues and eigenvectors of symmetric matrices, by the QR algorithm.

The module `tridiagonal` explains S, T, Q, `probe` and `work`.
"""

import numpy as np
from numpy import ndarray as Array

from simstudy.regression.kernels.compiler import helper, kernel
from simstudy.regression.kernels.linalg import EPS
from simstudy.regression.kernels.tridiagonal import (
    DIAGONAL,
    MIN_WORK_COLUMNS,
    OFF,
    WORK_ROWS,
    apply_reflection,
    normal_matrix,
    tridiagonalise,
)

_MOST_STEPS = 30  # This bounds the QR steps per eigenvalue, of which two or three are usual.


@helper
def _qr_step(diagonal: Array, off: Array, first: int, last: int, probe: Array) -> None:
    """One step of the implicit QR algorithm, with Wilkinson's shift, on rows `first` to `last`.

    `diagonal` and `off` hold the tridiagonal matrix. The first rotation makes an entry outside its
    band, the bulge, and the others chase that down and out (Golub and Van Loan, 2013, algorithm
    8.3.2). The rows of `probe` are given the same rotations.
    """
    half_gap = (diagonal[last - 1] - diagonal[last]) / 2
    link = off[last - 1]
    root = np.copysign(np.sqrt(half_gap**2 + link**2), half_gap)
    shift = diagonal[last] - link**2 / (half_gap + root)
    kept = diagonal[first] - shift
    bulge = off[first]
    for k in range(first, last):
        length = np.sqrt(kept**2 + bulge**2)
        cos, sin = kept / length, bulge / length
        if k > first:
            off[k - 1] = length
        turn = sin * (diagonal[k + 1] - diagonal[k]) + 2 * cos * off[k]
        diagonal[k] += sin * turn
        diagonal[k + 1] -= sin * turn
        kept = cos * turn - off[k]
        off[k] = kept
        if k + 1 < last:
            bulge = sin * off[k + 1]
            off[k + 1] *= cos
        upper, lower = probe[k], probe[k + 1]
        for j in range(len(upper)):
            upper[j], lower[j] = cos * upper[j] + sin * lower[j], cos * lower[j] - sin * upper[j]


@helper
def _is_zero(diagonal: Array, off: Array, k: int, negligible: float) -> bool:
    """Whether off[k] is `negligible`, or is lost in the rounding of its neighbours."""
    return abs(off[k]) <= max(negligible, EPS * min(abs(diagonal[k]), abs(diagonal[k + 1])))


@helper
def diagonalise(diagonal: Array, off: Array, negligible: float, probe: Array) -> bool:
    """Leave the eigenvalues in `diagonal`, and the probe in the basis of the eigenvectors.

    Return whether every entry of `off` came to count as zero.
    """
    last = len(diagonal) - 1
    for _ in range(_MOST_STEPS * len(diagonal)):
        while last > 0 and _is_zero(diagonal, off, last - 1, negligible):
            last -= 1
        if last == 0:
            return True
        first = last - 1
        while first > 0 and not _is_zero(diagonal, off, first - 1, negligible):
            first -= 1
        _qr_step(diagonal, off, first, last, probe)
    return False


@helper
def _set_identity(matrix: Array) -> None:
    for i in range(len(matrix)):
        for j in range(len(matrix)):
            matrix[i, j] = i == j


@kernel
def gram_eigenpairs(A: Array, dual: bool) -> tuple[Array, Array]:
    """Decompose each problem's Gram matrix. If that is small, this is quicker than LAPACK.

    Args:
        A: The predictors, (problems, rows, p).
        dual: Whether to decompose AA' rather than A'A. Its side is `size`.

    Returns:
        The eigenvalues (problems, size), and the eigenvectors as rows (problems, size, size). The
        eigenvalues are in no order. If they were not found, they are zero, with the unit vectors.
    """
    size = A.shape[1] if dual else A.shape[2]
    eigenvalues = np.zeros((len(A), size))
    eigenvectors = np.empty((len(A), size, size))
    S = np.empty((size, size))
    work = np.empty((WORK_ROWS, max(size, MIN_WORK_COLUMNS)))
    info = np.zeros(1, np.int32)
    for m in range(len(A)):
        norm = normal_matrix(A[m], dual, False, S)
        tridiagonalise(S, work, info)
        # The rows start as Q's columns. Reflection k does not move the first k + 1 unit vectors.
        vectors = eigenvectors[m]
        _set_identity(vectors)
        for k in range(size - 2, -1, -1):
            for j in range(k + 1, size):
                apply_reflection(S, k, vectors[j], work)
        if diagonalise(work[DIAGONAL, :size], work[OFF], EPS * norm / size, vectors):
            for j in range(size):
                eigenvalues[m, j] = work[DIAGONAL, j]
        else:
            _set_identity(vectors)
    return eigenvalues, eigenvectors
