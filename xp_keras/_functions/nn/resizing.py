"""Resizing images, signals and volumes."""

from typing import Any

from xp_keras import _primitives as prims
from xp_keras._core.declaration import public
from xp_keras._core.errors import check_choice, error
from xp_keras._core.shapes import as_open_length, check_shape, is_sequence, length_of
from xp_keras._core.typing import Array, Namespace, Shape, ShapeLike
from xp_keras._functions.nn.spatial import in_layout, spatial_rank
from xp_keras._operands.axes import pick
from xp_keras._operands.checks import refuse_if
from xp_keras._operands.lists import real_floats


def new_lengths(xp: Namespace, x: Array, size: ShapeLike, method: str, antialias: bool, channels_last: bool) -> Shape:
    """Check a call, and return the new lengths of the spatial axes."""
    check_choice("method", method, ("nearest", "linear", "cubic"))
    if antialias and method == "nearest":
        raise error(ValueError, 'antialias=True needs method="linear" or "cubic".')
    rank = spatial_rank(x)
    given = list(size) if is_sequence(size) else [size] * rank
    if len(given) != rank:
        raise error(ValueError, f"size must be one number, or one for each of {rank} spatial axes, not {len(given)}.")
    shape = tuple([as_open_length(xp, length, "size") for length in given])
    for axis, new in enumerate(shape, 1 if channels_last else 2):
        for length in (new, length_of(xp, x, axis)):
            if not xp._backend.tracing.is_symbolic(length):
                refuse_if(
                    xp, length < 1, ValueError, "the spatial axes must have lengths of at least 1, before and after."
                )
    check_shape((x.shape[0], x.shape[-1 if channels_last else 1], *shape))
    return shape


@public("x")
def resize(
    x: Array,
    size: ShapeLike,
    *,
    method: str = "linear",
    antialias: bool = False,
    channels_last: bool = False,
    xp: Namespace,
) -> Array:
    """Resample the spatial axes to the lengths `size`, by the `method` "nearest", "linear" or "cubic".

    Samples stand in the middles of their cells, as in torch without `align_corners`, and "nearest" is its
    "nearest-exact". With `antialias`, the filter widens where an axis shrinks, as in Pillow.

    >>> xp.nn.resize(xp.asarray([[[0.0, 4.0]]]), 4).tolist()
    [[[0.0, 1.0, 3.0, 4.0]]]
    """
    (x,) = real_floats(xp, x)
    shape = new_lengths(xp, x, size, method, antialias, channels_last)
    options: dict[str, Any] = {"method": method, "antialias": bool(antialias), "channels_last": channels_last}
    if len(shape) > 1:
        return in_layout(xp, prims.resize, x, shape=shape, **options)
    # Kernels know images best.
    axis = 1 if channels_last else 2
    return pick(xp, in_layout(xp, prims.resize, xp.expand_dims(x, axis), shape=(1, *shape), **options), axis, 0)
