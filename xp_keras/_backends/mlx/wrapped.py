"""The array class over MLX's arrays."""

from typing import Any

import mlx.core as mx

from xp_keras._array.boxing import Box
from xp_keras._backends.mlx.hooks import is_traced
from xp_keras._core.context import context


class MlxArray(Box):
    """An array that holds an `mlx.core.array`. That is a copy of its own, which costs no memory."""

    __slots__ = ("_scope",)
    _library = "mlx"

    def __init__(self, value: Any) -> None:
        super().__init__(value.__copy__())
        self._scope = context.obstacles

    @staticmethod
    def _is_dense_native(value: Any) -> bool:
        return isinstance(value, mx.array)

    def _is_from_this_trace(self) -> bool:
        return context.obstacles is None or self._scope is context.obstacles

    def _has_gradient(self) -> bool:
        return is_traced(self._native())

    def __mlx_array__(self) -> mx.array:
        return self._native().__copy__()
