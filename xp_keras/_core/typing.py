"""Names for annotations."""

from collections.abc import Callable, Sequence
from types import ModuleType
from typing import TYPE_CHECKING, Any, TypeAlias

# The backends' arrays, dtypes and devices share no base class or protocol.
Array: TypeAlias = Any
DType: TypeAlias = Any
Device: TypeAlias = Any

Namespace: TypeAlias = ModuleType
if TYPE_CHECKING:
    from xp_keras._stubs.namespace import Namespace as _Declared

    #: What users' type checkers see: a protocol of the public members alone.
    PublicNamespace: TypeAlias = _Declared
else:
    PublicNamespace = ModuleType
Scalar: TypeAlias = bool | int | float | complex
Axes: TypeAlias = int | Sequence[int] | None
Kernel: TypeAlias = Callable[..., Any]

# A length: an integer, or a 0-d array where a trace leaves it unknown.
Dim: TypeAlias = Any
Shape: TypeAlias = tuple[Dim, ...]
ShapeLike: TypeAlias = Dim | Sequence[Dim]
