"""Every Fourier transform, from matrix products and from forward ones along one axis whose length is a power of two."""

import math
from typing import Any

import numpy as np

from xp_keras import _primitives as prims
from xp_keras._core.dtypes import COMPLEX_OF
from xp_keras._core.shapes import is_known, replace_at, shape_of, size_of
from xp_keras._core.typing import Array, Dim, Kernel, Namespace
from xp_keras._operands.axes import along, cut
from xp_keras._operands.creation import filled, iota
from xp_keras._operands.dtypes import name_of, real_dtype
from xp_keras._operands.promotion import cast

WHY = "the ops are slower than matrix products, and inexact unless the length is a power of two"
_OPPOSITE = {"backward": "forward", "ortho": "ortho", "forward": "backward"}
#: Up to this length, a product with the transform's matrix is the faster way.
_LONGEST_PRODUCT = 512
#: Beyond this power of two, the factors between the products would make a model large.
_LONGEST_TABLE = 2**17
_RADIX = 48


def _scaled(xp: Namespace, z: Array, count: Dim, norm: str) -> Array:
    if norm == "backward":
        return z
    count, sqrt = (count, math.sqrt) if is_known(count) else (cast(xp, count, real_dtype(xp, z)), xp.sqrt)
    factor = 1 / (count if norm == "forward" else sqrt(count))
    return prims.complex(xp, xp.real(z) * factor, xp.imag(z) * factor)


def _table(xp: Namespace, values: Any, like: Array) -> Array:
    return xp.asarray(values, dtype=like.dtype)


def _suits_the_op(length: int) -> bool:
    return length > _LONGEST_TABLE and length & (length - 1) == 0


def _by_product(xp: Namespace, x: Array, axis: int, terms: int) -> Array:
    length, rows = x.shape[axis], xp.moveaxis(x, axis, -1)
    matrix = np.fft.fft(np.eye(length))[:, :terms]
    if name_of(xp, x) == COMPLEX_OF[name_of(xp, x)]:
        return xp.moveaxis(xp.matmul(rows, _table(xp, matrix, x)), -1, axis)
    parts = [xp.moveaxis(xp.matmul(rows, _table(xp, part, x)), -1, axis) for part in (matrix.real, matrix.imag)]
    return prims.complex(xp, *parts)


def _radix(length: int) -> int | None:
    """Return a factor that a product can take, close to the root or to a size at which products are efficient."""
    factors = [each for each in range(2, _LONGEST_PRODUCT + 1) if length % each == 0]
    return min(factors, key=lambda each: abs(math.log(each / min(math.sqrt(length), _RADIX))), default=None)


def _by_factors(xp: Namespace, x: Array, radix: int) -> Array:
    """Transform the last axis by a step of Cooley and Tukey: columns first, then a turn of each element, then rows."""
    shape, length = shape_of(xp, x), x.shape[-1]
    grid = prims.reshape(xp, x, shape=(size_of(xp, x, range(x.ndim - 1)), radix, length // radix))
    matrix = np.fft.fft(np.eye(radix))
    if name_of(xp, x) == COMPLEX_OF[name_of(xp, x)]:
        columns = xp.matmul(_table(xp, matrix, x), grid)
    else:
        columns = prims.complex(xp, *[xp.matmul(_table(xp, part, x), grid) for part in (matrix.real, matrix.imag)])
    turns = np.exp(-2j * np.pi * np.outer(np.arange(radix), np.arange(length // radix)) / length)
    return prims.reshape(xp, xp.matrix_transpose(xp.fft.fft(columns * _table(xp, turns, columns))), shape=shape)


def _of_fixed_length(xp: Namespace, x: Array, axis: int, terms: int) -> Array:
    """Return the first terms of the transform of real or complex numbers."""
    length, radix = x.shape[axis], _radix(x.shape[axis])
    is_real = name_of(xp, x) != COMPLEX_OF[name_of(xp, x)]
    # Of real numbers, a product takes a quarter of the work.
    if length <= _LONGEST_PRODUCT // (1 if is_real else 4) or radix == length:
        return _by_product(xp, x, axis, terms)
    if radix is not None:
        spectrum = xp.moveaxis(_by_factors(xp, xp.moveaxis(x, axis, -1), radix), -1, axis)
    else:
        spectrum = _by_convolution(xp, cast(xp, x, xp._backend.dtypes.by_name[COMPLEX_OF[name_of(xp, x)]]), axis)
    return cut(xp, spectrum, axis, 0, terms)


def _by_convolution(xp: Namespace, z: Array, axis: int) -> Array:
    """Use Bluestein's identity, by which a transform is a convolution with a chirp, and that can be padded."""
    length = z.shape[axis]
    padded = 1 << (2 * length - 2).bit_length()
    chirp = np.exp(-1j * np.pi * (np.arange(length) ** 2 % (2 * length)) / length)
    wrapped = np.concatenate([chirp, np.zeros(padded - 2 * length + 1), chirp[:0:-1]]).conj()
    chirp, response = (along(xp, _table(xp, each, z), axis, z.ndim) for each in (chirp, np.fft.fft(wrapped)))
    zeros = filled(xp, replace_at(shape_of(xp, z), axis, padded - length), 0, z)
    spectrum = xp.fft.fft(xp.concat([z * chirp, zeros], axis=axis), axis=axis)
    return cut(xp, xp.fft.ifft(spectrum * response, axis=axis), axis, 0, length) * chirp


def _of_any_length(xp: Namespace, z: Array, axis: int, kernel: Kernel) -> Array:
    """Do as `_by_convolution` does, with tables that the model computes."""
    shape, real = shape_of(xp, z), real_dtype(xp, z)
    length = shape[axis]
    with xp._backend.tracing.index_arithmetic():
        powers = xp.asarray(2 ** np.arange(1, 31))
        padded = xp.min(xp.where(powers >= 2 * length, powers, 2**30))
        # The chirp is even, and the convolution goes round.
        places = iota(xp, padded, z)
        distances = xp.minimum(xp.minimum(places, padded - places), length)
        # Whole periods are taken off in integers. Should the two products wrap in 32 bits, their difference is right.
        period = 2 * xp.maximum(length, 1)
        periods = xp.round(xp.square(cast(xp, distances, real)) / cast(xp, period, real))
        turns = distances * distances - cast(xp, periods, distances.dtype) * period
        zeros = filled(xp, replace_at(shape, axis, padded - length), 0, z)
    angles = cast(xp, turns, real) * (math.pi / cast(xp, length, real))
    wrapped = prims.complex(xp, xp.cos(angles), xp.sin(angles))
    chirp = along(xp, xp.conj(cut(xp, wrapped, 0, 0, length)), axis, z.ndim)
    response = along(xp, kernel(wrapped, axes=(0,), norm="backward"), axis, z.ndim)
    spectrum = kernel(xp.concat([z * chirp, zeros], axis=axis), axes=(axis,), norm="backward")
    convolved = xp.conj(kernel(xp.conj(spectrum * response), axes=(axis,), norm="backward"))
    return prims.reshape(xp, _scaled(xp, cut(xp, convolved, axis, 0, length), padded, "forward") * chirp, shape=shape)


def fftn(z: Array, *, axes: tuple[int, ...], norm: str, kernel: Kernel, xp: Namespace) -> Array:
    for axis in axes:
        length = z.shape[axis]
        if length is None:
            z = _of_any_length(xp, z, axis, kernel)
        elif _suits_the_op(length):
            z = kernel(z, axes=(axis,), norm="backward")
        elif length > 1:
            z = _of_fixed_length(xp, z, axis, length)
    return _scaled(xp, z, size_of(xp, z, axes), norm)


def ifftn(z: Array, *, axes: tuple[int, ...], norm: str, xp: Namespace) -> Array:
    return xp.conj(prims.fftn(xp, xp.conj(z), axes=axes, norm=_OPPOSITE[norm]))


def rfft(x: Array, *, axis: int, norm: str, kernel: Kernel, xp: Namespace) -> Array:
    length = x.shape[axis]
    if _suits_the_op(length):
        spectrum = kernel(x, axis=axis, norm="backward")
    else:
        spectrum = _of_fixed_length(xp, x, axis, length // 2 + 1)
    return _scaled(xp, spectrum, length, norm)


def irfft(z: Array, *, n: Dim, axis: int, norm: str, xp: Namespace) -> Array:
    mirrored = xp.conj(xp.flip(cut(xp, z, axis, 1, (n + 1) // 2), axis=axis))
    return xp.real(prims.ifftn(xp, xp.concat([z, mirrored], axis=axis), axes=(axis,), norm=norm))
