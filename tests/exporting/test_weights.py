"""A model stores each weight once, in its own dtype, and its files are replaced whole."""

import resource
import signal
from contextlib import contextmanager

import ml_dtypes
import numpy as np
import pytest

import xp_keras
from tests.support.exporting import SUFFIXES, each_exporter, loaded, op_types
from xp_keras import cond, get_namespace, scan

onnx = pytest.importorskip("onnx")
_RNG = np.random.default_rng(0)
W, X = (_RNG.normal(size=shape).astype("float32") / 16 for shape in [(256, 256), (3, 256)])
KERNEL, IMAGES = (_RNG.normal(size=shape).astype("float32") for shape in [(4, 2, 3, 3), (1, 4, 5, 5)])


def _saved(exporter, function, example, folder, **options):
    """Export, compare with the plain call, and return the model and the bytes of its weights' file."""
    path = folder / f"model{SUFFIXES[exporter]}"
    model = getattr(xp_keras, exporter).export(function, example, path=path, **options)
    np.testing.assert_allclose(loaded(exporter, path)(example)[0], function(example), atol=1e-4)
    return model, path.with_suffix(".bin" if exporter == "openvino" else ".onnx").stat().st_size


def _in_bodies(x):
    x = scan(lambda x, _: (x @ W, None), x @ W, length=2)[0]
    return cond(x[0, 0] > 0, lambda: x @ W, lambda: x @ W.T + 1)


def _through_views(x):
    xp = get_namespace(x)
    table = xp.asarray(W)
    return (x @ table.mT + table[xp.argmax(x, axis=1)])[:, :128] @ xp.reshape(table, (512, 128)).mT


def _both_ways(x):
    return x @ W.T + x @ W * 2


@each_exporter
@pytest.mark.parametrize("function", [_in_bodies, _through_views, _both_ways])
def test_a_weight_is_stored_once(exporter, function, tmp_path):
    assert _saved(exporter, function, X, tmp_path)[1] < 1.05 * W.nbytes


@each_exporter
@pytest.mark.parametrize("dtype", ["float16", ml_dtypes.bfloat16, "int8", "uint8"])
def test_a_narrow_weight_is_stored_as_it_was_given(exporter, dtype, tmp_path):
    narrow, scales = (abs(W) * 200).astype(dtype), np.linspace(1e-3, 2e-3, 256, dtype="float32")

    def function(x):
        xp = get_namespace(x)
        wide = xp.astype(xp.asarray(narrow), xp.float32) if type(x) is not np.ndarray else narrow.astype("float32")
        return x @ ((wide - 3) * scales).mT + x @ wide / 100

    assert _saved(exporter, function, X, tmp_path, dynamic_batch=True)[1] < 1.1 * narrow.nbytes


@each_exporter
def test_a_widened_weight_may_be_read_and_written_to(exporter, tmp_path):
    def function(x):
        xp = get_namespace(x)
        wide = xp.astype(xp.asarray(W.astype("float16")), xp.float32)
        before = x @ wide * float(wide[0, 0])
        wide[:, 0] = 1
        return before + x @ wide

    _saved(exporter, function, X, tmp_path)


@each_exporter
@pytest.mark.parametrize("name", ["conv", "conv_transpose"])
def test_a_scale_and_a_bias_fold_into_a_convolution(exporter, name, tmp_path):
    mean, spread = np.float32([[1, 2, 3, 4], [0.5, 2, -1, 3]])[..., None, None]

    def function(x):
        return 1 - (getattr(get_namespace(x).nn, name)(x, KERNEL, groups=2) - mean) / spread * 2

    options = {"precision": "runtime"} if exporter == "openvino" else {}
    model = getattr(xp_keras, exporter).export(function, IMAGES, **options)
    assert not {"Mul", "Div", "Sub", "Multiply", "Divide", "Subtract"} & set(op_types(model))
    _saved(exporter, function, IMAGES, tmp_path)


@each_exporter
def test_a_convolution_that_others_read_keeps_its_values(exporter, tmp_path):
    def function(x):
        nn = get_namespace(x).nn
        y = nn.conv(x, KERNEL, groups=2) + 1
        return y * 2 + y * y + nn.conv(x * 2, KERNEL, groups=2) * 3

    _saved(exporter, function, IMAGES, tmp_path)


@each_exporter
def test_one_kernel_serves_a_convolution_and_its_transpose(exporter, tmp_path):
    kernel = W[:32, :32, None, None].copy()

    def function(x):
        return get_namespace(x).nn.conv(x, kernel) + get_namespace(x).nn.conv_transpose(x, kernel)

    assert _saved(exporter, function, X.reshape(1, 32, 4, 6), tmp_path)[1] < 1.5 * kernel.nbytes


def test_external_data_is_asked_for_or_needed(tmp_path, monkeypatch):
    path = tmp_path / "model.onnx"
    assert _saved("onnx", _in_bodies, X, tmp_path, external_data=True)[1] < W.nbytes / 10
    monkeypatch.setattr("xp_keras._export.onnx.drafts._MOST_BYTES", W.nbytes - 1)
    (tmp_path / "model.onnx.data").unlink()
    model, size = _saved("onnx", _in_bodies, X, tmp_path)
    assert size < W.nbytes / 10
    assert onnx.load(path).graph.initializer[-1].raw_data == model.graph.initializer[-1].raw_data
    with pytest.raises(xp_keras.UnsupportedError, match="at most 2 GB"):
        xp_keras.onnx.export(_in_bodies, X, external_data=False)
    with pytest.raises(ValueError, match="needs a path"):
        xp_keras.onnx.export(_in_bodies, X, external_data=True)


@pytest.mark.deep
def test_weights_beyond_two_gigabytes(tmp_path):
    weights = [np.full((2**14, 2**13), number, "float32") + np.eye(1, 2**13, dtype="float32") for number in range(5)]
    x, path = np.eye(1, 2**14, dtype="float32"), tmp_path / "model.onnx"
    xp_keras.onnx.export(lambda x: sum(x @ each for each in weights), x, path=path, check=False)
    assert loaded("onnx", path)(x)[0][0, :2].tolist() == [15, 10]


@contextmanager
def _files_of_at_most(size):
    limits, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)


@pytest.mark.parametrize(("exporter", "options"), [("onnx", {}), ("onnx", {"external_data": True}), ("openvino", {})])
@pytest.mark.parametrize("room", [100, W.nbytes - 100])
def test_a_full_disk_leaves_the_old_model_whole(exporter, options, room, tmp_path):
    pytest.importorskip(exporter)
    _saved(exporter, lambda x: x @ W, X, tmp_path, **options)
    before = {each: each.read_bytes() for each in tmp_path.iterdir()}
    with pytest.raises(OSError), _files_of_at_most(room):  # noqa: PT011
        getattr(xp_keras, exporter).export(
            lambda x: x @ (2 * W), X, path=tmp_path / f"model{SUFFIXES[exporter]}", **options
        )
    assert {each: each.read_bytes() for each in tmp_path.iterdir()} == before


@pytest.mark.filterwarnings("ignore")
def test_onnx_runtimes_quantizer_takes_a_model(tmp_path):
    from onnxruntime import quantization

    def function(x):
        xp = get_namespace(x)
        y = xp.nn.max_pool(xp.maximum(xp.nn.conv(x, KERNEL, groups=2, padding=1), 0), 2)
        return xp.nn.gelu(xp.nn.layer_norm(xp.tile(xp.reshape(y, (-1, 16)), (1, 16)) @ W.T))

    class Reader(quantization.CalibrationDataReader):
        batches = iter([{"x": IMAGES}])

        def get_next(self):
            return next(self.batches, None)

    size = _saved("onnx", function, IMAGES, tmp_path, dynamic_batch=True)[1]
    given, prepared, dynamic, static = (
        tmp_path / f"{name}.onnx" for name in ("model", "prepared", "dynamic", "static")
    )
    quantization.quant_pre_process(given, prepared)
    quantization.quantize_dynamic(given, dynamic, weight_type=quantization.QuantType.QUInt8)
    quantization.quantize_static(prepared, static, Reader())
    for path in dynamic, static:
        assert path.stat().st_size < size / 3
        np.testing.assert_allclose(loaded("onnx", path)(IMAGES)[0], function(IMAGES), atol=0.15)


def test_with_the_runtimes_precision_its_tools_take_effect(tmp_path):
    ov, sizes = pytest.importorskip("openvino"), {}
    for precision in "float32", "runtime":
        model = xp_keras.openvino.export(lambda x: x @ W.T, X, precision=precision)
        ov.save_model(model, tmp_path / "model.xml", compress_to_fp16=True)
        sizes[precision] = round((tmp_path / "model.bin").stat().st_size / W.nbytes, 1)
        assert ("DisablePrecisionConversion" in (tmp_path / "model.xml").read_text()) == (precision == "float32")
    assert sizes == {"float32": 1, "runtime": 0.5}
