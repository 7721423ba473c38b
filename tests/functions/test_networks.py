"""The layers of `xp.nn` and their gradients, against torch in float64, on every backend and as models."""

import numpy as np
import pytest

import xp_keras
from tests.support import DEPTH
from tests.support.compare import host
from tests.support.draw import Draw
from tests.support.exporting import each_exporter, exported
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
