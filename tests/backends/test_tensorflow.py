"""TensorFlow and Keras take the array class for a tensor."""

import numpy as np
import pytest
import tensorflow as tf

import xp_keras
import xp_keras.tensorflow as xp
from tests.support import assert_runs
from tests.support.compare import assert_same

VALUES = np.arange(6, dtype="float32").reshape(3, 2)


def test_tensorflows_functions_accept_it():
    x = xp.asarray(VALUES)
    assert tf.is_tensor(x)
    assert (x.shape.as_list(), x.shape.rank, x.numpy().tolist()) == ([3, 2], 2, VALUES.tolist())
    assert_same(tf.nn.relu(x) + x, 2 * VALUES)
    assert_same(tf.reduce_sum(tf.concat([x, x], 0)), np.float32(30))


@pytest.mark.parametrize("jit_compile", [False, True])
def test_it_crosses_function_boundaries_and_loops_without_retracing(jit_compile):
    @tf.function(jit_compile=jit_compile)
    def doubled_thrice(x):
        return tf.while_loop(lambda step, _: step < 3, lambda step, y: (step + 1, y * 2), (0, x))[1]

    for _ in range(2):
        result = doubled_thrice(xp.asarray(VALUES))
    assert type(result) is type(xp.asarray(0))
    assert_same(result, 8 * VALUES)
    assert doubled_thrice.experimental_get_tracing_count() == 1


def test_tapes_watch_it_and_variables():
    x, weights = xp.asarray(VALUES), tf.Variable([1.0, 2.0])
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = x * weights
        y[0] = 0
        loss = xp.sum(y)
    by_x, by_weights = tape.gradient(loss, [x, weights])
    assert (by_x.tolist(), by_weights.numpy().tolist()) == ([[0, 0], [1, 2], [1, 2]], [6, 8])


def test_a_wrapped_variable_is_a_snapshot():
    variable = tf.Variable([1.0])
    x = xp.asarray(variable)
    variable.assign_add([1.0])
    x += 10
    assert (variable.numpy().tolist(), x.tolist()) == ([2], [11])


def test_datasets_slice_map_and_batch_it():
    dataset = tf.data.Dataset.from_tensor_slices(xp.asarray(VALUES)).map(lambda row: xp.flip(row)).batch(3)
    assert_same(next(iter(dataset)), VALUES[:, ::-1])


def test_a_saved_model_takes_and_returns_it(tmp_path):
    module = tf.Module()
    module.total = tf.function(lambda x: xp.nansum(x, axis=0))
    module.total(xp.asarray(VALUES))
    tf.saved_model.save(module, str(tmp_path))
    assert_same(tf.saved_model.load(str(tmp_path)).total(xp.asarray(VALUES)), VALUES.sum(0))


def test_writing_in_a_trace_to_an_outside_array_raises():
    outside = xp.zeros(2)

    def write(x):
        outside[0] = x
        return x

    with pytest.raises(xp_keras.TracingError, match="made outside it"):
        tf.function(write, autograph=False)(tf.constant(1.0))
    assert outside.tolist() == [0, 0]


def test_unknown_lengths():
    @tf.function(input_signature=[tf.TensorSpec((None, 2))], autograph=False)
    def centred_second_half(tensor):
        x = xp.asarray(tensor)
        assert (x.shape, x.size, x.device) == ((None, 2), None, xp.zeros(1).device)
        rows, columns = xp.shape(x)
        x[x < 1] = 9
        return xp.reshape(x - xp.sum(x, axis=0) / rows + xp.zeros((rows, columns)), (rows * columns,))[rows:]

    want = np.where(VALUES < 1, 9, VALUES)
    assert_same(centred_second_half(VALUES), (want - want.mean(0)).ravel()[3:])


@pytest.mark.deep
def test_keras_builds_and_trains_a_functional_model():
    code = """
        import keras, numpy as np, xp_keras

        class Spread(keras.layers.Layer):
            def call(self, x):
                xp = xp_keras.get_namespace(x)
                return xp.ptp(x, axis=1, keepdims=True) + xp.asarray(x)[:, :1]

        inputs = keras.Input((3,))
        model = keras.Model(inputs, keras.layers.Dense(1)(Spread()(keras.layers.Dense(4)(inputs))))
        model.compile("sgd", "mse")
        x = np.random.default_rng(0).normal(size=(64, 3)).astype("float32")
        losses = model.fit(x, x[:, :1], epochs=8, verbose=0).history["loss"]
        assert losses[-1] < losses[0]
        assert model.predict(x, verbose=0).shape == tuple(model(xp_keras.tensorflow.asarray(x)).shape) == (64, 1)
    """
    assert_runs(code, environment={"KERAS_BACKEND": "tensorflow"})


@pytest.mark.deep
def test_high_ranks_work_with_onednn():
    code = """
        import numpy as np, xp_keras.tensorflow as xp

        x = np.arange(2**14, dtype="float32").reshape(1, 1, *[2] * 14) % 7
        for got, want in ((xp.matmul(xp.asarray(x), xp.eye(2)), x), (xp.transpose(xp.asarray(x)), x.T)):
            np.testing.assert_array_equal(got, want)
    """
    assert_runs(code, environment={"TF_ENABLE_ONEDNN_OPTS": "1"})


@pytest.mark.parametrize(
    "call",
    [
        lambda xp, shape: xp.zeros(shape),
        lambda xp, shape: xp.full(shape[1:], 2.0),
        lambda xp, shape: xp.reshape(xp.ones(6), shape),
        lambda xp, shape: xp.broadcast_to(xp.ones(3), shape),
        lambda xp, shape: xp.resize(xp.ones(3), shape),
        lambda xp, shape: xp.tile(xp.ones(1), shape),
        lambda xp, shape: xp.indices(shape),
        lambda xp, shape: xp.unravel_index(xp.asarray([4]), shape)[1],
        lambda xp, shape: xp.asarray(xp.broadcast_shapes(shape, (1,))),
    ],
)
def test_the_shape_of_a_tensor_serves_as_a_shape(call):
    x = tf.ones((2, 3))
    np.testing.assert_array_equal(call(xp_keras.get_namespace(x), x.shape), call(np, (2, 3)))
