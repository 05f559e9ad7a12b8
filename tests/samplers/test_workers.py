"""Threads, processes, clusters and large batches."""

import copy
import subprocess
import sys
import time
import uuid
from pathlib import Path

import numpy as np
import optuna
import pytest
from optuna.trial import TrialState
from scipy.spatial.distance import cdist
from support import (
    DEFAULTS,
    assert_all_members_moved,
    bowl,
    finish,
    make,
    open_storage,
    points,
    run,
    start_process,
)


def assert_sound(study, variant, n_trials, bar=1e-2):
    assert [trial.state for trial in study.trials] == [TrialState.COMPLETE] * n_trials
    if variant in DEFAULTS:  # the published variants repeat points, and need far longer
        assert len(set(points(study))) == n_trials
        assert study.best_value < bar
    assert_all_members_moved(study, since=0)


def run_batch(study, size, rng):
    trials = [study.ask() for _ in range(size)]
    values = [bowl(trial) for trial in trials]
    for index in rng.permutation(size):
        study.tell(trials[index], values[index])
    return trials, values


def test_threads(variant):
    def slow(trial):
        loss = bowl(trial)
        time.sleep(0.002 * (trial.number % 5))
        return loss

    study = optuna.create_study(sampler=make(variant, n_trials=120))
    study.optimize(slow, n_trials=120, n_jobs=8)
    assert_sound(study, variant, 120)


def test_batches_far_larger_than_the_swarm(variant):
    study, rng = optuna.create_study(sampler=make(variant, n_trials=300)), np.random.default_rng(0)
    for _ in range(3):
        _, values = run_batch(study, 100, rng)
    assert_sound(study, variant, 300)
    if variant in DEFAULTS:
        assert np.median(values) < 2


def test_running_trials_keep_new_ones_away(default):
    def nearest_neighbours(seed, in_view):
        start, positions = run(default, bowl, 12, seed).trials, []
        for index in range(8):
            if index == 0 or not in_view:
                study = optuna.create_study(sampler=make(default, 100 + index))
                study.add_trials(start)
            trial = study.ask()
            bowl(trial)
            positions.append(list(trial.params.values()))
        return np.sort(cdist(positions, positions))[:, 1]

    seen, unseen = (np.median([nearest_neighbours(s, v) for s in range(5)]) for v in (True, False))
    assert seen > 2 * unseen


def test_workers_that_sample_at_the_same_moment_do_not_share_a_corner(default):
    def slope(trial):
        return trial.suggest_float("x", 0, 1) + trial.suggest_float("y", 0, 1)

    study = run(default, slope, 5)
    for _ in range(6):
        study.ask()
    proposals = set()
    for number in range(5, 11):
        worker = copy.deepcopy(study)  # sees that the others have begun, but not their values
        trial = optuna.Trial(worker, number)
        slope(trial)
        proposals.add(tuple(trial.params.values()))
    assert len(proposals) == 6


def run_processes(address, variant, n_workers, n_each):
    name = uuid.uuid4().hex
    study = optuna.create_study(
        storage=open_storage(address), study_name=name, sampler=make(variant)
    )
    code = f"""
storage, sampler = open_storage({address!r}), make({variant!r})
optuna.load_study(study_name={name!r}, storage=storage, sampler=sampler).optimize(bowl, {n_each})"""
    finish(*[start_process(code) for _ in range(n_workers)])
    assert_sound(study, variant, n_workers * n_each)


def test_processes_with_one_seed_on_a_journal(variant, tmp_path):
    run_processes(f"{tmp_path}/s.log", variant, n_workers=3, n_each=30)


def test_eight_processes_on_postgresql(variant, postgresql):
    run_processes(postgresql, variant, n_workers=8, n_each=12)


@pytest.fixture(scope="module")
def client():
    distributed = pytest.importorskip("distributed")
    options = {"n_workers": 2, "threads_per_worker": 2, "dashboard_address": None}
    with (
        distributed.LocalCluster(host="127.0.0.1", **options) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


def test_dask_cluster(variant, client):
    from optuna_integration import DaskStorage

    study = optuna.create_study(storage=DaskStorage(), sampler=make(variant, n_trials=60))
    client.gather([client.submit(study.optimize, bowl, 15, pure=False) for _ in range(4)])
    assert_sound(study, variant, 60, bar=0.05)


def test_distributed_example_takes_a_storage_url(postgresql, tmp_path):
    script = Path(__file__).parents[2] / "examples" / "distributed.py"
    command = [sys.executable, script, postgresql]
    output = subprocess.run(
        command, cwd=tmp_path, capture_output=True, text=True, check=True
    ).stdout
    assert "60 trials by 4 workers" in output
