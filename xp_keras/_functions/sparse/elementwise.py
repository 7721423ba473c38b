"""Elementwise functions of sparse arrays."""

from typing import Any

from xp_keras._core.shapes import shape_of
from xp_keras._core.sparse import Entries
from xp_keras._core.typing import Kernel, Namespace
from xp_keras._functions.sparse.entries import (
    aligned,
    at_entries,
    broadcast,
    build,
    by_backend,
    dense_of,
    distinct,
    in_dtype,
    is_sparse,
    joined,
    only,
    read,
)
from xp_keras._operands.dtypes import SCALAR_RANK
from xp_keras._operands.promotion import arrays_and_scalars

KEEP_ZERO = (
    "abs negative positive sign sqrt square sin tan sinh tanh asin atan asinh atanh expm1 log1p "
    "ceil floor round trunc real imag conj isnan isinf signbit cbrt deg2rad rad2deg fabs isneginf isposinf"
).split()
DENSE_BY_NATURE = (
    "acos acosh atan2 cos cosh exp log log2 log10 logaddexp reciprocal pow hypot copysign nextafter clip isfinite "
    "floor_divide remainder equal not_equal less less_equal greater greater_equal "
    "logical_and logical_or logical_xor logical_not "
    "bitwise_and bitwise_or bitwise_xor bitwise_invert bitwise_left_shift bitwise_right_shift "
    "angle divide_no_nan float_power fmod fmax fmin gcd lcm heaviside ldexp nan_to_num isclose isreal "
    "exp2 logaddexp2 sinc i0 erf erfc expit logit gammaln ndtr xlogy "
    "erfinv ndtri log_ndtr digamma psi betaln log_expit xlog1py entr rel_entr"
).split()


def on_stored_values(x: Any, /, *args: Any, xp: Namespace, dense: Kernel, **kwargs: Any) -> Any:
    entries = distinct(xp, read(xp, x))
    return build(xp, entries._replace(values=dense(entries.values, *args, **kwargs)))


def on_all_elements(*args: Any, xp: Namespace, dense: Kernel, **kwargs: Any) -> Any:
    def as_dense(x: Any) -> Any:
        return dense_of(xp, x) if is_sparse(xp, x) else x

    return dense(*map(as_dense, args), **{name: as_dense(value) for name, value in kwargs.items()})


def _pair(xp: Namespace, x1: Any, x2: Any) -> tuple[Entries, Entries]:
    """Return the entries of two sparse arrays in their common shape and dtype."""
    first, second = read(xp, x1), read(xp, x2)
    dtype = xp.result_type(first.values, second.values)
    first, second = in_dtype(xp, first, dtype), in_dtype(xp, second, dtype)
    return broadcast(xp, first, second.shape), broadcast(xp, second, first.shape)


def _chained(xp: Namespace, first: Entries, second: Entries, function: Kernel) -> Entries:
    """Add or subtract. Entries with the same indices add up by themselves."""
    return joined(xp, [first, second._replace(values=function(False, second.values))], first.shape)


def _on_either(xp: Namespace, first: Entries, second: Entries, function: Kernel) -> Entries:
    first, second = aligned(xp, first, second)
    return first._replace(values=function(first.values, second.values))


def _on_both(xp: Namespace, first: Entries, second: Entries, function: Kernel) -> Entries:
    first, second, stores = aligned(xp, first, second, count_both=True)
    in_both = stores.values == 2
    # An infinity that meets no entry would otherwise put NaN into the gradient.
    factors = [xp.where(in_both, each.values, False) for each in (first, second)]
    return only(xp, first._replace(values=function(*factors)), in_both)


def _binary(name: str, combine: Kernel, with_dense: Kernel) -> Kernel:
    def body(x1: Any, x2: Any, /, *, xp: Namespace, dense: Kernel) -> Any:
        if not (is_sparse(xp, x1) and is_sparse(xp, x2)):
            return with_dense(x1, x2, xp=xp, dense=dense)
        result = by_backend(xp, name, x1, x2)
        return build(xp, combine(xp, *_pair(xp, x1, x2), dense)) if result is None else result

    return body


def _scaled(xp: Namespace, x: Any, other: Any, function: Kernel) -> Any:
    """Apply `function` to the stored values and to what a dense array or a scalar holds at their places."""
    (other,) = arrays_and_scalars(xp, [other])
    entries = distinct(xp, read(xp, x))
    if type(other) not in SCALAR_RANK:
        entries = broadcast(xp, entries, shape_of(xp, other))
        other = at_entries(xp, other, entries)
    return build(xp, entries._replace(values=function(entries.values, other)))


def _times_dense(x1: Any, x2: Any, /, *, xp: Namespace, dense: Kernel) -> Any:
    return _scaled(xp, x1, x2, dense) if is_sparse(xp, x1) else _scaled(xp, x2, x1, dense)


def divide(x1: Any, x2: Any, /, *, xp: Namespace, dense: Kernel) -> Any:
    return on_all_elements(x1, x2, xp=xp, dense=dense) if is_sparse(xp, x2) else _scaled(xp, x1, x2, dense)


BODIES: dict[str, Kernel] = {
    **dict.fromkeys(KEEP_ZERO, on_stored_values),
    **dict.fromkeys(DENSE_BY_NATURE, on_all_elements),
    **{name: _binary(name, _chained, on_all_elements) for name in ("add", "subtract")},
    **{name: _binary(name, _on_either, on_all_elements) for name in ("maximum", "minimum")},
    "multiply": _binary("multiply", _on_both, _times_dense),
    "divide": divide,
}
