"""Every function on a GPU, where there is one. XP_KERAS_DEVICE=cuda also moves all of torch's other tests there."""

import importlib

import pytest

import xp_keras
from tests.support import BACKENDS, DEVICE
from tests.support.cases import Call, check_all, leaves, lookup
from tests.support.extra_cases import EXTRAS
from tests.support.standard_cases import STANDARD
from xp_keras._functions.extras import ALIASES

pytestmark = pytest.mark.deep


def _on_a_gpu(cases):
    """Without a GPU there is nothing to collect."""
    return pytest.mark.parametrize("case", cases if DEVICE == "cuda" else [], ids=lambda case: case.name)


def _is_array(value):
    return hasattr(value, "__dlpack__")


def _moved(value):
    return xp_keras.to_device(value, DEVICE) if _is_array(value) else value


@_on_a_gpu(STANDARD + EXTRAS)
@pytest.mark.skipif("torch" not in BACKENDS, reason="torch is not selected")
def test_torch_computes_where_the_operands_are(case):
    torch, xp = map(importlib.import_module, ("torch", "xp_keras.torch"))

    def run(*args, **kwargs):
        moved = Call(*xp_keras.tree.map(_moved, (args, kwargs)))
        result = moved(lookup(xp, case.name))
        if any(map(_is_array, leaves([args, list(kwargs.values())]))):
            assert all(each.is_cuda for each in leaves(result) if _is_array(each))
        return result

    # With the GPU as the default device, a constant that is made on that by mistake would pass.
    with torch.device("cpu"):
        check_all(xp, case, run=run)


@_on_a_gpu([case for case in EXTRAS if case.name not in ("view", *ALIASES)])
def test_generic_body_matches_numpy_on_cupy(case):
    check_all(xp_keras.get_namespace(pytest.importorskip("cupy").asarray(0)), case)
