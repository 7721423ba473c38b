"""The function that a transformation returns."""

import functools
from collections.abc import Callable
from types import FunctionType
from typing import Any


def wrapper_of(f: Callable[..., Any], run: Callable[..., Any]) -> Callable[..., Any]:
    """Return `run` under the name of `f`, so that it binds, pickles and copies as `f` does."""
    if not isinstance(f, FunctionType):
        # A deep copy of an object with `self.g = jit(self.f)` must call the copy's method. Functions are not copied.
        return functools.update_wrapper(functools.partial(run), f, updated=())

    @functools.wraps(f, updated=())
    def _wrapper(*args: Any, **kwargs: Any) -> Any:
        return run(*args, **kwargs)

    return _wrapper
