"""SciPy's sparse arrays and matrices. They are NumPy's sparse type, and constants in a model."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from xp_keras._core.errors import UnsupportedError, error
from xp_keras._core.libraries import is_scipy_sparse
from xp_keras._core.sparse import Entries, SparseFormat
from xp_keras._core.typing import Namespace
from xp_keras._core.versions import check_release

#: An axis up to this length can have a pointer for each of its positions.
_LONGEST_COMPRESSED = 2**24


def is_within(indices: NDArray[Any], length: int) -> bool:
    return not indices.size or bool(indices.min() >= 0 and indices.max() < length)


def _are_ascending(indices: NDArray[Any]) -> bool:
    """Whether entries are sorted and unique. SciPy's flag for that outlives a change of the indices."""
    is_less = np.zeros(max(indices.shape[1] - 1, 0), bool)
    for row in indices[::-1]:
        is_less = (row[:-1] < row[1:]) | (is_less & (row[:-1] == row[1:]))
    return bool(is_less.all())


def _out_of_range(x: Any) -> IndexError:
    return error(IndexError, f"the sparse array has an index outside its shape {x.shape}. Build it anew.")


def _has_valid_indices(x: Any) -> bool:
    """SciPy checks none in a compressed array, and its kernels would read any memory."""
    if x.format in ("csr", "csc"):
        return is_within(x.indices[: x.nnz], x.shape[-1 if x.format == "csr" else 0])
    return x.format == "coo" and all(map(is_within, x.coords, x.shape))


def suit_scipy(*operands: Any) -> bool:
    """Whether SciPy's own kernel is safe for these, and needs little memory."""
    sparse = [x for x in operands if type(x) is not np.ndarray]
    return all([max(x.shape) <= _LONGEST_COMPRESSED and _has_valid_indices(x) for x in sparse])


def as_result(x: Any) -> Any:
    return _coo_array(x) if is_scipy_sparse(x) else x


def _coo_array(*arguments: Any, **options: Any) -> Any:
    try:
        import scipy.sparse
    except ModuleNotFoundError:
        raise error(ModuleNotFoundError, "its sparse arrays are SciPy's, which is missing: pip install scipy") from None
    check_release(scipy)
    return scipy.sparse.coo_array(*arguments, **options)


class ScipyFormat(SparseFormat):
    entry_axis = 1
    holds = staticmethod(is_scipy_sparse)

    def read(self, x: Any) -> Entries:
        if x.format in ("csr", "csc", "coo") and not _has_valid_indices(x):
            raise _out_of_range(x)
        coo = x if x.format == "coo" else _coo_array(x)
        indices = np.stack(coo.coords, dtype=np.int64)
        is_canonical = _are_ascending(indices)
        return Entries(indices, coo.data, x.shape, is_canonical, is_canonical)

    def build(self, xp: Namespace, entries: Entries) -> Any:
        indices, values, shape, is_unique, is_sorted, _ = entries
        if not shape:
            # SciPy has no sparse array of one element, and its own functions give a number too.
            return np.add.reduce(values, dtype=values.dtype)[...]
        if values.dtype == np.float16:
            raise error(UnsupportedError, "SciPy has no sparse array of float16. Convert with astype to float32 first.")
        # Much of SciPy and scikit-learn takes only 32 bits.
        indices = indices.astype(np.int32 if max(*shape, len(values)) < 2**31 else np.int64)
        result = _coo_array((values, tuple(indices)), shape=shape)
        result.has_canonical_format = is_unique and is_sorted
        return result
