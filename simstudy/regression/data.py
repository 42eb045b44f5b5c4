"""Checked data, from which estimators get their problems and share their decompositions."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from simstudy.errors import InputError
from simstudy.regression.arrays import (
    Names,
    as_floats,
    check_same_rows,
    column_names,
    readable,
    row_index,
)
from simstudy.regression.folds import Folds, all_rows
from simstudy.regression.problems import Problems, Source
from simstudy.regression.unpenalised import without

# Between these sizes, fourth powers neither overflow nor vanish.
SMALLEST = 1e-60
LARGEST = 1e60
_FOLD_BYTES = 2**26  # The folds that are solved together take about this much memory at most.
_REMEMBERED_BYTES = 2**23  # A fixed design up to this size is kept from one block to the next.
_SHORTENED_COLUMNS = 128  # With more columns, shortening held-out rows costs more than it saves.
_NO_PRODUCTS = np.empty((0, 0)), np.empty((0, 0)), np.empty((0, 0, 0))
_COLUMN_STATISTICS = 5  # The kernel `reduce` reports this many numbers for each column.


class Form(NamedTuple):
    """How an estimator wants its problems prepared."""

    intercept: bool = True
    scale: bool = True
    unpenalised: tuple[int, ...] = ()
    quick: bool = False  # True if they may be compressed. Only the others keep the design's U.


class LastScored(NamedTuple):
    """The estimator that was last scored on folds, and its sums of squared errors there."""

    estimator: Any
    key: tuple[Any, ...]  # This is equal for equal folds and paths.
    errors: np.ndarray


class Data:
    """X (replicates or 1, n, p) and y (replicates, n), with the problems made from them so far.

    Args:
        X: The predictors (..., n, p), or one design (n, p) for every replicate.
        y: The responses (..., n).
        columns: The names of X's columns, if X is not itself a table.
        frozen: Whether X is sure not to change.
        index: The pandas index of the rows, if X and y have lost it.

    Attributes:
        batch: The shape of y's leading axes, which are flattened into one axis here.
        fixed: True if many responses share one design.
        last_scored: What the next rule can reuse, if it scores the same path on the same folds.
    """

    def __init__(
        self,
        X: ArrayLike,
        y: ArrayLike,
        columns: Names | None = None,
        frozen: bool = False,
        index: Any = None,
    ) -> None:
        check_same_rows(X, y)
        self.columns = columns or column_names(X)
        self.frozen = frozen
        self.index = row_index(X, y) if index is None else index
        X, y = as_floats("X", X), as_floats("y", y)
        rows_match = X.ndim >= 2 and y.shape[-1:] == X.shape[-2:-1]
        replicates_match = X.shape[:-2] in ((), y.shape[:-1])
        if not (rows_match and replicates_match):
            raise InputError(
                f"X must have shape (..., n, p) and y shape (..., n), not {X.shape} and {y.shape}."
            )
        if not X.size or not y.size:
            raise InputError(f"There is nothing to fit: X has shape {X.shape} and y {y.shape}.")
        self.batch = y.shape[:-1]
        self.n, self.p = X.shape[-2:]
        self.fixed = X.ndim == 2 and y.ndim > 1
        self.X = readable(X.reshape(-1, self.n, self.p))
        self.y = readable(y.reshape(-1, self.n))
        self._check_size("X", self.X)
        self._check_size("y", self.y[..., None])
        self.last_scored: LastScored | None = None
        self._problems: dict[Any, Problems] = {}
        self._products: dict[bool, tuple[np.ndarray, ...]] = {}
        self._parts: dict[bytes, Data] = {}

    def replicate(self, index: int) -> "Data":
        """The data of one replicate."""
        return Data(self.X[index % len(self.X)], self.y[index], self.columns, self.frozen)

    def only_rows(self, rows: np.ndarray) -> "Data":
        """Every replicate's data, cut down to these rows."""
        key = rows.tobytes()
        if key not in self._parts:
            designs = () if self.fixed else self.batch
            X = self.X.take(rows, axis=1).reshape(*designs, -1, self.p)
            y = self.y.take(rows, axis=1).reshape(*self.batch, -1)
            self._parts[key] = Data(X, y, self.columns, frozen=True)
        return self._parts[key]

    def whole(self, form: Form) -> Problems:
        """All the rows, as one problem per replicate."""
        return self._remembered(all_rows(self.n), form)

    def training_sets(self, folds: Folds, form: Form, points: int) -> Iterator[Problems]:
        """The folds' problems, a few folds of every replicate at a time, to bound memory."""
        rows = min(self.n, self.p) if form.quick else self.n
        fold_bytes = self.X.itemsize * len(self.y) * self.p * (rows + points)
        step = max(1, _FOLD_BYTES // fold_bytes)
        if step >= len(folds):
            yield self._remembered(folds, form)
            return
        for first in range(0, len(folds), step):
            problems = self._standardise(folds.some(first, step), form)
            yield without(problems, form.unpenalised) if form.unpenalised else problems

    def _remembered(self, folds: Folds, form: Form) -> Problems:
        """The folds' problems, which are made once and then shared by all estimators."""
        key = form, folds.key
        if key not in self._problems:
            if form.unpenalised:
                with_all = self._remembered(folds, form._replace(unpenalised=()))
                self._problems[key] = without(with_all, form.unpenalised)
            else:
                self._problems[key] = self._standardise(folds, form)
        return self._problems[key]

    def _standardise(self, folds: Folds, form: Form) -> Problems:
        """Centre and scale each training set, and compress it if the form allows that."""
        from simstudy.regression.kernels import reduction

        if self.fixed and not form.quick and not len(folds.test_rows):
            return self._on_one_design(folds, form)
        y, p = self.y, self.p
        count = len(y) * len(folds)
        longest = int(folds.train_sizes.max())
        wide = longest - int(form.intercept) < p
        compress = form.quick and not wide
        rows = p if compress else longest
        held_rows = int(folds.test_sizes.max())
        if compress and 2 * (p + 1) < held_rows and p < _SHORTENED_COLUMNS:
            held_rows = p + 1  # A triangle of p + 1 rows gives the same sums of squared errors.
        if compress and form.intercept not in self._products:
            self._products[form.intercept] = reduction.cross_products(self.X, y, form.intercept)
        products = self._products[form.intercept] if compress else _NO_PRODUCTS

        A, z = np.zeros((count, rows, p)), np.zeros((count, rows))
        stats = np.zeros((count, _COLUMN_STATISTICS, p + 1))  # The last column is y.
        held_X, held_y = np.zeros((count, held_rows, p)), np.zeros((count, held_rows))
        inputs = self.X, y, *folds.arrays, form.intercept, form.scale
        reduction.reduce(*inputs, *products, A, z, stats, held_X, held_y)

        mean = stats[:, reduction.ORIGIN] + stats[:, reduction.OFFSET]
        return Problems(
            A,
            z,
            n=np.tile(folds.train_sizes, len(y)),
            centred=form.intercept,
            quick=form.quick,
            wide=wide,
            x_mean=mean[:, :p],
            y_mean=mean[:, p],
            scale_factor=stats[:, reduction.SCALE_FACTOR, :p],
            rounding=stats[:, reduction.ROUNDING, :p].copy(),
            held_X=held_X,
            held_y=held_y,
            source=Source(self.X, self.y, folds),
        )

    def _on_one_design(self, folds: Folds, form: Form) -> Problems:
        """The problems of a fixed design, which is standardised once for all responses."""
        prepare = _remembered_design if self.X.nbytes <= _REMEMBERED_BYTES else _design
        design = prepare(self.X.tobytes(), self.p, form._replace(unpenalised=()))
        z, y_mean = _centred(self.y, form.intercept)
        source = Source(self.X, self.y, folds)
        return replace(design, z=z, y_mean=y_mean, source=source, design=design)

    def _check_size(self, name: str, values: np.ndarray) -> None:
        """Refuse values (replicates, n, columns) that are missing, or too large or too small."""
        from simstudy.regression.kernels.errors import out_of_range

        column = out_of_range(values, SMALLEST, LARGEST)
        if column < 0:
            return
        where = name
        if name == "X":
            label = self.columns[column] if self.columns else column
            where = f"Column {label!r} of X"
        if not np.isfinite(values[..., column]).all():
            raise InputError(f"{where} holds NaN or infinity. Drop or fill in those rows.")
        raise InputError(
            f"{where} has a size outside {SMALLEST:g} to {LARGEST:g}. Change its units."
        )


def _design(content: bytes, p: int, form: Form) -> Problems:
    """The problem of an X with these bytes, and of a response that is all zeros."""
    X = np.frombuffer(content).reshape(-1, p)
    return Data(X, np.zeros(len(X))).whole(form)


_remembered_design = lru_cache(maxsize=4)(_design)


def _centred(y: np.ndarray, intercept: bool) -> tuple[np.ndarray, np.ndarray]:
    """Responses less their means, and the means. A constant response leaves exact zeros."""
    if not intercept:
        return y.copy(), np.zeros(len(y))
    z = y - y[:, :1]
    offset = z.mean(axis=1)
    z -= offset[:, None]
    return z, y[:, 0] + offset
