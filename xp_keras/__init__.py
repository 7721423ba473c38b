"""The Array API standard and NumPy's extras for NumPy, JAX, PyTorch, TensorFlow and OpenVINO.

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
from xp_keras._core.typing import Array
from xp_keras._core.typing import PublicNamespace as Namespace
from xp_keras._dispatch import BACKENDS as _BACKENDS
from xp_keras._dispatch import get_namespace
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
    "fori_loop",
    "get_namespace",
    "grad",
    "hessian",
    "host_fallbacks",
    "jacfwd",
    "jacrev",
    "jit",
    "jvp",
    "scan",
    "to_dense",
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
