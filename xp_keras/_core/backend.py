"""A backend, in parts. Each part has the defaults that suit an eager library with one device."""

from __future__ import annotations

import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from xp_keras._core.dtypes import BITS, promote_names
from xp_keras._core.errors import MissingDtypeError, SparseOperandError, UnsupportedError, error
from xp_keras._core.libraries import held_by_keras
from xp_keras._core.rules import Rule
from xp_keras._core.sparse import CooArray, SparseFormat
from xp_keras._core.transformations import Followed, Noted, Transformations
from xp_keras._core.typing import Array, Device, Dim, DType, Kernel, Namespace, Scalar, Shape
from xp_keras._core.weak import Weak

if TYPE_CHECKING:
    from numpy.typing import NDArray

DLPACK_CPU, DLPACK_CUDA = 1, 2
_NO_CONTEXT = nullcontext()


def lacking(name: str) -> Exception:
    """Return the error for a dtype that a backend does not have."""
    way_out = "float32 or complex64" if name == "complex128" else "another dtype"
    return error(MissingDtypeError, f"it has no {name}. Convert with astype to {way_out}, or use another backend.")


class _ByName(dict[str, DType]):
    def __missing__(self, name: str) -> DType:
        raise lacking(name)


class Dtypes:
    """The library's dtypes, and how they promote."""

    #: Whether float64 is computed by the backend itself, so that a function may use it for an inner step.
    has_float64 = True
    #: Whether arrays of one dtype report the same object.
    are_singletons = True

    def __init__(self, by_name: Mapping[str, DType]) -> None:
        self.by_name = dict(by_name) if by_name.keys() >= BITS.keys() else _ByName(by_name)
        self.names = {dtype: name for name, dtype in by_name.items()}
        # A tuple, since an older Dynamo cannot search a set of types.
        self.types = tuple(set(map(type, self.names)))
        self.promotions = {(first, second): self.promote(first, second) for first in by_name for second in by_name}

    def promote(self, first: str, second: str) -> str | None:
        """Return the common dtype of two arrays, or None if there is none."""
        return promote_names(first, second)

    def default_float(self) -> str:
        return "float32"

    def enabled(self, name: str) -> str:
        """Return the dtype that stands for `name` in the mode that the user chose."""
        return name

    def is_weak(self, x: Array) -> bool:
        """Whether `x` promotes like a Python scalar."""
        return False


class Arrays(ABC):
    """Recognising the library's arrays, making them, and reading them."""

    #: The usual type of the namespace's arrays; `adopt` knows the others.
    array_type: type
    #: The attributes by which a dense array of that type differs from a sparse one.
    dense_marks: Mapping[str, object] = {}
    size_of: Callable[[Array], int] = operator.attrgetter("size")
    max_rank = 64
    takes_writes = True
    #: Whether its own operators leave an operand that they do not know to that operand's.
    defers_operators = True
    #: Whether its own `[]` selects by a boolean array.
    takes_masks = True
    #: The size of a temporary that outweighs the cost of a call, and takes little memory.
    block = 2**20

    def __init__(self, sparse: SparseFormat | None = None) -> None:
        self._sparse = sparse

    def is_plain(self, x: Array) -> bool:
        """Whether `x` is the usual, dense array, which needs no adopting."""
        return type(x) is self.array_type

    @abstractmethod
    def adopt(self, x: object) -> Array | None:
        """Return `x` as the namespace's array if it belongs to this backend, without a copy."""

    def adopt_other(self, x: object) -> Array | None:
        """Adopt the array inside one of Keras' objects, and refuse a sparse array. An `adopt` ends with this."""
        if type(x) is CooArray or (self._sparse is not None and self._sparse.holds(x)):
            raise error(SparseOperandError, "it takes no sparse array. Convert with xp_keras.to_dense first.")
        if isinstance(x, Weak):
            return self.adopt(x.astype())
        held = x._outside() if isinstance(x, Followed) else held_by_keras(x)
        return None if held is None else self.adopt(held)

    def watching(self, x: Array) -> Callable[[], Hashable]:
        """Return a function whose result changes with any write to `x`, where no checksum is needed for that."""
        raise NotImplementedError

    def together(self, values: list[Any]) -> list[Any]:
        """Return the arrays and scalars of one call in a form in which the backend lets them meet."""
        return values

    def unwrap(self, x: Array) -> Any:
        """Return the backend's own type of array."""
        return x

    @abstractmethod
    def from_host(self, array: NDArray[Any], device: Device, copy: bool | None) -> Array:
        """Import a NumPy array of a supported dtype. Raise BufferError if `copy=False` cannot be met."""

    @abstractmethod
    def to_host(self, x: Array) -> NDArray[Any]:
        """Return the values, read-only where they share memory that must not change."""

    def from_numbers(self, numbers: list[Scalar], shape: Shape, name: str, device: Device) -> Array:
        """Return an array of Python numbers, all of which suit the dtype `name`."""
        with np.errstate(over="ignore"):
            values = np.array(numbers, dtype=name).reshape(shape)
        return self.from_host(values, device, None)

    def capture(self, array: NDArray[Any]) -> Array | None:
        """Import a NumPy array while a compiler that also traces NumPy is at work; else return None."""
        return None

    def from_accelerator(self, x: Any, copy: bool | None) -> Array | None:
        """Import another library's array on its device, or return None if only the host can pass it on."""
        return None

    def from_table(self, compute: Callable[[], NDArray[Any]], name: str, device: Device) -> Array:
        """Return constants that NumPy computes in double precision, such as a window, in the dtype `name`."""
        with np.errstate(all="ignore"):
            return self.from_host(compute().astype(name, copy=False), device, None)

    @abstractmethod
    def full(self, shape: Shape, value: Scalar, dtype: DType, device: Device) -> Array:
        """Return an array that holds `value`, which suits `dtype`, everywhere."""

    def empty(self, shape: Shape, dtype: DType, device: Device) -> Array:
        return self.full(shape, 0, dtype, device)

    @abstractmethod
    def iota(self, length: Dim, device: Device) -> Array:
        """Return 0, 1, ... in the default integer dtype."""

    @abstractmethod
    def scalar(self, value: Scalar, dtype: DType, like: Array) -> Array:
        """Return a 0-d operand for a kernel that also takes `like`. It may be shared."""

    def reshape_view(self, x: Array, shape: Shape) -> Array | None:
        """Reshape so that writes reach `x`, or raise ValueError. Return None if its arrays take no writes."""
        return None

    def extent(self, x: Array) -> tuple[Any, Any]:
        """Return the least and the greatest value of a concrete, real array that is not empty."""
        values = self.to_host(x)
        return values.min().item(), values.max().item()


class Devices:
    """Where arrays are, and where they can go."""

    def available(self) -> tuple[Device, ...]:
        return ("cpu",)

    def default(self) -> Device:
        return self.available()[0]

    def host(self) -> Device:
        """Return the `device=` for the host's memory, which is None if that is the default."""
        return None

    def has_float64(self, device: Device) -> bool:
        """Whether the device can hold float64 and complex128 at all."""
        return True

    def of(self, x: Array) -> Device:
        """Return the device on which `zeros_like(x)` belongs."""
        return self.default()

    def beside(self, x: Array) -> Device:
        """Return the `device=` for a helper array of any shape that will meet `x`."""
        return None

    def check(self, device: Device) -> Device:
        """Return the usual spelling of `device`, or raise ValueError."""
        if device not in self.available():
            raise error(ValueError, f"there is no device {device!r}. Choose among {self.available()}.")
        return device

    def move(self, x: Array, device: Device) -> Array:
        """Return `x` on `device`; `x` itself if it is there already."""
        return x


class Tracing:
    """What is known of an array while a compiler or a transformation follows it."""

    #: Whether a trace can leave a length unknown, so that a traced integer may serve as one.
    has_unknown_lengths = False

    def is_concrete(self, x: Array) -> bool:
        """Whether the values of `x` can be read now."""
        return True

    def hides_values(self) -> bool:
        """Whether the backend is compiling or mapping, so that the function's arrays have no values."""
        return False

    def is_weight(self, x: Array) -> bool:
        """Whether `x` only asks for gradients, and nothing is taking one now. A runtime may hold it as a constant."""
        return False

    def is_differentiated(self, x: Array) -> bool:
        """Whether the backend's autodiff follows `x`."""
        return False

    def is_lazy(self, x: Array) -> bool:
        """Whether reading `x` would start a computation that the user has not asked for."""
        return False

    def scope(self) -> object:
        """Return what tells the backend's innermost trace from any other."""
        return None

    def noting_effects(self) -> AbstractContextManager[Noted]:
        """Within a `with` block, note the library's own draws, and the assignments to its variables."""
        return nullcontext(Noted([], []))

    def check_alone(self, is_wrong: Callable[[], Array]) -> None:
        """Handle a test of values that no transformation collects. Under a backend's own, nothing can be done."""

    def is_symbolic(self, length: object) -> bool:
        """Whether `length` is the backend's own symbol for an unknown length."""
        return False

    def unknown_size(self, x: Array, axes: tuple[int, ...]) -> Dim:
        """Return the product of the lengths of `axes`, some of them unknown, as a 0-d array or a symbol."""
        raise error(UnsupportedError, "the array has an axis of unknown length. Compute its shape first.")

    def is_same_length(self, first: Dim, second: Dim) -> bool:
        """Whether two unknown lengths are sure to be equal."""
        return False

    def bounds(self, x: Array) -> tuple[int, Dim] | None:
        """Return a number that no traced integer of `x` is below, and one that all are below, if the trace knows."""
        return None

    def affine(self, x: Array) -> tuple[Array, int, int]:
        """Return a base, a scale and an offset of which the trace has made the native 0-d integer `x`."""
        return x, 1, 0

    def stands_for_numpy(self) -> bool:
        """Whether a graph is being recorded in which NumPy's arrays are constants."""
        return False

    def has_symbols(self) -> bool:
        """Whether a model is being exported, so that a length may be a symbol, or depend on values."""
        return False

    def decided(self, test: Array) -> bool | None:
        """Return a traced 0-d boolean's value for the examples, if their shapes decide it. A model must check that."""
        return None

    def labels_of(self, length: Array) -> frozenset[str]:
        """Return the labels of the dynamic axes from which a length follows."""
        return frozenset()

    def formula_of(self, length: Array) -> str:
        return "<a traced length>"

    def may_size_a_result(self, x: Array) -> bool:
        """Whether the shape of a result can depend on the values of `x`."""
        return self.is_concrete(x) or self.has_symbols()

    def take_as_sorted(self, x: Array) -> None:
        """Note that a vector must be sorted, so that a model is not judged on inputs for which it is not."""

    def index_arithmetic(self) -> AbstractContextManager[object]:
        """Mark a block whose integers are positions in an array, and so cannot overflow."""
        return _NO_CONTEXT


class Program(Protocol):
    """A function that `jit` has made of the user's. It takes the namespace's arrays, and returns a list of them."""

    #: What only the compilers of models read.
    is_for_numpy: bool
    narrow: Any
    assume_finite: bool
    #: For a compiler that `takes_closures`: the arrays that the function finds by itself. They are the last inputs.
    closure: list[Array]
    #: For any other: the arrays of any library that it finds by itself.
    reached: list[Array]
    #: Known after a trace: whether the last output says that a check of values failed, and so that the run is void.
    has_flag: bool
    #: Known after a trace: whether running the graph again does all that the trace did.
    may_repeat: bool
    #: Known after a trace: how many loops and branches it compiled.
    bodies: int

    def __call__(self, *arrays: Array) -> list[Array]: ...

    def on_numpy(self, *arrays: Array) -> list[Any]: ...


class Compiler:
    """What `jit` compiles with."""

    #: Whether the arrays of closures and objects are inputs of the graph, rather than constants.
    takes_closures = False
    #: Whether it is tracing or in `grad`, if the arrays' type does not show that. Then no `Own` call may run.
    is_reading_python: Callable[[], bool] | None = None

    def signature(self, arrays: Sequence[Array]) -> Hashable:
        """Return all that a graph depends on in these inputs and in the backend's modes, or None to just call."""
        return None

    def compile(self, program: Program, examples: Sequence[Array]) -> Kernel:
        """Compile it for arrays like `examples`. The result returns None for a call that only the function can make."""
        raise NotImplementedError


class Kernels:
    """The library's own kernels, before any rule applies."""

    def __init__(self, by_primitive: Mapping[str, Kernel], *, reports_singular: bool = True) -> None:
        self._by_primitive = by_primitive
        #: Whether `inv`, `solve` and `cholesky` raise LinAlgError rather than return NaN.
        self.reports_singular = reports_singular

    def native(self, xp: Namespace, primitive: str, dtype: str) -> Kernel | None:
        """Return the kernel, as a function of the namespace's arrays."""
        return self._by_primitive.get(primitive)

    def adapt(self, kernel: Kernel) -> Kernel:
        """Turn a function of the library's own arrays into one of the namespace's."""
        return kernel

    def fuse(self, kernel: Kernel, primitive: str) -> Kernel:
        """Prepare a kernel that is composed of several of the namespace's functions."""
        return kernel


@dataclass(frozen=True)
class Backend:
    """One array library, as the shared functions see it."""

    title: str
    dtypes: Dtypes
    arrays: Arrays
    kernels: Kernels
    rules: Sequence[Rule]
    devices: Devices = field(default_factory=Devices)
    tracing: Tracing = field(default_factory=Tracing)
    compiler: Compiler = field(default_factory=Compiler)
    sparse: SparseFormat | None = None
    transformations: Transformations = field(default_factory=Transformations)
