"""Namespaces for the arrays of any other conforming library."""

from functools import cache
from types import ModuleType

import array_api_compat

from xp_keras._backends.conforming import backend_for
from xp_keras._backends.lazy_checks import with_lazy_checks
from xp_keras._core.typing import Array, Namespace
from xp_keras._namespace import extend


@cache
def _extended(library: ModuleType) -> Namespace:
    return extend(
        library, backend_for(library), with_lazy_checks if array_api_compat.is_dask_namespace(library) else None
    )


def namespace_of(x: Array) -> Namespace:
    """Return the namespace of `x` with the extras added."""
    return _extended(array_api_compat.array_namespace(x))
