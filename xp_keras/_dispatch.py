"""From an array's type to its namespace, importing no backend that the user has not imported."""

import importlib
import sys
from typing import Any

from xp_keras._core.dynamo import traced_as
from xp_keras._core.errors import module_of, namespace_name, type_name
from xp_keras._core.libraries import CONFORMING, LIBRARIES, is_sparse_object, library_of
from xp_keras._core.symbols import Symbol
from xp_keras._core.typing import Namespace, PublicNamespace
from xp_keras._core.versions import check_api_version
from xp_keras._core.weak import Weak

BACKENDS = LIBRARIES
#: Every namespace, by its name after `xp_keras.`.
NAMESPACES = (*BACKENDS, "jax.wrapped", "torch.wrapped", "mlx.wrapped")

_SKIPPED = (bool, int, float, complex, type(None), Weak, Symbol)
_MAX_CACHED_TYPES = 256
_namespaces: dict[type, Any] = {}


def namespace_named(name: str) -> Namespace:
    """Import one of NAMESPACES."""
    return importlib.import_module(f"xp_keras.{name}")


@traced_as(lambda x: _traced_namespace_or_none(x))
def namespace_or_none(x: object) -> Namespace | None:
    """Return the namespace of an array, and None for anything else."""
    xp: Namespace | None = _namespaces.get(type(x))
    if xp is None:
        xp = _find_namespace(x)
        if xp is not None and len(_namespaces) < _MAX_CACHED_TYPES:
            _namespaces[type(x)] = xp
    return xp


def owner_or_none(x: Any) -> Namespace | None:
    """The same, for the sparse arrays that transformations take for objects too."""
    xp = namespace_or_none(x)
    if xp is None and is_sparse_object(x):
        return getattr(x, "_xp", None) or namespace_named("numpy")
    return xp


def _find_namespace(x: Any) -> Any:
    if module_of(x).startswith("xp_keras.") and hasattr(x, "__array_namespace__"):
        return x.__array_namespace__()
    library = library_of(x)
    if library is None:
        return None
    if library == CONFORMING:
        # Not at the top, where it would import NumPy.
        from xp_keras._foreign import namespace_of

        return namespace_of(x)
    return namespace_named(library)


def _traced_namespace_or_none(x: object) -> Any:
    if isinstance(x, sys.modules["torch"].Tensor):
        # Dynamo runs an import statement, but not `import_module`.
        import xp_keras.torch as xp

        return xp
    return _find_namespace(x)


@traced_as(lambda *arrays, api_version=None: common_namespace(*arrays, api_version=api_version))
def get_namespace(*arrays: Any, api_version: str | None = None) -> PublicNamespace:
    """Return the namespace for arrays of one backend. Python scalars and None are skipped.

    Raises a TypeError for arrays of two backends, for anything that is no array, and for no array at all.
    """
    if len(arrays) == 1 and api_version is None:
        try:
            return _namespaces[type(arrays[0])]  # type: ignore[no-any-return]
        except KeyError:
            pass
    return common_namespace(*arrays, api_version=api_version)  # type: ignore[no-any-return]


def _takes_arrays_of(xp: Any, other: Any) -> bool:
    """Whether `xp` wraps the arrays of the other namespace, follows them for `grad` or `vmap`, or records them."""
    if other.__name__ == "xp_keras.numpy" and xp._backend.tracing.stands_for_numpy():
        return True
    return xp is getattr(other, "wrapped", None) or (
        hasattr(xp, "_base") and xp._backend.dtypes is other._backend.dtypes
    )


def common_namespace(*arrays: Any, api_version: str | None = None) -> Any:
    """Do what `get_namespace` does, for any arguments."""
    if api_version is not None:
        check_api_version(api_version)
    found = first = None
    for x in arrays:
        if type(x) in _SKIPPED:
            continue
        xp = owner_or_none(x)
        if xp is None:
            if isinstance(x, (int, float, complex)):
                continue
            raise TypeError(
                f"get_namespace() got {type_name(x)}, which is not an array.\n"
                "Convert it first, as in xp_keras.numpy.asarray(x)."
            )
        if found is None:
            found, first = xp, x
        elif xp is not found and _takes_arrays_of(xp, found):
            found = xp
        elif xp is not found and not _takes_arrays_of(found, xp):
            target = xp if found.__name__ == "xp_keras.numpy" else found
            raise TypeError(
                f"get_namespace() got arrays from two backends, {type_name(first)} and {type_name(x)}.\n"
                f"Convert one first: {namespace_name(target)}.asarray(y)."
            )
    if found is None:
        got = ", ".join(map(type_name, arrays)) or "no arguments"
        raise TypeError(
            f"get_namespace() needs an array, and got {got}.\nMake one first, as in xp_keras.numpy.asarray(x)."
        )
    return found
