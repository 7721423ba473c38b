"""Eager `xp.nn` on the sizes of ResNet and BERT, in the layout that each backend prefers."""

import importlib
import statistics

import numpy as np

from tests.benchmarks.measure import Statement, race
from tests.benchmarks.rows import Row

_OURS = {
    "conv": "nn.conv(x, kernel, bias, padding=1, channels_last=last)",
    "conv_transpose": "nn.conv_transpose(x, kernel, stride=2, channels_last=last)",
    "max_pool": "nn.max_pool(x, 3, stride=2, channels_last=last)",
    "avg_pool": "nn.avg_pool(x, 2, channels_last=last)",
    "resize": "nn.resize(x, (112, 112), channels_last=last)",
    "attention": "nn.attention(q, q, q)",
    "layer_norm": "nn.layer_norm(q, bias, bias)",
    "gelu": "nn.gelu(x)",
}
_THEIRS = {
    "torch": {
        "conv": "F.conv2d(x, kernel, bias, padding=1)",
        "conv_transpose": "F.conv_transpose2d(x, kernel, stride=2)",
        "max_pool": "F.max_pool2d(x, 3, 2)",
        "avg_pool": "F.avg_pool2d(x, 2)",
        "resize": "F.interpolate(x, (112, 112), mode='bilinear')",
        "attention": "F.scaled_dot_product_attention(q, q, q)",
        "layer_norm": "F.layer_norm(q, (64,), bias, bias)",
        "gelu": "F.gelu(x)",
    },
    "jax": {
        "conv": "F.lax.conv(x, kernel, (1, 1), 'SAME') + bias[:, None, None]",
        "conv_transpose": "F.lax.conv_transpose(x, kernel, (2, 2), 'VALID', None, ('NCHW', 'OIHW', 'NCHW'), True)",
        "max_pool": "F.lax.reduce_window(x, -float('inf'), F.lax.max, (1, 1, 3, 3), (1, 1, 2, 2), 'VALID')",
        "avg_pool": "F.lax.reduce_window(x, 0.0, F.lax.add, (1, 1, 2, 2), (1, 1, 2, 2), 'VALID') / 4",
        "resize": "F.image.resize(x, (8, 64, 112, 112), 'linear')",
        "attention": "F.nn.dot_product_attention(*[q.swapaxes(1, 2)] * 3).swapaxes(1, 2)",
        "layer_norm": "F.nn.standardize(q) * bias + bias",
        "gelu": "F.nn.gelu(x, approximate=False)",
    },
    "tensorflow": {
        "conv": "F.nn.bias_add(F.nn.conv2d(x, turned, 1, 'SAME'), bias)",
        "conv_transpose": "F.nn.conv2d_transpose(x, turned, (8, 113, 113, 64), 2, 'VALID')",
        "max_pool": "F.nn.max_pool2d(x, 3, 2, 'VALID')",
        "avg_pool": "F.nn.avg_pool2d(x, 2, 2, 'VALID')",
        "resize": "F.image.resize(x, (112, 112))",
        "attention": "F.nn.softmax(F.matmul(q, q, transpose_b=True) / 8) @ q",
        "layer_norm": "F.nn.batch_normalization(q, *F.nn.moments(q, [3], keepdims=True), bias, bias, 1e-5)",
        "gelu": "F.nn.gelu(x)",
    },
}


def layers(namespace, is_chosen):
    peer, rng = "torch" if namespace == "numpy" else namespace, np.random.default_rng(0)
    xp, library = (importlib.import_module(name) for name in (f"xp_keras.{namespace}", peer))
    shapes = {"kernel": (64, 64, 3, 3), "bias": (64,), "q": (8, 12, 128, 64)}
    shapes["x"] = (8, 56, 56, 64) if peer == "tensorflow" else (8, 64, 56, 56)
    values = {name: rng.normal(size=shape).astype("float32") for name, shape in shapes.items()}
    values["turned"] = values["kernel"].transpose(2, 3, 1, 0).copy()
    convert = {"torch": "asarray", "jax": "device_put", "tensorflow": "constant"}[peer]
    ours = {name: xp.asarray(x) for name, x in values.items()} | {"nn": xp.nn, "last": peer == "tensorflow"}
    theirs = {name: getattr(library, convert)(x) for name, x in values.items()}
    theirs["F"] = library.nn.functional if peer == "torch" else library
    waiting = "({}).block_until_ready()" if peer == "jax" else "{}"
    for name in filter(is_chosen, ["conv"] if namespace == "numpy" else _OURS):
        pair = Statement(_OURS[name], ours, waiting), Statement(_THEIRS[peer][name], theirs, waiting)
        if np.allclose(*[np.asarray(each.evaluate()) for each in pair], atol=1e-3):
            yield Row(
                name, *race(*pair, rounds=9, budget=0.03, pause=0.1 * (namespace == "numpy"), best=statistics.median)
            )
        else:
            yield Row(name, problem="the results differ")
