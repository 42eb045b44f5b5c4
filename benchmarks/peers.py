"""Other ways to tune and refit. Each returns its scores or, where its criterion differs a little
from ours, its chosen λ; and then its coefficients.
"""

import shutil
import subprocess
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
from sklearn.linear_model import LassoCV, RidgeCV
from sklearn.model_selection import KFold

FOLDS = KFold(10, shuffle=True, random_state=0)


def ridge_factors(d, lams):
    return d / (d**2 + lams[:, None])


def pcr_factors(d, counts):
    kept = (np.arange(len(d)) < counts[:, None]) & (d > 1e-10 * d[0])
    return kept / np.where(d > 0, d, 1)


def by_svd(Z, y):
    """The singular values and right singular vectors of Z, and y along the left ones."""
    U, d, Vt = np.linalg.svd(Z, full_matrices=False)
    return d, Vt, y @ U


def by_gram(Z, y):
    """The same from the smaller Gram matrix, which is quicker and less accurate."""
    is_wide = len(Z) <= Z.shape[1]
    squares, vectors = np.linalg.eigh(Z @ Z.T if is_wide else Z.T @ Z)
    kept = np.flatnonzero(squares > 1e-12 * squares[-1])[::-1]
    d, vectors = np.sqrt(squares[kept]), vectors[:, kept]
    if is_wide:
        return d, (vectors / d).T @ Z, y @ vectors
    return d, vectors.T, y @ Z @ vectors / d


@cache
def _splits(n):
    return list(FOLDS.split(np.arange(n)))


def _fold_loop(decomposed, factors):
    def standardised(X, y):
        mean, scale = X.mean(axis=0), X.std(axis=0)
        return mean, scale, *decomposed((X - mean) / scale, y - y.mean())

    def tune(X, y, values):
        errors = []
        for train, test in _splits(len(y)):
            mean, scale, d, Vt, u = standardised(X[train], y[train])
            # The few test rows are turned to the principal axes, so no coefficients are formed.
            predicted = ((X[test] - mean) / scale @ Vt.T * u) @ factors(d, values).T
            errors.append(((predicted + (y[train].mean() - y[test, None])) ** 2).mean(axis=0))
        scores = np.mean(errors, axis=0)
        _, scale, d, Vt, u = standardised(X, y)
        return scores, (factors(d, values[[scores.argmin()]])[0] * u) @ Vt / scale

    return tune


def fastridge(X, y, lams):
    """Its leverages leave out the intercept, so it may choose another λ."""
    from fastridge import RidgeLOOCV

    model = RidgeLOOCV(lams).fit(X, y)
    return model.alpha_, model.coef_


def ridge_cv(X, y, lams):
    scale = X.std(axis=0)
    model = RidgeCV(lams).fit(X / scale, y)
    return model.alpha_, model.coef_ / scale


def lasso_cv(X, y, lams):
    scale, alphas = X.std(axis=0), lams / (2 * len(y))
    model = LassoCV(alphas=alphas, cv=_splits(len(y)), max_iter=10_000).fit(X / scale, y)
    return 2 * len(y) * model.alpha_, model.coef_ / scale


@cache
def fold_labels(n):
    labels = np.empty(n, int)
    for label, (_, test) in enumerate(FOLDS.split(labels)):
        labels[test] = label
    return labels


def _ikpls(algorithm):
    def tune(X, y, counts):
        from ikpls import numpy as plain
        from ikpls.fast_cross_validation.numpy import PLS

        def error(observed, predicted):
            return ((predicted - observed) ** 2).mean(axis=(1, 2))

        model = PLS(algorithm, scale_Y=False)
        errors = model.cross_validate(
            X, y, counts[-1], fold_labels(len(y)), error, n_jobs=1, verbose=0
        )
        scores = np.mean(list(errors.values()), axis=0)
        plain.PLS(algorithm, scale_Y=False).fit(X, y, counts[scores.argmin()])
        return scores, None

    return tune


# A script defines `tune`, which is timed, and `answer`, which reads numbers from what `tune` gave.
# Fits are compared at the chosen λ, but at most at the 20th, since any two empty models agree.
_AROUND_A_SCRIPT = """
suppressMessages(library({package})); options(digits = 15)
data <- as.matrix(read.table("data")); lambda <- rev(scan("lambda", quiet = TRUE))
fold <- data[, 1]; y <- data[, 2]; X <- data[, -(1:2)]
to_compare <- function(chosen, path) min(chosen, path[20])
{script}
once <- function() {{
  started <- Sys.time()
  rnorm(length(X) * {draw})
  tune()
  as.numeric(Sys.time() - started, units = "secs")
}}
found <- answer(tune())
cat(min(replicate(if (once() < 0.05) 30 else 4, once())), found)
"""
_GLMNET = """
tune <- function() cv.glmnet(X, y, lambda = lambda, foldid = fold)
answer <- function(fit) {
  at <- to_compare(fit$lambda.min, lambda)
  c(at, coef(fit, s = at)[-1])
}
"""


def in_r(package, script, X, y, lams=(), draw=True):
    """Seconds inside R, and the script's answer. Both are None if R or the package is missing."""
    check = ["Rscript", "-e", f"library({package})"]
    if not shutil.which("Rscript") or subprocess.run(check, capture_output=True).returncode:
        return None, None
    with tempfile.TemporaryDirectory() as folder:
        np.savetxt(Path(folder, "data"), np.column_stack([fold_labels(len(y)) + 1, y, X]))
        np.savetxt(Path(folder, "lambda"), np.asarray(lams) / (2 * len(y)))
        whole = _AROUND_A_SCRIPT.format(package=package, script=script, draw=int(draw))
        Path(folder, "tune.R").write_text(whole)
        done = subprocess.run(["Rscript", "tune.R"], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    duration, *answer = map(float, done.stdout.split())
    return duration, np.array(answer)


def glmnet(X, y, lams, draw):
    """Seconds inside R, a λ and the coefficients there; None where R or glmnet is missing."""
    duration, answer = in_r("glmnet", _GLMNET, X, y, lams, draw)
    return duration and (duration, 2 * len(y) * answer[0], answer[1:])


# By kind of work: each peer, and how closely its answer must agree.
PEERS = {
    "ridge, 10 folds": {"NumPy, one SVD a fold": (_fold_loop(by_svd, ridge_factors), 1e-8)},
    "ridge, LOO": {"fastridge": (fastridge, 1e-6), "scikit-learn": (ridge_cv, 1e-6)},
    "lasso, 10 folds": {"scikit-learn": (lasso_cv, 0.05)},
    "PLS, 10 folds": {"ikpls 1": (_ikpls(1), 1e-6), "ikpls 2": (_ikpls(2), 1e-6)},
    "PCR, 10 folds": {"NumPy, one SVD a fold": (_fold_loop(by_svd, pcr_factors), 1e-8)},
}
BY_GRAM = {
    "ridge, 10 folds": {"NumPy, one eigh a fold": (_fold_loop(by_gram, ridge_factors), 1e-6)},
    "PCR, 10 folds": {"NumPy, one eigh a fold": (_fold_loop(by_gram, pcr_factors), 1e-6)},
}
