"""Compares our result with the peer's, so that only calls which do the same work are timed against each other."""

import re

import numpy as np

import xp_keras
from tests.support.cases import leaves

_TOLERANCE = 1e-3


def _host(value):
    """Return a result as NumPy's array. Dtypes and their limits become numbers, and a function True."""
    if hasattr(value, "__dlpack__") and not isinstance(value, type):
        return xp_keras.to_numpy(value)
    if hasattr(value, "bits"):
        return np.array([value.bits, value.min, value.max], float)
    if name := re.search(r"(float|int)(\d+)", str(value)):
        return np.array([ord(name[1][0]), int(name[2])])
    return np.asarray(callable(value) or value)


def _on_host(result):
    return [_host(leaf) for leaf in leaves(result)]


def _differing(ours, theirs):
    if ours.dtype.kind in "biu" and theirs.dtype.kind in "biu":
        return ours != theirs
    # Where terms cancel, the rounding error is of the size of a typical element.
    sizes = abs(theirs[np.isfinite(theirs)].astype(complex if theirs.dtype.kind == "c" else float))
    typical = sizes.mean() if sizes.size else 0
    return ~np.isclose(ours, theirs, rtol=_TOLERANCE, atol=_TOLERANCE * typical + 1e-5, equal_nan=True)


def disagreement(ours, theirs, sample=None):
    """Describe how two results differ beyond rounding and the width of their dtypes, or return an empty string."""
    ours, theirs = _on_host(ours), _on_host(theirs)
    shapes = [[x.shape for x in side] for side in (ours, theirs)]
    if shapes[0] != shapes[1]:
        return "shapes {} against the peer's {}".format(*shapes)
    if sample and sample.case.name == "unique_values":
        # The standard leaves their order open.
        ours, theirs = [np.sort(ours[0])], [np.sort(theirs[0])]
    elif sample:
        ours, theirs = (sample.case.comparable(sample.drawn, side) for side in (ours, theirs))
    for got, want in zip(ours, theirs, strict=True):
        if (wrong := _differing(got, want)).any():
            return f"{wrong.sum()} of {wrong.size} differ, as {got[wrong][0]} against the peer's {want[wrong][0]}"
    return ""


def _overlap(first, second):
    if hasattr(first, "untyped_storage"):
        return first.untyped_storage().data_ptr() == second.untyped_storage().data_ptr()
    return np.may_share_memory(*[_memory(x) for x in (first, second)])


def _memory(x):
    return x if isinstance(x, np.ndarray) else np.from_dlpack(x) if hasattr(x, "__dlpack__") else x.data


def _natives(values):
    arrays = [x for x in leaves(values) if hasattr(x, "__dlpack__") and not isinstance(x, type)]
    return [xp_keras.to_numpy(x) if getattr(x, "_library", "") == "openvino" else xp_keras.unwrap(x) for x in arrays]


def _is_view(result, statement):
    operands = _natives(list(statement.scope.values()))
    return any(_overlap(x, operand) for x in _natives(result)[:1] for operand in operands)


def only_peer_shares(ours, theirs, our_statement, their_statement):
    """Whether the peer returns its argument or a view of it, where we return new memory."""
    return _is_view(theirs, their_statement) and not _is_view(ours, our_statement)


def other_precision(ours, theirs):
    """Describe the dtypes of results that the two sides computed in floats of different widths, if there are any."""
    for got, want in zip(_on_host(ours), _on_host(theirs), strict=True):
        if got.dtype.kind in "fc" and want.dtype.kind in "fc" and got.real.dtype != want.real.dtype:
            return f"{got.dtype} against the peer's {want.dtype}"
    return ""
