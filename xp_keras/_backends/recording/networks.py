"""The layers of networks for which both formats have an op. Any other call takes its generic body."""

from collections.abc import Callable
from typing import Any

from xp_keras._core.rules import Correction, Rule, Speed
from xp_keras._core.shapes import is_known, length_of, shape_of
from xp_keras._core.typing import Array, Kernel, Namespace, Shape
from xp_keras._derived.layers import as_bias, causal_mask
from xp_keras._derived.resizing import LONGEST_FOR_A_KERNEL, resize, suits_a_kernel
from xp_keras._operands.checks import any_of
from xp_keras._primitives.shapes import Padding, PerAxis
from xp_keras._rules.fixes import Correct, Use

_FLOAT32 = frozenset({"float32"})
_CAUSAL = "the op's own causal mask differs between releases, where there are more keys than queries"


def _is_spatial(x: Array, *others: Array, **parameters: Any) -> bool:
    return x.ndim <= 5 and is_known(x.shape[1])


def _suits_transpose(x: Array, *others: Array, strides: PerAxis, padding: Padding, **parameters: Any) -> bool:
    """ONNX Runtime adds less than a stride to the result."""
    return _is_spatial(x) and all([-after < stride for stride, (_, after) in zip(strides, padding, strict=True)])


def _suits_resize(x: Array, *, shape: Shape, method: str, antialias: bool) -> bool:
    has_an_op = x.ndim == 4 or (method != "cubic" and not antialias)
    return _is_spatial(x) and has_an_op and suits_a_kernel(x.shape[2:], shape, method)


def _unless_long(x: Array, *, kernel: Kernel, xp: Namespace, **parameters: Any) -> Array:
    """If a dynamic length turns out too long for the op, the model takes the generic body's result."""
    y, lengths = kernel(x, **parameters), (*shape_of(xp, x)[2:], *parameters["shape"])
    flags = [length > LONGEST_FOR_A_KERNEL for length in lengths if not is_known(length)]
    if not flags:
        return y
    (y,) = xp._backend.transformations.cond(any_of(xp, flags), lambda: [resize(x, xp=xp, **parameters)], lambda: [y])
    return xp.reshape(y, (*shape_of(xp, x)[:2], *parameters["shape"]))


def _has_heads(q: Array, k: Array, v: Array, *bias: Array, **parameters: Any) -> bool:
    """Whether all three have one batch and the same heads, and features of fixed lengths."""
    if not (q.ndim == k.ndim == v.ndim == 4 and is_known(q.shape[1], q.shape[3], k.shape[3], v.shape[3])):
        return False
    xp = q._plain
    return q.shape[:2] == k.shape[:2] == v.shape[:2] and (
        is_known(q.shape[0])
        or all([xp._backend.tracing.is_same_length(length_of(xp, q, 0), length_of(xp, x, 0)) for x in (k, v)])
    )


def _with_a_bias(
    q: Array, k: Array, v: Array, *bias: Array, is_causal: bool, kernel: Kernel, xp: Namespace, scale: float
) -> Array:
    bias = (as_bias(xp, causal_mask(xp, q, k), q)[None, None],) if is_causal else bias
    return kernel(q, k, v, *bias, scale=scale, is_causal=False)


_SUITS: dict[str, Callable[..., bool]] = {
    **dict.fromkeys(("conv", "max_pool", "avg_pool"), _is_spatial),
    "conv_transpose": _suits_transpose,
    "resize": _suits_resize,
    "attention": _has_heads,
    "layer_norm": lambda x, *affine, epsilon: is_known(x.shape[-1]) and epsilon > 0,
    "gelu": lambda x, approximate: x.ndim > 0,
}


def network_rules(kernel_for: Callable[[str], Kernel], applies: Callable[..., bool]) -> tuple[Rule, ...]:
    def where(suits: Callable[..., bool]) -> Callable[..., bool]:
        return lambda *operands, **parameters: applies(*operands, **parameters) and suits(*operands, **parameters)

    return (
        *[Speed(name, _FLOAT32, Use(kernel_for(name)), when=where(suits)) for name, suits in _SUITS.items()],
        Speed("resize", _FLOAT32, Correct(_unless_long), when=where(_suits_resize)),
        Correction("attention", _FLOAT32, Correct(_with_a_bias), _CAUSAL, when=where(_has_heads)),
    )
