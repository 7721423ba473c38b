"""What `shape` and `size` show of a length that a trace leaves unknown."""

import sys

from xp_keras._core.errors import is_ours
from xp_keras._core.shapes import shape_of, size_of
from xp_keras._core.symbols import Symbol
from xp_keras._core.typing import Array, Shape


def is_asked_by_a_user() -> bool:
    """Whether the attribute that calls this is read from outside the package.

    The shared bodies see None for an unknown length, as they do in TensorFlow, and so cannot make a condition unawares.
    """
    return not is_ours(sys._getframe(2))


def symbolic_shape(x: Array) -> Shape:
    xp = x._xp
    if not xp._backend.tracing.has_symbols():
        return tuple(x.shape)
    return tuple([length if isinstance(length, int) else Symbol(xp, length) for length in shape_of(x._plain, x)])


def symbolic_size(x: Array) -> Symbol | int | None:
    """Return the size of an array with an unknown length."""
    if not x._xp._backend.tracing.has_symbols():
        return None
    return size if isinstance(size := size_of(x._plain, x), int) else Symbol(x._xp, size)
