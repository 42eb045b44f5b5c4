"""Rules that tune by the error on rows which were held out of the fit."""

import math
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property, lru_cache
from numbers import Integral, Real
from typing import Any, Self

import numpy as np

from simstudy.errors import InputError, true_or_false, whole_number
from simstudy.regression.arrays import check_same_index, row_index
from simstudy.regression.data import Data, LastScored
from simstudy.regression.estimator import Estimator
from simstudy.regression.folds import Folds
from simstudy.regression.path import Path
from simstudy.regression.rows import (
    Codes,
    as_numbers,
    checked_folds,
    label_codes,
    one_for_each_row,
    row_numbers,
    rows_of_each,
)
from simstudy.regression.rule import Candidates, Rule, Scored


class Split(Rule):
    """A rule that scores by the mean of its folds' mean squared errors."""

    one_se = False
    _index: Any = None  # This is the pandas index of the rows' labels, if they had one.

    def folds_for(self, X: Any, y: Any) -> Folds:
        """The folds of one data set."""
        raise NotImplementedError

    def folds_of_each(self, data: Data) -> list[Folds]:
        """Each replicate's folds, or a list of one if all the replicates have the same."""
        return [self.folds_for(data.X[0], data.y[0])]

    def check_rows(self, index: Any) -> None:
        """Refuse labels that would be paired with the wrong rows, and so let groups leak."""
        check_same_index(index, self._index, "X and the labels of the split", "labels")

    def _remember_index(self, *labels: Any) -> None:
        object.__setattr__(self, "_index", row_index(*labels))

    def search(self, candidates: Candidates) -> Scored:
        estimator, data, path, _ = candidates
        self.check_rows(data.index)
        each = self.folds_of_each(data)
        if len(each) == 1:
            errors = fold_errors(estimator, data, path, each[0])
        else:
            errors = np.concatenate([
                fold_errors(estimator, data.replicate(index), path.replicate(index), folds)
                for index, folds in enumerate(each)
            ])  # fmt: skip
        scores = errors.mean(axis=1)
        k = errors.shape[1]
        if k == 1:
            if self.one_se:
                raise InputError("one_se needs at least two folds.")
            return Scored(scores)
        errors -= scores[:, None]
        standard_errors = np.sqrt(np.einsum("rkp,rkp->rp", errors, errors) / (k * (k - 1)))
        return Scored(scores, standard_errors, self.one_se)


def fold_errors(estimator: Estimator, data: Data, path: Path, folds: Folds) -> np.ndarray:
    """Mean squared errors (replicates, folds, points)."""
    # Two rules may score one estimator on the same folds, as with and without `one_se`. A user's
    # estimator is never spared the second time, since it may draw at random.
    key = folds.key, tuple(values.tobytes() for values in path.values.values())
    last = data.last_scored
    if not (last and estimator.batched and last.estimator is estimator and last.key == key):
        last = data.last_scored = LastScored(estimator, key, _errors(estimator, data, path, folds))
    return last.errors / folds.test_sizes[:, None]


def _errors(estimator: Estimator, data: Data, path: Path, folds: Folds) -> np.ndarray:
    """Sums of squared errors (replicates, folds, points)."""
    errors = []
    for problems in data.training_sets(folds, estimator.form(data, quick=True), path.points):
        count = len(problems.source.folds)
        found = estimator.held_errors(problems, path.for_each_fold(count))
        errors.append(found.reshape(-1, count, path.points))
    return np.concatenate(errors, axis=1)


@dataclass(frozen=True)
class KFold(Split):
    """Tune by K-fold cross-validation (Stone, 1974).

    The score is the mean of the folds' mean squared errors. Each fold is centred and scaled anew.
    The one-standard-error rule is as in Hastie, Tibshirani and Friedman (2009).

    Args:
        folds: The number of folds, which gives those of scikit-learn's `KFold(folds, shuffle=True,
            random_state=seed)`. Or a label (n,) for each row, which gives one fold for each
            distinct label.
        one_se: Whether to take the simplest model within one standard error (ddof = 1) of the best
            score, and not the best itself.
        seed: The seed of the shuffle. Every replicate gets the same folds.
        groups: A label (n,) for each row, such as its patient. Whole groups are then shared out
            among the folds, so no group is in both a training set and its test set.

    Example:
        >>> import simstudy as ss
        >>> X, y = ss.diabetes().X, ss.diabetes().y
        >>> print(ss.Tuned(ss.PCR(), ss.KFold(5)).fit(X, y).chosen)
        7
        >>> print(ss.Tuned(ss.PCR(), ss.KFold(5, one_se=True)).fit(X, y).chosen)
        4
    """

    folds: Any = 10
    one_se: bool = False
    seed: int = 0
    _: KW_ONLY
    groups: Any = None

    def __post_init__(self) -> None:
        _check_seed(self.seed)
        true_or_false("one_se", self.one_se)
        self._remember_index(self.folds, self.groups)
        if np.ndim(self.folds) == 0:
            object.__setattr__(self, "folds", whole_number("The number of folds", self.folds, 2))
        elif self.groups is not None:
            raise InputError("Give either fold labels or groups.")
        else:
            object.__setattr__(self, "folds", label_codes("Fold labels", "folds", self.folds))
        if self.groups is not None:
            object.__setattr__(self, "groups", label_codes("Groups", "groups", self.groups))

    def folds_for(self, X: Any, y: Any) -> Folds:
        return _k_folds(len(y), self.folds, self.groups, self.seed)

    def within(self, rows: np.ndarray) -> Self:
        if isinstance(self.folds, tuple):
            return replace(self, folds=np.take(self.folds, rows))
        return self if self.groups is None else replace(self, groups=np.take(self.groups, rows))

    def __repr__(self) -> str:
        folds = "a label for each row" if isinstance(self.folds, tuple) else self.folds
        groups = "" if self.groups is None else f", in {max(self.groups) + 1} groups"
        return f"KFold({folds}, one_se={self.one_se}, seed={self.seed}{groups})"


@lru_cache(maxsize=64)
def _k_folds(n: int, folds: int | Codes, groups: Codes | None, seed: int) -> Folds:
    if isinstance(folds, tuple):
        return Folds.of(n, rows_of_each("fold labels", folds, n))
    if groups is None:
        count, units = n, "rows"
    else:
        count, units = max(groups) + 1, "groups"
    if folds > count:
        raise InputError(f"There are more folds ({folds}) than {units} ({count}).")
    # The old RandomState is what scikit-learn shuffles with, so the folds are the same as its own.
    tests = np.array_split(np.random.RandomState(seed).permutation(count), folds)
    if groups is not None:
        members = rows_of_each("group labels", groups, n)
        tests = [np.concatenate([members[group] for group in test]) for test in tests]
    return Folds.of(n, tests)


@dataclass(frozen=True)
class TimeFolds(Split):
    """Tune forward in time, training on the past and testing on the stretch that follows.

    These are the folds of scikit-learn's `TimeSeriesSplit(folds, gap=gap)`. The score is the mean
    of their mean squared errors.

    Args:
        folds: The number of folds.
        time: Each row's date or number (n,). Rows of the same time stay together. By default, the
            rows are taken to be in order of time.
        gap: How many distinct times to leave out between each training set and its test set.
        one_se: Whether to take the simplest model within one standard error (ddof = 1) of the best
            score, and not the best itself.

    Example:
        >>> import simstudy as ss
        >>> X, y = ss.diabetes().X, ss.diabetes().y
        >>> fit = ss.Tuned(ss.Ridge([1, 30, 1000]), ss.TimeFolds(4, gap=10)).fit(X, y)
        >>> fit.scores.round()
        array([3235., 3163., 4632.])
    """

    folds: int = 5
    _: KW_ONLY
    time: Any = None
    gap: int = 0
    one_se: bool = False

    def __post_init__(self) -> None:
        whole_number("The number of folds", self.folds, 1)
        whole_number("gap", self.gap, 0)
        true_or_false("one_se", self.one_se)
        self._remember_index(self.time)
        if self.time is not None:
            if any(isinstance(each, str) for each in np.ravel(self.time)):
                raise InputError("time must hold dates or numbers, since text sorts differently.")
            object.__setattr__(self, "time", label_codes("Times", "times", self.time))

    def folds_for(self, X: Any, y: Any) -> Folds:
        return _time_folds(len(y), self.folds, self.time, self.gap)

    def within(self, rows: np.ndarray) -> Self:
        return self if self.time is None else replace(self, time=np.take(self.time, rows))

    def __repr__(self) -> str:
        times = "" if self.time is None else f", over {max(self.time) + 1} times"
        return f"TimeFolds({self.folds}, gap={self.gap}, one_se={self.one_se}{times})"


@lru_cache(maxsize=64)
def _time_folds(n: int, folds: int, codes: Codes | None, gap: int) -> Folds:
    time = np.arange(n) if codes is None else one_for_each_row("times", codes, n)
    count = time.max() + 1
    length = count // (folds + 1)
    first = count - folds * length
    if length == 0 or first <= gap:
        raise InputError(f"{count} times are too few for {folds} folds with a gap of {gap}.")
    starts = range(first, count, length)
    tests = [np.flatnonzero((start <= time) & (time < start + length)) for start in starts]
    return Folds.of(n, tests, [np.flatnonzero(time < start - gap) for start in starts])


@dataclass(frozen=True)
class Holdout(Split):
    """Tune by the mean squared error on one validation set.

    The set is taken from the rows of X and y. A sample's `X_test` is never read. To tune on a
    separate set of 100 rows, draw 100 more rows and use `Holdout(100, refit=False)`.

    Args:
        rows: The share of the rows to validate on, or their number, which gives the split of
            scikit-learn's `train_test_split(test_size=rows, random_state=seed)`. Or the rows
            themselves, as row numbers or as True and False.
        refit: Whether to fit the chosen model again on all the rows. With False, the validation
            rows serve only to choose.
        seed: The seed that picks the rows, if they are not listed.

    Example:
        >>> import simstudy as ss
        >>> X, y = ss.diabetes().X, ss.diabetes().y
        >>> fit = ss.Tuned(ss.Ridge([1, 30, 1000]), ss.Holdout(0.25)).fit(X, y)
        >>> fit.scores.round()
        array([3187., 3151., 3496.])
    """

    rows: Any = 0.25
    _: KW_ONLY
    refit: bool = True
    seed: int = 0

    def __post_init__(self) -> None:
        _check_seed(self.seed)
        true_or_false("refit", self.refit)
        if hasattr(self.rows, "__len__") and not isinstance(self.rows, str):
            if any(np.ndim(row) for row in self.rows):
                raise InputError("Holdout takes rows of X. Append a separate set to X and y first.")
            rows = np.asarray(self.rows)
            if rows.dtype == bool:
                self._remember_index(self.rows)
            elif len(np.unique(rows)) < len(rows):
                raise InputError("Holdout lists a row twice. For a mask, pass True and False.")
            object.__setattr__(self, "rows", tuple(rows.tolist()))
        elif isinstance(self.rows, Integral):
            whole_number("The number of validation rows", self.rows, 1)
        elif not (isinstance(self.rows, Real) and 0 < float(self.rows) < 1):
            raise InputError(f"The share of rows must be between 0 and 1, not {self.rows!r}.")

    def folds_for(self, X: Any, y: Any) -> Folds:
        return self._one_fold(len(y))

    def rows_to_fit(self, n: int) -> np.ndarray | None:
        return None if self.refit else self._one_fold(n).train(0)

    def _one_fold(self, n: int) -> Folds:
        if isinstance(self.rows, tuple):
            rows = row_numbers("The validation rows", self.rows, n)
        else:
            rows = _some_rows(n, self.rows, self.seed)
        if len(rows) >= n:
            raise InputError(f"The validation set leaves none of the {n} rows to train on.")
        return Folds.of(n, [rows])

    def within(self, rows: np.ndarray) -> Self:
        if not isinstance(self.rows, tuple):
            return self
        return replace(self, rows=np.flatnonzero(np.isin(rows, as_numbers(self.rows))))

    def __repr__(self) -> str:
        rows = "given rows" if isinstance(self.rows, tuple) else self.rows
        return f"Holdout({rows}, refit={self.refit}, seed={self.seed})"


@lru_cache(maxsize=64)
def _some_rows(n: int, size: float, seed: int) -> np.ndarray:
    """Random rows out of n. `size` is their number, or their share if it is below 1."""
    count = int(size) if size >= 1 else math.ceil(size * n)
    return np.random.RandomState(seed).permutation(n)[:count]


@dataclass(frozen=True, eq=False)
class Splits(Split):
    """Tune on any folds, by the mean of their mean squared errors.

    `Tuned` and `cv_error` also take a bare splitter or list, so this is needed only for its
    options.

    Args:
        splitter: Anything with scikit-learn's `split(X, y)`, or a list of (train, test) pairs. Each
            part of a pair is a list of row numbers, or of True and False. A training row may
            repeat, but may not be a test row of the same fold.
        groups: A label (n,) for each row, to pass on to a splitter such as `GroupKFold`.
        one_se: Whether to take the simplest model within one standard error (ddof = 1) of the best
            score, and not the best itself.

    Example:
        >>> import simstudy as ss
        >>> X, y = ss.diabetes().X, ss.diabetes().y
        >>> first, second = range(221), range(221, 442)
        >>> halves = ss.Splits([(first, second), (second, first)])
        >>> ss.Tuned(ss.Ridge([1, 30, 1000]), halves).fit(X, y).scores.round()
        array([2995., 3015., 4249.])
    """

    splitter: Any
    _: KW_ONLY
    groups: Any = None
    one_se: bool = False

    def __post_init__(self) -> None:
        true_or_false("one_se", self.one_se)
        self._remember_index(self.groups)
        if self.groups is not None:
            object.__setattr__(self, "groups", np.array(self.groups))
        if self._asks_a_splitter:
            return
        try:
            pairs = tuple((np.array(train), np.array(test)) for train, test in self.splitter)
        except (TypeError, ValueError) as error:
            raise InputError(
                f"{self.splitter!r:.60} is not a rule such as KFold(10), a scikit-learn splitter, "
                "or a list of (train, test) rows."
            ) from error
        if self.groups is not None:
            raise InputError("groups are for a splitter, and a list of rows cannot use them.")
        object.__setattr__(self, "splitter", pairs)

    @cached_property
    def _asks_a_splitter(self) -> bool:
        return hasattr(self.splitter, "split") and not isinstance(self.splitter, str | bytes | type)

    def folds_for(self, X: Any, y: Any) -> Folds:
        return checked_folds(self._pairs(X, y), len(y))

    def folds_of_each(self, data: Data) -> list[Folds]:
        if not self._asks_a_splitter:
            return super().folds_of_each(data)
        # A splitter may read the data or draw at random, so every replicate has to ask it.
        each = [self._pairs(data.X[index % len(data.X)], y) for index, y in enumerate(data.y)]
        if len({_key(pairs) for pairs in each}) == 1:
            each = each[:1]
        return [checked_folds(pairs, data.n) for pairs in each]

    def _pairs(self, X: Any, y: Any) -> list[Any]:
        """The (train, test) rows of one data set, not yet checked."""
        if not self._asks_a_splitter:
            return list(self.splitter)
        groups = [] if self.groups is None else [one_for_each_row("groups", self.groups, len(y))]
        try:
            return list(self.splitter.split(X, y, *groups))
        except ValueError as error:
            hint = " Pass Splits(splitter, groups=...)." if "'groups'" in str(error) else ""
            raise InputError(f"{self.splitter!r} cannot split these rows: {error}{hint}") from error

    def within(self, rows: np.ndarray) -> Self:
        if self._asks_a_splitter:
            return self if self.groups is None else replace(self, groups=self.groups[rows])
        pairs = [
            [np.flatnonzero(np.isin(rows, as_numbers(part))) for part in pair]
            for pair in self.splitter
        ]
        usable = [[train, test] for train, test in pairs if len(train) and len(test)]
        return replace(self, splitter=usable)

    def __repr__(self) -> str:
        splitter = repr(self.splitter) if self._asks_a_splitter else f"{len(self.splitter)} pairs"
        return f"Splits({splitter}, one_se={self.one_se})"


def as_rule(given: Any) -> Rule:
    """A rule as it is. A splitter or a list of (train, test) rows becomes one."""
    return given if isinstance(given, Rule) else Splits(given)


def _key(pairs: list[Any]) -> tuple[bytes, ...]:
    """A value that is equal for equal lists of (train, test) rows."""
    return tuple(np.asarray(rows).tobytes() for pair in pairs for rows in pair)


def _check_seed(seed: int) -> None:
    if whole_number("seed", seed, 0) >= 2**32:
        raise InputError("The folds' seed must be below 2**32.")
