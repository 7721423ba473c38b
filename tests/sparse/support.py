"""Each backend's sparse arrays, made and read without xp_keras, and seeded examples of them."""

import importlib
from typing import NamedTuple

import numpy as np
import pytest
import scipy.sparse

import xp_keras

#: How the entries of an example are laid out.
FORMS = ("sorted", "messy", "empty")


class Coo(NamedTuple):
    indices: np.ndarray
    values: np.ndarray
    shape: tuple
    is_canonical: bool = False

    def dense(self):
        result = np.zeros(self.shape, self.values.dtype)
        np.add.at(result.reshape(-1), self.positions(), self.values)
        return result

    def positions(self):
        return self.indices @ np.cumprod((1, *self.shape[:0:-1]))[::-1][: len(self.shape)]

    def stored(self):
        return self._replace(values=np.ones(len(self.values), bool)).dense()

    def native(self, backend):
        indices, values, shape, is_canonical = self
        if backend in ("openvino", "mlx"):
            return getattr(xp_keras, backend).sparse_coo(
                *map(getattr(xp_keras, backend).asarray, (values, indices.T)), shape
            )
        if backend == "numpy":
            if not shape or values.dtype == "float16":
                pytest.skip("SciPy has no such sparse array")
            return scipy.sparse.coo_array((values, tuple(indices.T)), shape=shape)
        library = importlib.import_module("jax.experimental.sparse" if backend == "jax" else backend)
        if backend == "jax":
            return library.BCOO(
                (values, indices), shape=shape, indices_sorted=is_canonical, unique_indices=is_canonical
            )
        if backend == "tensorflow":
            return library.SparseTensor(indices, values, np.array(shape, "int64"))
        return library.sparse_coo_tensor(
            np.ascontiguousarray(indices.T),
            library.from_numpy(values),
            shape,
            is_coalesced=is_canonical,
            check_invariants=True,
        )


def is_sparse(x):
    return (
        type(x).__name__ in ("BCOO", "SparseTensor", "coo_array", "CooArray") or getattr(x, "is_sparse", False) is True
    )


def as_coo(x):
    """Read a sparse array, and check what it claims about its entries."""
    shape = tuple(x.shape)
    if type(x).__name__ == "BCOO":
        is_stored = (np.asarray(x.indices) < shape).all(axis=1)
        parts, claims = (
            (np.asarray(x.indices)[is_stored], np.asarray(x.data)[is_stored]),
            (x.indices_sorted, x.unique_indices),
        )
    elif type(x).__name__ == "coo_array":
        parts, claims = (np.stack(x.coords, axis=1), x.data), (x.has_canonical_format,) * 2
    elif type(x).__name__ == "CooArray":
        parts, claims = (xp_keras.to_numpy(x.indices).T, xp_keras.to_numpy(x.values)), (False, False)
    elif type(x).__name__ == "SparseTensor":
        parts, claims = (x.indices.numpy(), x.values.numpy()), (True, True)
    else:
        parts, claims = (x._indices().numpy(force=True).T, x._values().numpy(force=True)), (x.is_coalesced(),) * 2
    coo = Coo(parts[0].astype("int64"), parts[1], shape)
    assert ((coo.indices >= 0) & (coo.indices < shape)).all()
    assert not claims[0] or (np.diff(coo.positions()) >= 0).all(), "not sorted"
    assert not claims[1] or np.diff(np.sort(coo.positions())).all(), "not unique"
    return coo


def draw_values(rng, shape, dtype, special=False):
    """Return small multiples of a quarter, whose sums are exact in any order."""
    kind = np.dtype(dtype).kind
    values = rng.integers(0 if kind in "bu" else -4, 5, shape) * (0.25 if kind in "fc" else 1)
    values = values + 0.5j * rng.integers(-2, 3, shape) if kind == "c" else values
    if special and kind == "f":
        values = np.where(rng.random(shape) < 0.3, rng.choice([np.nan, np.inf, -np.inf], shape), values)
    return np.asarray(values).astype(dtype)


def draw(rng, shape, dtype="float32", form="messy", special=False):
    """Return an example. A messy one has duplicate and unsorted indices, and a stored zero."""
    size = int(np.prod(shape))
    if form == "empty" or not size:
        positions = np.zeros(0, "int64")
    elif form == "sorted":
        positions = np.sort(rng.choice(size, min(size, 6), replace=False))
    else:
        positions = rng.integers(size, size=4)[[0, 1, 2, 0, 3, 1]]
    indices = np.stack(np.unravel_index(positions, shape), axis=1) if shape else np.zeros((len(positions), 0))
    values = draw_values(rng, len(positions), dtype, special)
    values[2:3] = 0
    return Coo(indices.astype("int64"), values, shape, form == "sorted")


def huge_operands(entries=10**6):
    """Return two matrices of a million by a million with so many entries each, and eight dense columns."""
    rng, side = np.random.default_rng(0), 10**6

    def matrix():
        positions = np.sort(rng.choice(side * side, entries, replace=False))
        indices = np.stack(np.divmod(positions, side), axis=1)
        return Coo(indices, rng.uniform(0.1, 0.9, entries).astype("float32"), (side, side), True)

    return matrix(), matrix(), rng.normal(size=(side, 8)).astype("float32")


def with_values(coo, values):
    """Return the sparse array around values that may be traced."""
    xp = xp_keras.get_namespace(values)
    return xp.sparse_coo(values, xp.asarray(coo.indices.T.copy()), coo.shape)
