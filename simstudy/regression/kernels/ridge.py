"""Ridge paths from a Gram matrix, in the smaller of n and p.

The Gram matrix S is reduced once to a tridiagonal T, after which each λ costs only a pass over T.
The module `tridiagonal` explains S, T, `size`, `probe` and `work`.
"""

import numpy as np
from numpy import ndarray as Array

from simstudy.regression.kernels.compiler import helper, kernel
from simstudy.regression.kernels.linalg import (
    add_squared_errors,
    cholesky,
    dot,
    multiply,
    set_multiple,
    solve_triangular,
    transpose,
)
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

# A solution keeps ten digits if no eigenvalue of S + λ is below this share of the norm of S.
FLOOR = 1e-6


@helper
def _lift_the_null_direction(S: Array, norm: float) -> None:
    """Raise the zero eigenvalue that centring gives AA', by adding a constant to every entry.

    Its eigenvector is constant. A centred response has no part along it, so the fit is unchanged.
    """
    flat = S.reshape(-1)
    lift = norm / len(S) ** 1.5
    for i in range(len(flat)):
        flat[i] += lift


@helper
def _is_above(floor: float, lams: Array, size: int, work: Array) -> bool:
    """Whether every eigenvalue of T + λ exceeds `floor`, for each λ in `lams`.

    That holds if Gaussian elimination of T + λ − floor meets only positive pivots at the least λ.
    """
    diagonal, off = work[DIAGONAL], work[OFF]
    least = np.inf
    for lam in lams:
        least = min(least, lam)
    pivot = 1.0
    for i in range(size):
        eliminated = off[i - 1] ** 2 / pivot if i > 0 else 0.0
        pivot = diagonal[i] + least - floor - eliminated
        if not pivot > 0:
            return False
    return True


@helper
def _solve_tridiagonal(
    work: Array, right: Array, lams: Array, x: Array, inverse_pivots: Array
) -> None:
    """Set x[:, k] = (T + lams[k])⁻¹ right, by elimination and back-substitution.

    `x` and the scratch array `inverse_pivots` are (size, points). The inner loops run across the λ,
    which do not depend on each other.
    """
    size = len(x)
    diagonal, off = work[DIAGONAL], work[OFF]
    for k in range(len(lams)):
        inverse_pivots[0, k] = 1 / (diagonal[0] + lams[k])
        x[0, k] = right[0] * inverse_pivots[0, k]
    for i in range(1, size):
        last_inverse, this_inverse = inverse_pivots[i - 1], inverse_pivots[i]
        last_x, this_x = x[i - 1], x[i]
        link = off[i - 1]
        this_diagonal = diagonal[i]
        this_right = right[i]
        for k in range(len(lams)):
            this_inverse[k] = 1 / (this_diagonal + lams[k] - link * link * last_inverse[k])
        # The compiler does not vectorise these two loops if they are merged.
        for k in range(len(lams)):
            this_x[k] = (this_right - link * last_x[k]) * this_inverse[k]
    for i in range(size - 2, -1, -1):
        link = off[i]
        this_inverse = inverse_pivots[i]
        this_x, next_x = x[i], x[i + 1]
        for k in range(len(lams)):
            this_x[k] -= link * this_inverse[k] * next_x[k]


@helper
def _solve(
    S: Array, right: Array, lams: Array, floor: float, probe: Array, x: Array,
    inverse_pivots: Array, work: Array, info: Array,
) -> bool:  # fmt: skip
    """Fill x (size, points) with (S + λ)⁻¹ right, and return whether that was safe.

    It is safe if every eigenvalue of S + λ exceeds `floor`. If there are held-out rows and several
    λ, then x and the probe are both left in T's basis, which does not change their products.
    Otherwise x is in the original basis. S and `right` are overwritten.
    """
    if len(lams) == 1:  # For one λ, a Cholesky factorisation is quicker.
        for i in range(len(S)):
            S[i, i] += lams[0]
        safe = cholesky(S, floor, x.reshape(-1), right[:0], info)
        solve_triangular(S, True, right)
        solve_triangular(S, False, right)
        set_multiple(x.reshape(-1), 1.0, right)
        return safe
    tridiagonalise(S, work, info)
    if not _is_above(floor, lams, len(S), work):
        return False
    rotate(S, False, probe, work, info)
    for i in range(len(S)):
        right[i] = probe[i, 0]
    _solve_tridiagonal(work, right, lams, x, inverse_pivots)
    if probe.shape[1] == 1:  # No rows are held out, so the coefficients themselves are wanted.
        rotate(S, True, x, work, info)
    return True


@kernel
def ridge(
    A: Array, z: Array, rows: Array, centred: bool, dual: bool, triangular: bool, rounding: Array,
    lams: Array, held_X: Array, held_y: Array, errors: Array, coef: Array,
) -> Array:  # fmt: skip
    """Solve ridge along a path, for its errors on held-out rows or else for its coefficients.

    With held-out rows the coefficients are never formed, since rotating a few rows costs less than
    rotating a whole path.

    Args:
        A: The predictors, (problems, rows, p).
        z: The responses, (problems, rows).
        rows: How many rows of each A are in use, (problems,).
        centred: Whether the columns of A sum to zero.
        dual: Whether to work with AA' rather than A'A.
        triangular: Whether each A is upper triangular.
        rounding: The length of the rounding error in each column of A, (problems, p).
        lams: The penalties λ, (problems or 1, points).
        held_X: The held-out rows, (problems, held, p), where held may be 0.
        held_y: Their responses, (problems, held).
        errors: Zeros, (problems, points). Receives the sums of squared errors if held > 0.
        coef: Receives the coefficients, (problems, points, p), if held = 0.

    Returns:
        Whether each problem was safe to solve this way, (problems,). The others get no results.
    """
    held = held_X.shape[1]
    points = lams.shape[1]
    largest = A.shape[1] if dual else A.shape[2]
    solved = np.zeros(len(A), np.bool_)
    info = np.zeros(1, np.int32)
    room_for_S = np.empty(largest * largest)
    predicted = np.empty((held + 1, points))
    work = np.empty((WORK_ROWS, max(largest, held + 1, points, MIN_WORK_COLUMNS)))
    probe = np.zeros((largest, held + 1))
    right = np.empty(largest)
    solutions = np.empty((largest, points))
    inverse_pivots = np.empty((largest, points))
    for m in range(len(A)):
        size = rows[m] if dual else largest
        data = A[m, :size]
        S = room_for_S[: size * size].reshape(size, size)
        x = solutions[:size]
        norm = normal_matrix(data, dual, triangular, S)
        if dual and centred:
            _lift_the_null_direction(S, norm)
        floor = max(FLOOR * norm, dot(rounding[m], rounding[m]))
        fill_probe(data, z[m], held_X[m], dual, right, probe[:size])
        path = lams[m % len(lams)]
        solved[m] = _solve(S, right[:size], path, floor, probe, x, inverse_pivots, work, info)
        if not solved[m]:
            continue
        if held > 0:
            multiply(probe[:size], True, x, False, predicted, points)
            add_squared_errors(predicted[1:], held_y[m], errors[m])
        elif dual:
            multiply(x, True, data, False, coef[m], A.shape[2])
        else:
            transpose(x, coef[m], 0)
    return solved
