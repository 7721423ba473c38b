# mypy: allow-untyped-decorators
"""What MLX's own `grad` needs of us.

`xp_keras.grad` and `vmap` use our tracers. MLX's would not notice that `float(x)` or NumPy has lost a gradient, and
lack rules for decompositions and for the bits of a float.
"""

from collections.abc import Callable
from typing import Any

import mlx.core as mx

from xp_keras._backends.mlx.hooks import is_transforming
from xp_keras._core.context import context
from xp_keras._core.errors import UnsupportedError, error
from xp_keras._core.transformations import Arrays, Branch, Derivative, Transformations, uncompilable
from xp_keras._core.typing import Array, Kernel, Namespace
from xp_keras._operands.derivatives import detached, is_floating, or_zeros, pulled, pushed

_WAY_OUT = "Use xp_keras.jit and xp_keras.vmap, or xp.where"


def may_be_differentiated(*arrays: Array, **parameters: Any) -> bool:
    """under MLX's own transformations"""
    return context.obstacles is None and is_transforming()


def _listed(arrays: Any) -> list[Array]:
    """MLX hands over a single array as it is."""
    return [arrays] if isinstance(arrays, mx.array) else list(arrays)


def with_derivative(xp: Namespace, derivative: Derivative, arrays: Arrays) -> Arrays:
    if not may_be_differentiated():
        return arrays[: derivative.outputs]
    if any([x.dtype == mx.complex64 for x in arrays]):
        raise error(UnsupportedError, "MLX's own transformations take no rule for complex arrays. Use xp_keras.grad.")
    count = derivative.outputs
    function = mx.custom_function(lambda *given: list(given[:count]))

    @function.vjp
    def _(given: Any, cotangents: Any, outputs: Any) -> list[Array]:
        given = [*_listed(outputs), *_listed(given)[count:]]
        wanted = [is_floating(xp, x) for x in derivative.inputs_of(given)]
        found = pulled(derivative, xp, given, _listed(cotangents), wanted)
        return or_zeros(xp, [*[None] * count, *found, *[None] * (len(given) - count - len(found))], given)

    @function.jvp
    def _(given: Any, tangents: Any) -> list[Array]:
        given = [*function(*_listed(given)), *_listed(given)[count:]]
        return list(pushed(derivative, xp, given, derivative.inputs_of(_listed(tangents))))

    return function(*arrays)  # type: ignore[no-any-return]


def differentiate_as(*inputs: Array, compute: Kernel, formula: Kernel, xp: Namespace) -> Any:
    values = compute(*detached(xp, inputs), xp=xp)
    same = Derivative(
        len(values),
        len(values),
        lambda xp, arrays, given: or_zeros(xp, given, values),
        lambda xp, arrays, given, wanted: given,
    )
    return tuple(with_derivative(xp, same, [*values, *formula(*inputs, xp=xp)]))


class MlxTransformations(Transformations):
    """MLX has no op for a loop or a branch. A `scan` unrolls, as a loop in Python does."""

    may_differentiate = staticmethod(may_be_differentiated)
    with_derivative = staticmethod(with_derivative)

    def transposed(self, linear: Callable[[Arrays], Arrays], zeros: Arrays, vectors: Arrays) -> Arrays:
        return list(mx.vjp(lambda *given: list(linear(given)), list(zeros), list(vectors))[1])

    def while_loop(self, goes_on: Callable[[Arrays], Array], step: Callable[[Arrays], Arrays], init: Arrays) -> Arrays:
        raise uncompilable("MLX has no op for a loop on traced values", _WAY_OUT)

    def cond(self, pred: Array, if_true: Branch, if_false: Branch) -> Arrays:
        raise uncompilable("MLX has no op for a branch on traced values", _WAY_OUT)
