"""Loops that write to an array under our own `grad`: their gradients, and their memory."""

import tracemalloc

import numpy as np
import pytest

import xp_keras
import xp_keras.numpy
from tests.support.compare import host
from xp_keras import cond, grad, scan, value_and_grad, vmap


def rows(xp, x):
    y = xp.zeros_like(x)
    for i in range(1, len(x)):
        y[i] = xp.tanh(y[i - 1]) * x[i - 1] + x[i]
    return y


def rows_in_place_from_the_end(xp, x):
    y = x * 1
    for i in reversed(range(len(x) - 1)):
        y[i] += xp.sin(y[i + 1])
        y[i, 0] = 2.0
    return y


def columns(xp, x):
    y = xp.zeros(x.shape[::-1], dtype=x.dtype)
    for i in range(1, len(x)):
        y[:, i] = xp.sin(y[:, i - 1]) + x[i]
    return y


def elements(xp, x):
    y = x * 1
    for i in range(1, len(x)):
        y[i, 1] = xp.sin(y[i - 1, 1]) * y[i, 0] + x[i, 2]
    return y


def windows(xp, x):
    y = x * 1
    for i in range(2, len(x) - 1):
        y[i : i + 2, 1:] = xp.sin(y[i - 2 : i, :-1]) * x[i - 1 : i + 1, 1:]
    return y


def without_assignment(xp, x):
    y = x
    for i in range(1, len(x)):
        y = xp.at(y)[i].set(xp.sin(y[i - 1]) + x[i])
    return y


def earlier_values(xp, x):
    versions = [x]
    for i in range(6):
        versions.append(xp.at(versions[-1])[i % 4].set(xp.sin(versions[-1][i + 1])))
    branch = xp.at(versions[2])[1:3].multiply(x[5])
    return versions[4] * branch + versions[1][0] + versions[-1][::2].sum(0) + versions[3][:0].sum()


def through_views(xp, x):
    y = x * 1
    row, turned = y[3], y.T
    y[3] = xp.sin(y[2])
    turned[1, 5] = row[0] * row[1]
    y[7, ::2] = y[5, 1]
    y[:, 0] = y[:, 1] * y[:, 2]
    y[8] = y[0] * row
    return y


def read_by_bodies(xp, x):
    y = x * 1
    y[1] = xp.sin(y[0])
    total = vmap(lambda scale: scan(lambda c, row: (c * y[1] + row * y.sum(), None), y[2] * scale, x[:3])[0])(x[0])
    y[4] = total[0] * 0.01
    return vmap(lambda t: cond(t > 0, lambda: xp.at(y)[5].set(y[4] * t), lambda: y * t))(x[0]).sum(0)


LOOPS = [rows, rows_in_place_from_the_end, columns, elements, windows, without_assignment]
X, STEP = np.random.default_rng(0).normal(size=(2, 17, 3))


def loss_of(program):
    def loss(x):
        xp = xp_keras.get_namespace(x)
        return xp.sum(xp.sin(program(xp, x)))

    return loss


def difference(f, x):
    return (f(x + 1e-6 * STEP) - f(x - 1e-6 * STEP)) / 2e-6


@pytest.mark.parametrize("program", [*LOOPS, earlier_values, through_views, read_by_bodies])
def test_derivatives_match_differences(program):
    loss = loss_of(program)
    value, slopes = value_and_grad(loss)(X)
    assert value == pytest.approx(loss(X))
    assert np.vdot(slopes, STEP) == pytest.approx(difference(loss, X), rel=1e-6)
    np.testing.assert_allclose(vmap(grad(loss))(np.stack([STEP, X]))[1], slopes)
    second = grad(lambda x: (grad(loss)(x) * STEP).sum())(X)
    np.testing.assert_allclose(second, difference(grad(loss), X), rtol=1e-5, atol=1e-6)


def test_a_recorded_loop_of_writes_has_the_same_gradient():
    xp = pytest.importorskip("xp_keras.openvino")
    got = xp_keras.jit(grad(loss_of(windows)))(xp.asarray(X, dtype=xp.float32))
    assert np.vdot(host(got), STEP) == pytest.approx(difference(loss_of(windows), X), rel=1e-4)


def test_a_written_row_keeps_the_values_that_it_had():
    buffer = np.zeros(3)

    def loss(x):
        y = x * 1
        for i in range(4):
            buffer[:] = i
            y[i] = buffer
        return (y * x).sum()

    np.testing.assert_allclose(grad(loss)(X)[:4, 0], [0, 1, 2, 3])


def peak_memory(f, x):
    tracemalloc.start()
    try:
        f(x)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("program", LOOPS)
@pytest.mark.sampled(one_in=2)
def test_memory_grows_with_the_rows(program):
    slopes = grad(loss_of(program))
    slopes(X)
    few, many = (peak_memory(slopes, np.ones((count, 500))) for count in (20, 200))
    assert many < 15 * few


def test_the_tape_keeps_no_value_that_no_rule_reads():
    def loss(x):
        for _ in range(50):
            x = (x * 0.5 + 1).T / 3
        return x.sum()

    x = np.ones((300, 300))
    assert peak_memory(grad(loss), x) < 10 * x.nbytes
