"""Telling which library an array belongs to, without importing any."""

import sys
from typing import Any

# The classes that are arrays, by the backend's module that has them.
_ARRAY_CLASSES = {
    "numpy": ("ndarray", "generic"),
    "torch": ("Tensor",),
    "jax": ("Array",),
    "jax.experimental.sparse": ("BCOO",),
    "tensorflow": ("Tensor", "Variable", "SparseTensor"),
    "openvino": ("Tensor", "Output", "ConstOutput", "Node"),
}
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
    if type(x).__module__.startswith("xp_keras.") and hasattr(x, "_library"):
        return x._library  # type: ignore[no-any-return]
    for module, classes in _ARRAY_CLASSES.items():
        package = sys.modules.get(module)
        if package is not None and isinstance(x, tuple([getattr(package, name) for name in classes])):
            return module.partition(".")[0]
    held = held_by_keras(x)
    if held is not None:
        return library_of(held)
    is_conforming = hasattr(x, "__array_namespace__") or type(x).__module__.partition(".")[0] in ("dask", "cupy")
    return CONFORMING if is_conforming and not isinstance(x, type) else None
