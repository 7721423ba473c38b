"""JAX's own gradients, maps, loops and branches."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax

from xp_keras._array.ownership import unboxed
from xp_keras._backends.jax import custom, derivatives, loops
from xp_keras._backends.jax.hooks import trace_state_clean
from xp_keras._core.errors import TracingError, error, no_values
from xp_keras._core.transformations import (
    Arrays,
    Branch,
    DiffersBetweenRows,
    PullBack,
    Split,
    Step,
    Transformations,
    in_another_thread,
    lost_gradient,
)
from xp_keras._core.typing import Array, Dim, DType, Kernel, Namespace, Shape


def is_compiling() -> bool:
    # Only `jit` and its kin trace a step on constants.
    return not trace_state_clean() and isinstance(lax.neg(0), jax.core.Tracer)


@contextmanager
def our_errors(make: Callable[[], Exception]) -> Iterator[None]:
    """Raise what the other backends do where Python or NumPy would read a traced array."""
    try:
        yield
    except (
        jax.errors.ConcretizationTypeError,
        jax.errors.TracerArrayConversionError,
        jax.errors.TracerIntegerConversionError,
    ) as cause:
        raise make() from cause
    except IndexError as cause:
        if "must be static integers" not in str(cause) and "must have static start" not in str(cause):
            raise
        raise error(
            TracingError,
            "a JAX array's own slice takes no traced bound. Write xp_keras.wrap(x)[i : i + 2], or x[i + xp.arange(2)].",
        ) from cause


def _for_autodiff(function: Split) -> Split:
    def run(arrays: Arrays) -> tuple[Arrays, Arrays]:
        with our_errors(no_values if is_compiling() else lost_gradient):
            outputs, others = function(arrays)
        return list(outputs), list(others)

    return run


@contextmanager
def _in_this_thread() -> Iterator[None]:
    try:
        yield
    except jax.errors.UnexpectedTracerError as cause:
        raise in_another_thread() from cause


class JaxTransformations(Transformations):
    is_compiling = staticmethod(is_compiling)
    runs_idle_rows = True

    def can_loop(self) -> bool:
        return True

    def weak(self, number: Any) -> Array:
        return jnp.asarray(number)

    may_differentiate = staticmethod(derivatives.may_be_differentiated)
    with_derivative = staticmethod(custom.with_derivative)

    def vjp(self, function: Split, inputs: Arrays, once: bool) -> tuple[Arrays, Arrays, PullBack]:
        with _in_this_thread():
            outputs, pull_back, others = jax.vjp(_for_autodiff(function), list(inputs), has_aux=True)
        return outputs, others, lambda given: pull_back(list(given))[0]

    def jvp(self, function: Split, inputs: Arrays, tangents: Arrays) -> tuple[Arrays, Arrays, Arrays]:
        with _in_this_thread():
            outputs, found, others = jax.jvp(_for_autodiff(function), (list(inputs),), (list(tangents),), has_aux=True)
        return outputs, others, found

    def mapped(self, function: Split, inputs: Arrays) -> Any:
        try:
            with our_errors(no_values):
                return jax.vmap(lambda rows: tuple(function(rows)), out_axes=(0, None))(list(inputs))
        except ValueError as failure:
            if "at vmap out_axes" not in str(failure):
                raise
            raise DiffersBetweenRows from None

    def call_back(self, xp: Namespace, function: Kernel, arrays: Arrays, types: Sequence[tuple[Shape, DType]]) -> Any:
        def on_values(*values: Array) -> list[Array]:
            return [*map(unboxed, function(xp, *values))]

        results = [jax.ShapeDtypeStruct(shape, dtype) for shape, dtype in types]  # type: ignore[no-untyped-call]
        return jax.pure_callback(on_values, results, *map(unboxed, arrays), vmap_method="sequential")

    def scan(self, step: Step, init: Arrays, xs: Arrays, length: Dim, reverse: bool) -> Any:
        return lax.scan(lambda *arrays: tuple(map(list, step(*arrays))), list(init), list(xs), length, reverse)

    def while_loop(self, goes_on: Callable[[Arrays], Array], step: Callable[[Arrays], Arrays], init: Arrays) -> Arrays:
        return loops.while_loop(goes_on, step, init)

    def cond(self, pred: Array, if_true: Branch, if_false: Branch) -> Any:
        return lax.cond(pred, lambda: list(if_true()), lambda: list(if_false()))
