"""The lasso's exact path, by homotopy on a QR decomposition that is updated in place.

The path is linear between knots (Efron, Hastie, Johnstone and Tibshirani, 2004). In W, laid out as
in `triangle`, the k active columns form a triangle R. With t = λ/2 and R'u = signs, the active
coefficients are R⁻¹(z − t·u), and an idle column's correlation with the residual is
`free` + t·`slope`. Working on R, not on R'R, keeps nearly equal columns apart.

The elastic net is the lasso with one more row for each column, which holds √ridge in that column
and zeros elsewhere (Zou and Hastie, 2005). Such a row has no effect until its column enters, so it
is added only then. This keeps W short when there are many columns.

Where it is likely to be quicker, a path is first tried with W holding only the k rows of the
triangle. Each new row then comes from the Gram matrix, as in a Cholesky factorisation, for a
fraction of the work. That attempt stops as soon as the active columns are too collinear for it.
"""

import numpy as np
from numpy import ndarray as Array

from simstudy.regression.kernels.compiler import fortran, helper, kernel
from simstudy.regression.kernels.linalg import (
    EPS,
    N,
    add_multiple,
    apply,
    dot,
    gram,
    set_multiple,
    triangle_gram,
)
from simstudy.regression.kernels.triangle import NEGLIGIBLE, reflect, swap

_STEPS_PER_COLUMN = 100  # A path usually takes two or three steps per column.
# These say why a path was not finished: it ran out of steps, it had no room for another of the
# elastic net's rows, or it must be followed again without the Gram matrix.
ENDLESS, OUT_OF_ROOM, _TOO_COLLINEAR = -1, -2, -3
# The Gram matrix is used while the active columns' correlations have no eigenvalue below this.
_GRAM_FLOOR = 1e-5
_TIE = 1 - 8 * EPS  # Two values of t count as tied if their ratio is at least this.
_CANCELLED = 16 * EPS  # A difference that is only this share of its terms is a rounded zero.

# These are the rows of `work`, each of length p + 1. The first seven are indexed by place in W.
_FREE = 0  # An idle column's correlation with the residual is free + t · slope.
_SLOPE = 1
_SIGNS = 2  # This holds the signs of the active coefficients.
_U = 3  # This solves R'u = signs.
_AT_ZERO = 4  # An active coefficient is at_zero − t · rate.
_RATE = 5
_SUMS = 6  # This is scratch space.
# The last two are indexed by column of A.
_NEGLIGIBLE_COEF = 7  # A coefficient no larger than this is a rounded zero.
_SIZES = 8  # This holds each column's length, counting its ridge row.
_WORK_ROWS = 9


@helper
def _move_to_the_end(values: Array) -> None:
    """Move the first value to the end, and the others one place forward."""
    first = values[0]
    for j in range(len(values) - 1):
        values[j] = values[j + 1]
    values[-1] = first


@helper
def _retire(W: Array, columns: Array, signs: Array, u: Array, i: int, k: int) -> None:
    """Move active column i to place k − 1, mending the triangle with Givens rotations."""
    for row in range(k):
        if row <= i:
            _move_to_the_end(W[row, i:k])
        else:  # Left of the diagonal there are only zeros, which need not move.
            W[row, row - 1] = 0
            _move_to_the_end(W[row, row - 1 : k])
    _move_to_the_end(columns[i:k])
    _move_to_the_end(signs[i:k])
    for j in range(i, k - 1):
        upper, lower = W[j, j:], W[j + 1, j:]
        length = np.sqrt(upper[0] ** 2 + lower[0] ** 2)
        cos, sin = upper[0] / length, lower[0] / length
        for c in range(len(upper)):
            upper[c], lower[c] = cos * upper[c] + sin * lower[c], cos * lower[c] - sin * upper[c]
        lower[0] = 0
        u[j], u[j + 1] = cos * u[j] + sin * u[j + 1], cos * u[j + 1] - sin * u[j]


@helper
def _back_substitute(W: Array, u: Array, k: int, at_zero: Array, rate: Array) -> None:
    """Solve for `at_zero` = R⁻¹z and `rate` = R⁻¹u, which give the segment's k coefficients."""
    for i in range(k - 1, -1, -1):
        row = W[i, i + 1 : k]
        later_at_zero, later_rate = at_zero[i + 1 : k], rate[i + 1 : k]
        rest_of_z, rest_of_u = W[i, -1], u[i]
        for j in range(len(row)):
            rest_of_z -= row[j] * later_at_zero[j]
            rest_of_u -= row[j] * later_rate[j]
        at_zero[i], rate[i] = rest_of_z / W[i, i], rest_of_u / W[i, i]


@helper
def _add_ridge_row(W: Array, k: int, root: float) -> None:
    """Make row k the ridge row of place k, with √ridge = `root`. The old row k becomes the last."""
    set_multiple(W[-1, k:], 1.0, W[k, k:])
    W[-1, :k] = 0
    W[k, k:] = 0
    W[k, k] = root


@helper
def _row_from_gram(G: Array, W: Array, columns: Array, k: int, ridge: float, free: Array) -> bool:
    """Fill in row k of the triangle from G, the Gram matrix of [A z], and update `free`.

    Return False if the column in place k is too nearly spanned by the earlier ones.
    """
    row = W[k, k:]
    own = columns[k]
    p = len(columns)
    for j in range(k, p):  # Only the upper triangle of G is set.
        row[j - k] = G[min(own, columns[j]), max(own, columns[j])]
    row[0] = G[own, own] + ridge
    row[-1] = G[own, p]
    square = row[0]
    corner = W[0, k:]
    stride = W.shape[1]
    # This subtracts what the first k rows of the triangle already account for.
    fortran("dgemv", (N, len(row), k, -1.0, corner, stride, corner, stride, 1.0, row, 1))
    if not row[0] > _GRAM_FLOOR * square:
        return False
    set_multiple(row, 1 / np.sqrt(row[0]), row)
    add_multiple(free[k + 1 : p], -row[-1], row[1:])
    return True


@helper
def _is_too_collinear(rate: Array, sizes: Array, columns: Array, k: int) -> bool:
    """Whether the k active columns are too collinear for their Gram matrix to be trusted.

    `rate` is the inverse Gram matrix times the signs. So, once the columns are scaled to unit
    length, comparing the two vectors' lengths shows how large that inverse is.
    """
    signs_square, rate_square = 0.0, 0.0
    for j in range(k):
        signs_square += 1 / sizes[columns[j]] ** 2
        rate_square += (rate[j] * sizes[columns[j]]) ** 2
    return rate_square * _GRAM_FLOOR**2 > signs_square


@helper
def _next_event(
    k: int, t: float, residual_norm: float, columns: Array, rounding: Array, work: Array
) -> tuple[float, int]:
    """Find the largest t, up to the present one, at which a column enters or leaves.

    Ties go to the lowest column, a rule under which they cannot cycle.

    Args:
        k: The number of active columns.
        t: The present λ/2.
        residual_norm: The length of the residual, or 0 if no column may enter.
        columns: The column of A in each place, (p,).
        rounding: The length of the rounding error in each column of A, (p,).
        work: The state of the path.

    Returns:
        That t and the column's place, or 0 and −1 if the segment runs on to λ = 0.
    """
    free, slope = work[_FREE], work[_SLOPE]
    at_zero, rate = work[_AT_ZERO], work[_RATE]
    signs = work[_SIGNS]
    negligible = work[_NEGLIGIBLE_COEF]
    event = 0.0
    place = -1
    candidates = len(columns) if residual_norm else k
    for j in range(candidates):
        # The column's event is at numerator / denominator. Most columns are ruled out without
        # dividing, and `&` does so with one branch where `and` would take two.
        if j < k:  # An active column leaves when its coefficient reaches zero.
            numerator = -signs[j] * at_zero[j]
            denominator = -signs[j] * rate[j]
        else:  # An idle column enters when its correlation with the residual reaches ±t.
            numerator = abs(free[j])
            denominator = 1 - np.copysign(1.0, free[j]) * slope[j]
        if (numerator > 0) & (numerator >= event * denominator * _TIE):
            # A numerator no larger than this is only rounding.
            least = negligible[columns[j]] if j < k else rounding[columns[j]] * residual_norm
            when = t if numerator >= t * denominator * _TIE else numerator / denominator
            is_first = when > event or (when == event and columns[j] < columns[place])
            if numerator > least and is_first:
                event, place = when, j
    return event, place


@helper
def _write_point(
    lam: float, k: int, columns: Array, work: Array, coef: Array, refit: Array
) -> None:
    """Fill in `coef` (p,) at a λ on the present segment, and `refit` (p,) unless it is empty."""
    at_zero, rate = work[_AT_ZERO], work[_RATE]
    signs = work[_SIGNS]
    negligible = work[_NEGLIGIBLE_COEF]
    nonzeros = 0
    for j in range(k):
        value = at_zero[j] - lam / 2 * rate[j]
        if signs[j] * value > _CANCELLED * abs(at_zero[j]) + negligible[columns[j]]:
            coef[columns[j]] = value
            nonzeros += 1
    if len(refit) > 0 and nonzeros > 0:
        for j in range(k):
            refit[columns[j]] = at_zero[j]
        if nonzeros < k:  # The refit has too many columns. NaN tells the caller to redo it.
            refit[0] = np.nan


@helper
def _follow(
    space: Array, rows: int, G: Array, rounding: Array, lams: Array, order: Array, ridge: float,
    coef: Array, refits: Array, knots: Array, work: Array, columns: Array, lacks_row: Array,
) -> int:  # fmt: skip
    """Follow one problem's path from λ = ∞ down to the least of `lams`.

    Args:
        space: Room for W, with [A z] in its first rows. It is overwritten.
        rows: The number of rows of A.
        G: The Gram matrix of [A z], (p + 1, p + 1), or an empty array to work without it.
        rounding, lams, order, ridge, coef, refits, knots: As in `lasso`, for this problem alone.
        work: The state of the path. Its row _FREE must hold A'z, and the others are scratch.
        columns: Scratch, (p,), for the column of A in each place.
        lacks_row: Scratch, (p,), for whether each column's ridge row has yet to be added.

    Returns:
        The number of knots, or else ENDLESS, OUT_OF_ROOM or _TOO_COLLINEAR.
    """
    p = len(columns)
    by_gram = len(G) > 0
    free, slope = work[_FREE], work[_SLOPE]
    signs, u = work[_SIGNS], work[_U]
    at_zero, rate = work[_AT_ZERO], work[_RATE]
    sums = work[_SUMS]
    negligible = work[_NEGLIGIBLE_COEF]
    sizes = work[_SIZES]

    W = space[:rows]
    sums[:] = 0
    slope[:] = 0
    for i in range(rows):
        row = W[i]
        for j in range(p + 1):
            sums[j] += row[j] * row[j]
    for j in range(p):
        columns[j] = j
        lacks_row[j] = ridge > 0
        sizes[j] = np.sqrt(sums[j] + ridge)
        # A ridge penalty shrinks every coefficient, and so it shrinks what counts as negligible.
        negligible[j] = NEGLIGIBLE * np.sqrt(sums[p] / sums[j]) / (1 + ridge / sums[j])
    exhausted = NEGLIGIBLE * np.sqrt(sums[p])  # A residual no longer than this is only rounding.
    free[p] = sums[p]  # The response's own product with the residual is the RSS.

    k = np.int64(0)  # This counts the active columns.
    done = 0  # This counts the points of the path that have been written.
    t = np.inf
    for step in range(_STEPS_PER_COLUMN * (p + 1)):
        if by_gram:
            W = space[:k]
        _back_substitute(W, u, k, at_zero, rate)
        if by_gram and _is_too_collinear(rate, sizes, columns, k):
            return _TOO_COLLINEAR
        residual_norm = np.sqrt(max(free[p], 0.0))
        unexplained = residual_norm if residual_norm > exhausted else 0.0
        event, place = _next_event(k, t, unexplained, columns, rounding, work)
        # A knot belongs to the side with fewer active columns, which is the better conditioned.
        end = np.nextafter(2 * event, np.inf) if 0 <= place < k else 2 * event
        while done < len(lams) and lams[order[done]] >= end:
            point = order[done]
            refit = refits[point] if len(refits) else coef[point, :0]
            _write_point(lams[point], k, columns, work, coef[point], refit)
            done += 1
        if step < len(knots):
            knots[step, 0] = 2 * event
            knots[step, 1] = dot(signs[:k], at_zero) - event * dot(signs[:k], rate)
            knots[step, 2] = columns[place] if place >= 0 else -1
        if done == len(lams):
            return step + 1

        t = event
        if place < k:  # An active column leaves.
            slope[k - 1] = signs[place]
            free[k - 1] = 0
            _retire(W, columns, signs, u, place, k)
            k -= 1
            add_multiple(slope[k:], -u[k], W[k, k:])
            add_multiple(free[k:], W[k, p], W[k, k:])
            continue

        # An idle column enters.
        signs[k] = np.copysign(1.0, free[place])
        swap(W, columns, k, place)
        slope[place], free[place] = slope[k], free[k]
        if by_gram:
            if k == len(space) or not _row_from_gram(G, space, columns, k, ridge, free):
                return _TOO_COLLINEAR
        else:
            if lacks_row[columns[k]]:
                if len(W) == len(space):
                    return OUT_OF_ROOM
                W = space[: len(W) + 1]
                lacks_row[columns[k]] = False
                _add_ridge_row(W, k, np.sqrt(ridge))
            reflect(W, k, free, sums)
        # The column starts from zero. Solving R'u = signs would give the same, but for a near
        # copy of an active column it divides a rounding error by almost nothing.
        u[k] = space[k, p] / t
        add_multiple(slope[k + 1 :], u[k], space[k, k + 1 :])
        k += 1
    return ENDLESS


@kernel
def lasso(
    A: Array, triangular: bool, z: Array, rounding: Array, lams: Array, order: Array, ridges: Array,
    ridge_rows: int, gram_share: float, coef: Array, refits: Array, knots: Array,
) -> int:  # fmt: skip
    """Minimise ‖z − Ab‖² + λ‖b‖₁ + ridge · ‖b‖² along a path of λ, for each problem.

    Args:
        A: The predictors, (problems, rows, p).
        triangular: Whether each A is upper triangular.
        z: The responses, (problems, rows).
        rounding: The length of the rounding error in each column of A, (problems, p).
        lams: The penalties λ, (problems or 1, points).
        order: The indices that sort each row of `lams` downwards, in the same shape.
        ridges: The ridge penalties, (problems or 1,), which are 0 for the lasso.
        ridge_rows: How many columns may enter a path that has a ridge penalty.
        gram_share: The Gram matrix is tried if a path's least λ is over this share of its first
            knot. If this is inf, it is never tried.
        coef: Zeros, (problems, points, p). Receives the coefficients.
        refits: Zeros, (problems, points or 0, p). Receives least squares on each point's nonzero
            columns, which is the point's segment carried on to λ = 0. Where a tie has left an
            active coefficient at zero, that does not hold, and the refit starts with NaN.
        knots: An array (problems, room, 3). As far as it has room, it receives each knot's λ, ℓ₁
            norm and column, and last the path's end.

    Returns:
        The most knots on any path, or else ENDLESS or OUT_OF_ROOM.
    """
    rows, p = A.shape[1:]
    side = p + 1 if np.isfinite(gram_share) else 0
    space = np.empty((rows + ridge_rows, p + 1))
    G = np.empty((side, side))
    work = np.empty((_WORK_ROWS, p + 1))
    columns = np.empty(p, np.int64)
    lacks_row = np.empty(p, np.bool_)
    most_knots = 0
    for m in range(len(A)):
        own_lams, own_order = lams[m % len(lams)], order[m % len(lams)]
        may_use_gram = side > 0
        # The loop runs once, and a second time only if an attempt by the Gram matrix gives up.
        count = _TOO_COLLINEAR
        while count == _TOO_COLLINEAR:
            for i in range(rows):
                set_multiple(space[i, :p], 1.0, A[m, i])
                space[i, p] = z[m, i]
            apply(A[m], True, z[m], work[_FREE])
            first_knot = 0.0
            for j in range(p):
                first_knot = max(first_knot, 2 * abs(work[_FREE, j]))
            by_gram = may_use_gram and own_lams[own_order[-1]] > gram_share * first_knot
            if by_gram and triangular:
                triangle_gram(space[:rows], G)
            elif by_gram:
                gram(space[:rows], False, G, 0.0)
            count = _follow(
                space, rows, G if by_gram else G[:0], rounding[m], own_lams, own_order,
                ridges[m % len(ridges)], coef[m], refits[m], knots[m], work, columns, lacks_row,
            )  # fmt: skip
            if count == _TOO_COLLINEAR:
                coef[m] = 0
                refits[m] = 0
                may_use_gram = False
        if count < 0:
            return count
        most_knots = max(most_knots, count)
    return most_knots
