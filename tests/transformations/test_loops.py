"""`fori_loop`, `associative_scan`, and the gradient of a compiled `while_loop`."""

import itertools

import numpy as np
import pytest

import xp_keras
from tests.compiling.differentiation import DIFFERENTIATING, derivatives
from tests.support.compare import assert_same, host
from tests.support.exporting import each_exporter, exported
from xp_keras import associative_scan, fori_loop, get_namespace, grad, jit, scan, vmap, while_loop

X = np.float32([0.5, -1, 2, 3, 0.25])


@pytest.mark.parametrize(("lower", "upper"), [(1, 4), (2, 2), (3, 1)])
def test_fori_loop_with_fixed_and_traced_bounds(xp, run, lower, upper):
    def both(x, bound):
        x = xp_keras.wrap(x)
        return [fori_loop(lower, end, lambda i, total: total * 2 + x[i] * i, x[0]) for end in (upper, bound)]

    want = X[0]
    for i in range(lower, upper):
        want = want * 2 + X[i] * i
    for got in run(both, xp.asarray(X), xp.asarray(np.int32(upper))):
        assert_same(got, want)


def test_fori_loop_refuses_other_bounds_and_a_value_that_changes_its_type(xp):
    with pytest.raises(TypeError, match=r"fori_loop\(\).*upper must be one integer"):
        fori_loop(0, 2.5, lambda i, x: x, xp.asarray(X))
    with pytest.raises(TypeError, match=r"fori_loop\(\).*starts as float32 of shape \(5,\)"):
        fori_loop(0, 2, lambda i, x: x[1:], xp.asarray(X))


def _affine(first, second):
    return {"a": first["a"] * second["a"], "b": first["b"] * second["a"] + second["b"]}


def _one_by_one(x, reverse=False):
    maps = [{"a": np.cos(each), "b": each} for each in (x[::-1] if reverse else x)]
    found = np.float32([each["b"] for each in itertools.accumulate(maps, _affine)]).reshape(x.shape)
    return found[::-1] if reverse else found


def _recurrence(x, **options):
    return associative_scan(_affine, {"a": get_namespace(x).cos(x), "b": x}, **options)["b"]


@pytest.mark.sampled("jax", "tensorflow", "openvino", one_in=4)
@pytest.mark.parametrize("reverse", [False, True])
@pytest.mark.parametrize("length", [0, 1, 2, 7, 12])
def test_associative_scan_is_the_running_result(xp, length, reverse):
    x = np.sin(np.arange(2 * length, dtype="float32")).reshape(length, 2)
    assert_same(_recurrence(xp.asarray(x.T), reverse=reverse, axis=-1), _one_by_one(x, reverse).T, scale=1.0)


@each_exporter
def test_associative_scan_along_a_dynamic_axis(exporter):
    model = exported(exporter, _recurrence, X, dynamic_batch=True)
    for length in (1, 2, 11):
        x = np.sin(np.arange(length, dtype="float32") + 1)
        assert_same(model(x)[0], _one_by_one(x), scale=1.0)


def test_associative_scan_refuses_unequal_lengths_and_other_types(xp):
    x = xp.asarray(X)
    with pytest.raises(ValueError, match="equally long"):
        associative_scan(lambda a, b: a, (x, x[1:]))
    with pytest.raises(TypeError, match="must keep the structure"):
        associative_scan(lambda a, b: a > b, x)


def _step(h, w, i):
    xp = get_namespace(h)
    return h + xp.sin(h * w + xp.astype(i, h.dtype)) / 50


def _until(w, count):
    start = count * 0, w * w
    return while_loop(lambda now: now[0] < count, lambda now: (now[0] + 1, _step(now[1], w, now[0])), start)[1].sum()


def _in_python(w, count):
    return (
        scan(lambda h, i: (_step(h, w, np.asarray(i)), None), w * w, np.arange(count))[0].sum()
        if count
        else (w * w).sum()
    )


_COUNTS = (0, 1, 2, 9, 64, 333)


def test_one_compiled_gradient_serves_any_number_of_steps(compiling_xp):
    compiled = jit(grad(_until))
    for count in _COUNTS:
        got = compiled(compiling_xp.asarray(X), compiling_xp.asarray(np.int32(count)))
        assert_same(got, grad(_in_python)(X, count), scale=1.0, slack=20)


@each_exporter
@pytest.mark.deep("openvino")
def test_so_does_a_model_with_a_dynamic_axis(exporter):
    model = exported(
        exporter, lambda w, count: grad(_until)(w, count), X[:3], np.int32(3), dynamic_axes={"w": {0: "n"}}
    )
    for count in _COUNTS:
        assert_same(model(X, np.int32(count))[0], grad(_in_python)(X, count), scale=1.0, slack=20)


def test_rows_that_take_different_numbers_of_steps():
    got = vmap(grad(_until), (None, 0))(X, np.int32(_COUNTS[:5]))
    assert_same(got, np.stack([grad(_in_python)(X, count) for count in _COUNTS[:5]]), scale=1.0, slack=20)


@pytest.mark.parametrize("slots", [4, 7])
def test_the_checkpoints_suffice_for_the_greatest_count(monkeypatch, slots):
    monkeypatch.setattr("xp_keras._derivatives.control._SLOTS", slots)
    count = 2 ** (slots - 1) - 1
    assert_same(vmap(grad(_until), (None, 0))(X, np.int32([count]))[0], grad(_in_python)(X, count), scale=1.0, slack=20)


def _three_kinds(xp, w):
    w = xp.asarray(w)
    count = xp.astype(xp.count_nonzero(w > 0), xp.int32)
    scanned = scan(lambda h, x: (xp_keras.cond(x > 0, lambda: xp.sin(h * x), lambda: h * w), h), w, w)
    return _until(w, count) + scanned[0].sum() + (scanned[1] ** 2).sum()


@pytest.mark.parametrize("backend", DIFFERENTIATING)
@pytest.mark.filterwarnings("error:jit")
def test_a_backends_own_gradient_follows_compiled_loops_from_outside(backend, without_inductor):
    want = grad(lambda w: _three_kinds(get_namespace(w), w))(X)
    assert_same(derivatives(backend, _three_kinds, X, compiled=True)[0], host(want), scale=1.0, slack=20)


def test_the_gradient_of_a_compiled_call_whose_loop_counts_in_python(compiling_xp):
    def power(x):
        return while_loop(lambda now: now[0] < 3, lambda now: (now[0] + 1, now[1] * x), (0, x))[1]

    assert grad(jit(power))(compiling_xp.asarray(np.float32(2))).item() == 32
