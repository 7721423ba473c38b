"""Pickles that a release wrote open whole."""

import pickle

import numpy as np
import pytest

import xp_keras
from tests.promises import NAMESPACES, release_name, releases_with, saved
from tests.support import BACKENDS
from tests.support.compare import assert_same, backend_of

pytestmark = pytest.mark.parametrize("release", releases_with("surface.json"), ids=release_name)


@pytest.mark.parametrize("name", [name for name in NAMESPACES if name.partition(".")[0] in BACKENDS])
def test_objects(release, name):
    objects, description = pickle.loads((release / f"objects.{name}.pickle").read_bytes())
    assert saved.described(objects) == description
    # An old name must lead to today's class, and not to a copy that was left behind.
    today = saved.objects_of(objects["namespace"])
    assert {type(each) for each in objects["results"]} <= {type(each) for each in today["results"]}


def opened(release, kind, xp):
    if backend_of(xp) not in NAMESPACES:
        pytest.skip("no release has had this backend")
    return pickle.loads((release / f"{kind}.{backend_of(xp)}.pickle").read_bytes())


def test_an_array_is_writable_and_apart_from_the_one_it_viewed(release, wrapping_xp):
    objects, _ = opened(release, "objects", wrapping_xp)
    owner, view = objects["owner and view"]
    view[0, 1] = 9
    assert (view.tolist(), owner[1].tolist()) == ([[-7, 9], [0, 5]], [3, -7, 0])


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
@pytest.mark.on_the_host
def test_estimator(release, wrapping_xp):
    import sklearn

    estimator, predictions = opened(release, "estimator", wrapping_xp)
    assert xp_keras.get_namespace(estimator[0].mean_, estimator[-1].coef_) is wrapping_xp
    with sklearn.config_context(array_api_dispatch=True):
        assert_same(estimator.predict(wrapping_xp.asarray(saved.ROWS)), np.float32(predictions))
