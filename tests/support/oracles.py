"""NumPy's functions as the judge. Where a supported release lacks one or a part of one, this stands in."""

import operator
import types

import array_api_compat.numpy as compat
import numpy as np

from xp_keras._core.versions import is_at_least


def _keeping_integers(function):
    return lambda x: x.copy() if x.dtype.kind in "biu" else function(x)


def _clip(x, a_min=None, a_max=None, *, min=None, max=None):
    low, high = min if a_min is None else a_min, max if a_max is None else a_max
    return x.copy() if low is None and high is None else np.clip(x, low, high)


def _nonzero(x):
    if np.ndim(x) == 0:
        raise ValueError("a 0-d array has no indices")
    return np.nonzero(x)


def _matvec(x1, x2):
    if x1.ndim < 2 or x2.ndim < 1:
        raise ValueError("too few dimensions")
    return (x1 @ x2[..., None])[..., 0]


def _vecmat(x1, x2):
    return _matvec(x2.swapaxes(-1, -2), x1.conj() if x1.dtype.kind == "c" else x1)


def _trim_zeros(filt, trim="fb", axis=None):
    if trim.lower() not in ("fb", "bf", "f", "b"):
        raise ValueError(trim)
    key = [slice(None)] * filt.ndim
    for each in range(filt.ndim) if axis is None else np.lib.array_utils.normalize_axis_tuple(axis, filt.ndim):
        kept = np.nonzero(filt)[each]
        ends = (kept.min(), kept.max() + 1) if kept.size else (0, 0)
        key[each] = slice(ends[0] * ("f" in trim.lower()), ends[1] if "b" in trim.lower() or not kept.size else None)
    return filt[tuple(key)]


def _cross(a, b, axisa=-1, axisb=-1, axisc=-1, axis=None):
    """Take a vector of the plane for one in space whose last component is 0."""
    if axis is not None:
        axisa = axisb = axisc = axis
    a, b = np.moveaxis(a, axisa, -1), np.moveaxis(b, axisb, -1)
    if {a.shape[-1], b.shape[-1]} - {2, 3}:
        raise ValueError("vectors have two or three components")

    def term(i, j):
        return a[..., i] * b[..., j] if i < a.shape[-1] and j < b.shape[-1] else np.zeros((), np.result_type(a, b))

    parts = [term(i, j) - term(j, i) for i, j in ((1, 2), (2, 0), (0, 1))]
    return parts[2] if a.shape[-1] == b.shape[-1] == 2 else np.moveaxis(np.stack(parts, -1), -1, axisc)


_STAND_INS = {}
if not is_at_least(np, "2.1"):
    _STAND_INS |= {name: getattr(compat, name) for name in ("cumulative_prod", "cumulative_sum", "unstack")}
    _STAND_INS |= {name: _keeping_integers(getattr(np, name)) for name in ("ceil", "fix", "floor", "trunc")}
    _STAND_INS |= {"astype": compat.astype, "clip": _clip, "nonzero": _nonzero}
if not is_at_least(np, "2.3"):
    _STAND_INS |= {"matvec": _matvec, "trim_zeros": _trim_zeros, "vecmat": _vecmat}
    _STAND_INS |= {"from_dlpack": np.ndarray.view, "round": lambda x, decimals=0: np.round(x, decimals).copy()}
    _STAND_INS |= {"linalg.cond": lambda x, p=None: np.linalg.cond(x, p).real}
if is_at_least(np, "2.5"):
    _STAND_INS |= {"cross": _cross}


#: NumPy as a namespace, for the tests of generic code.
NUMPY = types.SimpleNamespace(**vars(np) | {"fft": np.fft} | _STAND_INS)


def numpys(name):
    return _STAND_INS.get(name) or operator.attrgetter(name)(np)
