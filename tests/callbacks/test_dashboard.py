import json
import pickle
import re
import sys
import uuid
from types import SimpleNamespace
from wsgiref.util import setup_testing_defaults

import joblib
import optuna
import optuna_dashboard
import plotly.graph_objects as go
import pytest
from support import open_storage

from optuna_swarm import DashboardCallback, GWOSampler
from optuna_swarm._callbacks import dashboard


def objective(trial):
    return trial.suggest_float("x", -5, 5) ** 2 + trial.suggest_float("y", -5, 5) ** 2


def figures(study):
    """The study's figures, as the dashboard's server sends them to a browser."""
    request = {"PATH_INFO": f"/api/studies/{study._study_id}"}
    setup_testing_defaults(request)
    reply = json.loads(b"".join(optuna_dashboard.wsgi(study._storage)(request, lambda *_: None)))
    graphs = reply["plotly_graph_objects"]
    return {graph["id"]: json.loads(graph["graph_object"]) for graph in graphs}


def reaches(study):
    return [each["layout"]["title"]["text"].split("<sub>")[1] for each in figures(study).values()]


def test_draws_after_the_first_trial_and_publish_catches_up(tmp_path):
    study = optuna.create_study(storage=f"sqlite:///{tmp_path}/s.db", sampler=GWOSampler(seed=0))
    optuna_dashboard.save_note(study, "my note")
    optuna_dashboard.save_plotly_graph_object(study, go.Figure(), graph_object_id="mine")
    mine, callback = figures(study)["mine"], DashboardCallback(time_share=1e-9)

    for n_trials, reach in ((12, "Up to trial 0"), (0, "Up to trial 11")):
        study.optimize(objective, n_trials, callbacks=[callback])
        shown = figures(study)
        assert shown.pop("mine") == mine
        assert len(shown) == 3
        assert all(reach in go.Figure(each).layout.title.text for each in shown.values())
        callback.publish(study)
    assert optuna_dashboard.get_note(study) == "my note"
    assert not study.user_attrs


@pytest.mark.parametrize("drawing_seconds", [0.01, 0.2])
def test_drawing_keeps_to_its_share_of_a_simulated_clock(drawing_seconds, monkeypatch):
    clock = SimpleNamespace(now=0.0, drawings=0, monotonic=lambda: clock.now)
    monkeypatch.setattr(dashboard, "time", clock)

    class Slow(DashboardCallback):
        def publish(self, study):
            clock.now += drawing_seconds
            clock.drawings += 1

    def trial_of_50_ms(trial):
        clock.now += 0.05
        return 0

    optuna.create_study().optimize(trial_of_50_ms, 500, callbacks=[Slow()])
    assert clock.drawings >= 5
    assert clock.drawings * drawing_seconds < 0.06 * clock.now


def test_one_callback_serves_several_studies_and_pickles():
    callback = DashboardCallback(["y"], time_share=1e-9)
    for copy in (lambda same: same, lambda same: same, lambda c: pickle.loads(pickle.dumps(c))):
        study = optuna.create_study(study_name="same")
        study.optimize(objective, 1, callbacks=[copy(callback)])
        assert figures(study)["swarm-positions"]["layout"]["yaxis"]["title"]["text"] == "y"


def test_processes_and_threads_leave_three_whole_figures(storage_address):
    storage, name, callback = open_storage(storage_address), uuid.uuid4().hex, DashboardCallback()
    study = optuna.create_study(storage=storage, study_name=name)

    def work():
        worker = optuna.load_study(storage=storage, study_name=name, sampler=GWOSampler())
        worker.optimize(lambda t: t.suggest_float("x", 0, 1), 8, n_jobs=2, callbacks=[callback])

    joblib.Parallel(2)(joblib.delayed(work)() for _ in range(2))
    assert len(figures(study)) == 3
    callback.publish(study)
    assert reaches(study) == ["Up to trial 15</sub>"] * 3


@pytest.mark.parametrize("workers", ["one", "a new one for each trial"])
def test_slow_trials_at_most_double_a_journal(tmp_path, monkeypatch, workers):
    monkeypatch.setattr(dashboard, "time", SimpleNamespace(monotonic=iter(range(10**9)).__next__))
    monkeypatch.setattr(dashboard, "_STALE_SECONDS", 0)
    callback, sizes = DashboardCallback(time_share=1), []
    drawing = callback if workers == "one" else lambda *args: DashboardCallback()(*args)
    for callbacks in [], [drawing]:
        path = tmp_path / f"{len(callbacks)}.log"
        study = optuna.create_study(storage=open_storage(str(path)), sampler=GWOSampler(seed=0))
        study.optimize(objective, 150, callbacks=callbacks)
        sizes.append(path.stat().st_size)
    assert sizes[1] < 2 * sizes[0]
    assert int(re.search(r"\d+", reaches(study)[0])[0]) > 110


def test_no_piece_of_a_figure_outgrows_a_mysql_column(storage_address):
    labels = [f"{index} " + '"é' * 100 for index in range(60)]
    study = optuna.create_study(storage=open_storage(storage_address), study_name=uuid.uuid4().hex)
    study.optimize(lambda t: len(t.suggest_categorical("c", labels)) + objective(t), 3)
    for params in ["c"], ["x"]:  # the second leaves pieces of the first to be cleared
        DashboardCallback(params).publish(study)
        stored = study._storage.get_study_system_attrs(study._study_id)
        assert sum("positions" in key for key in stored) > 1
        assert max(len(json.dumps(value)) for value in stored.values()) < 65_535
        assert figures(study)["swarm-positions"]["layout"]["yaxis"]["title"]["text"] == params[0]


def test_each_objective_gets_its_own_convergence():
    study = optuna.create_study(directions=["minimize", "maximize"])
    study.set_metric_names(["loss", "speed"])
    study.optimize(lambda trial: (objective(trial), trial.number), 4)
    DashboardCallback().publish(study)
    second = go.Figure(figures(study)["swarm-convergence-1"])
    assert (second.layout.yaxis.title.text, second.data[-1].y) == ("speed", (0, 1, 2, 3))


@pytest.mark.parametrize("value", [float("nan"), float("inf"), float("-inf")])
def test_trials_with_no_finite_value_and_an_unseen_parameter_are_explained(value):
    study = optuna.create_study()
    study.optimize(lambda trial: value, 1, callbacks=[DashboardCallback(["typo"])])
    notes = " ".join(reaches(study))
    assert "none has 'typo'" in notes and "none has a feasible, finite value" in notes


def test_a_storage_that_refuses_figures_does_not_stop_the_study():
    class Full(optuna.storages.InMemoryStorage):
        def set_study_system_attr(self, *args):
            raise OSError("disk full")

    study, callback = optuna.create_study(storage=Full()), DashboardCallback()
    study.optimize(objective, 3, callbacks=[callback])
    assert len(study.trials) == 3
    with pytest.raises(OSError, match="disk full"):
        callback.publish(study)


@pytest.mark.parametrize("options", [{"params": "x"}, {"time_share": 0}, {"time_share": 2}])
def test_bad_arguments_are_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        DashboardCallback(**options)


def test_a_missing_dashboard_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "optuna_dashboard", None)
    with pytest.raises(ImportError, match="'dashboard' extra"):
        DashboardCallback()
