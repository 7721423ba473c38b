"""What a body that runs once for many rows or steps does through a backend, a library or another thread."""

import copy
import pickle
import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.sparse

import xp_keras
from tests.support import BACKENDS
from tests.support.compare import assert_same, backend_of
from xp_keras import TracingError, cond, get_namespace, grad, jit, scan, vmap, while_loop

X = np.float32([1, 2, 3])


def library(name):
    return pytest.importorskip(name) if name in BACKENDS else pytest.skip(f"{name} is not selected")


@pytest.mark.usefixtures("without_inductor")
def test_torchs_draws_are_not_repeated():
    torch = library("torch")

    def total(x):
        return scan(lambda c, row: (c + row * torch.randn(()), None), x[0], x)[0]

    for function in (vmap(lambda row: row + torch.randn(())), jit(grad(total))):
        with pytest.raises(TracingError, match="calls torch's randn, and would repeat"):
            function(torch.ones(3))
    assert len(set(jit(vmap(lambda row, noise: row + noise))(torch.ones(3), torch.randn(3)).tolist())) == 3


@pytest.mark.usefixtures("without_inductor")
def test_a_layer_is_refused_only_if_it_draws():
    torch = library("torch")
    layers, image = torch.nn.functional, torch.ones(1, 2, 1, 1)

    def slopes(layer):
        return jit(grad(lambda x: scan(lambda c, row: (c + row * layer(image).sum(), None), x[0], x)[0]))(torch.ones(3))

    for layer in (layers.dropout2d, layers.gumbel_softmax, torch.nn.Dropout(), torch.nn.RReLU()):
        with pytest.raises(TracingError, match="would repeat the numbers"):
            slopes(layer)
    for layer in (torch.nn.Dropout(0.0), lambda x: torch.dropout(x, 0.5, False), torch.nn.RReLU().eval()):
        assert_same(slopes(layer), np.float32([3, 2, 2]))


def test_a_traced_function_hides_no_draw_and_no_assignment():
    tf = library("tensorflow")
    count, x = tf.Variable(0.0), xp_keras.tensorflow.asarray(X)
    traced = tf.function(autograph=False)
    noise, counted = traced(lambda: tf.random.normal(())), traced(lambda: count.assign_add(1.0))
    nested = traced(lambda: tf.cond(count >= 0, noise, lambda: 0.0))
    for effect, complaint in ((noise, "would repeat"), (nested, "would repeat"), (counted, "changes a tf.Variable")):
        effect()
        for run in (vmap, lambda f: jit(vmap(f))):
            with pytest.raises(TracingError, match=complaint):
                run(lambda row, effect=effect: row + effect())(x)


def test_tensorflows_draws_and_assignments_are_not_lost():
    tf = library("tensorflow")
    count, generator, x = tf.Variable(0.0), tf.random.Generator.from_seed(0), xp_keras.tensorflow.asarray(X)
    for draw in (tf.random.normal, generator.normal):
        with pytest.raises(TracingError, match="would repeat the numbers"):
            vmap(lambda row, draw=draw: row + draw(()))(x)

    def counted(x):
        count.assign_add(1.0)
        return x * count

    def running_twice(x):
        return counted(x[0]) + cond(x[0] > 0, lambda: scan(lambda c, row: (c * row, None), x[0], x)[0], lambda: x[0])

    for function in (vmap(counted), jit(grad(running_twice))):
        with pytest.raises(TracingError, match=r"change[sd] a tf\.Variable"):
            function(x)


def test_a_variable_may_be_made_on_its_first_use():
    tf, made = library("tensorflow"), {}

    def layer(row):
        if not made:
            made["weight"] = tf.Variable(tf.random.uniform((), 2, 2))
        return row * made["weight"]

    assert_same(vmap(layer)(xp_keras.tensorflow.asarray(X)), 2 * X)
    with pytest.raises(TracingError, match="would repeat the numbers"):
        vmap(lambda row: row * tf.random.normal(()) * tf.Variable(1.0))(xp_keras.tensorflow.asarray(X))


@pytest.mark.parametrize("draw", [lambda: random.Random().random(), lambda: scipy.sparse.random(1, 1, 1.0).data.item()])
def test_an_unseeded_draw_is_refused(draw):
    with pytest.raises(TracingError, match="would repeat the numbers"):
        vmap(lambda row: row + draw())(X)


def test_a_flag_for_the_first_step_is_refused(looping_xp):
    state = {"seen": None}

    def step(carry, row):
        is_first, state["seen"] = state["seen"] is None, True
        return carry, row * (not is_first)

    with pytest.raises(TracingError, match=r"changes state\['seen'\]"):
        jit(lambda x: scan(step, x[0], x))(looping_xp.asarray(X))


def test_a_condition_has_its_own_copy_of_the_carry(xp, run):
    def counting(state):
        state["n"] += 1
        state["x"] += 1
        return state["n"] < 4

    def step(state):
        return {"n": state["n"] + 1, "x": state["x"] * 2}

    assert_same(run(lambda x: while_loop(counting, step, {"n": 0, "x": x})["x"], xp.asarray(X)), 8 * X)


@pytest.mark.skip_backend("jax", "torch", reason="they refuse any step in another thread")
def test_a_check_in_another_thread_is_not_lost(xp):
    def pick(x, i):
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(get_namespace(x, i).take, x, i).result()

    x, places = xp.asarray(X), xp.asarray(np.int32([[7]]))
    with pytest.raises(TracingError, match="from another thread"):
        vmap(pick, (None, 0))(x, places)
    if backend_of(xp) == "openvino":
        with pytest.raises(TracingError, match="from another thread"):
            jit(pick)(x, places[0])


def test_a_shallow_copy_does_not_lose_a_gradient():
    torch = library("torch")
    with pytest.raises(TracingError, match="would lose the gradient"):
        grad(lambda x: copy.copy(x)[0] * x[1])(torch.ones(2))


def test_a_pickle_does_not_lose_a_gradient(wrapping_xp):
    with pytest.raises(TracingError, match="would lose"):
        grad(lambda x: pickle.loads(pickle.dumps(x))[0] * x[1])(wrapping_xp.asarray(X))
