"""Ranges, running totals, weighted means and covariances."""

from typing import Any

from xp_keras import _primitives as prims
from xp_keras._core.declaration import public
from xp_keras._core.dtypes import COMPLEX, EXACT
from xp_keras._core.errors import by_either_name, error
from xp_keras._core.shapes import length_of, normalize_axes, other_axes, shape_of, size_of
from xp_keras._core.typing import Array, Axes, DType, Namespace
from xp_keras._derived.matrices import adjoint
from xp_keras._functions.standard.selections import divide_by_count
from xp_keras._operands.axes import flatten
from xp_keras._operands.checks import checked_shape, is_seen, lengths_clash, refuse_if
from xp_keras._operands.dtypes import name_of, real_dtype
from xp_keras._operands.lists import array_beside, as_array, as_separate_arrays, lists_to_arrays
from xp_keras._operands.promotion import at_least_default_float, cast, floating, promote, widen_half


@public("a")
def ptp(a: Array, axis: Axes = None, *, keepdims: bool = False, xp: Namespace) -> Array:
    """Return the range of the values, maximum minus minimum, along `axis`.

    NaN propagates. Integers keep their dtype, so a wide range can wrap, as in NumPy.

    >>> xp.ptp(xp.asarray([4, 9, 2])).item()
    7
    """
    a = as_array(xp, a)
    return xp.subtract(xp.max(a, axis, keepdims=keepdims), xp.min(a, axis, keepdims=keepdims))


def _scanned(xp: Namespace, a: Array, axis: int | None, dtype: DType) -> Array:
    a = as_array(xp, a, dtype)
    return flatten(xp, a) if axis is None else a


@public("a")
def cumsum(a: Array, axis: int | None = None, dtype: DType = None, *, xp: Namespace) -> Array:
    """Return the running totals along `axis`, or of the flattened array.

    >>> xp.cumsum(xp.asarray([[1, 2], [3, 4]])).tolist()
    [1, 3, 6, 10]
    """
    return xp.cumulative_sum(_scanned(xp, a, axis, dtype), axis=axis, dtype=dtype)


@public("a")
def cumprod(a: Array, axis: int | None = None, dtype: DType = None, *, xp: Namespace) -> Array:
    """Return the running products along `axis`, or of the flattened array.

    >>> xp.cumprod(xp.asarray([[1, 2], [3, 4]])).tolist()
    [1, 2, 6, 24]
    """
    return xp.cumulative_prod(_scanned(xp, a, axis, dtype), axis=axis, dtype=dtype)


def aligned_weights(xp: Namespace, a: Array, weights: Array, axis: Axes) -> Array:
    """Return `weights`, which have the shape of `a` or of its `axis`, in a shape that broadcasts with `a`."""
    own, shape = checked_shape(xp, weights), checked_shape(xp, a)
    if not lengths_clash(xp, own, shape):
        return weights
    if axis is None:
        raise error(TypeError, "axis is required when the weights and the array differ in shape.")
    axes = normalize_axes(axis, a.ndim)
    if lengths_clash(xp, own, [shape[each] for each in axes]):
        raise error(ValueError, f"weights of shape {tuple(weights.shape)} do not fit axis {axis} of {tuple(a.shape)}.")
    in_order = xp.permute_dims(weights, sorted(range(len(axes)), key=lambda place: axes[place]))
    return xp.expand_dims(in_order, other_axes(axes, a.ndim))


@prims.weighted_mean.generic_body
def _weighted_mean(x: Array, weights: Array, *, axes: tuple[int, ...], keepdims: bool, xp: Namespace) -> Any:
    """Return the mean, and the sum of the weights."""
    scale = xp.sum(weights, axes, keepdims=keepdims)
    return xp.divide(xp.sum(x * weights, axes, keepdims=keepdims), scale), scale


@public("a", apart="weights")
def average(
    a: Array, axis: Axes = None, weights: Array = None, returned: bool = False, *, keepdims: bool = False, xp: Namespace
) -> Any:
    """Return the weighted mean along `axis`, and with `returned` the sum of the weights too.

    >>> xp.average(xp.asarray([1.0, 5.0]), weights=xp.asarray([3.0, 1.0])).item()
    2.0
    """
    if weights is None:
        a = as_array(xp, a)
        mean = xp.mean(a, axis, keepdims=keepdims)
        scale = array_beside(xp, size_of(xp, a, normalize_axes(axis, a.ndim)), mean, mean.dtype)
    else:
        a, weights = as_separate_arrays(xp, a, weights)
        a, weights = promote(xp, at_least_default_float(xp, a, weights) if name_of(xp, a) in EXACT else a, weights)
        wide = widen_half(xp, a), widen_half(xp, aligned_weights(xp, a, weights, axis))
        mean, scale = prims.weighted_mean(xp, *wide, axes=normalize_axes(axis, a.ndim), keepdims=bool(keepdims))
        if is_seen(xp, scale == 0):
            raise error(ZeroDivisionError, "Weights sum to zero, so there is no mean.")
        mean = cast(xp, mean, a.dtype)
    return (mean, xp.copy(xp.broadcast_to(cast(xp, scale, mean.dtype), shape_of(xp, mean)))) if returned else mean


def _variables(xp: Namespace, m: Array, y: Array, rowvar: bool, dtype: DType) -> Array:
    """Return the data with a variable in each row."""
    parts = promote(xp, *lists_to_arrays(xp, m, *[] if y is None else [y], dtype=dtype))
    if y is not None and any(part.ndim > 2 for part in parts):
        raise error(ValueError, "with y, the data must have at most two dimensions. Join the variables with concat.")
    rows = [xp.atleast_2d(part) for part in parts]
    if not rowvar:
        # NumPy leaves a vector, and a second argument with one row, as they are.
        is_row = [parts[0].ndim == 1, *[part.shape[0] == 1 for part in rows[1:]]]
        rows = [part if stays else xp.matrix_transpose(part) for part, stays in zip(rows, is_row, strict=True)]
    data = xp.concat(rows) if len(rows) > 1 else rows[0]
    return at_least_default_float(xp, data) if dtype is None else floating(xp, xp.astype(data, dtype, copy=False))


class _BadWeightsError(RuntimeError, ValueError):
    """NumPy raises the first, and array-api-extra the second."""


def _observation_weights(xp: Namespace, weights: Any, data: Array, what: str) -> Array:
    if weights is None:
        return None
    weights = array_beside(xp, weights, data, real_dtype(xp, data))
    if what == "fweights" and is_seen(xp, weights != xp.round(weights)):
        raise error(TypeError, "fweights must be whole numbers.")
    if lengths_clash(xp, checked_shape(xp, weights), checked_shape(xp, data)[-1:]):
        raise error(
            _BadWeightsError, f"{what} must be a vector with one entry for each of the {data.shape[-1]} observations."
        )
    if is_seen(xp, weights < 0):
        raise error(ValueError, f"{what} must not be negative.")
    return weights


@public("m", apart="y aweights", indices="fweights")
def cov(
    m: Array,
    y: Array = None,
    rowvar: bool = True,
    bias: bool = False,
    ddof: int | None = None,
    fweights: Array = None,
    aweights: Array = None,
    *,
    axis: int | None = None,
    correction: float | None = None,
    dtype: DType = None,
    xp: Namespace,
) -> Array:
    """Return the covariance matrix of variables that are rows, or columns without `rowvar`.

    As in array-api-extra, `m` may be a stack, `axis` hold the observations, and `correction` be any real `ddof`.

    >>> xp.cov(xp.asarray([[0.0, 2.0], [4.0, 0.0]])).tolist()
    [[2.0, -4.0], [-4.0, 8.0]]
    """
    if ddof is not None and ddof != int(ddof):
        raise error(ValueError, "ddof must be an integer.")
    lost = by_either_name("ddof", ddof, None, "correction", correction)
    lost = int(not bias) if lost is None else lost if correction is not None else int(lost)
    if axis is not None:
        if y is not None or not rowvar:
            raise error(TypeError, "axis goes with neither y nor rowvar. Join the variables with concat.")
        m = xp.moveaxis(xp.atleast_1d(as_array(xp, m, dtype)), axis, -1)
    given = _variables(xp, m, y, rowvar, dtype)
    data = widen_half(xp, given)
    counts, trust = (
        _observation_weights(xp, fweights, data, "fweights"),
        _observation_weights(xp, aweights, data, "aweights"),
    )
    weights = trust if counts is None else counts if trust is None else counts * trust
    centred = xp.subtract(data, xp.average(data, -1, weights, keepdims=True))
    total = (
        array_beside(xp, length_of(xp, data, -1), data, real_dtype(xp, data)) if weights is None else xp.sum(weights)
    )
    freedom = total - (lost if trust is None else lost * xp.sum(weights * trust) / total)
    products = xp.matmul(centred, adjoint(xp, centred if weights is None else xp.multiply(centred, weights)))
    result = cast(xp, divide_by_count(xp, products, xp.maximum(freedom, 0.0)), given.dtype)
    if (variables := checked_shape(xp, result)[-1]) is not None and result.shape[-1] is None:
        refuse_if(xp, variables == 1, ValueError, "the result for one variable has fewer axes than a model's.")
    return xp.reshape(result, shape_of(xp, result)[:-2]) if result.shape[-1] == 1 else result


@public("x", apart="y")
def corrcoef(x: Array, y: Array = None, rowvar: bool = True, *, dtype: DType = None, xp: Namespace) -> Array:
    """Return the matrix of Pearson's correlation coefficients.

    >>> round(xp.corrcoef(xp.asarray([0.0, 2.0]), xp.asarray([4.0, 0.0]))[0, 1].item(), 4)
    -1.0
    """
    if xp.ndim(x) > 2:
        raise error(ValueError, "the data must have at most two dimensions.")
    covariance = xp.cov(x, y, rowvar, dtype=dtype)
    if covariance.ndim == 0:
        return xp.divide(covariance, covariance)
    spread = xp.sqrt(xp.real(xp.linalg.diagonal(covariance)))

    def normalised(part: Array) -> Array:
        return xp.clip(part / xp.expand_dims(spread, 1) / spread, -1, 1)

    if name_of(xp, covariance) in COMPLEX:
        return prims.complex(xp, normalised(xp.real(covariance)), normalised(xp.imag(covariance)))
    return normalised(covariance)
