# Generated from the source by `nox -s generate`.
from xp_keras._core.typing import DType
from xp_keras._stubs.members import *
import builtins

def set_default_dtype(dtype: DType, /) -> None:
    """Choose float32 or float64 as this namespace's default float, for the whole process.

    The default complex dtype follows. TensorFlow's own defaults stay as they are.
    """
