"""Compiling a generic function with whichever backend its arguments have."""

import functools
import importlib
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

from xp_keras._core.cache import BoundedCache
from xp_keras._core.trees import flatten, unflatten
from xp_keras._core.typing import Kernel
from xp_keras._dispatch import common_namespace, namespace_or_none

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")

_SIGNATURES_KEPT = 32


def jit(
    f: Callable[_Parameters, _Result], backend: str | None = None, narrow: bool = False
) -> Callable[_Parameters, _Result]:
    """Return `f` compiled by its arguments' backend, once for each of their shapes and dtypes. NumPy just calls it.

    With `backend="openvino"`, NumPy arrays go through OpenVINO and come back as NumPy arrays; `narrow=True`
    lets it compute 64-bit dtypes in 32 bits. Arrays may be nested in tuples, lists and dicts. All other
    values are static, and must be hashable.
    """
    if not callable(f):
        raise TypeError(f"jit() takes a function, not {type(f).__name__}.")
    if backend not in (None, "openvino"):
        raise ValueError(
            f"jit() takes backend=None or 'openvino', not {backend!r}. Other backends compile their own arrays."
        )
    cache: BoundedCache[Kernel] = BoundedCache(_SIGNATURES_KEPT)

    @functools.wraps(f)
    def compiled(*args: Any, **kwargs: Any) -> Any:
        given: list[Any] = []
        structure = flatten((args, kwargs), namespace_or_none, given)
        if not given:
            return f(*args, **kwargs)
        source = common_namespace(*given)
        xp = source if backend is None else importlib.import_module(f"xp_keras.{backend}")
        if source is not xp and source.__name__ != "xp_keras.numpy":
            raise TypeError(
                f"jit(backend={backend!r}) takes NumPy arrays, not those of {source.__name__}. Use to_numpy."
            )
        arrays = [xp.asarray(x) for x in given]
        if not xp._backend.can_compile(arrays):
            return f(*args, **kwargs)

        def of_arrays(*inputs: Any) -> Any:
            positional, named = unflatten(structure, inputs)
            return f(*positional, **named)

        key = (source, structure, *[(x.shape, x.dtype) for x in arrays])
        try:
            hash(key)
        except TypeError as cause:
            raise TypeError(
                f"jit() needs hashable static arguments, and got an {cause}. Pass an array or a tuple."
            ) from None
        return cache.get(key, lambda: xp._backend.compile(of_arrays, arrays, narrow=narrow, to_host=source is not xp))(
            *arrays
        )

    return compiled
