"""`torch.func` follows one thread. In another, it takes its own tensors for constants, and leaves no sign of it."""

import threading
import weakref
from typing import Any, TypeVar

from torch import Tensor
from torch.overrides import TorchFunctionMode

from xp_keras._backends.torch.hooks import is_in_backward_pass, is_wrapper, without_subclasses
from xp_keras._core.transformations import in_another_thread, needs_tracers
from xp_keras._core.trees import map_arrays

_Result = TypeVar("_Result")


class _Watched(Tensor):
    """A mode sees only its own thread, but a class is asked in any."""

    watcher: "InOneThread"

    @classmethod
    def __torch_function__(cls, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if len(types) > 1:
            # The other class is to see plain tensors.
            with without_subclasses():
                plain = map_arrays(lambda x: x.as_subclass(Tensor), (args, kwargs or {}), _is_watched)
            result = function(*plain[0], **plain[1])
        else:
            with without_subclasses():
                result = function(*args, **kwargs or {})
        # On an accelerator, autograd goes back in threads of its own, which torch.func does follow.
        if not is_in_backward_pass():
            for x in filter(_is_watched, _tensors_in([args, *(kwargs or {}).values()])):
                x.watcher.has_strayed |= x.watcher.thread != threading.get_ident()
        return result


def _is_watched(x: Any) -> bool:
    return type(x) is _Watched


def _tensors_in(value: Any) -> list[Any]:
    if isinstance(value, (tuple, list)):
        return [x for each in value for x in _tensors_in(each)]
    return [value] if isinstance(value, Tensor) else []


class InOneThread(TorchFunctionMode):
    """Asks for our tracers, which do follow threads, once another thread has used a tensor of the transformation."""

    def __init__(self) -> None:
        super().__init__()
        self.thread, self.has_strayed = threading.get_ident(), False
        self._watched: list[weakref.ref[Any]] = []

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        return self.watching(function(*args, **kwargs or {}))

    def watching(self, result: _Result) -> _Result:
        for x in _tensors_in(result):
            if type(x) is Tensor and is_wrapper(x):
                x.__class__, x.watcher = _Watched, self  # type: ignore[attr-defined]
                self._watched.append(weakref.ref(x))
        return result

    def __exit__(self, *failure: Any) -> None:
        super().__exit__(*failure)  # type: ignore[no-untyped-call]
        alive: list[Any] = [held() for held in self._watched]
        for x in filter(_is_watched, alive):
            x.__class__ = Tensor
            del x.watcher
        if self.has_strayed:
            raise needs_tracers("torch.func does not follow a step in another thread") from in_another_thread()
