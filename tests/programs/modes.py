"""The ways to run a program. Each turns it into a function from NumPy inputs to NumPy results."""

import functools
import importlib
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import xp_keras
from tests.programs.generate import Dialect
from tests.support.jax_reuse import reuse_jaxs_work


class Mode(NamedTuple):
    namespace: str
    dialect: Dialect
    #: Takes the namespace, the function and its example. What it returns gives the results, and perhaps the inputs.
    prepare: Callable

    def runner(self, program):
        xp = importlib.import_module(f"xp_keras.{self.namespace}")
        if self.namespace.startswith("jax"):
            reuse_jaxs_work()
        return self.prepare(xp, program.function(xp), list(program.runs[0].values()))


def _on_arrays(xp, function, inputs):
    arrays = [xp.asarray(x.copy()) for x in inputs]
    return [xp_keras.to_numpy(x) for x in (*function(*arrays), *arrays)]


def _eager(xp, function, example):
    return functools.partial(_on_arrays, xp, function)


def _narrowing_if_needed(compile):
    """The programs' int64 values all fit 32 bits, but their bounds cannot always show it."""
    try:
        return compile(narrow=False)
    except xp_keras.UnsupportedError as refusal:
        if "int64 values may not fit" not in str(refusal):
            raise
    return compile(narrow=True)


def _jit(xp, function, example):
    def compile(narrow):
        compiled = xp_keras.jit(function, narrow=narrow)
        # The second call, which is the one that counts, takes another path than the first.
        _on_arrays(xp, compiled, example)
        return compiled

    return _eager(xp, _narrowing_if_needed(compile), example)


def _saved(xp, function, example):
    import openvino as ov

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "model.xml"
        _narrowing_if_needed(functools.partial(xp.export, function, *example, dynamic_batch=True, path=path))
        compiled = ov.Core().compile_model(path, "CPU")
    return lambda inputs: compiled([x.copy() for x in inputs]).to_tuple()


MODES = {
    "openvino.eager": Mode("openvino", Dialect(is_eager=True), _eager),
    "openvino.jit": Mode("openvino", Dialect(is_wide=False), _jit),
    "openvino.saved": Mode("openvino", Dialect(is_wide=False, has_dynamic_batch=True), _saved),
    "tensorflow.eager": Mode("tensorflow", Dialect(is_eager=True), _eager),
    "tensorflow.jit": Mode("tensorflow", Dialect(), _jit),
    "jax.eager": Mode("jax.wrapped", Dialect(is_eager=True), _eager),
    "jax.jit": Mode("jax.wrapped", Dialect(), _jit),
    "torch.eager": Mode("torch.wrapped", Dialect(is_eager=True), _eager),
    "torch.jit": Mode("torch.wrapped", Dialect(), _jit),
}
