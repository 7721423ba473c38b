"""The exceptions, and messages that name the function which the user called."""

import os
import sys
import warnings
from types import FrameType
from typing import Any, TypeVar

from xp_keras._core.dynamo import traced_as

_Error = TypeVar("_Error", bound=Exception)

#: Its wrapper stands between two of our frames where we keep Dynamo out.
_DYNAMO = "torch._dynamo.eval_frame"
_PUBLIC_LAYERS = tuple([f"xp_keras.{name}" for name in "_functions _array _convert _transforms _jit tree".split()])
#: The file name of the entry points, which are generated.
ENTRY_FILE = "<xp_keras entry point>"


class UnsupportedError(NotImplementedError):
    """The backend cannot compute this correctly."""


class HostFallbackError(UnsupportedError):
    """NumPy would have to compute this, inside `host_fallbacks(forbid=True)`."""


class TracingError(UnsupportedError, TypeError):
    """A traced array was asked for something that depends on its values."""


class SparseOperandError(UnsupportedError, TypeError):
    """A function for dense arrays was given a sparse one."""


class MissingDtypeError(UnsupportedError, TypeError):
    """The backend does not have the dtype of an argument or of a result."""


class NoDlpackError(TypeError, AttributeError):
    """An object has no `__dlpack__`, for which the standard names an AttributeError."""


class LeftOutError(TypeError, AttributeError):
    """A member of NumPy's was used that is only here to name the way out, and so counts as missing."""


# Dynamo cannot read the stack, and its own report shows the call.
@traced_as(lambda: ("a function", "torch"))
def current_call() -> tuple[str, str]:
    """Return the names of the function that the user called and of its backend.

    Reading them off the stack costs successful calls nothing, and names `median` rather than the
    `sort` inside it.
    """
    function = public = backend = ""
    frame: FrameType | None = sys._getframe(1)
    while frame is not None:
        is_entry, module = frame.f_code.co_filename == ENTRY_FILE, frame.f_globals.get("__name__", "")
        is_passing_on = is_entry or module.startswith(("xp_keras", _DYNAMO))
        # Within `jit`, the function that it traces is the one to name.
        if not is_passing_on or (public and module == "xp_keras._jit.programs"):
            break
        function = frame.f_code.co_name
        public = function if is_entry or module.startswith(_PUBLIC_LAYERS) else public
        namespace = frame.f_globals["_xp"] if is_entry else frame.f_locals.get("xp")
        if hasattr(namespace, "_backend"):
            backend = namespace._backend.title  # type: ignore[union-attr]
        frame = frame.f_back
    return (public, backend) if public else _enclosing_transformation(frame) or (function, backend)


def _enclosing_transformation(frame: FrameType | None) -> tuple[str, str] | None:
    """Name that, where the user's code has led here by no function of ours, as by `math.exp` of a tensor."""
    while frame is not None:
        module = str(frame.f_globals.get("__name__"))
        if module == "xp_keras._jit.calls" and "spec" in frame.f_locals:
            return "jit", frame.f_locals["spec"].xp._backend.title
        if module.startswith("xp_keras._transforms") and hasattr(call := frame.f_locals.get("call"), "callers"):
            return call.name, call.callers._backend.title  # type: ignore[union-attr]
        frame = frame.f_back
    return None


def error(kind: type[_Error], message: str) -> _Error:
    """Return an exception whose message starts with the function and the backend."""
    function, backend = current_call()
    return kind(f"{function}() on {backend}: {message}" if backend else f"{function}(): {message}")


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Warn at the line of the user's that led here."""
    frame, level = sys._getframe(), 1
    while frame.f_back is not None and is_ours(frame):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


def users_line() -> str:
    """Return the name of the file and the number of the line from which the package was last called."""
    frame = sys._getframe()
    while frame.f_back is not None and is_ours(frame):
        frame = frame.f_back
    return f"{os.path.basename(frame.f_code.co_filename)}:{frame.f_lineno}"


def is_ours(frame: FrameType) -> bool:
    module = str(frame.f_globals.get("__name__"))
    return frame.f_code.co_filename == ENTRY_FILE or module.startswith(("xp_keras.", _DYNAMO))


def module_of(value: object) -> str:
    """Return the module of the type of `value`. A proxy class or a compiled function's has a descriptor for that."""
    module: object = type(value).__module__
    return module if isinstance(module, str) else ""


def type_name(value: object) -> str:
    """Return the name under which users know the type of `value`."""
    package, name = module_of(value).partition(".")[0], type(value).__name__
    return name if package == "builtins" else f"{package}.{name}"


def namespace_name(xp: Any) -> str:
    """Return what a user calls a namespace. That of ONNX is only to be had from an array."""
    return "get_namespace(x)" if xp.__name__.endswith("._traced") else str(xp.__name__)


def check_choice(parameter: str, value: object, choices: tuple[object, ...]) -> None:
    """Raise a ValueError unless `value` is among `choices`."""
    if value not in choices:
        raise error(ValueError, f"{parameter} must be one of {', '.join(map(repr, choices))}, not {value!r}.")


def no_values(kind: type[Exception] = TracingError) -> Exception:
    """Return the error for reading a traced array."""
    return error(
        kind,
        "this cannot be compiled, since a traced array has no values that Python could branch on or NumPy could read. "
        "For a branch use xp.where or xp_keras.cond. To index a NumPy array with it, use xp.take, or convert that "
        "first with the asarray of get_namespace(index). Else do this outside the compiled or mapped function.",
    )


def by_either_name(name: str, value: Any, default: Any, other_name: str, other: Any) -> Any:
    """Return an argument that has two names, of which the second is None unless it was given."""
    if other is not None and not (type(value) is type(default) and value == default):
        raise error(TypeError, f"{name} and {other_name} mean the same. Pass only one.")
    return value if other is None else other
