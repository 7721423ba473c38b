"""`jvp`, `vjp`, the Jacobians and `hessian`."""

import asyncio
import math
import operator
import threading

import numpy as np
import pytest

import xp_keras
from tests.support import BACKENDS
from tests.support.compare import assert_same, backend_of, host
from tests.support.exporting import each_exporter, exported
from xp_keras import get_namespace, grad, hessian, jacfwd, jacrev, jvp, vjp, vmap

X, T = np.float32([0.5, -1, 2]), np.float32([1, 2, -3])
A = np.float32([[1, 2, 0], [0, -1, 3]])


def _layer(p):
    xp = get_namespace(p["x"])
    return {"y": xp.sin(xp.asarray(A) @ p["x"]) * p["scale"], "count": xp.count_nonzero(p["x"])}


def _floats(p):
    return _layer(p)["y"]


_SLOPES = np.cos(A @ X)[:, None] * A * 2


def test_jvp_and_vjp_go_through_containers_and_pass_over_integers(xp, run):
    def both(p, t, ct):
        value, slope = jvp(_layer, (p,), ({"scale": 0.0, "x": t},))
        again, pull_back = vjp(_layer, p)
        return value, slope, again, pull_back({"y": ct, "count": None})

    p = {"x": xp.asarray(X), "scale": xp.asarray(np.float32(2))}
    value, slope, again, (found,) = run(both, p, xp.asarray(T), xp.asarray(T[:2]))
    assert (int(value["count"]), int(slope["count"]), int(again["count"])) == (3, 0, 3)
    assert_same(slope["y"], _SLOPES @ T, scale=1.0)
    assert_same(found["x"], T[:2] @ _SLOPES, scale=1.0)
    assert_same(found["scale"], T[:2] @ np.sin(A @ X), scale=1.0)


@pytest.mark.parametrize("jacobian", [jacfwd, jacrev])
def test_a_jacobian_has_the_results_axes_and_tree_first(xp, jacobian):
    p = {"x": xp.asarray(X), "scale": 2.0}
    (first, second), aux = jacobian(lambda p: ((_floats(p), p["x"][None] * 3), "seen"), has_aux=True)(p)
    assert aux == "seen"
    assert_same(first["x"], _SLOPES, scale=1.0)
    assert_same(first["scale"], np.sin(A @ X))
    assert_same(second["x"], 3 * np.eye(3, dtype="float32")[None])
    assert_same(second["scale"], np.zeros((1, 3), "float32"))


def test_hessian_by_two_arguments(xp, run):
    (xx, xs), (sx, ss) = run(hessian(lambda x, s: (x**3).sum() * s * s, (0, 1)), xp.asarray(X), xp.asarray(X[2]))
    for got, want in zip((xx, xs, sx, ss), (np.diag(24 * X), 12 * X**2, 12 * X**2, 2 * (X**3).sum()), strict=True):
        assert_same(got, want)


@pytest.mark.sampled("jax", "tensorflow", "openvino", one_in=4)
@pytest.mark.parametrize("second", [jacfwd, jacrev])
@pytest.mark.parametrize("first", [jacfwd, jacrev])
def test_the_modes_nest_in_any_order_and_keep_their_levels_apart(xp, first, second):
    x = xp.asarray(X)
    assert_same(first(second(lambda x: get_namespace(x).sum(x**4)))(x), np.diag(12 * X**2))
    assert_same(first(lambda x: x * second(lambda y: x[0] + y)(x[1]))(x), np.eye(3, dtype="float32"))


def test_a_pullback_serves_again_also_mapped_and_differentiated(xp):
    x = xp.asarray(X.copy())
    y, pull_back = vjp(lambda x: get_namespace(x).exp(x), x)
    if backend_of(xp) != "jax":
        x[0] = y[1] = 7
    for _ in range(2):
        assert_same(pull_back(xp.asarray(T))[0], np.exp(X) * T)
    assert_same(vmap(pull_back)(xp.eye(3, dtype=xp.float32))[0], np.diag(np.exp(X)))
    assert_same(grad(lambda ct: pull_back(ct)[0].sum())(xp.asarray(T)), np.exp(X))
    assert_same(jvp(pull_back, (xp.asarray(X),), (xp.asarray(T),))[1][0], np.exp(X) * T)


def test_writes_have_derivatives_in_both_modes(xp):
    def written(x):
        y = get_namespace(x := xp_keras.wrap(x)).exp(x)
        y[0] = y[1] * y[2]
        return y

    want = np.diag(np.exp(X))
    want[0] = np.exp(X[1] + X[2]) * np.float32([0, 1, 1])
    assert_same(jacfwd(written)(xp.asarray(X)), want)
    assert_same(jacrev(written)(xp.asarray(X)), want)
    assert_same(vjp(written, xp.asarray(X))[1](xp.asarray(T))[0], T @ want)


@pytest.mark.parametrize("jacobian", [jacfwd, jacrev])
def test_complex_jacobians_are_holomorphic_on_request(xp, jacobian):
    z = np.complex64([1 + 2j, -1j])
    assert_same(jacobian(lambda z: z * z, holomorphic=True)(xp.asarray(z)), np.diag(2 * z))
    with pytest.raises(TypeError, match="holomorphic=True"):
        jacobian(lambda z: z * z)(xp.asarray(z))


@pytest.mark.sampled("jax", "tensorflow", "openvino", one_in=8)
@pytest.mark.parametrize("name", "cholesky inv det slogdet eigh eigvalsh eigvals svd svdvals qr lu_factor pinv".split())
@pytest.mark.deep("jax")
def test_the_modes_agree_on_decompositions(xp, name):
    def f(a):
        own = get_namespace(a)
        parts = xp_keras.tree.leaves(getattr(own.linalg, name)(a @ a.T + own.eye(3, dtype=a.dtype)))
        return own.concat([own.ravel(own.abs(x) ** 2) for x in parts if not own.isdtype(x.dtype, "integral")])

    a = xp.asarray(np.array([[1.0, 2], [0.5, -1], [3, 0.25]]))
    np.testing.assert_allclose(host(jacfwd(f)(a)), host(jacrev(f)(a)), atol=1e-9)


def test_empty_arguments_and_results(xp):
    empty = xp.zeros(0, dtype=xp.float32)
    for jacobian in (jacfwd, jacrev):
        assert jacobian(lambda x: x.sum() + xp.asarray(X))(empty).shape == (3, 0)
        assert jacobian(lambda x: x[:0])(xp.asarray(X)).shape == (0, 3)


@pytest.mark.parametrize(
    ("tangent", "message"),
    [
        ({"x": T[:2]}, r"\['x'\] is float32 of shape \(2,\) where .*\['x'\] is float32 of shape \(3,\)"),
        ({"x": T.astype("float16")}, "is float16"),
        ({"y": T}, "a dict of 'y' where .* a dict of 'x'"),
        ({"x": 1.0}, r"shape \(\)"),
    ],
)
def test_a_tangent_that_does_not_match_is_refused(xp, tangent, message):
    p = {"x": xp.asarray(X)}
    with pytest.raises(TypeError, match=rf"jvp\(\) on .*{message}"):
        jvp(lambda p: p, (p,), (tangent,))
    with pytest.raises(TypeError, match=rf"vjp\(\) on .*{message}"):
        vjp(lambda p: p, p)[1](tangent)


def test_forward_mode_loses_no_tangent_in_silence(xp):
    x, found = xp.asarray(X), []
    with pytest.raises(xp_keras.TracingError, match="lose the gradient"):
        jvp(lambda x: math.exp(x[0]) * x[1], (x,), (x,))

    def in_a_thread(x):
        worker = threading.Thread(target=lambda: found.append(_attempted(lambda: x * x)))
        worker.start()
        worker.join()
        return found[0]

    slope = _attempted(lambda: jvp(in_a_thread, (x,), (x,))[1])
    assert (
        isinstance(found[0], Exception) or isinstance(slope, Exception) or host(slope).tolist() == (2 * X**2).tolist()
    )


def _summed(f):
    return lambda x: xp_keras.get_namespace(x).sum(f(x))


#: Each is the slope of an elementwise function.
_WAYS_TO_A_SLOPE = {
    "jvp": lambda f, x: jvp(f, (x,), (x * 0 + 1,))[1],
    "jacfwd": lambda f, x: jacfwd(_summed(f))(x),
    "hessian": lambda f, x: hessian(_summed(f))(x) @ x,
    "jvp(grad)": lambda f, x: jvp(grad(_summed(f)), (x,), (x,))[1],
    "vmap(grad)": lambda f, x: vmap(lambda w: grad(lambda x: w * _summed(f)(x))(x))(x * 0 + 1)[0],
    "jvp(after grad)": lambda f, x: jvp(lambda x: f(grad(_summed(lambda y: y * y / 2))(x)), (x,), (x * 0 + 1,))[1],
    "jvp(after vmap)": lambda f, x: jvp(lambda x: f(vmap(lambda y: y + 0)(x)), (x,), (x * 0 + 1,))[1],
}


@pytest.mark.parametrize("way", _WAYS_TO_A_SLOPE)
def test_a_thread_of_a_library_is_followed_on_torch(way):
    torch = pytest.importorskip("torch")

    def squared(x):
        return asyncio.run(asyncio.to_thread(operator.mul, x, x))

    assert _WAYS_TO_A_SLOPE[way](squared, torch.asarray(X)).tolist() == (2 * X).tolist()


def test_torchs_own_function_in_a_thread_is_refused_in_forward_mode():
    torch = pytest.importorskip("torch")
    x = torch.asarray(X)
    with pytest.raises(xp_keras.TracingError, match="another thread"):
        jvp(lambda x: asyncio.run(asyncio.to_thread(torch.nn.functional.silu, x)), (x,), (x,))


def _attempted(run):
    try:
        return run()
    except Exception as failure:  # JAX's and torch's own errors, in the worker, are loud too.
        return failure


@pytest.mark.skipif("torch" not in BACKENDS, reason="torch is left out")
def test_the_leaf_of_an_inner_grad_leaves_no_history_on_torch():
    import torch

    x = torch.asarray(X)
    slope = xp_keras.grad(lambda x: xp_keras.grad(lambda y: (x * x * y * y).sum())(torch.ones(3)).sum())(x)
    assert not slope.requires_grad
    assert_same(slope, 4 * X)


@pytest.mark.skipif("torch" not in BACKENDS, reason="torch is left out")
def test_the_tangent_of_a_constant_is_zero_in_a_compiled_second_derivative_on_torch():
    xp = xp_keras.torch

    def slope(f):
        return lambda x, t: jvp(lambda x: f(x, t), (x,), (t,))[1]

    def f(x, t):
        y = xp.log(x) * t
        y[1] = x[1] ** 2
        return y * t

    got = xp_keras.jit(slope(slope(f)))(xp.asarray([0.0, 1.0, 2.0]), xp.asarray(T))
    assert_same(got, np.float32([-np.inf, 16, -81 / 4]))


@pytest.mark.skipif("torch" not in BACKENDS, reason="torch is left out")
def test_torchs_own_functions_and_modules_serve():
    import torch

    layer, x = torch.nn.Linear(3, 2), torch.asarray(X)
    for jacobian in (jacfwd, jacrev):
        torch.testing.assert_close(jacobian(layer)(x), layer.weight)
    torch.testing.assert_close(
        hessian(lambda x: torch.logsumexp(x, 0))(x), torch.func.hessian(lambda x: x.logsumexp(0))(x)
    )


@each_exporter
@pytest.mark.parametrize("jacobian", [jacfwd, jacrev])
def test_a_model_gives_a_jacobian_along_a_dynamic_axis(exporter, jacobian):
    model = exported(exporter, lambda x: jacobian(lambda x: x * x.sum())(x), X, dynamic_batch=True)
    x = np.arange(5, dtype="float32")
    assert_same(model(x)[0], x[:, None] + 10 * np.eye(5, dtype="float32"))


def test_a_hessian_for_each_row(xp):
    got = vmap(hessian(lambda x: (x**3).sum()))(xp.asarray(A))
    assert_same(got, np.stack([np.diag(6 * row) for row in A]))
