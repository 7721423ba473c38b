"""Which machinery differentiates or maps: the backend's own where it has any, and else our tracers."""

from collections.abc import Sequence
from typing import Any

from xp_keras._core.context import changed
from xp_keras._core.effects import without_effects
from xp_keras._core.transformations import Arrays, ForeignFunctionError, NeedsTracers, Split
from xp_keras._core.typing import Array, Kernel
from xp_keras._tracers.namespace import followed_namespace
from xp_keras._transforms.calls import Call


def transformed(call: Call, how: str, f: Kernel, function: Split, inputs: Arrays) -> Sequence[Sequence[Array]]:
    """Run the method `how` of a `Transformations` on `function`, which calls the user's `f`."""
    own = getattr(call.xp._backend.transformations, how)
    if hasattr(call.xp, "_base"):
        return own(function, inputs)  # type: ignore[no-any-return]
    signals: list[NeedsTracers] = []
    if own is not None:
        try:
            with changed(signals=signals):
                results: Any = own(function, inputs)
        except BaseException as failure:
            # Even a bare `except:` in `f` cannot swallow the signal, nor turn it into another error.
            if not signals or not isinstance(failure, (Exception, NeedsTracers)):
                raise
        if not signals:
            return results  # type: ignore[no-any-return]
    ours = getattr(followed_namespace(call.xp)._backend.transformations, how)
    if not signals:
        return ours(function, inputs)  # type: ignore[no-any-return]
    why = f"has to run a second time, since {signals[0]}"
    try:
        return without_effects(call.where, call.xp, [f], lambda: ours(function, inputs), why)  # type: ignore[no-any-return]
    except (ForeignFunctionError, AttributeError):
        if signals[0].__cause__ is None:
            raise
        # Only the backend could have run this function, so its own complaint is the one that helps.
        raise signals[0].__cause__ from None
