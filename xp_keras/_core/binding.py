"""Tying a function that is written once to one namespace."""

from types import FunctionType
from typing import Any

from xp_keras._core.typing import Kernel


def with_defaults(function: Kernel, **defaults: Any) -> FunctionType:
    """Return a clone of `function` in which keyword-only parameters have these defaults.

    Unlike a closure or a `partial`, a clone adds no call and keeps its docstring.
    """
    assert isinstance(function, FunctionType)
    clone = FunctionType(
        function.__code__, function.__globals__, function.__name__, function.__defaults__, function.__closure__
    )
    clone.__kwdefaults__ = (function.__kwdefaults__ or {}) | defaults
    clone.__annotations__ = function.__annotations__
    clone.__doc__ = function.__doc__
    return clone
