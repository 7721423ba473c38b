"""The Array API standard and NumPy's extras for NumPy, JAX, PyTorch, TensorFlow and OpenVINO.

    xp = xp_keras.get_namespace(x)
    xp.nansum(x, axis=0)

Importing this package loads no backend.
"""

import importlib as _importlib

from xp_keras._convert import to_numpy, unwrap
from xp_keras._core.errors import HostFallbackError, TracingError, UnsupportedError
from xp_keras._core.fallbacks import host_fallbacks
from xp_keras._core.typing import Array, Namespace
from xp_keras._dispatch import BACKENDS as _BACKENDS
from xp_keras._dispatch import get_namespace
from xp_keras._jit import jit

__version__ = "0.1.0"

array_namespace = get_namespace

__all__ = [
    "Array",
    "HostFallbackError",
    "Namespace",
    "TracingError",
    "UnsupportedError",
    "array_namespace",
    "get_namespace",
    "host_fallbacks",
    "jit",
    "to_numpy",
    "unwrap",
]


def __getattr__(name: str) -> Namespace:
    """Import a namespace when it is first used, as in `xp_keras.torch.asarray`."""
    if name in _BACKENDS:
        return _importlib.import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
