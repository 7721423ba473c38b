"""Applying a Python function where a mask holds, or once there are values.

The function must get the arrays that the user's namespace returns, so these bodies call no primitive.
"""

import importlib
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from xp_keras._core.declaration import public
from xp_keras._core.dynamo import outside_dynamo
from xp_keras._core.errors import error
from xp_keras._core.shapes import broadcast_lengths, is_known, shape_of
from xp_keras._core.transformations import Arrays, lost_gradient, uncompilable
from xp_keras._core.typing import Array, DType, Namespace, Shape
from xp_keras._operands.checks import has_values_now
from xp_keras._operands.dtypes import as_dtype, python_scalar
from xp_keras._operands.lists import as_array


def if_any(xp: Namespace, mask: Array, then: Callable[[], Array], otherwise: Callable[[], Array]) -> Array:
    """Branch to a function of the user's. In a trace `cond` refuses its effects, which would always take place."""
    holds = xp.any(mask)
    if xp._backend.tracing.is_concrete(holds):
        return then() if holds else otherwise()
    return importlib.import_module("xp_keras").cond(holds, then, otherwise)


def _guarded(xp: Namespace, mask: Array, function: Callable[..., Any], stand_ins: Arrays, operands: Arrays) -> Any:
    """With no element chosen, the stand-in may lie outside the domain, and spoil the gradient of the closure."""
    probe = function(*stand_ins)
    if not xp.ndim(probe):
        return probe
    probe = xp.asarray(probe)
    if not getattr(probe, "_xp", xp)._backend.transformations.may_differentiate(probe):
        return function(*operands)
    return if_any(xp, mask, lambda: function(*operands), lambda: xp.zeros_like(mask, dtype=probe.dtype))


def _where_it_holds(xp: Namespace, mask: Array, function: Callable[..., Any], operands: Sequence[Array]) -> Any:
    """Return the function's values where the mask holds, and any others elsewhere."""
    shape, tracing = shape_of(xp, mask), xp._backend.tracing
    mask, flat = xp.ravel(mask), [xp.ravel(x) for x in operands]
    if tracing.is_concrete(mask) and not tracing.is_lazy(mask):
        positions = xp.flatnonzero(mask)
        values = function(*[xp.take(x, positions) for x in flat])
        if xp.ndim(values):
            values = xp.at(xp.zeros_like(mask, dtype=xp.result_type(values)))[positions].set(values)
    else:
        # The other elements get the first chosen one, or 1, so that they can neither fail nor spoil a gradient.
        first = xp.argmax(xp.pad(mask, (0, 1), constant_values=True), keepdims=True)
        stand_ins = [xp.take(xp.pad(xp.stop_gradient(x), (0, 1), constant_values=True), first) for x in flat]
        values = _guarded(
            xp, mask, function, stand_ins, [xp.where(mask, *pair) for pair in zip(flat, stand_ins, strict=True)]
        )
    return xp.reshape(values, shape) if xp.ndim(values) else values


@public(mask="cond")
def apply_where(
    cond: Array,
    args: Array | tuple[Array, ...],
    f1: Callable[..., Any],
    f2: Callable[..., Any] | None = None,
    /,
    *,
    fill_value: Any = None,
    kwargs: Mapping[str, Array] | None = None,
    xp: Namespace,
) -> Array:
    """Return `f1(*args, **kwargs)` where `cond` holds, and elsewhere `f2` of the same, or `fill_value`.

    The arrays broadcast, and the functions must work element by element. Unlike with `where`, each gets only
    its own elements, as vectors, so the others cause no NaN in a gradient. In a trace, a stand-in takes their places.

    >>> x = xp.asarray([0.0, 4.0])
    >>> xp.apply_where(x != 0, x, lambda v: 1 / v, fill_value=7).tolist()
    [7.0, 0.25]
    """
    if (f2 is None) == (fill_value is None):
        raise error(TypeError, "give exactly one of f2 and fill_value.")
    given, named = args if isinstance(args, tuple) else (args,), dict(kwargs or {})
    mask, *operands = xp.broadcast_arrays(*[xp.asarray(x) for x in (cond, *given, *named.values())])
    xp, mask = getattr(mask, "_xp", xp), xp.astype(mask, xp.bool, copy=False)

    def by_position(function: Callable[..., Any]) -> Callable[..., Any]:
        return lambda *all: function(*all[: len(given)], **dict(zip(named, all[len(given) :], strict=True)))

    chosen = _where_it_holds(xp, mask, by_position(f1), operands)
    others = fill_value if f2 is None else _where_it_holds(xp, xp.logical_not(mask), by_position(f2), operands)
    return xp.where(mask, chosen, others)


def _declared(xp: Namespace, args: Sequence[Any], shapes: Sequence[Shape], dtype: Any, is_one: bool) -> list[DType]:
    """Return the dtype of each result."""
    if dtype is None:
        return [xp.result_type(*[x for x in args if x is not None])] * len(shapes)
    if is_one == isinstance(dtype, Sequence) and not isinstance(dtype, str):
        problem = "a single shape but multiple dtypes" if is_one else "multiple shapes but only one dtype"
        raise error(ValueError, f"it got {problem}. Give a dtype for each shape.")
    dtypes = [dtype] if is_one or isinstance(dtype, str) else dtype
    if len(dtypes) != len(shapes):
        raise error(ValueError, f"it got {len(shapes)} shapes and {len(dtypes)} dtypes. Give a dtype for each shape.")
    return [as_dtype(xp, each) for each in dtypes]


def _later(xp: Namespace, run: Callable[..., list[Any]], arrays: list[Array], types: list[tuple[Shape, DType]]) -> Any:
    """Return the results of `run` for arrays that have no values yet."""
    backend, names = xp._backend, xp._backend.dtypes.names

    def checked(eager: Namespace, *values: Array) -> list[Array]:
        results = [eager.asarray(x) for x in run(eager, *map(eager.asarray, values))]
        for x, (shape, dtype) in zip(results, types, strict=True):
            found = eager._backend.dtypes.names[x.dtype]
            fits = len(shape) == x.ndim and all(
                [one in (None, other) for one, other in zip(shape, x.shape, strict=True)]
            )
            if not fits or found != names[dtype]:
                raise ValueError(
                    f"lazy_apply() on {backend.title}: the function returned {found} of shape {tuple(x.shape)}, and "
                    f"not {names[dtype]} of shape {shape}. Pass its shape= and dtype=."
                )
        return results

    if not (backend.tracing.is_lazy(arrays[0]) or all([is_known(*shape) for shape, _ in types])):
        raise error(ValueError, "in a trace, each result's shape must be fully known. Pad it to a fixed length.")
    if any(map(backend.tracing.is_differentiated, arrays)):
        way_out = "Pass its arguments through xp.stop_gradient, or give it a rule with xp_keras.custom_vjp"
        raise uncompilable("in a trace, the function of lazy_apply has no gradient", way_out)
    results = backend.transformations.call_back(xp, checked, arrays, types)
    if results is None:
        way_out = "Call it outside the map or the model, or write the function with those of xp"
        raise uncompilable("the function of lazy_apply needs values, and no op here calls Python", way_out)
    return results


def _on_the_host(xp: Namespace, x: Array) -> Any:
    if xp._backend.tracing.is_differentiated(x):
        raise lost_gradient()
    return np.require(xp._backend.arrays.to_host(x), requirements="W")


@outside_dynamo
def _applied(
    xp: Namespace, func: Any, args: Sequence[Any], shape: Any, dtype: Any, as_numpy: bool, kwargs: dict[str, Any]
) -> Any:
    is_array = [x is not None and (hasattr(x, "dtype") or python_scalar(x) is None) for x in args]
    arrays = [as_array(xp, x) for x, is_one in zip(args, is_array, strict=True) if is_one]
    if not arrays:
        raise error(ValueError, "it needs at least one argument array. Call the function itself.")
    shape = (shape,) if type(shape) is int else shape
    is_one = shape is None or not any([isinstance(each, Sequence) for each in shape])
    shapes = [broadcast_lengths(*[x.shape for x in arrays])] if shape is None else [shape] if is_one else shape
    # To Dask, an unknown length is NaN.
    shapes = [tuple([None if type(length) is float else length for length in each]) for each in shapes]
    types = list(zip(shapes, _declared(xp, args, shapes, dtype, is_one), strict=True))

    def run(eager: Namespace, *values: Array) -> list[Any]:
        inputs = iter([_on_the_host(eager, x) for x in values] if as_numpy else values)
        found = func(*[next(inputs) if each else x for x, each in zip(args, is_array, strict=True)], **kwargs)
        return [found] if is_one else list(found)

    tracing, device = xp._backend.tracing, xp._backend.devices.beside(arrays[0])
    is_eager = not tracing.is_lazy(arrays[0]) and (has_values_now(xp) or all(map(tracing.is_concrete, arrays)))
    named = [x for x in map(xp._backend.arrays.adopt, kwargs.values()) if x is not None]
    if not is_eager and not all(map(tracing.is_concrete, named)):
        raise error(TypeError, "a keyword argument is a traced array, and would have no values. Pass it by position.")
    results = [xp.asarray(x, device=device) for x in (run(xp, *arrays) if is_eager else _later(xp, run, arrays, types))]
    return results[0] if is_one else tuple(results)


@public()
def lazy_apply(
    func: Callable[..., Any],
    *args: Any,
    shape: Any = None,
    dtype: Any = None,
    as_numpy: bool = False,
    _xp: Namespace,
    **kwargs: Any,
) -> Any:
    """Call `func(*args, **kwargs)`, which needs values, once the arrays among `args` have them.

    `shape` and `dtype` declare its result, or are sequences for several. By default they are those to which the
    arguments broadcast and promote. With `as_numpy`, it gets NumPy's arrays. It must have no side effects.

    JAX's transformations, `tf.function` and Dask call it back, and `torch.compile` breaks its graph there.
    Elsewhere `xp_keras.jit` runs the whole function uncompiled, and `vmap` and `export` raise.

    >>> xp.lazy_apply(lambda v: v[::-1].copy(), xp.asarray([1, 2]), as_numpy=True).tolist()
    [2, 1]
    """
    return _applied(_xp, func, args, shape, dtype, as_numpy, kwargs)
