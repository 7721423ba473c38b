"""Each row of a gap table is still needed: without it, some kernel raises or answers differently."""

import importlib

import numpy as np
import pytest

from tests.functions.test_special_values import all_pairs, awkward, complex_grid
from tests.support import BACKENDS
from tests.support.compare import host
from xp_keras._core.primitives import PRIMITIVES

# OpenVINO's rows choose between our own lowerings and the host; there is no native kernel to fall back on.
ROWS = [
    (name, gap)
    for name in BACKENDS
    if name != "openvino"
    for gap in importlib.import_module(f"xp_keras.{name}")._backend.gaps
]


def probe(dtype):
    if dtype.startswith("complex"):
        return complex_grid(dtype)
    if dtype.startswith(("int", "uint")):
        # Without the least integer, whose division by -1 would end the process.
        return awkward(dtype)[1:] if dtype.startswith("int") else awkward(dtype)
    powers = np.array([2.0**-59, 2.0**-29, 2.0**29, 2.0**59, 1000, 1e15], dtype)
    return np.append(
        np.append(awkward(dtype), powers), np.array([0, 1, 2], f"uint{np.dtype(dtype).itemsize * 8}").view(dtype)
    )


def calls(xp, primitive, dtype):
    """Yield operands and parameters that might suit the primitive."""
    values = probe(dtype)
    x, square = xp.asarray(values), xp.asarray(np.stack([values, values[::-1]])[:, -8:])
    yield (x,), {}
    yield tuple(map(xp.asarray, all_pairs(values))), {}
    yield (xp.asarray(np.stack(all_pairs(values), 1)),), {"axis": 1}
    yield (xp.asarray(np.stack(all_pairs(values), 1)),), {"axes": (1,), "keepdims": False}
    yield (xp.sort(x), x), {"side": "left"}
    yield (xp.matrix_transpose(square), square), {}
    yield (xp.asarray(np.full((2, 2), values[np.isfinite(values.astype(complex))].max())),), {"full": False}


def differs(first, second, operands, parameters):
    """Whether `first` fails or disagrees on a call that `second` takes."""
    try:
        want = second(*operands, **parameters)
    except Exception:
        return False
    try:
        got = first(*operands, **parameters)
    except Exception:
        return True
    got, want = (host(each[-1] if isinstance(each, tuple) else each) for each in (got, want))
    canonical = [
        np.where(each == each, each, np.zeros_like(each)).tobytes() + (each != each).tobytes() for each in (got, want)
    ]
    return canonical[0] != canonical[1]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("backend", "gap"), ROWS, ids=lambda value: value if isinstance(value, str) else value.primitives[:20]
)
def test_gap_is_still_open(backend, gap):
    xp = importlib.import_module(f"xp_keras.{backend}")
    for primitive in gap.primitives.split():
        for dtype in sorted(gap.dtypes & PRIMITIVES[primitive].dtypes & set(xp._backend.dtypes)):
            native, fixed = xp._backend.native_kernel(primitive, dtype), xp._kernels[primitive][getattr(xp, dtype)]
            if native is None or any(differs(native, fixed, *call) for call in calls(xp, primitive, dtype)):
                return
    pytest.fail(f"{backend} no longer needs this row: {gap.why}")
