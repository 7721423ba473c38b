"""What a primitive knows of itself, and the one way in which it runs."""

from collections.abc import Callable
from typing import Any, Literal, TypeVar

from xp_keras._core.dtypes import COMPLEX_OF, REAL_PART
from xp_keras._core.typing import Array, Kernel, Namespace

_Function = TypeVar("_Function", bound=Kernel)
#: A result's dtype: the operands' own, its real or complex counterpart, a fixed one, or the parameter `dtype`.
Gives = Literal["same", "real", "complex", "bool", "index", "asked"]

PRIMITIVES: dict[str, "Primitive"] = {}


class Primitive:
    """An operation for which each backend has a kernel per dtype, or else uses the generic body.

    Array operands go by position, all in one dtype, and parameters by keyword, as the rule for the `shape` spells
    out. The last operand may be a `selector` with a dtype of its own. Axes and indices are in range and not negative.
    """

    def __init__(
        self,
        name: str,
        family: str,
        dtypes: frozenset[str],
        shape: Callable[..., Any],
        gives: Gives | tuple[Gives, ...] = "same",
        *,
        selector: str | None = None,
    ) -> None:
        self.name, self.family, self.dtypes, self.selector = name, family, dtypes, selector
        self.shape, self.gives = shape, gives
        self.generic: Kernel | None = None
        PRIMITIVES[name] = self

    def __call__(self, xp: Namespace, /, *operands: Array, **parameters: Any) -> Array:
        """Run the namespace's kernel. For a traced array of OpenVINO or ONNX, that adds a node to the graph."""
        return xp._kernels[self.name][operands[0].dtype](*operands, **parameters)

    def __repr__(self) -> str:
        return f"<primitive {self.name}>"

    def generic_body(self, function: _Function) -> _Function:
        """Let `function` compose this primitive of others, for backends without its kernel."""
        self.generic = function
        return function

    @property
    def keeps_dtype(self) -> bool:
        """Whether real operands give one result of their own dtype."""
        return self.gives in ("same", "real")

    def split(self, operands: tuple[Array, ...]) -> tuple[tuple[Array, ...], tuple[Array, ...]]:
        """Return the operands that share a dtype, and then the selector, if there is one."""
        return (operands, ()) if self.selector is None else (operands[:-1], operands[-1:])

    def result_dtypes(self, operand: str, asked: str = "") -> tuple[str, ...]:
        """Return the name of each result's dtype, given those of the operands and of the parameter `dtype`."""
        names = {
            "same": operand,
            "real": REAL_PART.get(operand, operand),
            "complex": COMPLEX_OF.get(operand, ""),
            "bool": "bool",
            "index": "int64",
            "asked": asked,
        }
        return tuple([names[each] for each in (self.gives if isinstance(self.gives, tuple) else (self.gives,))])


def of_families(*families: str, without: str = "") -> str:
    """Return the names of some families' primitives, as a row of a table takes them."""
    return " ".join(
        name for name, primitive in PRIMITIVES.items() if primitive.family in families and name not in without.split()
    )
