"""The extras of the fft extension: transforms of images."""

from collections.abc import Sequence

from xp_keras._core.declaration import public
from xp_keras._core.typing import Array, Namespace
from xp_keras._operands.lists import as_array

_Lengths = Sequence[int] | None


@public("a")
def fft2(a: Array, s: _Lengths = None, axes: _Lengths = (-2, -1), norm: str | None = None, *, xp: Namespace) -> Array:
    """Return `fftn`, by default over the last two axes.

    >>> xp.real(xp.fft.fft2(xp.asarray([[1, 2], [4, 8]]))).tolist()
    [[15.0, -5.0], [-9.0, 3.0]]
    """
    return xp.fft.fftn(as_array(xp, a), s, axes, norm)


@public("a")
def ifft2(a: Array, s: _Lengths = None, axes: _Lengths = (-2, -1), norm: str | None = None, *, xp: Namespace) -> Array:
    """Return `ifftn`, by default over the last two axes.

    >>> xp.real(xp.fft.ifft2(xp.asarray([[15, -5], [-9, 3]]))).tolist()
    [[1.0, 2.0], [4.0, 8.0]]
    """
    return xp.fft.ifftn(as_array(xp, a), s, axes, norm)


@public("a")
def rfft2(a: Array, s: _Lengths = None, axes: _Lengths = (-2, -1), norm: str | None = None, *, xp: Namespace) -> Array:
    """Return `rfftn`, by default over the last two axes.

    >>> xp.real(xp.fft.rfft2(xp.asarray([[1, 2], [4, 8]]))).tolist()
    [[15.0, -5.0], [-9.0, 3.0]]
    """
    return xp.fft.rfftn(as_array(xp, a), s, axes, norm)


@public("a")
def irfft2(a: Array, s: _Lengths = None, axes: _Lengths = (-2, -1), norm: str | None = None, *, xp: Namespace) -> Array:
    """Return `irfftn`, by default over the last two axes.

    >>> xp.fft.irfft2(xp.asarray([[15, -5], [-9, 3]])).tolist()
    [[1.0, 2.0], [4.0, 8.0]]
    """
    return xp.fft.irfftn(as_array(xp, a), s, axes, norm)
