"""Shortcuts: the commonest calls go straight to the library, and all others to the general function.

A shortcut returns None for a call that it does not cover. If the library raises, the general function
runs too, and raises the usual error. So a shortcut need only be right whenever it returns an array.
"""

import functools
from collections.abc import Callable, Mapping
from typing import Any

from xp_keras._core.backend import ARITHMETIC_AND_COMPARISONS
from xp_keras._core.typing import Array, Kernel, Namespace

_UNARY = frozenset("cos exp expm1 isfinite isinf isnan log log1p negative sin sqrt tanh".split())
_BINARY = ARITHMETIC_AND_COMPARISONS | {"maximum", "minimum"}


def _unary(general: Kernel, array_type: Any, kernels: Mapping[Any, Kernel], layout: Any) -> Kernel:
    def function(x: Array, /) -> Array:
        if (
            type(x) is array_type
            and (layout is None or x.layout is layout)
            and (kernel := kernels.get(x.dtype)) is not None
        ):
            return kernel(x)
        return general(x)

    return function


def _binary(
    general: Kernel, array_type: Any, kernels: Mapping[Any, Kernel], with_scalar: Mapping[Any, Kernel], layout: Any
) -> Kernel:
    def function(x1: Any, x2: Any, /) -> Array:
        if type(x1) is array_type and (layout is None or x1.layout is layout):
            dtype = x1.dtype
            try:
                if (
                    type(x2) is array_type
                    and x2.dtype is dtype
                    and dtype in kernels
                    and (layout is None or x2.layout is layout)
                ):
                    return kernels[dtype](x1, x2)
                if (type(x2) is float or (type(x2) is int and -(2**24) <= x2 <= 2**24)) and dtype in with_scalar:
                    return with_scalar[dtype](x1, x2)
            except Exception:
                pass
        return general(x1, x2)

    return function


def _trying(general: Kernel, shortcut: Kernel, is_compiling: Callable[[], bool]) -> Kernel:
    def function(*args: Any, **kwargs: Any) -> Any:
        try:
            result = None if is_compiling() else shortcut(*args, **kwargs)
        except Exception:
            result = None
        return general(*args, **kwargs) if result is None else result

    return function


def with_shortcut(
    xp: Namespace,
    name: str,
    general: Kernel,
    shortcuts: Mapping[str, Kernel],
    is_compiling: Callable[[], bool] = bool,
    layout: Any = None,
) -> Kernel:
    """Return the public function `name`, behind its shortcut if it has one.

    A compiler cannot catch a shortcut's errors. Where sparse arrays have the usual type, `layout` is that of the dense.
    """
    if name in _UNARY:
        function = _unary(general, xp._backend.array_type, xp._direct[name], layout)
    elif name in _BINARY:
        function = _binary(general, xp._backend.array_type, xp._direct[name], xp._with_scalar[name], layout)
    elif name in shortcuts and general.__module__ == xp.__name__:
        function = _trying(general, shortcuts[name], is_compiling)
    else:
        return general
    function.__code__ = function.__code__.replace(co_name=name)
    return functools.wraps(general)(function)
