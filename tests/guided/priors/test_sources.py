"""Earlier studies, a user's guess, and stale trials."""

import copy
import pickle

import numpy as np
import optuna
import pytest
from support import make, open_storage, points, record

from optuna_swarm import GWOSampler, compare
from optuna_swarm._guided.priors.earlier_studies import read_sources
from optuna_swarm._study.history import read_history

OPTIMUM, ELSEWHERE = np.array([0.2, 0.7, 0.4, 0.85]), np.array([0.45, 0.45, 0.65, 0.6])


def bowl(trial, optimum=OPTIMUM, high=1):
    x = np.array([trial.suggest_float(f"x{i}", 0, high) for i in range(len(optimum))])
    trial.set_user_attr("error", error := float(((x - optimum) ** 2).sum()))
    return error


def run(sampler, objective, n_trials, earlier=(), guess=None, **options):
    study = optuna.create_study(sampler=sampler, **options)
    study.add_trials(earlier)
    if guess is not None:
        study.enqueue_trial({f"x{i}": value for i, value in enumerate(guess)})
    study.optimize(objective, n_trials)
    return study


def source(objective, n_trials=60, **options):
    return run(optuna.samplers.TPESampler(seed=0), objective, n_trials, **options)


def median_error(default, n_trials, guess=None, **options):
    studies = [run(make(default, s, **options), bowl, n_trials, guess=guess) for s in range(7)]
    return np.median([study.best_value for study in studies])


def least_error(trials):
    return min(trial.user_attrs["error"] for trial in trials)


@pytest.mark.parametrize(
    ("objective", "direction"),
    [
        (lambda t: bowl(t, OPTIMUM + 0.03), "minimize"),
        (lambda t: 1e6 - 1e3 * bowl(t), "maximize"),
        (lambda t: bowl(t, high=1.5), "minimize"),
        (lambda t: bowl(t, OPTIMUM[:3]) + t.suggest_int("other", 0, 3) / 10, "minimize"),
    ],
    ids=["nearby", "other direction and scale", "other ranges", "some shared"],
)
def test_a_related_study_gives_a_head_start(default, objective, direction):
    sources = [source(objective, direction=direction)]
    assert median_error(default, 6, source_studies=sources) < median_error(default, 6) / 3


def test_the_source_that_predicts_well_is_followed_among_many_that_do_not(default):
    rng = np.random.default_rng(0)
    optima = [OPTIMUM, *rng.random((11, 4))]
    sources = [source(lambda t, optimum=optimum: bowl(t, optimum), 40) for optimum in optima]
    assert median_error(default, 10, source_studies=sources) < median_error(default, 10) / 2


def test_a_misleading_source_is_overruled(default):
    sources = [source(lambda trial: -bowl(trial))]
    assert median_error(default, 36, source_studies=sources) < median_error(default, 22)


def test_choices_and_log_scales_are_matched_by_value(default):
    def objective(choices, log):
        def loss(trial):
            wrong = trial.suggest_categorical("choice", choices) != "c"
            return wrong + abs(trial.suggest_float("x", 1, 100, log=log) - 30) / 30

        return loss

    sources = [source(objective(list("abc"), log=False))]
    study = run(make(default, source_studies=sources), objective(list("cdefb"), log=True), 1)
    assert study.best_value < 0.1
    space = read_history(study).space
    settings = [{"choice": "c", "x": 30}, {"choice": "c", "x": 90}, {"choice": "b", "x": 30}]
    encoded = [
        [axis.encode(each[n]) for n, axis in zip(space.names, space.axes, strict=True)]
        for each in settings
    ]
    prior = read_sources(sources)[0].prior_in(space)
    best, *others = prior.regret(space.to_positions(np.array(encoded)))
    assert best + 0.5 < min(others)


def test_a_single_source_starts_the_study_at_its_very_best_trial(default):
    earlier = source(bowl)
    study = run(make(default, source_studies=[earlier]), bowl, 1)
    assert study.best_params == pytest.approx(earlier.best_params)


def test_only_the_order_of_a_sources_values_matters(default):
    earlier = source(bowl)
    stretched = optuna.create_study()
    stretched.add_trials(
        optuna.trial.create_trial(params=t.params, distributions=t.distributions, value=t.value**5)
        for t in earlier.trials
    )
    studies = [run(make(default, source_studies=[each]), bowl, 8) for each in (earlier, stretched)]
    assert points(studies[0]) == points(studies[1])


def test_sources_are_read_once_and_neither_changed_nor_kept(tmp_path):
    path = tmp_path / "source.log"
    earlier = source(bowl, storage=open_storage(str(path)))
    stored = path.read_bytes()
    sampler = GWOSampler(seed=0, source_studies=[earlier])
    assert path.read_bytes() == stored
    path.unlink()
    assert b"optuna.storages" not in pickle.dumps(sampler)

    unbroken = run(copy.deepcopy(sampler), bowl, 24)
    assert len(unbroken.trials) == 24
    resumed = run(pickle.loads(pickle.dumps(sampler)), bowl, 15, earlier=unbroken.trials[:9])
    assert record(resumed) == record(unbroken)


def test_compare_takes_sources_through_its_samplers():
    sources = [source(bowl)]
    samplers = {"cold": GWOSampler, "warm": lambda seed: make("gwo", seed, source_studies=sources)}
    result = compare(bowl, samplers, n_trials=4, n_seeds=6, show_progress_bar=False)
    assert result.verdict.startswith("warm is better")


def test_a_source_with_no_shared_parameter_is_named():
    sampler = GWOSampler(source_studies=[source(bowl, 5, study_name="other")])
    with pytest.raises(ValueError, match=r"'other' shares no parameter.*'x0'.*\['y'\]"):
        run(sampler, lambda trial: trial.suggest_float("y", 0, 1), 2)


def test_a_source_may_share_just_one_branch():
    def objective(trial):
        return bowl(trial) if trial.suggest_categorical("model", range(3)) == 1 else 1.0

    for seed in range(4):
        sampler = GWOSampler(seed=seed, source_studies=[source(bowl)])
        assert run(sampler, objective, 20).best_value < 0.05


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"source_studies": optuna.create_study()}, "must be a list"),
        ({"source_studies": ["sqlite:///old.db"]}, "optuna.load_study"),
        ({"source_studies": [optuna.create_study(study_name="new")]}, "'new' has no finished"),
        ({"source_studies": [], "variant": "classic", "n_trials": 99}, "not of 'classic'"),
        ({"builtin_priors": "svm"}, "True or False, got 'svm'"),
    ],
)
def test_bad_knowledge_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        GWOSampler(**options)


def test_a_good_guess_shortens_the_start_and_is_improved_on(default):
    guess = OPTIMUM + 0.06
    moves = [
        t.user_attrs.get("swarm_move") for t in run(make(default), bowl, 5, guess=guess).trials
    ]
    assert moves.count("start") == 2
    assert median_error(default, 12, guess) < 0.5 * 4 * 0.06**2


def test_a_bad_guess_is_left_behind(default):
    assert median_error(default, 32, guess=[1, 0, 1, 0]) < median_error(default, 24)


def stale_before(study):
    return study.trials[-1].system_attrs["optuna_swarm"].get("stale_before")


@pytest.mark.parametrize("offset", [0.3, 0.1, -1], ids=["worse", "a little worse", "better"])
@pytest.mark.parametrize("old_sampler", [GWOSampler, optuna.samplers.RandomSampler])
def test_results_from_before_a_change_of_data_become_hints(default, old_sampler, offset, log):
    errors = []
    for seed in range(5):
        old = run(old_sampler(seed=seed), lambda trial: bowl(trial, ELSEWHERE), 40)
        study = run(make(default, seed), lambda trial: bowl(trial) + offset, 40, old.trials)
        errors.append(least_error(study.trials[40:]))
    assert np.median(errors) < 1e-4
    assert any("change of data" in line for line in log)


@pytest.mark.parametrize(("n_old", "batch"), [(80, 5), (264, 7)])
def test_a_change_of_data_is_noticed_soon_in_batches(default, n_old, batch):
    old = run(optuna.samplers.RandomSampler(0), lambda trial: bowl(trial, ELSEWHERE), n_old)
    study = run(make(default), bowl, 0, old.trials)
    for _ in range(4):
        trials = [study.ask() for _ in range(batch)]
        for trial, value in [(trial, bowl(trial) + 1) for trial in trials]:
            study.tell(trial, value)
    assert stale_before(study) == n_old


def test_a_stale_point_may_be_tried_again_and_the_finding_survives_a_resume(default):
    def grid(trial):
        return (trial.suggest_int("a", 0, 20) - 7) ** 2 + (trial.suggest_int("b", 0, 20) - 9) ** 2

    old = run(make(default), grid, 30)
    study = run(make(default), lambda trial: grid(trial) + 50, 30, old.trials)
    assert 30 <= stale_before(study) <= 33
    assert (old.best_value, min(trial.value for trial in study.trials[30:])) == (0, 50)
    resumed = run(make(default), lambda trial: grid(trial) + 50, 12, study.trials[:48])
    assert points(resumed) == points(study)


@pytest.mark.parametrize("noise", [0, 0.01, 0.2])
def test_copied_trials_that_still_hold_keep_counting_whatever_the_noise(default, noise):
    for seed in range(3):
        rng = np.random.default_rng(seed)

        def objective(trial, rng=rng):
            return bowl(trial) + rng.normal(0, noise)

        study = run(make(default, seed), objective, 60, source(objective, 40).trials)
        assert stale_before(study) is None
