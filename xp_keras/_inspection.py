"""Questions about any array or namespace, under array-api-compat's names. None imports a backend that is not in use."""

import math
from typing import Any

from xp_keras._convert import owner_of
from xp_keras._core.errors import module_of
from xp_keras._core.libraries import CONFORMING, is_sparse_object, library_of
from xp_keras._core.typing import Array, Device

#: What a namespace's name may have before and after that of its library.
_ADAPTERS, _ENDINGS = (
    ("xp_keras.", "array_api_compat."),
    ("", ".wrapped", ".numpy", ".array", ".core", ".experimental.numpy"),
)


def is_array_api_obj(x: object) -> bool:
    """Return whether `get_namespace` takes `x` for an array."""
    return (library_of(x) is not None or is_sparse_object(x)) and type(x).__name__ != "matrix"


def _dense_part(function: str, x: Array) -> tuple[Any, Array]:
    """Return the backend of `x`, and an array that its parts take: `x`, or the values that a sparse one stores."""
    backend = owner_of(function, x)._backend
    if backend.sparse is not None and backend.sparse.holds(x):
        x = backend.sparse.read(x).values
    return backend, backend.arrays.adopt(x)


def is_lazy_array(x: object) -> bool:
    """Return whether the values of `x` cannot be read now, as in a trace, or only by computing them, as on Dask.

    Anything that is no array is not lazy.
    """
    if not is_array_api_obj(x) or (library_of(x) == "numpy" and not hasattr(type(x), "_root")):
        return False
    backend, values = _dense_part("is_lazy_array", x)
    return bool(backend.tracing.is_lazy(values) or not backend.tracing.is_concrete(values))


def device(x: Array, /) -> Device:
    """Return the `device=` that puts a new array beside `x`. For an array that JAX traces, that is None."""
    if library_of(x) == CONFORMING:
        import array_api_compat

        return array_api_compat.device(x)
    if hasattr(type(x), "_root"):
        return x.device
    backend, values = _dense_part("device", x)
    return getattr(values, "device", None) or backend.devices.of(values)


def to_device(x: Array, device: Device, /, *, stream: Any = None) -> Array:
    """Return `x` on `device`, without a copy if it is there already."""
    if library_of(x) == CONFORMING:
        import array_api_compat

        return array_api_compat.to_device(x, device, stream=stream)
    if stream is not None:
        raise ValueError("to_device(): streams are not supported. Pass stream=None.")
    return owner_of("to_device", x).asarray(x, device=device)


def size(x: Array) -> Any:
    """Return the number of elements, or None if a length is unknown. In a model, that is a symbol instead."""
    if library_of(x) == "openvino" or not hasattr(x, "shape"):
        x = owner_of("size", x).asarray(x)
    if hasattr(type(x), "_root"):
        from xp_keras._array.lengths import symbolic_size

        return symbolic_size(x) if None in x.shape else x.size
    # To Dask, an unknown length is NaN.
    is_unknown = any([length is None or type(length) is float for length in x.shape])
    return None if is_unknown else math.prod(x.shape)


def _is_of_package(x: object, package: str) -> bool:
    return library_of(x) == CONFORMING and hasattr(x, "dtype") and f"{module_of(x)}.".startswith(f"{package}.")


def _is_namespace_of(xp: object, library: str) -> bool:
    name = getattr(xp, "__name__", "")
    for adapter in _ADAPTERS:
        # Libraries keep copies of array-api-compat within their own packages.
        name = name.rpartition(adapter)[2]
    return any([name == library + ending for ending in _ENDINGS])


def is_numpy_array(x: object) -> bool:
    """Return whether `x` is an array of NumPy's namespace, be it native, of the array class or traced."""
    return library_of(x) == "numpy"


def is_jax_array(x: object) -> bool:
    """Return whether `x` is an array of JAX's namespace, be it native, of the array class or traced."""
    return library_of(x) == "jax"


def is_torch_array(x: object) -> bool:
    """Return whether `x` is an array of torch's namespace, be it native, of the array class or traced."""
    return library_of(x) == "torch"


def is_tensorflow_array(x: object) -> bool:
    """Return whether `x` is an array of TensorFlow's namespace, be it native, of the array class or traced."""
    return library_of(x) == "tensorflow"


def is_openvino_array(x: object) -> bool:
    """Return whether `x` is an array of OpenVINO's namespace, be it native, of the array class or traced."""
    return library_of(x) == "openvino"


def is_mlx_array(x: object) -> bool:
    """Return whether `x` is an array of MLX's namespace, be it native, of the array class or traced."""
    return library_of(x) == "mlx"


def is_cupy_array(x: object) -> bool:
    """Return whether `x` is an array of CuPy."""
    return _is_of_package(x, "cupy")


def is_dask_array(x: object) -> bool:
    """Return whether `x` is an array of Dask."""
    return _is_of_package(x, "dask")


def is_pydata_sparse_array(x: object) -> bool:
    """Return whether `x` is an array of pydata's `sparse`."""
    return _is_of_package(x, "sparse")


def is_numpy_namespace(xp: object) -> bool:
    """Return whether `xp` is NumPy itself, or an adapter's namespace for it."""
    return _is_namespace_of(xp, "numpy")


def is_jax_namespace(xp: object) -> bool:
    """Return whether `xp` is JAX itself, or an adapter's namespace for it."""
    return _is_namespace_of(xp, "jax")


def is_torch_namespace(xp: object) -> bool:
    """Return whether `xp` is torch itself, or an adapter's namespace for it."""
    return _is_namespace_of(xp, "torch")


def is_tensorflow_namespace(xp: object) -> bool:
    """Return whether `xp` is TensorFlow itself, or an adapter's namespace for it."""
    return _is_namespace_of(xp, "tensorflow")


def is_openvino_namespace(xp: object) -> bool:
    """Return whether `xp` is OpenVINO itself, or an adapter's namespace for it."""
    return _is_namespace_of(xp, "openvino")


def is_mlx_namespace(xp: object) -> bool:
    """Return whether `xp` is MLX itself, or an adapter's namespace for it."""
    return _is_namespace_of(xp, "mlx")


def is_cupy_namespace(xp: object) -> bool:
    """Return whether `xp` is CuPy itself, or an adapter's namespace for it."""
    return _is_namespace_of(xp, "cupy")


def is_dask_namespace(xp: object) -> bool:
    """Return whether `xp` is Dask itself, or an adapter's namespace for it."""
    return _is_namespace_of(xp, "dask")


def is_pydata_sparse_namespace(xp: object) -> bool:
    """Return whether `xp` is pydata's `sparse` itself, or an adapter's namespace for it."""
    return _is_namespace_of(xp, "sparse")


def is_array_api_strict_namespace(xp: object) -> bool:
    """Return whether `xp` is array-api-strict itself, or an adapter's namespace for it."""
    return _is_namespace_of(xp, "array_api_strict")
