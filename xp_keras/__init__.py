"""The Array API standard and NumPy's extras for NumPy, JAX, PyTorch, TensorFlow, OpenVINO and MLX.

    xp = xp_keras.get_namespace(x)
    xp.nansum(x, axis=0)

Importing this package loads no backend.
"""

import importlib as _importlib
import typing as _typing

from xp_keras import tree
from xp_keras._convert import to_dense, to_numpy, unwrap, wrap
from xp_keras._core.errors import HostFallbackError, TracingError, UnsupportedError
from xp_keras._core.fallbacks import host_fallbacks
from xp_keras._core.libraries import is_writeable_array
from xp_keras._core.typing import Array
from xp_keras._core.typing import PublicNamespace as Namespace
from xp_keras._dispatch import BACKENDS as _BACKENDS
from xp_keras._dispatch import get_namespace
from xp_keras._inspection import (
    device,
    is_array_api_obj,
    is_array_api_strict_namespace,
    is_cupy_array,
    is_cupy_namespace,
    is_dask_array,
    is_dask_namespace,
    is_jax_array,
    is_jax_namespace,
    is_lazy_array,
    is_mlx_array,
    is_mlx_namespace,
    is_numpy_array,
    is_numpy_namespace,
    is_openvino_array,
    is_openvino_namespace,
    is_pydata_sparse_array,
    is_pydata_sparse_namespace,
    is_tensorflow_array,
    is_tensorflow_namespace,
    is_torch_array,
    is_torch_namespace,
    size,
    to_device,
)
from xp_keras._jit import jit
from xp_keras._transforms.custom import custom_jvp, custom_vjp
from xp_keras._transforms.public import (
    associative_scan,
    cond,
    fori_loop,
    grad,
    hessian,
    jacfwd,
    jacrev,
    jvp,
    scan,
    value_and_grad,
    vjp,
    vmap,
    while_loop,
)

__version__ = "0.3.0"

array_namespace = get_namespace

__all__ = [
    "Array",
    "HostFallbackError",
    "Namespace",
    "TracingError",
    "UnsupportedError",
    "array_namespace",
    "associative_scan",
    "cond",
    "custom_jvp",
    "custom_vjp",
    "device",
    "fori_loop",
    "get_namespace",
    "grad",
    "hessian",
    "host_fallbacks",
    "is_array_api_obj",
    "is_array_api_strict_namespace",
    "is_cupy_array",
    "is_cupy_namespace",
    "is_dask_array",
    "is_dask_namespace",
    "is_jax_array",
    "is_jax_namespace",
    "is_lazy_array",
    "is_mlx_array",
    "is_mlx_namespace",
    "is_numpy_array",
    "is_numpy_namespace",
    "is_openvino_array",
    "is_openvino_namespace",
    "is_pydata_sparse_array",
    "is_pydata_sparse_namespace",
    "is_tensorflow_array",
    "is_tensorflow_namespace",
    "is_torch_array",
    "is_torch_namespace",
    "is_writeable_array",
    "jacfwd",
    "jacrev",
    "jit",
    "jvp",
    "scan",
    "size",
    "to_dense",
    "to_device",
    "to_numpy",
    "tree",
    "unwrap",
    "value_and_grad",
    "vjp",
    "vmap",
    "while_loop",
    "wrap",
]


if _typing.TYPE_CHECKING:
    from xp_keras import jax as jax
    from xp_keras import mlx as mlx
    from xp_keras import numpy as numpy
    from xp_keras import onnx as onnx
    from xp_keras import openvino as openvino
    from xp_keras import tensorflow as tensorflow
    from xp_keras import testing as testing
    from xp_keras import torch as torch
else:

    def __getattr__(name: str) -> Namespace:
        """Import a namespace when it is first used, as in `xp_keras.torch.asarray`."""
        if name in (*_BACKENDS, "onnx", "testing"):
            return _importlib.import_module(f"{__name__}.{name}")
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
