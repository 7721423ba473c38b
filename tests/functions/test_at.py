"""`at(x)[index]` gives what NumPy's assignment and `ufunc.at` leave in a copy."""

import array_api_strict
import numpy as np
import pytest

import xp_keras
from tests.support.compare import assert_same, backend_of, host
from tests.support.draw import ALL, Draw
from tests.support.sampling import sample

UFUNCS = {"add": np.add, "subtract": np.subtract, "multiply": np.multiply, "min": np.minimum, "max": np.maximum}
METHODS = ["set", *UFUNCS]
SHAPE = (3, 4, 2)
_ROWS, _COLUMNS = np.array([True, False, True]), np.array([False, True, True, False])
#: Keys, each with a shape of values that it takes.
KEYS = [
    (np.s_[...], (2,)),
    (np.s_[1], (4, 2)),
    (np.s_[-1, 2, 0], ()),
    (np.s_[::-2, None, 1:3], (2, 1)),
    (np.s_[2:1], ()),
    (np.s_[np.array(1)], (4, 1)),
    (np.s_[np.array([2, 0, -1, 2])], (4, 4, 2)),
    (np.s_[np.array([[0, 0], [1, 0]], "uint8")], (2, 1, 1)),
    (np.s_[[]], ()),
    (np.s_[:, [3, 3, 0]], (3, 3, 2)),
    (np.s_[np.array([0, 0]), ::-1, np.array([[1], [1], [0]])], (3, 2, 4)),
    (np.s_[None, 1, ..., [0, 0]], (2, 1, 4)),
    (np.s_[_ROWS], ()),
    (np.s_[_ROWS], (2, 4, 2)),
    (np.s_[_ROWS], (1, 1, 4, 2)),
    (np.s_[:, _COLUMNS], (3, 1, 2)),
    (np.s_[1:, _COLUMNS, 0], (2, 1)),
    (np.s_[0, None, _COLUMNS], (1, 1, 2)),
    (np.s_[np.array(2), :, np.array([True, True])], (4,)),
    (np.s_[_ROWS[:, None] & _COLUMNS], (2,)),
    (np.s_[_ROWS, [1, 1]], (2, 1)),
    (np.s_[:, True], (3, 1, 4, 1)),
    (np.s_[False], ()),
]


def by_numpy(method, x, key, value):
    result = x.copy()
    if method == "set":
        result[key] = value
        return result
    positions = np.arange(x.size).reshape(x.shape)[key]
    spread = np.empty(np.shape(positions), x.dtype)
    spread[...] = value
    with np.errstate(all="ignore"):
        UFUNCS[method].at(result.reshape(-1), np.ravel(positions), spread.ravel())
    return result


def key_on(xp, key):
    entries = key if isinstance(key, tuple) else (key,)
    return tuple([xp.asarray(each) if isinstance(each, np.ndarray) else each for each in entries])


def check(xp, method, key, shape, dtype, *, special=False):
    draw = Draw(f"{method} {key} {dtype}", dtype, special)
    x, value = draw.values(SHAPE), draw.values(shape)
    given = xp.asarray(x.copy())
    result = getattr(xp.at(given)[key_on(xp, key)], method)(xp.asarray(value))
    assert type(result) is type(given)
    assert_same(result, by_numpy(method, x, key, value), dtype=dtype)
    assert host(given).tobytes() == x.tobytes()


@pytest.mark.parametrize("method", METHODS)
def test_any_index_means_what_it_does_in_numpy(xp, method):
    # JAX compiles each step for each shape, so a quick run gives each method a share of the keys.
    for key, shape in sample(KEYS, len(METHODS) if backend_of(xp) == "jax" else 1, key=method):
        check(xp, method, key, shape, "float32")


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("method", METHODS)
def test_a_conforming_library_gets_the_same(method):
    for key, shape in KEYS:
        check(xp_keras.get_namespace(array_api_strict.asarray(0)), method, key, shape, "float32", special=True)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("method", METHODS)
def test_every_dtype_with_its_extremes(xp, method):
    refused = {"subtract": ("bool",), "min": ("complex64", "complex128"), "max": ("complex64", "complex128")}
    taken = sample(ALL, 3 if backend_of(xp) in ("jax", "openvino") else 1, key=method)
    for dtype in [name for name in ALL if hasattr(xp, name)]:
        if dtype in refused.get(method, ()):
            with pytest.raises(TypeError, match=rf"{method}\(\) on .*not {dtype}"):
                check(xp, method, 0, (), dtype)
        elif dtype in taken:
            check(xp, method, np.array([2, 0, -1, 2]), (4, 4, 2), dtype, special=True)


def test_wrapped_arrays_stay_wrapped_and_a_view_leaves_its_owner_alone(wrapping_xp):
    xp = wrapping_xp
    owner = xp.zeros((2, 3))
    result = xp.at(owner[1])[xp.asarray([0, 0])].add(xp.asarray([1.0, 2.0]))
    assert type(result) is type(owner)
    assert (result.tolist(), owner.tolist()) == ([3, 0, 0], [[0] * 3] * 2)


@pytest.mark.parametrize("key", [np.s_[...], np.s_[0:0], [], np.zeros(2, bool)], ids=str)
@pytest.mark.parametrize("method", ["set", "add"])
def test_the_result_is_a_new_array(xp, method, key):
    x, value = xp.zeros(2), xp.zeros(2 if key is ... else ())
    result = getattr(xp.at(x)[key_on(xp, key)], method)(value)
    assert result is not x
    if backend_of(xp) != "jax":
        result[0] = 7
        assert not host(x).any()
        assert not host(value).any()


def test_numbers_lists_and_arrays_without_axes(xp):
    assert host(xp.at(xp.asarray(2.0))[()].multiply(3)) == 6
    assert host(xp.at(xp.asarray(2.0))[True].add(1)) == 3
    assert host(xp.at([1, 2, 3])[[0, 2]].subtract([5, 1])).tolist() == [-4, 2, 2]
    assert host(xp.at(xp.asarray([1, 2]))[0].set(7.9)).tolist() == [7, 2]


def test_numpy_adds_rows_at_once_and_still_raises_our_error(monkeypatch):
    xp, x, rows = xp_keras.numpy, np.zeros((3, 2)), np.ones((3, 2))
    with pytest.raises(IndexError, match=r"add\(\) on NumPy: index 3 is out of bounds"):
        xp.at(x)[np.array([0, 3, 0])].add(rows)
    monkeypatch.delattr("xp_keras._functions.extras.updating._updated")
    assert xp.at(x)[np.array([0, -1, 0])].add(rows).tolist() == [[2, 2], [0, 0], [1, 1]]


def test_half_precision_accumulates_in_float32(xp):
    result = xp.at(xp.zeros(1, dtype=xp.float16))[xp.zeros(4096, dtype=xp.int32)].add(1)
    assert_same(result, np.array([4096], "float16"))


@pytest.mark.parametrize(
    ("update", "kind", "text"),
    [
        (lambda at: at[3].set(0), IndexError, "index 3 is out of bounds"),
        (lambda at: at[[0, -4]].add(0), IndexError, "index -4 is out of bounds"),
        (lambda at: at[[0.5]].max(0), IndexError, "an index is an integer"),
        (lambda at: at[[True, False]].min(0), IndexError, "boolean index did not match"),
        (lambda at: at[[0, 1]].add([1, 2, 3]), ValueError, "could not broadcast"),
        (lambda at: at[[True, False, True]].add([1, 2, 3]), ValueError, "could not broadcast"),
        (lambda at: at[0].multiply(0.5), TypeError, "cannot hold float"),
        (lambda at: at[:2].add([0.5, 1]), TypeError, "cannot hold float"),
        (lambda at: at.__setitem__(0, 1), TypeError, r"Write x = xp.at\(x\)\[index\].set"),
    ],
)
def test_bad_input_is_named(xp, update, kind, text):
    with pytest.raises(kind, match=rf"^\w+\(\) on \w+: .*{text}"):
        update(xp.at(xp.asarray([1, 2, 3])))


@pytest.mark.parametrize(("method", "ufunc"), [("divide", np.divide), ("power", np.power)])
def test_divide_and_power_take_the_product_of_an_elements_values(xp, method, ufunc):
    for key, shape in sample(KEYS, 6 if backend_of(xp) == "jax" else 1, key=method):
        rng = np.random.default_rng(0)
        x, value = np.float32(rng.uniform(0.5, 2, SHAPE)), np.float32(rng.uniform(0.5, 2, shape))
        got = getattr(xp.at(xp.asarray(x), key_on(xp, key)), method)(xp.asarray(value))
        assert_same(got, ufunc(x, by_numpy("multiply", np.ones_like(x), key, value)))


def test_divide_and_power_keep_the_dtype_and_the_other_elements(xp):
    assert_same(xp.at(xp.asarray(np.int8([2, 3])))[[0, 0]].power(16), np.int8([0, 3]))
    with pytest.raises(TypeError, match=r"divide\(\) on .*takes floating arrays"):
        xp.at(xp.asarray([2, 4]))[0].divide(2)

    def total(exponent, x):
        xp = xp_keras.get_namespace(exponent)
        return xp.sum(xp.at(x)[x > 0].power(exponent))

    got = xp_keras.grad(total)(xp.asarray(np.float32(2)), xp.asarray(np.float32([-1, 0, 2])))
    assert_same(got, np.float32(4 * np.log(2)))


def test_without_a_copy_the_array_itself_changes(wrapping_xp):
    owner = wrapping_xp.zeros((2, 2))
    row = owner[1]
    assert wrapping_xp.at(row, 0).add(3, copy=False) is row
    assert owner.tolist() == [[0, 0], [3, 0]]


def test_what_cannot_change_refuses_copy_false():
    xp = xp_keras.numpy
    for x in (np.broadcast_to(1.0, 2), [1.0, 2.0]):
        with pytest.raises(ValueError, match=r"set\(\) on NumPy: copy=False needs a writable array"):
            xp.at(x)[0].set(3, copy=False)
    for indexer in (xp.at(np.ones(2)), xp.at(np.ones((2, 2)), 0)[1]):
        with pytest.raises(ValueError, match="it takes one index"):
            indexer.set(3)


def test_a_complex_element_is_divided_as_by_the_function(xp):
    x, by = xp.asarray(np.complex64([2, 8])), xp.asarray(np.complex64([np.inf, 2, 2]))
    assert xp.at(x)[xp.asarray([0, 1, 1])].divide(by).tolist() == [0, 2]
