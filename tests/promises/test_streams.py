"""A key gives the numbers that it always gave, whatever a later JAX may draw.

`streams.json` has the last numbers of each call, as JAX 0.10.2 drew them, but without the bias of its `randint` over
a wide range. The further draws are as they were first made here. Add to it, but never change it.
Each release's own `streams.json` has what that release drew.
"""

import json
from pathlib import Path

import numpy as np
import pytest

import xp_keras
import xp_keras.numpy as xp
from tests.promises import NAMESPACES, release_name, releases_with, saved
from tests.support import BACKENDS
from tests.support.random_cases import ALL_DRAWS, DATA, FURTHER_DRAWS, KEY, assert_drawn

STREAMS = json.loads(Path(__file__).with_name("streams.json").read_text(encoding="utf-8"))
each_release = pytest.mark.parametrize("release", releases_with("streams.json"), ids=release_name)


@pytest.mark.parametrize("name", ALL_DRAWS)
def test_stream(name):
    drawn = ALL_DRAWS[name](xp.random, KEY, DATA).reshape(-1)
    drawn = drawn.view(drawn.real.dtype)
    assert_drawn(name, drawn[-len(STREAMS[name]) :], np.array(STREAMS[name], drawn.dtype))


@pytest.mark.parametrize("name", FURTHER_DRAWS)
def test_further_stream(name):
    drawn = FURTHER_DRAWS[name](xp.random, KEY, DATA).ravel()
    np.testing.assert_allclose(drawn, STREAMS[name], rtol=1e-5 if drawn.dtype.kind == "f" else 0)


def test_every_function_has_a_stream():
    assert {name.split()[0] for name in STREAMS} == set(xp.random.__all__)


def _streams(release):
    return json.loads((release / "streams.json").read_text(encoding="utf-8"))


@each_release
def test_a_key_draws_what_it_drew_in_a_release(release):
    streams = _streams(release)
    today = saved.draws(np.uint32(streams.pop("key")))
    for name, numbers in streams.items():
        assert_drawn(name, today[name], np.array(numbers, today[name].dtype))


@each_release
@pytest.mark.parametrize("name", [name for name in NAMESPACES if name.partition(".")[0] in BACKENDS])
def test_a_saved_key_goes_on_with_its_stream(release, name):
    key, streams = saved.loaded_key(release / saved.key_file(name)), _streams(release)
    namespace = xp_keras.get_namespace(key)
    assert namespace.__name__ == f"xp_keras.{name}"
    assert namespace.random.split(key, 3).tolist() == streams["split"]
    assert namespace.random.uniform(key, (8,)).tolist() == streams["uniform"]
