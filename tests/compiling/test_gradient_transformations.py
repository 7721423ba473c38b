"""Where we supply derivatives, each of a backend's ways to take them still works."""

import importlib

import numpy as np
import pytest

import xp_keras
from tests.compiling.differentiation import DIFFERENTIATING, direction_like, finite_differences, weighted_sum
from tests.support import DEPTH
from tests.support.compare import host

_SINGULAR = np.array([[1.0, 2, 0, 1], [0, 1, 3, 1], [2, 0, 1, 1], [3, 3, 4, 3]])
_DIRECTION = direction_like(_SINGULAR, np.random.default_rng(0))


def _assigned(xp, x):
    y = xp_keras.wrap(x * 2)
    y[xp_keras.wrap(xp.asarray([1, 1, 0]))] = xp_keras.wrap(x[:3] ** 3)
    return xp_keras.unwrap(y)


def _loss(x):
    xp = xp_keras.get_namespace(x)
    x = xp.asarray(x) if "tensorflow" in xp.__name__ else x
    regular = x + 6 * xp.eye(4, dtype=x.dtype, device=xp_keras.device(x))
    u, values, _ = xp.linalg.svd(regular[:, :2])
    results = [xp.linalg.det(x), xp.linalg.pinv(regular[:3]), u * u[:1], values, xp.linalg.eigvalsh(regular)]
    results[2] = results[2][:, :2], u[:, 2:] @ u[:, 2:].mT
    results += [xp.std(x), xp.sinc(x), xp.cumulative_prod(x, axis=1), xp.pow(x, xp.ones_like(x)), _assigned(xp, x)]
    return weighted_sum(xp, results)


def jax_forward(x, direction):
    import jax

    return jax.jit(lambda x: jax.jvp(_loss, (x,), (direction,))[1])(x)


def jax_batched(x, direction):
    import jax

    return jax.jit(jax.vmap(jax.grad(_loss)))(jax.numpy.stack([x + 1, x]))[1]


def jax_wrapped(x, direction):
    import jax

    return jax.jit(jax.grad(lambda x: xp_keras.unwrap(_loss(xp_keras.wrap(x)))))(x)


def torch_forward(x, direction):
    import torch

    return torch.func.jvp(_loss, (x,), (direction,))[1]


def torch_batched(x, direction):
    import torch

    return torch.func.vmap(torch.func.grad(_loss))(torch.stack([x + 1, x]))[1]


def torch_wrapped(x, direction):
    xp_keras.unwrap(_loss(xp_keras.wrap(x.requires_grad_()))).backward()
    return x.grad


def torch_compiled(x, direction):
    import torch

    torch.compiler.reset()
    torch.compile(_loss, fullgraph=True, backend="aot_eager" if DEPTH == 1 else "inductor")(
        x.requires_grad_()
    ).backward()
    return x.grad


def _taped(function, x):
    import tensorflow as tf

    variable = tf.Variable(xp_keras.unwrap(x))
    with tf.GradientTape() as tape:
        value = function(variable)
    return tf.convert_to_tensor(tape.gradient(xp_keras.unwrap(value), variable))


def tensorflow_forward(x, direction, loss=_loss):
    import tensorflow as tf

    x = xp_keras.unwrap(x)
    with tf.autodiff.ForwardAccumulator(x, xp_keras.unwrap(direction)) as accumulator:
        value = xp_keras.unwrap(loss(x))
    return accumulator.jvp(value)


def tensorflow_forward_inside_a_graph(x, direction):
    import tensorflow as tf

    return tf.function(tensorflow_forward, autograph=False)(x, direction)


def tensorflow_forward_around_a_graph(x, direction):
    import tensorflow as tf

    return tensorflow_forward(x, direction, tf.function(_loss, autograph=False))


def tensorflow_tape_inside_xla(x, direction):
    import tensorflow as tf

    @tf.function(jit_compile=True, autograph=False)
    def step(x):
        with tf.GradientTape() as tape:
            tape.watch(x)
            value = xp_keras.unwrap(_loss(x))
        return tape.gradient(value, x)

    return step(xp_keras.unwrap(x))


def tensorflow_saved(x, direction):
    import tempfile

    import tensorflow as tf

    module = tf.Module()
    signature = [tf.TensorSpec(x.shape, x.dtype)]
    module.loss = tf.function(lambda x: xp_keras.unwrap(_loss(x)), input_signature=signature, autograph=False)
    with tempfile.TemporaryDirectory() as folder:
        tf.saved_model.save(module, folder)
        return _taped(tf.saved_model.load(folder).loss, x)


def tensorflow_variable(x, direction):
    return _taped(_loss, x)


WAYS = [way for name, way in list(globals().items()) if callable(way) and name.partition("_")[0] in DIFFERENTIATING]


@pytest.mark.sampled(one_in=2)
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("way", WAYS)
@pytest.mark.deep("torch_compiled", "tensorflow_tape_inside_xla")
@pytest.mark.deep("jax", "jax_batched", "jax_wrapped")
def test_derivative_along_a_line(way):
    xp = importlib.import_module(f"xp_keras.{way.__name__.partition('_')[0]}")
    got = host(way(xp.asarray(_SINGULAR.copy()), xp.asarray(_DIRECTION.copy())))
    want = finite_differences(lambda _, t: _loss(_SINGULAR + t * _DIRECTION), 1e-3)[0]
    assert (np.sum(got * _DIRECTION) if got.ndim else got) == pytest.approx(want, rel=1e-8)
