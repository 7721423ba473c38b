"""What is known of the transformations that are running in this thread."""

import threading
from collections.abc import Sequence
from typing import Any, NamedTuple

from xp_keras._core.typing import Array, Namespace


class _Checks(NamedTuple):
    #: Flags from any other scope, such as a `jax.vmap` further in, would be tracers that have left their trace.
    scope: Any
    #: None where nobody could raise.
    flags: list[Array] | None
    #: What makes the block's values meaningless if it holds: an earlier check has failed, or its branch is not taken.
    #: Python's True is among them if the block runs only to show its types.
    earlier: Sequence[Array]


class _Context(threading.local):
    def __init__(self) -> None:
        #: Our own transformations, the innermost last.
        self.traces: tuple[Any, ...] = ()
        #: The innermost of them that records the body of a loop or a branch.
        self.staging: Any = None
        #: How many of `grad` the backend's own machinery is running.
        self.gradients = 0
        #: Where the backend's own `grad` or `vmap` is running, the list for a signal to start it again with ours.
        self.signals: list[Any] | None = None
        #: Within the body of a compiled loop or branch, what the loops and branches in it found in earlier traces.
        self.enclosing: Any = None
        #: Grows whenever a loop or a branch is traced for a compiler, or runs in a compiled call.
        self.bodies = 0
        #: While `jit` traces, each NumPy array that an array was made of, with that array.
        self.imports: list[tuple[Any, Array]] | None = None
        #: While `jit` traces, the list for a signal that the function must run uncompiled.
        self.obstacles: list[Any] | None = None
        #: The graph that OpenVINO or ONNX is recording.
        self.graph: Any = None
        #: While a function is recorded for Inductor, what tells its body from those of the loops in it.
        self.recording: object = None
        #: Whether the integers of the present steps are positions in an array, and so cannot overflow. With "int64",
        #: only those are known to fit 32 bits, since the steps repeat others whose bounds were proved.
        self.are_positions: bool | str = False
        #: The checks of values that had none, for the innermost transformation to make once it has run.
        self.checks: _Checks | None = None
        #: While a model is checked, how many more steps its loops may take.
        self.steps_left: int | None = None
        #: Whether JAX traces one call on concrete arrays, which no transformation follows.
        self.is_fusing = False
        #: Whether TensorFlow traces the body of a branch, and whether a loop's body only to learn its types.
        self.is_in_a_branch = self.is_for_types = False
        #: Whether TensorFlow traces a gradient that XLA will compile, which it does not say itself.
        self.is_gradient_of_xla = False


context = _Context()
#: Our own transformations in all threads. While there is none, an entry point need not look for their arrays.
FOLLOWING: list[Any] = []


class changed:
    """Give fields of the context other values within a `with` block."""

    def __init__(self, **fields: Any) -> None:
        self._fields = fields

    def _swap(self) -> None:
        for name, value in self._fields.items():
            self._fields[name] = getattr(context, name)
            setattr(context, name, value)

    def __enter__(self) -> None:
        self._swap()

    def __exit__(self, *failure: object) -> None:
        self._swap()


class OutOfSteps(BaseException):
    """The loops of a call that checks a model have taken too long."""


def is_checking_a_model() -> bool:
    return context.steps_left is not None


def count_steps(count: int = 1) -> None:
    if context.steps_left is not None:
        context.steps_left -= count
        if context.steps_left < 0:
            raise OutOfSteps


def _scope(xp: Namespace) -> Any:
    return context.traces, xp._backend.tracing.scope()


class collecting_checks:
    """Within a `with` block, gather a 0-d flag for each check of values that had none. True means that it failed.

    `earlier` has the flags of the steps before the block. Unless somebody `can_raise`, none is gathered.
    """

    def __init__(self, xp: Namespace, earlier: Sequence[Array] = (), *, can_raise: bool = True) -> None:
        self._checks = _Checks(_scope(xp), [] if can_raise else None, earlier)

    def __enter__(self) -> list[Array]:
        self._outer, context.checks = context.checks, self._checks
        return [] if self._checks.flags is None else self._checks.flags

    def __exit__(self, *failure: object) -> None:
        context.checks = self._outer


def pending_checks(xp: Namespace) -> list[Array] | None:
    """Return the list for such a flag, or None under a backend's own transformation, where nothing can raise."""
    checks = context.checks
    return checks.flags if checks is not None and checks.scope == _scope(xp) else None


def earlier_checks(xp: Namespace) -> list[Array]:
    """Return the flags of all the steps so far, also those of the enclosing transformations."""
    checks = context.checks
    return [] if checks is None or checks.scope != _scope(xp) else [*checks.earlier, *(checks.flags or ())]


def is_only_for_types(xp: Namespace) -> bool:
    """A trace that a compiler may keep has a scope of its own, where this never holds."""
    return context.checks is not None and any([flag is True for flag in earlier_checks(xp)])
