"""Each backend's own type of array, made without xp_keras."""

import importlib

import numpy as np

_MAKERS = {"numpy": "array", "jax": "numpy.array", "torch": "tensor", "tensorflow": "constant", "openvino": "Tensor"}


def native(backend, values):
    maker = importlib.import_module(backend)
    for name in _MAKERS[backend].split("."):
        maker = getattr(maker, name)
    return maker(np.array(values))
