"""Forward stepwise selection, and the search for the best subset of each size.

The search is a branch and bound on the tree that drops columns (Gatu and Kontoghiorghes, 2006). A
node is a list of columns, of which the first few are fixed. It orders the others by forward
selection, and tries each beginning of the list as a subset. Its j-th child fixes the columns before
place j, and drops the column in that place. Stepwise selection is the root alone.

Each node has its own W and `columns`, laid out as in `triangle`, with one column fewer than its
parent. `best[size]` is the least RSS so far with at most that many columns, and a change in RSS
that is below `negligible` is taken for rounding.
"""

import numpy as np
from numpy import ndarray as Array

from simstudy.regression.kernels.compiler import fortran, helper, kernel
from simstudy.regression.kernels.linalg import N, add_multiple, dot, set_multiple, solve_triangular
from simstudy.regression.kernels.triangle import NEGLIGIBLE, reflect, swap

_TIED_GAIN, _TIED_RSS = 1e-11, 1e-13  # Relative differences this small are taken for rounding.
_SURELY_INDEPENDENT = 1e-4  # A column is independent if this share of its square is left.
_WORN = 1e-3  # A sum of squares is worked out anew once subtraction has left only this share of it.

# These are the rows of `work`, each of length p + 1. The first three are indexed by place in W.
_FREE = 0  # This holds each column's product with the residual.
_SQUARES = 1  # This holds the squared length of what the chosen columns leave of each column.
_STALE = 2  # A square that falls below this has lost digits, and must be summed again.
_RSS = 3  # This holds the RSS of each beginning of the list, by its size.
_SPARE = 4  # This is scratch space.
_UNUSED = 5  # `reflect` writes products here that this search does not read.
_WORK_ROWS = 6

# These are the columns of `nodes`, which describes each node from the root to the present one: the
# rows of its W, its fixed columns, its independent columns, and which child is to be tried next.
_NODE_FIELDS = 4
_ROWS, _FIXED, _RANK, _NEXT_CHILD = range(_NODE_FIELDS)


@helper
def _solve_each_size(W: Array, most: int, solutions: Array) -> None:
    """Fill column s of the upper triangle `solutions` with least squares on s + 1 of W's columns.

    Back-substitution for all the sizes at once is several times quicker than for each in turn.
    """
    for i in range(most - 1, -1, -1):
        row = solutions[i, i:most]
        row[:] = W[i, -1]
        later = most - i - 1
        if later > 0:
            known = solutions[i + 1, i + 1 :]
            stride = solutions.shape[1]
            factors = W[i, i + 1 :]
            fortran("dgemv", (N, later, later, -1.0, known, stride, factors, 1, 1.0, row[1:], 1))
        set_multiple(row, 1 / W[i, i], row)


@helper
def _is_dependent(
    W: Array, k: int, place: int, left: float, columns: Array, rounding: Array, spare: Array
) -> bool:
    """Whether the first k columns span the one in `place`, but for rounding.

    `left` is the squared length of what they leave of it, and `spare` is scratch.
    """
    explained = 0.0
    for i in range(k):
        explained += W[i, place] ** 2
    if left > _SURELY_INDEPENDENT * explained:
        return False
    # What is left of a column carries the rounding errors of all that was subtracted from it.
    for i in range(k):
        spare[i] = W[i, place]
    solve_triangular(W, False, spare[:k])
    floor = rounding[columns[place]] ** 2
    for i in range(k):
        floor += (spare[i] * rounding[columns[i]]) ** 2
    return left <= floor


@helper
def _sum_rows(W: Array, k: int, work: Array) -> None:
    """Over the rows from k on, find each later column's square and its product with z."""
    count = W.shape[1] - k
    free, squares = work[_FREE, k : k + count], work[_SQUARES, k : k + count]
    free[:], squares[:] = 0, 0
    for i in range(k, len(W)):
        row = W[i, k:]
        response = W[i, -1]
        for j in range(count):
            free[j] += row[j] * response
            squares[j] += row[j] * row[j]
    set_multiple(work[_STALE, k : k + count], _WORN, squares)


@helper
def _subtract_row(W: Array, k: int, work: Array) -> None:
    """Take row k, which has joined the triangle, out of the sums of `_sum_rows`."""
    row = W[k, k + 1 :]
    response = W[k, -1]
    is_stale = False
    free, squares, stale = work[_FREE, k + 1 :], work[_SQUARES, k + 1 :], work[_STALE, k + 1 :]
    for j in range(len(row)):
        free[j] -= row[j] * response
        squares[j] -= row[j] * row[j]
        is_stale |= squares[j] < stale[j]
    if is_stale:
        _sum_rows(W, k + 1, work)


@helper
def _best_place(W: Array, k: int, columns: Array, rounding: Array, work: Array) -> int:
    """The place from k on whose column lowers the RSS most, or −1 if all are dependent."""
    free, squares = work[_FREE], work[_SQUARES]
    while True:
        place = -1
        best_gain = -1.0
        for j in range(k, W.shape[1] - 1):
            if squares[j] > rounding[columns[j]] ** 2:
                gain = free[j] ** 2 / squares[j]
                wins_tie = gain >= best_gain * (1 - _TIED_GAIN) and columns[j] < columns[place]
                if gain > best_gain * (1 + _TIED_GAIN) or wins_tie:
                    place, best_gain = j, gain
        if place < 0:
            return place
        if not _is_dependent(W, k, place, squares[place], columns, rounding, work[_SPARE]):
            return place
        # The winner was only rounding. Zeroing what is left of it keeps it from winning again.
        W[k:, place] = 0
        squares[place] = 0
        work[_STALE, place] = 0


@helper
def _go_forward(
    W: Array, fixed: int, steps: int, columns: Array, rounding: Array, work: Array
) -> int:
    """Grow the triangle by forward selection, from `fixed` columns to at most `steps`.

    Return the number of columns that it then has.
    """
    width = W.shape[1] - 1
    steps = min(steps, width, len(W))
    _sum_rows(W, fixed, work)
    for k in range(fixed, steps):
        place = _best_place(W, k, columns, rounding, work)
        if place < 0:
            return k
        if place > k:
            swap(W, columns, k, place)
            for sums in (_FREE, _SQUARES, _STALE):
                work[sums, place] = work[sums, k]
        # A child is nearly a triangle already, so most of the column is zero and needs no work.
        end = len(W)
        while W[end - 1, k] == 0:
            end -= 1
        reflect(W[:end], k, work[_UNUSED, : width + 1], work[_SPARE, : width + 1])
        _subtract_row(W, k, work)
    return steps


@helper
def _beats(rss: float, best: float, negligible: float) -> bool:
    """Whether `rss` is below `best` by more than rounding."""
    return rss < best * (1 - _TIED_RSS) - negligible


@helper
def _record(
    W: Array, fixed: int, rank: int, columns: Array, rss: Array, negligible: float,
    best: Array, used: Array, coef: Array, solutions: Array,
) -> None:  # fmt: skip
    """Keep each beginning of a node's list that is the best subset of its size so far.

    Args:
        W: The node's matrix, after forward selection.
        fixed: The number of its fixed columns. Sizes up to this were tried by its ancestors.
        rank: The number of columns in its triangle.
        columns: The column of A in each place.
        rss: The RSS of each beginning of the list, by its size.
        negligible: The change in RSS that is taken for rounding.
        best: The least RSS so far, (sizes,). It is updated.
        used: The size of the subset that gave each `best`, (sizes,). It is updated. A subset also
            stands for any larger size that has nothing better.
        coef: The best subsets' coefficients, (sizes, p). It is updated.
        solutions: Scratch, (sizes − 1, sizes − 1).
    """
    most = min(rank, len(best) - 1)
    solved = False
    for size in range(fixed + 1, most + 1):
        if not _beats(rss[size], best[size], negligible):
            continue
        if not solved:
            _solve_each_size(W, most, solutions)
            solved = True
        coef[size] = 0
        for i in range(size):
            coef[size, columns[i]] = solutions[i, size - 1]
        for larger in range(size, len(best)):
            if rss[size] <= best[larger]:
                best[larger], used[larger] = rss[size], size


@helper
def _cost_of_dropping(W: Array, j: int, rank: int, spare: Array) -> float:
    """How much the RSS of a list of independent columns rises without the one in place j."""
    direction = spare[:rank]  # This solves R'direction = eⱼ, so it is what only column j spans.
    direction[j:] = 0
    direction[j] = 1
    along, square = 0.0, 0.0
    for i in range(j, rank):
        value = direction[i] / W[i, i]
        add_multiple(direction[i + 1 :], -value, W[i, i + 1 :])
        along += value * W[i, -1]
        square += value * value
    return along * along / square


@helper
def _are_independent(columns: Array, rank: int, width: int, rounding: Array) -> bool:
    """Whether every column past the rank is all zeros, so that none can replace a dropped one."""
    for place in range(rank, width):  # noqa: SIM110 (numba cannot compile all() of a generator)
        if rounding[columns[place]] > 0:
            return False
    return True


@helper
def _drop(parent: Array, parent_columns: Array, j: int, W: Array, columns: Array) -> None:
    """Copy a parent's matrix and columns into W and `columns`, without the column in place j."""
    for i in range(len(W)):
        set_multiple(W[i, :j], 1.0, parent[i])
        set_multiple(W[i, j:], 1.0, parent[i, j + 1 :])
    for place in range(W.shape[1] - 1):
        columns[place] = parent_columns[place if place < j else place + 1]


@helper
def _next_node(
    space: Array, columns: Array, nodes: Array, outside: Array, depth: int,
    best: Array, negligible: float, rounding: Array, spare: Array,
) -> int:  # fmt: skip
    """Set up the next node that could hold a better subset, searching depth first.

    Args:
        space: The W of each node from the root down, flattened, (depths, rows · (p + 1)).
        columns: Each of those nodes' columns, (depths, p).
        nodes: Their descriptions, (depths, _NODE_FIELDS).
        outside: The RSS of each one's whole list, (depths,).
        depth: The depth of the node that has just been searched.
        best: The least RSS so far, (sizes,).
        negligible: The change in RSS that is taken for rounding.
        rounding: The length of the rounding error in each column of A, (p,).
        spare: Scratch, (p + 1,).

    Returns:
        The new node's depth, or −1 if the search is over.
    """
    while depth >= 0:
        rows, fixed, rank, j = nodes[depth]
        if j < fixed:  # This node has no more children.
            depth -= 1
            continue
        nodes[depth, _NEXT_CHILD] -= 1
        width = columns.shape[1] - depth
        bound = outside[depth]
        parent = space[depth, : rows * (width + 1)].reshape(rows, width + 1)
        # No subset of a list fits better than the whole list does. And forward selection has found
        # the best column to follow the first j, so child j can only win at sizes from j + 2.
        could_win = _beats(bound, best[j + 2], negligible)
        if could_win and _are_independent(columns[depth], rank, width, rounding):
            bound += _cost_of_dropping(parent, j, rank, spare)
        if _beats(bound, best[j + 2], negligible):
            child = space[depth + 1, : rank * width].reshape(rank, width)
            _drop(parent, columns[depth], j, child, columns[depth + 1])
            nodes[depth + 1, _ROWS] = rank
            nodes[depth + 1, _FIXED] = j
            outside[depth + 1] = outside[depth]
            return depth + 1
    return -1


@kernel
def subsets(A: Array, z: Array, rounding: Array, exhaustive: bool, coef: Array) -> None:
    """Fit least squares on a chosen subset of at most 0, 1, 2, … columns, for each problem.

    Args:
        A: The predictors, (problems, rows, p).
        z: The responses, (problems, rows).
        rounding: The length of the rounding error in each column of A, (problems, p).
        exhaustive: True for the best subset of each size, and False for forward stepwise selection.
        coef: Zeros, (problems, sizes, p). Receives the coefficients.
    """
    p = A.shape[2]
    most = coef.shape[1] - 1  # This is the largest size that is wanted.
    depths = p + 1 if exhaustive else 1
    steps = p if exhaustive else most
    space = np.empty((depths, A.shape[1] * (p + 1)))
    columns = np.empty((depths, p), np.int64)
    nodes = np.empty((depths, _NODE_FIELDS), np.int64)
    outside = np.empty(depths)  # This is the RSS in the rows past a node's triangle.
    work = np.empty((_WORK_ROWS, p + 1))
    rss, spare = work[_RSS], work[_SPARE]
    best = np.empty(most + 1)
    used = np.empty(most + 1, np.int64)
    solutions = np.zeros((most, most))
    for m in range(len(A)):
        root = space[0].reshape(A.shape[1], p + 1)
        for i in range(len(root)):
            set_multiple(root[i, :p], 1.0, A[m, i])
            root[i, p] = z[m, i]
        for j in range(p):
            columns[0, j] = j
        nodes[0, _ROWS] = len(root)
        nodes[0, _FIXED] = 0
        outside[0] = 0.0
        best[:] = dot(z[m], z[m])
        used[:] = 0
        negligible = NEGLIGIBLE**2 * best[0]
        depth = np.int64(0)
        while depth >= 0:
            rows, fixed = nodes[depth, _ROWS], nodes[depth, _FIXED]
            width = p - depth
            W = space[depth, : rows * (width + 1)].reshape(rows, width + 1)
            rank = _go_forward(W, fixed, steps, columns[depth], rounding[m], work)
            for i in range(rank, rows):
                outside[depth] += W[i, -1] ** 2
            rss[rank] = outside[depth]
            for size in range(rank - 1, fixed, -1):
                rss[size] = rss[size + 1] + W[size, -1] ** 2
            _record(W, fixed, rank, columns[depth], rss, negligible, best, used, coef[m], solutions)
            if not exhaustive:
                break
            nodes[depth, _RANK] = rank
            # Child j can only win at sizes from j + 2, and those must be wanted and below the rank.
            nodes[depth, _NEXT_CHILD] = min(most, rank - 1) - 2
            depth = _next_node(
                space, columns, nodes, outside, depth, best, negligible, rounding[m], spare
            )
        # A size that has nothing better takes the fit of a smaller subset.
        for size in range(most + 1):
            if used[size] < size:
                set_multiple(coef[m, size], 1.0, coef[m, used[size]])
