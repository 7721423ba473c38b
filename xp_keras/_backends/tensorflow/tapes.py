"""The tapes of `grad`. Each records only its own thread, so a step in another would drop out of the gradient."""

from collections.abc import Sequence
from typing import Any

import tensorflow as tf

from xp_keras._backends.tensorflow.hooks import is_recorded_by
from xp_keras._core.context import context
from xp_keras._core.transformations import in_another_thread
from xp_keras._core.typing import Array, Kernel

#: Those that are recording, in all threads.
TAPES: list[tf.GradientTape] = []


def check_thread(tensors: Sequence[tf.Tensor]) -> None:
    if not context.gradients and any([is_recorded_by(tape, tensors) for tape in list(TAPES)]):
        raise in_another_thread()


def on_this_thread(kernel: Kernel) -> Kernel:
    def run(*operands: Array, **parameters: Any) -> Any:
        if TAPES:
            check_thread([x._native() for x in operands])
        return kernel(*operands, **parameters)

    return run
