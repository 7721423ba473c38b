"""`jit` on MLX: its own compiler, where a first trace has shown that this will be right."""

import cmath
import math
import threading
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import mlx.core as mx

from xp_keras._backends.mlx.hooks import is_transforming, node_of
from xp_keras._backends.mlx.wrapping import reads_a_wrapped_integer
from xp_keras._core.backend import Compiler, Program
from xp_keras._core.errors import no_values
from xp_keras._core.transformations import Uncompilable
from xp_keras._core.typing import Array, Kernel


@contextmanager
def _unchanged(arrays: Sequence[Array]) -> Iterator[None]:
    """Undo any write to these, which would leave them without values."""
    pairs = [(x, x.__copy__()) for x in arrays]
    try:
        yield
    finally:
        written = [(x, before) for x, before in pairs if node_of(x) != node_of(before)]
        for x, before in written:
            x[...] = before
    if written:
        raise Uncompilable("it writes to an array from outside")


def _steps_of(function: Kernel, examples: Sequence[Array]) -> list[Any]:
    """MLX shows a graph only in a trace of its own."""
    steps: list[Any] = []
    try:
        mx.export_function(steps.append, function, *examples)
    except ValueError as failure:
        if "[export_function]" not in str(failure):
            raise
        raise Uncompilable(f"MLX cannot describe its op {str(failure).split()[-1]}") from None
    return steps


def has_no_literal(value: Any) -> bool:
    """A fused kernel has its numbers as text, which loses -0 and cannot spell a complex NaN. A view stays in memory."""
    if type(value) is complex and cmath.isnan(value):
        return True
    parts = (value.real, value.imag) if type(value) in (float, complex) else ()
    return any([each == 0 and math.copysign(1, each) < 0 for each in parts])


def _needs_such_a_literal(parts: Sequence[Any]) -> bool:
    return any([x.size == 1 and has_no_literal(x.item()) for part in parts for _, x in part.get("constants", ())])


class _Compiled:
    def __init__(self, program: Program, examples: Sequence[Array]) -> None:
        self._program, self._written = program, list[int]()
        self._outside = [x for x in program.reached if isinstance(x, mx.array)]
        # Else the steps that made them would join the graph.
        mx.eval(self._outside)
        # An input that is also a constant would be taken for that.
        stand_ins = [mx.stop_gradient(x) for x in examples]
        with _unchanged(self._outside):
            steps = _steps_of(self._traced, stand_ins)
        if reads_a_wrapped_integer(steps):
            raise Uncompilable("MLX would not let its own operators wrap an integer. Use xp.add and its kin")
        if _needs_such_a_literal(steps):
            raise Uncompilable(
                "MLX cannot keep the constant -0.0 or a complex NaN. Make it within the function, by xp.asarray"
            )
        self._run = mx.compile(self._traced)
        if program.may_repeat:
            self._run(*stand_ins)

    def _traced(self, *inputs: Array) -> list[Array]:
        """Return the program's outputs, and then the inputs that it wrote to."""
        given = [x.__copy__() for x in inputs]
        try:
            outputs = self._program(*given)
        except ValueError as failure:
            if "Attempting to eval" not in str(failure):
                raise
            raise no_values() from failure
        self._written = [place for place, x in enumerate(given) if node_of(x) != node_of(inputs[place])]
        return [*outputs, *[given[place] for place in self._written]]

    def __call__(self, *inputs: Array) -> Any:
        if not self._program.may_repeat:
            return None
        if not self._written:
            return self._run(*inputs)
        targets, others = [inputs[place] for place in self._written], [*map(id, (*inputs, *self._outside))]
        if any([others.count(id(x)) > 1 for x in targets]):
            # The graph takes them to be apart.
            return None
        found = self._run(*inputs)
        outputs = found[: -len(targets)]
        if not (self._program.has_flag and outputs[-1]):
            for x, values in zip(targets, found[len(outputs) :], strict=True):
                x[...] = values
        return outputs


class MlxCompiler(Compiler):
    is_reading_python = staticmethod(is_transforming)

    def signature(self, arrays: Sequence[Array]) -> Hashable:
        """MLX's own transformations need to see each step. A graph runs on the stream of its thread."""
        if is_transforming():
            return None
        return (
            threading.get_ident(),
            repr(mx.default_stream(mx.default_device())),
            *[(x.shape, x.dtype) for x in arrays],
        )

    def compile(self, program: Program, examples: Sequence[Array]) -> Kernel:
        return _Compiled(program, examples)
