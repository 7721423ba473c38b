"""The part of a backend that differentiates, maps and loops."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from xp_keras._core.context import context
from xp_keras._core.errors import TracingError, UnsupportedError, error
from xp_keras._core.typing import Array, Dim, Namespace

Arrays: TypeAlias = Sequence[Array]
#: A function of a list of arrays, which returns two lists.
Split: TypeAlias = Callable[[Arrays], tuple[Arrays, Arrays]]
#: Takes a carry and a row of each input, and returns the next carry and a row of each output.
Step: TypeAlias = Callable[[Arrays, Arrays], tuple[Arrays, Arrays]]
Branch: TypeAlias = Callable[[], Arrays]

NO_GRADIENT_OF_WHILE = (
    "a while_loop that is compiled or mapped cannot be differentiated, since the number of its steps is unknown. "
    "Use scan with a fixed length, or keep the gradient out of the loop with xp.stop_gradient."
)


class NeedsTracers(UnsupportedError):
    """The backend's own machinery cannot do this. `grad` and `vmap` answer by starting again with ours."""


class DiffersBetweenRows(ValueError):
    """A result of a mapped function was to be the same for all rows."""


class Transformations:
    """A backend's own machinery. Its functions take and return lists of the namespace's arrays."""

    def is_compiling(self) -> bool:
        """Whether a compiler records what runs now, so that a loop in Python would be unrolled."""
        return False

    def gradient(self, function: Split, inputs: Arrays) -> tuple[Arrays, Arrays, Arrays]:
        """Return the two lists of `function`, and the gradients of the one number in the first."""
        raise NeedsTracers

    def mapped(self, function: Split, inputs: Arrays) -> tuple[Arrays, Arrays]:
        """Map over the first axes. The results in the second list are the same for all rows, and get no new axis."""
        raise NeedsTracers

    def scan(self, step: Step, init: Arrays, xs: Arrays, length: Dim, reverse: bool) -> tuple[Arrays, Arrays]:
        """Return the last carry and the stacked outputs."""
        raise NotImplementedError

    def while_loop(self, goes_on: Callable[[Arrays], Array], step: Callable[[Arrays], Arrays], init: Arrays) -> Arrays:
        raise NotImplementedError

    def cond(self, pred: Array, if_true: Branch, if_false: Branch) -> Arrays:
        raise NotImplementedError


def is_in_grad(*operands: Array, **parameters: Any) -> bool:
    """under `grad`"""
    return context.gradients > 0


class Followed:
    """Marks the arrays that our own transformations hand to a function."""

    __slots__ = ()

    def _outside(self) -> Array:
        """Return the backend's own array, or raise if that would leave a transformation."""
        raise NotImplementedError


def lost_write() -> TracingError:
    return error(
        TracingError,
        "an array that grad or vmap follows cannot go where they would lose it, such as into an array that was made "
        "without them. Make that array with xp = get_namespace(x), or write y = y + x in place of y += x.",
    )


def following_namespace(values: Sequence[Any]) -> Namespace | None:
    """Return the namespace of the first `Followed` array among the values, also within lists and slices."""
    for value in values:
        kind = type(value)
        if kind is tuple or kind is list or kind is slice:
            if (xp := following_namespace((value.start, value.stop) if kind is slice else value)) is not None:
                return xp
        elif isinstance(value, Followed):
            return value._xp  # type: ignore[attr-defined,no-any-return]
    return None
