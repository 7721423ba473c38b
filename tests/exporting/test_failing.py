"""A model fails in its runtime where the plain call raises, and where an input breaks what it assumes."""

import numpy as np
import pytest

import xp_keras
from tests.support import EXPORTERS
from tests.support.compare import assert_same
from tests.support.exporting import each_exporter, exported
from xp_keras import cond, get_namespace, jit, scan, vmap, while_loop
from xp_keras._core.context import collecting_checks

M = np.arange(1, 7, dtype="float32").reshape(2, 3)
V = np.float32([10, 20, 30])
ROWS = {"x": {0: "rows"}}
on_openvino = pytest.mark.skipif("openvino" not in EXPORTERS, reason="it is about OpenVINO")


def fails(reason=""):
    # ONNX Runtime's errors have no base of their own.
    return pytest.raises(Exception, match=f"the model cannot take these inputs, since .*{reason}")


def compiled(function, *examples, threads=None, **options):
    import openvino as ov

    model = xp_keras.openvino.export(function, *examples, **options)
    settings = {} if threads is None else {"INFERENCE_NUM_THREADS": threads}
    run = ov.Core().compile_model(model, "CPU", settings)
    return lambda *inputs: run([np.array(x) for x in inputs]).to_tuple()


@each_exporter
@pytest.mark.parametrize("dtype", ["int32", "int64"])
@pytest.mark.parametrize(
    "function",
    [
        lambda m, i, j: m[i, j],
        lambda m, i, j: get_namespace(m).at(m)[i, j].set(99),
        lambda m, i, j: get_namespace(m).take(m > 2, j, axis=1)[i],
        lambda m, i, j: (m * 2, get_namespace(m).take(get_namespace(m).arange(3), j)),
    ],
)
def test_an_index_out_of_range_fails_and_the_next_call_works(exporter, function, dtype):
    good = M, np.array(1, dtype), np.array(-1, dtype)
    model = exported(exporter, function, *good)
    for j in (3, 4, -4, *[2**32 + 1] * (dtype == "int64")):
        with fails():
            model(M, np.array(0, dtype), np.array(j, dtype))
        want = function(*good)
        for pair in zip(model(*good), want if isinstance(want, tuple) else [want], strict=True):
            assert_same(*pair)


@each_exporter
def test_an_index_is_checked_against_a_dynamic_length(exporter):
    def function(x, i):
        return get_namespace(x).take(x, i, axis=0), x[1], get_namespace(x).at(x)[-2, 0].set(0)

    model = exported(exporter, function, M, np.int32([0]), dynamic_axes=ROWS | {"i": {0: "count"}})
    longer = np.tile(M, (2, 1))
    for pair in zip(model(longer, np.int32([3, -4])), function(longer, np.int32([3, -4])), strict=True):
        assert_same(*pair)
    for x, i in ((M, [2]), (M[:1], [0]), (M[:1], [])):
        with fails():
            model(x, np.int32(i))


@each_exporter
def test_other_checks_of_values_fail_too(exporter):
    model = exported(exporter, lambda x, w: get_namespace(x).average(x, weights=w), V, V)
    with fails("other values"):
        model(V, 0 * V)


@each_exporter
@pytest.mark.deep("openvino")
def test_a_dynamic_length_may_bound_a_draw(exporter):
    def function(x, key):
        xp = get_namespace(x)
        return xp.random.randint(key, (5,), 0, xp.shape(x)[0])

    key = xp_keras.numpy.random.key(0)
    assert_same(exported(exporter, function, V, key, dynamic_axes=ROWS)(V[:2], key)[0], function(V[:2], key))


@each_exporter
def test_a_check_in_a_loop_or_a_map_fails(exporter):
    def function(x, starts, places):
        return scan(lambda total, i: (total + x[i : i + 2], None), x[:2], starts)[0], vmap(lambda i: x[i])(places)

    good = np.int32([1, 0])
    model = exported(exporter, function, V, good, good)
    assert [x.tolist() for x in model(V, good, good)] == [[40, 70], [20, 10]]
    for starts, places in ((good + 1, good), (good, good + 2)):
        with fails("out of bounds"):
            model(V, starts, places)


@each_exporter
def test_positions_that_the_graph_shows_to_be_in_range_are_not_checked(exporter):
    def function(x):
        xp = get_namespace(x)
        order = xp.argsort(x, axis=1)
        labels = xp.take(xp.asarray([5, 6, 7]), xp.argmax(x, axis=1))
        return xp.take_along_axis(x, order[:, ::-1], axis=1), x[xp.arange(xp.shape(x)[0]), [0]], labels

    model = getattr(xp_keras, exporter).export(function, M, dynamic_batch=True)
    names = [n.name for n in model.graph.node] if exporter == "onnx" else [n.friendly_name for n in model.get_ops()]
    assert not [name for name in names if "out of bounds" in name]


@on_openvino
@pytest.mark.parametrize("axes", [{}, ROWS])
@pytest.mark.parametrize(
    "last",
    [lambda y: y + 1, lambda y: y.sum(), lambda y: y.argmax(1), lambda y: y > 0, lambda y: y.astype("float16")],
    ids=["float32", "0-d", "int64", "bool", "float16"],
)
def test_on_one_thread_floats_are_nan(last, axes):
    def function(x, i):
        y = get_namespace(x).take(x, i, axis=1)
        return x @ x.T, y.mean(), y, last(y)

    model = compiled(function, M, np.int32([0, 2]), threads=1, dynamic_axes=axes)
    for pair in zip(model(M, np.int32([1, 0])), function(M, np.int32([1, 0])), strict=True):
        assert_same(*pair)
    try:
        results = model(M, np.int32([1, 3]))
    except RuntimeError as failure:
        results = [np.float32(np.nan if "cannot take" in str(failure) else 0)]
    assert all([np.isnan(x).all() for x in results if x.dtype.kind == "f"])
    # The runtime keeps the call that failed, until its request makes a valid one.
    assert_same(model(M, np.int32([1, 0]))[0], M @ M.T)


@on_openvino
def test_the_first_call_of_jit_passes_its_own_check_with_a_flag_that_is_true():
    def flagged(x, i):
        with collecting_checks(get_namespace(x)) as flags:
            doubled = x[i] * 2
        return doubled, *flags

    function = jit(flagged, backend="openvino")
    with xp_keras.host_fallbacks(forbid=True):
        assert function(V, np.int64([7]))[1]
        assert [x.tolist() for x in function(V, np.int64([-1]))] == [[60], False]
    with pytest.raises(IndexError, match="out of bounds"):
        function(V, np.int64([2**32]))


@each_exporter
def test_a_loop_that_never_starts_runs_none_of_its_steps(exporter):
    def function(x, k, start):
        xp = get_namespace(x)

        def step(total):
            # Neither depends on the carry. From 0, the first would hang, and on no rows the second would fail.
            power = while_loop(lambda t: t < 100, lambda t: t * 2, start)
            return total + power + xp.max(x) + x[xp.minimum(k, xp.shape(x)[0] - 1)]

        return while_loop(lambda total: (k < 3) & (total < 10), step, 0 * start)

    one = np.array(1, "float32")
    model = exported(exporter, function, V, np.array(1, "int32"), one, dynamic_axes=ROWS)
    assert model(V, np.array(1, "int32"), one)[0] == 128 + 30 + 20
    assert model(V[:0], np.array(3, "int32"), 0 * one)[0] == 0


@pytest.mark.skipif("onnx" not in EXPORTERS, reason="it reads ONNX's nodes")
def test_steps_that_cannot_fail_are_still_taken_before_the_loop():
    def function(x, w):
        return while_loop(lambda y: y.sum() < 100, lambda y: y + get_namespace(x).exp(x @ w), x)

    model = xp_keras.onnx.export(function, M / 9, np.eye(3, dtype="float32"), dynamic_axes=ROWS)
    assert {"MatMul", "Exp"} <= {node.op_type for node in model.graph.node}


@on_openvino
@pytest.mark.parametrize("dtype", ["int64", "uint64", "uint32"])
def test_an_index_that_32_bits_would_change_fails(dtype):
    def function(x, ids):
        xp = get_namespace(x)
        return cond(x[0] > 0, lambda: x[:2] + 2 * xp.take(x, ids, mode="wrap"), lambda: x[:2])

    model = compiled(function, V, np.array([0, 4], dtype))
    assert model(V, np.array([2**31 - 1, 5], dtype))[0].tolist() == [50, 80]
    with fails("32 bits"):
        model(V, np.array([2**32 - 1 if dtype == "uint32" else 2**32 + 1, 0], dtype))


@on_openvino
def test_computed_words_are_checked_where_a_branch_indexes_with_them():
    def function(x, first, second):
        xp, ids = get_namespace(x), first ^ second
        return cond(x[0] > 0, lambda: xp.take(x, ids, mode="wrap"), lambda: x), xp.tile(first, 2)

    words = np.uint32([2**32 - 1] * 3)
    model = compiled(function, V, words, words)
    for pair in zip(model(V, words, words - 4), function(V, words, words - 4), strict=True):
        assert_same(*pair)
    with fails("32 bits"):
        model(V, words, 0 * words)


@on_openvino
def test_examples_on_which_the_model_fails_are_refused():
    with pytest.raises(xp_keras.UnsupportedError, match=r"export\(\).*fails on its examples.*32 bits"):
        compiled(lambda x, ids: get_namespace(x).take(x, ids, mode="wrap"), V, np.int64([2**32]))


@on_openvino
@pytest.mark.parametrize("last", [lambda y: y, lambda y: y > 15, lambda y: y.astype("int8"), lambda y: y[:0]])
def test_a_failed_call_leaves_no_shape_behind(last):
    def function(i):
        y = get_namespace(i).asarray(V)[i]
        return y + 1, last(y)

    good, model = np.int32([1, 0]), compiled(function, np.int32([0, 1]), dynamic_batch=True)
    for bad in ([9, 1, 1], [9], [1, 9]):
        for pair in zip(model(good), function(good), strict=True):
            assert_same(*pair)
        with fails():
            model(np.int32(bad))


@each_exporter
def test_a_mask_must_be_as_long_as_its_array(exporter):
    def written(x, mask):
        x[mask] = 0
        return x

    for function in (written, lambda x, mask: x[mask]):
        model = exported(exporter, function, V, V > 15, dynamic_axes={"x": {0: "n"}, "mask": {0: "m"}})
        with fails():
            model(V, np.array([True]))


@on_openvino
def test_a_length_beyond_the_bound_fails_only_where_that_counts():
    x = np.zeros(2**24 + 1, "float32")
    x[-1] = 1
    position = compiled(lambda x: cond(x[0] == 0, lambda: x.argmax(), lambda: x.argmin()), V, dynamic_batch=True)
    assert position(x[1:])[0] == 2**24 - 1
    with fails(r"2\*\*24"):
        position(x)
    assert compiled(lambda x: (x * 2).max() + x.var(), V, dynamic_batch=True)(x)[0] == pytest.approx(2)


@on_openvino
def test_a_loop_beyond_the_bound_on_its_steps_fails(monkeypatch):
    def function(limit):
        return while_loop(lambda pair: pair[0] < limit, lambda pair: (pair[0] + 1, pair[1] + 1), (0 * limit, 0))[1]

    monkeypatch.setattr("xp_keras._export.openvino.graphs.LONGEST_UNKNOWN", 20)
    model, by_jit = compiled(function, np.array(5, "float32")), jit(function, backend="openvino")
    for limit in (0, 20):
        assert model(np.float32(limit))[0] == by_jit(np.array(limit, "float32")) == limit
    with fails("steps"):
        model(np.float32(21))
    with pytest.raises(xp_keras.UnsupportedError, match="while_loop"):
        by_jit(np.array(21, "float32"))


@on_openvino
def test_more_steps_than_32_bits_count_are_refused():
    with pytest.raises(xp_keras.UnsupportedError, match="32 bits"):
        xp_keras.openvino.export(lambda x: scan(lambda y, _: (y + 1, None), x, length=2**32 + 2)[0], V)


@on_openvino
def test_an_infinity_in_float64_stays_one_or_spoils_the_results():
    def narrowed(x):
        return x.astype("float32") / 4

    x = np.array([np.inf, -1e300, 4.0])
    for results in (compiled(narrowed, x)(x), [jit(narrowed, backend="openvino")(x)]):
        assert results[0].tolist() == [np.inf, -np.inf, 1]
    model = compiled(lambda x: 1 / x, x, narrow=True)
    assert model(x)[0].tolist() == [0, 0, 0.25]
    assert np.isnan(model(np.array([1.0, 2.0, 0.0]))[0]).all()


@on_openvino
def test_a_carry_in_float16_is_rounded_at_each_step():
    def function(start, factor, step):
        xp = get_namespace(start)

        def advance(carry, _):
            return xp.astype(xp.astype(carry, xp.float32) * factor + step, carry.dtype), None

        return xp.astype(scan(advance, start, length=5)[0], xp.float32)

    run = jit(function, backend="openvino")
    start = np.arange(2**16, dtype="uint16").view("float16")
    for factor, step in ((1, 1), (1.5, 0), (0.75, 0)):
        numbers = np.array(factor, "float32"), np.array(step, "float32")
        with np.errstate(all="ignore"):
            np.testing.assert_array_equal(run(start, *numbers), function(start, *numbers))


@on_openvino
@pytest.mark.parametrize("axes", [{}, ROWS])
def test_a_zero_has_its_sign_where_that_is_read(axes):
    def function(x, y):
        xp = get_namespace(x)
        carried = scan(lambda carry, _: (-carry, None), x, length=3)[0]
        zeros = -x, x - y, x * -2, x / 3, 0 - x, x + 0, carried
        return *[1 / zero for zero in zeros], xp.signbit(x * 2), xp.atan2(x * 3, y - 1)

    x, y = np.float32([0, -0.0]), np.float32([0, 0])
    model = compiled(function, x + 1, y + 2, dynamic_batch=bool(axes))
    with np.errstate(divide="ignore"):
        for pair in zip(model(x, y), function(x, y), strict=True):
            assert_same(*pair)


@each_exporter
def test_a_model_fails_although_its_last_result_is_empty(exporter):
    model = exported(exporter, lambda x, i, y: (x[i], y * 2), V, np.int32([0]), V, dynamic_axes={2: {0: "rows"}})
    for y in (V, V[:0]):
        assert_same(model(V, np.int32([1]), y)[0], V[1:2])
        with pytest.raises(Exception, match="out of bounds"):
            model(V, np.int32([99]), y)
