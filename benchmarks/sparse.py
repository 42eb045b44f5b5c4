"""Elastic net, relaxed lasso and subsets, 10 folds: time a replicate, drawing included"""

import numpy as np

import simstudy as ss
from benchmarks.peers import in_r
from benchmarks.timing import Peer, agree, race
from benchmarks.tuning import BEST, lasso_grid, per_replicate

GAMMAS = np.linspace(0, 1, 5)

# glmnet ties its two penalties together by `alpha`, so its five paths cross ours. Ours are timed on
# ridge penalties that span those of its paths, and the fits are compared at the point it chose.
ELASTIC_NET = """
alphas <- c(0.1, 0.3, 0.5, 0.8, 1)
tune <- function() lapply(alphas, function(alpha) {
  cv.glmnet(X, y, alpha = alpha, lambda = lambda / alpha, foldid = fold)
})
answer <- function(fits) {
  best <- which.min(sapply(fits, function(fit) min(fit$cvm)))
  at <- to_compare(fits[[best]]$lambda.min, lambda / alphas[best])
  c(alphas[best], at, coef(fits[[best]], s = at)[-1])
}
"""
RELAXED_LASSO = """
tune <- function() cv.glmnet(X, y, lambda = lambda, foldid = fold, relax = TRUE)
answer <- function(fit) {
  at <- to_compare(fit$relaxed$lambda.min, lambda)
  c(at, fit$relaxed$gamma.min, coef(fit, s = at, gamma = fit$relaxed$gamma.min)[-1])
}
"""
# The timed part is leaps' eleven searches alone. Scoring the folds would take it longer still.
SUBSETS = """
tune <- function() lapply(0:10, function(k) {
  regsubsets(X[fold != k, ], y[fold != k], nvmax = ncol(X), method = "METHOD")
})
answer <- function(fits) summary(fits[[1]])$rss
"""


def elastic_net(X, y):
    n, lams = len(y), lasso_grid(X, y)
    duration, found = in_r("glmnet", ELASTIC_NET, X, y, lams)
    if duration:
        alpha, lam, *coef = found
        ours = ss.ElasticNet(2 * n * alpha * lam, n * (1 - alpha) * lam / y.std()).fit(X, y)
        gap = agree(y.mean() + X @ ours.coef, y.mean() + X @ coef, 0.05, "cv.glmnet")
    ridges = n * np.array([0, 0.01, 0.1, 1, 10])
    return ss.ElasticNet(lams, ridges), {"cv.glmnet five times": duration and Peer(duration, gap)}


def relaxed_lasso(X, y):
    lams = lasso_grid(X, y)
    duration, found = in_r("glmnet", RELAXED_LASSO, X, y, lams)
    if duration:
        lam, gamma, *coef = found
        ours = ss.RelaxedLasso(2 * len(y) * lam, gamma).fit(X, y)
        gap = agree(y.mean() + X @ ours.coef, y.mean() + X @ coef, 0.05, "cv.glmnet")
    return ss.RelaxedLasso(lams, GAMMAS), {"cv.glmnet with relax": duration and Peer(duration, gap)}


def subsets(path, method):
    def against_leaps(X, y):
        duration, rss = in_r("leaps", SUBSETS.replace("METHOD", method), X, y)
        if duration:
            ours = ((path.fit(X, y).predict(X) - y) ** 2).sum(axis=1)
            gap = agree(ours[1:], rss, 1e-9, "leaps")
        return path, {"leaps": duration and Peer(duration, gap)}

    return against_leaps


STEPWISE, BEST_SUBSET = subsets(ss.Stepwise(), "forward"), subsets(ss.BestSubset(), "exhaustive")
RACES = [
    ("elastic net, 5 × 100", elastic_net, {(100, 10): 100, (442, 60): 15, (100, 400): 2}),
    ("relaxed lasso, 5 × 100", relaxed_lasso, {(100, 10): 300, (442, 60): 100, (100, 400): 30}),
    ("stepwise", STEPWISE, {(100, 10): 20, (442, 60): 8, (5000, 200): 2}),
    ("best subset", BEST_SUBSET, {(100, 10): 5, (100, 20): 2, (300, 30): 2}),
]


def row(work, prepare, design, target):
    sample = design(np.random.default_rng(0), 1)
    path, peers = prepare(sample.X[0], sample.y[0])
    study = ss.Study(design, estimators={work: ss.Tuned(path)}, measures={"best": BEST})
    return race(work, per_replicate(study), peers, target)


def rows():
    for name, prepare, targets in RACES:
        for (n, p), target in targets.items():
            design = ss.designs.gaussian(n, p, beta="sparse")
            yield row(f"{name}, {n}×{p}", prepare, design, target)
    # Bounds help least where every column matters equally, and greedy order where they correlate.
    dense = ss.designs.gaussian(100, 20, beta="dense", snr=5)
    yield row("best subset, 100×20, dense β", BEST_SUBSET, dense, 2)
    correlated = ss.designs.gaussian(100, 20, ss.designs.ar1(20, 0.9), beta="sparse")
    yield row("best subset, 100×20, ρ = 0.9", BEST_SUBSET, correlated, 2)
