"""A folder for each framework, and what several of them share."""

import importlib

import array_api_compat
import numpy as np

from xp_keras._backends.conforming import backend_for
from xp_keras._core.backend import Backend
from xp_keras._core.libraries import CONFORMING, is_scipy_sparse, library_of
from xp_keras._core.sparse import CooArray
from xp_keras._core.versions import check_release

check_release(np)
check_release(array_api_compat)


def backend_of(x: object) -> Backend | None:
    """Return the backend of any library's array, and None for anything else."""
    if type(x) is CooArray:
        return x._xp._backend  # type: ignore[no-any-return]
    library = "numpy" if is_scipy_sparse(x) else library_of(x)
    if library is None:
        return None
    if library == CONFORMING:
        return backend_for(array_api_compat.array_namespace(x))
    return importlib.import_module(f"{__name__}.{library}.backend").BACKEND  # type: ignore[no-any-return]
