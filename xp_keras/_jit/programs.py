"""What a compiler traces: the user's function as one of arrays, and the refusals of what no graph could repeat."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from xp_keras._array.array import WrappedArray
from xp_keras._array.boxing import Box
from xp_keras._core.containers import REGISTERED
from xp_keras._core.contents import changes
from xp_keras._core.context import changed, collecting_checks, context
from xp_keras._core.effects import library_name, traced_among, tracing_once
from xp_keras._core.errors import TracingError
from xp_keras._core.libraries import is_sparse_object
from xp_keras._core.reach import Holder, holder_of
from xp_keras._core.snapshots import Snapshot, arrays_in
from xp_keras._core.transformations import Uncompilable
from xp_keras._core.trees import build
from xp_keras._core.typing import Array, Kernel
from xp_keras._core.weak import Weak
from xp_keras._dispatch import namespace_or_none
from xp_keras._jit.arguments import Unwritable, stand_in
from xp_keras._jit.effects import Effects
from xp_keras._jit.signatures import BoundCall, InputSpec
from xp_keras._operands.checks import any_of


class Options(NamedTuple):
    narrow: Any
    assume_finite: bool


@contextmanager
def _noting_obstacles() -> Iterator[None]:
    """Even a bare `except:` in the user's function cannot swallow the signal, nor turn it into another error."""
    signals: list[Uncompilable] = []
    try:
        with changed(obstacles=signals):
            yield
    finally:
        if signals:
            raise signals[0]


class Program:
    #: After a trace: what it did, and for each output what makes the caller's value of it, if any needs that.
    effects: Effects
    finishes: list[Kernel | None]

    def __init__(self, f: Kernel, spec: InputSpec, options: Options, call: BoundCall) -> None:
        self._f, self._spec, self._xp = f, spec, spec.xp
        self._where = f"jit() on {spec.xp._backend.title}"
        self.narrow, self.assume_finite = options
        self.is_for_numpy = spec.to_host
        # A compiler may trace again later. This also keeps alive what the cache key names by its id.
        self._node, self._snapshot = call.flat.node, call.snapshot
        self._leaves = list(call.flat.leaves)
        for place in spec.arrays:
            self._leaves[place] = None
        self._stand_ins = [stand_in(*pair) for pair in zip(call.given, call.inputs, strict=False)]
        self.closure, self.reached, self.has_flag = call.snapshot.inputs, call.snapshot.arrays, False
        #: Whether running the graph again does all that the trace did.
        self.may_repeat = True
        #: How many loops and branches the trace compiled.
        self.bodies = 0

    @_noting_obstacles()
    def __call__(self, *inputs: Array) -> list[Array]:
        leaves, containers = list(self._leaves), list[Any]()
        arguments = [make(x) for make, x in zip(self._stand_ins, inputs, strict=False)]
        for place, x in zip(self._spec.arrays, arguments, strict=True):
            leaves[place] = x
        args, *kwargs = build(self._node, iter(leaves), containers)
        holders = [holder_of(each) for each in containers]
        registered = [
            Snapshot([(type(x).__name__, x)], "torch", follows_code=False) for x in containers if type(x) in REGISTERED
        ]
        snapshot, imports, bodies = self._snapshot.again(), list[Any](), context.bodies
        try:
            with changed(imports=imports, enclosing=None), collecting_checks(self._xp) as flags:
                result = tracing_once(self._where, self._xp, snapshot, lambda: self._f(*args, **dict(*kwargs)))
            self.bodies = context.bodies - bodies
            self._check_registered(registered)
            self._check_imports(snapshot, imports)
            holders += self._holders_to_replay(snapshot)
            passed = [None if isinstance(x, Unwritable) else x for x in arguments]
            effects = Effects(
                result,
                passed,
                containers,
                holders,
                lambda x: self._is_output(x, snapshot),
                to_host=self._spec.to_host,
            )
            self._check_statics(effects.statics)
        except BaseException:
            if self._traced_in(snapshot):
                snapshot.restore(only_named=False)
            raise
        if len(holders) > len(containers):
            snapshot.restore(only_named=False)
        effects.keep_apart(snapshot.seen)
        outputs, effects.outputs = effects.outputs, []
        finishes = [*map(self._finish_for, outputs)]
        self.effects, self.finishes, self.has_flag = effects, finishes if any(finishes) else [], bool(flags)
        arrays = [self._xp.asarray(x.wide if isinstance(x, Weak) else x) for x in outputs]
        return [*arrays, any_of(self._xp, flags)] if flags else arrays

    def on_numpy(self, *inputs: Array) -> list[Any]:
        """Make the plain call, and return what stands for each output. That is None unless it is in the result."""
        leaves, before = list(self._leaves), self._snapshot.again()
        for place, x in zip(self._spec.arrays, inputs, strict=True):
            leaves[place] = x
        args, *kwargs = build(self._node, iter(leaves))
        try:
            return self.effects.outputs_in(self._f(*args, **dict(*kwargs))) + [None] * self.has_flag
        finally:
            before.restore()

    def _is_output(self, x: Any, snapshot: Snapshot) -> bool:
        if isinstance(x, (np.ndarray, np.generic)) or (isinstance(x, WrappedArray) and id(x) in snapshot.seen):
            return False
        xp = namespace_or_none(x)
        return xp is not None and xp._backend.dtypes is self._xp._backend.dtypes

    def _finish_for(self, output: Any) -> Kernel | None:
        """Return what makes the caller's value of an output of the graph."""
        if isinstance(output, Weak):
            return self._number
        if self._spec.to_host:
            return WrappedArray._native
        return type(output) if isinstance(output, Box) else None

    def _number(self, x: Array) -> Any:
        return x.item() if self._xp._backend.tracing.is_concrete(x) else Weak(self._xp, x)

    def _traced_in(self, before: Snapshot) -> list[Any]:
        """Return the traced arrays that the function has left in its surroundings."""
        if before.is_current():
            return []
        return traced_among(self._xp, [x for x in before.again().arrays if id(x) not in before.seen])

    def _left_behind(self) -> TracingError:
        return TracingError(
            f"{self._where}: the function left a traced array in an object, where it would have no values. Return the "
            "array, keep it in a dataclass or a dict that is an argument, or see xp_keras.tree.register."
        )

    def _holders_to_replay(self, snapshot: Snapshot) -> list[Holder]:
        is_written = snapshot.written() is not None
        if not self._traced_in(snapshot):
            self.may_repeat &= snapshot.is_current() and not is_written
            return []
        if is_written or not self._spec.compiler.takes_closures:
            raise self._left_behind()
        return snapshot.holders

    def _check_statics(self, statics: list[Any]) -> None:
        found = [
            *Snapshot([("", None), *[("", x) for x in statics]], library_name(self._xp)).arrays,
            *arrays_in(*statics),
        ]
        if traced_among(self._xp, [x for x in found if id(x) not in self._snapshot.seen]):
            raise self._sparse_result() if any(map(is_sparse_object, statics)) else self._left_behind()

    def _sparse_result(self) -> TracingError:
        return TracingError(
            f"{self._where}: it cannot return this backend's sparse array. Return its values and indices, or "
            "xp_keras.to_dense of it."
        )

    def _check_imports(self, snapshot: Snapshot, imports: list[tuple[Any, Array]]) -> None:
        if snapshot.is_written_by(imports):
            raise TracingError(
                f"{self._where}: a write cannot reach a NumPy array that was made outside it. Pass that as an "
                "argument, or write to xp.asarray(x, copy=True) and return that."
            )

    def _check_registered(self, registered: list[Snapshot]) -> None:
        """Only a change of its own attributes can be made again on an object whose parts we do not know."""
        for snapshot in registered:
            for route, read, _, before in snapshot.holders[1:]:
                if changes(before, read()) is not None:
                    raise TracingError(
                        f"{self._where}: a change of {route} cannot reach the caller, as it lies within a registered "
                        "class. Set an attribute of that object itself, or return a new one."
                    )
