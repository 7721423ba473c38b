"""Measures one backend, us and the peer in turn. Keras takes one backend for a process, so each has its own."""

import functools
import importlib
import json
import statistics
import subprocess
import sys
import time
import types
import warnings
from pathlib import Path

import array_api_compat
import numpy as np

import xp_keras
from tests.benchmarks import cases
from tests.sparse.support import huge_operands
from tests.support.cases import leaves
from tests.support.natives import native


def seconds(function, calls, pause=0):
    time.sleep(pause)
    start = time.perf_counter()
    for _ in range(calls):
        function()
    return (time.perf_counter() - start) / calls


def race(ours, peer, rounds=7, budget=0.02, pause=0):
    """Return the median time of each over rounds in which they take turns."""
    plans = [(function, function(), max(1, int(budget / seconds(function, 1, pause)))) for function in (ours, peer)]
    times = [[seconds(function, calls, pause) for function, _, calls in plans] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*times, strict=True)]


def resident(field):
    line = next(line for line in Path("/proc/self/status").read_text().splitlines() if line.startswith(field))
    return int(line.split()[1]) * 1024


def peak_memory(function):
    """Return how far one call raises the resident memory, on Linux."""
    function()
    Path("/proc/self/clear_refs").write_text("5")
    before = resident("VmRSS")
    function()
    return resident("VmHWM") - before


class Bench:
    def __init__(self, backend):
        self.backend, self.xp = backend, importlib.import_module(f"xp_keras.{backend}")
        self.library = importlib.import_module({"jax": "jax.numpy", "openvino": "numpy"}.get(backend, backend))

    def finish(self, result):
        """Wait for a result that is computed asynchronously or lazily."""
        if self.backend == "jax":
            return [leaf.block_until_ready() for leaf in leaves(result)]
        return result

    def scope(self, namespace, side, convert):
        names = {name: convert(values) for name, values in cases.data(side).items()}
        return names | {"m": namespace, "torch": self.library, "tf": self.library}

    def thunk(self, expression, scope):
        function = eval(f"lambda: {expression}", scope)
        return function if self.backend != "jax" else lambda: self.finish(function())

    def native(self, values):
        return values if self.backend == "openvino" else native(self.backend, values)

    def dispatch(self):
        x = self.native(np.ones(4, "float32"))
        yield self.backend, *race(lambda: xp_keras.get_namespace(x), lambda: array_api_compat.array_namespace(x))

    def small(self, peer, *, numpy_spelling=False, convert=None, wrap="{}"):
        ours, theirs = self.scope(self.xp, 4, self.xp.asarray), self.scope(peer, 4, convert or self.native)
        for name, spellings in cases.SMALL.items():
            standard, as_numpy = spellings if isinstance(spellings, tuple) else (spellings, spellings)
            yield (
                name,
                *race(
                    self.thunk(standard, ours),
                    self.thunk(wrap.format(as_numpy if numpy_spelling else standard), theirs),
                    budget=0.005,
                ),
            )

    def large_pairs(self):
        ours, theirs = self.scope(self.xp, 1000, self.xp.asarray), self.scope(self.library, 1000, self.native)
        column = {"torch": 1, "tensorflow": 2}.get(self.backend, 0)
        if column:
            theirs["K"] = importlib.import_module("keras").ops
        for name, row in (cases.LARGE_STANDARD | cases.LARGE_EXTRAS).items():
            yield name, self.thunk(row[0], ours), self.thunk(row[column], theirs)

    def large(self):
        for name, ours, theirs in self.large_pairs():
            with xp_keras.host_fallbacks() as log:
                ours()
            yield name + (" (host)" if log else ""), *race(ours, theirs, rounds=5)

    def memory(self):
        for name, ours, theirs in self.large_pairs():
            # Below one input's size, the difference is the allocator's noise.
            yield name, *[max(peak_memory(function), 4e6) for function in (ours, theirs)]

    def sparse(self):
        first, second, columns = huge_operands()
        dense = {"v": columns[:, 0].copy(), "d": columns, "e": columns.T.copy()}
        scope = {name: self.native(values) for name, values in dense.items()}
        scope |= {"A": first.native(self.backend), "B": second.native(self.backend), "m": self.xp}
        scope |= {"torch": self.library, "tf": self.library}
        if self.backend == "jax":
            sparse = scope["S"] = importlib.import_module("jax.experimental.sparse")
            scope["J"] = types.SimpleNamespace(
                abs=sparse.sparsify(self.library.abs),
                tanh=sparse.sparsify(self.library.tanh),
                concatenate=sparse.sparsify(self.library.concatenate),
                expand_dims=lambda x, axis: sparse.sparsify(lambda x: self.library.expand_dims(x, axis))(x),
            )
        column = ("jax", "torch", "tensorflow").index(self.backend) + 1
        for name, row in cases.SPARSE.items():
            if row[column]:
                yield name, *race(self.thunk(row[0], scope), self.thunk(row[column], scope), rounds=5)

    def native_compiler(self):
        """Return the backend's own namespace, with NaN handled as ours is, and its compiler."""
        library = self.library
        if self.backend == "jax":
            return library, importlib.import_module("jax").jit
        if self.backend == "torch":
            own = types.SimpleNamespace(
                tanh=library.tanh, exp=library.exp, max=library.amax, sum=library.sum, argmin=library.argmin
            )
            return own, functools.partial(library.compile, fullgraph=True)

        def maximum(x, **options):
            return library.where(library.reduce_any(x != x, **options), np.nan, library.reduce_max(x, **options))

        def argmin(x, axis):
            return library.argmin(library.where(x != x, -np.inf, x), axis)

        own = types.SimpleNamespace(
            tanh=library.tanh, exp=library.exp, max=maximum, sum=library.reduce_sum, argmin=argmin
        )
        return own, functools.partial(library.function, jit_compile=True, autograph=False)

    def compiled(self):
        values, constants = cases.program_data()
        own, compile_ = self.native_compiler()
        x, w = self.native(values), {name: self.native(each) for name, each in constants.items()}
        for program in cases.PROGRAMS:
            ours, theirs = compile_(_generic(program, w)), compile_(functools.partial(program, own, w=w))
            yield program.__name__, *race(lambda: self.finish(ours(x)), lambda: self.finish(theirs(x)))  # noqa: B023

    def through_openvino(self):
        x, constants = cases.program_data()
        for program in cases.PROGRAMS:
            ours = xp_keras.jit(_generic(program, constants), backend="openvino")
            np.testing.assert_allclose(ours(x), program(np, x, constants), rtol=1e-3, atol=1e-4)
            # Each library's idle threads spin for a while and would slow the other's.
            pair = functools.partial(ours, x), functools.partial(program, np, x, constants)
            yield program.__name__, *race(*pair, budget=0.3, pause=0.3)


def _generic(program, constants):
    def function(x):
        xp = xp_keras.get_namespace(x)
        return program(xp, xp.asarray(x), {name: xp.asarray(each) for name, each in constants.items()})

    return function


def _import_time():
    def timed(package):
        code = f"import time; start = time.perf_counter(); import {package}; print(time.perf_counter() - start)"
        return float(subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout)

    rounds = [(timed("xp_keras"), timed("array_api_compat")) for _ in range(9)]
    yield "import", *[statistics.median(column) for column in zip(*rounds, strict=True)]


def groups(bench):
    """Yield (work, peer, a generator of rows) for one backend."""
    backend = bench.backend
    if backend in ("numpy", "jax", "torch"):
        yield "get_namespace", "array-api-compat", bench.dispatch()
    if backend in ("numpy", "torch"):
        yield "small calls", "array-api-compat", bench.small(importlib.import_module(f"array_api_compat.{backend}"))
    if backend == "tensorflow":
        yield "small calls", "tf.experimental.numpy", bench.small(bench.library.experimental.numpy, numpy_spelling=True)
    if backend in ("tensorflow", "openvino"):
        ops = importlib.import_module("keras").ops
        wrap = "m.convert_to_numpy({})" if backend == "openvino" else "{}"
        yield (
            "small calls",
            "keras.ops",
            bench.small(ops, numpy_spelling=True, convert=ops.convert_to_tensor, wrap=wrap),
        )
    yield "a million elements", "NumPy" if backend == "openvino" else "its own call", bench.large()
    if backend in ("jax", "torch", "tensorflow"):
        yield "compiled", "native code", bench.compiled()
        yield "sparse", "its own call", bench.sparse()
    if backend == "openvino":
        yield "jit through OpenVINO", "NumPy", bench.through_openvino()
    if backend == "numpy":
        yield "import", "array-api-compat", _import_time()


def main(backend, selection):
    warnings.simplefilter("ignore")
    bench = Bench(backend)
    chosen = [("peak memory", "the same peer", bench.memory())] if selection == "peak memory" else groups(bench)
    for work, peer, rows in chosen:
        for name, ours, theirs in rows if selection in work else ():
            print(
                json.dumps(
                    {"work": work, "backend": backend, "peer": peer, "case": name, "ours": ours, "theirs": theirs}
                ),
                flush=True,
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
