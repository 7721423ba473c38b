"""Refusing what a function does to its surroundings, where it runs once and that would have to happen many times."""

import gc
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from numbers import Integral, Number
from random import Random, SystemRandom
from types import FrameType
from typing import Any, TypeVar

import numpy as np

from xp_keras._core.contents import ATOMS
from xp_keras._core.context import context
from xp_keras._core.dynamo import is_dynamo_tracing
from xp_keras._core.errors import TracingError
from xp_keras._core.libraries import is_sparse_object, library_of
from xp_keras._core.snapshots import Change, Snapshot, arrays_in
from xp_keras._core.transformations import Followed, Noted
from xp_keras._core.trees import Node, paths, spelled_path
from xp_keras._core.typing import Namespace

_Result = TypeVar("_Result")


def library_name(xp: Namespace) -> str:
    return xp.__name__.removeprefix("xp_keras.").partition(".")[0]


@contextmanager
def _noting_fresh_seeds(found: list[str]) -> Iterator[None]:
    """A generator that the function makes is seen nowhere else. Without a seed, NumPy asks the system for one."""

    def note(frame: FrameType, event: str, argument: Any) -> None:
        is_unseeded = frame.f_code is Random.seed.__code__ and frame.f_locals["a"] is None
        if is_unseeded or frame.f_code is SystemRandom.getrandbits.__code__:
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
    may_seed = not snapshot.mentioned.isdisjoint(("default_rng", "RandomState", "SeedSequence", "Generator", "Random"))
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


def _are_caches(changes: list[Change]) -> bool:
    """A flag on its own is there to make the first step differ."""
    return all([change.is_first for change in changes]) and any([type(change.value) is not bool for change in changes])


def without_effects(
    where: str, xp: Namespace, reads: Iterable[Any], run: Callable[[], _Result], why: str, *, may_initialise: bool
) -> _Result:
    """Return the result of `run`, unless it changed anything that the values which it `reads` lead to."""
    if is_dynamo_tracing():
        return run()
    snapshot = Snapshot([("an argument", value) for value in reads], library_name(xp))
    # A backend's own loops and maps repeat its draws and its assignments, or refuse them. Ours cannot.
    with xp._backend.tracing.noting_effects() if context.traces else nullcontext(Noted([], [])) as noted:
        result = tracing_once(where, xp, snapshot, run)
    if noted.draws:
        raise TracingError(
            f"{where}: the function calls {noted.draws[0]}, and would repeat the numbers of that one draw. "
            "Draw outside the function and pass the array, or use xp.random with a key."
        )
    route, changes = snapshot.written() or next(iter(noted.writes), None), snapshot.replaced()
    if route is None and not changes:
        return result
    if traced_among(xp, arrays_in(*[change.value for change in changes])):
        snapshot.restore()
    elif route is None and may_initialise and _are_caches(changes):
        raise Initialised
    raise TracingError(
        f"{where}: the function changes {route or changes[0].route}, which was made outside it, and {why}. Return "
        "what changes instead, as with xp.at(x)[i].set(v), or do that outside the function."
    )


def _holds_floats(value: Any) -> bool:
    marks = Snapshot([("", value)], "torch", follows_code=False, reads_large_arrays=False).marks
    return any([issubclass(kind, (Number, np.inexact)) and not issubclass(kind, Integral) for kind, _ in marks])


def check_holders(
    where: str, name: Any, node: Node, others: Iterable[tuple[int, Any]], *, with_floats: bool = False
) -> None:
    """Refuse the leaves that are no arrays, given with their places, if one holds data that would be overlooked."""
    for place, leaf in others:
        if type(leaf) in ATOMS or is_dynamo_tracing():
            continue
        if held := "arrays" if arrays_in(leaf) else "floats" if with_floats and _holds_floats(leaf) else None:
            way_out = "Use a dataclass or a dict, or make it one with xp_keras.tree.register"
            way_out = "Use its values and indices, or xp_keras.to_dense" if is_sparse_object(leaf) else way_out
            raise TypeError(
                f"{where}: {spelled_path(name, paths(node)[place])} is a {type(leaf).__name__} that holds {held}, "
                f"and is no container. {way_out}."
            )
