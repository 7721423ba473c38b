"""What a backend supplies for its sparse arrays: a way to read their entries, and a way to build them."""

import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, NoReturn

from xp_keras._core.errors import SparseOperandError, error
from xp_keras._core.rules import Fix
from xp_keras._core.typing import Array, DType, Kernel, Namespace, Shape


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
    #: Whether `build` takes the namespace's arrays as they are.
    takes_boxes = False

    @abstractmethod
    def holds(self, x: object) -> bool:
        """Whether `x` is one of the backend's sparse arrays."""

    def owns(self, x: object) -> bool:
        """Whether `x` also has the type that `build` gives."""
        return self.holds(x)

    def is_among(self, values: Any) -> bool:
        """Whether a sequence of operands has a sparse array, or is one."""
        return any(map(self.holds, values)) if isinstance(values, (list, tuple)) else self.holds(values)

    @abstractmethod
    def read(self, x: Any) -> Entries: ...

    @abstractmethod
    def build(self, xp: Namespace, entries: Entries) -> Any: ...


class CooArray:
    """The sparse array of a backend that has none of its own. `xp.sparse_coo` and `xp.asarray` make one."""

    __array_priority__ = 1001

    def __init__(self, xp: Namespace, entries: Entries) -> None:
        self._xp: Any = getattr(entries.values, "_xp", xp)
        self._entries: tuple[Any, ...] = tuple(entries)

    @property
    def indices(self) -> Array:
        """A copy of the indices, with a row for each axis."""
        indices = self._entries[0]
        return self._xp.copy(indices if self._xp._backend.sparse.entry_axis else self._xp.matrix_transpose(indices))

    @property
    def values(self) -> Array:
        """A copy of the stored values. Those with the same indices add up."""
        return self._xp.copy(self._entries[1])

    @property
    def shape(self) -> Shape:
        return self._entries[2]  # type: ignore[no-any-return]

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def dtype(self) -> DType:
        return self._entries[1].dtype

    @property
    def T(self) -> Any:
        return self._xp.permute_dims(self)

    def __matmul__(self, other: Any) -> Any:
        return getattr(other, "_xp", self._xp).matmul(self, other)

    def __rmatmul__(self, other: Any) -> Any:
        return getattr(other, "_xp", self._xp).matmul(other, self)

    def __array__(self, *options: Any, **more: Any) -> NoReturn:
        raise error(SparseOperandError, "NumPy takes no sparse array. Convert with xp_keras.to_dense first.")

    def __reduce__(self) -> tuple[Any, ...]:
        # A pickle names only public things, so that it opens in later releases.
        return self._xp.sparse_coo, (self.values, self.indices, self.shape)

    def __repr__(self) -> str:
        backend = self._xp._backend
        details = f"dtype={backend.dtypes.names[self.dtype]}, backend={backend.title}"
        return f"CooArray(shape={self.shape}, entries={self._entries[1].shape[0]}, {details})"


class CooFormat(SparseFormat):
    """Builds a `CooArray`. While `reads_others()`, it also reads the arrays of another format, as constants."""

    takes_boxes = True

    def __init__(self, others: SparseFormat | None = None, reads_others: Callable[[], bool] = lambda: True) -> None:
        self._others, self._reads_others = others, reads_others
        self.entry_axis = 1 if others is None else others.entry_axis

    def owns(self, x: Any) -> bool:
        return type(x) is CooArray and x._xp._backend.sparse is self

    def holds(self, x: object) -> bool:
        return self.owns(x) or (self._others is not None and self._others.holds(x) and self._reads_others())

    def read(self, x: Any) -> Entries:
        return Entries(*x._entries) if self._others is None or self.owns(x) else self._others.read(x)

    def build(self, xp: Namespace, entries: Entries) -> Any:
        return CooArray(xp, entries)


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
