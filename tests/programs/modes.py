"""The ways to run a program. Each turns it into a function from NumPy inputs to NumPy results."""

import contextlib
import functools
import importlib
import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

import xp_keras
from tests.programs import closures
from tests.programs.generate import EXAMPLE_BATCH, Dialect
from tests.programs.judge import expectations
from tests.programs.program import Undecided
from tests.support.exporting import exported
from tests.support.jax_reuse import reuse_jaxs_work
from tests.support.mlx_fusion import set_fusing


class Mode(NamedTuple):
    namespace: str
    dialect: Dialect
    #: Takes the namespace, the program and its function. What it returns gives the results, and perhaps the inputs.
    prepare: Callable

    @property
    def exporter(self):
        return self.namespace.partition(".")[0] if self.dialect.has_dynamic_batch else None

    def index_errors(self):
        """Return what an index out of range raises."""
        if self.exporter == "onnx":
            errors = importlib.import_module("onnxruntime.capi.onnxruntime_pybind11_state")
            return errors.Fail, errors.InvalidArgument, errors.RuntimeException
        return RuntimeError if self.exporter else IndexError

    def runner(self, program):
        """Compile the program for its example, and return a function of a run's inputs."""
        xp = importlib.import_module(f"xp_keras.{self.namespace}")
        if self.namespace.startswith("jax"):
            reuse_jaxs_work()
        function, held = program.function(xp), {}
        scope = function.__globals__
        # MLX has no branches and no loops, so `jit` calls such a function each time.
        is_eager = self.dialect.is_eager or (
            "mlx" in self.namespace and re.search(r"\.(cond|while_loop)\(", program.source())
        )

        def change_closure(run):
            changed = [name for name in program.held if held.get(name) != run[name].tobytes()]
            for name in changed:
                closures.hold(scope, program.held[name], name, run[name])
                held[name] = run[name].tobytes()
            return changed

        def run_on(run):
            may_trace, calls = change_closure(run) or is_eager, scope["calls"].qsize()
            results = prepared([run[name] for name in program.parameters])
            assert may_trace or scope["calls"].qsize() == calls, "other values made it trace again"
            return results

        change_closure(program.runs[0])
        prepared = self.prepare(xp, program, function)
        return run_on


def _example(program):
    return [program.runs[0][name] for name in program.parameters]


def _on_arrays(xp, program, function, inputs):
    arrays = [xp.asarray(x.copy()) for x in inputs]
    return [xp_keras.to_numpy(x) for x in (*program.unpacked(function(*program.arguments(arrays))), *arrays)]


def _eager(xp, program, function):
    return functools.partial(_on_arrays, xp, program, function)


def _narrowing_if_needed(compile):
    """The programs' int64 values all fit 32 bits, but their bounds cannot always show it."""
    try:
        return compile(narrow=False)
    except xp_keras.UnsupportedError as refusal:
        if "int64 values may not fit" not in str(refusal):
            raise
    return compile(narrow="integers")


def _jit(xp, program, function, *, is_fusing=True):
    if "mlx" in xp.__name__:
        set_fusing(is_fusing)

    def compile(narrow):
        compiled = xp_keras.jit(function, narrow=narrow)
        # The second call, which is the one that counts, takes another path than the first.
        _on_arrays(xp, program, compiled, _example(program))
        return compiled

    return _eager(xp, program, _narrowing_if_needed(compile))


def _example_for_export(program):
    """For half of the programs it is all zeros or all ones, as people's examples often are."""
    example, fill = _example(program), len(program.source()) % 4
    if fill < 2:
        with contextlib.suppress(Undecided):
            plain = {name: np.full_like(x, fill) for name, x in program.runs[0].items()}
            expectations(program, plain)
            return [plain[name] for name in program.parameters]
    return example


def _saved(exporter, xp, program, function):
    return _exported(exporter, function, program.arguments(_example_for_export(program)), dynamic_batch=True)


def _with_open_axes(exporter, xp, program, function):
    """Let the batch be the last axis of the model's inputs, and all others dynamic too if the program allows that."""
    example = _example_for_export(program)
    is_batched = [x.shape[:1] == (EXAMPLE_BATCH,) for x in example]

    def moved(xp, arrays, source, target):
        return [xp.moveaxis(x, source, target) if moves else x for x, moves in zip(arrays, is_batched, strict=True)]

    def of_moved(*inputs):
        xp = xp_keras.get_namespace(*inputs)
        return function(*program.arguments([xp.asarray(x, copy=True) for x in moved(xp, inputs, -1, 0)]))

    example = moved(np, example, 0, -1)
    batch = {place: {x.ndim - 1: "batch"} for place, x in enumerate(example) if is_batched[place]}
    # Axes of length 1 stay, since a program may squeeze them.
    every = {
        place: {axis: f"length {length}" for axis, length in enumerate(x.shape) if length != 1} | batch.get(place, {})
        for place, x in enumerate(example)
    }
    try:
        run = _exported(exporter, of_moved, example, dynamic_axes=every)
    except ValueError as refusal:
        if "must be known when tracing" not in str(refusal):
            raise
        run = _exported(exporter, of_moved, example, dynamic_axes=batch)
    return lambda inputs: run(moved(np, inputs, 0, -1))


def _exported(exporter, function, example, **options):
    if exporter == "onnx":
        run = exported("onnx", function, *example, **options)
    else:
        run = _narrowing_if_needed(functools.partial(exported, "openvino", function, *example, **options))
    return lambda inputs: run(*inputs)


_FOR_OPENVINO, _FOR_ONNX = Dialect(is_wide=False, has_dynamic_batch=True), Dialect(has_dynamic_batch=True)
MODES = {
    "numpy.eager": Mode("numpy", Dialect(is_eager=True, has_writes=False), _eager),
    "openvino.eager": Mode("openvino", Dialect(is_eager=True), _eager),
    "openvino.jit": Mode("openvino", Dialect(is_wide=False), _jit),
    "openvino.saved": Mode("openvino", _FOR_OPENVINO, functools.partial(_saved, "openvino")),
    "openvino.open_axes": Mode("openvino", _FOR_OPENVINO, functools.partial(_with_open_axes, "openvino")),
    "onnx.saved": Mode("onnx._traced", _FOR_ONNX, functools.partial(_saved, "onnx")),
    "onnx.open_axes": Mode("onnx._traced", _FOR_ONNX, functools.partial(_with_open_axes, "onnx")),
    "tensorflow.eager": Mode("tensorflow", Dialect(is_eager=True), _eager),
    "tensorflow.jit": Mode("tensorflow", Dialect(), _jit),
    "jax.eager": Mode("jax.wrapped", Dialect(is_eager=True), _eager),
    "jax.jit": Mode("jax.wrapped", Dialect(), _jit),
    "torch.eager": Mode("torch.wrapped", Dialect(is_eager=True), _eager),
    "torch.jit": Mode("torch.wrapped", Dialect(), _jit),
    "mlx.eager": Mode("mlx.wrapped", Dialect(is_eager=True), _eager),
    "mlx.jit": Mode("mlx.wrapped", Dialect(), _jit),
    "mlx.unfused": Mode("mlx.wrapped", Dialect(), functools.partial(_jit, is_fusing=False)),
}
