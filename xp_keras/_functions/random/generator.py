"""NumPy's generator, over one key."""

from __future__ import annotations

import builtins
import contextlib
import dataclasses
import hashlib
import importlib
import math
import os
import threading
from typing import Any

import numpy as np

from xp_keras._core.declaration import public
from xp_keras._core.dtypes import FORMAT, INTEGRAL, REAL
from xp_keras._core.dynamo import is_dynamo_tracing
from xp_keras._core.errors import check_choice, error, type_name
from xp_keras._core.shapes import length_of, lengths_differ, normalize_axis, shape_of
from xp_keras._core.typing import Array, Device, DType, Namespace, ShapeLike
from xp_keras._functions.random.discrete import integers_between
from xp_keras._functions.random.parameters import Draw
from xp_keras._operands.dtypes import dtype_name, name_of, python_scalar
from xp_keras._operands.lists import array_beside, integer_array

_Real = float | Array
_Size = ShapeLike | None
#: Two threads must not draw from one key.
_ADVANCING = threading.RLock()
_WORD = 2**32


def _namespace_of(*arrays: Any) -> Namespace:
    """A transformation puts another kind of array in place of the key, so the namespace is found for each draw."""
    return importlib.import_module("xp_keras").get_namespace(*arrays)  # type: ignore[no-any-return]


def _written(out: Array, values: Array) -> Array:
    if out is None:
        return _namespace_of(values).asarray(values)
    xp = _namespace_of(out)
    if not (xp._backend.arrays.takes_writes or hasattr(out, "_snapshot")):
        raise error(TypeError, "this array takes no writes. Use the result of permutation, or pass xp_keras.wrap(x).")
    if lengths_differ(out.shape, values.shape):
        raise error(ValueError, f"out has the shape {tuple(out.shape)}, and the draw {tuple(values.shape)}.")
    out[...] = values
    return out


def _is_no_array_of_numbers(x: Any) -> bool:
    """Whether it holds strings or objects, which only NumPy's arrays can."""
    if isinstance(x, (list, tuple)):
        return any([isinstance(each, (str, bytes)) or each is None for each in x])
    return isinstance(x, np.ndarray) and x.dtype.kind in "OSUmM"


def _size_for(size: _Size, out: Array) -> ShapeLike:
    return size if size is not None else () if out is None else tuple(out.shape)


@dataclasses.dataclass(eq=False)
class Generator:
    """Random numbers with the methods of `numpy.random.Generator`, though not its numbers. `default_rng` makes one.

    It is a container of one key, which each draw replaces. Draws have the `dtype` float32 or int32 by default.
    """

    key: Array

    def __getstate__(self) -> dict[str, Array]:
        # torch cannot load a pickled uint32 tensor.
        xp = _namespace_of(self.key)
        return {"words": xp.astype(self.key, xp.int32)}

    def __setstate__(self, state: dict[str, Array]) -> None:
        xp = _namespace_of(state["words"])
        self.key = xp.astype(state["words"], xp.uint32)

    def _next(self, *given: Any) -> tuple[Any, ...]:
        """Advance. Return the namespace and a key to draw from, and the parameters, with NumPy's beside the key."""
        own = _namespace_of(self.key)
        with contextlib.nullcontext() if is_dynamo_tracing() else _ADVANCING:
            keys = own.random.split(self.key)
            self.key, key = own.asarray(keys[0, ...], copy=True), keys[1, ...]
        device = own._backend.devices.beside
        given = tuple([own.asarray(x, device=device(key)) if type(x) is np.ndarray else x for x in given])
        xp = _namespace_of(key, *[x for x in given if hasattr(x, "dtype") and not isinstance(x, np.generic)])
        return xp, xp.asarray(key), *given

    def _shifted(
        self, name: str, loc: Any, scale: Any, size: _Size, dtype: DType, what: str = "scale"
    ) -> tuple[Any, ...]:
        """Return the namespace, the draw, and `loc + scale * z` for that standard distribution."""
        xp, key, loc, scale = self._next(loc, scale)
        draw = Draw(xp, key, dtype)
        loc, scale = draw.real(loc, "loc"), draw.positive(scale, what, or_zero=True)
        z = getattr(xp.random, name)(key, draw.shape(size, **{"loc": loc, what: scale}), loc.dtype)
        return xp, draw, xp.add(xp.multiply(z, scale), loc)

    def spawn(self, n_children: int) -> list[Generator]:
        """Return independent generators."""
        xp, key = self._next()
        return [Generator(xp.asarray(each, copy=True)) for each in xp.unstack(xp.random.split(key, n_children))]

    def random(self, size: _Size = None, dtype: DType | None = None, out: Array | None = None) -> Array:
        """Return floats that are uniform on [0, 1)."""
        xp, key = self._next()
        return _written(out, xp.random.uniform(key, _size_for(size, out), dtype))

    def uniform(self, low: _Real = 0.0, high: _Real = 1.0, size: _Size = None, *, dtype: DType | None = None) -> Array:
        """Return floats that are uniform from `low` up to `high`."""
        xp, key, low, high = self._next(low, high)
        draw = Draw(xp, key, dtype)
        low, high = draw.real(low, "low"), draw.real(high, "high")
        shape = draw.shape(size, low=low, high=high)
        draw.require(
            (low <= high) & xp.isfinite(low) & xp.isfinite(high), "low and high must be finite, and in that order."
        )
        return draw.result(xp.random.uniform(key, shape, low.dtype, low, high))

    def integers(
        self,
        low: int | Array,
        high: int | Array | None = None,
        size: _Size = None,
        dtype: DType | None = None,
        endpoint: bool = False,
    ) -> Array:
        """Return integers from `low` up to `high`, which only counts with `endpoint`. Alone, `low` is `high`."""
        xp, key, low, high = self._next(*((0, low) if high is None else (low, high)))
        plain, is_bool = getattr(xp, "_plain", xp), dtype is not None and dtype_name(xp, dtype) == "bool"
        key = plain.asarray(key)
        draw = Draw(plain, key, xp.uint8 if is_bool else dtype, "int32", INTEGRAL)
        low, high = (
            x if python_scalar(x) is not None and not hasattr(x, "ndim") else integer_array(plain, x, key, "a bound")
            for x in (low, high)
        )
        shape = draw.shape(
            size,
            low=shape_of(plain, low) if hasattr(low, "ndim") else (),
            high=shape_of(plain, high) if hasattr(high, "ndim") else (),
        )
        holds = low <= high if endpoint else low < high
        if is_bool:
            draw.require(array_beside(plain, (low >= 0) & (high <= 2 - endpoint), key), "a boolean is 0 or 1.")
        draw.require(array_beside(plain, holds, key), f"low must be {'at most' if endpoint else 'less than'} high.")
        found = xp.asarray(
            draw.result(integers_between(plain, key, shape, low, high, draw.name, endpoint=bool(endpoint)))
        )
        return xp.astype(found, xp.bool) if is_bool else found

    def bytes(self, length: int) -> builtins.bytes:
        """Return so many random bytes."""
        xp, key = self._next()
        return bytes(xp.random.bits(key, (length,), xp.uint8).tolist())

    def choice(
        self,
        a: int | Array,
        size: _Size = None,
        replace: bool = True,
        p: Array | None = None,
        axis: int = 0,
        shuffle: bool = True,
        *,
        dtype: DType | None = None,
    ) -> Array:
        """Return elements of `a` along `axis`, or for an integer numbers below it. They are always in random order."""
        if _is_no_array_of_numbers(a):
            return np.take(a, self.choice(np.shape(a)[axis], size, replace, p).tolist(), axis)
        xp, key, a, p = self._next(a, p)
        found = xp.random.choice(key, a, _size_for(size, None), replace, p, axis)
        return xp.asarray(found, dtype=dtype)

    def permutation(self, x: int | Array, axis: int = 0, *, dtype: DType | None = None) -> Array:
        """Return `x` shuffled along `axis`, or for an integer the numbers below it."""
        if _is_no_array_of_numbers(x):
            return np.take(x, self.permutation(np.shape(x)[axis]).tolist(), axis)
        xp, key, x = self._next(x)
        found = xp.random.permutation(key, x, axis)
        return xp.asarray(found, dtype=dtype)

    def permuted(self, x: Array, *, axis: int | None = None, out: Array | None = None) -> Array:
        """Return `x` with each slice along `axis` in an order of its own, or by default with all elements shuffled."""
        xp, key, x = self._next(x)
        x = xp.asarray(x)
        if axis is not None:
            return _written(out, xp.random.permutation(key, x, axis, True))
        return _written(out, xp.reshape(xp.random.permutation(key, xp.ravel(x)), shape_of(xp, x)))

    def shuffle(self, x: Array, axis: int = 0) -> None:
        """Shuffle an array or a list in place along `axis`."""
        if isinstance(x, list):
            check_choice("for a list, axis", axis, (0,))
            x[:] = [x[place] for place in self.permutation(len(x)).tolist()]
        elif not getattr(x, "ndim", 0):
            raise error(TypeError, f"x must be a list or an array with an axis, not {type_name(x)}.")
        else:
            xp, order = _namespace_of(x), self.permutation(length_of(_namespace_of(x), x, normalize_axis(axis, x.ndim)))
            _written(x, xp.take(x, xp.asarray(order, device=xp._backend.devices.beside(x)), axis=axis))

    def standard_normal(self, size: _Size = None, dtype: DType | None = None, out: Array | None = None) -> Array:
        """Return normal numbers with the mean 0 and the standard deviation 1."""
        xp, key = self._next()
        return _written(out, xp.random.normal(key, _size_for(size, out), dtype))

    def normal(self, loc: _Real = 0.0, scale: _Real = 1.0, size: _Size = None, *, dtype: DType | None = None) -> Array:
        """Return normal numbers with the mean `loc` and the standard deviation `scale`."""
        return self._located("normal", loc, scale, size, dtype)

    def _located(self, name: str, loc: Any, scale: Any, size: _Size, dtype: DType) -> Array:
        _, draw, found = self._shifted(name, loc, scale, size, dtype)
        return draw.result(found)

    def lognormal(
        self, mean: _Real = 0.0, sigma: _Real = 1.0, size: _Size = None, *, dtype: DType | None = None
    ) -> Array:
        """Return the exponentials of normal numbers."""
        xp, draw, found = self._shifted("normal", mean, sigma, size, dtype, "sigma")
        return draw.result(xp.exp(found))

    def laplace(self, loc: _Real = 0.0, scale: _Real = 1.0, size: _Size = None, *, dtype: DType | None = None) -> Array:
        """Return double exponential numbers."""
        return self._located("laplace", loc, scale, size, dtype)

    def logistic(
        self, loc: _Real = 0.0, scale: _Real = 1.0, size: _Size = None, *, dtype: DType | None = None
    ) -> Array:
        """Return logistic numbers."""
        return self._located("logistic", loc, scale, size, dtype)

    def gumbel(self, loc: _Real = 0.0, scale: _Real = 1.0, size: _Size = None, *, dtype: DType | None = None) -> Array:
        """Return Gumbel's numbers, the limit of maxima."""
        return self._located("gumbel", loc, scale, size, dtype)

    def exponential(self, scale: _Real = 1.0, size: _Size = None, *, dtype: DType | None = None) -> Array:
        """Return exponential numbers with the mean `scale`."""
        return self._located("exponential", 0.0, scale, size, dtype)

    def standard_exponential(
        self, size: _Size = None, dtype: DType | None = None, method: str = "zig", out: Array | None = None
    ) -> Array:
        """Return exponential numbers with the mean 1. Both of NumPy's methods give the same."""
        check_choice("method", method, ("zig", "inv"))
        xp, key = self._next()
        return _written(out, xp.random.exponential(key, _size_for(size, out), dtype))

    def standard_cauchy(self, size: _Size = None, *, dtype: DType | None = None) -> Array:
        """Return Cauchy's numbers."""
        xp, key = self._next()
        return xp.random.cauchy(key, _size_for(size, None), dtype)

    def gamma(self, shape: _Real, scale: _Real = 1.0, size: _Size = None, *, dtype: DType | None = None) -> Array:
        """Return gamma numbers with the mean `shape * scale`."""
        xp, key, shape, scale = self._next(shape, scale)
        draw = Draw(xp, key, dtype)
        shape, scale = draw.positive(shape, "shape", or_zero=True), draw.positive(scale, "scale", or_zero=True)
        found = xp.random.gamma(
            key, xp.where(shape == 0, 1.0, shape), draw.shape(size, a=shape, scale=scale), shape.dtype
        )
        return draw.result(xp.where(shape == 0, 0.0, found * scale))

    def standard_gamma(
        self, shape: _Real, size: _Size = None, dtype: DType | None = None, out: Array | None = None
    ) -> Array:
        """Return gamma numbers with the scale 1."""
        return _written(out, self.gamma(shape, 1.0, size if out is None else _size_for(size, out), dtype=dtype))

    def beta(self, a: _Real, b: _Real, size: _Size = None, *, dtype: DType | None = None) -> Array:
        """Return beta numbers."""
        xp, key, a, b = self._next(a, b)
        return xp.random.beta(key, a, b, size, dtype)

    def chisquare(self, df: _Real, size: _Size = None, *, dtype: DType | None = None) -> Array:
        """Return chi-square numbers."""
        xp, key, df = self._next(df)
        return xp.random.chisquare(key, df, size, dtype)

    def standard_t(self, df: _Real, size: _Size = None, *, dtype: DType | None = None) -> Array:
        """Return Student's numbers."""
        xp, key, df = self._next(df)
        return xp.random.t(key, df, size, dtype)

    def dirichlet(self, alpha: Array, size: _Size = None, *, dtype: DType | None = None) -> Array:
        """Return shares that add up to 1 along a last axis."""
        xp, key, alpha = self._next(alpha)
        return xp.random.dirichlet(key, alpha, size, dtype)

    def multivariate_normal(
        self,
        mean: Array,
        cov: Array,
        size: _Size = None,
        check_valid: str = "warn",
        tol: float = 1e-8,
        *,
        method: str = "svd",
        dtype: DType | None = None,
    ) -> Array:
        """Return normal vectors along a last axis. An invalid `cov` raises, whatever `check_valid` and `tol` say."""
        check_choice("check_valid", check_valid, ("warn", "raise", "ignore"))
        xp, key, mean, cov = self._next(mean, cov)
        return xp.random.multivariate_normal(key, mean, cov, size, dtype, method)

    def poisson(self, lam: _Real = 1.0, size: _Size = None, *, dtype: DType | None = None) -> Array:
        """Return Poisson counts."""
        xp, key, lam = self._next(lam)
        return xp.random.poisson(key, lam, size, dtype)

    def binomial(self, n: int | Array, p: _Real, size: _Size = None, *, dtype: DType | None = None) -> Array:
        """Return the numbers of successes in `n` trials."""
        xp, key, n, p = self._next(n, p)
        return xp.random.binomial(key, n, p, size, xp.int32 if dtype is None else dtype)

    def geometric(self, p: _Real, size: _Size = None, *, dtype: DType | None = None) -> Array:
        """Return the numbers of trials up to the first success."""
        xp, key, p = self._next(p)
        return xp.random.geometric(key, p, size, dtype)

    def multinomial(self, n: int | Array, pvals: Array, size: _Size = None, *, dtype: DType | None = None) -> Array:
        """Return how often each outcome occurs, along a last axis. As in NumPy, the last outcome takes what is left."""
        xp, key, n, pvals = self._next(n, pvals)
        draw = Draw(xp, key, dtype, "int32", REAL)
        p = draw.real(pvals, "pvals")
        if p.ndim and p.shape[-1]:
            rest = 1 - xp.sum(p[..., :-1], axis=-1, keepdims=True)
            # The sum is rounded. A negative rest fails the check of the chances.
            noise = FORMAT["float32"].eps * (1 + math.log2(p.shape[-1]))
            last = xp.where(
                xp.abs(rest - p[..., -1:]) < noise, p[..., -1:], xp.where(rest > -noise, xp.maximum(rest, 0.0), rest)
            )
            p = xp.concat([p[..., :-1], last], axis=-1)
        shape = None if size is None else (*draw.shape(size), *p.shape[-1:])
        return xp.random.multinomial(key, n, p, shape=shape, dtype=xp.int32 if dtype is None else dtype)


@public()
def default_rng(seed: Any = None, device: Device | None = None, *, xp: Namespace) -> Generator:
    """Return a generator with the methods of NumPy's. One seed gives the same numbers on every backend.

    `seed` is an integer, a sequence of them, a `SeedSequence`, a key, or None for fresh entropy.
    A generator is returned as it is.

    >>> xp.random.default_rng(0).integers(10, size=3).tolist()
    [2, 2, 6]
    """
    if isinstance(seed, Generator):
        return seed
    if isinstance(seed, np.random.SeedSequence):
        seed = seed.generate_state(4).tolist()
    array = xp._backend.arrays.adopt(seed)
    if array is not None and array.shape == (2,) and name_of(xp, array) == "uint32":
        return Generator(xp.asarray(array, device=device, copy=True))
    if getattr(seed, "ndim", 0) == 1:
        seed = seed.tolist()
    if isinstance(seed, int) and seed >= _WORD**2:
        seed = [seed]
    if not isinstance(seed, (list, tuple)):
        return Generator(xp.random.key(int.from_bytes(os.urandom(8)) if seed is None else seed, device=device))
    if not all([isinstance(each, (int, np.integer)) for each in seed]):
        raise error(TypeError, "a sequence as the seed must hold integers.")
    digest = hashlib.blake2b(",".join([str(int(each)) for each in seed]).encode(), digest_size=8).digest()
    return Generator(xp.random.key(int.from_bytes(digest), device=device))
