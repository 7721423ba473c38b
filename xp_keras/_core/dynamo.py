"""All that shared code knows of Dynamo, which reads our Python under a user's own `torch.compile`."""

import functools
import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

_Function = TypeVar("_Function", bound=Callable[..., Any])


def traced_as(other: Callable[..., Any]) -> Callable[[_Function], _Function]:
    """Let Dynamo read `other` in place of a function. If it saw a cache, it would recompile whenever that grows."""

    def mark(function: _Function) -> _Function:
        function._torchdynamo_inline = other  # type: ignore[attr-defined]
        return function

    return mark


@traced_as(lambda: True)
def is_dynamo_tracing() -> bool:
    return False


def constant_to_dynamo(function: _Function) -> _Function:
    """Let Dynamo call a pure function of Python's numbers, and keep the result, where it could not read it."""
    function._dynamo_marked_constant = True  # type: ignore[attr-defined]
    return function


def outside_dynamo(function: _Function) -> _Function:
    """End Dynamo's graph at a function, as it would unroll a loop. It reads nothing that the function calls."""
    disabled: list[Callable[..., Any]] = []

    # Where Dynamo has given up on a caller it starts afresh in each callee, so a mark would not keep it out.
    @functools.wraps(function)
    def hidden(*args: Any, **kwargs: Any) -> Any:
        if not disabled and "torch._dynamo" in sys.modules:
            disabled.append(sys.modules["torch"].compiler.disable(function))
        return (disabled[0] if disabled else function)(*args, **kwargs)

    return cast("_Function", hidden)


def traced_whole_or_not(function: _Function) -> _Function:
    """If a function does not fit in one graph of Dynamo's, run it and its callees uncompiled, and not in pieces."""
    return traced_as(function)(outside_dynamo(function))
