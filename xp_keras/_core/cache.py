"""A cache for things that are expensive to build and to keep, such as compiled models."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

_Value = TypeVar("_Value")


class BoundedCache(Generic[_Value]):
    """Keeps the entries that were used last. Safe across threads."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._entries: OrderedDict[Hashable, _Value] = OrderedDict()
        self._lock = threading.Lock()
        self._latest: _Value | None = None

    def find(self, key: Hashable) -> _Value | None:
        # Reading is atomic, and the lock would take longer.
        entry = self._entries.get(key)
        if entry is not None and entry is not self._latest:
            self._latest = entry
            with self._lock:
                if key in self._entries:
                    self._entries.move_to_end(key)
        return entry

    def keep(self, key: Hashable, entry: _Value) -> _Value:
        """Add an entry and return it, or the one that another thread added first."""
        with self._lock:
            entry = self._latest = self._entries.setdefault(key, entry)
            if len(self._entries) > self._capacity:
                self._entries.popitem(last=False)
        return entry

    def get(self, key: Hashable, build: Callable[[], _Value]) -> _Value:
        entry = self.find(key)
        return self.keep(key, build()) if entry is None else entry
