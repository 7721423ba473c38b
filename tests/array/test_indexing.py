"""Indexing, assignment and views of the array class, against NumPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from tests.support.compare import assert_same

shapes = arrays.array_shapes(min_dims=0, max_dims=4, min_side=0, max_side=4)


def counting(shape):
    return np.arange(np.prod(shape, dtype=int), dtype="float32").reshape(shape)


@st.composite
def mixed_keys(draw, shape):
    """Draw keys that mix slices, None and an ellipsis with integers, index arrays, masks and booleans."""
    key, axis = [], 0
    while axis < len(shape) and draw(st.integers(0, 6)):
        length = shape[axis]
        kind = draw(
            st.sampled_from(["slice", "new", "mask", "flag", "ellipsis"] + ["integer", "array", "array"] * bool(length))
        )
        if kind == "ellipsis" and not any(each is ... for each in key):
            key.append(...)
            axis = draw(st.integers(axis, len(shape)))
            key += [draw(st.slices(shape[each])) for each in range(axis, len(shape))]
            break
        if kind in ("new", "flag", "ellipsis"):
            key.append(draw(st.booleans()) if kind == "flag" else None)
        elif kind == "mask":
            key.append(draw(arrays.arrays(bool, shape[axis : axis + draw(st.integers(1, 2))])))
            axis += key[-1].ndim
        else:
            index = st.integers(-length, length - 1) if length else None
            array = arrays.arrays("int64", st.sampled_from([(), (1,), (2,), (3, 1)]), elements=index)
            key.append(draw({"slice": st.slices(length), "integer": index, "array": array}[kind]))
            axis += 1
    return tuple(key)


def convert(xp, key):
    return tuple(xp.asarray(each) if isinstance(each, np.ndarray) else each for each in key)


@given(data=st.data(), shape=shapes)
def test_reading_and_writing_match_numpy(wrapping_xp, data, shape):
    xp, values, key = wrapping_xp, counting(shape), data.draw(mixed_keys(shape))
    x = xp.asarray(values, copy=True)
    try:
        selected = values[key]
    except IndexError:
        with pytest.raises(IndexError):
            x[convert(xp, key)]
        return
    assert_same(x[convert(xp, key)], selected)
    # Positions that are named twice get the same value twice, since the order of writes is open.
    new = data.draw(st.sampled_from([np.array(-1, "float32"), np.asarray(-selected - 1)]))
    x[convert(xp, key)] = xp.asarray(new)
    values[key] = new
    assert_same(x, values)


@given(data=st.data(), shape=shapes)
def test_slices_and_their_parents_see_each_others_writes(wrapping_xp, data, shape):
    theirs = [counting(shape)]
    ours = [wrapping_xp.asarray(theirs[0], copy=True)]
    for _ in range(5):
        place = data.draw(st.integers(0, len(theirs) - 1))
        key = data.draw(arrays.basic_indices(theirs[place].shape, allow_newaxis=True))
        if data.draw(st.booleans()):
            theirs.append(np.asarray(theirs[place][key]))
            ours.append(ours[place][key])
        else:
            theirs[place][key] += 100
            ours[place][key] += 100
        for got, want in zip(ours, theirs, strict=True):
            assert_same(got, want)


def test_a_reshaped_view_writes_through(wrapping_xp):
    x = wrapping_xp.zeros((2, 2, 2))
    diagonals = wrapping_xp.reshape(x, (2, -1), copy=False)[:, ::3]
    diagonals += 1
    assert x.tolist() == [[[1, 0], [0, 1]]] * 2


def test_a_long_chain_of_slices_needs_no_recursion(wrapping_xp):
    if "jax" in wrapping_xp.__name__:
        pytest.skip("JAX would compile for each of the 1,500 shapes")
    x = tail = wrapping_xp.zeros(1500)
    for _ in range(1499):
        tail = tail[1:]
    tail[0] = 1
    assert float(x[-1]) == 1


def test_lists_and_numpy_arrays_serve_as_keys_and_values(wrapping_xp):
    x = wrapping_xp.zeros((3, 2), dtype=wrapping_xp.int32)
    x[[0, 2]] = [[1, 2], [3, 4]]
    x[np.array([False, True, False]), np.int64(1)] = np.float32(7.9)
    assert x.tolist() == [[1, 2], [0, 7], [3, 4]]
    assert x[[]].shape == (0, 2)


@pytest.mark.parametrize(
    ("key", "value", "kind"),
    [
        (3, 0, IndexError),
        ((0, 0, 0), 0, IndexError),
        ([0, 9], 0, IndexError),
        (1.0, 0, IndexError),
        ("a", 0, IndexError),
        ((..., ...), 0, IndexError),
        ([True, False], 0, IndexError),
        (([0, 1], [0, 1, 1]), 0, IndexError),
        (slice(None, None, 0), 0, ValueError),
        (0, [1, 2, 3], ValueError),
        (0, 1j, TypeError),
        (0, "a", TypeError),
    ],
)
def test_a_bad_assignment_changes_nothing(wrapping_xp, key, value, kind):
    x = wrapping_xp.ones((3, 2))
    with pytest.raises(kind):
        x[key] = value
    assert x.tolist() == [[1, 1]] * 3
