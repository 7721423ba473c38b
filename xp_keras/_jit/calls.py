"""One call of a compiled function: finding its graph, running it, and handing back what it did."""

import functools
from collections.abc import Hashable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

from xp_keras._array.array import WrappedArray
from xp_keras._core.backend import CompilerOptions, HasLoops
from xp_keras._core.cache import BoundedCache
from xp_keras._core.context import FOLLOWING, context
from xp_keras._core.typing import Kernel, Namespace
from xp_keras._dispatch import namespace_named
from xp_keras._jit.checks import Recompilations, Watch, check_arguments
from xp_keras._jit.containers import Parts, Structure, build, contents
from xp_keras._jit.inputs import as_arrays, take_apart
from xp_keras._jit.outcome import Outcome
from xp_keras._jit.repeats import Glance, Pattern
from xp_keras._jit.stand_ins import check_writable, is_writable, overlaps, role_of, stand_in, stand_in_class
from xp_keras._jit.statics import Survey

_SIGNATURES_KEPT = 32
_namespace_named = functools.cache(namespace_named)


class _Graph(NamedTuple):
    run: Kernel
    #: Keeps alive the objects that the graph's key names by their id.
    survey: Survey


class _NeedsValues(Exception):
    """A trace failed, perhaps since it took the arrays in a hashable dataclass for inputs. That can be static too."""


@contextmanager
def _may_need_values(parts: Parts) -> Iterator[None]:
    try:
        yield
    except Exception as failure:
        if not isinstance(failure, HasLoops) and any(
            type(container).__hash__ is not None for container in parts.containers
        ):
            raise _NeedsValues from failure
        raise


def _traceable(
    f: Kernel, structure: Structure, statics: list[Any], roles: list[Hashable], examples: list[Any], to_host: bool
) -> Kernel:
    """Return `f` as a function of arrays alone, which returns its `Outcome` and the outputs that this names."""
    kinds = [stand_in_class(role, x) for role, x in zip(roles, examples, strict=True)]

    def of_arrays(*inputs: Any) -> tuple[Outcome, list[Any]]:
        arrays = [stand_in(role, kind, x) for role, kind, x in zip(roles, kinds, inputs, strict=True)]
        containers: list[Any] = []
        args, named = build(structure, iter(arrays), iter(statics), containers)
        before = [contents(container) for container in containers]
        result = f(*args, **dict(named))
        writable = [x if is_writable(role) else None for role, x in zip(roles, arrays, strict=True)]
        outcome = Outcome()
        return outcome, outcome.record(result, writable, containers, before, to_host=to_host)

    return of_arrays


def _versions(given: list[Any]) -> list[int]:
    return [x._root()._version if isinstance(x, WrappedArray) else 0 for x in given]


def _changes_what_is_shared(outcome: Outcome, parts: Parts | Glance, survey: Survey) -> bool:
    """Whether the function wrote to something that it can also reach by another way, which the trace did not know."""
    given, containers = parts.arrays, parts.containers
    for place, _ in outcome.writes:
        if overlaps(given[place], [*given[:place], *given[place + 1 :], *survey.arrays]):
            return True
    return any(
        sum(each is containers[place - len(given)] for each in (*containers, *survey.holders)) > 1
        for place, _ in outcome.refills
    )


def _replay_writes(
    graph: _Graph, parts: Parts | Glance, arrays: list[Any], versions: list[int], outcome: Outcome, outputs: list[Any]
) -> Any:
    given = parts.arrays
    written = [given[place] for place, _ in outcome.writes]
    with ExitStack() as locks:
        for x in written:
            check_writable(x)
        for root in sorted([x._root() for x in written if isinstance(x, WrappedArray)], key=id):
            locks.enter_context(root._exclusive())
        if any(_versions([given[place]]) != [versions[place]] for place, _ in outcome.writes):
            # Another thread wrote meanwhile, and storing these outputs would undo that.
            versions = _versions(given)
            outcome, outputs = graph.run(*arrays)
        return outcome.replay([*given, *parts.containers, *outputs], versions)


class Compiler:
    """The graphs of one function."""

    def __init__(self, f: Kernel, backend: str | None, narrow: bool | str, assume_finite: bool) -> None:
        self._f, self._backend, self._options = f, backend, (narrow, assume_finite)
        self._graphs: BoundedCache[_Graph] = BoundedCache(_SIGNATURES_KEPT)
        self._recompilations = Recompilations(f)
        self._opens_hashable, self._has_loops = True, False
        #: The latest graph, and the arguments that it takes, unless calls go back and forth between graphs.
        self._latest: tuple[_Graph | None, Pattern | None] = None, None

    def call(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        if FOLLOWING and context.traces:
            # Our `grad` or `vmap` must see each step, and any closure may hold its arrays.
            return self._f(*args, **kwargs)
        try:
            return self._with_any_containers(args, kwargs)
        except HasLoops:
            self._has_loops = True
        return self._with_any_containers(args, kwargs)

    def _with_any_containers(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        try:
            return self._call(args, kwargs, opens_hashable=self._opens_hashable)
        except _NeedsValues:
            pass
        result = self._call(args, kwargs, opens_hashable=False)
        self._opens_hashable = False
        return result

    def _call(self, args: tuple[Any, ...], kwargs: dict[str, Any], *, opens_hashable: bool) -> Any:
        latest, pattern = self._latest
        if latest is not None and pattern is not None and (found := pattern.match(args, kwargs)) is not None:
            glance, arrays = found
            versions = [] if pattern.are_native else _versions(glance.arrays)
            outcome, outputs = latest.run(*arrays)
            if not outcome.writes and not outcome.refills:
                return outcome.replay([*glance.arrays, *glance.containers, *outputs], versions)
            if _changes_what_is_shared(outcome, glance, latest.survey):
                return self._f(*args, **kwargs)
            return _replay_writes(latest, glance, arrays, versions, outcome, outputs)

        parts, structure, source = take_apart(args, kwargs, opens_hashable=opens_hashable)
        if source is None:
            return self._f(*args, **kwargs)
        xp = self._target(source)
        backend, given = xp._backend, parts.arrays
        with _may_need_values(parts):
            arrays = as_arrays(xp, given)
        compiler = (self._has_loops and backend.compiler.for_loops) or backend.compiler
        if not compiler.can_compile(arrays):
            return self._f(*args, **kwargs)

        roles = [role_of(*pair) for pair in zip(given, arrays, strict=True)]
        survey = Survey([self._f, *parts.statics], compiler_watches=compiler.watches_objects)
        signature = (source, backend.dtypes.default_float(), structure, *roles, *[(x.shape, x.dtype) for x in arrays])
        key, versions = (signature, *survey.marks), _versions(given)
        graph, watch = self._graphs.find(key), None
        if not survey.is_fixed() or (graph is not None and graph is not latest):
            pattern = None
        elif graph is None or pattern is None:
            pattern = Pattern(structure, parts, xp, compiler)
        if graph is not None:
            self._latest = graph, pattern
            outcome, outputs = graph.run(*arrays)
        else:
            check_arguments(xp, (args, kwargs), parts.statics)
            self._recompilations.note(signature, survey, args, kwargs)
            watch = Watch(xp, [self._f, *parts.statics], survey)
            of_arrays = _traceable(self._f, structure, parts.statics, roles, arrays, source is not xp)
            with _may_need_values(parts):
                run = compiler.compile(of_arrays, arrays, CompilerOptions(*self._options, source is not xp))
                graph, (outcome, outputs) = _Graph(run, survey), run(*arrays)
            if watch.may_repeat(outcome.statics):
                self._latest = self._graphs.keep(key, graph), pattern

        if not outcome.writes and not outcome.refills:
            return outcome.replay([*given, *parts.containers, *outputs], versions)
        if _changes_what_is_shared(outcome, parts, survey):
            if watch is not None:
                watch.undo()
            return self._f(*args, **kwargs)
        return _replay_writes(graph, parts, arrays, versions, outcome, outputs)

    def _target(self, source: Namespace) -> Namespace:
        xp = source if self._backend is None else _namespace_named(self._backend)
        if source is not xp and source.__name__ != "xp_keras.numpy":
            raise TypeError(
                f"jit(backend={self._backend!r}) takes NumPy arrays, not those of {source.__name__}. Use to_numpy."
            )
        return xp
