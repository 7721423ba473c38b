"""Applying a Python function to each element, or to each core slice, of broadcast arrays."""

import functools
import math
import re
from collections.abc import Callable, Collection, Sequence
from typing import Any

from xp_keras._core.declaration import public
from xp_keras._core.errors import error
from xp_keras._core.shapes import broadcast_lengths
from xp_keras._core.typing import Array, DType, Namespace
from xp_keras._functions.standard.manipulation import known_length
from xp_keras._operands.lists import as_separate_arrays

_Core = tuple[str, ...]
_ARGUMENT = r"\((?:\w+(?:,\w+)*)?\)"
_SIGNATURE = re.compile(rf"({_ARGUMENT}(?:,{_ARGUMENT})*)->({_ARGUMENT}(?:,{_ARGUMENT})*)")


def _read_signature(signature: str) -> list[list[_Core]]:
    """Return the names of the core axes of each input, and of each output."""
    match = _SIGNATURE.fullmatch("".join(signature.split()))
    if match is None:
        raise error(ValueError, f"{signature!r} is not a signature such as '(m,n),(n)->(m)'.")
    return [[tuple(re.findall(r"\w+", part)) for part in re.findall(_ARGUMENT, side)] for side in match.groups()]


def _record_lengths(x: Array, core: _Core, lengths: dict[str, int]) -> tuple[int, ...]:
    """Check the core axes of `x` against the `lengths` seen so far, and return its other lengths."""
    if x.ndim < len(core):
        raise error(ValueError, f"an array of shape {tuple(x.shape)} lacks the core axes {core}.")
    shape = [known_length(x, axis) for axis in range(x.ndim)]
    outer = x.ndim - len(core)
    for name, length in zip(core, shape[outer:], strict=True):
        if lengths.setdefault(name, length) != length:
            raise error(ValueError, f"core axis {name!r} has the lengths {lengths[name]} and {length}.")
    return tuple(shape[:outer])


def _loop(
    xp: Namespace, call: Callable[..., Any], arrays: list[Array], cores: list[list[_Core]] | None, otypes: Any
) -> Any:
    inputs, outputs = cores or ([()] * len(arrays), None)
    if len(inputs) != len(arrays):
        raise error(TypeError, f"the signature has {len(inputs)} inputs, but {len(arrays)} were given.")
    lengths: dict[str, int] = {}
    shape = broadcast_lengths(*[_record_lengths(x, core, lengths) for x, core in zip(arrays, inputs, strict=True)])
    tails = [[lengths[name] for name in core] for core in inputs]
    rows = [
        xp.unstack(xp.reshape(xp.broadcast_to(x, (*shape, *tail)), (math.prod(shape), *tail)))
        for x, tail in zip(arrays, tails, strict=True)
    ]
    device = xp._backend.devices.beside(arrays[0])
    results = [each if isinstance(each, tuple) else (each,) for each in map(call, *rows)]
    if not results and (otypes is None or any(name not in lengths for core in outputs or () for name in core)):
        raise error(ValueError, "empty input needs otypes, and outputs whose core axes are those of inputs.")
    outputs = outputs or [()] * len(results[0] if results else otypes)
    if any(len(each) != len(outputs) for each in results):
        raise error(ValueError, f"the function must return {len(outputs)} results.")
    stacks = []
    for place, core in enumerate(outputs):
        dtype = otypes[place] if otypes else xp.asarray(results[0][place]).dtype
        parts = [xp.asarray(each[place], dtype=dtype, device=device) for each in results]
        if any(_record_lengths(part, core, lengths) for part in parts):
            raise error(ValueError, f"a result has more axes than the core axes {core}. Pass a signature.")
        stacked = xp.stack(parts) if parts else xp.zeros(0, dtype=dtype, device=device)
        stacks.append(xp.reshape(stacked, (*shape, *[lengths[name] for name in core])))
    return stacks[0] if len(stacks) == 1 else tuple(stacks)


@public()
def vectorize(
    pyfunc: Callable[..., Any] | None = None,
    otypes: Sequence[DType] | None = None,
    doc: str | None = None,
    excluded: Collection[int | str] | None = None,
    *,
    signature: str | None = None,
    xp: Namespace,
) -> Callable[..., Any]:
    """Make a function of 0-d arrays, or of the core slices that `signature` names, broadcast over arrays.

    As in NumPy this is a Python loop, for convenience and not for speed.

    >>> xp.vectorize(xp.sum, signature="(n)->()")(xp.asarray([[1, 2], [3, 4]])).tolist()
    [3, 7]
    """
    if pyfunc is None:
        return functools.partial(xp.vectorize, otypes=otypes, doc=doc, excluded=excluded, signature=signature)
    if not callable(pyfunc):
        raise error(TypeError, "pyfunc must be callable.")
    cores = None if signature is None else _read_signature(signature)

    @functools.wraps(pyfunc)
    def vectorized(*args: Any, **kwargs: Any) -> Any:
        given: dict[Any, Any] = dict(enumerate(args)) | kwargs
        keys = [key for key in given if key not in (excluded or ())]

        def call(*elements: Array) -> Any:
            chosen = given | dict(zip(keys, elements, strict=True))
            return pyfunc(*[chosen[place] for place in range(len(args))], **{name: chosen[name] for name in kwargs})

        arrays = as_separate_arrays(xp, *[given[key] for key in keys])
        return _loop(xp, call, arrays, cores, otypes) if arrays else call()

    vectorized.__doc__ = doc or pyfunc.__doc__
    return vectorized
