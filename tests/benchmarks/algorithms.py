"""A training step and a recurrent network, written once against the same written for one backend."""

import functools
import importlib
import statistics
import time

import numpy as np

import xp_keras
from docs.examples.minilearn import LSTM, training_step
from tests.benchmarks.agreement import disagreement
from tests.benchmarks.measure import Statement, race
from tests.benchmarks.rows import Row
from tests.support.natives import native

_RATE, _DROPOUT, _STEPS = 0.2, 0.1, 500
#: The rows of a batch, and the widths of the layers.
_NETWORKS = {"digits": (50, (64, 128, 10)), "wide": (512, (784, 256, 10))}


def _network(name):
    rng, (rows, widths) = np.random.default_rng(0), _NETWORKS[name]
    first, second = (rng.normal(0, 0.1, shape).astype("float32") for shape in (widths[:2], widths[1:]))
    x = rng.uniform(size=(rows, widths[0])).astype("float32")
    return first, first[0] * 0, second, second[0] * 0, x, rng.integers(0, 10, rows).astype("int32")


def _training_steps(*, with_dropout):
    """Return the arguments of each."""
    plain = {f"training step, {name}": _network(name) for name in _NETWORKS}
    key = xp_keras.numpy.random.key(0)
    return plain | {f"{name}, dropout": (*arrays, key) for name, arrays in plain.items() if with_dropout}


def _our_step(w1, b1, w2, b2, x, labels, key=None):
    """With a key it has dropout. Only JAX and NumPy have a peer for that, which draws the same numbers."""
    (first, second), loss = training_step([(w1, b1), (w2, b2)], x, labels, key, _RATE, _DROPOUT * (key is not None))
    return *first, *second, loss


def _by_hand(w1, b1, w2, b2, x, labels, key=None):
    hidden, rows, random = np.maximum(x @ w1 + b1, 0), np.arange(len(x)), xp_keras.numpy.random
    if key is not None:
        hidden = hidden * random.bernoulli(random.fold_in(key, 0), 1 - _DROPOUT, hidden.shape) / (1 - _DROPOUT)
    logits = hidden @ w2 + b2
    logits -= logits.max(axis=1, keepdims=True)
    logits -= np.log(np.exp(logits).sum(axis=1, keepdims=True))
    error = np.exp(logits)
    error[rows, labels] -= 1
    error /= len(x)
    inner = (error @ w2.T) * (hidden > 0)
    if key is not None:
        inner /= 1 - _DROPOUT
    gradients = x.T @ inner, inner.sum(axis=0), hidden.T @ error, error.sum(axis=0)
    return *[w - _RATE * g for w, g in zip((w1, b1, w2, b2), gradients, strict=True)], -logits[rows, labels].mean()


def _descended(weights, gradients, loss):
    return *[w - _RATE * g for w, g in zip(weights, gradients, strict=True)], loss


def _on_jax():
    import jax
    import jax.numpy as jnp

    def loss(weights, x, labels, key=None):
        hidden = jax.nn.relu(x @ weights[0] + weights[1])
        if key is not None:
            stays = jax.random.bernoulli(jax.random.fold_in(key, 0), np.float32(1 - _DROPOUT), hidden.shape)
            hidden = hidden * stays / (1 - _DROPOUT)
        logits = hidden @ weights[2] + weights[3]
        return -jnp.take_along_axis(jax.nn.log_softmax(logits), labels[:, None], 1).mean()

    def step(*arrays):
        return _descended(arrays[:4], *jax.value_and_grad(loss)(arrays[:4], *arrays[4:])[::-1])

    def lstm(kernel, recurrent, bias, x, mask):
        def advance(state, row):
            return _cell(jnp, jax.nn.sigmoid, jnp.split(row[0] + state[0] @ recurrent, 4, 1), state, row[1]), None

        x, mask, zeros = x.swapaxes(0, 1), mask.T[..., None], jnp.zeros((len(x), len(recurrent)), x.dtype)
        return jax.lax.scan(advance, (zeros, zeros), (jnp.where(mask, x, 0) @ kernel + bias, mask))[0][0]

    return jax.jit(step), jax.jit(lstm)


def _cell(library, sigmoid, gates, state, is_real):
    admit, keep, candidate, emit = gates
    cell = sigmoid(keep) * state[1] + sigmoid(admit) * library.tanh(candidate)
    return library.where(is_real, sigmoid(emit) * library.tanh(cell), state[0]), library.where(is_real, cell, state[1])


def _on_torch():
    import torch
    from torch._higher_order_ops.scan import scan

    def loss(weights, x, labels):
        logits = torch.relu(x @ weights[0] + weights[1]) @ weights[2] + weights[3]
        return torch.nn.functional.cross_entropy(logits, labels.long())

    def step(*arrays):
        return _descended(arrays[:4], *torch.func.grad_and_value(loss)(arrays[:4], *arrays[4:]))

    def lstm(kernel, recurrent, bias, x, mask):
        def advance(state, row):
            return _cell(torch, torch.sigmoid, (row[0] + state[0] @ recurrent).chunk(4, 1), state, row[1]), []

        start = tuple(torch.zeros(len(x), len(recurrent)) for _ in range(2))
        x, mask = x.transpose(0, 1), mask.T[..., None]
        return scan(advance, start, (torch.where(mask, x, 0) @ kernel + bias, mask))[0][0]

    return torch.compile(step, fullgraph=True, dynamic=False), torch.compile(lstm, fullgraph=True)


def _on_tensorflow():
    import tensorflow as tf

    def step(*arrays):
        weights, (x, labels) = arrays[:4], arrays[4:]
        with tf.GradientTape() as tape:
            tape.watch(weights)
            logits = tf.nn.relu(x @ weights[0] + weights[1]) @ weights[2] + weights[3]
            loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(labels, logits))
        return _descended(weights, tape.gradient(loss, weights), loss)

    def lstm(kernel, recurrent, bias, x, mask):
        zeros = tf.zeros((x.shape[0], recurrent.shape[0]))
        x, mask = tf.transpose(x, (1, 0, 2)), tf.transpose(mask)[..., None]
        inputs = tf.where(mask, x, 0.0) @ kernel + bias

        def advance(turn, state):
            gates = tf.split(inputs[turn] + state[0] @ recurrent, 4, 1)
            return turn + 1, _cell(tf, tf.sigmoid, gates, state, mask[turn])

        return tf.while_loop(lambda turn, _: turn < x.shape[0], advance, (0, (zeros, zeros)))[1][0]

    return [tf.function(each, jit_compile=True, autograph=False) for each in (step, lstm)]


def _sequences(steps):
    rng = np.random.default_rng(0)
    arrays = [rng.normal(0, 0.1, shape).astype("float32") for shape in ((32, 256), (64, 256), 256, (32, steps, 32))]
    return *arrays, np.arange(steps) < rng.integers(steps // 2, steps + 1, (32, 1))


def _our_lstm(kernel, recurrent, bias, x, mask):
    return LSTM(kernel, recurrent, bias).transform(x, mask)


def _row(name, ours, theirs, arrays, *, waits=False, **options):
    statements = [Statement("function(*arrays)", {"function": each, "arrays": arrays}) for each in (ours, theirs)]
    results = [statement.evaluate() for statement in statements]
    if problem := disagreement(*results):
        return Row(name, problem=problem)
    statements = [each.awaited(results[0]) for each in statements] if waits else statements
    return Row(name, *race(*statements, rounds=15, budget=0.03, best=statistics.median, **options))


def compiled(backend, is_chosen):
    step, lstm = {"jax": _on_jax, "torch": _on_torch, "tensorflow": _on_tensorflow}[backend]()
    contests = {name: (_our_step, step, each) for name, each in _training_steps(with_dropout=backend == "jax").items()}
    for name, (ours, theirs, values) in (contests | {"LSTM": (_our_lstm, lstm, _sequences(_STEPS))}).items():
        if is_chosen(name):
            yield _row(name, xp_keras.jit(ours), theirs, [native(backend, x) for x in values], waits=backend == "jax")


def against_hand_written(backend, is_chosen):
    ours = _our_step if backend == "numpy" else xp_keras.jit(_our_step, backend="openvino")
    for name, arrays in _training_steps(with_dropout=True).items():
        if is_chosen(name):
            # Each library's idle threads spin for a while and would slow the other's.
            yield _row(name, ours, _by_hand, arrays, pause=0.2 * (backend != "numpy"))


def time_to_compile(backend, is_chosen):
    xp = importlib.import_module(f"xp_keras.{backend}")

    def seconds(steps):
        arrays, start = [xp.asarray(x) for x in _sequences(steps)], time.perf_counter()
        xp_keras.to_numpy(xp_keras.jit(functools.partial(_our_lstm))(*arrays))
        return time.perf_counter() - start

    if is_chosen("LSTM"):
        # The first warms the compiler up. No two have the same length, which a cache would serve.
        seconds(4)
        pairs = [(seconds(_STEPS + more), seconds(5 + more)) for more in range(3)]
        yield Row("LSTM", *map(min, zip(*pairs, strict=True)))


def _python_scan(step, carry, xs):
    ys = []
    for x in xs:
        carry, y = step(carry, x)
        ys.append(y)
    return carry, xp_keras.get_namespace(xs).stack(ys)


def _python_while(goes_on, step, carry):
    while goes_on(carry):
        carry = step(carry)
    return carry


def eager_loops(backend, is_chosen):
    xp = importlib.import_module(f"xp_keras.{backend}")
    xs = xp.asarray(_sequences(_STEPS)[3][0])
    contests = {
        "scan": (xp_keras.scan, _python_scan, [lambda h, x: (xp.tanh(h + x), h * x), xs[0], xs]),
        "while_loop": (xp_keras.while_loop, _python_while, [lambda h: h[0] < _STEPS, lambda h: h + 1, xs[0]]),
    }
    for name, contest in contests.items():
        if is_chosen(name):
            yield _row(name, *contest, waits=backend == "jax")
