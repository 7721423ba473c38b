"""Tracing the bodies of one compiled loop or branch.

A first trace may show that a Python number meets an array, or that a body checks values. Either changes what the loop
carries, so it is traced again. Nested loops remember what they found, or each level would double the work.
"""

import functools
import itertools
from collections.abc import Callable, Hashable, Sequence
from typing import Any, TypeVar

from xp_keras._core.context import changed, collecting_checks, context, earlier_checks, pending_checks
from xp_keras._core.effects import Initialised, without_effects
from xp_keras._core.trees import Flattened, classes_in
from xp_keras._core.typing import Array, Kernel
from xp_keras._operands.checks import any_of
from xp_keras._transforms.calls import Call, is_data
from xp_keras._transforms.templates import Kinds

_Result = TypeVar("_Result")


class _Retrace(BaseException):
    """It is raised after a body has returned, so it passes through none of the user's code."""


class Bodies:
    def __init__(self) -> None:
        self.kinds: Kinds = {}
        #: Whether the loop or the branch has one more result, which says if a check of values has failed.
        self.has_checks = False
        self._nested: dict[Hashable, Bodies] = {}

    @staticmethod
    def of(call: Call, function: Kernel, *, is_sure_to_run: bool = False) -> "Bodies":
        """Return those that this call had in an earlier trace of the enclosing body, or new ones."""
        bodies = Bodies()
        context.bodies += getattr(call.xp, "_base", call.xp)._backend.transformations.is_compiling()
        if context.enclosing is not None:
            nested, role, count = context.enclosing
            bodies = nested.setdefault((role, next(count), call.name, getattr(function, "__code__", None)), bodies)
        bodies._call, bodies._may_initialise = call, is_sure_to_run
        return bodies

    _call: Call
    _may_initialise: bool

    def settled(self, trace: Callable[[], _Result]) -> _Result:
        """Each further trace has a check or a wider kind of number more than the last, so this ends."""
        while True:
            try:
                return trace()
            except _Retrace:
                continue
            except Initialised:
                self._may_initialise = False

    def run(self, role: str, function: Kernel, *arguments: Any, stops: Sequence[Array] = ()) -> tuple[Any, list[Array]]:
        """Return the result of a body, and the flags of its checks. Where one of `stops` holds, its loops end."""
        call, flat = self._call, Flattened(arguments)
        reads = [function, *classes_in(flat.node), *[x for x in flat.leaves if not is_data(x)]]
        why = "is compiled, so it runs once, however often the program would run it"
        with (
            changed(enclosing=(self._nested, role, itertools.count())),
            collecting_checks(call.xp, [*self.earlier, *stops], can_raise=self._can_raise) as flags,
        ):
            run = functools.partial(function, *arguments)
            return without_effects(call.where, call.xp, reads, run, why, may_initialise=self._may_initialise), flags

    def begin(self) -> list[Array]:
        """Start a trace. Return the flag with which a loop starts, if it has one."""
        xp = self._call.xp
        self._can_raise, self.earlier = pending_checks(xp) is not None, earlier_checks(xp)
        return self.flag([])

    def flag(self, flags: Sequence[Array]) -> list[Array]:
        """Return the flag for a body to pass on, if it has one."""
        if flags and not self.has_checks:
            self.has_checks = True
            raise _Retrace
        call = self._call
        return [any_of(call.xp, flags) if flags else call.array(False)] if self.has_checks else []

    def fitted(self, fit: Callable[[Any], list[Array]], tree: Any, flags: Sequence[Array]) -> list[Array]:
        """Return a body's results as arrays, with its flag last."""
        before = dict(self.kinds), self.has_checks
        arrays = fit(tree)
        self.has_checks |= bool(flags)
        if (self.kinds, self.has_checks) != before:
            raise _Retrace
        return [*arrays, *self.flag(flags)]

    def split(self, arrays: Sequence[Array]) -> tuple[Sequence[Array], Sequence[Array]]:
        """Return what a loop carries or a branch returns, and apart from that the flag."""
        return (arrays[:-1], arrays[-1:]) if self.has_checks else (arrays, [])

    def end(self, arrays: Sequence[Array]) -> Sequence[Array]:
        """Pass the flag on to the enclosing transformation, and return the other results."""
        results, flag = self.split(arrays)
        if (checks := pending_checks(self._call.xp)) is not None:
            checks += flag
        return results
