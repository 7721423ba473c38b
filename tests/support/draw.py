"""Seeded random arguments. Shapes come from a small pool, because JAX compiles anew for each."""

import zlib

import ml_dtypes  # noqa: F401 - teaches NumPy the name bfloat16
import numpy as np

BOOL = ("bool",)
SIGNED = ("int8", "int16", "int32", "int64")
INTEGER = (*SIGNED, "uint8", "uint16", "uint32", "uint64")
HALF = ("float16", "bfloat16")
FLOAT = (*HALF, "float32", "float64")
COMPLEX = ("complex64", "complex128")
REAL = INTEGER + FLOAT
ORDERED = BOOL + REAL
NUMERIC = REAL + COMPLEX
ALL = BOOL + NUMERIC

SHAPES = [(), (1,), (5,), (6,), (0,), (3, 4), (4, 4), (2, 1), (0, 3), (2, 3, 4), (3, 0, 2), (2, 1, 3, 2)]


class Draw:
    """Draws arrays of one dtype. In `special` mode they hold NaN, infinities, zeros and integer extremes."""

    def __init__(self, seed, dtype, special):
        self.rng = np.random.default_rng(zlib.crc32(seed.encode()))
        self.dtype, self.special = dtype, special

    def choice(self, *options):
        return options[self.rng.integers(len(options))]

    def flag(self):
        return self.choice(False, True)

    def integer(self, low, high):
        return int(self.rng.integers(low, high + 1))

    def shape(self, least=0, most=4, empty=True):
        return self.choice(*[shape for shape in SHAPES if least <= len(shape) <= most and (empty or 0 not in shape)])

    def values(self, shape, dtype=None, special=None):
        dtype = np.dtype(dtype or self.dtype)
        special = self.special if special is None else special
        if dtype.kind == "b":
            return np.asarray(self.rng.random(shape) < 0.5)
        if dtype.kind == "c":
            # Products of infinite complex numbers have no agreed value, so NaN is the only special one.
            values = np.asarray(self.values(shape, "float64", False) + 1j * self.values(shape, "float64", False))
            values[special & (self.rng.random(shape) < 0.15)] = complex(np.nan, np.nan)
            return values.astype(dtype)
        if dtype.kind in "iu":
            limits = np.iinfo(dtype)
            plain, extremes = self.rng.integers(max(limits.min, -6), 7, shape), [limits.min, limits.max, limits.max - 1]
        else:
            plain, extremes = self.rng.integers(-12, 13, shape) / 4, [np.nan, np.nan, np.inf, -np.inf, 0.0, -0.0]
        chosen = self.rng.choice(np.array(extremes, dtype), shape)
        return np.where(special & (self.rng.random(shape) < 0.25), chosen, np.asarray(plain).astype(dtype))

    def array(self, least=0, most=4, *, empty=True, special=None):
        return self.values(self.shape(least, most, empty), special=special)

    def plain(self, shape):
        return self.values(shape, special=False)

    def floats_special(self, least=0, most=4, *, empty=True):
        """Draw an array without integer extremes, for functions that convert integers to floats."""
        return self.array(least, most, empty=empty, special=self.special and self.dtype not in INTEGER)

    def pair(self):
        shape = self.shape()
        other = self.choice(shape, shape[1:], tuple(self.choice(1, length) for length in shape))
        return self.values(shape), self.values(other)

    def axis(self, x):
        return self.integer(-x.ndim, x.ndim - 1)

    def optional_axis(self, x):
        return self.choice(None, self.axis(x), self.axis(x)) if x.ndim else None

    def distinct_axes(self, x, count):
        return tuple(int(axis) - self.choice(0, x.ndim) for axis in self.rng.permutation(x.ndim)[:count])

    def axes(self, x):
        return self.choice(self.optional_axis(x), self.distinct_axes(x, self.integer(0, x.ndim)))

    def indices(self, length, shape, *, negative=True):
        return np.asarray(self.rng.integers(-length if negative else 0, max(length, 1), shape))

    def matrices(self, *, square=True):
        """Draw well-conditioned matrices."""
        shape = (
            self.choice((4, 4), (2, 3, 3), (1, 1), (0, 0), (0, 2, 2))
            if square
            else self.choice((4, 3), (2, 3, 4), (3, 0))
        )
        return (self.plain(shape) + 20 * np.eye(*shape[-2:])).astype(self.dtype)

    def hermitian(self):
        x = self.matrices()
        return (x + x.conj().mT).astype(self.dtype)
