"""`jit` on MLX: the function is traced once into a graph, whose elementwise steps MLX's compiler then fuses."""

import tempfile
import threading
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import mlx.core as mx

from xp_keras._backends.mlx.hooks import is_transforming, node_of
from xp_keras._core.backend import Compiler, Program
from xp_keras._core.errors import no_values
from xp_keras._core.transformations import Uncompilable
from xp_keras._core.typing import Array, Kernel

#: A fused kernel is C++, which assumes that these never wrap. Then `x + 1 > x` holds for the greatest integer.
_MAY_WRAP = frozenset({"Add", "Subtract", "Multiply", "Negative", "Abs", "Square", "Power", "BitwiseBinary"})
_SIGNED = (mx.int32, mx.int64)


def _graph_of(function: Kernel, examples: Sequence[Array]) -> Kernel:
    """Return what repeats the function's steps one by one, without Python. Only a file can hold that."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        path = str(Path(folder, "graph.mlxfn"))
        mx.export_function(path, function, *examples)
        return mx.import_function(path)


def _may_wrap(graph: Kernel, examples: Sequence[Array]) -> bool:
    parts: list[Any] = []
    mx.export_function(parts.append, graph, *examples)
    return any([part.get("name") in _MAY_WRAP and part["outputs"][0][2] in _SIGNED for part in parts])


def fused(graph: Kernel, examples: Sequence[Array]) -> Kernel:
    return graph if _may_wrap(graph, examples) else mx.compile(graph)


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


class _Compiled:
    def __init__(self, program: Program, examples: Sequence[Array]) -> None:
        self._program, self._written = program, list[int]()
        self._outside = [x for x in program.reached if isinstance(x, mx.array)]
        # An input that is also a constant, or another input, would be taken for that.
        stand_ins = [mx.zeros(x.shape, x.dtype) + False for x in examples]
        with _unchanged(self._outside):
            graph = _graph_of(self._traced, stand_ins)
        self._run = fused(graph, stand_ins)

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
