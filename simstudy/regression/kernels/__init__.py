"""Compiled inner loops. Import these modules only where they are called: numba is slow to load.

A `kernel` is called from Python, and works through a whole stack of problems. A `helper` is called
only from compiled code and allocates nothing, so its caller passes it scratch arrays. Arrays are
C-ordered and hold float64 unless they hold indices or flags. Nothing checks their bounds.

These names mean the same throughout:

- `A` and `z` are the predictors and the response of a least-squares problem, ‖z − Ab‖².
- `rounding` holds, for each column of A, the length of the rounding error that it may carry.
- `points` counts the points of a path, and `held` the held-out rows of a fold.
- `info` is the int32 array of length 1 in which LAPACK reports a failure.
- An axis of length "problems or 1" is shared if it has length 1, so it is indexed as
  `X[m % len(X)]`.

Loops often take a row or a slice first and then count from zero, which helps the compiler to use
vector instructions. A test written as `not x > bound` is meant to catch NaN as well. A counter
that is passed to helpers starts as `np.int64(0)`. A plain 0 has a type of its own in numba, for
which each helper would be compiled a second time.
"""
