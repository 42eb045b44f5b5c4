"""The orthogonal study, 25×10 with 120 λ: time a replicate, drawing included"""

import numpy as np

import simstudy as ss
from benchmarks.timing import Peer, agree, race, seconds

N, P, BLOCK = 25, 10, 1024
REPS = 2**19  # The quickest rows all fill as much memory, since touching new memory takes time.
LAMS, BETA = np.logspace(-2, 4, 120), np.ones(P)
RIDGE = ss.Ridge(LAMS, intercept=False, scale=False)
STUDY = ss.Study(
    ss.designs.orthogonal(N, P, beta=BETA),
    estimators={"ridge": RIDGE},
    measures={"loss": ss.Measure(ss.in_sample_loss, {"lam": LAMS})},
)


class NumPyLosses:
    """Ways to get the losses from responses y (..., n). What depends on X alone is done once."""

    def __init__(self, X):
        self.U, d, self.Vt = np.linalg.svd(X, full_matrices=False)
        self.X, self.mean = X, X @ BETA
        self.factors = d / (d**2 + LAMS[:, None])
        self.kept, self.truth = self.factors * d, self.mean @ self.U
        bias = (self.kept - 1) * self.truth
        weights = [self.kept**2, 2 * self.kept * bias, (bias**2).sum(axis=1, keepdims=True)]
        self.weights = np.hstack(weights).T / N

    def plainly(self, y, out=None):
        errors = self.kept * (y @ self.U)[..., None, :] - self.truth
        return np.divide(np.vecdot(errors, errors), N, out=out)

    def as_one_product(self, y, out=None):
        noise = y @ self.U - self.truth
        terms = np.hstack([noise**2, noise, np.ones((len(y), 1))])
        return np.matmul(terms, self.weights, out=out)


def time_of(losses, mean, block, reps, keep):
    """Seconds a replicate. As moments, the peer keeps two where simstudy keeps five."""
    rng = np.random.default_rng(0)

    def study():
        results, sums, squares = np.empty((reps if keep == "replicates" else block, 120)), 0, 0
        for first in range(0, reps, block):
            y = mean + rng.standard_normal((block, N))
            if keep == "replicates":
                losses(y, out=results[first : first + block])
            else:
                losses(y, out=results)
                sums += results.sum(axis=0)
                squares += np.einsum("rp,rp->p", results, results)

    return seconds(study) / reps


def our_time(keep):
    """Seconds a replicate, in a whole run."""
    study = STUDY.replace(keep=keep, reps=REPS)
    return seconds(lambda: ss.run(study, progress=False)) / REPS


def time_without_the_engine():
    """Seconds a replicate for the study's own functions, called in a bare loop over blocks."""
    rng = np.random.Generator(np.random.SFC64(0))

    def study():
        results = np.empty((REPS, len(LAMS)))
        for first in range(0, REPS, BLOCK):
            sample = STUDY.generate(rng, BLOCK)
            results[first : first + BLOCK] = ss.in_sample_loss(RIDGE(sample), sample)

    return seconds(study) / REPS


def rows():
    sample, first = ss.replay(STUDY, {}, 0).data, ss.run(STUDY)["loss"].values[0, 0]
    numpy = NumPyLosses(sample.X)
    ours = {keep: our_time(keep) for keep in ("replicates", "moments")}
    product = "NumPy, a block's losses as one matrix product", numpy.as_one_product, BLOCK, REPS
    races = [
        ("replicates", 1, product),
        ("moments", 1.5, product),
        ("replicates", None, ("NumPy, plainly vectorised", numpy.plainly, BLOCK, 2**16)),
        ("replicates", None, ("a NumPy loop over replicates", numpy.plainly, 1, 2**14)),
    ]
    for keep, target, (name, losses, block, reps) in races:
        gap = agree(first, losses(sample.y[None])[0], 1e-12, name)
        peer = Peer(time_of(losses, numpy.mean, block, reps, keep), gap)
        yield race(f"keeping {keep}", ours[keep], {name: peer}, target)
    # This shows how much of the time is the engine's, and so the most that it could save.
    bare = {"the same functions with no engine": Peer(time_without_the_engine())}
    yield race("keeping replicates", ours["replicates"], bare, None)
