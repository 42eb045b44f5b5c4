"""BLAS and LAPACK on C-ordered arrays.

Fortran reads a C-ordered matrix as its transpose. So the calls here swap rows with columns, and ask
for the lower triangle where we mean the upper one.
"""

import numpy as np
from numpy import ndarray as Array

from simstudy.regression.kernels.compiler import fortran, helper

# BLAS takes its options as letters: lower triangle or left side, not transposed, and transposed.
L, N, T = ord("L"), ord("N"), ord("T")
EPS = float(np.finfo(float).eps)

_SMALL_GRAM = 48  # Up to this size, the general product is quicker than the symmetric one.
_BAND = 32  # The Gram matrix of a triangle is summed over this many rows at a time.
_CLEAR_MARGIN = 1000  # An estimate that is this many times its floor needs no second step.


@helper
def dot(a: Array, b: Array) -> float:
    """The inner product of a with the first len(a) values of b."""
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@helper
def add_multiple(target: Array, factor: float, source: Array) -> None:
    """Add factor · source to the vector `target`. `source` may be the longer of the two."""
    for i in range(len(target)):
        target[i] += factor * source[i]


@helper
def set_multiple(target: Array, factor: float, source: Array) -> None:
    """Set the vector `target` to factor · source, which may be longer. A factor of 1 copies."""
    for i in range(len(target)):
        target[i] = factor * source[i]


@helper
def transpose(source: Array, out: Array, first: int) -> None:
    """Write the transpose of `source` into `out`, starting at column `first`."""
    for j in range(source.shape[1]):
        for i in range(len(source)):
            out[j, first + i] = source[i, j]


@helper
def gram(a: Array, of_rows: bool, out: Array, keep: float) -> None:
    """Set out = keep · out + a'a, or keep · out + aa' if `of_rows`.

    Only the upper triangle of `out` is sure to be set.
    """
    rows, columns = a.shape
    if of_rows:
        how, other = T, N
        size, inner = rows, columns
    else:
        how, other = N, T
        size, inner = columns, rows
    if size <= _SMALL_GRAM:
        fortran(
            "dgemm", (how, other, size, size, inner, 1.0, a, columns, a, columns, keep, out, size)
        )
    else:
        fortran("dsyrk", (L, how, size, inner, 1.0, a, columns, keep, out, size))


@helper
def triangle_gram(a: Array, out: Array) -> None:
    """Set the upper triangle of `out` to a'a, for an `a` with zeros below its diagonal.

    Each band of rows adds its own part, which skips most of the zeros.
    """
    rows, size = a.shape
    if size <= 2 * _BAND:
        gram(a, False, out, 0.0)
        return
    for top in range(0, rows, _BAND):
        height = min(_BAND, rows - top)
        keep = 1.0 if top > 0 else 0.0
        shape = size - top, height
        fortran("dsyrk", (L, N, *shape, 1.0, a[top, top:], size, keep, out[top, top:], size))


@helper
def multiply(
    a: Array, transpose_a: bool, b: Array, transpose_b: bool, out: Array, stride: int
) -> None:
    """Set out = ab, after transposing either factor if asked.

    `stride` is the step between the rows of `out`. It exceeds their length if `out` is a slice of a
    wider matrix.
    """
    rows, columns = out.shape
    inner = a.shape[0] if transpose_a else a.shape[1]
    how_a = T if transpose_a else N
    how_b = T if transpose_b else N
    lda = max(a.shape[1], 1)  # BLAS refuses a step of 0 between rows, even in an empty matrix.
    ldb = b.shape[1]
    fortran("dgemm", (how_b, how_a, columns, rows, inner, 1.0, b, ldb, a, lda, 0.0, out, stride))


@helper
def add_squared_errors(predicted: Array, observed: Array, total: Array) -> None:
    """Add to total[k] the squared distance of predicted[:, k] from the vector `observed`."""
    for i in range(len(observed)):
        row, value = predicted[i], observed[i]
        for k in range(len(total)):
            total[k] += (row[k] - value) ** 2


@helper
def apply(
    a: Array, transposed: bool, x: Array, out: Array, factor: float = 1.0, keep: float = 0.0
) -> None:
    """Set the vector out = keep · out + factor · ax, with a' in place of a if `transposed`."""
    rows, columns = a.shape
    how = N if transposed else T
    fortran("dgemv", (how, columns, rows, factor, a, columns, x, 1, keep, out, 1))


@helper
def solve_triangular(r: Array, transposed: bool, x: Array) -> None:
    """Overwrite x with r⁻¹x, or r'⁻¹x if `transposed`, using r's leading upper triangle."""
    fortran("dtrsv", (L, N if transposed else T, N, len(x), r, r.shape[1], x, 1))


@helper
def cholesky(s: Array, floor: float, probe: Array, sizes: Array, info: Array) -> bool:
    """Overwrite s with the upper triangular r for which r'r = s, and say whether r is safe to use.

    Args:
        s: A symmetric matrix (size, size), of which only the upper triangle is read.
        floor: The least eigenvalue that is safe.
        probe: Scratch, (size,).
        sizes: Scratch, (size,), to judge s as if it were scaled to a unit diagonal. Pass an empty
            array to judge s as it is.
        info: LAPACK's status.

    Returns:
        Whether the least eigenvalue of s, as estimated by inverse iteration, exceeds `floor`.
    """
    for i in range(len(sizes)):
        sizes[i] = np.sqrt(s[i, i])
    fortran("dpotrf", (L, len(s), s, s.shape[1], info))
    if info[0]:
        return False
    determinant = 1.0 if len(sizes) else 0.0
    for i in range(len(sizes)):
        determinant *= (s[i, i] / sizes[i]) ** 2
    # On a unit diagonal, all the eigenvalues but the least multiply to less than e.
    if determinant > np.e * floor:
        return True
    # The iteration starts from a hash of i. The constants are arbitrary: they only have to give a
    # vector with no pattern, which is unlikely to be orthogonal to the eigenvector that is sought.
    for i in range(len(probe)):
        probe[i] = (i * i * 2654435761 + i * 40503 + 12345) % 65536 / 65536 - 0.5
    for _ in range(2):
        set_multiple(probe, 1 / np.sqrt(dot(probe, probe)), probe)
        for i in range(len(sizes)):
            probe[i] *= sizes[i]
        solve_triangular(s, True, probe)
        solve_triangular(s, False, probe)
        for i in range(len(sizes)):
            probe[i] *= sizes[i]
        estimate = 1 / np.sqrt(dot(probe, probe))
        if estimate > _CLEAR_MARGIN * floor:
            break
    return estimate > floor
