"""What a trial stores about its place in the swarm. docs/storage-format.md defines the format."""

from typing import Any, NamedTuple

from optuna.trial import FrozenTrial

KEY = "optuna_swarm"
VERSION = 1
STORED_NAMES = "number", "generation", "member", "move", "phase", "round_start", "in_flight"
PUBLISHED, STALE_BEFORE = "published", "stale_before"  # stored only where they apply


class Tag(NamedTuple):
    number: int  # the trial's own, which tells a tag from its copy in a retry or another study
    generation: int
    member: int
    move: str = ""
    phase: int = 0  # pass over the members within a generation; only foraging needs several
    restarted_at: int = 0  # number of the trial with which the guided swarm last started afresh
    in_flight: int = 0  # other trials that were unfinished when this one was proposed
    stale_before: int = 0  # results of trials before this one no longer hold
    is_published: bool = False  # whether a published variant proposed it

    def stored(self) -> dict[str, Any]:
        stored = {"version": VERSION, **dict(zip(STORED_NAMES, self, strict=False))}
        optional = {STALE_BEFORE: self.stale_before, PUBLISHED: self.is_published}
        return stored | {name: value for name, value in optional.items() if value}

    def shown(self) -> dict[str, Any]:
        return {
            "swarm_generation": self.generation,
            "swarm_member": self.member,
            "swarm_move": self.move,
        }


def read_tag(trial: FrozenTrial) -> Tag | None:
    """The trial's tag, unless it is missing, damaged, copied or from a newer format."""
    stored = trial.system_attrs.get(KEY)
    if not isinstance(stored, dict) or stored.get("version") != VERSION:
        return None
    optional = stored.get(STALE_BEFORE, 0), stored.get(PUBLISHED) is True
    tag = Tag._make([*map(stored.get, STORED_NAMES), *optional])
    counts = tag.number, tag.generation, tag.member, tag.phase, tag.restarted_at, tag.in_flight
    if not all(type(count) is int and 0 <= count < 2**31 for count in (*counts, tag.stale_before)):
        return None
    sound = isinstance(tag.move, str) and tag.number == trial.number
    return tag if sound and tag.stale_before <= tag.restarted_at <= tag.number else None
