"""Names for annotations."""

from collections.abc import Callable, Hashable, Sequence
from types import ModuleType
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

# The backends' arrays, dtypes and devices share no base class or protocol.
Array: TypeAlias = Any
DType: TypeAlias = Any
Device: TypeAlias = Any

if TYPE_CHECKING:
    from xp_keras._core.backend import Backend
    from xp_keras._stubs.namespace import Namespace as _Declared

    class Namespace(_Declared, Hashable, Protocol):
        """A namespace as our own code sees it: the generated protocol, and the private members.

        Not every namespace has `_plain` and `_base`, which the checker cannot tell.
        """

        _backend: Backend
        #: The kernel for each primitive and dtype, with the backend's rules applied.
        _kernels: dict[str, dict[DType, Callable[..., Any]]]
        #: The same functions without views, where the arrays are of the array class or another library's.
        _plain: "Namespace"
        #: Finds the backend of any library's array, or None.
        _backend_of: Callable[[object], Backend | None]
        #: In a namespace of tracers, the one whose arrays they stand for.
        _base: "Namespace"

    #: What users' type checkers see: a protocol of the public members alone.
    PublicNamespace: TypeAlias = _Declared
else:
    Namespace = PublicNamespace = ModuleType
Scalar: TypeAlias = bool | int | float | complex
Axes: TypeAlias = int | Sequence[int] | None
#: One number for all spatial axes, or one for each.
Sizes: TypeAlias = int | Sequence[int]
#: Such numbers, or for each axis the widths before and after it.
Widths: TypeAlias = int | Sequence[int | Sequence[int]]
Kernel: TypeAlias = Callable[..., Any]

# A length: an integer, or a 0-d array where a trace leaves it unknown.
Dim: TypeAlias = Any
Shape: TypeAlias = tuple[Dim, ...]
ShapeLike: TypeAlias = Dim | Sequence[Dim]
