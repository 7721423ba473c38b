"""The layers of networks for which both formats have an op. Any other call takes its generic body."""

from collections.abc import Callable
from typing import Any

from xp_keras._core.rules import Rule, Speed
from xp_keras._core.shapes import is_known, length_of
from xp_keras._core.typing import Array, Kernel, Namespace, Shape
from xp_keras._derived.layers import as_bias, causal_mask
from xp_keras._derived.resizing import rounds_safely
from xp_keras._rules.fixes import Correct, Use

_FLOAT32 = frozenset({"float32"})


def _is_spatial(x: Array, *others: Array, **parameters: Any) -> bool:
    return x.ndim <= 5 and is_known(x.shape[1])


def _suits_resize(x: Array, *, shape: Shape, method: str, antialias: bool) -> bool:
    if method == "nearest":
        return _is_spatial(x) and rounds_safely(x.shape[2:], shape)
    return _is_spatial(x) and (x.ndim == 4 or (method == "linear" and not antialias))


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
    """The ops' own causal masks differ between releases, where there are more keys than queries."""
    bias = (as_bias(xp, causal_mask(xp, q, k), q)[None, None],) if is_causal else bias
    return kernel(q, k, v, *bias, scale=scale, is_causal=False)


_SUITS: dict[str, Callable[..., bool]] = {
    **dict.fromkeys(("conv", "conv_transpose", "max_pool", "avg_pool"), _is_spatial),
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
        Speed("attention", _FLOAT32, Correct(_with_a_bias), when=where(_has_heads)),
    )
