"""`custom_jvp` and `custom_vjp`. The rules here differ from the true derivatives, so that their use shows."""

import functools
import pickle

import cloudpickle
import numpy as np
import pytest
import scipy.special

import xp_keras
from tests.compiling.differentiation import derivatives, each_backend
from tests.support import BACKENDS
from tests.support.compare import assert_same, host
from xp_keras import custom_jvp, custom_vjp, get_namespace, grad, hessian, jacfwd, jacrev, jit, vmap

X = np.float32([0.25, -1.5, 2])


@custom_jvp
def rounded_forward(x):
    return get_namespace(x).round(x)


rounded_forward.defjvps(lambda t, y, x: t * x**3)


@custom_vjp
def rounded_back(x):
    return get_namespace(x).round(x)


rounded_back.defvjp(lambda x: (rounded_back(x), {"cube": x**3, "name": "kept"}), lambda saved, g: (g * saved["cube"],))
each_kind = pytest.mark.parametrize("rounded", [rounded_forward, rounded_back], ids=["jvp", "vjp"])


@each_kind
@each_backend
def test_every_machinery_follows_the_rule_to_the_third_order(backend, rounded):
    for got, want in zip(derivatives(backend, lambda xp, x: rounded(x), X, 3), (X**3, 3 * X**2, 6 * X), strict=True):
        assert_same(got, want)


@each_kind
@pytest.mark.sampled("jax", "tensorflow", "openvino", one_in=2)
def test_both_modes_follow_the_rule_also_mapped(xp, run, rounded):
    def all_ways(x):
        mapped = grad(lambda x: vmap(rounded)(x).sum())(x), vmap(grad(rounded))(x)
        second = hessian(lambda x: rounded(x).sum())(x), jacfwd(jacfwd(lambda x: rounded(x).sum()))(x)
        return rounded(x), mapped, (jacfwd(rounded)(x), jacrev(rounded)(x)), second

    value, mapped, first, second = run(all_ways, xp.asarray(X))
    assert_same(value, np.round(X))
    for pair, want in (mapped, X**3), (first, np.diag(X**3)), (second, np.diag(3 * X**2)):
        for got in pair:
            assert_same(got, want)


@each_kind
@pytest.mark.parametrize("backend", [name for name in ("jax", "torch", "tensorflow") if name in BACKENDS])
def test_the_rule_holds_from_outside_a_compiled_call(backend, rounded, without_inductor):
    assert_same(derivatives(backend, lambda xp, x: rounded(x), X, compiled=True)[0], X**3)


def test_containers_numbers_integers_and_arguments_without_derivatives(xp, run):
    @functools.partial(custom_vjp, nondiff_argnames=["bound"])
    def clipped(p, bound, factor=2.0):
        return {"y": p["x"] * factor, "count": p["count"]}

    clipped.defvjp(
        lambda p, bound, factor: (clipped(p, bound, factor), factor),
        lambda bound, factor, g: (
            {"count": None, "x": get_namespace(g["y"]).clip(g["y"] * factor, -bound, bound)},
            None,
        ),
    )

    def loss(x, count, bound):
        found = clipped({"x": x, "count": count}, bound=bound)
        return (found["y"] * get_namespace(x).stop_gradient(x[found["count"]])).sum()

    got = run(grad(loss), xp.asarray(X), xp.asarray(np.int32([0, 1, 1])), xp.asarray(np.float32(1)))
    assert_same(got, np.float32([0.5, -1, -1]))


def test_on_numpy_a_rule_may_call_any_library():
    bessel = custom_jvp(lambda x: scipy.special.j0(x))
    bessel.defjvps(lambda t, y, x: -t * scipy.special.j1(x))
    assert_same(grad(lambda x: bessel(x).sum())(X), -scipy.special.j1(X))


def test_the_rule_of_complex_arrays_is_not_conjugated(xp):
    z, square = np.complex64([1 + 2j, -1j]), custom_vjp(lambda z: z * z)
    square.defvjp(lambda z: (z * z, z), lambda z, g: (2 * z * g,))
    got, want = (grad(lambda z, f=f: (f(z) * (1 + 3j)).real.sum())(xp.asarray(z)) for f in (square, square.fun))
    assert_same(got, host(want))


@pytest.mark.parametrize(
    ("bwd", "message"),
    [
        (lambda _, g: g, "must return a tuple"),
        (lambda _, g: (g, g), "a tuple of 2 where args is a tuple of 1"),
        (lambda _, g: (g[:2],), r"bwd\[0\] is float32 of shape \(2,\)"),
    ],
)
def test_a_backward_rule_of_the_wrong_structure_is_refused(xp, bwd, message):
    f = custom_vjp(lambda x: x * 2)
    f.defvjp(lambda x: (x * 2, None), bwd)
    with pytest.raises(TypeError, match=rf"custom_vjp\(\) on .*{message}"):
        grad(lambda x: f(x).sum())(xp.asarray(X))


@pytest.mark.parametrize("how", [jacfwd, jacrev])
@pytest.mark.parametrize(
    ("rule", "message"),
    [(lambda x, t: t[0], "must return a pair"), (lambda x, t: (x[0], [t[0]]), "tangent is a list of 1")],
)
def test_a_forward_rule_of_the_wrong_structure_is_refused(xp, how, rule, message):
    f = custom_jvp(lambda x: x * 2)
    f.defjvp(rule)
    with pytest.raises(TypeError, match=rf"custom_jvp\(\) on .*{message}"):
        how(f)(xp.asarray(X))


@pytest.mark.parametrize("how", [grad, jacfwd])
@pytest.mark.parametrize("is_in_the_rule", [False, True])
def test_closing_over_what_is_differentiated_is_refused(xp, how, is_in_the_rule):
    def outer(weights):
        f = custom_jvp((lambda x: x) if is_in_the_rule else (lambda x: x * weights))
        f.defjvps((lambda t, y, x: t * weights) if is_in_the_rule else (lambda t, y, x: t))
        return f(weights * 2).sum()

    with pytest.raises(TypeError, match=r"closes over weights.*Pass it as an argument"):
        how(outer)(xp.asarray(X))


def test_a_rule_never_reads_a_variable_that_has_changed_since_the_call(xp):
    def chain(x):
        for factor in (2.0, 3.0):
            f = custom_jvp(lambda x: x)
            f.defjvps(lambda t, y, x: t * factor)  # noqa: B023 - the hazard itself
            x = f(x)
        return x.sum()

    if xp.__name__.endswith("jax"):
        assert host(grad(chain)(xp.asarray(X))).tolist() == [6] * 3
    else:
        with pytest.raises(xp_keras.TracingError, match="has changed between the call and its derivative"):
            grad(chain)(xp.asarray(X))


def test_jit_sees_a_change_in_the_closure_of_a_rule(compiling_xp):
    factor, f = 2.0, custom_jvp(lambda x: x)
    f.defjvps(lambda t, y, x: t * factor)
    compiled, x = jit(grad(lambda x: f(x).sum())), compiling_xp.asarray(X)
    assert host(compiled(x)).tolist() == [2] * 3
    factor = 5.0
    assert host(compiled(x)).tolist() == [5] * 3


@each_kind
def test_they_pickle(rounded):
    assert pickle.loads(pickle.dumps(rounded)) is rounded
    local = custom_jvp(lambda x: x)
    local.defjvps(lambda t, y, x: t * 3)
    assert grad(cloudpickle.loads(cloudpickle.dumps(local)))(1.0) == 3


@pytest.mark.sampled("tensorflow", "openvino")
def test_a_generator_among_the_arguments_advances_and_the_rule_sees_its_draw(xp, run):
    noisy, twin = custom_jvp(lambda x, rng: x * rng.random()), xp_keras.numpy.random.default_rng(0)
    noisy.defjvp(lambda primals, tangents: (lambda u: (primals[0] * u, tangents[0] * u))(primals[1].random()))
    rng, want = xp.random.default_rng(0), twin.random() - twin.random()
    for got in run(
        xp_keras.value_and_grad(lambda x, rng: noisy(x, rng) - noisy(x, rng)), xp.ones((), dtype=xp.float32), rng
    ):
        assert_same(got, want, scale=1.0)
    assert_same(rng.key, twin.key)


def test_other_changes_to_an_argument_are_refused(xp):
    def storing(x, held):
        held["last"] = x * 2
        return x

    def writing(x, held):
        held["last"][0] = 7
        return x

    for function, message in (storing, "stores floats in"), (writing, "writes to"):
        f, held = custom_jvp(function), {"last": xp_keras.wrap(xp.asarray(X.copy()))}
        f.defjvps(lambda t, *_: t, None)
        with pytest.raises(xp_keras.TracingError, match=f"{message} an argument"):
            grad(lambda x, f=f, held=held: f(x, held).sum())(xp.asarray(X))


@pytest.mark.parametrize("make", [xp_keras.numpy.random.default_rng, np.random.default_rng], ids=["ours", "numpys"])
def test_a_rule_never_draws_other_numbers_than_its_function(make):
    rng = make(0)
    noisy = custom_jvp(lambda x: x * rng.random(dtype="float32"))
    noisy.defjvps(lambda t, y, x: t * y / x)
    with pytest.raises(xp_keras.TracingError, match=r"rng.* has changed"):
        grad(noisy)(np.float32(2))
