"""Gradients to use in place of TensorFlow's own."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import tensorflow as tf

from xp_keras import _primitives as prims
from xp_keras._backends.tensorflow import xla
from xp_keras._backends.tensorflow.composite import TensorFlowArray
from xp_keras._backends.tensorflow.hooks import could_possibly_record, pack_tangents, record_operation, stop_recording
from xp_keras._core.dtypes import COMPLEX
from xp_keras._core.shapes import is_known, length_of
from xp_keras._core.typing import Array, Kernel, Namespace
from xp_keras._derived import movement
from xp_keras._derived.matrices import adjoint
from xp_keras._operands.axes import cut, fold_to_last, pick, restore_axes
from xp_keras._operands.dtypes import name_of

_Arrays = Sequence[Array]
#: Returns the gradients by the inputs, given the inputs, the results, and the gradients by the results.
_PullBack = Callable[[_Arrays, _Arrays, _Arrays], _Arrays]


def may_be_differentiated(*arrays: Array, **parameters: Any) -> bool:
    """Whether a tape is recording, or a graph is being traced, which one might follow later."""
    return not tf.executing_eagerly() or could_possibly_record()


def _boxed(tensors: Sequence[Any]) -> tuple[Array, ...]:
    return tuple([TensorFlowArray(tf.convert_to_tensor(x)) for x in tensors])


def _with_gradient(compute: Kernel, pull_back: _PullBack, *inputs: Array) -> tuple[Array, ...]:
    """Return the tuple `compute(*inputs)`, to be differentiated by `pull_back`."""
    compiled, tensors = xla.is_compiled(), [x._native() for x in inputs]
    outputs: list[tf.Tensor] = []

    def backward(*gradients: tf.Tensor) -> list[tf.Tensor | None]:
        with xla.gradient_of(compiled=compiled):
            found = pull_back(_boxed(tensors), _boxed(outputs), _boxed(gradients))
        return [None if x is None else x._native() for x in found]

    def forward(*given: tf.Tensor) -> tuple[list[tf.Tensor], Kernel]:
        return [x._native() for x in compute(*_boxed([tf.stop_gradient(x) for x in given]))], backward

    # This serves a graph's own gradients. Forward mode would follow the ops inside it, and find a derivative of 0.
    with stop_recording():
        outputs += tf.custom_gradient(forward)(*tensors)
    record_operation("WithGradient", outputs, tensors, backward)
    return _boxed(outputs)


def differentiate_as(*inputs: Array, compute: Kernel, formula: Kernel, xp: Namespace) -> Any:
    if pack_tangents([x._native() for x in inputs]).tangents:
        # Forward mode hides its steps from a tape like the one below, so it follows the formula itself.
        fixed = [prims.detach(xp, x) for x in inputs]
        return _with_gradient(lambda *_: compute(*fixed, xp=xp), lambda *given: given[-1], *formula(*inputs, xp=xp))

    def pull_back(inputs: _Arrays, results: _Arrays, gradients: _Arrays) -> _Arrays:
        tensors = [tf.identity(x._native()) for x in inputs]
        with tf.GradientTape() as tape:
            tape.watch(tensors)
            outputs = [x._native() for x in formula(*_boxed(tensors), xp=xp)]
        found = tape.gradient(outputs, tensors, [x._native() for x in gradients])
        return [None if x is None else _boxed([x])[0] for x in found]

    return _with_gradient(functools.partial(compute, xp=xp), pull_back, *inputs)


def cumulative_prod(x: Array, *, axis: int, kernel: Kernel, xp: Namespace) -> Array:
    return differentiate_as(
        x,
        compute=lambda x, xp: (kernel(x, axis=axis),),
        formula=lambda x, xp: (movement.cumulative_prod(x, axis=axis, xp=xp),),
        xp=xp,
    )[0]


def prod(x: Array, *, axes: tuple[int, ...], keepdims: bool, kernel: Kernel, xp: Namespace) -> Array:
    def by_scanning(x: Array, *, xp: Namespace) -> _Arrays:
        running = xp.cumulative_prod(fold_to_last(xp, x, axes), axis=-1, include_initial=True)
        return (restore_axes(xp, pick(xp, running, -1, -1), axes, keepdims),)

    def compute(x: Array, *, xp: Namespace) -> _Arrays:
        return (kernel(x, axes=axes, keepdims=keepdims),)

    return differentiate_as(x, compute=compute, formula=by_scanning, xp=xp)[0]


def slogdet(x: Array, *, kernel: Kernel, xp: Namespace) -> Any:
    def pull_back(inputs: _Arrays, results: _Arrays, gradients: _Arrays) -> _Arrays:
        by_sign, weight = gradients
        if name_of(xp, by_sign) in COMPLEX:
            weight = prims.complex(xp, weight, xp.imag(xp.conj(results[0]) * by_sign))
        return [xp.expand_dims(weight, (-2, -1)) * adjoint(xp, prims.inv(xp, inputs[0]))]

    return _with_gradient(kernel, pull_back, x)


def det(x: Array, *, kernel: Kernel, xp: Namespace) -> Array:
    def pull_back(inputs: _Arrays, results: _Arrays, gradients: _Arrays) -> _Arrays:
        return [xp.expand_dims(gradients[0] * xp.conj(results[0]), (-2, -1)) * adjoint(xp, prims.inv(xp, inputs[0]))]

    return _with_gradient(lambda x: (kernel(x),), pull_back, x)[0]


def _quotient(xp: Namespace, x: Array, divisor: Array, is_used: Array) -> Array:
    """Divide by a gap between values. Where there is none, a vector has no derivative, which matters if it is used."""
    return x * (1 / xp.where(divisor == 0, xp.where(is_used, math.nan, xp.full_like(divisor, math.inf)), divisor))


def _identity(xp: Namespace, values: Array) -> Array:
    return xp.eye(length_of(xp, values, -1), dtype=xp.bool, device=xp._backend.devices.beside(values))


def _across_gaps(xp: Namespace, turn: Array, values: Array, by_values: Array, is_used: Array) -> Array:
    """Return the gradient in the basis of the vectors: `by_values` on the diagonal, and `turn` over the gaps off it."""
    identity = _identity(xp, values)
    gaps = xp.where(identity, math.inf, xp.expand_dims(values, -2) - xp.expand_dims(values, -1))
    return xp.where(identity, xp.expand_dims(by_values, -1), _quotient(xp, turn, gaps, is_used))


def _skew(xp: Namespace, x: Array) -> Array:
    return (x - adjoint(xp, x)) * 0.5


def _either_way(xp: Namespace, is_used: Array) -> Array:
    return is_used | xp.matrix_transpose(is_used)


def eigh(x: Array, *, kernel: Kernel, xp: Namespace) -> Any:
    def pull_back(inputs: _Arrays, results: _Arrays, gradients: _Arrays) -> _Arrays:
        (values, vectors), (by_values, by_vectors) = results, gradients
        turn = adjoint(xp, vectors) @ by_vectors
        inner = _across_gaps(xp, _skew(xp, turn), values, by_values, _either_way(xp, turn != 0))
        return [vectors @ inner @ adjoint(xp, vectors)]

    return _with_gradient(kernel, pull_back, x)


def svd(x: Array, *, full: bool, kernel: Kernel, xp: Namespace) -> Any:
    def pull_back(inputs: _Arrays, results: _Arrays, gradients: _Arrays) -> _Arrays:
        values, by_values = results[1], gradients[1]
        u, v, by_u, by_v = results[0], adjoint(xp, results[2]), gradients[0], adjoint(xp, gradients[2])
        if full and not (is_known(*x.shape[-2:]) and x.shape[-2] == x.shape[-1]):
            count = length_of(xp, values, -1)
            unused = [xp.all(cut(xp, each, -1, count) == 0) for each in (by_u, by_v)]
            # The other vectors are differentiated in shared code, for matrices of a known shape.
            by_values = xp.where(unused[0] & unused[1], by_values, math.nan)
            u, v, by_u, by_v = (cut(xp, each, -1, 0, count) for each in (u, v, by_u, by_v))
        left, right = adjoint(xp, u) @ by_u, adjoint(xp, v) @ by_v
        is_used, row = _either_way(xp, (left != 0) | (right != 0)), xp.expand_dims(values, -2)
        inner = _across_gaps(xp, _skew(xp, left + right), values, by_values, is_used)
        inner = inner + _quotient(xp, _skew(xp, left - right), row + xp.matrix_transpose(row), is_used)
        total = u @ inner @ adjoint(xp, v)
        rows, columns = x.shape[-2:]
        if not is_known(rows, columns) or rows > columns:
            total = total + _quotient(xp, by_u - u @ left, row, by_u != 0) @ adjoint(xp, v)
        if not is_known(rows, columns) or rows < columns:
            total = total + u @ adjoint(xp, _quotient(xp, by_v - v @ right, row, by_v != 0))
        return [total]

    return _with_gradient(functools.partial(kernel, full=full), pull_back, x)


def svdvals(x: Array, *, kernel: Kernel, xp: Namespace) -> Array:
    def pull_back(inputs: _Arrays, results: _Arrays, gradients: _Arrays) -> _Arrays:
        u, _, vh = prims.svd(xp, inputs[0], full=False)
        return [(u * xp.expand_dims(gradients[0], -2)) @ vh]

    return _with_gradient(lambda x: (kernel(x),), pull_back, x)[0]
