"""Pickles and models that a release wrote open whole."""

import json
import pickle

import numpy as np
import pytest

import xp_keras
from tests.promises import NAMESPACES, RELEASES, saved
from tests.support import BACKENDS
from tests.support.compare import assert_same, backend_of

pytestmark = pytest.mark.parametrize("release", sorted(RELEASES.iterdir()), ids=lambda folder: folder.name)
needs_openvino = pytest.mark.skipif("openvino" not in BACKENDS, reason="it is about OpenVINO")


@pytest.mark.parametrize("name", [name for name in NAMESPACES if name.partition(".")[0] in BACKENDS])
def test_objects(release, name):
    objects, description = pickle.loads((release / f"objects.{name}.pickle").read_bytes())
    assert saved.described(objects) == description
    # An old name must lead to today's class, and not to a copy that was left behind.
    today = saved.objects_of(objects["namespace"])
    assert {type(each) for each in objects["results"]} <= {type(each) for each in today["results"]}


def test_an_array_is_writable_and_apart_from_the_one_it_viewed(release, wrapping_xp):
    objects, _ = pickle.loads((release / f"objects.{backend_of(wrapping_xp)}.pickle").read_bytes())
    owner, view = objects["owner and view"]
    view[0, 1] = 9
    assert (view.tolist(), owner[1].tolist()) == ([[-7, 9], [0, 5]], [3, -7, 0])


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
def test_estimator(release, wrapping_xp):
    import sklearn

    estimator, predictions = pickle.loads((release / f"estimator.{backend_of(wrapping_xp)}.pickle").read_bytes())
    assert xp_keras.get_namespace(estimator[0].mean_, estimator[-1].coef_) is wrapping_xp
    with sklearn.config_context(array_api_dispatch=True):
        assert_same(estimator.predict(wrapping_xp.asarray(saved.ROWS)), np.float32(predictions))


def _ports(release):
    return json.loads((release / "surface.json").read_text(encoding="utf-8"))["ports"]


def _assert_runs_by_name(model, ports):
    import openvino as ov

    compiled = ov.Core().compile_model(model, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
    inputs = saved.ROWS / 2, saved.ROWS[:, 1].copy()
    results = compiled({names[0]: values for names, values in zip(ports[0], inputs, strict=True)})
    for names, want in zip(ports[1], saved.scores(*inputs), strict=True):
        assert_same(results[names[0]], want)


@needs_openvino
def test_a_model_runs_by_its_port_names(release):
    import openvino as ov

    model = ov.Core().read_model(release / "model.xml")
    assert saved.port_names(model) == _ports(release)
    _assert_runs_by_name(model, _ports(release))


@needs_openvino
def test_a_new_export_answers_to_the_same_port_names(release):
    _assert_runs_by_name(saved.export_scores(), _ports(release))
