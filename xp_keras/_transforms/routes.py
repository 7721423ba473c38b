"""Which machinery differentiates or maps: the backend's own where it has any, and else our tracers."""

from collections.abc import Sequence
from typing import Any

from xp_keras._core.context import changed
from xp_keras._core.effects import library_name
from xp_keras._core.errors import TracingError
from xp_keras._core.snapshots import Snapshot
from xp_keras._core.transformations import Arrays, ForeignFunctionError, NeedsTracers, Split
from xp_keras._tracers.namespace import followed_namespace
from xp_keras._transforms.calls import Call


def transformed(call: Call, how: str, reads: Sequence[Any], function: Split, inputs: Arrays) -> Any:
    """Run the method `how` of a `Transformations`. `reads` has the user's function, and its other arguments."""
    own = call.xp._backend.transformations
    if getattr(own, how) is None:
        return getattr(followed_namespace(call.xp)._backend.transformations, how)(function, inputs)
    if not own.may_need_tracers():
        return getattr(own, how)(function, inputs)
    signals: list[NeedsTracers] = []
    before = Snapshot([("an argument", x) for x in reads], library_name(call.xp), reads_large_arrays=False)
    try:
        with changed(signals=signals):
            results = getattr(own, how)(function, inputs)
    except (Exception, NeedsTracers):
        if not signals:
            raise
    # Even a bare `except:` in the function cannot swallow the signal, nor turn it into another error.
    if not signals:
        return results
    before.restore()
    return _again(call, how, reads, function, inputs, signals[0])


def _again(call: Call, how: str, reads: Sequence[Any], function: Split, inputs: Arrays, signal: NeedsTracers) -> Any:
    before = Snapshot([("an argument", x) for x in reads], library_name(call.xp))
    try:
        with call.xp._backend.tracing.noting_effects() as noted:
            results = getattr(followed_namespace(call.xp)._backend.transformations, how)(function, inputs)
    except (ForeignFunctionError, AttributeError):
        if signal.__cause__ is None:
            raise
        # Only the backend could have run this function, so its own complaint is the one that helps.
        raise signal.__cause__ from None
    if (route := before.written() or next(iter(noted.writes), None)) is not None:
        problem = f"the function had to run twice, since {signal}, and so changed {route} twice"
        raise call.error(TracingError, f"{problem}. Change that outside the function.")
    return results
