"""The part of a backend that differentiates, maps and loops."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

from xp_keras._core.context import context
from xp_keras._core.errors import TracingError, UnsupportedError, error
from xp_keras._core.sparse import CooArray
from xp_keras._core.typing import Array, Dim, DType, Namespace, Shape
from xp_keras._core.weak import Weak

Arrays: TypeAlias = Sequence[Array]
#: A function of a list of arrays, which returns two lists.
Split: TypeAlias = Callable[[Arrays], tuple[Arrays, Arrays]]
#: Takes a carry and a row of each input, and returns the next carry and a row of each output.
Step: TypeAlias = Callable[[Arrays, Arrays], tuple[Arrays, Arrays]]
Branch: TypeAlias = Callable[[], Arrays]

#: Takes a cotangent for each output, and returns one for each input.
PullBack: TypeAlias = Callable[[Arrays], Arrays]


@dataclass(frozen=True, eq=False)
class Derivative:
    """A derivative in place of that of some steps. Its arrays are their results, their inputs, and then constants.

    It may run long after the steps, on other arrays and in another namespace, so it closes over no traced array.
    Either of its two functions may be None, and is then the transpose of the other.
    """

    outputs: int
    inputs: int
    #: Takes the namespace, the arrays, and a tangent or None for each input. Returns a tangent for each output.
    push: Callable[[Namespace, Arrays, Arrays], Arrays] | None
    #: Takes the namespace, the arrays, a cotangent for each output, and whether that of each input is wanted.
    #: Returns a cotangent or None for each input.
    pull: Callable[[Namespace, Arrays, Arrays, Sequence[bool]], Arrays] | None

    def inputs_of(self, items: Sequence[Any]) -> list[Any]:
        return list(items[self.outputs : self.outputs + self.inputs])


class NeedsTracers(BaseException):
    """The backend's own `grad` or `vmap` cannot go on, and starts again with ours. `except Exception` lets it pass."""


def needs_tracers(reason: str) -> BaseException:
    """Return the signal to raise, or an error if the transformation is not ours to start again."""
    if context.signals is None:
        return error(UnsupportedError, f"{reason}. Use xp_keras.grad, xp_keras.vmap and xp_keras.jit.")
    context.signals.append(NeedsTracers(reason))
    return context.signals[-1]  # type: ignore[no-any-return]


class Uncompilable(BaseException):
    """No graph can do what the function does, so `jit` makes plain calls. `except Exception` lets it pass."""


def uncompilable(reason: str, way_out: str) -> BaseException:
    """Return the signal to raise, or an error if the trace is not one of `jit`."""
    if context.obstacles is None:
        return error(TracingError, f"{reason}. {way_out}.")
    context.obstacles.append(Uncompilable(reason))
    return context.obstacles[-1]  # type: ignore[no-any-return]


def sparse_outside_jit(is_tracing: bool) -> bool:
    """Return True, unless a sparse array has been met in a trace of `jit` for a compiler that takes none."""
    if is_tracing and context.obstacles is not None:
        raise uncompilable("the compiler takes no sparse arrays", "Convert them with xp_keras.to_dense")
    return True


class ForeignFunctionError(TracingError):
    """One of the backend's own functions was given an array of our tracers."""


class DiffersBetweenRows(ValueError):
    """A result of a mapped function was to be the same for all rows."""


class Noted(NamedTuple):
    """What a function did through the backend's own functions, where no snapshot sees it."""

    draws: list[str]
    writes: list[str]


class Transformations:
    """A backend's own machinery. Its functions take and return lists of the namespace's arrays."""

    #: Reverse mode. Returns the two lists of a function, and the way back from the first, which has only floats.
    #: The last argument says whether that is taken only once, and at once. None leaves the work to ours.
    vjp: Callable[[Split, Arrays, bool], tuple[Arrays, Arrays, PullBack]] | None = None
    #: Forward mode. Takes the inputs and their tangents, and returns the two lists and the tangents of the first.
    jvp: Callable[[Split, Arrays, Arrays], tuple[Arrays, Arrays, Arrays]] | None = None
    #: Maps over the first axes. The results in the second list are the same for all rows, and get no new axis.
    mapped: Callable[[Split, Arrays], tuple[Arrays, Arrays]] | None = None
    #: Makes an array of a number, where the backend has arrays that promote as Python's numbers do.
    weak: Callable[[Any], Array] | None = None
    #: Whether a mapped `while_loop` runs its body on the carries of rows that have ended.
    runs_idle_rows = False

    def is_compiling(self) -> bool:
        """Whether a compiler records what runs now, so that a loop in Python would be unrolled."""
        return False

    def can_loop(self) -> bool:
        """Whether `while_loop` is sure to take a condition that has no value."""
        return self.is_compiling()

    def may_need_tracers(self) -> bool:
        """Whether differentiating or mapping may stop midway with `needs_tracers`."""
        return False

    def may_differentiate(self, *arrays: Array) -> bool:
        """Whether a derivative by one of these may be asked for, now or once a trace has ended."""
        return False

    def with_derivative(self, xp: Namespace, derivative: Derivative, arrays: Arrays) -> Arrays:
        """Return the outputs among the arrays, which were computed of constants, as functions of the inputs."""
        return arrays[: derivative.outputs]

    def transposed(self, linear: Callable[[Arrays], Arrays], zeros: Arrays, vectors: Arrays) -> Arrays:
        """Apply the transpose of a linear function of arrays such as `zeros`."""
        assert self.vjp is not None
        return self.vjp(lambda given: (linear(given), []), zeros, True)[2](vectors)

    def call_back(
        self, xp: Namespace, function: Callable[..., Arrays], arrays: Arrays, types: Sequence[tuple[Shape, DType]]
    ) -> Arrays | None:
        """Return results of these types, for which the running program calls Python, or None if it cannot.

        The function takes the namespace to compute with, and the values of the arrays.
        """
        return None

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


def lost_gradient(kind: type[Exception] = TracingError) -> Exception:
    return error(
        kind,
        "Python's math, NumPy and other libraries would lose the gradient of this array. Use the functions of "
        "xp = get_namespace(x). To read its values on purpose, use x.item(), xp.stop_gradient or xp_keras.to_numpy.",
    )


def closed_over(route: object = "an array") -> Exception:
    return error(
        TypeError,
        f"the function or its rule closes over {route}, which a transformation follows, and the rule has no "
        "derivative by that. Pass it as an argument, or make it a constant outside with xp.stop_gradient.",
    )


def in_another_thread() -> TracingError:
    return error(
        TracingError,
        "an array that is differentiated was used in another thread, or after its trace, where the gradient would be "
        "lost. Compute with it in the function's own thread, or call grad in each thread and add up the gradients.",
    )


def checked_in_another_thread() -> TracingError:
    return error(
        TracingError,
        "this checks the values of a traced array, and from another thread the check would be lost. Call it in the "
        "function's own thread.",
    )


def following_namespace(values: Sequence[Any]) -> Namespace | None:
    """Return the namespace of the first `Followed` array among the values, also within lists and slices."""
    for value in values:
        kind = type(value)
        if kind is tuple or kind is list or kind is slice:
            if (xp := following_namespace((value.start, value.stop) if kind is slice else value)) is not None:
                return xp
        elif kind is CooArray and isinstance(value._entries[1], Followed):
            return value._xp  # type: ignore[no-any-return]
        elif isinstance(value, Weak) and isinstance(value.wide, Followed):
            return value.wide._xp  # type: ignore[attr-defined,no-any-return]
        elif isinstance(value, Followed):
            return value._xp  # type: ignore[attr-defined,no-any-return]
    return None
