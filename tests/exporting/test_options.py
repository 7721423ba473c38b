"""Opsets, names of nodes, files, the progress bar, and `jit` through ONNX Runtime."""

import io
import os
import re
import sys

import numpy as np
import pytest

import xp_keras
from tests.support import EXPORTERS
from tests.support.compare import assert_same
from tests.support.exporting import assert_fails, each_exporter, exported
from xp_keras import get_namespace, jit, scan

X = np.sin(np.arange(6000, dtype="float32")).reshape(2, 3000)
needs_onnx = pytest.mark.skipif("onnx" not in EXPORTERS, reason="it is about ONNX")
needs_openvino = pytest.mark.skipif("openvino" not in EXPORTERS, reason="it is about OpenVINO")


def varied(x):
    xp = get_namespace(x)
    reduced = xp.max(x, axis=1), xp.sum(x * x, axis=1), xp.prod(x[:, 1:4], axis=1), xp.any(x > 0, axis=0)
    return (
        *reduced,
        abs(xp.fft.rfft(x[:, :16])),
        xp.sort(x),
        xp.linalg.inv(x[:, 1:3]),
        scan(lambda c, r: (c + r, c), x[0], x)[1],
    )


@needs_onnx
@pytest.mark.parametrize("opset", [17, 18, 20, 23])
def test_an_opset_can_be_chosen(opset):
    assert xp_keras.onnx.export(lambda x: -x, X, opset=opset).opset_import[0].version == opset
    for got, want in zip(exported("onnx", varied, X, opset=opset)(X), varied(X), strict=True):
        assert_same(got, want, scale=10)


@needs_onnx
def test_the_bits_of_floats_can_be_viewed_from_opset_26():
    def f(x):
        xp = get_namespace(x)
        bits = xp.view(xp.where(x < 1, x, -0.0), xp.int32)
        return (
            bits,
            xp.view(x, xp.uint8),
            xp.max(xp.view(bits | 0x7F800000, xp.float32), axis=0),
            xp.view(x, xp.float64),
        )

    with pytest.raises(xp_keras.UnsupportedError, match=r"opset 21 has no BitCast, which view.*opset=26"):
        xp_keras.onnx.export(f, X)
    x = np.float32([[-0.0, 1.5, np.inf, -2], [0.25, 0, 3, -1.5]])
    for got, want in zip(exported("onnx", f, x[:1], opset=26, dynamic_batch=True)(x), f(x), strict=True):
        assert_same(got, want)


@needs_onnx
def test_an_opset_that_lacks_an_op_is_refused():
    with pytest.raises(xp_keras.UnsupportedError, match=r"opset 17 has no BitwiseAnd, which bitwise_and.*opset=18"):
        xp_keras.onnx.export(lambda x: x & 3, np.int32([1]), opset=17)
    with pytest.raises(ValueError, match="opset must be from 17"):
        xp_keras.onnx.export(lambda x: -x, X, opset=16)


@each_exporter
def test_a_node_is_named_after_the_function_and_the_line(exporter):
    line, model = sys._getframe().f_lineno, getattr(xp_keras, exporter).export(lambda x: get_namespace(x).var(x) + 1, X)
    names = [op.name for op in model.graph.node] if exporter == "onnx" else [op.friendly_name for op in model.get_ops()]
    assert {name.partition("/")[0] for name in names if "@" in name} == {
        f"{f}@test_options.py:{line}" for f in ("var", "add")
    }


@each_exporter
@pytest.mark.filterwarnings("ignore:.*branches on a dynamic length")
def test_a_model_lists_its_conditions(exporter):
    model = getattr(xp_keras, exporter).export(lambda x: x if x.shape[0] < 5 else -x, X, dynamic_batch=True)
    assert (
        model.metadata_props[0].value if exporter == "onnx" else model.get_rt_info("conditions").astype(str)
    ) == "batch < 5"


@each_exporter
@pytest.mark.parametrize("name", ["a\\", "a\0b", "a,b", " a", "<é&>"])
def test_a_name_is_kept_or_refused(exporter, name):
    try:
        model = getattr(xp_keras, exporter).export(lambda x: {name: -x, "b": x + 1}, X)
    except ValueError as refusal:
        assert re.search("cannot keep the name.*Rename", str(refusal))  # noqa: PT017
    else:
        assert (model.graph.output[0].name if exporter == "onnx" else model.output(0).any_name) == name


@needs_openvino
def test_an_export_that_is_cut_off_leaves_no_mixed_model(tmp_path, monkeypatch):
    path, replace = tmp_path / "model.xml", os.replace

    def only_weights(source, target):
        if str(target).endswith(".xml"):
            raise KeyboardInterrupt
        replace(source, target)

    xp_keras.openvino.export(lambda x: x * 2, X, path=path)
    monkeypatch.setattr(os, "replace", only_weights)
    with pytest.raises(KeyboardInterrupt):
        xp_keras.openvino.export(lambda x: x + 3, X, path=path)
    assert not path.exists()


@each_exporter
@pytest.mark.parametrize(("is_terminal", "delay"), [(True, 0), (True, 60), (False, 0)])
def test_a_slow_export_shows_its_progress_on_a_terminal(exporter, is_terminal, delay, monkeypatch):
    stream = io.StringIO()
    stream.isatty = lambda: is_terminal
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setattr("xp_keras._export.progress._SECONDS_BEFORE_IT_SHOWS", delay)
    getattr(xp_keras, exporter).export(lambda x: -x, X)
    assert ("Exporting" in stream.getvalue()) == (is_terminal and not delay)


@needs_onnx
def test_jit_runs_numpys_arrays_through_onnx_runtime_in_64_bits():
    def f(x, counts):
        x += 1e-12
        return {"x": varied(x), "counts": counts * 2**40, "picked": x[0, counts]}

    compiled, counts = jit(f, backend="onnx"), np.array([1, 2])
    for x in (np.float64(X), np.float64(X[::-1]), np.float64(X[:, ::2])):
        own, other = x.copy(), x.copy()
        got, want = map(xp_keras.tree.leaves, (compiled(own, counts), f(other, counts)))
        for result, expected in zip((*got, own), (*want, other), strict=True):
            assert type(result) is np.ndarray
            assert_same(result, expected, scale=10)
    with pytest.raises(IndexError, match="out of bounds"):
        compiled(np.float64(X), np.array([1, 3000]))


@each_exporter
def test_an_unwrapped_result_is_an_output(exporter):
    assert len(exported(exporter, lambda x: (x + 1, xp_keras.unwrap(xp_keras.wrap(x) * 2)), X)(X)) == 2


@needs_openvino
@pytest.mark.parametrize("dtype", ["float32", "uint8"])
def test_an_unwrapped_input_or_result_takes_no_other_ports_name(dtype):
    model = xp_keras.openvino.export(lambda x: (xp_keras.unwrap(x), y := x + 1, xp_keras.unwrap(y)), X.astype(dtype))
    assert [port.any_name for port in (*model.inputs, *model.outputs)] == ["x", "output_0", "output_1", "output_2"]


@each_exporter
def test_a_batch_meets_a_constant_stack(exporter):
    w = np.ones((4, 3, 5), "float32")

    def f(x):
        xp = get_namespace(x)
        return x @ xp.asarray(w), xp.ones((1, 1), x.dtype) / x * x[0], xp.astype(xp.arange(x.size // 2) * 160, xp.int32)

    model = exported(exporter, f, X[:, 1:4], dynamic_batch=True)
    for got, want in zip(model(X[:1, 1:4]), f(X[:1, 1:4]), strict=True):
        assert_same(got, want)


@each_exporter
def test_an_index_beyond_32_bits_wraps_or_fails(exporter):
    model = exported(
        exporter, lambda x, ids: get_namespace(x).take(x, ids, mode="wrap"), x := X[0, :3], np.array([0, 1])
    )
    ids = np.array([2**32 + 1, 2**32])
    assert_fails(model, x, ids) if exporter == "openvino" else assert_same(model(x, ids)[0], x[[2, 1]])


@needs_openvino
def test_deeply_nested_branches_that_may_fail_are_refused():
    def nested(x, depth=30):
        return xp_keras.cond(x[depth] > 0, lambda: nested(x - 1, depth - 1), lambda: -x) if depth else x

    with pytest.raises(xp_keras.UnsupportedError, match=r"levels of cond.*in a loop"):
        xp_keras.openvino.export(nested, X[0], dynamic_batch=True)


@each_exporter
def test_a_namespace_takes_numpys_constants_beside_traced_arrays(exporter):
    def f(x):
        return get_namespace(X, x).maximum(x, X)

    assert_same(exported(exporter, f, X)(-X)[0], abs(X))
    assert_same(jit(f, backend=exporter)(-X), abs(X))


@each_exporter
@pytest.mark.deep("openvino")
def test_deeply_nested_branches_compile(exporter):
    def nested(x, depth=40):
        return xp_keras.cond(x.sum() > -5 * depth, lambda: nested(x - 1, depth - 1), lambda: -x) if depth else x

    model = exported(exporter, nested, X[0, :3], dynamic_batch=True)
    for start in (-50, -20, 0, 39, 50):
        assert_same(model(X[1, :5] + start)[0], nested(X[1, :5] + start))
