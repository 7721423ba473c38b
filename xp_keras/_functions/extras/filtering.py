"""Recursive filters, a block of samples at a time.

Within a block the output is a matrix product of the input and of the state before it. The states of all blocks follow
by a scan that doubles its reach. In the filter's own coordinates that would square its sensitivity to rounding, so the
states are kept in a basis whose responses are orthonormal.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from xp_keras import _primitives as prims
from xp_keras._core.declaration import public
from xp_keras._core.dynamo import outside_dynamo
from xp_keras._core.errors import error
from xp_keras._core.host import host_namespace
from xp_keras._core.shapes import (
    broadcasts_to,
    is_empty,
    is_known,
    length_of,
    normalize_axis,
    replace_at,
    shape_of,
    size_of,
)
from xp_keras._core.typing import Array, Dim, Namespace
from xp_keras._derived.convolution import padded
from xp_keras._functions.standard.manipulation import known_length
from xp_keras._operands.axes import along, cut, flatten
from xp_keras._operands.cases import is_needed
from xp_keras._operands.checks import is_seen
from xp_keras._operands.creation import filled, iota
from xp_keras._operands.dtypes import can_use_float64, name_of
from xp_keras._operands.indexing.bounds import take_in_range
from xp_keras._operands.lists import array_beside, as_array, lists_to_arrays
from xp_keras._operands.promotion import cast, promote_floating, widen_half

_BLOCK = 64
#: Enough for 2**31 samples.
_MOST_DOUBLINGS = 25


class _Tables(NamedTuple):
    """Matrices to multiply rows by. A state is the delays of the transposed second direct form, in another basis."""

    input_to_output: Array
    state_to_output: Array
    input_to_state: Array
    delays_to_state: Array
    #: Across 1, 2, 4 and more blocks.
    state_to_state: Array


def _toeplitz(xp: Namespace, taps: Array, rows: int, columns: int) -> Array:
    """Return the matrix that convolves with the taps."""
    lags = along(xp, iota(xp, rows, taps), 0, 2) - iota(xp, columns, taps)
    return xp.where(
        (lags >= 0) & (lags < taps.shape[0]), take_in_range(xp, taps, xp.clip(lags, 0, taps.shape[0] - 1)), 0
    )


def _inverse_factor(xp: Namespace, x: Array, identity: Array) -> tuple[Array, Array]:
    """Return the triangle of a QR decomposition, and its inverse, which makes the columns orthonormal."""
    factor = xp.linalg.qr(x)[1]
    factor = xp.where((factor == 0) & (identity == 1), 1, factor)
    return factor, prims.solve_triangular(xp, factor, identity, lower=False, unit_diagonal=False)


def _for_all_blocks(xp: Namespace, basis: Array, step: Array, identity: Array, doublings: int) -> Array:
    """Make responses that are orthonormal over one block so over all, so that no power of the step is large."""
    for _ in range(doublings):
        sizes = xp.abs(step)
        growth = xp.max(xp.sum(sizes, axis=0)) * xp.max(xp.sum(sizes, axis=1))
        if not is_needed(xp, growth > 1):
            break
        # An unstable filter has no such basis.
        step = xp.where(growth < 2.0**40, step, 0)
        factor, inverse = _inverse_factor(xp, xp.concat([identity, step]), identity)
        basis, step = xp.matmul(basis, inverse), xp.matmul(xp.matmul(factor, step), xp.matmul(step, inverse))
    return basis


def _tables(xp: Namespace, b: Array, a: Array, block: int, doublings: int) -> _Tables:
    order = a.shape[0] - 1
    forward, back = (_toeplitz(xp, taps, block + order, block) for taps in (b, a))
    identity = xp.eye(block, order, dtype=a.dtype, device=xp._backend.devices.beside(a))

    def recursion(inputs: Array) -> Array:
        return prims.solve_triangular(xp, back[:block, :], inputs, lower=True, unit_diagonal=True)

    def in_basis(delays: Array) -> Array:
        return prims.solve_triangular(xp, basis, delays, lower=False, unit_diagonal=False)

    square = basis = identity[:order, :]
    if doublings:
        # Any basis gives the same filter. The first responses may be nearly parallel, so a second round follows.
        for _ in range(2):
            responses = xp.stop_gradient(recursion(xp.matmul(identity, basis)))
            basis = xp.matmul(basis, _inverse_factor(xp, responses, square)[1])
        step = xp.stop_gradient(in_basis(xp.matmul(-back[block:, :], recursion(xp.matmul(identity, basis)))))
        basis = _for_all_blocks(xp, basis, step, square, doublings)
    impulses, free = recursion(forward[:block, :]), recursion(xp.matmul(identity, basis))
    powers = [xp.matrix_transpose(in_basis(xp.matmul(-back[block:, :], free)))]
    while len(powers) < doublings:
        powers.append(xp.matmul(powers[-1], powers[-1]))
    entering = in_basis(forward[block:, :] - xp.matmul(back[block:, :], impulses))
    return _Tables._make([*map(xp.matrix_transpose, (impulses, free, entering, in_basis(square))), xp.stack(powers)])


def _normalized(xp: Namespace, b: Array, a: Array) -> tuple[Array, Array]:
    """Return vectors of one length, of which `a` starts with 1."""
    if b.ndim > 1 or a.ndim > 1 or is_empty(b) or is_empty(a):
        raise error(
            ValueError, f"b and a must be vectors with elements, not of shapes {tuple(b.shape)} and {tuple(a.shape)}."
        )
    b, a = flatten(xp, b), flatten(xp, a)
    if is_seen(xp, a[0] == 0):
        raise error(ValueError, "a[0] must not be 0.")
    length = max(known_length(b, 0), known_length(a, 0))
    return padded(xp, b / a[0], [(0, length - b.shape[0])]), padded(xp, a / a[0], [(0, length - a.shape[0])])


def _convolved(xp: Namespace, rows: Array, taps: Array) -> Array:
    """Return the whole convolution of each row."""
    order, ones = taps.shape[0] - 1, (1,)
    kernel = xp.flip(taps)[None, None, :]
    return prims.conv(xp, rows[:, None, :], kernel, strides=ones, padding=((order, order),), dilations=ones, groups=1)[
        :, 0, :
    ]


def _advanced(xp: Namespace, states: Array, step: Array) -> Array:
    """The long steps of an unstable filter overflow, but silence must stay silence."""
    if not is_needed(xp, ~xp.isfinite(step)):
        return xp.matmul(states, step)
    return xp.where(xp.all(states == 0, axis=-1, keepdims=True), 0, xp.matmul(states, step))


def _by_blocks(xp: Namespace, rows: Array, delays: Array, tables: _Tables) -> Array:
    (count, length), block = shape_of(xp, rows), tables.input_to_output.shape[0]
    with xp._backend.tracing.index_arithmetic():
        blocks = (length + block - 1) // block
        zeros = filled(xp, (count, blocks * block - length), 0, rows)
    inputs = xp.reshape(xp.concat([rows, zeros], axis=1), (count, blocks, block))
    first = xp.matmul(delays, tables.delays_to_state)[:, None, :]
    states = cut(xp, xp.concat([first, xp.matmul(inputs, tables.input_to_state)], axis=1), 1, 0, blocks)
    for turn in range(tables.state_to_state.shape[0]):
        if not is_known(blocks) or 2**turn < blocks:
            earlier = _advanced(xp, cut(xp, states, 1, 0, -(2**turn)), tables.state_to_state[turn, ...])
            states = xp.concat([cut(xp, states, 1, 0, 2**turn), cut(xp, states, 1, 2**turn) + earlier], axis=1)
    states = xp.reshape(states, (count, blocks, states.shape[2]))
    outputs = xp.matmul(inputs, tables.input_to_output) + xp.matmul(states, tables.state_to_output)
    return cut(xp, xp.reshape(outputs, (count, size_of(xp, outputs, (1, 2)))), 1, 0, length)


def _causally(xp: Namespace, rows: Array, delays: Array, tables: _Tables) -> Array:
    """A product would spread a sample that is not finite back over its block. It is to spoil only what follows."""
    is_spoilt = ~xp.isfinite(rows)
    if not is_needed(xp, is_spoilt):
        return _by_blocks(xp, rows, delays, tables)
    y = _by_blocks(xp, xp.where(is_spoilt, 0, rows), delays, tables)
    with xp._backend.tracing.index_arithmetic():
        length = length_of(xp, rows, 1)
        places = iota(xp, length, rows)
        first = prims.min(xp, xp.where(is_spoilt, places, length), axes=(1,), keepdims=True)
        is_before, is_first = places < first, places == first
    return xp.where(is_before, y, xp.where(is_first, rows * tables.input_to_output[0, 0], math.nan))


def _plan(length: Dim, order: int) -> tuple[int, int]:
    """Return the length of a block, and how often the scan doubles its reach."""
    block = max(min(length, _BLOCK) if is_known(length) else _BLOCK, order)
    return block, ((length - 1) // block).bit_length() if is_known(length) else _MOST_DOUBLINGS


@outside_dynamo
def _from_numbers(xp: Namespace, b: Any, a: Any, rows: Array, is_recursive: bool) -> list[Array]:
    """Python's numbers keep all their digits until the tables are made, since a narrow filter needs them."""
    host = host_namespace()
    with np.errstate(all="ignore"):
        b, a = _normalized(host, *promote_floating(host, np.asarray(b), np.asarray(a)))
        tables = _tables(host, b, a, *_plan(rows.shape[1], a.shape[0] - 1)) if is_recursive else ()
    name, device = name_of(xp, rows), xp._backend.devices.beside(rows)
    return [xp._backend.arrays.from_table(each.copy, name, device) for each in (b, a, *tables)]


def _from_arrays(xp: Namespace, b: Array, a: Array, rows: Array, is_recursive: bool) -> list[Array]:
    wide = xp.result_type(rows.dtype, xp.float64) if can_use_float64(xp, rows) else rows.dtype
    b, a = _normalized(xp, array_beside(xp, b, rows, wide), array_beside(xp, a, rows, wide))
    tables = _tables(xp, b, a, *_plan(rows.shape[1], a.shape[0] - 1)) if is_recursive else ()
    return [cast(xp, each, rows.dtype) for each in (b, a, *tables)]


def _are_numbers(values: Any) -> bool:
    return all(
        [isinstance(x, (int, float, complex)) for x in (values if isinstance(values, (list, tuple)) else [values])]
    )


def _last_delays(xp: Namespace, x: Array, y: Array, delays: Array, b: Array, a: Array) -> Array:
    order, length = delays.shape[1], length_of(xp, x, 1)

    def tail(rows: Array, taps: Array) -> Array:
        last = cut(xp, padded(xp, rows, [(order, 0)]), 1, length)
        return xp.matmul(
            xp.reshape(last, shape_of(xp, delays)),
            xp.matrix_transpose(_toeplitz(xp, taps, 2 * order, order)[order:, :]),
        )

    with xp._backend.tracing.index_arithmetic():
        left = xp.minimum(iota(xp, order, x) + length, order)
    return tail(x, b) - tail(y, a) + take_in_range(xp, padded(xp, delays, [(0, 1)]), left, 1)


@public("b a x zi")
def lfilter(b: Array, a: Array, x: Array, axis: int = -1, zi: Array = None, *, xp: Namespace) -> Any:
    """Filter `x` along an axis, so that `a[0]*y[n] + a[1]*y[n-1] + ... = b[0]*x[n] + b[1]*x[n-1] + ...`.

    With `zi`, the filter's delays at the start, it returns the pair of `y` and the delays at the end. Coefficients that
    are lists keep double precision for a float32 signal.

    >>> xp.lfilter([1.0], [1.0, -0.5], xp.asarray([4.0, 0.0, 0.0])).tolist()
    [4.0, 2.0, 1.0]
    """
    x = as_array(xp, x)
    # In a list, NumPy's scalars count as Python's numbers.
    given = b, a = [np.asarray(taps).tolist() if _are_numbers(taps) else taps for taps in (b, a)]
    axis = normalize_axis(axis, x.ndim)
    b, a, x, *state = promote_floating(xp, *lists_to_arrays(xp, b, a, x, *([] if zi is None else [zi])))
    order = max(math.prod([known_length(taps, each) for each in range(taps.ndim)]) for taps in (b, a)) - 1
    moved = widen_half(xp, xp.moveaxis(x, axis, -1))
    *others, length = shape_of(xp, moved)
    rows = xp.reshape(moved, (size_of(xp, moved, range(x.ndim - 1)), length))
    is_recursive = a.ndim > 0 and a.shape[0] > 1 and not is_empty(x)
    if all(map(_are_numbers, given)):
        b, a, *tables = _from_numbers(xp, given[0], given[1], rows, is_recursive)
    else:
        b, a, *tables = _from_arrays(xp, given[0], given[1], rows, is_recursive)
    shape = (length_of(xp, rows, 0), order)
    delays = filled(xp, shape, 0, rows)
    if state:
        wanted = replace_at(x.shape, axis, order)
        if state[0].ndim != x.ndim or state[0].shape[axis] != order or not broadcasts_to(state[0].shape, wanted):
            raise error(ValueError, f"zi must have the shape {wanted}, not {tuple(state[0].shape)}.")
        delays = xp.reshape(xp.broadcast_to(widen_half(xp, xp.moveaxis(state[0], axis, -1)), (*others, order)), shape)
    if is_empty(x):
        y, last = xp.copy(rows), xp.copy(delays)
    elif is_recursive:
        y = _causally(xp, rows, delays, _Tables(*tables))
        last = _last_delays(xp, rows, y, delays, b, a) if state else None
    else:
        whole = _convolved(xp, rows, b)
        whole = whole + xp.concat([delays, xp.zeros_like(rows)], axis=1) if state else whole
        y, last = cut(xp, whole, 1, 0, length), cut(xp, whole, 1, length)

    def restored(found: Array, length: Dim) -> Array:
        return cast(xp, xp.moveaxis(xp.reshape(found, (*others, length)), -1, axis), x.dtype)

    return (restored(y, length), restored(last, order)) if state else restored(y, length)
