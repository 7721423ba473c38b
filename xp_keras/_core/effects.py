"""Refusing what a function does to its surroundings, where it runs once and that would have to happen many times."""

import gc
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from random import SystemRandom
from types import FrameType
from typing import Any, TypeVar

from xp_keras._core.contents import ATOMS
from xp_keras._core.dynamo import is_dynamo_tracing
from xp_keras._core.errors import TracingError
from xp_keras._core.libraries import library_of
from xp_keras._core.snapshots import Snapshot, arrays_in
from xp_keras._core.transformations import Followed
from xp_keras._core.trees import Node, paths, spelled_path
from xp_keras._core.typing import Namespace

_Result = TypeVar("_Result")


def library_name(xp: Namespace) -> str:
    return xp.__name__.removeprefix("xp_keras.").partition(".")[0]


@contextmanager
def _noting_fresh_seeds(found: list[str]) -> Iterator[None]:
    """A generator that the function makes is seen nowhere else. Without a seed, NumPy asks the system for one."""

    def note(frame: FrameType, event: str, argument: Any) -> None:
        if frame.f_code is SystemRandom.getrandbits.__code__:
            found.append("a generator without a seed")

    sys.setprofile(note)
    try:
        yield
    finally:
        sys.setprofile(None)


def traced_among(xp: Namespace, arrays: Iterable[Any]) -> list[Any]:
    """Return those that have no values, which must not outlive their trace."""
    backend, found = xp._backend, []
    for x in arrays:
        is_sparse = backend.sparse is not None and backend.sparse.holds(x)
        if library_of(x) == library_name(xp) != "numpy" or isinstance(x, Followed):
            own = getattr(x, "_xp", xp) if isinstance(x, Followed) else getattr(xp, "_base", xp)
            if not is_sparse and not own._backend.tracing.is_concrete(own.asarray(x)):
                found.append(x)
    return found


def tracing_once(where: str, xp: Namespace, snapshot: Snapshot, run: Callable[[], _Result]) -> _Result:
    """Return the result of `run`, unless it drew from a generator of NumPy's or Python's."""
    drawn: list[str] = []
    may_seed = not snapshot.mentioned.isdisjoint(("default_rng", "RandomState", "SeedSequence", "Generator"))
    misses = [cache.cache_info().misses for cache in snapshot.caches]
    try:
        with _noting_fresh_seeds(drawn) if may_seed and not sys.getprofile() else nullcontext():
            result = run()
    finally:
        for cache, before in zip(snapshot.caches, misses, strict=True):
            if cache.cache_info().misses != before and traced_among(xp, arrays_in(*gc.get_referents(cache))):
                cache.cache_clear()
    if drawn := drawn + snapshot.drawn():
        raise TracingError(
            f"{where}: the function draws from {drawn[0]}, and would repeat the numbers of that one draw. Draw "
            "outside the function and pass the array, or use xp.random with a key."
        )
    return result


class Initialised(BaseException):
    """The function has set something for the first time. If a second run changes nothing, no later one would."""


def without_effects(
    where: str, xp: Namespace, reads: Iterable[Any], run: Callable[[], _Result], why: str, *, may_initialise: bool
) -> _Result:
    """Return the result of `run`, unless it changed anything that the values which it `reads` lead to."""
    if is_dynamo_tracing():
        return run()
    snapshot = Snapshot([("an argument", value) for value in reads], library_name(xp))
    result = tracing_once(where, xp, snapshot, run)
    route, changes = snapshot.written(), snapshot.replaced()
    if route is None and not changes:
        return result
    if traced_among(xp, arrays_in(*[change.value for change in changes])):
        snapshot.restore()
    elif route is None and may_initialise and all([change.is_first for change in changes]):
        raise Initialised
    raise TracingError(
        f"{where}: the function changes {route or changes[0].route}, which was made outside it, and {why}. Return "
        "what changes instead, as with xp.at(x)[i].set(v), or do that outside the function."
    )


def check_holders(where: str, name: Any, node: Node, others: Iterable[tuple[int, Any]]) -> None:
    """Refuse the leaves that are no arrays, given with their places, if one holds arrays that would be overlooked."""
    for place, leaf in others:
        if type(leaf) not in ATOMS and not is_dynamo_tracing() and arrays_in(leaf):
            raise TypeError(
                f"{where}: {spelled_path(name, paths(node)[place])} is a {type(leaf).__name__} that holds arrays, "
                "and is no container. Use a dataclass or a dict, or make it one with xp_keras.tree.register."
            )
