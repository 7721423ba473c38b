"""Refusing what a function does to its surroundings, where it runs once and that would have to happen many times."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from random import SystemRandom
from types import FrameType
from typing import Any, TypeVar

from xp_keras._core.contents import ATOMS
from xp_keras._core.dynamo import is_dynamo_tracing
from xp_keras._core.errors import TracingError
from xp_keras._core.snapshots import Snapshot, holds_arrays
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


def without_draws(where: str, snapshot: Snapshot, run: Callable[[], _Result]) -> _Result:
    """Return the result of `run`, unless it drew from a generator of NumPy's or Python's."""
    before, drawn = snapshot.generator_states(), list[str]()
    with _noting_fresh_seeds(drawn) if snapshot.may_make_a_generator() and not sys.getprofile() else nullcontext():
        result = run()
    drawn += [name for name, state in snapshot.generator_states().items() if state != before[name]]
    if drawn:
        raise TracingError(
            f"{where}: the function draws from {drawn[0]}, and would repeat the numbers of that one draw. Draw "
            "outside the function and pass the array, or use xp.random with a key."
        )
    return result


def without_effects(where: str, xp: Namespace, reads: Iterable[Any], run: Callable[[], _Result], why: str) -> _Result:
    """Return the result of `run`, unless it changed anything that the values which it `reads` lead to."""
    if is_dynamo_tracing():
        return run()
    snapshot = Snapshot([("an argument", value) for value in reads], library_name(xp))
    result = without_draws(where, snapshot, run)
    if (route := snapshot.written() or snapshot.replaced()) is not None:
        snapshot.restore()
        raise TracingError(
            f"{where}: the function changes {route}, which was made outside it, and {why}. Return what changes "
            "instead, as with xp.at(x)[i].set(v), or do that outside the function."
        )
    return result


def check_holders(where: str, name: Any, node: Node, others: Iterable[tuple[int, Any]]) -> None:
    """Refuse the leaves that are no arrays, given with their places, if one holds arrays that would be overlooked."""
    for place, leaf in others:
        if type(leaf) not in ATOMS and not is_dynamo_tracing() and holds_arrays(leaf):
            raise TypeError(
                f"{where}: {spelled_path(name, paths(node)[place])} is a {type(leaf).__name__} that holds arrays, "
                "and is no container. Use a dataclass or a dict, or make it one with xp_keras.tree.register."
            )
