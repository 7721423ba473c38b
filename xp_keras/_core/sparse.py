"""What a backend supplies for its sparse arrays: a way to read their entries, and a way to build them."""

import weakref
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, NamedTuple

from xp_keras._core.rules import Fix
from xp_keras._core.typing import Array, Kernel, Shape


class Entries(NamedTuple):
    """A sparse array as dense ones. Entries with the same indices add up."""

    #: A matrix with an index for each entry and axis, all in range. The format says which way round it is.
    indices: Array
    values: Array
    shape: Shape
    is_unique: bool
    is_sorted: bool
    #: Where a trace fixes the number of entries, this tells real ones from padding, which has indices and values of 0.
    is_stored: Array = None


@dataclass(frozen=True)
class OnSparse(Fix):
    """Run the backend's own kernel on whole sparse arrays, once their body has checked the arguments."""

    kernel: Kernel
    label = "the backend's own sparse kernel"


class SparseFormat(ABC):
    """One backend's coordinate format. Its methods take and give that backend's own arrays."""

    #: The axis of `Entries.indices` that goes over the entries.
    entry_axis = 0
    #: Whether the backend's own functions need entries that are sorted and unique.
    needs_order = False

    @abstractmethod
    def holds(self, x: object) -> bool:
        """Whether `x` is one of the backend's sparse arrays."""

    def is_among(self, values: Any) -> bool:
        """Whether a sequence of operands has a sparse array, or is one."""
        return any(map(self.holds, values)) if isinstance(values, (list, tuple)) else self.holds(values)

    @abstractmethod
    def read(self, x: Any) -> Entries: ...

    @abstractmethod
    def build(self, entries: Entries) -> Any: ...


class Findings:
    """What a look at some indices has shown, for as long as they live. The backend's arrays must never change."""

    def __init__(self) -> None:
        self._found: dict[int, tuple[Any, Any]] = {}

    def get(self, indices: Any) -> Any:
        reference, finding = self._found.get(id(indices), (None, None))
        return finding if reference is not None and reference() is indices else None

    def keep(self, indices: Any, finding: Any) -> None:
        key, found = id(indices), self._found
        found[key] = weakref.ref(indices, lambda _: found.pop(key, None)), finding
