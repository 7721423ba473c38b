# Generated from the source by `nox -s generate`.
from collections.abc import Callable
from collections.abc import Mapping
from typing import Any
from typing import Literal
from xp_keras._core.typing import DType
from xp_keras._stubs.members import *
import builtins
import os

def export(f: Callable[..., Any], *examples: Any, dynamic_batch: builtins.bool=False, dynamic_axes: Mapping[Any, Mapping[int, str]] | None=None, narrow: builtins.bool | Literal['integers']=False, assume_finite: builtins.bool=False, precision: Literal['float32', 'runtime']='float32', check: builtins.bool=True, path: str | os.PathLike[str] | None=None) -> Any:
    """Return `f` as an `ov.Model` of standard ops, which runs without this package; with `path`, also save it.

    `f` may be a method of a fitted scikit-learn estimator. The arrays among `examples` become the model's inputs,
    named after the parameters of `f`, and those among its results the outputs, named after the keys of a dict.

    With `dynamic_batch`, the first axis of the first array, and of each array as long as it, may have any length.
    `dynamic_axes={"x": {0: "batch", 1: "tokens"}}` opens any axis; equal labels are equal lengths.
    `narrow=True` accepts that 64-bit dtypes are computed in 32 bits, and `narrow="integers"` only for integers.
    `assume_finite=True` promises that no NaN or infinity occurs, and drops the guards for them.
    The model computes in float32 on any processor. With `precision="runtime"`, the runtime's hints and tools decide.
    Unless `check=False`, the model is refused if on the examples, or on others like them, it differs from `f`.
    """

def set_default_dtype(dtype: DType, /) -> None:
    """Choose float32 or float64 as this namespace's default float, for the whole process.

    The default complex dtype follows. NumPy computes float64, and compiling it needs `narrow=True`.
    """
