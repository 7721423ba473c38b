"""What another library does with the array class happens, or raises."""

import operator
import random

import numpy as np
import pytest
from scipy import ndimage

from tests.support.compare import backend_of

ROWS = np.arange(12, dtype="float32").reshape(6, 2)


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.on_the_host
def test_an_output_of_scipys_is_written_or_refused(wrapping_xp, step):
    xp, values = wrapping_xp, ROWS[:, 0] ** 2
    owner = xp.zeros(6, dtype=xp.float32)
    # torch has no negative strides, so there the reversed view holds a copy.
    if backend_of(xp) == "openvino" or (backend_of(xp) == "torch.wrapped" and step == 1):
        ndimage.uniform_filter1d(xp.asarray(values), 3, output=owner[::step])
        assert owner[::step].tolist() == ndimage.uniform_filter1d(values, 3).tolist()
    else:
        with pytest.raises(ValueError, match="read-only"):
            ndimage.uniform_filter1d(xp.asarray(values), 3, output=owner[::step])


def test_a_copy_for_numpy_is_writable(wrapping_xp):
    x = wrapping_xp.asarray(ROWS.copy())
    np.array(x)[0] = -1
    assert x.tolist() == ROWS.tolist()


@pytest.mark.filterwarnings("ignore:you are shuffling")
@pytest.mark.parametrize("make", [np.random.default_rng, np.random.RandomState, random.Random])
def test_a_shuffle_loses_no_rows(wrapping_xp, make):
    x, vector = wrapping_xp.asarray(ROWS.copy()), wrapping_xp.arange(6)
    with pytest.raises(TypeError, match=r"shuffle would lose rows.*permutation"):
        make(0).shuffle(x)
    assert x.tolist() == ROWS.tolist()
    make(0).shuffle(vector)
    make(0).shuffle(want := np.arange(6))
    assert vector.tolist() == want.tolist()
    x[0] = x[1]
    x[...] = x[np.array([2, 1, 0, 3, 4, 5])]
    assert x.tolist() == ROWS[[2, 1, 1, 3, 4, 5]].tolist()


class Shaped:
    shape = (2,)


class Answering(Shaped):
    def __radd__(self, other):
        return "radd"

    def __rmatmul__(self, other):
        return "rmatmul"

    def __gt__(self, other):
        return "gt"

    def __eq__(self, other):
        return "eq"

    __hash__ = None


class Conforming(Answering):
    def __array_namespace__(self, api_version=None):
        return np


@pytest.mark.parametrize("other", [Answering(), Conforming()], ids=lambda each: type(each).__name__)
def test_an_operator_defers_to_another_kind_of_array(wrapping_xp, other):
    x = wrapping_xp.ones(2)
    assert [x + other, x @ other, x < other, x == other] == ["radd", "rmatmul", "gt", "eq"]


@pytest.mark.parametrize(
    ("apply", "other"),
    [(operator.add, Shaped()), (operator.eq, Shaped()), (operator.add, np.ones(2)), (operator.iadd, Answering())],
)
def test_an_operator_does_not_defer_into_a_silent_mistake(wrapping_xp, apply, other):
    with pytest.raises(TypeError, match=r"Convert it with .*asarray"):
        apply(wrapping_xp.ones(2), other)
