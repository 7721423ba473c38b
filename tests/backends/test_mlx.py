"""MLX's faults, its own transformations over our functions, and what `jit` makes of its compiler."""

import numpy as np
import pytest

import xp_keras
from tests.compiling.differentiation import real_parts
from tests.support import BACKENDS
from tests.support.cases import leaves
from tests.support.compare import assert_same, host
from tests.support.tracing import as_function_of_arrays, each_traceable
from xp_keras._core.errors import MissingDtypeError

if "mlx" not in BACKENDS:
    pytest.skip("MLX is not selected", allow_module_level=True)

import mlx.core as mx

import xp_keras.mlx as xp
from xp_keras._backends.mlx import hooks
from xp_keras._backends.mlx.mapping import MAPPED

X = np.float32([0.5, -2, 3])
GREATEST = np.int32([2**31 - 1, 5])


def test_hooks_tell_the_transformations_apart():
    def look(x):
        seen.append((hooks.is_transforming(), hooks.is_traced(x), hooks.is_traced(other), hooks.has_values(x)))
        return x.sum()

    other = mx.array(X) + 1
    for switch in (mx.disable_compile, mx.enable_compile):
        seen = []
        switch()
        for way in (look, mx.grad(look), mx.vmap(look), look):
            way(mx.array(X))
        plain = False, False, False, True
        assert seen == [plain, (True, True, False, True), (True, True, False, False), plain]


def test_hooks_notice_each_kind_of_write():
    for write in (lambda x: x.__setitem__(0, 1), lambda x: x.__iadd__(0), lambda x: x.__setitem__(..., mx.array(X))):
        x = mx.array(X)
        before = x.__copy__()
        assert hooks.node_of(x) == hooks.node_of(before)
        write(x)
        assert hooks.node_of(x) != hooks.node_of(before)


@pytest.mark.parametrize(
    "call",
    [
        lambda x: xp.asarray(np.ones(1, complex)),
        lambda x: xp.astype(x, "complex128"),
        lambda x: xp.multiply(x, 1j),
        lambda x: xp.add(x, xp.asarray([1j])),
        lambda x: xp.fft.rfft(x),
        lambda x: xp.linalg.eigvals(xp.diag(x)),
    ],
)
def test_complex128_is_refused_and_never_narrowed(call):
    x = xp.asarray(np.array([0.1, 0.2]))
    assert x.tolist() == [0.1, 0.2]
    with pytest.raises(MissingDtypeError, match=r"^\w+\(\) on MLX: it has no complex128. Convert with astype"):
        call(x)


def test_a_long_sum_keeps_its_digits():
    x = xp.full((3, 2**21 + 7), 0.1)
    assert_same(xp.mean(x), np.float32(0.1))
    assert_same(xp.sum(x, axis=1), np.full(3, (2**21 + 7) * 0.1, "float32"))


def test_a_tall_svd_needs_no_square_factor():
    x = np.random.default_rng(0).normal(size=(200_000, 3)).astype("float32")
    u, values, vh = xp.linalg.svd(xp.asarray(x), full_matrices=False)
    assert_same(u * values @ vh, x, scale=10)


@pytest.mark.fusing
@pytest.mark.filterwarnings("error")
def test_our_integers_wrap_in_a_compiled_function():
    assert_same(xp_keras.jit(lambda x: xp.add(x, 1) > x)(mx.array(GREATEST)), np.array([False, True]))


@pytest.mark.fusing
def test_a_function_whose_own_operators_may_wrap_runs_uncompiled():
    with pytest.warns(UserWarning, match="uncompiled, since MLX would not let its own operators wrap"):
        assert_same(xp_keras.jit(lambda x: x + 1 > x)(mx.array(GREATEST)), np.array([False, True]))


def test_jit_notices_writes_to_arguments_and_closures():
    weights, x = mx.array(X), mx.array(X)

    @xp_keras.jit
    def step(x):
        x += weights
        return x.sum()

    step(x)
    weights[0] = 10
    step(x)
    assert_same(x, X * 2 + np.float32([10, -2, 3]))
    assert_same(step(weights), np.float32(22))


def test_a_write_to_a_closure_makes_plain_calls():
    total = mx.zeros(3)
    with pytest.warns(UserWarning, match="writes to an array from outside"):
        xp_keras.jit(lambda x: total.__iadd__(x) * 1)(mx.array(X))
    assert_same(total, X)


def test_a_closure_of_any_layout_compiles():
    weights = mx.broadcast_to(mx.array(X), (3, 3)).T
    mx.eval(weights)
    assert_same(xp_keras.jit(lambda x: weights @ x)(mx.array(X)), X * X.sum())


def test_native_arrays_of_a_closure_meet_those_of_grad_and_stay_native():
    held = {"pair": (mx.array(X), 2)}
    before = held["pair"]
    assert_same(xp_keras.grad(lambda w, y: held["pair"][0] @ w + (y * w).sum())(mx.array(X), mx.array(X)), 2 * X)
    assert held["pair"] is before
    with pytest.raises(xp_keras.TracingError, match="cannot stand left of"):
        xp_keras.grad(lambda w: (mx.ones(3) == w).sum() * w.sum())(mx.array(X))


def test_mlxs_own_grad_follows_a_custom_rule():
    rounded = xp_keras.custom_jvp(lambda x: xp.round(x))
    rounded.defjvp(lambda primals, tangents: (rounded(*primals), tangents[0] * primals[0]))
    assert_same(mx.grad(lambda x: rounded(x).sum())(mx.array(X)), X)
    assert_same(mx.jvp(rounded, [mx.array(X)], [mx.ones(3)])[1][0], X)
    with pytest.raises(xp_keras.TracingError, match="would lose the gradient"):
        mx.grad(lambda x: xp.asarray(xp_keras.numpy.asarray(x)).sum())(mx.array(X))


@pytest.mark.sampled(one_in=4)
@pytest.mark.filterwarnings("ignore")
@each_traceable()
def test_mlxs_own_vmap_is_right_or_refused(case, examples):
    dtype, arguments = examples[0]
    function, values = as_function_of_arrays(case.name, arguments)
    first, *others = map(xp.asarray, values)
    want = [host(leaf) for leaf in leaves(function(first, *others))]
    mapped = mx.vmap(lambda x: [xp.asarray(leaf) for leaf in leaves(function(x, *others))])
    try:
        got = [host(leaf[1]) for leaf in mapped(xp.stack([first] * 2))]
    except (xp_keras.UnsupportedError, ValueError):
        assert case.name not in MAPPED or case.name.startswith(("apply", "piecewise"))
    else:
        case.assert_values(dtype, arguments, got, want)


@pytest.mark.sampled(one_in=4)
@pytest.mark.filterwarnings("ignore")
@each_traceable(dtypes=("float64",))
def test_mlxs_own_grad_agrees_with_ours_or_raises(case, examples):
    function, values = as_function_of_arrays(case.name, examples[0][1])
    rng = np.random.default_rng(0)
    # Away from ties, kinks and infinities, at which MLX has conventions of its own.
    arrays = [
        np.clip(np.nan_to_num(x), -9, 9) + rng.uniform(0.01, 0.02, x.shape) if x.dtype.kind == "f" else x
        for x in values
    ]
    places = tuple([place for place, x in enumerate(values) if x.dtype == "float64"])

    def loss(*given):
        own = xp_keras.get_namespace(*given)
        parts = real_parts(own, function(*given))
        return own.sum(own.where(own.isfinite(parts), parts, 0) * own.asarray(np.cos(np.arange(parts.shape[0]))))

    try:
        arrays = [xp.asarray(x) for x in arrays]
        want, got = xp_keras.grad(loss, places)(*arrays), leaves(mx.grad(loss, places)(*arrays))
    except (ValueError, TypeError, NotImplementedError) as failure:
        pytest.skip(str(failure)[:70])
    for ours, theirs in zip(want, got, strict=True):
        is_finite = np.isfinite(host(ours)) & np.isfinite(host(theirs))
        np.testing.assert_allclose(host(theirs)[is_finite], host(ours)[is_finite], rtol=1e-6, atol=1e-8)


def test_a_long_product_keeps_its_digits():
    x = np.full(2**21, 0.1, "float32")
    for product in (xp.matmul, xp.dot, xp.inner, lambda a, b: xp.tensordot(a, b, axes=1)):
        assert product(xp.asarray(x), xp.ones(x.size)).item() == pytest.approx(x.sum(dtype=float), rel=1e-4)


@pytest.mark.fusing
def test_a_constant_zero_keeps_its_sign():
    def poles(x):
        return xp.divide(1.0, xp.where(x > 1, -0.0, x))

    assert xp_keras.jit(poles)(mx.array([1.0, 2])).tolist() == [1, -np.inf]
    with pytest.warns(UserWarning, match="cannot keep the constant"):
        assert xp_keras.jit(lambda x: 1 / (x * -0.0))(mx.array([1.0])).tolist() == [-np.inf]


@pytest.mark.fusing
def test_a_complex_nan_compiles():
    got = xp_keras.jit(lambda z: xp.where(xp.real(z) > 0, complex(np.nan, 0), z * 2))(mx.array([1 + 1j, -1 + 1j]))
    np.testing.assert_array_equal(np.array(got), [complex(np.nan, 0), -2 + 2j])


def test_grad_leaves_only_native_arrays_behind_and_keeps_a_write_before_an_error():
    class Decaying:
        def __call__(self, x):
            self.w = self.w * 0.5
            self.history = [(self.w, 1)]
            return xp.sum(self.w * x)

    model, written = Decaying(), mx.zeros(2)
    model.w = mx.array([1.0, 2])
    assert xp_keras.grad(model)(mx.ones(2)).tolist() == model.w.tolist() == [0.5, 1]
    assert type(model.w) is type(model.history[0][0]) is mx.array

    def failing(x):
        written[0] = 5.0
        raise KeyError

    with pytest.raises(KeyError):
        xp_keras.grad(failing)(mx.ones(2))
    assert written.tolist() == [5, 0]
