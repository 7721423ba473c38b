"""Each backend's own type of array, made without xp_keras."""

import importlib

import numpy as np

_MAKERS = {"numpy": "array", "jax": "numpy.array", "torch": "tensor", "tensorflow": "constant", "openvino": "Tensor"}


def native(backend, values):
    if backend == "mlx":
        mx, values = importlib.import_module("mlx.core"), np.array(values)
        return mx.array(values, getattr(mx, values.dtype.name.replace("bool", "bool_")))
    maker = importlib.import_module(backend)
    for name in _MAKERS[backend].split("."):
        maker = getattr(maker, name)
    return maker(np.array(values))
