"""A model checks itself: a wrong one is caught, and a right one is not refused."""

import importlib
import warnings

import numpy as np
import pytest

import xp_keras
from tests.support import EXPORTERS
from tests.support.compare import assert_same
from tests.support.exporting import SUFFIXES, assert_fails, each_exporter, exported

X = np.random.default_rng(0).normal(size=(50, 40)).astype("float32")
needs_openvino = pytest.mark.skipif("openvino" not in EXPORTERS, reason="it is about OpenVINO")


def program(x):
    xp = xp_keras.get_namespace(x)
    return xp.cos(xp.sum(xp.sin(x * 2) * 3, axis=1)) + 1, xp.argmax(x, axis=0)


def lowerings(exporter):
    module = "lowering" if exporter == "openvino" else "models"
    return importlib.import_module(f"xp_keras._export.{exporter}.{module}").LOWERINGS


@pytest.fixture
def break_lowering(monkeypatch):
    def replace(exporter, name, spoil):
        right = lowerings(exporter)[name]
        monkeypatch.setitem(lowerings(exporter), name, lambda *args, **kwargs: spoil(right(*args, **kwargs)))

    return replace


@each_exporter
@pytest.mark.parametrize(
    ("name", "spoil", "node"),
    [
        ("sin", lambda x: x * 1.001, r"sin of float32 and shape \(50, 40\), in sin\(\)"),
        ("cos", lambda x: x * 0, r"cos of float32 and shape \(50,\)"),
        ("sum", lambda x: x * np.nan, "sum of float32"),
        ("argmax", lambda x: x + 1, "argmax of int64"),
    ],
)
def test_export_names_a_broken_node_and_writes_nothing(exporter, name, spoil, node, break_lowering, tmp_path):
    export, path = getattr(xp_keras, exporter).export, tmp_path / f"m{SUFFIXES[exporter]}"
    break_lowering(exporter, name, spoil)
    with pytest.raises(
        xp_keras.UnsupportedError, match=rf"^export\(\) on .*first node that differs is {node}.*check=False"
    ):
        export(program, X, path=path)
    assert list(tmp_path.iterdir()) == []
    export(program, X, path=path, check=False)
    assert path.exists()


@needs_openvino
def test_jit_compiles_again_without_fusion(break_lowering):
    break_lowering("openvino", "sin", lambda x: x * 0 if x.mode.fenced_from_rank is None else x)
    compiled = xp_keras.jit(program, backend="openvino")
    with warnings.catch_warnings(action="error"), xp_keras.host_fallbacks(forbid=True):
        for x in (X, -X):
            assert_same(compiled(x)[0], program(x)[0], scale=10)


@needs_openvino
def test_jit_lets_numpy_compute_what_stays_wrong(break_lowering):
    break_lowering("openvino", "sin", lambda x: x * 0)
    compiled = xp_keras.jit(program, backend="openvino")
    with xp_keras.host_fallbacks(forbid=True), pytest.raises(xp_keras.HostFallbackError, match="results were wrong"):
        compiled(X)
    with pytest.warns(RuntimeWarning, match="NumPy will compute this function") as caught:
        assert_same(compiled(X)[0], program(X)[0])
    assert caught[0].filename == __file__
    with xp_keras.host_fallbacks() as log:
        assert_same(compiled(-X)[0], program(-X)[0])
    assert [entry.reason for entry in log] == ["the compiled model's results were wrong"]


def _distances(xp, x):
    squares = xp.sum(x * x, axis=1)
    return squares[:, None] - 2 * (x @ x.T) + squares


_DELICATE = {
    "ties in argmax": lambda xp, x: xp.argmax(
        xp.cumsum(x, axis=1)[:, -1:] - xp.sum(x, axis=1, keepdims=True) + x * 0, axis=0
    ),
    "ties in argsort": lambda xp, x: xp.argsort(xp.sin(x) ** 2 + xp.cos(x) ** 2, axis=1),
    "a comparison of equals": lambda xp, x: xp.exp(xp.log(abs(x))) > abs(x),
    "a rounding at its step": lambda xp, x: xp.floor(xp.sum(xp.special.softmax(x, axis=1), axis=1)),
    "a sum that equals 1": lambda xp, x: xp.sum(x * x / xp.sum(x * x, axis=1, keepdims=True), axis=1) == 1,
    "a function that reaches its limit": lambda xp, x: xp.tanh(4 * x) == 1,
    "a function and its inverse": lambda xp, x: xp.exp(xp.log(abs(x))) == abs(x),
    "a distance of nothing": lambda xp, x: _distances(xp, x) == 0,
    "a division by it": lambda xp, x: 1 / _distances(xp, x),
    "the nearest floats to a pole": lambda xp, x: xp.tan(xp.round(9 * x) * (np.pi / 2)),
    "a pole": lambda xp, x: xp.tan(xp.atan(x * 1e6)),
    "a cancelled product": lambda xp, x: 1 / ((x - xp.mean(x, axis=1, keepdims=True)) @ xp.ones(40, dtype=x.dtype)),
    "a root of nearly nothing": lambda xp, x: xp.sqrt(xp.tanh(x) * xp.cosh(x) - xp.sinh(x)),
    "a shift by a large number": lambda xp, x: (x + 1e8) - 1e8,
    "a chaotic map": lambda xp, x: xp.sin(1e4 * xp.sin(1e4 * xp.exp(x))),
    "an integer of NaN": lambda xp, x: xp.astype(xp.sqrt(x) * 1e30, xp.int32),
    "half precision": lambda xp, x: (xp.astype(x, xp.float16) + 100) * 3 - 300,
}


@each_exporter
@pytest.mark.parametrize("name", _DELICATE)
def test_a_right_model_is_not_refused(exporter, name):
    def function(x):
        return _DELICATE[name](xp_keras.get_namespace(x), x)

    with warnings.catch_warnings(action="error"):
        assert getattr(xp_keras, exporter).export(function, X) is not None
        if exporter == "openvino":
            with xp_keras.host_fallbacks(forbid=True):
                xp_keras.jit(function, backend="openvino")(X)


@each_exporter
def test_examples_without_a_right_result_are_not_checked_in_silence(exporter):
    with pytest.warns(UserWarning, match="not checked.*out of bounds") as caught:
        getattr(xp_keras, exporter).export(lambda x, i: x[i], X, np.array([99], "int32"))
    assert caught[0].filename == __file__


@each_exporter
def test_a_function_that_refuses_what_three_steps_leave_is_checked(exporter, break_lowering):
    def halved(x):
        xp = xp_keras.get_namespace(x)
        place = xp_keras.while_loop(lambda n: n > 1, lambda n: n // 2, xp.astype(x[0], xp.int32))
        return xp.cos(x[place])

    break_lowering(exporter, "cos", lambda y: y + y)
    with pytest.raises(xp_keras.UnsupportedError, match="differ from NumPy's"):
        exported(exporter, halved, np.float32([1000, 1]))


@needs_openvino
def test_a_broken_promise_of_finite_values_is_named():
    x = np.where(X > 2, np.nan, X)
    with pytest.raises(xp_keras.UnsupportedError, match="leave assume_finite out"):
        xp_keras.openvino.export(xp_keras.openvino.exp, x, assume_finite=True)


@each_exporter
def test_a_small_element_is_checked_beside_large_ones(exporter, break_lowering):
    break_lowering(exporter, "exp", lambda x: x + 100)
    with pytest.raises(xp_keras.UnsupportedError, match="differs is exp"):
        getattr(xp_keras, exporter).export(lambda x: xp_keras.get_namespace(x).exp(x), np.float32([-5, 0, 20, 21, 22]))


@each_exporter
def test_examples_whose_lengths_do_not_fit_are_refused(exporter):
    with pytest.raises(ValueError, match=r"^export\(\).*do not fit"):
        getattr(xp_keras, exporter).export(lambda x: x @ x, X, dynamic_batch=True)


@each_exporter
@pytest.mark.parametrize(
    ("f", "example", "where"),
    [
        (lambda x: x * (2 if isinstance(x, np.ndarray) else 3), X, "the examples"),
        (lambda x: x * (2 if isinstance(x, np.ndarray) else 3), 0 * X, "other floats"),
        (lambda x: x * (2 if isinstance(x, np.ndarray) else 3), np.zeros(20, "int32"), "other integers"),
        (lambda x: x[: {1: 0}.get(x.shape[0])], X, "inputs with batch = 1"),
        (lambda x: x + 1 if x.shape[0] in {50} else x, X, "the examples"),
    ],
)
def test_a_trace_that_differs_from_its_function_is_refused(exporter, f, example, where):
    with pytest.raises(xp_keras.UnsupportedError, match=f"the trace differs from the plain call on {where}"):
        getattr(xp_keras, exporter).export(f, example, dynamic_batch=True)


@each_exporter
def test_jit_makes_the_plain_call_if_the_trace_differs(exporter):
    compiled = xp_keras.jit(lambda x: x * (2 if isinstance(x, np.ndarray) else 3), backend=exporter)
    with pytest.warns(RuntimeWarning, match="runs uncompiled, since the trace differs"):
        compiled(0 * X)
    assert_same(compiled(X), 2 * X)


@each_exporter
def test_examples_of_zeros_do_not_hide_a_fault_of_the_runtime(exporter, break_lowering):
    break_lowering(exporter, "sin", lambda x: x * 2)
    with pytest.raises(xp_keras.UnsupportedError, match=r"on other floats.*differs is sin.*test_self_check\.py:\d+"):
        getattr(xp_keras, exporter).export(program, 0 * X)
    with pytest.warns(RuntimeWarning, match="NumPy will compute"):
        (compiled := xp_keras.jit(program, backend=exporter))(0 * X)
    assert_same(compiled(X)[0], program(X)[0], scale=10)


@each_exporter
@pytest.mark.parametrize(
    "f",
    [
        lambda xp, x: xp_keras.while_loop(lambda y: xp.any(y != 4), lambda y: y + 1, x[0]),
        lambda xp, x: xp.take(x, xp.astype(x * 9 - 9, xp.int32)),
        lambda xp, x: xp.linalg.cholesky(xp.diag(2 - x**9)),
        lambda xp, x: xp.max(xp.sqrt(1 - x)),
        lambda xp, x: xp.reshape(x, (2, -1)),
        lambda xp, x: xp.empty_like(x),
    ],
)
def test_a_probe_neither_hangs_nor_gets_a_right_model_refused(exporter, f):
    with warnings.catch_warnings(action="error"):
        export, x = getattr(xp_keras, exporter).export, np.ones(4, "float32")
        assert export(lambda x: f(xp_keras.get_namespace(x), x), x, dynamic_batch=True, assume_finite=True)


@each_exporter
def test_the_check_changes_neither_examples_nor_closures(exporter):
    table, x, calls = np.zeros(20_000, "float32"), np.ones(20_000, "float32"), []

    def with_a_closure(x):
        own = xp_keras.get_namespace(x).asarray(table)
        own += x
        return own

    def with_an_argument(x):
        calls.append(None)
        x += 1
        return x

    for f in (with_a_closure, with_an_argument):
        getattr(xp_keras, exporter).export(f, x)
    assert (table.max(), x.max(), len(calls)) == (0, 1, 1)


@each_exporter
@pytest.mark.parametrize("name", ["partition", "argpartition"])
def test_an_order_that_numpy_leaves_open_is_no_fault(exporter, name):
    x = np.random.default_rng(0).permutation(2000).astype("float32")
    (got,) = exported(exporter, lambda x: getattr(xp_keras.get_namespace(x), name)(x, 900)[:900], x)(x)
    assert sorted(got if name == "partition" else x[got]) == list(range(900))


@each_exporter
def test_a_covariance_of_any_number_of_variables_fails_for_one(exporter):
    x = np.random.default_rng(0).normal(size=(3, 5)).astype("float32")
    model = exported(exporter, lambda x: xp_keras.get_namespace(x).cov(x), x, dynamic_batch=True)
    np.testing.assert_allclose(model(x[:2])[0], np.cov(x[:2]), rtol=1e-5)
    assert_fails(model, x[:1])
