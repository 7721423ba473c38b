"""The fft extension. Half precision is transformed in float32."""

from collections.abc import Sequence

import numpy as np

from xp_keras import _primitives as prims
from xp_keras._core.declaration import public
from xp_keras._core.dtypes import COMPLEX_OF, FLOATING, HALF, REAL_FLOAT
from xp_keras._core.errors import check_choice, error
from xp_keras._core.shapes import (
    as_integers,
    as_length,
    as_open_length,
    check_shape,
    is_empty,
    is_known,
    length_of,
    normalize_axes,
    normalize_axis,
    replace_at,
    shape_of,
)
from xp_keras._core.typing import Array, Axes, Device, Dim, DType, Namespace
from xp_keras._derived import fourier
from xp_keras._functions.standard.creation import checked_device
from xp_keras._functions.standard.manipulation import open_length
from xp_keras._operands.axes import cut
from xp_keras._operands.checks import check_later
from xp_keras._operands.creation import copy_of, filled
from xp_keras._operands.dtypes import SCALAR_RANK, default_name, dtype_name, name_of, real_dtype, require_dtype
from xp_keras._operands.lists import floats_for, number_or_array
from xp_keras._operands.promotion import cast, floating, operand, widen_half
from xp_keras._primitives.primitive import Primitive

_OPPOSITE = {"backward": "forward", "ortho": "ortho", "forward": "backward"}
_Lengths = Sequence[int] | None


def _norm(norm: str | None) -> str:
    check_choice("norm", norm, (*_OPPOSITE, None))
    return norm or "backward"


def _as_complex(xp: Namespace, x: Array) -> Array:
    x = floating(xp, x)
    return cast(xp, x, xp._backend.dtypes.by_name[COMPLEX_OF[name_of(xp, x)]])


def _as_real(xp: Namespace, x: Array) -> Array:
    x = floating(xp, x)
    require_dtype(xp, x, REAL_FLOAT, "it takes real arrays")
    return widen_half(xp, x)


def _plan(xp: Namespace, x: Array, lengths: _Lengths, axes: Axes) -> list[tuple[int, Dim]]:
    """Pair each axis to transform with the length that was asked for, if any."""
    is_open = isinstance(lengths, (tuple, list)) and xp._backend.tracing.has_symbols()
    wanted = (
        [as_length(xp, n, "s") for n in lengths or ()]
        if is_open
        else None
        if lengths is None
        else as_integers(lengths, "s")
    )
    if axes is None:
        axes = tuple(range(-x.ndim if wanted is None else -len(wanted), 0))
    chosen = normalize_axes(axes, x.ndim)
    if wanted is None:
        return [(axis, None) for axis in chosen]
    if len(wanted) != len(chosen):
        raise error(ValueError, "s and axes must have the same length.")
    return [
        (axis, None if is_known(length) and length == -1 else length)
        for axis, length in zip(chosen, wanted, strict=True)
    ]


def _points(xp: Namespace, length: Dim) -> Dim:
    if not is_known(length):
        check_later(xp, lambda: length < 1)
        return length
    if length < 1:
        raise error(ValueError, f"Invalid number of FFT data points: it needs at least one point, not {length}.")
    return length


def _resize(xp: Namespace, x: Array, axis: int, length: Dim) -> Array:
    """Truncate `axis` to `length`, or pad it with zeros."""
    own, is_given = open_length(xp, x, axis), length is not None
    length = _points(xp, length if is_given else own)
    if not is_known(own, length):
        if not is_given or xp._backend.tracing.is_same_length(own, length):
            return x
        zeros = filled(xp, replace_at(shape_of(xp, x), axis, xp.maximum(length - own, 0)), 0, x)
        resized = cut(xp, xp.concat([x, zeros], axis=axis), axis, 0, length)
        return prims.reshape(xp, resized, shape=replace_at(shape_of(xp, x), axis, length))
    if length <= own:
        return x if length == own else cut(xp, x, axis, 0, length)
    return xp.concat([x, filled(xp, check_shape(replace_at(shape_of(xp, x), axis, length - own)), 0, x)], axis=axis)


def _transform(xp: Namespace, primitive: Primitive, x: Array, plan: list[tuple[int, Dim]], norm: str) -> Array:
    for axis, length in plan:
        x = _resize(xp, x, axis, length)
    if not plan or is_empty(x):
        return copy_of(xp, x)
    return primitive(xp, x, axes=tuple([axis for axis, _ in plan]), norm=norm)


def _single(xp: Namespace, x: Array, n: int | None, axis: int) -> list[tuple[int, Dim]]:
    return [(normalize_axis(axis, x.ndim), None if n is None else as_open_length(xp, n, "n"))]


@public("x")
def fft(x: Array, /, n: int | None = None, axis: int = -1, norm: str | None = "backward", *, xp: Namespace) -> Array:
    """Return the discrete Fourier transform of `n` points along `axis`."""
    x = _as_complex(xp, x)
    return _transform(xp, prims.fftn, x, _single(xp, x, n, axis), _norm(norm))


@public("x")
def ifft(x: Array, /, n: int | None = None, axis: int = -1, norm: str | None = "backward", *, xp: Namespace) -> Array:
    """Return the inverse of `fft`."""
    x = _as_complex(xp, x)
    return _transform(xp, prims.ifftn, x, _single(xp, x, n, axis), _norm(norm))


@public("x")
def fftn(
    x: Array, /, s: _Lengths = None, axes: _Lengths = None, norm: str | None = "backward", *, xp: Namespace
) -> Array:
    """Return the discrete Fourier transform over `axes`, resized to `s`."""
    x = _as_complex(xp, x)
    return _transform(xp, prims.fftn, x, _plan(xp, x, s, axes), _norm(norm))


@public("x")
def ifftn(
    x: Array, /, s: _Lengths = None, axes: _Lengths = None, norm: str | None = "backward", *, xp: Namespace
) -> Array:
    """Return the inverse of `fftn`."""
    x = _as_complex(xp, x)
    return _transform(xp, prims.ifftn, x, _plan(xp, x, s, axes), _norm(norm))


@public("x")
def rfft(x: Array, /, n: int | None = None, axis: int = -1, norm: str | None = "backward", *, xp: Namespace) -> Array:
    """Return the `n // 2 + 1` terms of non-negative frequency of the transform of real input."""
    x, norm = _as_real(xp, x), _norm(norm)
    ((axis, n),) = _single(xp, x, n, axis)
    x = _resize(xp, x, axis, n)
    if is_empty(x) or x.shape[axis] is None:
        whole = _transform(xp, prims.fftn, _as_complex(xp, x), [(axis, None)], norm)
        return cut(xp, whole, axis, 0, length_of(xp, x, axis) // 2 + 1)
    return prims.rfft(xp, x, axis=axis, norm=norm)


@public("x")
def irfft(x: Array, /, n: int | None = None, axis: int = -1, norm: str | None = "backward", *, xp: Namespace) -> Array:
    """Return the inverse of `rfft`: `n` real points, by default an even number."""
    x, norm = _as_complex(xp, x), _norm(norm)
    ((axis, n),) = _single(xp, x, n, axis)
    n = _points(xp, 2 * (open_length(xp, x, axis) - 1) if n is None else n)
    x = _resize(xp, x, axis, n // 2 + 1)
    if is_empty(x):
        return filled(xp, replace_at(shape_of(xp, x), axis, n), 0, x, real_dtype(xp, x))
    if not is_known(n):
        return fourier.irfft(x, n=n, axis=axis, norm=norm, xp=xp)
    return prims.irfft(xp, x, n=n, axis=axis, norm=norm)


def _real_plan(xp: Namespace, x: Array, lengths: _Lengths, axes: _Lengths) -> list[tuple[int, Dim]]:
    plan = _plan(xp, x, lengths, axes)
    if not plan:
        raise error(IndexError, "a real transform needs at least one axis.")
    return plan


@public("x")
def rfftn(
    x: Array, /, s: _Lengths = None, axes: _Lengths = None, norm: str | None = "backward", *, xp: Namespace
) -> Array:
    """Return the transform of real input over `axes`, halved along the last of them."""
    x = _as_real(xp, x)
    *leading, (axis, n) = _real_plan(xp, x, s, axes)
    return _transform(xp, prims.fftn, xp.fft.rfft(x, n, axis, norm), leading, _norm(norm))


@public("x")
def irfftn(
    x: Array, /, s: _Lengths = None, axes: _Lengths = None, norm: str | None = "backward", *, xp: Namespace
) -> Array:
    """Return the inverse of `rfftn`."""
    x = _as_complex(xp, x)
    *leading, (axis, n) = _real_plan(xp, x, s, axes)
    if s is not None and n is None:
        n = open_length(xp, x, axis)
    return xp.fft.irfft(_transform(xp, prims.ifftn, x, leading, _norm(norm)), n, axis, norm)


@public("x")
def hfft(x: Array, /, n: int | None = None, axis: int = -1, norm: str | None = "backward", *, xp: Namespace) -> Array:
    """Return the real transform of a signal with Hermitian symmetry, given its first half."""
    return xp.fft.irfft(xp.conj(_as_complex(xp, x)), n, axis, _OPPOSITE[_norm(norm)])


@public("x")
def ihfft(x: Array, /, n: int | None = None, axis: int = -1, norm: str | None = "backward", *, xp: Namespace) -> Array:
    """Return the inverse of `hfft`."""
    return xp.conj(xp.fft.rfft(x, n, axis, _OPPOSITE[_norm(norm)]))


def _frequencies(xp: Namespace, n: int, d: float, dtype: DType, device: Device, *, half: bool) -> Array:
    (n,) = check_shape((_points(xp, as_open_length(xp, n, "n")),))
    name = default_name(xp, 2) if dtype is None else xp._backend.dtypes.enabled(dtype_name(xp, dtype))
    if name not in FLOATING:
        raise error(ValueError, f"dtype must be floating, not {name}.")
    table, spacing = np.fft.rfftfreq if half else np.fft.fftfreq, number_or_array(xp, d, "d")
    if not is_known(n):
        with xp._backend.tracing.index_arithmetic():
            terms = xp.arange(n // 2 + 1 if half else n, device=device)
            terms = terms if half else xp.where(terms < (n + 1) // 2, terms, terms - n)
        wide = "float32" if name in HALF else name
        return xp.astype(xp.astype(terms, wide) / (xp.astype(n, wide) * spacing), name, copy=False)
    if type(spacing) in SCALAR_RANK:
        return xp._backend.arrays.from_table(lambda: table(n, float(spacing)), name, checked_device(xp, device))
    spacing = widen_half(xp, *floats_for(xp, name, spacing))
    shares = xp._backend.arrays.from_table(lambda: table(n), name_of(xp, spacing), xp._backend.devices.beside(spacing))
    return xp.astype(xp.divide(shares, spacing), name, copy=False, device=device)


@public()
def fftfreq(n: int, /, d: float = 1.0, *, dtype: DType = None, device: Device = None, xp: Namespace) -> Array:
    """Return the frequencies of the terms of `fft`, for `n` samples that lie `d` apart."""
    return _frequencies(xp, n, d, dtype, device, half=False)


@public()
def rfftfreq(n: int, /, d: float = 1.0, *, dtype: DType = None, device: Device = None, xp: Namespace) -> Array:
    """Return the frequencies of the terms of `rfft`, for `n` samples that lie `d` apart."""
    return _frequencies(xp, n, d, dtype, device, half=True)


def _shift(xp: Namespace, x: Array, axes: Axes, direction: int) -> Array:
    x = operand(xp, x)
    chosen = normalize_axes(axes, x.ndim)
    return xp.roll(x, [direction * (open_length(xp, x, axis) // 2) for axis in chosen], axis=chosen)


@public("x")
def fftshift(x: Array, /, axes: Axes = None, *, xp: Namespace) -> Array:
    """Move the term of zero frequency to the centre."""
    return _shift(xp, x, axes, 1)


@public("x")
def ifftshift(x: Array, /, axes: Axes = None, *, xp: Namespace) -> Array:
    """Return the inverse of `fftshift`."""
    return _shift(xp, x, axes, -1)
