"""Linear algebra, sorts and masks as models, against the same function on NumPy. All run on one thread."""

import functools
import statistics

import numpy as np
import onnxruntime
import openvino as ov
from threadpoolctl import threadpool_limits

import xp_keras
from docs.examples.minilearn import KalmanFilter
from tests.benchmarks.measure import Statement, race
from tests.benchmarks.rows import Row


def _in_onnx_runtime(function, inputs):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(xp_keras.onnx.export(function, *inputs).SerializeToString(), options)
    return functools.partial(session.run, None, dict(zip([x.name for x in session.get_inputs()], inputs, strict=True)))


def _in_openvino(function, inputs):
    model = ov.Core().compile_model(xp_keras.openvino.export(function, *inputs), "CPU", {"INFERENCE_NUM_THREADS": 1})
    request = model.create_infer_request()
    return lambda: request.infer(inputs, share_inputs=True).to_tuple()


def _definite(rng, *shape):
    x = rng.normal(size=(*shape, shape[-1])).astype("float32")
    return x @ x.mT / shape[-1] + np.eye(shape[-1], dtype="float32")


def _kalman_loop(moves, reads, drift, noise, measurements):
    mean, covariance, rows = np.zeros_like(moves[0]), np.eye(len(moves), dtype=moves.dtype), []
    for measured in measurements:
        mean, covariance = moves @ mean, moves @ covariance @ moves.T + drift
        shared, surprise = reads @ covariance, measured - reads @ mean
        spread = shared @ reads.T + noise
        gain = np.linalg.solve(spread, shared).T
        mean, covariance = mean + gain @ surprise, covariance - gain @ shared
        rows.append((mean, surprise, spread))
    means, surprises, spreads = map(np.array, zip(*rows, strict=True))
    distances = np.vecdot(surprises, np.linalg.solve(spreads, surprises[..., None])[..., 0])
    return means, -np.sum(distances + np.linalg.slogdet(2 * np.pi * spreads)[1]) / 2


def _calls(rng):
    """Yield a name, a function of a namespace and arrays, and the arrays."""
    for size, shape in (("10,000 of 4 x 4", (10_000, 4)), ("256 x 256", (256,))):
        matrices = _definite(rng, *shape)
        for name in ("cholesky", "solve", "inv", "det"):
            arrays = (matrices, matrices[..., :1].copy()) if name == "solve" else (matrices / 1.6,)
            yield f"{name}, {size}", lambda xp, *arrays, name=name: getattr(xp.linalg, name)(*arrays), arrays
    yield "eigh, 1,000 of 3 x 3", lambda xp, x: xp.linalg.eigh(x), (_definite(rng, 1000, 3),)
    yield "svd, 1,000 of 3 x 3", lambda xp, x: xp.linalg.svd(x), (rng.normal(size=(1000, 3, 3)).astype("float32"),)
    values = rng.normal(size=1_000_000).astype("float32")
    yield "x[mask]", lambda xp, x: x[x > 0], (values[:100_000],)
    yield "unique_counts", lambda xp, x: xp.unique_counts(x), (rng.integers(0, 1000, 100_000, "int32"),)
    yield "stable sort", lambda xp, x: xp.sort(x, stable=True), (values,)
    yield "stable argsort", lambda xp, x: xp.argsort(x, stable=True), (values,)


def _generic(call):
    return lambda *arrays: call(xp_keras.get_namespace(*arrays), *arrays)


def _contests():
    rng = np.random.default_rng(0)
    for name, call, arrays in _calls(rng):
        yield name, _generic(call), functools.partial(call, np), arrays
    moves, reads = np.eye(4, dtype="float32") + np.eye(4, k=2, dtype="float32") / 10, np.eye(2, 4, dtype="float32")
    matrices, measurements = (moves, reads, _definite(rng, 4), _definite(rng, 2)), rng.normal(size=(1000, 2))
    yield (
        "Kalman filter",
        KalmanFilter(*matrices).filter,
        functools.partial(_kalman_loop, *matrices),
        (np.float32(measurements),),
    )


def on_one_thread(_, is_chosen, *, target):
    for name, ours, theirs, arrays in _contests():
        if not is_chosen(name):
            continue
        runs = (
            {"onnx": _in_onnx_runtime, "openvino": _in_openvino}[target](ours, arrays),
            functools.partial(theirs, *arrays),
        )
        # Singular vectors and eigenvectors may have either sign.
        results = [[abs(x) for x in xp_keras.tree.leaves(run())] for run in runs]
        if not all(np.allclose(got, want, rtol=1e-3, atol=1e-3) for got, want in zip(*results, strict=True)):
            yield Row(name, problem="the results differ")
            continue
        with threadpool_limits(1):
            yield Row(
                name,
                *race(
                    *[Statement("run()", {"run": run}) for run in runs], rounds=9, budget=0.03, best=statistics.median
                ),
            )
