"""A replicate's values depend on the seed, the cell and its number, and on nothing else."""

import os
import random
import subprocess
import sys

import numpy as np
import pytest
import xarray as xr
from engine_helpers import KINDS, assert_same, fresh, location, only, run_counting
from scipy import stats
from threadpoolctl import threadpool_info, threadpool_limits

import simstudy as ss
from simstudy.engine.computing.worker import Worker

pytestmark = pytest.mark.filterwarnings("ignore:.*picky.*:simstudy.StudyWarning")
every_kind = pytest.mark.parametrize("kind", KINDS)


@every_kind
def test_two_jobs_equal_one(kind):
    assert_same(ss.run(KINDS[kind](), jobs=2), fresh(kind))


@every_kind
def test_order_and_the_global_random_state_do_not_matter(kind):
    study, expected = KINDS[kind](), fresh(kind)
    np.random.seed(5), random.seed(5)
    found = ss.run(
        study.replace(grid=study.cells[::-1], estimators=dict(reversed(study.estimators.items())))
    )
    xr.testing.assert_equal(found.sel(n=expected.n, estimator=expected.estimator), expected)
    assert np.random.random() == np.random.RandomState(5).random()
    assert random.random() == random.Random(5).random()


@every_kind
def test_extending_computes_only_what_is_new(kind, tmp_path):
    study = KINDS[kind]()
    last, few = list(study.estimators)[-1], study.reps * 3 // 7 + 1
    small = study.replace(grid=study.cells[1], estimators={last: study.estimators[last]}, reps=few)
    ss.run(small, out=tmp_path)
    _, more_cells = run_counting(small.replace(grid=study.grid), tmp_path)
    _, more_methods = run_counting(study.replace(reps=few), tmp_path)
    found, more_reps = run_counting(study, tmp_path)
    methods = len(study.methods)
    assert (more_cells, more_methods) == (few, 2 * few * (methods - 1))
    assert more_reps == 2 * methods * (study.reps - few)
    assert_same(found, fresh(kind))
    assert_same(ss.load(tmp_path), found)


@every_kind
def test_a_smaller_run_or_another_seed_loses_nothing(kind, tmp_path):
    study = KINDS[kind]()
    small = study.replace(reps=study.reps // 2)
    ss.run(study, out=tmp_path)
    assert_same(ss.run(small, out=tmp_path), ss.run(small))
    assert not ss.run(small.replace(seed=1), out=tmp_path).equals(ss.run(small))
    found, computed = run_counting(study, tmp_path)
    assert computed == 0
    assert_same(found, fresh(kind))


def test_a_finished_run_recomputes_only_a_sample(tmp_path, monkeypatch):
    study, done, compute = only(np.mean, reps=500), [], Worker.__call__
    ss.run(study, out=tmp_path)
    monkeypatch.setattr(Worker, "__call__", lambda w, t: done.extend(t.reps) or compute(w, t))
    ss.run(study, out=tmp_path)
    assert 1 <= len(done) <= 4


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "moments"])
def test_replay_gives_the_runs_own_bits(kind):
    study = KINDS[kind]()
    cell, rep = study.cells[1], study.reps - 2
    for name in set(study.methods) - {"picky"}:
        for measure, value in ss.replay(study, cell, rep, name).measures.items():
            assert value == fresh(kind)[measure].sel(**cell, estimator=name, rep=rep).item()


def test_replicates_differ_by_seed_cell_and_number_unless_common():
    first = only(lambda x: x[0])
    values = [ss.run(first.replace(seed=seed))["estimate"] for seed in (0, 1, 2**32, 2**70)]
    assert len(np.unique(values)) == 4 * 2 * 50
    assert stats.kstest(np.ravel(values), "norm").pvalue > 0.001
    shared = ss.run(first.replace(common="n"))["estimate"]
    np.testing.assert_array_equal(shared.sel(n=3), shared.sel(n=8))


def test_methods_with_randomness_get_new_numbers_for_each_replicate():
    bound = fresh("random")["estimate"].sel(estimator="bound")
    assert len(np.unique(bound)) == bound.size


@pytest.mark.parametrize("in_data", [False, True])
def test_scipys_distributions_are_seeded_wherever_they_are_held(in_data):
    law = stats.norm(3)
    study = only(lambda x: law.rvs(), reps=10)
    if in_data:
        study = only(lambda held: held.rvs(), generate=lambda rng, n: law, reps=10)
    results = ss.run(study)
    assert len(np.unique(results["estimate"])) == 20
    assert_same(ss.run(study, jobs=2), results)


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_generator_of_the_methods_own_is_reported(jobs):
    own = np.random.default_rng(0)
    study = location(estimators={"stateful": lambda x: own.normal(), "idle": lambda x, r=own: 0.0})
    with pytest.warns(ss.StudyWarning, match="'stateful' warned.*simstudy.seeded"):
        ss.run(study, jobs)
    assert ss.run(only(study.estimators["idle"]), jobs).attrs["warnings"] == "{}"


def test_methods_run_on_one_thread():
    study = only(lambda x: max(pool["num_threads"] for pool in threadpool_info()), reps=1)
    with threadpool_limits(2):
        assert (ss.run(study)["estimate"] == 1).all()


@pytest.mark.slow
def test_kernels_give_the_same_bits_whether_just_compiled_or_loaded(tmp_path):
    script = """
import numpy as np
import simstudy as ss

sample = ss.designs.gaussian(60, 43)(np.random.default_rng(0), 3)
methods = [ss.Tuned(path()) for path in (ss.Ridge, ss.PCR, ss.Lasso, ss.PLS, ss.Stepwise)]
for method in [*methods, ss.Tuned(ss.Ridge(), ss.LOO())]:
    print(method(sample).scores.tolist(), method(sample).coef.tolist())
"""
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    compiled, loaded = (
        subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True)
        for _ in range(2)
    )
    assert (compiled.returncode, loaded.returncode) == (0, 0)
    assert b"compiling" in compiled.stderr and b"compiling" not in loaded.stderr
    assert compiled.stdout == loaded.stdout
