"""One trace of a function, and the runs of its graph."""

from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any, NamedTuple

import numpy as np

from xp_keras._array.array import WrappedArray
from xp_keras._array.boxing import Box
from xp_keras._core.containers import REGISTERED
from xp_keras._core.contents import changes
from xp_keras._core.context import changed, collecting_checks, pending_checks
from xp_keras._core.effects import library_name, without_draws
from xp_keras._core.errors import TracingError
from xp_keras._core.snapshots import Holder, Snapshot, holder_of
from xp_keras._core.trees import Flattened, build
from xp_keras._core.typing import Array, Kernel
from xp_keras._core.weak import Weak
from xp_keras._dispatch import namespace_or_none
from xp_keras._jit.arguments import Unwritable, check_writable, stand_in, written_overlap
from xp_keras._jit.effects import Effects
from xp_keras._jit.signatures import Layout
from xp_keras._operands.checks import any_of

#: In place of a result: only the function itself can make this call.
PLAIN = object()


class Options(NamedTuple):
    narrow: Any
    assume_finite: bool


class Call(NamedTuple):
    flat: Flattened
    #: The arrays among the arguments, and the same as the compiler takes them, followed by those of the closure.
    given: list[Any]
    inputs: list[Array]
    snapshot: Snapshot
    #: How often each of the given had been written to before it was read.
    versions: Sequence[int]


def versions_of(given: Sequence[Any]) -> list[int]:
    return [x._root()._version if isinstance(x, WrappedArray) else 0 for x in given]


class Program:
    """Called by a compiler, it traces the function. `run` then runs the graph."""

    def __init__(self, f: Kernel, layout: Layout, options: Options, call: Call) -> None:
        self._f, self._layout, self._xp = f, layout, layout.xp
        self._where = f"jit() on {layout.xp._backend.title}"
        self.narrow, self.assume_finite = options
        # A compiler may trace again later. This also keeps alive what the cache key names by its id.
        self._node, self._snapshot = call.flat.node, call.snapshot
        self._leaves = list(call.flat.leaves)
        for place in layout.arrays:
            self._leaves[place] = None
        self._stand_ins = [stand_in(*pair) for pair in zip(call.given, call.inputs, strict=False)]
        self.closure, self.has_flag = call.snapshot.inputs, False
        #: Whether running the graph again does all that the trace did.
        self.may_repeat = True
        self._run = layout.compiler.compile(self, call.inputs)

    # Tracing

    def __call__(self, *inputs: Array) -> list[Array]:
        leaves, containers = list(self._leaves), list[Any]()
        arguments = [make(x) for make, x in zip(self._stand_ins, inputs, strict=False)]
        for place, x in zip(self._layout.arrays, arguments, strict=True):
            leaves[place] = x
        args, kwargs = build(self._node, iter(leaves), containers)
        holders = [holder_of(each) for each in containers]
        registered = [(each, Flattened(each).leaves) for each in containers if type(each) in REGISTERED]
        snapshot, imports = self._snapshot.again(), list[Any]()
        try:
            with changed(imports=imports, enclosing=None), collecting_checks(self._xp) as flags:
                result = without_draws(self._where, snapshot, lambda: self._f(*args, **kwargs or {}))
            self._check_registered(registered, holders, containers)
            self._check_imports(snapshot, imports)
            holders += self._holders_to_replay(snapshot)
            passed = [None if isinstance(x, Unwritable) else x for x in arguments]
            effects = Effects(result, passed, containers, holders, self._is_output, to_host=self._layout.to_host)
            self._check_statics(effects.statics)
        except BaseException:
            if self._traced_in(snapshot):
                snapshot.restore()
            raise
        if len(holders) > len(containers):
            snapshot.restore()
        effects.keep_apart({key: value for key, (_, value) in snapshot.seen.items()})
        outputs, effects.outputs = effects.outputs, []
        self._effects, self._finishes, self.has_flag = effects, [*map(self._finish_for, outputs)], bool(flags)
        arrays = [self._xp.asarray(x.wide if type(x) is Weak else x) for x in outputs]
        return [*arrays, any_of(self._xp, flags)] if flags else arrays

    def _is_output(self, x: Any) -> bool:
        xp = None if isinstance(x, (np.ndarray, np.generic)) else namespace_or_none(x)
        return xp is not None and xp._backend.dtypes is self._xp._backend.dtypes

    def _finish_for(self, output: Any) -> Kernel | None:
        """Return what makes the caller's value of an output of the graph."""
        if type(output) is Weak:
            return self._number
        if self._layout.to_host:
            return WrappedArray._native
        return type(output) if isinstance(output, Box) else None

    def _number(self, x: Array) -> Any:
        return x.item() if self._xp._backend.tracing.is_concrete(x) else Weak(self._xp, x)

    def _traced_in(self, before: Snapshot) -> list[Any]:
        """Return the traced arrays that the function has left in its surroundings."""
        if before.is_current():
            return []
        return [x for x in before.again().arrays if id(x) not in before.seen and self._is_traced(x)]

    def _is_traced(self, x: Any) -> bool:
        sparse = self._xp._backend.sparse
        if not self._is_output(x) or (sparse is not None and sparse.holds(x)):
            return False
        return not self._xp._backend.tracing.is_concrete(self._xp.asarray(x))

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
        if is_written or not self._layout.compiler.takes_closures:
            raise self._left_behind()
        return snapshot.holders

    def _check_statics(self, statics: list[Any]) -> None:
        found = Snapshot([("", x) for x in statics], library_name(self._xp)).arrays
        if any([id(x) not in self._snapshot.seen and self._is_traced(x) for x in found]):
            raise self._left_behind()

    def _check_imports(self, snapshot: Snapshot, imports: list[tuple[Any, Array]]) -> None:
        """In the plain call, an array that is made of a NumPy array may share its memory."""
        outside = [x for x in snapshot.arrays if isinstance(x, np.ndarray)]
        for values, x in imports:
            if x._version and any([np.may_share_memory(values, each) for each in outside]):
                raise TracingError(
                    f"{self._where}: a write cannot reach a NumPy array that was made outside it. Pass that as an "
                    "argument, or write to xp.asarray(x, copy=True) and return that."
                )

    def _check_registered(self, registered: list[Any], holders: list[Holder], containers: list[Any]) -> None:
        """Only a change of its own attributes can be made again on an object whose parts we do not know."""
        by_id = {id(each): holder for each, holder in zip(containers, holders, strict=True)}
        for each, before in registered:
            holder, after = by_id[id(each)], Flattened(each).leaves
            within = [by_id.get(id(inner)) for inner in Flattened(each).containers]
            is_seen = any(
                [one is not None and changes(one.before, one.read()) is not None for one in (holder, *within)]
            )
            if [*map(id, before)] != [*map(id, after)] and not is_seen:
                raise TracingError(
                    f"{self._where}: a change within a {type(each).__name__} cannot reach the caller. Return a new one."
                )

    # Running

    def run(self, call: Call, *, is_first: bool = False) -> Any:
        outputs = self._outputs(call)
        if outputs is not None and self._effects.is_pure:
            return self._effects.replay([*call.given, *call.flat.containers, *outputs], call.versions)
        if outputs is None or self._changes_what_is_shared(call):
            if is_first:
                call.snapshot.restore()
            return PLAIN
        return self._with_writes(call, outputs)

    def _outputs(self, call: Call) -> list[Any] | None:
        outputs: list[Any] | None = self._run(*call.inputs)
        if outputs is None:
            return None
        if self.has_flag:
            *outputs, failed = outputs
            if self._xp._backend.tracing.is_concrete(failed):
                if failed:
                    return None
            elif (checks := pending_checks(self._xp)) is not None:
                checks.append(failed)
        if any(self._finishes):
            return [x if finish is None else finish(x) for finish, x in zip(self._finishes, outputs, strict=True)]
        return outputs

    def _changes_what_is_shared(self, call: Call) -> bool:
        """Whether the function wrote to something that it also reaches in a way that the trace did not know of."""
        containers, written = call.flat.containers, {place for place, _ in self._effects.writes}
        if written and written_overlap([*call.given, *call.snapshot.arrays], written):
            return True
        refilled = {id(containers[number]) for number, *_ in self._effects.refills if number < len(containers)}
        is_passed_twice = sum([id(each) in refilled for each in containers]) > len(refilled)
        return is_passed_twice or not refilled.isdisjoint(call.snapshot.seen)

    def _with_writes(self, call: Call, outputs: Any) -> Any:
        given, containers, versions = call.given, call.flat.containers, call.versions
        written = [given[place] for place, _ in self._effects.writes]
        holders = [
            holder_of(containers[number])
            if number < len(containers)
            else call.snapshot.holders[number - len(containers)]
            for number, *_ in self._effects.refills
        ]
        with ExitStack() as locks:
            for x in written:
                check_writable(x)
            for root in sorted([x._root() for x in written if isinstance(x, WrappedArray)], key=id):
                locks.enter_context(root._exclusive())
            if versions_of(written) != [versions[place] for place, _ in self._effects.writes]:
                # Another thread wrote meanwhile, and storing these outputs would undo that.
                versions, inputs = versions_of(given), [*self._layout.inputs(given), *call.snapshot.inputs]
                if (outputs := self._outputs(call._replace(inputs=inputs))) is None:
                    return PLAIN
            return self._effects.replay([*given, *containers, *outputs], versions, holders)
