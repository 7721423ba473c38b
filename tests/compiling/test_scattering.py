"""`at`, the segment reductions and `top_k` under each compiler, in exported models, and under each autodiff."""

import importlib

import numpy as np
import pytest

import xp_keras
from tests.compiling.compilers import COMPILERS, each_compiler
from tests.compiling.differentiation import assert_follows_curve, derivatives, each_backend, weighted_sum
from tests.functions.test_at import METHODS
from tests.functions.test_segments_and_ranks import AWKWARD, crowded
from tests.support import BACKENDS, DEPTH, EXPORTERS
from tests.support.batching import Job, run_together
from tests.support.compare import assert_same, host
from tests.support.exporting import each_exporter, exported
from tests.support.scatter_cases import top_k


def updates(x, ids, values, step):
    """Every method, by traced rows, elements, masks and a loop's counter."""
    xp = xp_keras.get_namespace(x)
    keyed = [(ids, values), ((ids, ids % 2), values[:, 0]), (x > 0, 2.0), ((ids > 0, step), 3.0), ((..., step), 0.5)]
    calls = [(key, value, method) for key, value in keyed for method in METHODS]
    # Compiling takes long, so a quick run has every method by rows, and `set` or one other by the other keys.
    calls = calls if DEPTH > 1 else [calls[place] for place in (0, 1, 2, 3, 4, 5, 7, 12, 23, 27)]
    results = [getattr(xp.at(x)[key], method)(value) for key, value, method in calls]
    return [*results, xp.at(x)[1:, ::-1].add(x[:-1]), xp.at(x)[step].set(values[0])]


def reductions(x, ids, values, step):
    xp = xp_keras.get_namespace(x)
    count = xp.shape(x)[0]
    by_segment = [each(values, ids - 1, count) for each in (xp.segment_sum, xp.segment_max, xp.segment_min)]
    return [
        *by_segment,
        xp.bincount(ids, length=3),
        xp.bincount(ids, xp.sum(x, 1), length=3),
        xp.one_hot(ids[:2], count),
    ]


def operands(rows):
    rng = np.random.default_rng(rows)
    x, values = (rng.integers(-8, 9, (rows, 3)).astype("float32") / 4 for _ in "xv")
    values[:1, 1] = np.nan
    return x, rng.integers(-1, max(rows - 2, 0), rows).astype("int32"), values, np.array(1, "int32")


def assert_all_same(got, want):
    for ours, theirs in zip(got, want, strict=True):
        assert_same(ours, theirs, dtype=host(ours).dtype.name, scale=1)


@pytest.mark.sampled("tf.xla", "tf.xla.unknown_batch")
@pytest.mark.deep("torch.compile", "torch.jit", "jax.vmap")
@pytest.mark.filterwarnings("ignore")
@each_compiler
def test_compiled_results_are_numpys(compiler):
    def both(*arrays):
        return updates(*arrays) + reductions(*arrays)

    backend, run, dynamic = COMPILERS[compiler]
    xp = importlib.import_module(f"xp_keras.{backend}")
    arrays, want = [xp.asarray(x) for x in operands(6)], both(*operands(6))
    (got,) = run_together([Job(run, both, arrays, len(want), dynamic(arrays))])
    assert_all_same(got, want)


@each_exporter
@pytest.mark.parametrize(("function", "batches"), [(updates, (2, 40)), (reductions, (0, 1, 5000))])
@pytest.mark.sampled("openvino")
def test_an_exported_model_takes_other_batches(exporter, function, batches):
    model = exported(exporter, function, *operands(6), dynamic_batch=True)
    for rows in batches:
        assert_all_same(model(*operands(rows)), function(*operands(rows)))


@pytest.mark.parametrize("backend", [name for name in BACKENDS if name not in ("numpy", "torch")])
def test_a_traced_mask_with_a_value_for_each_element_is_refused(backend):
    xp = importlib.import_module(f"xp_keras.{backend}")
    with pytest.raises(xp_keras.TracingError, match=r"add\(\) on .*shape depends on the values"):
        xp_keras.jit(lambda x: xp.at(x)[x > 0].add(x[:2]))(xp.asarray([1.0, -1.0, 2.0]))


@each_exporter
@pytest.mark.parametrize("segments", [10, 200_000])
def test_an_exported_sum_keeps_its_digits(exporter, segments):
    data, ids, want = crowded(400_000, segments)

    def sums(data, ids):
        return xp_keras.get_namespace(data).segment_sum(data, ids, segments)

    (got,) = exported(exporter, sums, data[:5], ids[:5], dynamic_batch=True)(data, ids)
    np.testing.assert_allclose(got, want, rtol=3e-5)


def _tops(*counts):
    def function(x):
        xp = xp_keras.get_namespace(x)
        return [xp.top_k(x, k, mode=mode).indices for k in counts for mode in ("largest", "smallest")]

    return function


def _wanted_tops(x, *counts):
    return [top_k(x, k, mode=mode)[1] for k in counts for mode in ("largest", "smallest")]


@each_exporter
def test_an_exported_top_k_keeps_the_order_of_ties_and_nan(exporter):
    rng = np.random.default_rng(0)
    model = exported(exporter, _tops(1, 4, 13), np.stack([AWKWARD] * 2), dynamic_axes={"x": {0: "rows", 1: "length"}})
    for shape in ((50, 13), (3, 700), (0, 13)):
        x = rng.choice(AWKWARD, shape)
        assert_all_same(model(x), _wanted_tops(x, 1, 4, 13))


@each_exporter
def test_an_exported_top_k_fails_on_an_axis_that_is_too_short(exporter):
    model = exported(exporter, _tops(4), AWKWARD, dynamic_batch=True)
    assert_all_same(model(AWKWARD[:4]), _wanted_tops(AWKWARD[:4], 4))
    for length in (3, 0):
        with pytest.raises(Exception, match=r"TopK|Reshape|the lengths do not fit top_k"):
            model(AWKWARD[:length])


@pytest.mark.skipif("openvino" not in EXPORTERS, reason="it is about OpenVINO")
@pytest.mark.parametrize("dynamic_batch", [False, True])
def test_narrowed_segments_start_from_the_limits_of_32_bits(dynamic_batch):
    def extremes(data, ids):
        xp = xp_keras.get_namespace(data)
        return [each(data, ids, xp.shape(data)[0]) for each in (xp.segment_max, xp.segment_min)]

    given = np.array([-5, 7, -3]), np.array([0, 1, 0])
    with pytest.raises(xp_keras.UnsupportedError, match="computes in 32 bits"):
        xp_keras.openvino.export(extremes, *given)
    model = exported("openvino", extremes, *given, narrow="integers", dynamic_batch=dynamic_batch)
    assert [x.tolist() for x in model(*given)] == [[-3, 7, -(2**31)], [-5, 7, 2**31 - 1]]


@pytest.mark.skipif("openvino" not in EXPORTERS, reason="it is about OpenVINO")
def test_openvino_ranks_many_without_its_quadratic_sort():
    x = np.random.default_rng(0).integers(0, 9000, 70_000).astype("float32")
    x[::1000] = np.nan
    model = xp_keras.openvino.export(_tops(50_000), x, check=False)
    assert {node.get_attributes()["stable"] for node in model.get_ops() if node.get_type_name() == "TopK"} == {False}
    assert_all_same(xp_keras.jit(_tops(50_000), backend="openvino")(x), _wanted_tops(x, 50_000))


@each_backend
@pytest.mark.parametrize("method", METHODS)
def test_derivatives_of_updates_agree_with_finite_differences(backend, method):
    rng = np.random.default_rng(1)
    start, direction = rng.uniform(-2, 2, (2, 8, 2))
    # A product's derivative is hardest at its zeros.
    start[4:6, 0] *= method != "multiply"

    def curve(xp, t):
        moved = xp.asarray(start) + t * xp.asarray(direction)
        x, values = moved[:4], moved[4:] * moved[4:] - moved[4:]
        keyed = [([2, 2, 0, 2], values), (np.s_[1:3], values[2:]), (xp.asarray(start[:4] > 0), values[3, 1])]
        return weighted_sum(xp, [getattr(xp.at(x)[key], method)(value) for key, value in keyed])

    assert_follows_curve(backend, curve)


@each_backend
@pytest.mark.parametrize("method", ["max", "min"])
def test_ties_share_a_gradient_equally(backend, method):
    def function(xp, ones):
        def updated(start, key, value):
            return getattr(xp.at(ones[start : start + 1])[key], method)(value)

        segments = getattr(xp, f"segment_{method}")(ones[8:], xp.asarray([0, 0, 5]), 1)
        repeated = updated(0, [0, 0, 0], ones[1:4])
        return repeated + updated(4, np.s_[:], ones[5]) + updated(6, [True], ones[7]) + segments

    assert derivatives(backend, function, np.ones(11))[0].tolist() == [0.25] * 4 + [0.5] * 6 + [0]


@each_backend
def test_what_a_mask_leaves_out_does_not_spoil_a_gradient(backend):
    def function(xp, factor):
        x = xp.asarray(np.array([2, np.inf]))
        return xp.at(x)[xp.isfinite(x)].multiply(factor)[0]

    assert derivatives(backend, function, 3.0)[0] == 2
