"""Where torch's kernels for an accelerator differ from those for the CPU. All of these were seen on CUDA."""

import math
from typing import Any

import torch
from torch import Tensor

from xp_keras._core.dtypes import COMPLEX, FLOATING, HALF, REAL_FLOAT
from xp_keras._core.dynamo import traced_as
from xp_keras._core.rules import Correction
from xp_keras._core.typing import Kernel, Namespace
from xp_keras._core.versions import is_at_least
from xp_keras._derived import complex_math, floats
from xp_keras._rules.fixes import Correct, Derive

_NAMES_PRECISIONS = is_at_least(torch, "2.9")
_BY_BITS = "it orders NaNs by their bits, so one with a sign comes first"


def is_on_an_accelerator(x: Tensor, *others: Tensor, **parameters: Any) -> bool:
    """on an accelerator"""
    return not x.is_cpu


def with_one_nan(x: Tensor) -> Tensor:
    """Return keys for a sort."""
    return x if x.is_cpu or not x.is_floating_point() else torch.where(x.isnan(), math.nan, x.detach())


def _argsort(x: Tensor, *, kernel: Kernel, xp: Namespace, **parameters: Any) -> Any:
    return kernel(with_one_nan(x), **parameters)


@traced_as(lambda: not torch.backends.cuda.matmul.allow_tf32)
def only_cudnn_rounds() -> bool:
    """Whether cuDNN would compute float32 in TensorFloat-32, as by default, though products are set to be full."""
    backends: Any = torch.backends
    if _NAMES_PRECISIONS:
        return bool(backends.cudnn.conv.fp32_precision == "tf32" and backends.cuda.matmul.fp32_precision != "tf32")
    return bool(backends.cudnn.allow_tf32 and not backends.cuda.matmul.allow_tf32)


ACCELERATOR_RULES = tuple(
    Correction(names, dtypes, fix, reason, when=is_on_an_accelerator)
    for names, dtypes, fix, reason in (
        ("argsort", REAL_FLOAT, Correct(_argsort), _BY_BITS),
        ("sort", REAL_FLOAT, Derive(), _BY_BITS),
        ("qr", FLOATING - HALF, Correct(floats.qr_of_scaled_columns), "the squares of large elements overflow"),
        ("atanh", COMPLEX, Correct(complex_math.atanh_near_zero), "it loses small values"),
        ("atan", COMPLEX, Derive(complex_math.atan), "it loses small values"),
        *[
            (name, COMPLEX, Derive(getattr(complex_math, name)), "beside a part that overflows, a zero becomes NaN")
            for name in ("sinh", "cosh", "sin", "cos")
        ],
    )
)
