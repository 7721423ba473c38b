"""The layers of `xp.nn` and their gradients, against torch in float64, on every backend and as models."""

import functools

import numpy as np
import pytest

import xp_keras
from tests.support import DEPTH
from tests.support.cases import Call, call
from tests.support.compare import host
from tests.support.draw import Draw
from tests.support.exporting import SUFFIXES, assert_fails, each_exporter, exported, loaded, op_types
from tests.support.network_cases import DRAWS, JUDGES, as_tensor
from xp_keras import get_namespace

torch = pytest.importorskip("torch")
each_layer = pytest.mark.parametrize("name", DRAWS)
pytestmark = pytest.mark.filterwarnings("ignore:Using padding='same'")
SPATIAL = [name for name in DRAWS if name not in ("attention", "layer_norm", "gelu")]


def _calls(name, count, seed=""):
    return [DRAWS[name](Draw(f"{name} {seed} {number}", "float32", False)) for number in range(count * DEPTH)]


def _of_floats(given):
    """Return the call's floating arrays, and a function that applies a layer to others in their place."""

    def apply(layer, convert, floats):
        rest = iter(floats)
        return given.map(lambda x: next(rest) if x.dtype.kind == "f" else convert(x))(layer)

    return [x for x in given.arrays() if x.dtype.kind == "f"], apply


def _judged(name, apply, floats):
    tensors = [as_tensor(x).requires_grad_() for x in floats]
    y = apply(JUDGES[name], as_tensor, tensors)
    return [x.detach().numpy() for x in (y, *torch.autograd.grad(y.sin().sum(), tensors))]


def _with_gradients(name, apply):
    def function(*floats):
        def loss(floats):
            xp = get_namespace(*floats)
            return xp.sum(xp.sin(apply(getattr(xp.nn, name), xp.asarray, floats)))

        xp = get_namespace(*floats)
        return [apply(getattr(xp.nn, name), xp.asarray, floats), *xp_keras.grad(loss)(list(floats))]

    return function


def _assert_close(got, want, given):
    for ours, theirs in zip(got, want, strict=True):
        options = [x.shape if hasattr(x, "shape") else x for x in (*given.args, *given.kwargs.items())]
        assert ours.dtype == "float32"
        np.testing.assert_allclose(
            ours, theirs.astype("float32"), atol=2e-4, rtol=1e-4, strict=True, err_msg=str(options)
        )


@each_layer
def test_values_and_gradients_match_torch(xp, name):
    for given in _calls(name, 2 if "jax" in xp.__name__ or "openvino" in xp.__name__ else 6, xp.__name__):
        floats, apply = _of_floats(given)
        got = _with_gradients(name, apply)(*map(xp.asarray, floats))
        _assert_close(map(host, got), _judged(name, apply, floats), given)


def _open_axes(name, given):
    x = given.args[0]
    if name not in SPATIAL:
        return [0] if x.ndim > 1 and name != "attention" else []
    return [0, *(range(1, x.ndim - 1) if given.kwargs.get("channels_last") else range(2, x.ndim))]


@each_exporter
@each_layer
def test_models_with_gradients_match_torch_at_other_sizes(exporter, name):
    for turn, given in enumerate(_calls(name, 2, exporter)):
        (x, *others), apply = _of_floats(given)
        axes, function = _open_axes(name, given) if turn % 2 else [], _with_gradients(name, apply)
        labels = {"x": {axis: f"n{axis}" for axis in axes}}
        model = exported(exporter, lambda x, others, f=function: f(x, *others), x, others, dynamic_axes=labels)
        larger = np.random.default_rng(0).normal(
            size=[n + 2 * (axis in axes) + (axis in axes[1:2]) for axis, n in enumerate(x.shape)]
        )
        for each in (x, larger.astype("float32")):
            _assert_close(model(each, *others), _judged(name, apply, [each, *others]), given)


def _noise(*shape):
    return np.random.default_rng(len(shape)).normal(size=shape).astype("float32")


_IMAGES, _KERNEL, _HEADS = _noise(2, 4, 6, 6), _noise(4, 4, 3, 3), _noise(2, 2, 3, 4)
#: A plain call of each layer on its first operand.
_USUAL = {
    "conv": call(_IMAGES, _KERNEL, _noise(4), padding=1),
    "conv_transpose": call(_IMAGES, _KERNEL, stride=2),
    "max_pool": call(_IMAGES, 3, stride=2, padding=1),
    "avg_pool": call(_IMAGES, 2),
    "resize": call(_IMAGES, (12, 12)),
    "attention": call(_HEADS, _HEADS[::-1].copy(), _HEADS * 2),
    "layer_norm": call(_IMAGES),
    "gelu": call(_IMAGES),
}
_OPS = {
    "onnx": "Conv ConvTranspose MaxPool AveragePool Resize Attention LayerNormalization Gelu",
    "openvino": "Convolution ConvolutionBackpropData MaxPool AvgPool Interpolate ScaledDotProductAttention MVN Gelu",
}


def _usual(name):
    def layer(x):
        xp, given = get_namespace(x), _USUAL[name]
        others = [x + 1, x * 2] if name == "attention" else Call(given.args[1:], {}).map(xp.asarray).args
        return getattr(xp.nn, name)(x, *others, **given.kwargs)

    return layer, _USUAL[name].args[0]


def _with_nan(x):
    x = x.copy()
    x[0, 1, 2, 2] = np.nan
    x[1, 0, :, :] = -np.inf if x.shape == _IMAGES.shape else 1
    return x


def _assert_nan_and_empty_batches(name, run):
    layer, x = _usual(name)
    got, want = run(_with_nan(x)), layer(_with_nan(x))
    assert np.isnan(want[0]).any()
    np.testing.assert_allclose(*[y if name == "max_pool" else y[0] for y in (got, want)], atol=1e-4)
    assert run(x[:0]).shape == (0, *want.shape[1:])


@pytest.mark.filterwarnings("ignore:invalid value")
@each_layer
def test_nan_propagates_and_a_batch_may_be_empty(xp, name):
    _assert_nan_and_empty_batches(name, lambda x: host(_usual(name)[0](xp.asarray(x))))


@pytest.mark.filterwarnings("ignore:invalid value")
@each_exporter
@each_layer
def test_a_model_has_the_formats_own_op_and_does_so_too(exporter, name, tmp_path):
    (layer, x), path = _usual(name), tmp_path / f"model{SUFFIXES[exporter]}"
    options = {"opset": 23} if exporter == "onnx" else {"precision": "runtime"} if name == "attention" else {}
    axes = {"x": {0: "batch", 2: "height"}}
    model = getattr(xp_keras, exporter).export(layer, x, dynamic_axes=axes, path=path, **options)
    assert dict(zip(DRAWS, _OPS[exporter].split(), strict=True))[name] in op_types(model)
    run = loaded(exporter, path, **{"INFERENCE_PRECISION_HINT": "f32"} if "precision" in options else {})
    _assert_nan_and_empty_batches(name, lambda x: run(x)[0])


@each_layer
def test_a_layer_is_mapped_and_differentiated_twice(xp, name):
    layer, x = _usual(name)

    def curvature(x):
        total = xp_keras.grad(lambda x: get_namespace(x).sum(get_namespace(x).sin(layer(x))))
        return xp_keras.jvp(total, (x,), (x,))[1]

    rows = np.stack([x, x[::-1] / 2])
    got = xp_keras.vmap(curvature)(xp.asarray(rows))
    np.testing.assert_allclose(host(got), [curvature(row.astype("float64")) for row in rows], atol=2e-2, rtol=1e-3)


def test_the_first_of_equal_maxima_gets_the_gradient(xp):
    def total(x, window):
        return get_namespace(x).sum(get_namespace(x).nn.max_pool(x, window))

    for side in 2, 9:
        x = np.ones((1, 1, side, side), "float32")
        x[..., 0, 0] = 0
        assert np.flatnonzero(host(xp_keras.grad(total)(xp.asarray(x), side))).tolist() == [1]


def test_a_query_that_sees_no_key_gets_zeros_and_no_gradient(xp):
    def attend(q):
        xp = get_namespace(q)
        return xp.nn.attention(q, q, q + 1, mask=xp.asarray([[True] * 3, [False] * 3, [True, False, False]]))

    q = xp.asarray(_HEADS)
    assert not host(attend(q))[:, :, 1].any()
    assert np.isfinite(host(xp_keras.grad(lambda q: get_namespace(q).sum(attend(q)))(q))).all()


@pytest.mark.parametrize(
    ("name", "given", "message"),
    [
        ("conv", call(_IMAGES[:, :3], _KERNEL), r"x has 3 channels on axis 1, but a kernel of shape \(4, 4, 3, 3\)"),
        ("conv", call(_IMAGES, _KERNEL, groups=2), "with groups=2 takes 8"),
        ("conv", call(_IMAGES, _KERNEL, groups=3), "groups must be a positive divisor"),
        ("conv", call(_IMAGES, _KERNEL, channels_last=True), "x has 6 channels on axis 3.*channels_last=False"),
        ("conv", call(_IMAGES, _KERNEL, dilation=3), "a window that spans 7 does not fit axis 2, of length 6"),
        ("conv", call(_IMAGES, _KERNEL, stride=0), "stride must be at least 1"),
        ("conv", call(_IMAGES, _KERNEL, stride=2, padding="same"), "needs a stride of 1"),
        ("conv", call(_IMAGES, _KERNEL, _noise(3)), r"the bias must have the shape \(4,\)"),
        ("conv", call(_IMAGES[0], _KERNEL), "the kernel must have"),
        ("conv_transpose", call(_IMAGES, _KERNEL, output_padding=1), "output_padding must be less"),
        ("conv_transpose", call(_IMAGES, _KERNEL, padding=4), "leaves no result"),
        ("max_pool", call(_IMAGES, 7), "a window that spans 7 does not fit"),
        ("max_pool", call(_IMAGES, 2, stride=(1, 0), channels_last=True), "stride must be at least 1"),
        ("avg_pool", call(_IMAGES, 2, padding=2), "at most half of the window"),
        ("resize", call(_IMAGES, (0, 2)), "lengths of at least 1"),
        ("attention", call(_HEADS, _HEADS, _HEADS[:, :, :2]), "q, k and v must have the shapes"),
        ("layer_norm", call(_IMAGES, _noise(5)), "vectors as long"),
    ],
)
def test_bad_arguments_get_one_error(xp, name, given, message):
    with pytest.raises(ValueError, match=rf"{name}\(\) on .*{message}"):
        given.map(xp.asarray)(getattr(xp.nn, name))


@each_exporter
def test_a_model_fails_on_an_image_smaller_than_its_window(exporter):
    model = exported(
        exporter, lambda x: get_namespace(x).nn.conv(x, _KERNEL), _IMAGES, dynamic_axes={"x": {2: "height"}}
    )
    for height in 2, 1:
        assert_fails(model, _IMAGES[:, :, :height], reason="")


def _training_step(weights, images, labels):
    def loss(weights):
        xp = get_namespace(images)
        x = xp.nn.max_pool(xp.nn.gelu(xp.nn.conv(images, weights["first"], padding="same")), 2)
        x = xp.nn.avg_pool(xp.maximum(xp.nn.conv(x, weights["second"], weights["bias"]), 0), 2)
        return -xp.mean(xp.sum(xp.special.log_softmax(x[:, :, 0, 0], axis=1) * labels, axis=1))

    value, slopes = xp_keras.value_and_grad(loss)(weights)
    return xp_keras.tree.map(lambda x, slope: x - 0.3 * slope, weights, slopes), value


def _training_start(xp):
    """The class is the row that is bright."""
    rng, labels = xp.random.default_rng(0), xp.one_hot(xp.arange(12) % 3, 3, dtype=xp.float32)
    shapes = {"first": (4, 1, 3, 3), "second": (3, 4, 2, 2), "bias": (3,)}
    images = rng.normal(size=(12, 1, 6, 6)) / 4 + xp.repeat(labels, 2, axis=1)[:, None, :, None]
    return {name: rng.normal(size=shape) / 3 for name, shape in shapes.items()}, images, labels


def _losses(step, weights, *data):
    found = []
    for _ in range(25):
        weights, loss = step(weights, *data)
        found.append(float(loss))
    return found


@functools.cache
def _numpys_losses():
    found = _losses(_training_step, *_training_start(xp_keras.numpy))
    assert found[-1] < 0.75 * found[0]
    return found


@pytest.mark.usefixtures("without_inductor")
def test_a_network_trains_to_the_same_loss_from_one_key(xp):
    np.testing.assert_allclose(_losses(xp_keras.jit(_training_step), *_training_start(xp)), _numpys_losses(), rtol=2e-3)


@each_exporter
def test_its_training_step_runs_as_a_model(exporter):
    start = _training_start(xp_keras.numpy)
    model = exported(exporter, _training_step, *start)

    def step(weights, *data):
        *new, loss = model(*weights.values(), *data)
        return dict(zip(weights, new, strict=True)), loss

    np.testing.assert_allclose(_losses(step, *start), _numpys_losses(), rtol=2e-3)


def _long_signal():
    x = _noise(1, 1, 48_000)
    return x, np.interp((np.arange(44_100) + 0.5) * 48_000 / 44_100 - 0.5, np.arange(48_000), x[0, 0])


def test_a_long_axis_is_resized_at_the_exact_places(xp):
    x, want = _long_signal()
    np.testing.assert_allclose(host(xp.nn.resize(xp.asarray(x), 44_100))[0, 0], want, atol=1e-5)


@each_exporter
def test_so_is_a_dynamic_axis_that_turns_out_long(exporter):
    def resample(x):
        return get_namespace(x).nn.resize(x, x.shape[2] * 147 // 160)

    x, want = _long_signal()
    model = exported(exporter, resample, x[..., :160], dynamic_axes={"x": {2: "samples"}})
    np.testing.assert_allclose(model(x)[0][0, 0], want, atol=1e-5)
    np.testing.assert_allclose(model(x[..., :320])[0], resample(x[..., :320]), atol=1e-3)


def test_onnxs_attention_takes_the_least_float_and_empty_axes():
    def attend(q, k, mask):
        return get_namespace(q).nn.attention(q, k, k, mask=mask)

    mask = np.float32([[np.finfo("float32").min] * 3, [0, 0, -np.inf], [1, 2, 3]])
    axes = {"q": {2: "queries"}, "k": {2: "keys"}, "mask": {0: "queries", 1: "keys"}}
    model = exported("onnx", attend, _HEADS, _HEADS, mask, opset=23, dynamic_axes=axes)
    for queries, keys in (3, 3), (0, 3), (3, 0):
        given = _HEADS[:, :, :queries], _HEADS[:, :, :keys], mask[:queries, :keys]
        np.testing.assert_allclose(model(*given)[0], attend(*given), atol=1e-5, strict=True)


@each_exporter
def test_a_dilation_allows_more_output_padding_than_the_stride(exporter):
    def spread(x):
        return get_namespace(x).nn.conv_transpose(x, _KERNEL, dilation=2, output_padding=1)

    np.testing.assert_allclose(exported(exporter, spread, _IMAGES)(_IMAGES)[0], spread(_IMAGES), atol=1e-4)


def test_values_and_a_mask_may_have_more_axes_than_the_queries(xp):
    given = call(_noise(5, 8), _noise(7, 8), _noise(2, 7, 3), mask=_noise(2, 5, 7))
    np.testing.assert_allclose(
        host(given.map(xp.asarray)(xp.nn.attention)), given(xp_keras.numpy.nn.attention), atol=1e-5
    )


def test_the_approximate_gelu_has_its_slopes_far_out(xp):
    slopes = xp_keras.grad(lambda x: get_namespace(x).sum(get_namespace(x).nn.gelu(x, approximate=True)))
    assert host(slopes(xp.asarray([1e20, -1e20], dtype=xp.float32))).tolist() == [1, 0]
