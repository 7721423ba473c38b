"""What is measured. Each expression sees a namespace `m` and the arrays that `data` describes."""

import numpy as np


def data(side):
    """Return square float32 matrices, vectors with as many elements, and their companions."""
    rng, size = np.random.default_rng(0), side * side
    x, y = rng.normal(size=(2, side, side)).astype("float32")
    return {
        "x": x,
        "y": y,
        "p": abs(x) + np.float32(0.5),
        "mask": x > 0,
        "holes": np.where(rng.random(x.shape) < 0.1, np.float32("nan"), x),
        "v": y.ravel().copy(),
        "ids": rng.integers(0, side, size, dtype="int32"),
        "rows": rng.permutation(side).astype("int32"),
        "edges": np.linspace(-3, 3, side, dtype="float32"),
    }


#: Twenty common calls on 4 x 4 arrays, spelt as the standard and as NumPy do where those differ.
SMALL = {
    "add": "m.add(x, y)",
    "multiply by a scalar": "m.multiply(x, 2.0)",
    "exp": "m.exp(x)",
    "sqrt": "m.sqrt(p)",
    "less": "m.less(x, y)",
    "isnan": "m.isnan(x)",
    "where": "m.where(mask, x, y)",
    "clip": "m.clip(x, -1.0, 1.0)",
    "sum": "m.sum(x, axis=0)",
    "mean": "m.mean(x)",
    "max": "m.max(x, axis=1)",
    "argmax": "m.argmax(x, axis=1)",
    "sort": "m.sort(x, axis=1)",
    "cumulative_sum": ("m.cumulative_sum(x, axis=1)", "m.cumsum(x, axis=1)"),
    "matmul": "m.matmul(x, y)",
    "reshape": "m.reshape(x, (2, 8))",
    "concat": ("m.concat([x, y], axis=0)", "m.concatenate([x, y], axis=0)"),
    "stack": "m.stack([x, y])",
    "take": "m.take(x, rows, axis=0)",
    "zeros_like": "m.zeros_like(x)",
}

# On a million elements. A row is ours, then the peer where it is not NumPy's spelling in numpy or jax.numpy:
# torch's and TensorFlow's own fastest call that is right for NaN, or else keras.ops as `K`.
LARGE_STANDARD = {
    "add": ("m.add(x, y)", "torch.add(x, y)", "tf.add(x, y)"),
    "multiply by a scalar": ("m.multiply(x, 2.0)", "torch.mul(x, 2.0)", "tf.multiply(x, 2.0)"),
    "divide": ("m.divide(x, p)", "torch.div(x, p)", "tf.divide(x, p)"),
    "exp": ("m.exp(x)", "torch.exp(x)", "tf.exp(x)"),
    "log": ("m.log(p)", "torch.log(p)", "tf.math.log(p)"),
    "tanh": ("m.tanh(x)", "torch.tanh(x)", "tf.tanh(x)"),
    "sqrt": ("m.sqrt(p)", "torch.sqrt(p)", "tf.sqrt(p)"),
    "maximum": ("m.maximum(x, y)", "torch.maximum(x, y)", "tf.maximum(x, y)"),
    "where": ("m.where(mask, x, y)", "torch.where(mask, x, y)", "tf.where(mask, x, y)"),
    "clip": ("m.clip(x, -1.0, 1.0)", "torch.clamp(x, -1.0, 1.0)", "tf.clip_by_value(x, -1.0, 1.0)"),
    "sum": ("m.sum(x, axis=1)", "torch.sum(x, 1)", "tf.reduce_sum(x, 1)"),
    "mean": ("m.mean(x, axis=0)", "torch.mean(x, 0)", "tf.reduce_mean(x, 0)"),
    "std": ("m.std(x, axis=1)", "torch.std(x, 1, correction=0)", "tf.math.reduce_std(x, 1)"),
    "max": ("m.max(x, axis=1)", "torch.amax(x, 1)", "tf.reduce_max(x, 1)"),
    "argmax": ("m.argmax(x, axis=1)", "torch.argmax(x, 1)", "K.argmax(x, 1)"),
    "sort": ("m.sort(x, axis=1)", "torch.sort(x, 1).values", "K.sort(x, 1)"),
    "cumulative_sum": ("m.cumulative_sum(x, axis=1)", "torch.cumsum(x, 1)", "tf.cumsum(x, 1)"),
    "matmul": ("m.matmul(x, y)", "torch.matmul(x, y)", "tf.matmul(x, y)"),
    "take": ("m.take(x, rows, axis=0)", "torch.index_select(x, 0, rows)", "tf.gather(x, rows)"),
    "concat": ("m.concat([x, y], axis=1)", "torch.cat([x, y], 1)", "tf.concat([x, y], 1)"),
}
LARGE_EXTRAS = {
    "median": ("m.median(x, axis=1)", "torch.quantile(x, 0.5, 1)", "K.median(x, 1)"),
    "quantile": ("m.quantile(x, 0.3, axis=1)", "torch.quantile(x, 0.3, 1)", "K.quantile(x, 0.3, 1)"),
    "nanmedian": ("m.nanmedian(holes, axis=1)", "torch.nanquantile(holes, 0.5, 1)", "K.nanmedian(holes, 1)"),
    "nansum": ("m.nansum(holes, axis=1)", "torch.nansum(holes, 1)", "K.nansum(holes, 1)"),
    "nanmean": ("m.nanmean(holes, axis=1)", "torch.nanmean(holes, 1)", "K.nanmean(holes, 1)"),
    "nanmax": ("m.nanmax(holes, axis=1)", "K.nanmax(holes, 1)", "K.nanmax(holes, 1)"),
    "nanstd": ("m.nanstd(holes, axis=1)", "K.nanstd(holes, 1)", "K.nanstd(holes, 1)"),
    "ptp": ("m.ptp(x, axis=1)", "torch.amax(x, 1) - torch.amin(x, 1)", "K.ptp(x, 1)"),
    "unique": ("m.unique(ids)", "torch.unique(ids)", "tf.sort(tf.unique(ids).y)"),
    "bincount": ("m.bincount(ids)", "torch.bincount(ids)", "tf.math.bincount(ids)"),
    "histogram": ("m.histogram(v, 100)", "torch.histogram(v, 100)", "K.histogram(v, 100)"),
    "digitize": ("m.digitize(v, edges)", "torch.bucketize(v, edges, right=True)", "K.digitize(v, edges)"),
    "pad": ("m.pad(x, 3)", "torch.nn.functional.pad(x, (3, 3, 3, 3))", "tf.pad(x, [[3, 3], [3, 3]])"),
    "einsum": ("m.einsum('ij,kj->ik', x, y)", "torch.einsum('ij,kj->ik', x, y)", "tf.einsum('ij,kj->ik', x, y)"),
    "outer": ("m.outer(edges, edges)", "torch.outer(edges, edges)", "K.outer(edges, edges)"),
    "average": ("m.average(x, axis=1, weights=p)", "K.average(x, 1, p)", "K.average(x, 1, p)"),
    "isclose": ("m.isclose(x, y)", "torch.isclose(x, y)", "K.isclose(x, y)"),
    "nan_to_num": ("m.nan_to_num(holes)", "torch.nan_to_num(holes)", "K.nan_to_num(holes)"),
    "cumprod": ("m.cumprod(p, axis=1)", "torch.cumprod(p, 1)", "tf.math.cumprod(p, 1)"),
    "trapezoid": ("m.trapezoid(x)", "torch.trapezoid(x)", "K.trapezoid(x)"),
}


# On sparse matrices `A` and `B` of a million by a million with a million entries each, a dense vector `v`,
# eight dense columns `d` and eight dense rows `e`. A row is ours, then JAX's, torch's and TensorFlow's own call, if one
# completes. JAX's `S` is `jax.experimental.sparse`, and `J` its namespace of functions that take BCOO arrays.
SPARSE = {
    "abs": ("m.abs(A)", "J.abs(A)", "torch.abs(A)", "tf.abs(A)"),
    "tanh": ("m.tanh(A)", "J.tanh(A)", "torch.tanh(A)", "tf.tanh(A)"),
    "astype": ("m.astype(A, m.float16)", "A.astype('float16')", "A.to(torch.float16)", "tf.cast(A, tf.float16)"),
    "add": ("m.add(A, B)", "A + B", "A + B", "tf.sparse.add(A, B)"),
    "maximum": ("m.maximum(A, B)", None, None, "tf.sparse.maximum(A, B)"),
    "multiply by a scalar": ("m.multiply(A, 2.0)", "A * 2.0", "A * 2.0", "A * 2.0"),
    "multiply by a vector": ("m.multiply(A, v)", "S.bcoo_multiply_dense(A, v[None])", "A * v", "A * v"),
    "multiply two": ("m.multiply(A, B)", None, "A * B", None),
    "reshape": ("m.reshape(A, (-1, 1000, 1000))", None, None, "tf.sparse.reshape(A, (-1, 1000, 1000))"),
    "transpose": ("m.transpose(A)", "A.T", "A.T", "tf.sparse.transpose(A)"),
    "expand_dims": ("m.expand_dims(A, 1)", "J.expand_dims(A, 1)", "A.unsqueeze(1)", "tf.sparse.expand_dims(A, 1)"),
    "concat": ("m.concat([A, B])", "J.concatenate([A, B])", "torch.cat([A, B])", "tf.sparse.concat(0, [A, B])"),
    "sum": ("m.sum(A, 0)", "A.sum(0).todense()", "torch.sparse.sum(A, 0).to_dense()", "tf.sparse.reduce_sum(A, 0)"),
    "matmul": ("m.matmul(A, d)", "A @ d", "A @ d", "tf.sparse.sparse_dense_matmul(A, d)"),
    "matmul from the left": ("m.matmul(e, A)", "e @ A", "e @ A", "tf.sparse.sparse_dense_matmul(e, A)"),
    "matmul of two": ("m.matmul(A, B)", None, "A @ B", None),
}


# Whole programs. `xp` is a generic namespace or a backend's own; `w` holds their constants.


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
