"""A compiled function: the cache of its graphs, and one call from the arguments to the result."""

import inspect
from collections.abc import Hashable
from typing import Any

import numpy as np

from xp_keras._core.cache import BoundedCache
from xp_keras._core.context import context
from xp_keras._core.dynamo import is_dynamo_tracing
from xp_keras._core.errors import TracingError, type_name, warn
from xp_keras._core.transformations import Uncompilable
from xp_keras._core.trees import Flattened, Path, argument_text, path_text, paths
from xp_keras._core.typing import Kernel
from xp_keras._dispatch import namespace_or_none
from xp_keras._jit.executables import PLAIN, Executable, Uncompiled
from xp_keras._jit.programs import Options
from xp_keras._jit.signatures import BoundCall, InputSpec, is_static_record

_GRAPHS_KEPT = 32
_TRACES_BEFORE_A_WARNING = 8


def _check_statics(call: BoundCall) -> None:
    spec, leaves = call.spec, call.flat.leaves
    for each in call.flat.containers:
        if id(each) in call.snapshot.keys and hash(each) == object.__hash__(each):
            raise TracingError(
                f"jit() on {spec.xp._backend.title}: a {type(each).__name__} among the arguments is also a key or a "
                "member of a set that the function reads, and the function would get a copy. Use a name as the key."
            )
    for value in [leaves[place] for place in spec.objects]:
        if isinstance(value, np.random.Generator):
            raise TracingError(
                f"jit() on {spec.xp._backend.title}: a {type_name(value)} would be drawn from once, while tracing, "
                "and every call would repeat those numbers. Draw outside the function and pass the array, or use "
                "xp.random with a key."
            )


def _undo_the_trace(call: BoundCall) -> None:
    """The plain call will do again what the trace has done."""
    call.snapshot.restore()
    if (route := call.snapshot.written()) is not None:
        raise TracingError(
            f"jit() on {call.spec.xp._backend.title}: the function must run again uncompiled, and would change {route} "
            "twice. Change that outside the function."
        )


class Jitted:
    def __init__(self, f: Kernel, backend: str | None, options: Options) -> None:
        self._f, self._backend, self._options = f, backend, options
        self._specs: BoundedCache[InputSpec] = BoundedCache(_GRAPHS_KEPT)
        self._executables: BoundedCache[Executable | Uncompiled] = BoundedCache(_GRAPHS_KEPT)
        #: For each signature of the arrays, how often it was traced, and the call of the last time.
        self._traces: BoundedCache[list[Any]] | None = BoundedCache(_GRAPHS_KEPT)

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle or a copy starts without graphs."""
        return Jitted, (self._f, self._backend, self._options)

    def jit(self, /, *args: Any, **kwargs: Any) -> Any:
        # Our `grad` and `vmap` must see each step, and any closure may hold their arrays.
        if is_dynamo_tracing() or context.traces:
            return self._f(*args, **kwargs)
        flat = Flattened((args, kwargs) if kwargs else (args,), argument_text, is_static_record)
        types = flat.node, *map(type, flat.leaves)
        spec = self._specs.find(types)
        if spec is None:
            spec = self._specs.keep(types, InputSpec(self._f, self._backend, (args, kwargs), flat))
        if spec.is_compiled and (key := (call := BoundCall(spec, flat)).key()) is not None:
            executable = self._executables.find(key)
            result = self._first(key, call) if executable is None else executable.run(call)
            if result is not PLAIN:
                return result
        return self._f(*args, **kwargs)

    def _first(self, key: tuple[Any, ...], call: BoundCall) -> Any:
        _check_statics(call)
        if call.snapshot.iterators and call.snapshot.written() is not None:
            # No graph could serve a second call, and no trace could be undone.
            return PLAIN
        self._count(key[:3], call)
        try:
            executable = Executable(self._f, call.spec, self._options, call)
            result = executable.run(call)
        except Uncompilable as obstacle:
            warn(f"jit() on {call.spec.xp._backend.title}: the function runs uncompiled, since {obstacle}.")
            _undo_the_trace(call)
            self._executables.keep(key, Uncompiled(call.snapshot))
            return PLAIN
        if executable.program.may_repeat:
            self._executables.keep(key, executable)
        elif result is PLAIN:
            _undo_the_trace(call)
        return result

    def _count(self, signature: Hashable, call: BoundCall) -> None:
        """Warn once if the function keeps compiling for arrays of the same types."""
        if self._traces is None:
            return
        earlier = self._traces.get(signature, list)
        earlier.append(([None if namespace_or_none(x) else x for x in call.flat.leaves], call.snapshot.key))
        if len(earlier) >= _TRACES_BEFORE_A_WARNING:
            self._traces = None
            warn(
                f"jit() has compiled {getattr(self._f, '__name__', 'a function')} {len(earlier)} times, as "
                f"{self._difference(call, *earlier[-2])} keeps changing. Pass what changes as an array argument, and "
                "a number as a 0-d array or a NumPy scalar, such as numpy.float32(value), to compile once."
            )

    def _difference(self, call: BoundCall, leaves: list[Any], key: Any) -> str:
        for place, (old, new) in enumerate(zip(leaves, call.flat.leaves, strict=True)):
            if isinstance(new, (int, float, complex, str)) and old != new:
                return f"the argument {_argument_name(self._f, paths(call.flat.node)[place])}"
        return str(call.snapshot.first_difference(key) or "something that it reads")


def _argument_name(f: Kernel, path: Path) -> str:
    (_, is_keyword), (_, key), *rest = path
    try:
        names = [*inspect.signature(f).parameters]
    except (TypeError, ValueError):
        names = []
    if not is_keyword and key >= len(names):
        return argument_text(path)
    return str(key if is_keyword else names[key]) + path_text(tuple(rest))
