"""Checks for one Keras backend, which is chosen once for a process."""

import sys
import tempfile
from pathlib import Path

import keras
import numpy as np
from scipy.special import erf

import xp_keras
from docs.examples.keras_layer import build_model
from xp_keras.testing import assert_close, assert_equal


def check_variables(xp):
    variable = keras.Variable(np.array([[1, 2], [3, 4]], "float32"))
    tensor = keras.ops.convert_to_tensor(np.ones(2, "float32"))
    assert xp_keras.get_namespace(variable, tensor, 2.0) is xp
    assert_equal(xp.matmul(variable, tensor), xp.asarray([3, 7], dtype=xp.float32))
    assert_equal(xp.asarray(tensor) * variable, [[1, 2], [3, 4]])
    wrapped = xp_keras.wrap(variable)
    wrapped[0] = 0
    assert_equal(variable, [[1, 2], [3, 4]])
    variable.assign(np.full((2, 2), 5, "float32"))
    assert_equal(xp.sum(variable), 20)
    assert_equal(xp_keras.to_numpy(variable), np.full((2, 2), 5, "float32"))


def by_numpy(model, x):
    kernel, weights, bias = (each.astype("float32") for each in model.get_weights())
    x = np.where(np.isnan(x), np.nanmedian(x, axis=1, keepdims=True), x)
    return erf((x - x.mean(1, keepdims=True)) / np.ptp(x, axis=1, keepdims=True) @ kernel) @ weights + bias


def check_layer(can_train):
    keras.utils.set_random_seed(0)
    x = np.random.default_rng(0).normal(size=(50, 6)).astype("float32")
    y = x[:, :1] - x[:, 1:2]
    x[::3, 4] = np.nan
    model = build_model(6)
    assert model.output.shape == (None, 1)
    if can_train:
        before = model.get_weights()[0]
        model.compile(keras.optimizers.Adam(0.05), "mse")
        losses = model.fit(x, y, epochs=15, batch_size=25, verbose=0).history["loss"]
        assert losses[-1] < losses[0] / 3, losses
        assert abs(model.get_weights()[0] - before).min() > 0
    if can_train:
        xp = getattr(xp_keras, keras.backend.backend())
        dense = keras.layers.Dense(1, kernel_initializer="ones", use_bias=False)
        dense.build((None, 2))
        compiled = xp_keras.jit(lambda rows: dense(rows))
        for factor in (1, 2):
            dense.kernel.assign(np.full((2, 1), factor, "float32"))
            assert compiled(xp.ones((1, 2), dtype=xp.float32)).tolist() == [[2 * factor]]
    with tempfile.TemporaryDirectory() as folder:
        model.save(Path(folder) / "model.keras")
        reloaded = keras.saving.load_model(Path(folder) / "model.keras")
    assert_close(reloaded.predict(x, verbose=0), by_numpy(model, x), atol=1e-5)


if __name__ == "__main__":
    assert keras.backend.backend() == sys.argv[1]
    check_variables(getattr(xp_keras, sys.argv[1]))
    check_layer(can_train=sys.argv[1] != "openvino")
