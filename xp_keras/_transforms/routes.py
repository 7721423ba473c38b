"""Which machinery differentiates or maps: the backend's own where it has any, and else our tracers."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from xp_keras._core.context import changed
from xp_keras._core.dynamo import traced_whole_or_not
from xp_keras._core.effects import library_name
from xp_keras._core.errors import TracingError
from xp_keras._core.snapshots import Snapshot
from xp_keras._core.transformations import ForeignFunctionError, NeedsTracers
from xp_keras._tracers.namespace import followed_namespace
from xp_keras._transforms.calls import Call
from xp_keras._transforms.constants import in_the_array_class

_Result = TypeVar("_Result")


def snapshot_of(call: Call, reads: Sequence[Any], **options: bool) -> Snapshot:
    return Snapshot([("an argument", x) for x in reads], library_name(call.xp), **options)


# Autograd would not find the way from a compiled piece to an intermediate result of the piece before.
@traced_whole_or_not
def transformed(call: Call, needs: str, reads: Sequence[Any], run: Callable[[Any], _Result]) -> _Result:
    """Call `run` with a `Transformations` that has the methods it `needs`.

    `reads` has the user's function, and its other arguments.
    """
    own = call.xp._backend.transformations
    if hasattr(call.xp, "_base") or any([getattr(own, name) is None for name in needs.split()]):
        xp = followed_namespace(call.xp)
        if xp._base._backend.arrays.defers_operators:
            return run(xp._backend.transformations)
        with in_the_array_class(xp, snapshot_of(call, reads, reads_large_arrays=False)):
            return run(xp._backend.transformations)
    if not own.may_need_tracers():
        return run(own)
    before = snapshot_of(call, reads, reads_large_arrays=False)
    results, signal = attempted(lambda: run(own))
    if signal is None:
        return results  # type: ignore[no-any-return]
    before.restore()
    return again(call, reads, run, signal)


def attempted(run: Callable[[], Any]) -> tuple[Any, NeedsTracers | None]:
    """Even a bare `except:` in the user's function cannot swallow the signal, nor turn it into another error."""
    signals: list[NeedsTracers] = []
    try:
        with changed(signals=signals):
            results = run()
    except (Exception, NeedsTracers):
        if not signals:
            raise
    return (None, signals[0]) if signals else (results, None)


def again(call: Call, reads: Sequence[Any], run: Callable[[Any], _Result], signal: NeedsTracers) -> _Result:
    before = snapshot_of(call, reads)
    try:
        with call.xp._backend.tracing.noting_effects() as noted:
            results = run(followed_namespace(call.xp)._backend.transformations)
    except (ForeignFunctionError, AttributeError):
        if signal.__cause__ is None:
            raise
        # Only the backend could have run this function, so its own complaint is the one that helps.
        raise signal.__cause__ from None
    if (route := before.written() or next(iter(noted.writes), None)) is not None:
        problem = f"the function had to run twice, since {signal}, and so changed {route} twice"
        raise call.error(TracingError, f"{problem}. Change that outside the function.")
    return results
