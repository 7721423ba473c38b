"""Running a compiled program, and doing to the caller's values what the function would have done."""

from contextlib import ExitStack
from typing import Any, NamedTuple

from xp_keras._array.array import WrappedArray
from xp_keras._core.context import context, pending_checks
from xp_keras._core.reach import holder_of
from xp_keras._core.snapshots import Snapshot
from xp_keras._core.trees import build
from xp_keras._core.typing import Kernel
from xp_keras._jit.arguments import check_writable, written_overlap
from xp_keras._jit.programs import Options, Program
from xp_keras._jit.signatures import BoundCall, InputSpec, versions_of

#: In place of a result: only the function itself can make this call.
PLAIN = object()


class Uncompiled(NamedTuple):
    #: It keeps alive what the cache key names by its id.
    snapshot: Snapshot

    def run(self, call: BoundCall) -> Any:
        return PLAIN


class Executable:
    def __init__(self, f: Kernel, spec: InputSpec, options: Options, call: BoundCall) -> None:
        self._spec, self.program = spec, Program(f, spec, options, call)
        self._run = spec.compiler.compile(self.program, call.inputs)

    def run(self, call: BoundCall) -> Any:
        outputs = self._outputs(call)
        if outputs is None:
            return PLAIN
        effects = self.program.effects
        if effects.only_returns:
            return build(effects.result, iter(outputs))
        if not (effects.writes or effects.refills):
            return effects.replay([*call.given, *call.flat.containers, *outputs], call.versions)
        return PLAIN if self._changes_what_is_shared(call) else self._with_writes(call, outputs)

    def _outputs(self, call: BoundCall) -> list[Any] | None:
        outputs: list[Any] | None = self._run(*call.inputs)
        if outputs is None:
            return None
        if self.program.bodies:
            context.bodies += 1
        if self.program.has_flag:
            *outputs, failed = outputs
            if self._spec.xp._backend.tracing.is_concrete(failed):
                if failed:
                    return None
            elif (checks := pending_checks(self._spec.xp)) is not None:
                checks.append(failed)
        if finishes := self.program.finishes:
            return [x if finish is None else finish(x) for finish, x in zip(finishes, outputs, strict=True)]
        return outputs

    def _changes_what_is_shared(self, call: BoundCall) -> bool:
        """Whether the function wrote to something that it also reaches in a way that the trace did not know of."""
        containers, written = call.flat.containers, {place for place, _ in self.program.effects.writes}
        if written and written_overlap([*call.given, *call.snapshot.arrays], written):
            return True
        refilled = {id(containers[number]) for number, *_ in self.program.effects.refills if number < len(containers)}
        is_passed_twice = sum([id(each) in refilled for each in containers]) > len(refilled)
        return is_passed_twice or not refilled.isdisjoint(call.snapshot.seen)

    def _with_writes(self, call: BoundCall, outputs: Any) -> Any:
        given, containers = call.given, call.flat.containers
        written = [given[place] for place, _ in self.program.effects.writes]
        holders = [
            holder_of(containers[number])
            if number < len(containers)
            else call.snapshot.holders[number - len(containers)]
            for number, *_ in self.program.effects.refills
        ]
        with ExitStack() as locks:
            for x in written:
                check_writable(x)
            for root in sorted([x._root() for x in written if isinstance(x, WrappedArray)], key=id):
                locks.enter_context(root._exclusive())
            if versions_of(written) != [call.versions[place] for place, _ in self.program.effects.writes]:
                # Another thread wrote meanwhile, and storing these outputs would undo that.
                call.read()
                if (outputs := self._outputs(call)) is None:
                    return PLAIN
            return self.program.effects.replay([*given, *containers, *outputs], call.versions, holders)
