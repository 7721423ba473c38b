"""Comparing a namespace's results with NumPy's."""

import numpy as np

import xp_keras

TOLERANCE = {
    "float16": 4e-3,
    "bfloat16": 3e-2,
    "float32": 2e-5,
    "float64": 1e-11,
    "complex64": 2e-5,
    "complex128": 1e-11,
}


def backend_of(xp):
    return xp.__name__.removeprefix("xp_keras.")


def default_float(xp):
    return xp_keras.to_numpy(xp.zeros(0)).dtype.name


def host(value):
    """Return an array of any backend, or a Python number, as a NumPy array."""
    return np.asarray(value if isinstance(value, int | float | complex) else xp_keras.to_numpy(value))


def is_floating(values):
    return values.dtype.name in TOLERANCE


def assert_same(got, want, *, dtype=None, scale=0.0, slack=1.0, zero_signs=False):
    """Check shape, dtype and values, each element by its own size.

    Where terms cancel, `scale` is their size: an array with an entry for each element, or one number for all.
    """
    got, want = host(got), np.asarray(want)
    assert got.shape == want.shape
    assert got.dtype.name == (dtype or want.dtype.name)
    if not is_floating(got):
        np.testing.assert_array_equal(got, want)
        return
    tolerance = TOLERANCE[got.dtype.name] * slack
    with np.errstate(all="ignore"):
        want = want.astype(got.dtype)
        pairs = [(got.real, want.real), (got.imag, want.imag)] if got.dtype.kind == "c" else [(got, want)]
        size = np.max([np.nan_to_num(abs(part.astype(float)), posinf=0) for _, part in pairs], axis=0)
        # One subnormal step of float16; the other dtypes may flush theirs.
        floor = 2.0**-24 if got.dtype.name == "float16" else 2.0 ** (-1022 if got.real.itemsize == 8 else -126)
        for ours, theirs in pairs:
            ours, theirs = ours.astype(float), theirs.astype(float)  # noqa: PLW2901
            agrees = (ours == theirs) | (abs(ours - theirs) <= tolerance * np.maximum(size, scale) + floor)
            if zero_signs:
                agrees &= (ours != 0) | (theirs != 0) | (np.signbit(ours) == np.signbit(theirs))
            wrong = ~(agrees | (np.isnan(ours) & np.isnan(theirs)))
            assert not wrong.any(), f"at {np.argwhere(wrong)[:5].tolist()}: {got[wrong][:5]} is not {want[wrong][:5]}"
