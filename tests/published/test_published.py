"""The published variants as whole algorithms: who moves when, from where, on what schedule."""

import itertools
import math
import re

import numpy as np
import optuna
import pytest
from support import PUBLISHED, bowl, make

from optuna_swarm import DALSOSampler, GWOSampler
from optuna_swarm._swarms import lions, wolves


def optimize(sampler, objective, n_trials):
    study = optuna.create_study(sampler=sampler)
    study.optimize(objective, n_trials=n_trials)
    return study


def point(trial):
    return [trial.params["x"], trial.params["y"]]


def generations(study):
    grouped = itertools.groupby(study.trials, lambda trial: trial.user_attrs["swarm_generation"])
    return [list(trials) for _, trials in grouped]


@pytest.fixture
def spy(monkeypatch):
    def install(module, name):
        calls, move = [], getattr(module, name)
        monkeypatch.setattr(module, name, lambda *args: calls.append(args) or move(*args))
        return calls

    return install


@pytest.mark.parametrize(("optimum", "figure"), [([0] * 5, 4e-7), ([31, -47, 12, 66, -23], 0.4)])
def test_wolves_reach_the_known_sphere_figures(optimum, figure):
    def sphere(trial):
        return sum(
            (trial.suggest_float(f"x{i}", -100, 100) - c) ** 2 for i, c in enumerate(optimum)
        )

    samplers = [GWOSampler(variant="classic", n_trials=1000, seed=seed) for seed in range(11)]
    median = np.median([optimize(sampler, sphere, 1000).best_value for sampler in samplers])
    assert abs(math.log10(median / figure)) < 1.1


@pytest.mark.parametrize("power", [1, 3])
def test_wolves_follow_the_previous_generations_three_best(spy, power):
    calls = spy(wolves, "published_hunt")
    packs = generations(
        optimize(make("gwo-classic", n_trials=60, population_size=6, decay_power=power), bowl, 60)
    )
    assert len(calls) == 54
    for index, (x, leaders, a, _) in enumerate(calls):
        t, member = divmod(index + 6, 6)
        assert list(x) == point(packs[t - 1][member])
        assert leaders.tolist() == [
            point(w) for w in sorted(packs[t - 1], key=lambda w: w.value)[:3]
        ]
        assert a == pytest.approx(2 - 2 * (t / 9) ** power)


def test_wolves_move_in_decades_on_a_log_scale(spy):
    calls = spy(wolves, "published_hunt")
    study = optimize(
        make("gwo-classic", population_size=6),
        lambda t: t.suggest_float("C", 1e-3, 1e3, log=True),
        7,
    )
    assert calls[0][0] == pytest.approx([math.log10(study.trials[0].params["C"])])


def test_half_the_pack_restarts_after_idle_generations():
    study = optimize(
        make("gwo-classic", population_size=6, restart_after=3), lambda trial: 0 * bowl(trial), 54
    )
    restarts = [sum(t.user_attrs["swarm_move"] == "restart" for t in g) for g in generations(study)]
    assert restarts == [0, 0, 0, 0, 3, 0, 0, 3, 0]


def test_king_moves_only_when_another_has_found_a_better_point():
    study = optimize(make("lso", n_trials=300), bowl, 300)
    trials, seen = study.trials, set()
    for pride in generations(study)[1:-1]:
        king = min(trials[: pride[0].number], key=lambda trial: trial.value)
        member = king.user_attrs["swarm_member"]
        overtaken = any(
            t.value < king.value for t in pride if t.user_attrs["swarm_member"] < member
        )
        moves = [t.user_attrs["swarm_move"] for t in pride]
        assert (moves.count("king"), moves.count("lioness")) == (overtaken, 2)
        assert len(pride) == 5 + overtaken
        seen.add(overtaken)
    assert seen == {True, False}


def test_lso_disturbances_fall_on_schedule(spy):
    calls = spy(lions, "meet")
    study = optimize(make("lso", n_trials=120), bowl, 120)
    movers = [(g[0].number, t) for g in generations(study)[1:] for t in g]
    movers = [(first, t) for first, t in movers if t.user_attrs["swarm_move"] != "king"]
    for (first, trial), (_, _, alpha, _) in zip(movers, calls, strict=True):
        tau = first // 6 / 20
        is_lioness = trial.user_attrs["swarm_move"] == "lioness"
        assert alpha == pytest.approx(math.exp(-30 * tau**10) if is_lioness else 1 - tau)


def test_dalso_weights_fall_with_the_trials_spent(spy):
    calls = spy(lions, "differential")
    study = optimize(make("dalso-classic", n_trials=400), bowl, 400)
    cubs = [t for t in study.trials if t.user_attrs["swarm_move"] == "cub_differential"]
    assert cubs
    for trial, (_, g, F, w) in zip(cubs, calls, strict=True):
        assert (F, w) == pytest.approx((0.95 - 0.55 * trial.number / 400, 1 - trial.number / 400))
        assert list(g) == point(min(study.trials[: trial.number], key=lambda t: t.value))


@pytest.mark.parametrize("n_probes", [0, 2, 4])
def test_lions_probe_until_one_is_better_and_then_step(n_probes):
    sampler = make("dalso-classic", n_trials=300, n_probes=n_probes, visual=0.03, step=0.01)
    foraged = 0
    for pride in generations(optimize(sampler, bowl, 300))[1:-1]:
        for member in range(5):
            own = [t for t in pride if t.user_attrs["swarm_member"] == member]
            if not own or own[0].user_attrs["swarm_move"] == "king":
                assert len(own) <= 1
                continue
            story = "".join(
                "s" if t.user_attrs["swarm_move"] == "forage_step" else "-+"[t.value < own[0].value]
                for t in own[1:]
            )
            assert re.fullmatch(rf"-{{{n_probes}}}|-{{0,{max(n_probes - 1, 0)}}}\+s", story)
            for letter, trial in zip(story, own[1:], strict=True):
                reach = np.abs(np.subtract(point(trial), point(own[0]))).max()
                assert reach <= (0.1 if letter == "s" else 0.3)
            foraged += 1
    assert foraged > 20


@pytest.mark.parametrize(
    ("name", "module", "move", "leader"),
    [
        ("gwo-classic", wolves, "published_hunt", lambda args: args[1][0]),
        ("dalso-classic", lions, "lioness", lambda args: args[2]),
        ("lso", lions, "meet", lambda args: args[1]),
    ],
)
def test_an_enqueued_trial_can_lead(spy, name, module, move, leader):
    calls, study = spy(module, move), optuna.create_study(sampler=make(name))
    study.enqueue_trial({"x": 1.5, "y": -2})
    study.optimize(bowl, n_trials=30)
    assert [1.5, -2] in [list(leader(args)) for args in calls]


def test_a_pride_of_adults_has_no_cubs():
    study = optimize(DALSOSampler(variant="lso", n_trials=80, adult_ratio=1, seed=0), bowl, 80)
    assert {t.user_attrs["swarm_move"] for t in study.trials} <= {"start", "king", "lioness"}


@pytest.mark.parametrize("name", PUBLISHED)
def test_running_past_the_budget_starts_again_around_the_best(name):
    study = optimize(make(name, n_trials=60), bowl, 300)
    values = [trial.value for trial in study.trials]
    assert min(values[60:]) < min(values[:60])
    assert "start" not in {trial.user_attrs["swarm_move"] for trial in study.trials[60:]}
