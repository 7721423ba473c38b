"""Convolutional layers."""

from typing import Any

from xp_keras import _primitives as prims
from xp_keras._core.declaration import public
from xp_keras._core.errors import check_choice, error
from xp_keras._core.shapes import as_integer, check_shape, is_known, length_of, lengths_differ, replace_at, shape_of
from xp_keras._core.typing import Array, Namespace, Sizes, Widths
from xp_keras._functions.nn.spatial import as_padding, check_fit, in_layout, per_axis, spatial_rank
from xp_keras._operands.checks import checked_shape, lengths_clash, refuse_if
from xp_keras._operands.lists import lists_to_arrays
from xp_keras._operands.promotion import promote_floating
from xp_keras._primitives.shapes import Padding, PerAxis, convolved, reach, spread_out


def _promoted(xp: Namespace, x: Array, kernel: Array, bias: Array) -> list[Array]:
    return promote_floating(xp, *lists_to_arrays(xp, x, kernel, *([] if bias is None else [bias])))


def _check_kernel(x: Array, kernel: Array, groups: int) -> None:
    spatial_rank(x)
    if kernel.ndim != x.ndim or 0 in kernel.shape[2:]:
        raise error(
            ValueError,
            f"the kernel must have {x.ndim} axes, as x has, and a window, not the shape {tuple(kernel.shape)}.",
        )
    if not is_known(*kernel.shape):
        raise error(ValueError, "the kernel's lengths must be known when tracing. Open only the axes of x.")
    if groups < 1 or kernel.shape[0] % groups:
        raise error(
            ValueError,
            f"groups must be a positive divisor of the kernel's first length, {kernel.shape[0]}, not {groups}.",
        )


def _with_channels(xp: Namespace, x: Array, axis: int, wanted: int, why: str) -> Array:
    """Return `x`, whose channels are then known to be so many."""
    if lengths_clash(xp, [checked_shape(xp, x)[axis]], [wanted]):
        raise error(
            ValueError,
            f"x has {x.shape[axis]} channels on axis {axis}, but {why} takes {wanted}. If the channels are "
            f"{'last' if axis == 1 else 'second'}, pass channels_last={axis == 1}.",
        )
    return xp.reshape(x, replace_at(shape_of(xp, x), axis, wanted)) if x.shape[axis] is None else x


def _check_bias(xp: Namespace, bias: list[Array], channels: int) -> None:
    """One of unknown length is given that of the channels."""
    if bias and lengths_differ(bias[0].shape, (channels,)):
        raise error(
            ValueError,
            f"the bias must have the shape ({channels},), as the result's channels, not {tuple(bias[0].shape)}.",
        )
    if bias and not is_known(*bias[0].shape):
        bias[0] = xp.reshape(bias[0], (channels,))


def _named_padding(name: str, extents: PerAxis, strides: PerAxis) -> Padding:
    check_choice("a padding that is text", name, ("same", "valid"))
    if name == "same" and max(strides) > 1:
        raise error(ValueError, 'padding="same" needs a stride of 1. Give the widths, as in padding=((0, 1), (0, 1)).')
    return tuple([((extent - 1) // 2, extent // 2) if name == "same" else (0, 0) for extent in extents])


def conv_arguments(
    xp: Namespace,
    x: Array,
    kernel: Array,
    bias: list[Array],
    stride: Any,
    padding: Any,
    dilation: Any,
    groups: Any,
    channels_last: bool,
) -> tuple[Array, dict[str, Any]]:
    """Check a call of `conv`. Return `x` and the primitive's parameters."""
    _check_kernel(x, kernel, groups := as_integer(groups, "groups"))
    rank, why = x.ndim - 2, f"a kernel of shape {tuple(kernel.shape)} with groups={groups}"
    x = _with_channels(xp, x, rank + 1 if channels_last else 1, kernel.shape[1] * groups, why)
    _check_bias(xp, bias, kernel.shape[0])
    strides, dilations = per_axis("stride", stride, rank), per_axis("dilation", dilation, rank)
    extents = tuple([reach(width, each) for width, each in zip(kernel.shape[2:], dilations, strict=True)])
    widths = _named_padding(padding, extents, strides) if isinstance(padding, str) else as_padding(padding, rank)
    check_fit(xp, x, 1 if channels_last else 2, extents, widths)
    parameters: dict[str, Any] = {"strides": strides, "padding": widths, "dilations": dilations, "groups": groups}
    check_shape(
        convolved((x.shape[0], 1, *(x.shape[1:-1] if channels_last else x.shape[2:])), kernel.shape, **parameters)
    )
    return x, parameters


@public("x kernel bias")
def conv(
    x: Array,
    kernel: Array,
    bias: Array = None,
    *,
    stride: Sizes = 1,
    padding: Widths | str = 0,
    dilation: Sizes = 1,
    groups: int = 1,
    channels_last: bool = False,
    xp: Namespace,
) -> Array:
    """Slide a kernel of shape `(out_channels, in_channels / groups, *window)` over one to three spatial axes.

    As in all networks, the kernel is not flipped. `padding` is "same", "valid", or the number of zeros on each side:
    one number, one for each axis, or a pair for each.

    >>> xp.nn.conv(xp.asarray([[[1.0, 2.0, 4.0]]]), xp.asarray([[[-1.0, 1.0]]])).tolist()
    [[[1.0, 2.0]]]
    """
    x, kernel, *biases = _promoted(xp, x, kernel, bias)
    x, parameters = conv_arguments(xp, x, kernel, biases, stride, padding, dilation, groups, channels_last)
    return in_layout(xp, prims.conv, x, kernel, *biases, channels_last=channels_last, **parameters)


def conv_transpose_arguments(
    xp: Namespace,
    x: Array,
    kernel: Array,
    bias: list[Array],
    stride: Any,
    padding: Any,
    output_padding: Any,
    dilation: Any,
    groups: Any,
    channels_last: bool,
) -> tuple[Array, dict[str, Any]]:
    """The same for `conv_transpose`."""
    _check_kernel(x, kernel, groups := as_integer(groups, "groups"))
    rank, first = x.ndim - 2, 1 if channels_last else 2
    x = _with_channels(
        xp, x, rank + 1 if channels_last else 1, kernel.shape[0], f"a kernel of shape {tuple(kernel.shape)}"
    )
    _check_bias(xp, bias, kernel.shape[1] * groups)
    strides, dilations = per_axis("stride", stride, rank), per_axis("dilation", dilation, rank)
    extras, widths = per_axis("output_padding", output_padding, rank, 0), []
    for place, (before, after) in enumerate(as_padding(padding, rank)):
        if extras[place] >= max(strides[place], dilations[place]):
            raise error(
                ValueError, f"output_padding must be less than the stride or the dilation, not {extras[place]}."
            )
        widths.append((before, after - extras[place]))
        length, cut_off = (
            length_of(xp, x, first + place),
            sum(widths[-1]) - reach(kernel.shape[2 + place], dilations[place]),
        )
        if not xp._backend.tracing.is_symbolic(length):
            message = f"axis {first + place} leaves no result once the padding is cut off. Pad less."
            refuse_if(xp, length < max(cut_off // strides[place] + 2, 1), ValueError, message)
    parameters: dict[str, Any] = {
        "strides": strides,
        "padding": tuple(widths),
        "dilations": dilations,
        "groups": groups,
    }
    check_shape(spread_out((x.shape[0], 1, *x.shape[first : first + rank]), kernel.shape, **parameters))
    return x, parameters


@public("x kernel bias")
def conv_transpose(
    x: Array,
    kernel: Array,
    bias: Array = None,
    *,
    stride: Sizes = 1,
    padding: Widths = 0,
    output_padding: Sizes = 0,
    dilation: Sizes = 1,
    groups: int = 1,
    channels_last: bool = False,
    xp: Namespace,
) -> Array:
    """Spread each element by a kernel of shape `(in_channels, out_channels / groups, *window)`.

    This is the transpose of `conv`. `padding` is cut off both ends of the result, and `output_padding`
    lengthens it at the far end.

    >>> xp.nn.conv_transpose(xp.asarray([[[1.0, 2.0]]]), xp.asarray([[[1.0, 10.0]]]), stride=2).tolist()
    [[[1.0, 10.0, 2.0, 20.0]]]
    """
    x, kernel, *biases = _promoted(xp, x, kernel, bias)
    options = stride, padding, output_padding, dilation, groups, channels_last
    x, parameters = conv_transpose_arguments(xp, x, kernel, biases, *options)
    return in_layout(xp, prims.conv_transpose, x, kernel, *biases, channels_last=channels_last, **parameters)
