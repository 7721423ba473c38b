"""JAX's BCOO arrays. One may hold padding: entries whose indices are out of range, and which do not count."""

import functools
import operator
import sys
from typing import Any

import jax
import jax.numpy as jnp

from xp_keras._core.dtypes import FULL_FLOAT
from xp_keras._core.rules import Speed
from xp_keras._core.sparse import Entries, Findings, OnSparse, SparseFormat
from xp_keras._core.typing import Array, Namespace

_MODULE = "jax.experimental.sparse"
#: For indices that have values: a shape within which they lie.
_in_range = Findings()


@functools.partial(jax.jit, static_argnums=1)
def _counted_from_the_front(indices: Array, shape: tuple[int, ...]) -> tuple[Array, Array, Array]:
    """Also return which entries are no padding, and whether nothing had to change."""
    lengths = jnp.asarray(shape, indices.dtype)
    forward = jnp.where(indices < 0, indices + lengths, indices)
    is_stored = ((forward >= 0) & (forward < lengths)).all(axis=1)
    return forward, is_stored, is_stored.all() & (indices >= 0).all()


def _suits_product(x1: Any, x2: Any) -> bool:
    sparse, *others = [x for x in (x1, x2) if not isinstance(x, jax.Array)]
    return not (others or 0 in (*x1.shape, *x2.shape, sparse.nse) or sparse.n_batch or sparse.n_dense)


SPARSE_RULES = (Speed("matmul", FULL_FLOAT, OnSparse(jax.jit(operator.matmul)), when=_suits_product),)


class BcooFormat(SparseFormat):
    def holds(self, x: object) -> bool:
        # Nobody has such an array before importing its module, which takes a while.
        return _MODULE in sys.modules and isinstance(x, sys.modules[_MODULE].BCOO)

    def read(self, x: Any) -> Entries:
        if x.n_batch or x.n_dense:
            x = x.update_layout(n_batch=0, n_dense=0, on_inefficient=None)
        entries = Entries(x.indices, x.data, x.shape, x.unique_indices, x.indices_sorted)
        if 0 in x.shape or not x.nse:
            return Entries(x.indices[:0], x.data[:0], x.shape, True, True)
        if _in_range.get(x.indices) == x.shape:
            return entries
        indices, is_stored, is_plain = _counted_from_the_front(x.indices, x.shape)
        if isinstance(is_plain, jax.core.Tracer):
            indices, values = jnp.where(is_stored[:, None], indices, 0), jnp.where(is_stored, x.data, False)
            return entries._replace(indices=indices, values=values, is_stored=is_stored)
        if not is_plain:
            return entries._replace(indices=indices[is_stored], values=x.data[is_stored], is_sorted=False)
        _in_range.keep(x.indices, x.shape)
        return entries

    def build(self, xp: Namespace, entries: Entries) -> Any:
        from jax.experimental.sparse import BCOO

        indices, values, shape, is_unique, is_sorted, is_stored = entries
        if is_stored is not None:
            indices = jnp.where(is_stored[:, None], indices, jnp.asarray(shape, indices.dtype))
            values = jnp.where(is_stored, values, False)
            # Without axes, no index can mark an entry as padding.
            is_unique = is_unique and bool(shape)
        elif not isinstance(indices, jax.core.Tracer):
            _in_range.keep(indices, shape)
        return BCOO((values, indices), shape=shape, indices_sorted=is_sorted, unique_indices=is_unique)
