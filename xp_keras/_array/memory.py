"""Memory that an array has to itself, and so can write to in place."""

import weakref
from abc import ABC, abstractmethod
from typing import Any

from xp_keras._operands.indexing.placement import Place


class Memory(ABC):
    """An array's values in C order. The array holds an alias of it, and hands out only that.

    So whatever can see the values, be it a native view or a tensor that autograd has saved, counts as a sharer.
    """

    def __init__(self, buffer: Any) -> None:
        self.buffer = buffer
        #: Our own views that have read it, by their ids. They read again after a write, so they can let go before one.
        self.readers: dict[int, weakref.ref[Any]] = {}
        self._most_readers = 64
        #: The array that made the last write through its own value, if it did.
        self.writer: weakref.ref[Any] | None = None

    def add_reader(self, view: Any) -> None:
        if len(self.readers) > self._most_readers:
            self.readers = {key: each for key, each in self.readers.items() if each() is not None}
            self._most_readers = 64 + 2 * len(self.readers)
        self.readers[id(view)] = weakref.ref(view)

    def dismiss_readers(self) -> None:
        self.writer = None
        while self.readers:
            view = self.readers.popitem()[1]()
            if view is not None:
                view._value = self.blank(view._value)

    @staticmethod
    @abstractmethod
    def suits(values: Any, *operands: Any) -> bool:
        """Whether a write of `operands` to `values` may happen in place: nothing traces or differentiates them."""

    @staticmethod
    @abstractmethod
    def copy(values: Any) -> Any: ...

    @staticmethod
    def take_over(values: Any) -> Any:
        """Return a buffer on the memory of `values`, if all that can see that memory counts as an alias; else None."""
        return None

    @staticmethod
    @abstractmethod
    def blank(values: Any) -> Any:
        """Return something with the shape, dtype and device of `values`, and with next to no memory."""

    @abstractmethod
    def alias(self) -> Any: ...

    @abstractmethod
    def count_aliases(self) -> int:
        """Count what shares the buffer."""

    def is_seen_only_by(self, owner: Any, writer: Any) -> bool:
        """Whether nothing else holds the values of these arrays, which may be one, or shares the buffer."""
        return False

    @abstractmethod
    def read(self, place: Place) -> Any:
        """Return an alias of the elements at a place, or None if the backend has no such strides."""

    @abstractmethod
    def write(self, place: Place, values: Any) -> None: ...

    @abstractmethod
    def put(self, positions: Any, values: Any) -> None:
        """Write a vector at flat positions. Of repeated ones, the last counts."""
