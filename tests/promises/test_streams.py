"""A key gives the numbers that it always gave, whatever a later JAX may draw.

`streams.json` has the last numbers of each call, as JAX 0.10.2 drew them. Add to it, but never change it.
"""

import json
from pathlib import Path

import numpy as np
import pytest

import xp_keras.numpy as xp
from tests.support.random_cases import ALL_DRAWS, DATA, KEY, assert_drawn

STREAMS = json.loads(Path(__file__).with_name("streams.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("name", ALL_DRAWS)
def test_stream(name):
    drawn = ALL_DRAWS[name](xp.random, KEY, DATA).reshape(-1)
    drawn = drawn.view(drawn.real.dtype)
    assert_drawn(name, drawn[-len(STREAMS[name]) :], np.array(STREAMS[name], drawn.dtype))


def test_every_function_has_a_stream():
    assert {name.split()[0] for name in STREAMS} == set(xp.random.__all__)
