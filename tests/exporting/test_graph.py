"""What the graph merges, folds and knows of lengths, as the models show it."""

import collections

import numpy as np
import pytest
import scipy.special

import xp_keras
from tests.support import EXPORTERS, assert_runs
from tests.support.compare import assert_same
from tests.support.exporting import each_exporter, exported

X = np.random.default_rng(0).normal(size=(3, 8)).astype("float32")
needs_openvino = pytest.mark.skipif("openvino" not in EXPORTERS, reason="it is about OpenVINO")


def generic(function):
    return lambda *xs: function(xp_keras.get_namespace(*xs), *xs)


def ops_of(exporter, function, *examples, **options):
    model = getattr(xp_keras, exporter).export(generic(function), *examples, **options)
    names = (
        [node.op_type for node in model.graph.node]
        if exporter == "onnx"
        else [x.get_type_name() for x in model.get_ops()]
    )
    return collections.Counter(name for name in names if name not in ("Parameter", "Constant", "Result", "Identity"))


@each_exporter
def test_equal_steps_merge_and_constants_fold(exporter):
    def function(xp, x):
        xp.cos(x)
        return xp.sin(x) + xp.sin(x) + xp.sum(xp.exp(xp.asarray(X)), axis=0)

    assert ops_of(exporter, function, X) == {"Sin": 1, "Add": 2}


@each_exporter
def test_a_constant_is_what_it_was_when_it_was_used(exporter):
    def function(xp, x):
        buffer = np.arange(8, dtype="float32")
        first = x + xp.asarray(buffer)
        buffer *= 2
        return first + xp.asarray(buffer)

    assert_same(exported(exporter, generic(function), X)(X)[0], X + 3 * np.arange(8, dtype="float32"), scale=1)


def _by_hand(xp, x):
    terms = xp.exp(x - xp.reshape(xp.max(x, axis=1), (-1, 1)))
    return terms / xp.sum(terms, axis=1)[:, None]


@each_exporter
@pytest.mark.parametrize("softmax", [lambda xp, x: xp.special.softmax(x, axis=1), _by_hand])
def test_a_softmax_is_one_op_and_keeps_nan(exporter, softmax):
    assert ops_of(exporter, softmax, X, dynamic_batch=True, assume_finite=True) == {"Softmax": 1}
    x = np.tile(X, (2, 1))
    x[[0, 1, 2, 3], [0, 7, 3, 3]], x[4] = [np.nan, np.inf, -np.inf, -200], -np.inf
    with np.errstate(invalid="ignore"):
        assert_same(exported(exporter, generic(softmax), X, dynamic_batch=True)(x)[0], scipy.special.softmax(x, axis=1))


@needs_openvino
@pytest.mark.parametrize(
    "logistic", [lambda xp, x: 1 / (1 + xp.exp(-x)), lambda xp, x: xp.reciprocal(xp.exp(x * 2) + 1)]
)
def test_a_logistic_function_is_one_op_and_keeps_special_values(logistic):
    ops = ops_of("openvino", logistic, X, dynamic_batch=True)
    assert (ops["Sigmoid"], ops["Exp"]) == (1, 0)
    x = np.tile(np.array([np.nan, np.inf, -np.inf, 0, -40, 40, -200, 200], "float32"), (3, 1))
    with np.errstate(over="ignore"):
        want = logistic(np, x)
    assert_same(exported("openvino", generic(logistic), X, dynamic_batch=True)(x)[0], want)
    assert_same(xp_keras.jit(generic(logistic), backend="openvino")(x), want)


@each_exporter
def test_the_logarithm_of_a_logistic_function_keeps_its_tiny_values(exporter):
    x = np.full(3, -87.2, "float32")
    model = exported(exporter, generic(lambda xp, x: xp.log(1 / (1 + xp.exp(-x)))), X[0, :3])
    assert_same(model(x)[0], x)


_AFTER_A_SHIFT = {
    "scaled": lambda xp, y: y * 0.3,
    "negated and scaled": lambda xp, y: -y * 7.3,
    "negated and divided": lambda xp, y: -y / 0.3,
    "shifted": lambda xp, y: y + 0.3,
    "subtracted": lambda xp, y: 0.3 - y,
    "negated and shifted": lambda xp, y: -y - 0.3,
    "reshaped and scaled": lambda xp, y: xp.reshape(y, (-1,)) * 0.3,
    "transposed and shifted": lambda xp, y: y.T + 0.3,
    "sliced and scaled": lambda xp, y: y[1, 1:] * 0.3,
    "doubled and shifted": lambda xp, y: y * 2 + 0.3,
    "in a logistic curve": lambda xp, y: 1 / (1 + xp.exp(-y / 0.3)),
    "used twice": lambda xp, y: xp.abs(y) + (y + 0.3) * (y * 0.3),
}


@each_exporter
@pytest.mark.parametrize("assume_finite", [False, True])
@pytest.mark.parametrize("name", _AFTER_A_SHIFT)
def test_a_large_shift_is_not_merged_with_the_next_step(exporter, assume_finite, name):
    def function(xp, x):
        return _AFTER_A_SHIFT[name](xp, x - 1e6)

    x = np.float32(1e6) + np.arange(8, dtype="float32").reshape(2, 4) / 8
    model = exported(exporter, generic(function), x, assume_finite=assume_finite, check=False)
    assert_same(model(x)[0], function(np, x), scale=1)


@each_exporter
@pytest.mark.parametrize("assume_finite", [False, True])
@pytest.mark.parametrize(
    "gated",
    [
        lambda xp, x, b: x * (1 / (1 + xp.exp(-(x * b)))),
        lambda xp, x, b: x * (1 / (1 + xp.exp(-x * b))),
        lambda xp, x, b: x / (1 + xp.exp(-(x * b))),
        lambda xp, x, b: x / (1 + xp.exp(-(x * xp.asarray(np.full(3, 1.5, "float32"))))),
        lambda xp, x, b: x * (1 / (1 + xp.exp(-(x * xp.asarray(np.full(3, 1.5, "float32")))))),
    ],
)
def test_a_swish_takes_a_slope_of_any_shape(exporter, assume_finite, gated):
    x, b = X[:, :1].copy(), np.float32([1.5])
    model = exported(exporter, generic(gated), x, b, assume_finite=assume_finite, check=False)
    assert_same(model(x, b)[0], gated(np, x, b))


@each_exporter
def test_a_quotient_of_tiny_logistic_values_is_right(exporter):
    def function(xp, x):
        return 1 / (1 + xp.exp(-x)) / (1 / (1 + xp.exp(-(x + 1))))

    x = np.float32([0, -87])
    assert_same(exported(exporter, generic(function), x, check=False)(x)[0], function(np, x), slack=10)


@each_exporter
def test_a_promise_of_finite_values_drops_the_guards(exporter):
    def function(xp, x):
        return xp.max(xp.maximum(xp.exp(xp.nan_to_num(x)), 2), axis=1)

    assert set(ops_of(exporter, function, X, assume_finite=True)) <= {"Exp", "Max", "Maximum", "ReduceMax", "Squeeze"}


@each_exporter
def test_what_derives_from_an_infinite_constant_keeps_its_guards(exporter):
    def function(xp, x):
        return xp.isfinite(xp.max(xp.where(x > 1.2, x, -xp.inf), axis=1))

    assert_same(exported(exporter, generic(function), X, assume_finite=True)(X)[0], function(np, X))


def _layer(xp, x):
    x = (x - xp.mean(x, axis=-1, keepdims=True)) / xp.sqrt(xp.var(x, axis=-1, keepdims=True) + 1e-5)
    x = x * xp.asarray(X[0]) + xp.asarray(X[1])
    return 0.5 * x * (1 + xp.special.erf(x / 2**0.5))


@needs_openvino
def test_openvino_fuses_a_layer_norm_and_gelu():
    import openvino as ov

    compiled = ov.Core().compile_model(xp_keras.openvino.export(generic(_layer), X[None], dynamic_batch=True), "CPU")
    kinds = [node.get_rt_info()["layerType"].astype(str) for node in compiled.get_runtime_model().get_ops()]
    assert "MVN" in kinds
    assert ops_of("openvino", lambda xp, x: 1 + xp.special.erf(x), X) == {"Erf": 1, "Add": 1}


@pytest.mark.skipif("onnx" not in EXPORTERS, reason="it is about ONNX")
def test_onnx_runtime_fuses_a_layer_norm_and_gelu(tmp_path):
    import onnx
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.optimized_model_filepath = str(tmp_path / "fused.onnx")
    onnxruntime.InferenceSession(xp_keras.onnx.export(generic(_layer), X[None]).SerializeToString(), options)
    kinds = {node.op_type for node in onnx.load(tmp_path / "fused.onnx").graph.node}
    assert kinds - {"Identity"} == {"LayerNormalization", "Gelu"}


@each_exporter
@pytest.mark.parametrize("length", [1, 2, 7, 64, 400, 1000])
def test_real_transforms_export_with_complex_values_as_pairs(exporter, length):
    def function(xp, x):
        spectrum = xp.fft.rfft(x)
        return xp.abs(spectrum), xp.fft.irfft(spectrum * xp.conj(spectrum), n=length, norm="ortho"), spectrum

    x = np.random.default_rng(0).normal(size=(5, length)).astype("float32")
    *got, pairs = exported(exporter, generic(function), x[:2], dynamic_batch=True)(x)
    for ours, theirs in zip([*got, pairs.view("complex64")[..., 0]], function(np, x), strict=True):
        assert_same(ours, theirs, scale=abs(theirs).max() / 10)


_Z = (X + 1j * X[::-1]).astype("complex64")
_ON_COMPLEX = [
    *[f"xp.{name}(z)" for name in "abs conj cos cosh exp expm1 isfinite isinf isnan log log1p negative".split()],
    *[f"xp.{name}(z)" for name in "reciprocal sign sin sinh sqrt square sum mean prod flip fft.fft2 fft.ifft".split()],
    *[f"z {operator} z[::-1]" for operator in "+ - * / == !=".split()],
    "z @ z.T",
    "xp.astype(z, xp.bool)",
    "xp.astype(xp.real(z), xp.complex64) * xp.imag(z)",
    "xp.cumulative_sum(z, axis=1) + xp.cumulative_prod(z, axis=1)",
    "xp.where(xp.real(z) > 0, z, xp.take(xp.concat([z, z]), xp.asarray([5, 0, 1]), axis=0))",
]


@each_exporter
def test_complex_arithmetic_exports_as_pairs(exporter):
    def function(xp, z):
        return [eval(text, {"xp": xp, "z": z}) for text in _ON_COMPLEX]

    model = exported(exporter, generic(function), _Z)
    for text, got, want in zip(
        _ON_COMPLEX, model(_Z[..., None].view("float32")), function(xp_keras.numpy, _Z), strict=True
    ):
        ours = got.view("complex64")[..., 0] if want.dtype.kind == "c" else got
        np.testing.assert_allclose(ours, want, rtol=1e-5, atol=1e-5, strict=True, err_msg=text)


@each_exporter
@pytest.mark.deep("openvino")
def test_a_search_among_no_rows_finds_nothing(exporter):
    model = exported(
        exporter, generic(lambda xp, x: (xp.isin(xp.zeros(1), x), xp.searchsorted(x, 1.0))), X[0], dynamic_batch=True
    )
    assert [x.tolist() for x in model(X[0, :0])] == [[False], 0]


@each_exporter
def test_a_probe_that_unsorts_a_table_refuses_no_model(exporter):
    table = np.linspace(0, 1, 50, dtype="float32")
    search = generic(lambda xp, table, x: (xp.searchsorted(table, x), xp.interp(x, table, table * table)))
    model = exported(exporter, search, table, table[5:40] + 0.2, dynamic_batch=True)
    assert model(table[:3], table[5:40] * 0 + 0.03)[0].tolist() == [2] * 35


@needs_openvino
def test_an_axis_of_no_rows_moves_past_axes_of_one():
    model = exported(
        "openvino", generic(lambda xp, x: xp.permute_dims(x, (2, 0, 1)) + 1), X[..., None], dynamic_batch=True
    )
    assert model(X[:0, :, None])[0].shape == (1, 0, 8)


@needs_openvino
@pytest.mark.parametrize("dtype", ["int32", "int64", "uint32", "uint64"])
def test_jit_takes_wide_integers_while_they_fit(dtype):
    def function(y):
        xp = xp_keras.get_namespace(y)
        return y == 1, xp.sum(y), xp.astype(y, xp.int64) * 3 + 1

    compiled = xp_keras.jit(function, backend="openvino")
    for values in ([0, 1, 2], [2**24 + 1, 1, 2**29], [3, 1, 1]):
        for ours, theirs in zip(compiled(np.array(values, dtype)), function(np.array(values, dtype)), strict=True):
            assert_same(ours, theirs)
    with pytest.raises(OverflowError, match=r"on OpenVINO.*32 bits.*narrow"):
        compiled(np.array([2**31 - 1] * 3, dtype))
    assert_same(compiled(np.array([1, 1, 5], dtype))[0], [True, True, False])


@needs_openvino
def test_narrowing_can_be_for_integers_alone():
    ids = np.array([2, 0])
    with pytest.raises(xp_keras.UnsupportedError, match='narrow="integers"'):
        xp_keras.openvino.export(lambda x, ids: x[ids] * (ids == 2)[:, None], X, ids)
    assert_same(exported("openvino", lambda x, ids: x[ids], X, ids, narrow="integers")(X, ids[::-1])[0], X[[0, 2]])
    with pytest.raises(xp_keras.UnsupportedError, match="float64 would lose precision"):
        xp_keras.openvino.export(lambda x: x + 1, X.astype("float64"), narrow="integers")
    with pytest.raises(ValueError, match='"integers"'):
        xp_keras.jit(abs, narrow="floats")


@needs_openvino
def test_the_users_own_ops_can_stand_within_a_trace():
    import openvino.opset15 as op

    def function(xp, x):
        return xp.asarray(op.relu(xp_keras.unwrap(x * 2))) + x

    want = np.maximum(X * 2, 0) + X
    assert_same(exported("openvino", generic(function), X, dynamic_batch=True)(X)[0], want)
    assert_same(xp_keras.jit(generic(function), backend="openvino")(X), want)


@each_exporter
def test_the_logarithm_of_a_softmax_keeps_its_tiny_values(exporter):
    x = np.float32([[0, -1], [0, -87.2], [0, -90]])
    model = exported(exporter, generic(lambda xp, x: xp.log(_by_hand(xp, x))), x[:1], dynamic_batch=True)
    assert_same(model(x)[0], scipy.special.log_softmax(x, axis=1), scale=1)


@needs_openvino
@pytest.mark.parametrize(
    "function",
    [lambda xp, x: xp.searchsorted(xp.asarray([1, 2, 5]), x), lambda xp, x: xp.isin(x, xp.asarray([1, 2]))],
)
def test_wide_integers_are_not_taken_for_positions(function):
    small, compiled = np.array([1, 2, 3]), xp_keras.jit(generic(function), backend="openvino")
    assert_same(compiled(small), function(np, small))
    for refused in (lambda: compiled(small + 2**32), lambda: xp_keras.openvino.export(generic(function), small)):
        with pytest.raises(OverflowError, match="32 bits"):
            refused()


@needs_openvino
def test_a_function_can_take_another_way_where_float64_is_refused():
    def function(xp, x):
        try:
            return xp.astype(x, xp.float64) / 2
        except xp_keras.UnsupportedError:
            return x / 2

    assert_same(xp_keras.jit(generic(function), backend="openvino")(X), X / 2)


@needs_openvino
def test_the_first_calls_may_come_from_several_threads():
    assert_runs(
        """
        from concurrent.futures import ThreadPoolExecutor
        import numpy as np, xp_keras, xp_keras.openvino

        double = xp_keras.jit(lambda x: x * 2, backend="openvino")
        results = ThreadPoolExecutor(4).map(double, [np.ones(n, "float32") for n in (2, 3, 2, 3)])
        assert [x.sum() for x in results] == [4, 6, 4, 6]
        """,
        timeout=200,
    )


@pytest.mark.skipif("openvino" not in EXPORTERS, reason="it is about OpenVINO's nodes")
def test_an_operator_takes_a_node_of_dynamic_shape():
    x = np.float32([1, 2, 3])
    assert_same(
        exported("openvino", lambda x: x * xp_keras.unwrap(x + 1), x, dynamic_batch=True)(x[:2])[0], x[:2] ** 2 + x[:2]
    )
