"""A native namespace's transformations, for the array class that wraps its arrays."""

from collections.abc import Callable
from typing import Any

from xp_keras._array.ownership import unboxed
from xp_keras._core.transformations import Arrays, Branch, Split, Step, Transformations
from xp_keras._core.typing import Array, Dim, Kernel


def _natives(value: Any) -> Any:
    """Take the arrays out of an array, a list of them, or a tuple of such lists."""
    return [_natives(each) for each in value] if isinstance(value, (list, tuple)) else unboxed(value)


class BoxedTransformations(Transformations):
    def __init__(self, native: Transformations, box: Kernel) -> None:
        self._native, self._box = native, box

    def _boxed(self, value: Any) -> Any:
        return [self._boxed(each) for each in value] if isinstance(value, (list, tuple)) else self._box(value)

    def _of_natives(self, function: Kernel) -> Kernel:
        return lambda *lists: _natives(function(*self._boxed(lists)))

    def is_compiling(self) -> bool:
        return self._native.is_compiling()

    def gradient(self, function: Split, inputs: Arrays) -> Any:
        return self._boxed(self._native.gradient(self._of_natives(function), _natives(inputs)))

    def mapped(self, function: Split, inputs: Arrays) -> Any:
        return self._boxed(self._native.mapped(self._of_natives(function), _natives(inputs)))

    def scan(self, step: Step, init: Arrays, xs: Arrays, length: Dim, reverse: bool) -> Any:
        return self._boxed(
            self._native.scan(self._of_natives(step), _natives(init), _natives(xs), unboxed(length), reverse)
        )

    def while_loop(self, goes_on: Callable[[Arrays], Array], step: Callable[[Arrays], Arrays], init: Arrays) -> Any:
        return self._boxed(self._native.while_loop(self._of_natives(goes_on), self._of_natives(step), _natives(init)))

    def cond(self, pred: Array, if_true: Branch, if_false: Branch) -> Any:
        return self._boxed(self._native.cond(unboxed(pred), self._of_natives(if_true), self._of_natives(if_false)))
