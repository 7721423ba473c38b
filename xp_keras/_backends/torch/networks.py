"""torch's kernels for the layers of networks."""

import math
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from xp_keras._backends.torch.accelerators import only_cudnn_rounds
from xp_keras._backends.torch.distributed import is_distributed
from xp_keras._backends.torch.hooks import convolve_in_full, has_values, is_constant
from xp_keras._core.dtypes import FULL_FLOAT, REAL_FLOAT
from xp_keras._core.rules import Speed
from xp_keras._core.typing import Kernel, Namespace, Shape
from xp_keras._derived.resizing import suits_a_kernel
from xp_keras._primitives.shapes import Padding, PerAxis, margins
from xp_keras._rules.calls import Own
from xp_keras._rules.fixes import Correct, Use

_CONVOLUTIONS = (torch.conv1d, torch.conv2d, torch.conv3d)
_TRANSPOSES = (torch.conv_transpose1d, torch.conv_transpose2d, torch.conv_transpose3d)
_MAXIMA: tuple[Kernel, ...] = (functional.max_pool1d, functional.max_pool2d, functional.max_pool3d)
_MEANS: tuple[Kernel, ...] = (functional.avg_pool1d, functional.avg_pool2d, functional.avg_pool3d)
#: In float64 on the CPU, the kernel holds all patches at once.
_MOST_PATCHES = 2**26


def _padded(x: Tensor, padding: Padding, value: float = 0) -> tuple[Tensor, list[int]]:
    return functional.pad(x, [width for pair in padding[::-1] for width in pair], value=value), [0] * len(padding)


def _evened(x: Tensor, padding: Padding, value: float = 0) -> tuple[Tensor, list[int]]:
    """The kernels pad both ends alike."""
    if all([before == after for before, after in padding]):
        return x, [before for before, _ in padding]
    return _padded(x, padding, value)


def _would_round(x: Tensor) -> bool:
    return x.is_cuda and x.dtype == torch.float32 and only_cudnn_rounds()


def _conv(
    x: Tensor, kernel: Tensor, bias: Any = None, *, strides: PerAxis, padding: Padding, dilations: PerAxis, groups: int
) -> Tensor:
    x, widths = _evened(x, padding)
    if _would_round(x):
        return convolve_in_full(x, kernel, bias, strides, widths, dilations, False, [0] * len(widths), groups)
    return _CONVOLUTIONS[x.ndim - 3](x, kernel, bias, strides, widths, dilations, groups)


def _conv_transpose(
    x: Tensor, kernel: Tensor, bias: Any = None, *, strides: PerAxis, padding: Padding, dilations: PerAxis, groups: int
) -> Tensor:
    before, after, extras = margins(padding)
    widths = [min(pair) for pair in zip(before, after, strict=True)]
    if _would_round(x):
        y = convolve_in_full(x, kernel, bias, strides, widths, dilations, True, extras, groups)
    else:
        y = _TRANSPOSES[x.ndim - 3](x, kernel, bias, strides, widths, extras, groups, dilations)
    rest = [widths[axis] - ends[axis] for axis in reversed(range(len(widths))) for ends in (before, after)]
    return functional.pad(y, rest) if any(rest) else y


def _max_pool(x: Tensor, *, window: PerAxis, strides: PerAxis, padding: Padding) -> Any:
    x, widths = _evened(x, padding, -math.inf)
    return _MAXIMA[x.ndim - 3](x, window, strides, widths)


def _avg_pool(x: Tensor, *, window: PerAxis, strides: PerAxis, padding: Padding) -> Any:
    # With the channels last in memory, CUDA's gradient overlooks the kernel's own padding.
    x, widths = _evened(x, padding) if x.is_cpu or not any(map(any, padding)) else _padded(x, padding)
    return _MEANS[x.ndim - 3](x, window, strides, widths)


def _resize(x: Tensor, *, shape: Shape, method: str, antialias: bool) -> Tensor:
    mode = "nearest-exact" if method == "nearest" else ("bi", "tri")[x.ndim - 4] + method
    return functional.interpolate(x, shape, mode=mode, antialias=antialias)


def _attention(*operands: Tensor, scale: float, is_causal: bool, kernel: Kernel, xp: Namespace) -> Any:
    y = functional.scaled_dot_product_attention(*operands, scale=scale, is_causal=is_causal)  # type: ignore[arg-type,misc]
    # Among few keys, a query whose scores are NaN gets zeros.
    return y if y[..., 0].all() else kernel(*operands, scale=scale, is_causal=is_causal)


def _layer_norm(x: Tensor, weight: Any = None, bias: Any = None, *, epsilon: float) -> Tensor:
    return torch.layer_norm(x, x.shape[-1:], weight, bias, epsilon)


def _gelu(x: Tensor, *, approximate: bool) -> Tensor:
    return functional.gelu(x, approximate="tanh" if approximate else "none")


def _is_local(x: Tensor, *others: Tensor, **parameters: Any) -> bool:
    return not any([is_distributed(each) for each in (x, *others)]) and 0 not in x.shape


def _suits_conv(x: Tensor, kernel: Tensor, *bias: Tensor, **parameters: Any) -> bool:
    is_too_large = x.dtype == torch.float64 and x.is_cpu and x.numel() * math.prod(kernel.shape[2:]) > _MOST_PATCHES
    # Only a plain call can ask cuDNN for full precision. Its gradient and a compiler go by the setting.
    if _would_round(x) and not (has_values(x) and _are_constants(x, kernel, *bias)):
        return False
    return x.ndim <= 5 and _is_local(x, kernel, *bias) and _has_full_precision_on_the_cpu(x) and not is_too_large


def _has_full_precision_on_the_cpu(x: Tensor) -> bool:
    """There, kernels for half precision are missing, or round each partial sum."""
    return not x.is_cpu or x.element_size() > 2


def _suits_maximum(x: Tensor, **parameters: Any) -> bool:
    """With the channels last in memory, CUDA's kernel may misalign a float64, which kills the device."""
    return _is_local(x) and (x.is_cpu or x.dtype != torch.float64)


def _suits_mean(x: Tensor, *, window: PerAxis, **parameters: Any) -> bool:
    fits = x.ndim < 5 or all([length >= width for length, width in zip(x.shape[2:], window, strict=True)])
    return _is_local(x) and _has_full_precision_on_the_cpu(x) and fits


def _suits_resize(x: Tensor, *, shape: Shape, method: str, antialias: bool) -> bool:
    if not (_is_local(x) and _has_full_precision_on_the_cpu(x) and suits_a_kernel(tuple(x.shape[2:]), shape, method)):
        return False
    # With antialiasing, a single column of the result comes out wrong.
    return (x.ndim == 4 and not (antialias and shape[-1] == 1)) or (method != "cubic" and not antialias)


def _are_constants(*operands: Tensor, **parameters: Any) -> bool:
    """The kernels that keep statistics for their gradients lack higher derivatives, or get them wrong."""
    return _is_local(*operands) and all([is_constant(x) for x in operands])


def _suits_attention(*operands: Tensor, **parameters: Any) -> bool:
    q, k, v = operands[:3]
    return q.shape[:-2] == k.shape[:-2] == v.shape[:-2] and _are_constants(*operands) and has_values(q)


def _suits_gelu(x: Tensor, *, approximate: bool) -> bool:
    """The approximation's gradient is NaN where the square overflows."""
    return not approximate or is_constant(x)


NETWORK_RULES = (
    Speed("conv", REAL_FLOAT, Use(_conv), when=_suits_conv),
    Speed("conv_transpose", REAL_FLOAT, Use(_conv_transpose), when=_suits_conv),
    Speed("max_pool", REAL_FLOAT, Use(_max_pool), when=_suits_maximum),
    Speed("avg_pool", REAL_FLOAT, Use(_avg_pool), when=_suits_mean),
    Speed("resize", REAL_FLOAT, Use(_resize), when=_suits_resize),
    Speed("attention", REAL_FLOAT, Correct(_attention), when=_suits_attention),
    Speed(
        "nn.layer_norm",
        FULL_FLOAT,
        Own(lambda x, weight, bias, eps: _layer_norm(x, weight, bias, epsilon=eps)),
        when=lambda x, weight, bias, eps: (
            eps >= 0 and all([each is None or is_constant(each) for each in (x, weight, bias)])
        ),
    ),
    Speed("layer_norm", REAL_FLOAT, Use(_layer_norm), when=_are_constants),
    Speed("gelu", REAL_FLOAT, Use(_gelu), when=_suits_gelu),
)
