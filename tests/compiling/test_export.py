"""Exporting to OpenVINO: saved models, dynamic batches, and 32 bits."""

from xml.etree import ElementTree

import numpy as np
import openvino as ov
import pytest

import xp_keras
import xp_keras.openvino as xp
from tests.functions.test_special_values import all_pairs, awkward
from tests.support import assert_runs
from tests.support.compare import assert_same

WEIGHTS = np.random.default_rng(0).normal(size=(4, 3)).astype("float32")


def through_openvino(function, *arrays, **options):
    return xp_keras.jit(function, backend="openvino", **options)(*arrays)


def test_a_saved_model_runs_without_this_package_at_full_precision(tmp_path):
    model = xp.export(
        lambda x: x @ xp.asarray(WEIGHTS), np.ones((2, 4), "float32"), dynamic_batch=True, path=tmp_path / "model.xml"
    )
    assert isinstance(model, ov.Model)
    assert_runs(f"""
        import sys, numpy as np, openvino as ov
        compiled = ov.Core().compile_model({str(tmp_path / "model.xml")!r}, "CPU")
        assert compiled(np.eye(4, dtype="float32"))[0].tolist() == {WEIGHTS.tolist()}
        assert "xp_keras" not in sys.modules
    """)


def test_every_op_is_marked_to_keep_float32(tmp_path):
    """Without the mark, only a processor with bfloat16 would show the loss."""
    xp.export(lambda x: xp.fmod(x @ xp.asarray(WEIGHTS), 3.0), np.ones((2, 4), "float32"), path=tmp_path / "m.xml")
    layers = list(ElementTree.parse(tmp_path / "m.xml").iter("layer"))
    assert {"MatMul", "Loop"} <= {layer.get("type") for layer in layers}
    assert all(layer.find("rt_info/attribute[@name='DisablePrecisionConversion']") is not None for layer in layers)


@pytest.mark.parametrize("dynamic_batch", [False, True])
@pytest.mark.parametrize(
    "function",
    [
        lambda xp, x, w: x @ w + w[0],
        lambda xp, x, w: x.T @ x,
        lambda xp, x, w: (x.T * 3).T @ w * w[1],
        lambda xp, x, w: xp.tanh((xp.sqrt(abs(x)) - x) @ w) @ w.T,
        lambda xp, x, w: xp.sum(x, axis=0) @ w,
        lambda xp, x, w: x[:, None, :] @ xp.tanh(x.T @ x / 9),
        lambda xp, x, w: w.T @ x[:, :, None],
        lambda xp, x, w: x[:, None, None, :] @ xp.stack([w, w * 2]),
    ],
)
def test_products_keep_float32_under_default_settings(function, dynamic_batch, tmp_path):
    x = np.random.default_rng(1).normal(size=(9, 4)).astype("float32")
    path = tmp_path / "m.xml"
    model = xp.export(lambda x: function(xp, x, xp.asarray(WEIGHTS)), x, dynamic_batch=dynamic_batch, path=path)
    for source in (path, model):
        np.testing.assert_allclose(ov.Core().compile_model(source, "CPU")(x)[0], function(np, x, WEIGHTS), atol=1e-5)


def test_a_loaded_model_outlives_an_export_to_its_file(tmp_path):
    assert_runs(f"""
        import numpy as np, openvino as ov, xp_keras.openvino as xp
        path, x = {str(tmp_path / "m.xml")!r}, np.zeros(100_000, "float32")
        xp.export(lambda x: x + xp.arange(100_000, dtype=xp.float32), x, path=path)
        loaded = ov.Core().read_model(path)
        xp.export(lambda x: x + 1, x, path=path)
        assert (ov.Core().compile_model(loaded, "CPU")(x)[0] == np.arange(100_000)).all()
        assert (ov.Core().compile_model(path, "CPU")(x)[0] == 1).all()
    """)


def test_a_failed_save_leaves_the_old_files(tmp_path):
    pytest.importorskip("resource")
    xp.export(lambda x: x @ xp.asarray(WEIGHTS), np.ones((2, 4), "float32"), path=tmp_path / "m.xml")
    before = {path.name: path.read_bytes() for path in tmp_path.iterdir()}
    assert_runs(f"""
        import resource, pytest, xp_keras.openvino as xp
        resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))
        weights = xp.arange(100_000, dtype=xp.float32)
        with pytest.raises((OSError, RuntimeError)):
            xp.export(lambda x: x + weights, weights, path={str(tmp_path / "m.xml")!r})
    """)
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_dynamic_batch_is_right_for_any_size():
    def function(x):
        lib = xp_keras.get_namespace(x)
        rows = lib.shape(x)[0]
        centred = x - lib.nanmean(x, axis=0)
        return (
            lib.sort(centred, axis=0),
            lib.median(x, axis=0),
            lib.cumprod(x / 4 + 1, axis=0),
            lib.argmax(x, axis=0),
            lib.ones((rows, 2), dtype=x.dtype),
        )

    compiled = ov.Core().compile_model(xp.export(function, np.ones((5, 3), "float32"), dynamic_batch=True), "CPU")
    for rows in (1, 2, 5, 300):
        x = np.random.default_rng(rows).normal(size=(rows, 3)).astype("float32")
        for got, want in zip(compiled(x).to_tuple(), function(x), strict=True):
            assert_same(got, want, scale=1)


@pytest.mark.parametrize(
    "function", [lambda x: xp.sum(x) / len(x), lambda x: x[: len(x * 2) // 2], lambda x: xp.zeros(len(x))]
)
def test_a_graph_that_depends_on_len_is_refused(function):
    with pytest.raises(xp_keras.TracingError, match=r"need a plain integer.*x\.shape"):
        xp.export(function, np.ones((4, 2), "float32"), dynamic_batch=True)


@pytest.mark.parametrize(
    ("function", "values"),
    [
        (lambda x: x * x, np.array([100000])),
        (lambda x: x, np.array([2**40])),
        (lambda x: x + 1, np.array([0.1])),
        (xp.sum, np.array([2**30] * 4, "int32")),
        (lambda x: xp.argmax(x) * 2**31, np.ones(3, "float32")),
        (lambda x: xp.astype(x, xp.int64), np.ones(3, "float32")),
        (lambda x: x - 1, np.zeros(1, "uint32")),
    ],
)
def test_64_bits_are_refused(function, values):
    with pytest.raises(xp_keras.UnsupportedError, match=r"32 bits.*narrow=True"):
        through_openvino(function, values)


def test_an_unwrapped_node_is_a_result_too():
    assert_same(through_openvino(lambda x: xp_keras.unwrap(-x), WEIGHTS), -WEIGHTS)


def test_narrowing_can_be_accepted():
    assert_same(through_openvino(lambda x: x * x, np.array([1000]), narrow=True), [10**6])
    assert_same(through_openvino(lambda x: x / 3, np.array([1.0]), narrow=True), [float(np.float32(1) / 3)])


def test_indices_counts_and_small_constants_are_let_through():
    def function(x):
        lib = xp_keras.get_namespace(x)
        return lib.take(lib.asarray([10, 20, 30]), lib.argmax(x, axis=1)) + lib.count_nonzero(x > 0) * 2

    assert_same(through_openvino(function, WEIGHTS), function(WEIGHTS))


@pytest.mark.parametrize("name", ["broadcast_to", "reshape", "permute_dims", "tile", "flip", "squeeze"])
def test_layouts_of_a_0d_array_compile(name):
    value = np.array(2, "float32")
    assert_same(through_openvino(lambda x: getattr(xp, name)(x, ()), value), value)


def test_what_has_no_lowering_is_refused_by_name():
    with pytest.raises(xp_keras.UnsupportedError, match=r"eig\(\) on OpenVINO: this cannot be compiled.*no op for eig"):
        through_openvino(lambda x: xp.linalg.eig(x @ x.T), WEIGHTS)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", ["remainder", "floor_divide", "pow", "atan2", "nextafter", "hypot"])
def test_guards_survive_compiling(name):
    a, b = all_pairs(awkward("float32"))
    assert_same(
        through_openvino(getattr(xp, name), a, b), xp_keras.to_numpy(getattr(xp, name)(xp.asarray(a), xp.asarray(b)))
    )
