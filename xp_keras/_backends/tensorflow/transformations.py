"""TensorFlow's own gradients, loops and branches.

Maps and forward mode are left to our tracers. `vectorized_map` and `ForwardAccumulator` trace graphs as they go, and
neither can follow a loop under XLA.
"""

from collections.abc import Callable, Sequence
from typing import Any

import tensorflow as tf

from xp_keras._array.ownership import unboxed
from xp_keras._backends.tensorflow import derivatives
from xp_keras._backends.tensorflow.composite import TensorFlowArray
from xp_keras._backends.tensorflow.hooks import should_record_backprop
from xp_keras._backends.tensorflow.tapes import TAPES
from xp_keras._backends.tensorflow.xla import is_compiled
from xp_keras._core.context import changed, context
from xp_keras._core.transformations import Arrays, Branch, PullBack, Split, Step, Transformations, needs_tracers
from xp_keras._core.typing import Array, Dim, DType, Kernel, Namespace, Shape


def _in_shapes_of(tensors: Arrays, others: Arrays) -> list[tf.Tensor]:
    return [tf.ensure_shape(x, own.shape) for x, own in zip(tensors, others, strict=True)]


def _tensors(value: Any) -> Any:
    """Return an array, a function of arrays, or lists of them, as the same of tensors."""
    if isinstance(value, (list, tuple)):
        return [_tensors(each) for each in value]
    return (lambda *lists: _tensors(value(*_arrays(lists)))) if callable(value) else unboxed(value)


def _arrays(value: Any) -> Any:
    return [_arrays(each) for each in value] if isinstance(value, (list, tuple)) else TensorFlowArray(value)


def _on_tensors(method: Kernel) -> Any:
    return lambda self, *arguments: _arrays(method(self, *_tensors(arguments)))


def _check_order(name: str) -> None:
    """The gradient of a body computes axes, which reach the next gradient as variables. XLA needs constants."""
    if context.gradients > 1 and is_compiled():
        raise needs_tracers(f"XLA cannot compile a tape's second derivative of a {name}")


class TensorFlowTransformations(Transformations):
    def is_compiling(self) -> bool:
        return not tf.executing_eagerly()

    def can_loop(self) -> bool:
        return self.is_compiling() and not context.gradients

    def may_need_tracers(self) -> bool:
        return True

    may_differentiate = staticmethod(derivatives.may_be_differentiated)
    with_derivative = staticmethod(derivatives.with_derivative)

    def call_back(self, xp: Namespace, function: Kernel, arrays: Arrays, types: Sequence[tuple[Shape, DType]]) -> Any:
        # XLA has no such op, and a tape would take its results for constants.
        if is_compiled() or should_record_backprop(_tensors(arrays)):
            return None

        def on_values(*values: Array) -> list[Any]:
            with tf.init_scope():
                return [x._host() for x in function(xp, *values)]

        dtypes = [xp._backend.dtypes.names[dtype] for _, dtype in types]
        found = tf.nest.flatten(tf.numpy_function(on_values, _tensors(arrays), dtypes, stateful=False))
        return [tf.ensure_shape(x, shape) for x, (shape, _) in zip(found, types, strict=True)]

    def vjp(self, function: Split, inputs: Arrays, once: bool) -> tuple[Arrays, Arrays, PullBack]:
        # New tensors, since the function's closure may hold the same ones.
        watched = [tf.identity(x) for x in _tensors(inputs)]
        tape = tf.GradientTape(persistent=not once, watch_accessed_variables=False)
        with changed(gradients=context.gradients + 1), tape:
            tape.watch(watched)
            TAPES.append(tape)
            try:
                outputs, others = _tensors(function)(watched)
            finally:
                TAPES.remove(tape)

        def pull_back(given: Arrays) -> Arrays:
            if not (watched and outputs):
                return _arrays([tf.zeros_like(x) for x in watched])  # type: ignore[no-any-return]
            with changed(gradients=context.gradients + 1):
                seeds = [tf.math.conj(x) for x in _tensors(given)]
                found = tape.gradient(outputs, watched, seeds, unconnected_gradients="zero")
            return _arrays(_in_shapes_of([tf.math.conj(tf.convert_to_tensor(x)) for x in found], watched))  # type: ignore[no-any-return]

        return _arrays(outputs), _arrays(others), pull_back

    @_on_tensors
    def scan(self, step: Step, init: Arrays, xs: Arrays, length: Dim, reverse: bool) -> tuple[Arrays, Arrays]:
        if context.gradients and context.is_in_a_branch:
            raise needs_tracers("a tape cannot follow a loop within a branch")
        _check_order("scan")
        count = tf.cast(length, tf.int32)
        rows = [tf.TensorSpec(x.shape[1:], x.dtype) for x in xs]
        # The outputs' arrays are made before the loop, so a first trace finds their types. XLA could not
        # differentiate a call of that trace: its constants would become variables.
        with changed(is_for_types=True):
            body = tf.function(step, autograph=False).get_concrete_function(
                [tf.TensorSpec(x.shape, x.dtype) for x in init], rows
            )
        types = body.structured_outputs[1]
        shapes = [(length if isinstance(length, int) else None, *y.shape) for y in types]
        if context.is_for_types:
            # Were a loop within that trace traced twice too, each level would double the work.
            return init, [tf.compat.v1.placeholder(y.dtype, shape) for y, shape in zip(types, shapes, strict=True)]
        outputs = [tf.TensorArray(y.dtype, count, element_shape=y.shape) for y in types]
        # The gradient of a gather would be as large as the whole input at each step.
        inputs = [tf.TensorArray(x.dtype, count, element_shape=x.shape[1:]).unstack(x) for x in xs]

        def advance(turn: tf.Tensor, carry: Arrays, outputs: list[Any]) -> Any:
            place = count - 1 - turn if reverse else turn
            after, ys = step(carry, [x.read(place) for x in inputs])
            return (
                turn + 1,
                _in_shapes_of(after, init),
                [each.write(place, y) for each, y in zip(outputs, ys, strict=True)],
            )

        _, carry, outputs = tf.while_loop(
            lambda turn, *_: turn < count, advance, (tf.constant(0), list(init), outputs), maximum_iterations=count
        )
        return carry, [tf.ensure_shape(each.stack(), shape) for each, shape in zip(outputs, shapes, strict=True)]

    @_on_tensors
    def while_loop(self, goes_on: Callable[[Arrays], Array], step: Callable[[Arrays], Arrays], init: Arrays) -> Arrays:
        if context.gradients:
            raise needs_tracers("a tape cannot follow a compiled while_loop")
        (carry,) = tf.while_loop(goes_on, lambda carry: [_in_shapes_of(step(carry), init)], [list(init)])
        return carry  # type: ignore[no-any-return]

    @_on_tensors
    def cond(self, pred: Array, if_true: Branch, if_false: Branch) -> Arrays:
        _check_order("cond")
        with changed(is_in_a_branch=True):
            # Strict, or a list of one would be unpacked.
            return tf.compat.v1.cond(pred, if_true, if_false, strict=True)  # type: ignore[no-any-return]
