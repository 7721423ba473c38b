"""JAX's own gradients, maps, loops and branches."""

from collections.abc import Callable
from typing import Any

import jax
from jax import lax

from xp_keras._backends.jax.hooks import trace_state_clean
from xp_keras._core.errors import UnsupportedError
from xp_keras._core.transformations import (
    NO_GRADIENT_OF_WHILE,
    Arrays,
    Branch,
    DiffersBetweenRows,
    Split,
    Step,
    Transformations,
)
from xp_keras._core.typing import Array, Dim


class JaxTransformations(Transformations):
    def is_compiling(self) -> bool:
        # Only `jit` and its kin trace a step on constants.
        return not trace_state_clean() and isinstance(lax.neg(0), jax.core.Tracer)

    def gradient(self, function: Split, inputs: Arrays) -> tuple[Arrays, Arrays, Arrays]:
        def with_others(arrays: Arrays) -> tuple[Array, Arrays]:
            (number,), others = function(arrays)
            return number, others

        try:
            (number, others), gradients = jax.value_and_grad(with_others, has_aux=True)(list(inputs))
        except ValueError as failure:
            if "Reverse-mode differentiation does not work for lax.while_loop" not in str(failure):
                raise
            raise UnsupportedError(f"grad() on JAX: {NO_GRADIENT_OF_WHILE}") from None
        return [number], others, gradients

    def mapped(self, function: Split, inputs: Arrays) -> Any:
        try:
            return jax.vmap(lambda rows: tuple(function(rows)), out_axes=(0, None))(list(inputs))
        except ValueError as failure:
            if "at vmap out_axes" not in str(failure):
                raise
            raise DiffersBetweenRows from None

    def scan(self, step: Step, init: Arrays, xs: Arrays, length: Dim, reverse: bool) -> Any:
        return lax.scan(lambda *arrays: tuple(map(list, step(*arrays))), list(init), list(xs), length, reverse)

    def while_loop(self, goes_on: Callable[[Arrays], Array], step: Callable[[Arrays], Arrays], init: Arrays) -> Arrays:
        return lax.while_loop(goes_on, lambda carry: list(step(carry)), list(init))

    def cond(self, pred: Array, if_true: Branch, if_false: Branch) -> Any:
        return lax.cond(pred, lambda: list(if_true()), lambda: list(if_false()))
