"""What a primitive knows of itself, and the one way in which it runs."""

import enum
from collections.abc import Callable
from typing import Any, Literal, TypeVar

from xp_keras._core.dtypes import COMPLEX_OF, REAL_PART
from xp_keras._core.typing import Array, Kernel, Namespace

_Function = TypeVar("_Function", bound=Kernel)
#: A result's dtype: the operands' own, its real or complex counterpart, a fixed one, or the parameter `dtype`.
Gives = Literal["same", "real", "complex", "bool", "index", "asked"]

PRIMITIVES: dict[str, "Primitive"] = {}


class Trait(enum.Flag):
    """What a pass may rely on, so that it need not know a primitive by name."""

    NONE = 0
    #: Each element of the result depends on the one in its place in each operand, after broadcasting.
    ELEMENTWISE = enum.auto()
    #: It treats each position along a new first axis apart, once the parameters that speak of axes are shifted.
    BATCHES_BY_SHIFTING = enum.auto()
    #: It writes or combines its second operand into its first, at the indices.
    SCATTERS = enum.auto()
    #: It copies elements without looking at them.
    MOVES = enum.auto()
    #: Each element of the result is one of an operand's, chosen by comparing them.
    PICKS = enum.auto()
    #: Its results are positions along an axis of its operand.
    GIVES_POSITIONS = enum.auto()
    #: It is linear over the reals, and so applies to the parts of a complex number apart.
    LINEAR = enum.auto()
    #: It computes, but never rounds.
    EXACT = enum.auto()
    #: A library may be off by more than a rounding.
    APPROXIMATE = enum.auto()
    #: It adds or multiplies along axes, so that its error grows with their lengths.
    ACCUMULATES = enum.auto()
    #: It adds terms that may cancel.
    CANCELS = enum.auto()
    #: Its error is a rounding of its operand, however small the result.
    ROUNDS_LIKE_OPERAND = enum.auto()
    #: The last bit of an operand can change the result by more than a rounding.
    JUMPS = enum.auto()
    #: It gives quite different results for 0 and for a tiny number.
    MAGNIFIES_TINY = enum.auto()
    #: The sign of a zero in an operand does not reach the result.
    ERASES_SIGN_OF_ZERO = enum.auto()


_OF_FAMILY = {
    "elementwise": Trait.ELEMENTWISE,
    "layout": Trait.MOVES | Trait.BATCHES_BY_SHIFTING,
    **dict.fromkeys(("reduction", "along axis", "decomposition", "fourier"), Trait.BATCHES_BY_SHIFTING),
}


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
        traits: Trait = Trait.NONE,
    ) -> None:
        self.name, self.family, self.dtypes, self.selector = name, family, dtypes, selector
        self.shape, self.gives = shape, gives
        self.traits = traits | _OF_FAMILY.get(family, Trait.NONE)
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


def with_trait(trait: Trait, without: str = "") -> str:
    """Return the names of the primitives that have any of these traits, as a row of a table takes them."""
    return " ".join(
        name for name, primitive in PRIMITIVES.items() if primitive.traits & trait and name not in without.split()
    )


def of_families(*families: str, without: str = "") -> str:
    """Return the names of some families' primitives, as a row of a table takes them."""
    return " ".join(
        name for name, primitive in PRIMITIVES.items() if primitive.family in families and name not in without.split()
    )
