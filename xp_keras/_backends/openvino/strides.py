"""The eager calls that only give their operand's memory other strides, and so need no model."""

import numpy as np

from xp_keras._core.dtypes import ALL
from xp_keras._core.rules import Speed
from xp_keras._core.typing import Array, Kernel
from xp_keras._rules.calls import Own


def _has_values(x: Array) -> bool:
    return type(x._value) is np.ndarray


def _row(name: str, function: Kernel, when: Kernel = _has_values) -> Speed:
    return Speed(name, ALL, Own(function), when=when)


STRIDE_RULES = (
    # NumPy would take any negative length for -1.
    _row(
        "reshape",
        lambda x, shape: type(x)(x._native().reshape(shape)),
        lambda x, shape: _has_values(x) and (shape if type(shape) is int else min(shape)) >= -1,
    ),
    _row("ravel", lambda x: type(x)(x._native().reshape(-1))),
    _row("permute_dims", lambda x, axes: type(x)(x._native().transpose(axes))),
    _row("matrix_transpose", lambda x: type(x)(x._native().mT)),
    _row("swapaxes", lambda x, axis1, axis2: type(x)(x._native().swapaxes(axis1, axis2))),
    _row("moveaxis", lambda x, source, destination: type(x)(np.moveaxis(x._native(), source, destination))),
    _row("squeeze", lambda x, axis: type(x)(x._native().squeeze(axis))),
    _row("expand_dims", lambda x, axis: type(x)(np.expand_dims(x._native(), axis))),
    _row("flip", lambda x, axis: type(x)(np.flip(x._native(), axis))),
    _row("fliplr", lambda x: type(x)(x._native()[:, ::-1])),
    _row("flipud", lambda x: type(x)(x._native()[::-1])),
)
