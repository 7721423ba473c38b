"""Telling which library an array belongs to, without importing any."""

import sys
from typing import Any

from xp_keras._core.errors import module_of
from xp_keras._core.sparse import CooArray

# The classes that are arrays, by the backend's module that has them.
_ARRAY_CLASSES = {
    "numpy": ("ndarray", "generic"),
    "jax": ("Array",),
    "jax.experimental.sparse": ("BCOO",),
    "torch": ("Tensor",),
    "tensorflow": ("Tensor", "Variable", "SparseTensor"),
    "openvino": ("Tensor", "Output", "ConstOutput", "Node"),
    "mlx.core": ("array",),
}
LIBRARIES = tuple(dict.fromkeys([module.partition(".")[0] for module in _ARRAY_CLASSES]))
#: Stands for any other library that follows the standard.
CONFORMING = "conforming"


def held_by_keras(x: Any) -> Any:
    """Return the array inside a Keras variable or a tensor of Keras' OpenVINO backend, and None for anything else."""
    if type(x).__name__ == "OpenVINOKerasTensor":
        return x.output
    variable = getattr(sys.modules.get("keras"), "Variable", None)
    if variable is None or not isinstance(x, variable):
        return None
    value = x.value
    inner = held_by_keras(value)
    return value if inner is None else inner


def library_of(x: Any) -> str | None:
    """Return the name of the backend that has the array `x`, or CONFORMING, and None for anything else."""
    if module_of(x).startswith("xp_keras.") and hasattr(x, "_library"):
        return x._library  # type: ignore[no-any-return]
    for module, classes in _ARRAY_CLASSES.items():
        package = sys.modules.get(module)
        if package is not None and isinstance(x, tuple([getattr(package, name) for name in classes])):
            return module.partition(".")[0]
    held = held_by_keras(x)
    if held is not None:
        return library_of(held)
    is_conforming = hasattr(x, "__array_namespace__") or module_of(x).partition(".")[0] in ("dask", "cupy")
    return CONFORMING if is_conforming and not isinstance(x, type) else None


def is_scipy_sparse(x: object) -> bool:
    return "scipy.sparse" in sys.modules and bool(sys.modules["scipy.sparse"].issparse(x))


def is_sparse_object(x: object) -> bool:
    """Whether `x` is a sparse array of a type that its backend does not know. To a transformation it is an object."""
    return type(x) is CooArray or is_scipy_sparse(x)


def is_writeable_array(x: Any) -> bool:
    """Return whether `x` is an array that takes `x[index] = value` now."""
    library = library_of(x)
    if library == CONFORMING:
        import array_api_compat

        return bool(array_api_compat.is_writeable_array(x))
    if library is None or held_by_keras(x) is not None:
        return False
    if hasattr(type(x), "_root"):
        return bool(x._root()._is_from_this_trace())
    if library == "torch":
        torch = sys.modules["torch"]
        if x.layout is not torch.strided or (x.requires_grad and x.is_leaf and torch.is_grad_enabled()):
            return False
        # A broadcast tensor has one place in memory for several elements.
        return not any([stride == 0 and length > 1 for stride, length in zip(x.stride(), x.shape, strict=True)])
    if library == "numpy":
        return isinstance(x, sys.modules["numpy"].ndarray) and x.flags.writeable
    return library == "mlx"
