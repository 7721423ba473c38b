"""The objects that users save, and a description of them in plain Python to compare after loading."""

import inspect
import io
import pickle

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


def dumped_key(xp):
    """Return a key as its users save it. torch cannot unpickle its own uint32, so there they use `torch.save`."""
    key = xp.random.split(xp.random.key(2**40 + 7))[1]
    if xp.__name__ != "xp_keras.torch":
        return pickle.dumps(key)
    import torch

    torch.save(key, file := io.BytesIO())
    return file.getvalue()


def key_file(name):
    return "key.torch.pt" if name == "torch" else f"key.{name}.pickle"


def loaded_key(path):
    if path.suffix == ".pickle":
        return pickle.loads(path.read_bytes())
    import torch

    return torch.load(path)


def draws(key):
    """Return NumPy's numbers for a key, over the ranges and weights for which no release has been biased."""
    random, p = xp_keras.numpy.random, ROWS[:, 0]
    return {
        "split": random.split(key, 3),
        "fold_in": random.fold_in(key, 12),
        "bits": random.bits(key, (8,)),
        "uniform": random.uniform(key, (8,)),
        "uniform between": random.uniform(key, (8,), minval=-3, maxval=1e30),
        "uniform of float64": random.uniform(key, (8,), "float64"),
        "normal": random.normal(key, (8,)),
        "randint": random.randint(key, (8, 3), -1, np.int32([9, 2**16 - 2, 2**16 - 1])),
        "randint over a power of two": random.randint(key, (8, 2), 0, np.int32([2**17, 2**30])),
        "randint over a whole dtype": random.randint(key, (8,), -(2**31), 2**31),
        "randint of int64": random.randint(key, (8, 3), 0, np.int64([3 * 2**29, 10**12, 2**62]), "int64"),
        "bernoulli": random.bernoulli(key, 0.3, (32,)),
        "permutation": random.permutation(key, 12),
        "choice": random.choice(key, 1000, (16,)),
        "choice by weight": random.choice(key, 5, (32,), p=p),
        "choice of distinct by weight": random.choice(key, 5, (3,), False, p),
        "categorical": random.categorical(key, ROWS / 2, shape=(8, 5)),
        "categorical of distinct": random.categorical(key, ROWS / 2, shape=(2, 5), replace=False),
    }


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


def noisy_scores(key, rows):
    """The function to export to ONNX, whose ports are named after a parameter, a path and a key."""
    xp = xp_keras.get_namespace(key)
    odds, best = scores(rows["x"], rows["bias"])
    return {"odds": odds, "noisy": best + xp.random.uniform(key, xp.shape(best))}


def export_noisy_scores(path=None):
    examples = np.zeros(2, "uint32"), {"x": ROWS[:2], "bias": ROWS[:, 0]}
    return xp_keras.onnx.export(noisy_scores, *examples, dynamic_axes={"rows.x": {0: "batch"}}, path=path)


def onnx_port_names(model):
    return [[port.name for port in ports] for ports in (model.graph.input, model.graph.output)]


def port_names(model):
    return [[sorted(port.get_names()) for port in ports] for ports in (model.inputs, model.outputs)]
