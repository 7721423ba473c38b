"""The arguments of the layers that go along spatial axes."""

from collections.abc import Sequence
from typing import Any

from xp_keras._core.errors import error
from xp_keras._core.shapes import as_integers, is_empty, length_of
from xp_keras._core.typing import Array, Namespace, Sizes, Widths
from xp_keras._operands.checks import refuse_if
from xp_keras._primitives.primitive import Primitive
from xp_keras._primitives.shapes import Padding, PerAxis

#: Kernels take these numbers in 32 bits, and multiply them by the size of a window.
_GREATEST = 2**24


def spatial_rank(x: Array) -> int:
    if not 3 <= x.ndim <= 5:
        raise error(
            ValueError,
            f"x must have a batch, channels and one to three spatial axes, not the shape {tuple(x.shape)}. "
            "For a single sample, pass x[None].",
        )
    return int(x.ndim) - 2


def _in_range(what: str, numbers: PerAxis, least: int) -> PerAxis:
    for number in numbers:
        if not least <= number <= _GREATEST:
            raise error(ValueError, f"{what} must be at least {least} and at most 2**24, not {number}.")
    return numbers


def _for_each_axis(what: str, values: Any, rank: int) -> Sequence[Any]:
    if len(values) not in (1, rank):
        raise error(
            ValueError, f"{what} must be one number, or one for each of {rank} spatial axes, not {len(values)}."
        )
    return values * (rank // len(values))  # type: ignore[no-any-return]


def per_axis(what: str, value: Sizes, rank: int, least: int = 1) -> PerAxis:
    return _in_range(what, tuple(_for_each_axis(what, as_integers(value, what), rank)), least)


def as_padding(padding: Widths, rank: int) -> Padding:
    if isinstance(padding, str):
        raise error(
            ValueError, f"only conv takes padding={padding!r}. Give the widths, as in padding=1 or ((0, 1), (0, 1))."
        )
    given = list(padding) if isinstance(padding, (tuple, list)) else list(as_integers(padding, "padding"))
    pairs = [_in_range("padding", as_integers(each, "padding"), 0) for each in _for_each_axis("padding", given, rank)]
    if any([len(pair) not in (1, 2) for pair in pairs]):
        raise error(ValueError, f"the padding of an axis is one width, or those before and after it, not {padding}.")
    return tuple([(pair[0], pair[-1]) for pair in pairs])


def check_fit(xp: Namespace, x: Array, first: int, extents: Sequence[int], padding: Padding) -> None:
    """Raise unless windows of these extents fit the spatial axes, of which `first` is the first."""
    for axis, (extent, pair) in enumerate(zip(extents, padding, strict=True), first):
        length = length_of(xp, x, axis)
        if not xp._backend.tracing.is_symbolic(length):
            refuse_if(
                xp,
                length < max(extent - sum(pair), 1),
                ValueError,
                f"a window that spans {extent} does not fit axis {axis}, of length {x.shape[axis]} with a padding of "
                f"{pair}. Pad more, or use a smaller window.",
            )


def in_layout(
    xp: Namespace, primitive: Primitive, x: Array, *others: Array, channels_last: bool, **parameters: Any
) -> Array:
    """Run a primitive, which has the channels second. Kernels differ on empty arrays, so they get none."""
    operands = (xp.moveaxis(x, -1, 1) if channels_last else x, *others)
    if any([is_empty(each) for each in operands]) and primitive.generic is not None:
        y = primitive.generic(*operands, xp=xp, **parameters)
    else:
        y = primitive(xp, *operands, **parameters)
    return xp.moveaxis(y, 1, -1) if channels_last else y
