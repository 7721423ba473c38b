"""Gradients to use in place of TensorFlow's own."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import tensorflow as tf

from xp_keras import _primitives as prims
from xp_keras._backends.tensorflow import xla
from xp_keras._backends.tensorflow.composite import TensorFlowArray
from xp_keras._backends.tensorflow.hooks import (
    could_possibly_record,
    pack_tangents,
    record_operation,
    should_record_backprop,
    stop_recording,
)
from xp_keras._core.context import changed
from xp_keras._core.transformations import Derivative, closed_over
from xp_keras._core.typing import Array, Kernel, Namespace
from xp_keras._derivatives import matrices
from xp_keras._derived import movement
from xp_keras._operands.axes import fold_to_last, pick, restore_axes
from xp_keras._operands.derivatives import pulled

_Arrays = Sequence[Array]
#: Returns the gradients by the inputs, given the inputs, the results, and the gradients by the results.
_PullBack = Callable[[_Arrays, _Arrays, _Arrays], _Arrays]


def may_be_differentiated(*arrays: Array, **parameters: Any) -> bool:
    """Whether a tape is recording, or a graph is being traced, which one might follow later."""
    return not tf.executing_eagerly() or could_possibly_record()


def _boxed(tensors: Sequence[Any]) -> tuple[Array, ...]:
    return tuple([TensorFlowArray(tf.convert_to_tensor(x)) for x in tensors])


def with_gradient(compute: Kernel, pull_back: _PullBack, *inputs: Array) -> tuple[Array, ...]:
    """Return the tuple `compute(*inputs)`, to be differentiated by `pull_back`."""
    compiled, tensors = xla.is_compiled(), [x._native() for x in inputs]
    outputs: list[tf.Tensor] = []

    def backward(*gradients: tf.Tensor) -> list[tf.Tensor | None]:
        with changed(is_gradient_of_xla=compiled):
            found = pull_back(_boxed(tensors), _boxed(outputs), _boxed(gradients))
        return [None if x is None else x._native() for x in found]

    def forward(*given: tf.Tensor) -> tuple[list[tf.Tensor], Kernel]:
        return [x._native() for x in compute(*_boxed([tf.stop_gradient(x) for x in given]))], backward

    # This serves a graph's own gradients. Forward mode would follow the ops inside it, and find a derivative of 0.
    with stop_recording():
        outputs += tf.custom_gradient(forward)(*tensors)
    record_operation("WithGradient", outputs, tensors, backward)
    return _boxed(outputs)


def with_derivative(xp: Namespace, derivative: Derivative, arrays: _Arrays) -> _Arrays:
    count, inputs = derivative.outputs, derivative.inputs_of(arrays)
    if should_record_backprop([x._native() for x in arrays[:count]]):
        raise closed_over()
    constants = _boxed([x._native() for x in arrays[count + len(inputs) :]])

    def conjugates(vectors: _Arrays) -> _Arrays:
        return [None if x is None else TensorFlowArray(tf.math.conj(x._native())) for x in vectors]

    def pull_back(given: _Arrays, results: _Arrays, gradients: _Arrays) -> _Arrays:
        found = pulled(
            derivative, xp, [*results, *given[count:], *constants], conjugates(gradients), [True] * len(inputs)
        )
        return [*[None] * count, *conjugates(found)]

    return with_gradient(lambda *given: given[:count], pull_back, *arrays[:count], *inputs)


def differentiate_as(*inputs: Array, compute: Kernel, formula: Kernel, xp: Namespace) -> Any:
    if pack_tangents([x._native() for x in inputs]).tangents:
        # Forward mode hides its steps from a tape like the one below, so it follows the formula itself.
        fixed = [prims.detach(xp, x) for x in inputs]
        return with_gradient(lambda *_: compute(*fixed, xp=xp), lambda *given: given[-1], *formula(*inputs, xp=xp))

    def pull_back(inputs: _Arrays, results: _Arrays, gradients: _Arrays) -> _Arrays:
        tensors = [tf.identity(x._native()) for x in inputs]
        with tf.GradientTape() as tape:
            tape.watch(tensors)
            outputs = [x._native() for x in formula(*_boxed(tensors), xp=xp)]
        found = tape.gradient(outputs, tensors, [x._native() for x in gradients])
        return [None if x is None else _boxed([x])[0] for x in found]

    return with_gradient(functools.partial(compute, xp=xp), pull_back, *inputs)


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
    return with_gradient(kernel, functools.partial(matrices.slogdet, xp), x)


def det(x: Array, *, kernel: Kernel, xp: Namespace) -> Array:
    return with_gradient(lambda x: (kernel(x),), functools.partial(matrices.det, xp), x)[0]


def eigh(x: Array, *, kernel: Kernel, xp: Namespace) -> Any:
    return with_gradient(kernel, functools.partial(matrices.eigh, xp), x)


def svd(x: Array, *, full: bool, kernel: Kernel, xp: Namespace) -> Any:
    return with_gradient(functools.partial(kernel, full=full), functools.partial(matrices.svd, xp, full=full), x)


def svdvals(x: Array, *, kernel: Kernel, xp: Namespace) -> Array:
    return with_gradient(lambda x: (kernel(x),), functools.partial(matrices.svdvals, xp), x)[0]
