"""Keeping XLA from merging steps of arithmetic, which the plain call takes one by one.

XLA's simplifier rewrites `(x + a) - a`, `x / y / y` and `abs(x) >= 0` by laws that do not hold for floats. And LLVM
fuses a product with a sum in some of the places that compute a value but not in others, so that an array may not
contain its own maximum. Neither has an option. Both look no further than a barrier.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import ml_dtypes
import tensorflow as tf

from xp_keras._backends.tensorflow.hooks import (
    add_op_callback,
    function_of,
    remove_op_callback,
    stop_recording,
    xla_reduce_precision,
)
from xp_keras._backends.tensorflow.layout import raw
from xp_keras._core.dtypes import SIGNED
from xp_keras._core.typing import Kernel
from xp_keras._core.versions import is_at_least

# A tape does not see a barrier, but the gradient of a loop or a branch is built from the ops of its body.
_GRADIENTS = dict.fromkeys(("SelectV2", "XlaReducePrecision"), "XpKerasBarrier")
tf.RegisterGradient("XpKerasBarrier")(lambda op, gradient: [*[None] * (len(op.inputs) - 1), gradient])


def _from_simplifier(x: tf.Tensor) -> tf.Tensor:
    """This step costs nothing, since LLVM drops it. For a GPU, the simplifier itself would."""
    if tf.config.get_visible_devices("GPU"):
        return _from_llvm(x)
    bits = ml_dtypes.finfo(x.dtype.as_numpy_dtype)
    return xla_reduce_precision(x, bits.nexp, bits.nmant)


def _from_llvm(x: tf.Tensor) -> tf.Tensor:
    """Doubling a NaN changes no bit."""
    return raw.SelectV2(condition=raw.NotEqual(x=x, y=x), t=raw.AddV2(x=x, y=x), e=x)


def _of_unknown_sign(x: tf.Tensor) -> tf.Tensor:
    return raw.SelectV2(condition=raw.Equal(x=x, y=tf.zeros((), x.dtype)), t=raw.Neg(x=x), e=x)


#: The barrier that follows each of these ops on floats. A quotient may become a product with the reciprocal.
_AFTER_FLOATS = {
    **dict.fromkeys("Mul RealDiv Square Pow Mean".split(), _from_llvm),
    **dict.fromkeys("AddV2 Sub Abs Exp Log Sqrt Rsqrt".split(), _from_simplifier),
}
#: Older simplifiers take a square not to be negative, although integers wrap.
_AFTER_SIGNED = {} if is_at_least(tf, "2.22") else dict.fromkeys("Mul Square Abs".split(), _of_unknown_sign)


def _barrier_after(op: str, outputs: Sequence[tf.Tensor]) -> Kernel | None:
    if op not in _AFTER_FLOATS:
        return None
    dtype = outputs[0].dtype
    return _AFTER_FLOATS[op] if dtype.is_floating else _AFTER_SIGNED.get(op) if dtype.name in SIGNED else None


@contextmanager
def placing_barriers() -> Iterator[None]:
    """Add barriers to the function that this thread is tracing. Other functions may later run without XLA."""
    function, is_placing = tf.compat.v1.get_default_graph(), False

    def after_op(
        op: str, inputs: Any, attributes: Any, outputs: Sequence[tf.Tensor], op_name: Any = None, graph: Any = None
    ) -> list[tf.Tensor] | None:
        nonlocal is_placing
        if is_placing or (barrier := _barrier_after(op, outputs)) is None or function_of(graph) is not function:
            return None
        is_placing = True
        try:
            with stop_recording(), graph.gradient_override_map(_GRADIENTS):
                return [barrier(outputs[0])]
        finally:
            is_placing = False

    add_op_callback(after_op)
    try:
        yield
    finally:
        remove_op_callback(after_op)
