"""An index out of range raises the plain call's error through every transformation, and the next call works."""

import numpy as np
import pytest

import xp_keras
from tests.support import BACKENDS
from tests.support.compare import assert_same, backend_of, host
from xp_keras import cond, get_namespace, grad, jit, scan, vmap, while_loop

X = np.float32([1, 2, 3])


def _at(x, i):
    return get_namespace(x, i).take(x, i)


def _rows(i):
    return get_namespace(i).stack([i * 0, i])


_PROGRAMS = {
    "alone": _at,
    "grad": lambda x, i: grad(lambda x: _at(x, i) ** 2 / 2)(x)[1],
    "vmap": lambda x, i: vmap(_at, (None, 0))(x, _rows(i))[1],
    "scan": lambda x, i: scan(lambda c, i: (_at(x, i), None), x[0], _rows(i)[::1])[0],
    "body": lambda x, i: while_loop(lambda c: c < 2, lambda c: _at(x, i), x[0]),
    "condition": lambda x, i: while_loop(lambda c: c < _at(x, i), lambda c: c + 1, x[0]),
    "cond": lambda x, i: cond(x[0] > 0, lambda: _at(x, i), lambda: x[0]),
    "grad(scan)": lambda x, i: grad(lambda x: _PROGRAMS["scan"](x, i) ** 2 / 2)(x)[1],
    "vmap(while_loop)": lambda x, i: vmap(_PROGRAMS["condition"], (None, 0))(x, _rows(i))[1],
    "a loop that would not end": lambda x, i: while_loop(lambda c: c != 2, lambda c: c, _at(x, i)),
}


@pytest.mark.parametrize("name", _PROGRAMS)
def test_the_plain_error_is_raised(xp, run, name):
    x, f = xp.asarray(X), _PROGRAMS[name]
    with pytest.raises(IndexError, match=rf"(?i)^take\(\) on {backend_of(xp)}: index 7 is out of bounds"):
        run(f, x, xp.asarray(np.int32(7)))
    assert_same(run(f, x, xp.asarray(np.int32(1))), X[1])


def test_a_step_that_does_not_run_raises_nothing(xp, run):
    def f(x, i):
        guarded = vmap(lambda i: cond(i < 3, lambda: _at(x, i), lambda: x[2]))(_rows(i))
        return guarded[1] + while_loop(lambda c: (i < 3) & (c < 9), lambda c: c + _at(x, i), x[0])

    assert_same(run(f, xp.asarray(X), xp.asarray(np.int32(3))), np.float32(4))


def test_a_function_may_catch_it(compiling_xp):
    @jit
    def f(x, i):
        try:
            return _at(x, i)
        except IndexError:
            return -x[0]

    assert [f(compiling_xp.asarray(X), compiling_xp.asarray(np.int32(i))).item() for i in (1, 3, 2)] == [2, -1, 3]


def test_the_writes_before_it_happen_once(compiling_xp):
    def f(x, i):
        x += 1
        return _at(x, i)

    x = compiling_xp.asarray(X.copy())
    x = xp_keras.wrap(x) if backend_of(compiling_xp) == "jax" else x
    with pytest.raises(IndexError):
        jit(f)(x, compiling_xp.asarray(np.int32(3)))
    assert host(x).tolist() == [2, 3, 4]


@pytest.mark.skipif("tensorflow" not in BACKENDS, reason="it is about TensorFlow")
def test_an_assignment_to_a_variable_before_it_happens_once():
    import tensorflow as tf

    count = tf.Variable(0.0)
    with pytest.raises(IndexError):
        jit(lambda x, i: (count.assign_add(1.0), _at(x, i))[1])(tf.constant(X), tf.constant(3))
    assert count.numpy() == 1


def test_a_known_bad_index_raises_only_where_the_plain_call_reaches_it(xp):
    table, bad = xp.asarray([1.0, 2.0]), xp.asarray([7])

    def choose(x):
        return xp_keras.cond(x > 0, lambda: xp.take(table, bad)[0] * x, lambda: -x)

    assert host(xp_keras.vmap(choose)(xp.asarray([-1.0, -2.0]))).tolist() == [1, 2]
    with pytest.raises(IndexError, match="index 7"):
        xp_keras.vmap(choose)(xp.asarray([-1.0, 2.0]))
    _, ys = xp_keras.scan(lambda carry, x: (carry, xp.take(table, bad) * x), table, table[:0])
    assert ys.shape == (0, 1)


@pytest.mark.usefixtures("without_inductor")
def test_nor_does_it_in_a_compiled_loop_that_takes_no_step(xp):
    @jit
    def add_up(x, steps):
        xp = get_namespace(x)
        return xp_keras.fori_loop(0, steps, lambda i, total: total + xp.take(x, xp.asarray([7])), x[:1])

    assert host(add_up(xp.asarray(X), xp.asarray(0, dtype=xp.int32))).tolist() == [1]
    with pytest.raises(IndexError, match="index 7"):
        add_up(xp.asarray(X), xp.asarray(1, dtype=xp.int32))
