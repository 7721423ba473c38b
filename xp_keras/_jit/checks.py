"""The refusals and the warning around a trace. A call that finds its graph pays for none of them."""

import inspect
import warnings
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from xp_keras._array.array import WrappedArray
from xp_keras._core.errors import TracingError, type_name
from xp_keras._core.trees import flatten
from xp_keras._core.typing import Kernel, Namespace
from xp_keras._dispatch import common_namespace, namespace_or_none
from xp_keras._jit.containers import changes, contents, is_record, refill
from xp_keras._jit.statics import Survey, state_of

_VALUES_BEFORE_A_WARNING = 8
_NUMBERS_FOLLOWED = 1024


def _outside_records(arguments: Any) -> list[Any]:
    """Return the values that only tuples, lists and plain dicts enclose."""
    leaves: list[Any] = []
    flatten(arguments, lambda value: True, leaves)
    return leaves


def check_one_backend(arguments: Any) -> None:
    arrays = [x for x in _outside_records(arguments) if namespace_or_none(x) and not isinstance(x, np.generic)]
    if arrays:
        common_namespace(*arrays)


def _drawing_refused(xp: Namespace, generator: object) -> TracingError:
    return TracingError(
        f"jit() on {xp._backend.title}: a {type_name(generator)} would be drawn from once, while tracing, and every "
        "call would repeat those numbers. Draw outside the function and pass the array, or use xp.random with a key."
    )


def check_arguments(xp: Namespace, arguments: Any, statics: Sequence[Any]) -> None:
    for value in statics:
        if isinstance(value, np.random.Generator):
            raise _drawing_refused(xp, value)
    for value in _outside_records(arguments):
        if not is_record(value) and namespace_or_none(value) is None:
            try:
                hash(value)
            except TypeError as cause:
                raise TypeError(
                    f"jit() needs hashable static arguments, and got an {cause}. Pass an array or a tuple."
                ) from None


def _is_traced(x: Any) -> bool:
    xp = namespace_or_none(x)
    if xp is None or isinstance(x, np.ndarray) or (xp._backend.sparse is not None and xp._backend.sparse.holds(x)):
        return False
    return not xp._backend.tracing.is_concrete(x if isinstance(x, WrappedArray) else xp._backend.arrays.adopt(x))


class Watch:
    """Notes the state of the static objects before a trace, to see what the trace did to them."""

    def __init__(self, xp: Namespace, statics: Sequence[Any], survey: Survey) -> None:
        self._xp, self._statics, self._before = xp, statics, survey
        self._contents = [contents(holder) for holder in survey.holders]
        self._states = [state_of(generator) for generator in survey.generators]

    def undo(self) -> None:
        for holder, before in zip(self._before.holders, self._contents, strict=True):
            if changes(before, contents(holder)) is not None:
                refill(holder, before)

    def may_repeat(self, results: Sequence[Any]) -> bool:
        """Whether running the graph again does all that the trace did. Raise if even the first run is not right."""
        for generator, before in zip(self._before.generators, self._states, strict=True):
            if state_of(generator) != before:
                raise _drawing_refused(self._xp, generator)
        if self._before.compiler_watches:
            return True
        after = Survey(self._statics, compiler_watches=False)
        known = set(map(id, self._before.arrays))
        for x in (*after.arrays, *Survey(results, compiler_watches=False).arrays):
            if id(x) not in known and _is_traced(x):
                self.undo()
                raise TracingError(
                    f"jit() on {self._xp._backend.title}: the function left a traced array in an object, where it "
                    "would have no values. Return the array, or keep it in a dataclass or a dict that is an argument."
                )
        return after.marks == self._before.marks


class Recompilations:
    """Warns once if a function keeps compiling for new values of one number."""

    def __init__(self, f: Kernel) -> None:
        self._f = f
        self._values: dict[Hashable, set[Hashable]] = {}
        self._has_warned = False

    def note(self, signature: Hashable, survey: Survey, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        if self._has_warned:
            return
        if len(self._values) > _NUMBERS_FOLLOWED + len(survey.numbers):
            self._values.clear()
        for place, number in survey.numbers.items():
            values = self._values.setdefault((signature, place), set())
            values.add(survey.marks[place])
            if len(values) >= _VALUES_BEFORE_A_WARNING:
                self._has_warned = True
                warnings.warn(
                    f"jit() has compiled {getattr(self._f, '__name__', 'a function')} for {len(values)} values of "
                    f"{self._name_of(number, args, kwargs)}, now {number!r}, since Python numbers are static. Pass it "
                    "as a 0-d array or a NumPy scalar, such as numpy.float32(value), to compile once.",
                    stacklevel=6,
                )
                return

    def _name_of(self, number: object, args: tuple[Any, ...], kwargs: dict[str, Any]) -> str:
        try:
            named = inspect.signature(self._f).bind(*args, **kwargs).arguments
        except (TypeError, ValueError):
            named = {}
        names = [name for name, value in named.items() if value is number]
        return f"the argument {names[0]}" if len(names) == 1 else "one number"
