"""The shortcuts that only larger problems take, against the definitions."""

import numpy as np
import pytest

import simstudy as ss
from simstudy.regression import homotopy

RAW = {"intercept": False, "scale": False}


def table(kind, n, p, seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, p))
    if kind == "near copies":
        X[:, 1::5] = X[:, ::5] + 10.0 ** -rng.integers(1, 9, p // 5) * X[:, 1::5]
    elif kind == "copies and constants":
        X[:, 1], X[:, 2], X[:, 3] = X[:, 0], -X[:, 4], 0
    elif kind == "graded":
        X *= 10.0 ** rng.integers(-3, 4, p)
    elif kind == "a chain":
        X = X.cumsum(axis=1).cumsum(axis=1)
    return X, X[:, ::3] @ rng.normal(size=len(X.T[::3])) + rng.normal(size=n)


KINDS = ["plain", "near copies", "copies and constants", "graded", "a chain"]


@pytest.mark.parametrize("ridge", [0, 1e-6, 3])
@pytest.mark.parametrize(("n", "p", "least"), [(90, 40, 1e-5), (40, 60, 0.03)])
@pytest.mark.parametrize("kind", KINDS)
def test_a_path_by_the_gram_matrix_is_optimal_and_loses_no_digits(
    kind, n, p, least, ridge, monkeypatch
):
    for seed in range(5):
        X, y = table(kind, n, p, seed)
        lams = 2 * np.abs(y @ X).max() * np.geomspace(least, 1, 30)
        path = ss.ElasticNet(lams, ridge, **RAW) if ridge else ss.Lasso(lams, **RAW)
        coef = path.fit(X, y).coef

        # These are the Karush–Kuhn–Tucker conditions.
        pull = 2 * ((y - coef @ X.T) @ X - ridge * coef) / lams[:, None]
        assert np.abs(pull).max() < 1 + 1e-7
        assert np.abs(pull - np.sign(coef))[coef != 0].max() < 1e-7

        with monkeypatch.context() as patch:
            patch.setattr(homotopy, "_gram_share", lambda *shape, has_ridge: np.inf)
            careful = path.fit(X, y).coef
        if kind == "copies and constants":  # Either copy may be used, so only the fit is unique.
            np.testing.assert_allclose(coef @ X.T, careful @ X.T, atol=1e-9)
            continue
        sizes = np.linalg.norm(X, axis=0)
        assert np.abs((coef - careful) * sizes).max() < 1e-9 * np.abs(careful * sizes).max()


@pytest.mark.parametrize(("n", "p"), [(33, 5), (60, 40), (45, 70), (900, 100)])
@pytest.mark.parametrize("kind", ["plain", "copies and constants", "a chain"])
def test_pcr_scores_equal_one_svd_for_each_fold(kind, n, p):
    X, y = table(kind, n, p, seed=0)
    counts, errors = np.arange(min(p - 3, 30) + 1), []
    for train, test in ss.KFold(10).folds_for(X, y):
        centre, level = X[train].mean(axis=0), y[train].mean()
        U, d, Vt = np.linalg.svd(X[train] - centre, full_matrices=False)
        coef = [Vt[:k].T @ ((y[train] - level) @ U[:, :k] / d[:k]) for k in counts]
        errors.append(((coef @ (X[test] - centre).T + level - y[test]) ** 2).mean(axis=1))
    scores = ss.Tuned(ss.PCR(counts, scale=False)).fit(X, y).scores
    np.testing.assert_allclose(scores, np.mean(errors, axis=0), rtol=1e-9)


@pytest.mark.parametrize("intercept", [True, False])
def test_a_remembered_design_gives_the_losses_of_plain_fits(intercept):
    rng, tuned = np.random.default_rng(0), ss.Tuned(ss.Ridge([1, 9], intercept=intercept), ss.GCV())
    X = rng.normal(1, size=(12, 4))
    for design in X, X + 1, X.reshape(8, 6), X:
        sample = ss.designs.fixed(design)(rng, 5)
        fitted = [tuned.fit(design, y).predict(design) for y in sample.y]
        expected = ((fitted - design @ sample.beta) ** 2).mean(axis=1)
        np.testing.assert_allclose(ss.in_sample_loss(tuned(sample), sample), expected, rtol=1e-10)


# The kernels change their method at sizes of 24, 64 and 80, so these lie on both sides.
SHAPES = [(12, 1), (12, 2), (40, 24), (60, 25), (150, 64), (150, 65), (200, 80), (200, 81)]
SHAPES += [(130, 100), (130, 101), (20, 40), (88, 120), (91, 120), (101, 150)]


@pytest.mark.parametrize(("n", "p"), SHAPES)
@pytest.mark.parametrize("lams", [[0.5, 40], np.geomspace(0.5, 1e4, 30)])
def test_ridge_and_its_scores_equal_the_normal_equations(n, p, lams):
    def solved(X, y):
        return np.array([np.linalg.solve(X.T @ X + lam * np.eye(p), X.T @ y) for lam in lams])

    X, y = table("plain", n, p, seed=0)
    errors = [
        ((solved(X[train], y[train]) @ X[test].T - y[test]) ** 2).mean(axis=1)
        for train, test in ss.KFold(10).folds_for(X, y)
    ]
    ridge = ss.Ridge(lams, **RAW)
    np.testing.assert_allclose(ridge.fit(X, y).coef, solved(X, y), atol=1e-10)
    np.testing.assert_allclose(ss.Tuned(ridge).fit(X, y).scores, np.mean(errors, axis=0), rtol=1e-9)


@pytest.mark.parametrize(("n", "p"), [(200, 65), (200, 130)])
def test_the_lasso_on_a_long_triangle_is_optimal(n, p):
    X, y = table("plain", n, p, seed=0)
    lams = 2 * np.abs(y @ X).max() * np.geomspace(1e-3, 0.9, 10)
    coef = ss.Lasso(lams, **RAW).fit(X, y).coef
    pull = 2 * (y - coef @ X.T) @ X / lams[:, None]
    assert np.abs(pull).max() < 1 + 1e-9
    assert np.abs(pull - np.sign(coef))[coef != 0].max() < 1e-9


@pytest.mark.parametrize("unit", [1e-59, 1, 1e55])
@pytest.mark.parametrize("size", [1, 2, 5, 40, 90])
@pytest.mark.parametrize("is_wide", [False, True])
def test_eigenpairs_are_lapacks_also_where_they_repeat_or_vanish(unit, size, is_wide):
    from simstudy.regression.arrays import readable
    from simstudy.regression.kernels.eigen import gram_eigenpairs

    X = np.random.default_rng(0).normal(size=(size + 3, size))
    orthogonal = np.linalg.qr(X).Q
    designs = [X, X.cumsum(axis=1), X * np.geomspace(1, 1e-12, size), orthogonal]
    designs += [np.eye(*X.shape), np.ones_like(X), X[:, [0] * size], 0 * X]
    A = unit * np.array(designs)
    values, rows = gram_eigenpairs(readable(A.mT if is_wide else A), is_wide)

    for gram, own_values, vectors in zip(A.mT @ A, values, rows):
        rounding = 1e-13 * np.trace(gram)
        assert np.abs(np.sort(own_values) - np.linalg.eigvalsh(gram)).max() <= rounding
        assert np.abs(vectors @ gram - own_values[:, None] * vectors).max() <= rounding
        assert np.abs(vectors @ vectors.T - np.eye(size)).max() < 1e-13


def test_rules_on_one_sample_score_as_each_does_alone():
    sample = ss.designs.gaussian(40, 6)(np.random.default_rng(0), 3)
    ridge, unscaled = ss.Ridge(), ss.Ridge(scale=False)
    methods = [
        ss.Tuned(ridge, ss.KFold(5)),
        ss.Tuned(ridge, ss.KFold(5, one_se=True)),
        ss.Tuned(ridge, ss.KFold(5, seed=1)),
        ss.Tuned(unscaled, ss.KFold(5, seed=1)),
        ss.Tuned(ridge, ss.Holdout(10)),
        ss.Tuned(ridge, ss.Holdout(10, refit=False)),  # Its default path comes from fewer rows.
    ]
    for method in methods:
        together, alone = method(sample), method.fit(sample.X, sample.y)
        np.testing.assert_array_equal(together.scores, alone.scores)
        np.testing.assert_array_equal(together.coef, alone.coef)
