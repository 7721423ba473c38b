"""Keeping a gradient from an array."""

from xp_keras import _primitives as prims
from xp_keras._core.declaration import public
from xp_keras._core.dtypes import FLOATING
from xp_keras._core.typing import Array, Namespace
from xp_keras._operands.creation import copy_of
from xp_keras._operands.dtypes import name_of
from xp_keras._operands.lists import as_array


@public("x")
def stop_gradient(x: Array, /, *, xp: Namespace) -> Array:
    """Return the values of `x` as a new array, which `grad` and a backend's own gradients take for a constant.

    >>> xp.stop_gradient(xp.asarray([1.0, 2.0])).tolist()
    [1.0, 2.0]
    """
    x = as_array(xp, x)
    return copy_of(xp, prims.detach(xp, x) if name_of(xp, x) in FLOATING else x)
