"""Reducing a problem's Gram matrix S to a tridiagonal T = Q'SQ, for ridge and for PCR.

S is A'A, or AA' if the problem is `dual`: that is, has fewer rows than columns. Its side is `size`.
A `probe`, of shape (size, 1 + held), holds the few vectors that are needed in T's basis: first the
right-hand side, and then each held-out row. T itself is kept in two rows of the array `work`.
"""

import numpy as np
from numpy import ndarray as Array

from simstudy.regression.kernels.compiler import fortran, helper
from simstudy.regression.kernels.linalg import (
    L,
    N,
    T,
    add_multiple,
    apply,
    dot,
    gram,
    multiply,
    set_multiple,
    transpose,
    triangle_gram,
)

_RIGHT = ord("R")
# LAPACK works on a panel of columns at a time. It takes the panel's width from the scratch space
# that it is given, and narrow panels are quicker here.
_PANEL = 8
_REFLECTOR_ROWS, MIN_WORK_COLUMNS = 65, 64  # dormqr always sets aside a matrix of this shape.
_REFLECTOR_ROOM = _REFLECTOR_ROWS * MIN_WORK_COLUMNS
_SMALL = 80  # Up to this size, LAPACK's panels and its calls to BLAS cost more than they save.
_FEW_COLUMNS = 24  # Up to this many columns are rotated one by one.
# A smaller square may have lost digits to underflow. It is far below any S's rounding errors.
_VANISHING = 1e-290
# The first rows of `work` hold T's diagonal, its off-diagonal and the scalars of Q's reflections.
# The rows from _SPARE on are LAPACK's scratch space.
DIAGONAL, OFF, _TAU, _SPARE = range(4)
WORK_ROWS = _SPARE + _PANEL + _REFLECTOR_ROWS


@helper
def normal_matrix(data: Array, dual: bool, triangular: bool, S: Array) -> float:
    """Fill S with the Gram matrix of `data` (rows, p), and return the norm of what was filled.

    For a large S that is only the upper triangle, so the norm can be up to √2 times too small.
    Say that `data` is `triangular` only if it has zeros below its diagonal, and is not `dual`.
    """
    flat = S.reshape(-1)
    flat[:] = 0
    if triangular:
        triangle_gram(data, S)
    else:
        gram(data, dual, S, 0.0)
    return np.sqrt(dot(flat, flat))


@helper
def fill_probe(data: Array, z: Array, held: Array, dual: bool, right: Array, probe: Array) -> None:
    """Fill in the right-hand side and the held-out rows, as vectors in the space of S.

    Args:
        data: The problem's A, (rows, p).
        z: Its response, (rows,).
        held: The held-out rows, (held, p).
        dual: Whether S is AA'.
        right: Receives the right-hand side (size,), which is z if `dual` and A'z otherwise.
        probe: Receives `right` and then each held-out row x, or Ax if `dual`, as its columns.
    """
    if dual:
        set_multiple(right[: len(data)], 1.0, z)
        multiply(data, False, held, True, probe[:, 1:], probe.shape[1])
    else:
        apply(data, True, z, right)
        transpose(held, probe, 1)
    for i in range(len(probe)):
        probe[i, 0] = right[i]


@helper
def _make_reflection(v: Array) -> tuple[float, float]:
    """Find the reflection I − τvv' that sends a vector to (β, 0, …, 0), and return β and τ.

    That vector is passed in `v`, and is overwritten by the reflection's v, which starts with 1.
    """
    first, rest = v[0], v[1:]
    v[0] = 1.0
    rest_square = dot(rest, rest)
    if rest_square < _VANISHING:
        return first, 0.0
    beta = -np.copysign(np.sqrt(first**2 + rest_square), first)
    set_multiple(rest, 1 / (first - beta), rest)
    return beta, (beta - first) / beta


@helper
def _tridiagonalise_small(S: Array, work: Array) -> None:
    """Householder's reduction (Golub and Van Loan, 2013, algorithm 8.3.1), on S's upper triangle.

    Step k clears row k, which then keeps the reflection's v. Reflecting the rows and columns
    after k subtracts vw' + wv' from them.
    """
    size = len(S)
    for k in range(size - 1):
        v = S[k, k + 1 :]
        work[OFF, k], tau = _make_reflection(v)
        work[_TAU, k] = tau
        w = work[_SPARE, : len(v)]
        w[:] = 0
        for i in range(len(v)):
            # An entry to the right of the diagonal also stands for its mirror image below it.
            place = k + 1 + i
            row, later_v, later_w = S[place, place + 1 :], v[i + 1 :], w[i + 1 :]
            own_v = v[i]
            total = S[place, place] * own_v
            for j in range(len(row)):
                total += row[j] * later_v[j]
                later_w[j] += row[j] * own_v
            w[i] += total
        set_multiple(w, tau, w)
        add_multiple(w, -tau / 2 * dot(w, v), v)
        for i in range(len(v)):
            place = k + 1 + i
            row, later_v, later_w = S[place, place:], v[i:], w[i:]
            own_v, own_w = v[i], w[i]
            for j in range(len(row)):
                row[j] -= own_v * later_w[j] + own_w * later_v[j]
    for k in range(size):
        work[DIAGONAL, k] = S[k, k]


@helper
def tridiagonalise(S: Array, work: Array, info: Array) -> None:
    """Put T in `work`, and overwrite S with the reflections that make up Q."""
    size = len(S)
    if size <= _SMALL:
        _tridiagonalise_small(S, work)
        return
    factors = L, size, S, size, work[DIAGONAL], work[OFF], work[_TAU]
    fortran("dsytrd", (*factors, work[_SPARE:], _PANEL * size, info))
    for k in range(size - 1):
        S[k, k + 1] = 1.0  # LAPACK puts a copy of T's off-diagonal where each v starts.


@helper
def apply_reflection(S: Array, k: int, x: Array, work: Array) -> None:
    """Apply the kth of Q's reflections to the vector x (size,)."""
    v, moved = S[k, k + 1 :], x[k + 1 :]
    add_multiple(moved, -work[_TAU, k] * dot(v, moved), v)


@helper
def rotate(S: Array, back: bool, columns: Array, work: Array, info: Array) -> None:
    """Overwrite `columns` (size, count) with Q' times them, or with Q times them if `back`.

    S and `work` must be as `tridiagonalise` left them.
    """
    size = len(S)
    count = columns.shape[1]
    if count <= min(size, _FEW_COLUMNS):
        # LAPACK's inner loops would run across the columns, and so be too short to be quick.
        x = work[_SPARE, :size]
        for j in range(count):
            for i in range(size):
                x[i] = columns[i, j]
            for k in range(size - 1):
                apply_reflection(S, size - 2 - k if back else k, x, work)
            for i in range(size):
                columns[i, j] = x[i]
        return
    how = T if back else N
    # Q leaves the first coordinate alone, so LAPACK is given the other size − 1.
    shape = count, size - 1, size - 1
    arguments = (_RIGHT, how, *shape, S[0, 1:], size, work[_TAU], columns[1:], count, work[_SPARE:])
    if size <= _SMALL:
        fortran("dorm2r", (*arguments, info))
    else:
        fortran("dormqr", (*arguments, _REFLECTOR_ROOM + _PANEL * count, info))
