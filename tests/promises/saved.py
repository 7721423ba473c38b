"""The objects that users save, and a description of them in plain Python to compare after loading."""

import inspect

import numpy as np

import xp_keras
from tests.promises.surface import result_tuples

ROWS = np.array([[0, 1, 2], [3, 1, 0], [1, 4, 4], [2, 0, 5], [5, 3, 1]], "float32")
_DTYPES = "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 bfloat16 float32 float64 complex64 complex128"


def objects_of(xp):
    owner = xp.asarray(ROWS.copy())
    view = owner[1:4:2, 1:]
    if xp.__name__ != "xp_keras.jax":
        view[0, 0] = -7
    # torch cannot unpickle its own tensors of these.
    left_out = ("uint16", "uint32", "uint64") if xp.__name__ == "xp_keras.torch" else ()
    dtypes = [getattr(xp, name) for name in _DTYPES.split() if hasattr(xp, name) and name not in left_out]
    return {
        "dtypes": [xp.astype(xp.asarray([0, 3]), dtype) for dtype in dtypes],
        "values": [xp.asarray([np.nan, -np.inf, -0.0, 0.1], dtype=xp.float64), xp.asarray(2**53 + 1), xp.zeros((0, 2))],
        "owner and view": [owner, view],
        "namespace": xp,
        "functions": [xp.add, xp.sum, xp.nanmedian, xp.concatenate, xp.linalg.svd, xp.fft.rfft, xp.special.expit],
        "package": [xp_keras.get_namespace, xp_keras.unwrap, xp_keras.TracingError("a message")],
        "results": list(result_tuples(xp).values()),
    }


def described(value):
    if isinstance(value, dict):
        return {key: described(each) for key, each in value.items()}
    if isinstance(value, list):
        return [described(each) for each in value]
    if isinstance(value, tuple):
        return [type(value).__name__, described(value._asdict())]
    if isinstance(value, Exception):
        return [value.args, [name for name in xp_keras.__all__ if getattr(xp_keras, name) is type(value)]]
    if inspect.ismodule(value):
        return value.__name__
    if inspect.isfunction(value):
        modules = [xp_keras] if value.__module__.startswith("xp_keras._") else [inspect.getmodule(value)]
        return [(each.__name__, value.__name__) for each in modules if getattr(each, value.__name__, None) is value]
    values = xp_keras.to_numpy(value)
    return [xp_keras.get_namespace(value).__name__, values.dtype.name, values.shape, repr(values.tolist())]


def fitted_estimator(xp):
    """Return a pipeline that holds arrays of `xp`. Call it with scikit-learn's dispatch on."""
    from sklearn.linear_model import Ridge
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    targets = np.array([1, 2, 0, 4, 3], "float32")
    return make_pipeline(StandardScaler(), Ridge(solver="svd")).fit(xp.asarray(ROWS.copy()), xp.asarray(targets))


def scores(x, bias):
    """The function to export: two inputs, two outputs, and weights."""
    xp = xp_keras.get_namespace(x)
    logits = xp.matmul(x, xp.asarray(ROWS.T / 4)) + bias
    return xp.exp(-logits), xp.max(logits, axis=1)


def export_scores(path=None):
    return xp_keras.openvino.export(scores, ROWS[:2], ROWS[:, 0], dynamic_batch=True, path=path)


def port_names(model):
    return [[sorted(port.get_names()) for port in ports] for ports in (model.inputs, model.outputs)]
