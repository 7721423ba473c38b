"""All that shared code knows of Dynamo, which reads our Python under a user's own `torch.compile`."""

import sys
from collections.abc import Callable
from typing import Any, TypeVar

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


def call_in_python(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Keep Dynamo from the function and from all that it calls, also where it has given up on the caller."""
    hidden = sys.modules["torch"].compiler.disable(function) if "torch._dynamo" in sys.modules else function
    return hidden(*args, **kwargs)


def outside_dynamo(function: _Function) -> _Function:
    """End Dynamo's graph at a function, as it would unroll a loop."""

    return traced_as(lambda *args, **kwargs: call_in_python(function, *args, **kwargs))(function)
