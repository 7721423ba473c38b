"""Keras' objects that hold a backend's array, recognised without importing Keras."""

import sys
from typing import Any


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
