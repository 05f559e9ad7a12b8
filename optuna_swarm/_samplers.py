"""The two public samplers: their options, and the strategy that each variant runs."""

import warnings
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, Literal

from optuna import Study

from optuna_swarm._adapter import ConstraintsFunc, SwarmSampler
from optuna_swarm._arguments import check_choice, check_integer, check_positive
from optuna_swarm._guided.priors.earlier_studies import read_sources
from optuna_swarm._guided.priors.knowledge import Knowledge
from optuna_swarm._guided.priors.recognition import recognise
from optuna_swarm._guided.strategy import Guided
from optuna_swarm._published.lions import ClassicLions, LionSwarm
from optuna_swarm._published.strategy import Published
from optuna_swarm._published.wolves import ClassicWolves
from optuna_swarm._strategy import Strategy
from optuna_swarm._study.history import read_history
from optuna_swarm._study.prices import PriceSource
from optuna_swarm._swarms import lions, wolves
from optuna_swarm._swarms.moves import Moves

GUIDED_POPULATION, PUBLISHED_POPULATION = 5, 20

OPTION_CHECKS: dict[str, Callable[[str, Any], float]] = {
    "decay_power": check_positive,
    "restart_after": partial(check_integer, minimum=1),
    "adult_ratio": partial(check_positive, maximum=1),
    "visual": partial(check_positive, maximum=1),
    "step": partial(check_positive, maximum=1),
    "n_probes": partial(check_integer, minimum=0),
}


class InformedSampler(SwarmSampler):
    def __init__(
        self,
        strategy: Strategy,
        seed: int | None,
        constraints_func: ConstraintsFunc | None,
        variant: str,
        knowledge: Knowledge,
        cost: PriceSource | None,
    ) -> None:
        super().__init__(strategy, seed, constraints_func)
        self.variant, self.cost, self._knowledge = variant, cost, knowledge

    @property
    def knowledge_summary(self) -> str:
        """Tells samplers apart that differ only in what they know."""
        return self._knowledge.summary()

    def recognised_parameters(self, study: Study) -> dict[str, tuple[str, str]]:
        """The study's parameters that have a built-in prior, as `{"svr__C": ("svm", "C")}`."""
        if not self._knowledge.uses_builtin(len(study.directions)):
            return {}
        meanings = recognise(read_history(study).space.distributions())
        return {name: (each.model, each.hyperparameter) for name, each in meanings.items()}


class GWOSampler(InformedSampler):
    """A pack of grey wolves, led by its alpha, beta and delta.

    Example:
        >>> import optuna
        >>> study = optuna.create_study(sampler=GWOSampler(seed=0))
        >>> study.optimize(lambda trial: trial.suggest_float("x", -5, 5) ** 2, n_trials=20)

    Args:
        population_size: Number of wolves, at least 3. The default is 5, or 20 for "classic".
        seed: Makes a sequential run repeatable.
        variant: "guided" rehearses each move on a model of the objective. "classic" has the
            published moves, is led by the current pack's best, and needs `n_trials`.
        builtin_priors: Whether "guided" recognises the hyperparameters of SVMs and boosted trees
            by their names, and starts where those usually do well.
        source_studies: Earlier studies that "guided" learns from, as of the same model on other
            data. They are read now, once.
        cost: Makes "guided" prefer the cheaper of equally promising points: "time" for a trial's
            duration, or a function from a complete trial to a positive number.
        constraints_func: As in Optuna's samplers: gives a finished trial's constraint values,
            which are met at or below 0.
        n_trials: The budget over which "classic" spreads its schedule. "guided" ignores it.
        decay_power: For "classic": `a = 2 - 2 * progress ** decay_power`. The default, 1, is the
            published line; a higher power keeps `a` high for longer.
        restart_after: For "classic": restart the worse half of the pack at random after this many
            generations with no gain. The default is never.
    """

    def __init__(
        self,
        *,
        population_size: int | None = None,
        seed: int | None = None,
        variant: Literal["guided", "classic"] = "guided",
        builtin_priors: bool = True,
        source_studies: Iterable[Study] | None = None,
        cost: PriceSource | None = None,
        constraints_func: ConstraintsFunc | None = None,
        n_trials: int | None = None,
        decay_power: float | None = None,
        restart_after: int | None = None,
    ) -> None:
        options = {"decay_power": decay_power, "restart_after": restart_after}
        published: dict[str, type[Published]] = {"classic": ClassicWolves}
        knowledge = _knowledge(variant, builtin_priors, source_studies)
        strategy = _build(
            wolves.guided_moves,
            published,
            variant,
            population_size,
            3,
            n_trials,
            options,
            knowledge,
            cost,
        )
        super().__init__(strategy, seed, constraints_func, variant, knowledge, cost)


class DALSOSampler(InformedSampler):
    """A pride of lions, with differential mutation for its cubs and foraging.

    Example:
        >>> import optuna
        >>> study = optuna.create_study(sampler=DALSOSampler(seed=0))
        >>> study.optimize(lambda trial: trial.suggest_float("x", -5, 5) ** 2, n_trials=20)

    Args:
        population_size: Number of lions, at least 4. The default is 5, or 20 for the published
            variants.
        seed: Makes a sequential run repeatable.
        variant: "guided" rehearses each move on a model of the objective. "classic" is DALSO as
            reconstructed from its paper, and "lso" the plain lion swarm; both need `n_trials`.
        builtin_priors: Whether "guided" recognises the hyperparameters of SVMs and boosted trees
            by their names, and starts where those usually do well.
        source_studies: Earlier studies that "guided" learns from, as of the same model on other
            data. They are read now, once.
        cost: Makes "guided" prefer the cheaper of equally promising points: "time" for a trial's
            duration, or a function from a complete trial to a positive number.
        constraints_func: As in Optuna's samplers: gives a finished trial's constraint values,
            which are met at or below 0.
        n_trials: The budget over which the published variants spread their schedules. "guided"
            ignores it.
        adult_ratio: For "classic" and "lso": the share of adults, 0.2 by default. There are
            always at least 3.
        visual: For "classic": how far a foraging probe reaches, as a share of each range (0.1).
        step: For "classic": the longest step toward a better probe, in the same unit (0.05).
        n_probes: For "classic": the most probes that a lion makes in a generation (4).
    """

    def __init__(
        self,
        *,
        population_size: int | None = None,
        seed: int | None = None,
        variant: Literal["guided", "classic", "lso"] = "guided",
        builtin_priors: bool = True,
        source_studies: Iterable[Study] | None = None,
        cost: PriceSource | None = None,
        constraints_func: ConstraintsFunc | None = None,
        n_trials: int | None = None,
        adult_ratio: float | None = None,
        visual: float | None = None,
        step: float | None = None,
        n_probes: int | None = None,
    ) -> None:
        options = {"adult_ratio": adult_ratio, "visual": visual, "step": step, "n_probes": n_probes}
        published: dict[str, type[Published]] = {"classic": ClassicLions, "lso": LionSwarm}
        knowledge = _knowledge(variant, builtin_priors, source_studies)
        strategy = _build(
            lions.guided_moves,
            published,
            variant,
            population_size,
            4,
            n_trials,
            options,
            knowledge,
            cost,
        )
        super().__init__(strategy, seed, constraints_func, variant, knowledge, cost)


def _knowledge(variant: str, builtin_priors: bool, source_studies: Any) -> Knowledge:
    if not isinstance(builtin_priors, bool):
        raise ValueError(f"builtin_priors must be True or False, got {builtin_priors!r}.")
    if source_studies is not None and variant != "guided":
        raise ValueError(f"source_studies is an option of variant 'guided', not of {variant!r}.")
    sources = [] if source_studies is None else read_sources(source_studies)
    return Knowledge(builtin_priors and variant == "guided", sources)


def _build(
    moves: Moves,
    published: dict[str, type[Published]],
    variant: str,
    population_size: int | None,
    smallest_population: int,
    n_trials: int | None,
    options: dict[str, Any],
    knowledge: Knowledge,
    cost: PriceSource | None,
) -> Strategy:
    check_choice("variant", variant, ["guided", *published])
    if population_size is None:
        population_size = GUIDED_POPULATION if variant == "guided" else PUBLISHED_POPULATION
    population_size = check_integer("population_size", population_size, smallest_population)
    if n_trials is not None:
        n_trials = check_integer("n_trials", n_trials, 1)
    options = {k: OPTION_CHECKS[k](k, v) for k, v in options.items() if v is not None}
    for name, value in options.items():
        takers = [key for key, kind in published.items() if name in kind.__dataclass_fields__]
        if variant not in takers:
            raise ValueError(
                f"{name}={value!r} is an option of variant {' and '.join(map(repr, takers))}, "
                f"not of {variant!r}."
            )
    if variant == "guided":
        if not (cost is None or callable(cost) or (isinstance(cost, str) and cost == "time")):
            raise ValueError(f"cost must be None, 'time' or a function of a trial, got {cost!r}.")
        return Guided(moves, population_size, knowledge, cost)
    if cost is not None:
        raise ValueError(f"cost is an option of variant 'guided', not of {variant!r}.")
    if n_trials is None:
        raise ValueError(
            f"variant={variant!r} needs n_trials for its schedule, got None. Pass the study's "
            "budget as a positive integer, or use variant='guided', which needs none."
        )
    strategy = published[variant](population_size, n_trials, **options)
    if n_trials < strategy.trials_for_three_generations:
        warnings.warn(
            f"n_trials={n_trials} allows fewer than three generations of {population_size} "
            f"members, which is little better than random search. Raise n_trials to at least "
            f"{strategy.trials_for_three_generations}, lower population_size, or use "
            "variant='guided'.",
            stacklevel=3,
        )
    return strategy
