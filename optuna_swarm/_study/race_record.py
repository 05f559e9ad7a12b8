"""What a raced trial stores. docs/storage-format.md defines the format."""

from dataclasses import asdict, dataclass, field

from optuna.trial import FrozenTrial, Trial

KEY = "optuna_swarm:race"
VERSION = 1


@dataclass
class Record:
    """Scores so far, higher being better.

    Attributes:
        course: a fingerprint of the splits and the metric. Only records that share it compare.
        subsets: one score for each subset, smallest first; None where it was skipped or failed.
        folds: the scores of the first folds.
        is_audit: whether it trailed on a subset, and went on only to test that subset.
    """

    course: str
    subsets: list[float | None] = field(default_factory=list)
    folds: list[float] = field(default_factory=list)
    is_audit: bool = False

    @property
    def is_on_small_data(self) -> bool:
        """Too small for a subset, so that folds are noisy and cheap."""
        return not self.subsets

    def store(self, trial: Trial) -> None:
        trial.storage.set_trial_system_attr(
            trial._trial_id, KEY, {"version": VERSION, "number": trial.number, **asdict(self)}
        )


def read_record(trial: FrozenTrial) -> Record | None:
    stored = trial.system_attrs.get(KEY)
    if isinstance(stored, dict) and stored.get("version") == VERSION:
        return Record(stored["course"], stored["subsets"], stored["folds"], stored["is_audit"])
    return None


def has_raced(trial: Trial) -> bool:
    """In this run of it: a retry starts with a copy of the failed trial's attributes."""
    stored = trial.storage.get_trial_system_attrs(trial._trial_id).get(KEY)
    return isinstance(stored, dict) and stored.get("number") == trial.number
