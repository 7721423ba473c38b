"""Memory that an array has to itself, and so can write to in place."""

from abc import ABC, abstractmethod
from typing import Any
from weakref import WeakValueDictionary

from xp_keras._array.placement import Place


class Memory(ABC):
    """A C-ordered copy of an array's values. The array holds an alias of it, and hands out only that.

    So whatever can see the values, be it a native view or a tensor that autograd has saved, counts as a sharer.
    """

    def __init__(self, values: Any) -> None:
        self.buffer = self.copy(values)
        #: Our own views that have read it. They read again after a write, and so can let go of it before one.
        self.readers: WeakValueDictionary[int, Any] = WeakValueDictionary()

    @staticmethod
    @abstractmethod
    def suits(values: Any, *operands: Any) -> bool:
        """Whether a write of `operands` to `values` may happen in place: nothing traces or differentiates them."""

    @staticmethod
    @abstractmethod
    def copy(values: Any) -> Any: ...

    @staticmethod
    @abstractmethod
    def blank(values: Any) -> Any:
        """Return something with the shape, dtype and device of `values`, and with next to no memory."""

    @abstractmethod
    def alias(self) -> Any: ...

    @abstractmethod
    def is_seen(self) -> bool:
        """Whether anything but one alias shares the buffer."""

    @abstractmethod
    def write(self, place: Place, values: Any) -> None: ...

    @abstractmethod
    def put(self, positions: Any, values: Any) -> None:
        """Write a vector at flat positions. Of repeated ones, the last counts."""
