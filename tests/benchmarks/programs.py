"""Whole programs, compiled. In each, `xp` is our namespace or a backend's own, and `w` holds the constants."""

import functools
import importlib
import statistics
import types

import numpy as np

import xp_keras
from tests.benchmarks.agreement import disagreement
from tests.benchmarks.measure import Statement, race
from tests.benchmarks.rows import Row
from tests.support.natives import native


def gelu_softmax(xp, x, w):
    hidden = 0.5 * x * (1 + xp.tanh(0.7978846 * (x + 0.044715 * x * x * x)))
    weights = xp.exp(hidden - xp.max(hidden, axis=1, keepdims=True))
    return weights / xp.sum(weights, axis=1, keepdims=True)


def scale_pca_logistic(xp, x, w):
    scores = (x - w["mean"]) / w["scale"] @ w["components"] @ w["coefficients"]
    return 1 / (1 + xp.exp(-scores))


def _squared_distances(xp, x, centres):
    return xp.sum(x * x, axis=1, keepdims=True) - 2 * (x @ centres) + xp.sum(centres * centres, axis=0)


def rbf_kernel(xp, x, w):
    return xp.exp(-0.01 * _squared_distances(xp, x, w["support"]))


def kmeans_assignment(xp, x, w):
    return xp.argmin(_squared_distances(xp, x, w["centres"]), axis=1)


PROGRAMS = [gelu_softmax, scale_pca_logistic, rbf_kernel, kmeans_assignment]


def program_data():
    rng = np.random.default_rng(0)
    shapes = {
        "mean": (128,),
        "scale": (128,),
        "components": (128, 32),
        "coefficients": (32, 10),
        "support": (128, 512),
        "centres": (128, 32),
    }
    constants = {name: rng.normal(size=shape).astype("float32") for name, shape in shapes.items()}
    constants["scale"] = abs(constants["scale"]) + 1
    return rng.normal(size=(8192, 128)).astype("float32"), constants


#: The programs in which TensorFlow's own code is given more to do than its plain call.
_WITH_NAN_GUARD = (gelu_softmax, kmeans_assignment)


def _native_compiler(backend):
    """Return the backend's own namespace, with NaN handled as ours is, and its compiler."""
    library = importlib.import_module(backend)
    if backend == "jax":
        return library.numpy, library.jit
    if backend == "torch":
        own = types.SimpleNamespace(
            tanh=library.tanh, exp=library.exp, max=library.amax, sum=library.sum, argmin=library.argmin
        )
        return own, functools.partial(library.compile, fullgraph=True)

    def maximum(x, **options):
        return library.where(library.reduce_any(x != x, **options), np.nan, library.reduce_max(x, **options))

    def argmin(x, axis):
        return library.argmin(library.where(x != x, -np.inf, x), axis)

    own = types.SimpleNamespace(tanh=library.tanh, exp=library.exp, max=maximum, sum=library.reduce_sum, argmin=argmin)
    return own, functools.partial(library.function, jit_compile=True, autograph=False)


def _generic(program, constants):
    def function(x):
        xp = xp_keras.get_namespace(x)
        return program(xp, xp.asarray(x), {name: xp.asarray(each) for name, each in constants.items()})

    return function


def _row(program, functions, x, waiting="{}", rounds=7, **options):
    statements = [Statement("function(x)", {"function": function, "x": x}, waiting) for function in functions]
    if problem := disagreement(*[statement.evaluate() for statement in statements]):
        return Row(program.__name__, problem=problem)
    return Row(program.__name__, *race(*statements, rounds=rounds, best=statistics.median, **options))


def compiled(backend, is_chosen):
    values, constants = program_data()
    own, compile_ = _native_compiler(backend)
    x, w = native(backend, values), {name: native(backend, each) for name, each in constants.items()}
    for program in [program for program in PROGRAMS if is_chosen(program.__name__)]:
        functions = compile_(_generic(program, w)), compile_(functools.partial(program, own, w=w))
        row = _row(program, functions, x, "{}.block_until_ready()" if backend == "jax" else "{}", budget=0.02)
        if backend == "tensorflow" and program in _WITH_NAN_GUARD:
            row.notes.append("the peer is given a pass for NaN")
        yield row


def through_openvino(_, is_chosen):
    x, constants = program_data()
    for program in [program for program in PROGRAMS if is_chosen(program.__name__)]:
        ours = xp_keras.jit(_generic(program, constants), backend="openvino")
        # Each library's idle threads spin for a while and would slow the other's.
        yield _row(program, (ours, functools.partial(program, np, w=constants)), x, budget=0.3, pause=0.3)


def against_hand_built(_, is_chosen, **options):
    from tests.benchmarks.hand_built import compiled_by_hand

    x, constants = program_data()
    for program in [program for program in PROGRAMS if is_chosen(program.__name__)]:
        ours = xp_keras.jit(_generic(program, constants), backend="openvino", **options)
        yield _row(program, (ours, compiled_by_hand(program.__name__, x, constants)), x, rounds=41, budget=0.02)
