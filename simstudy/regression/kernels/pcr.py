"""Principal components' predictions for a few held-out rows, without forming the components.

Most of an eigendecomposition's time goes on the eigenvectors. Cross-validation needs only their
products with the response and the held-out rows, so each rotation is applied to those instead.
"""

import numpy as np
from numpy import ndarray as Array

from simstudy.regression.kernels.compiler import kernel
from simstudy.regression.kernels.eigen import diagonalise
from simstudy.regression.kernels.linalg import EPS
from simstudy.regression.kernels.tridiagonal import (
    DIAGONAL,
    MIN_WORK_COLUMNS,
    OFF,
    WORK_ROWS,
    fill_probe,
    normal_matrix,
    rotate,
    tridiagonalise,
)


@kernel
def along_components(
    A: Array, z: Array, rows: Array, dual: bool, triangular: bool, held_X: Array
) -> tuple[Array, Array]:
    """Find each component's eigenvalue, and its part in the prediction of each held-out row.

    Args:
        A: The predictors, (problems, rows, p).
        z: The responses, (problems, rows).
        rows: How many rows of each A are in use, (problems,).
        dual: Whether to decompose AA' rather than A'A. Its side is `size`.
        triangular: Whether each A is upper triangular.
        held_X: The held-out rows, (problems, held, p).

    Returns:
        The eigenvalues (problems, size) and the probes (problems, size, 1 + held). Component j adds
        probe[j, 0] · probe[j, 1 + i] / eigenvalue[j] to held-out row i's prediction. The
        eigenvalues are in no order, and are zero if they were not found.
    """
    held = held_X.shape[1]
    largest = A.shape[1] if dual else A.shape[2]
    eigenvalues = np.zeros((len(A), largest))
    probes = np.zeros((len(A), largest, held + 1))
    room_for_S = np.empty(largest * largest)
    work = np.empty((WORK_ROWS, max(largest, held + 1, MIN_WORK_COLUMNS)))
    right = np.empty(largest)
    info = np.zeros(1, np.int32)
    for m in range(len(A)):
        size = rows[m] if dual else largest
        data = A[m, :size]
        S = room_for_S[: size * size].reshape(size, size)
        probe = probes[m, :size]
        norm = normal_matrix(data, dual, triangular, S)
        fill_probe(data, z[m], held_X[m], dual, right, probe)
        tridiagonalise(S, work, info)
        rotate(S, False, probe, work, info)
        if diagonalise(work[DIAGONAL, :size], work[OFF], EPS * norm / size, probe):
            for j in range(size):
                eigenvalues[m, j] = work[DIAGONAL, j]
    return eigenvalues, probes
