"""Compiling a generic function with whichever backend its arguments have."""

from collections.abc import Callable
from typing import Literal, ParamSpec, TypeVar

from xp_keras._core.wrappers import wrapper_of

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")


def jit(
    f: Callable[_Parameters, _Result],
    backend: str | None = None,
    narrow: bool | Literal["integers"] = False,
    assume_finite: bool = False,
) -> Callable[_Parameters, _Result]:
    """Return `f` compiled by its arguments' backend, once for each of their shapes and dtypes. NumPy just calls it.

    With `backend="openvino"` or `"onnx"`, NumPy arrays go through OpenVINO or ONNX Runtime, and come back as NumPy
    arrays. `assume_finite=True` promises those that no NaN or infinity occurs. `narrow=True` lets OpenVINO compute
    64-bit dtypes in 32 bits, and `narrow="integers"` only integers.

    Arrays may be nested in containers, and writes to them reach the caller. All other values are static, and so is
    what `f` reads from closures, globals and objects: it compiles again when one of them has changed.
    """
    if not callable(f):
        raise TypeError(f"jit() takes a function, not {type(f).__name__}.")
    if backend not in (None, "openvino", "onnx"):
        raise ValueError(
            f"jit() takes backend=None, 'openvino' or 'onnx', not {backend!r}. Other backends compile their own arrays."
        )
    if isinstance(narrow, str) and narrow != "integers":
        raise ValueError(f'jit() takes narrow=True, False or "integers", not {narrow!r}.')
    # Not at the top, where it would import NumPy.
    from xp_keras._jit.calls import Jitted
    from xp_keras._jit.programs import Options

    return wrapper_of(f, Jitted(f, backend, Options(narrow, assume_finite)).jit)
