"""Fitted models, kept so that one fit serves several trials."""

from collections.abc import Callable, Hashable
from typing import Any


class FitCache:
    """One fit for each slot. A fit must be a function of its key, so losing it changes nothing."""

    def __init__(self) -> None:
        self._slots: dict[Hashable, tuple[Hashable, Any]] = {}

    def get[T](self, slot: Hashable, key: Hashable, fit: Callable[[], T]) -> T:
        if slot not in self._slots or self._slots[slot][0] != key:
            self._slots[slot] = key, fit()
        return self._slots[slot][1]
