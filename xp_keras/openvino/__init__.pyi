# Generated from the source by `nox -s generate`.
from collections.abc import Callable
from typing import Any
from xp_keras._core.typing import DType
from xp_keras._stubs.members import *
import builtins
import os

def export(f: Callable[..., Any], *examples: Any, dynamic_batch: builtins.bool=False, narrow: builtins.bool=False, path: str | os.PathLike[str] | None=None) -> Any:
    """Return `f` as an `ov.Model` of standard ops, which runs without this package; with `path`, also save it.

    The arrays among `examples` and among the results, in order, become the model's inputs and outputs.
    With `dynamic_batch`, the first axis of the first array, and of each array as long as it, may have any length.
    `narrow=True` accepts that 64-bit dtypes are computed in 32 bits.
    """

def set_default_dtype(dtype: DType, /) -> None:
    """Choose float32 or float64 as this namespace's default float, for the whole process.

    The default complex dtype follows. NumPy computes float64, and compiling it needs `narrow=True`.
    """
