"""Comparisons that are stored, resumed or run in parallel."""

import os
from functools import partial

import joblib
import optuna
import pytest
from optuna.samplers import RandomSampler, TPESampler
from optuna.storages.journal import JournalFileBackend

import optuna_swarm
from optuna_swarm import GWOSampler

SAMPLERS = {"TPE": TPESampler, "GWO": lambda seed: GWOSampler(seed=seed)}
compare = partial(
    optuna_swarm.compare, samplers=SAMPLERS, n_trials=3, n_seeds=2, show_progress_bar=False
)


class Parabola:
    def __init__(self, interrupt_at=None):
        self.calls, self.interrupt_at = 0, interrupt_at

    def __call__(self, trial):
        self.calls += 1
        if self.calls == self.interrupt_at:
            raise KeyboardInterrupt
        trial.set_user_attr("process", os.getpid())
        return trial.suggest_float("x", -5, 5) ** 2


def trials_of(result):
    return [t for runs in result.studies.values() for study in runs for t in study.trials]


def values(result):
    return [trial.value for trial in trials_of(result)]


def contents(storage):
    names = optuna.get_all_study_names(storage)
    return {name: optuna.load_study(study_name=name, storage=storage).trials for name in names}


@pytest.fixture(params=["sqlite", "journal"])
def storage(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    if request.param == "sqlite":
        return "sqlite:///runs.db"
    return optuna.storages.JournalStorage(JournalFileBackend(str(tmp_path / "runs.log")))


def test_finished_runs_are_kept_and_an_unfinished_one_starts_afresh(storage):
    with pytest.raises(KeyboardInterrupt):
        compare(Parabola(interrupt_at=5), storage=storage, name="ab")
    before, objective = contents(storage), Parabola()
    assert set(before) == {"ab/TPE/seed-0", "ab/GWO/seed-0"}

    result = compare(objective, storage=storage, name="ab")
    assert objective.calls == 9
    assert result.studies["GWO"][0].study_name == "ab/GWO/seed-0/attempt-2"
    assert values(result) == values(compare(Parabola()))
    assert before.items() <= contents(storage).items()

    assert str(compare(objective, storage=storage, name="ab")) == str(result)
    assert objective.calls == 9


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"n_trials": 4}, "n_trials=3.*n_trials=4"),
        ({"direction": "maximize"}, "direction"),
        ({"pruner": optuna.pruners.MedianPruner(n_warmup_steps=3)}, "n_warmup_steps=3"),
        ({"samplers": {**SAMPLERS, "TPE": RandomSampler}}, "RandomSampler"),
        ({"samplers": {**SAMPLERS, "GWO": partial(GWOSampler, population_size=33)}}, "size=33"),
        ({"samplers": {"A": TPESampler, "B": TPESampler}, "n_trials": 4}, "n_trials"),
    ],
)
def test_different_settings_are_refused_under_the_same_name(change, message):
    storage = optuna.storages.InMemoryStorage()
    compare(Parabola(), storage=storage, name="ab")
    before = contents(storage)
    with pytest.raises(ValueError, match=message):
        compare(Parabola(), storage=storage, name="ab", **change)
    assert contents(storage) == before
    assert compare(Parabola(), storage=storage, name="ab2", **change).verdict


def test_more_seeds_and_samplers_add_runs_and_leave_other_studies_alone():
    storage, objective = optuna.storages.InMemoryStorage(), Parabola()
    mine = optuna.create_study(storage=storage, study_name="ab/TPE/seed-0")
    compare(Parabola(), storage=storage, name="ab")
    samplers = {**SAMPLERS, "Random": RandomSampler}
    compare(objective, samplers=samplers, n_seeds=3, storage=storage, name="ab")
    assert objective.calls == 3 * (9 - 4)
    assert not mine.trials and not mine.user_attrs


def test_worker_processes_take_lambdas_and_give_the_same_result():
    result = compare(lambda trial: Parabola()(trial), n_jobs=2)
    assert values(result) == values(compare(Parabola()))
    assert os.getpid() not in {trial.user_attrs["process"] for trial in trials_of(result)}


def test_worker_processes_share_a_storage(storage):
    result = compare(lambda trial: Parabola()(trial), n_jobs=2, storage=storage, name="ab")
    assert values(result) == values(compare(Parabola()))
    assert len(contents(storage)) == 4


def test_parallel_config_moves_the_runs_to_a_dask_cluster():
    distributed = pytest.importorskip("distributed")

    def objective(trial):
        trial.set_user_attr("worker", distributed.get_worker().address)
        return trial.suggest_float("x", -5, 5) ** 2

    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with (
        distributed.LocalCluster(host="127.0.0.1", **options) as cluster,
        distributed.Client(cluster) as client,
        joblib.parallel_config(backend="dask"),
    ):
        result = compare(objective)
        workers = set(client.nthreads())
    assert {trial.user_attrs["worker"] for trial in trials_of(result)} <= workers
    assert values(result) == values(compare(Parabola()))
