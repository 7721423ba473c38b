"""NumPy's methods and attributes on the array class."""

import operator
import warnings

import numpy as np
import pytest

import xp_keras
from tests.support.cases import leaves
from tests.support.compare import assert_same, backend_of

GRID = np.array([[3.25, -1.5, 4], [1, 5.5, -9]], "float32")


def _counts(x):
    return abs(x).astype("int32")


CALLS = {
    "all": lambda x: (x > 0).all(1, keepdims=True, where=x > -2),
    "any": lambda x: (x > 5).any(axis=0),
    "argmax": lambda x: x.argmax(1),
    "argmin": lambda x: x.argmin(),
    "argpartition": lambda x: x[0].argpartition(1)[1],
    "argsort": lambda x: x.argsort(axis=0, kind="stable"),
    "astype": lambda x: x.astype("int16", order="K", copy=False),
    "choose": lambda x: (_counts(x) % 2).choose([x, -x]),
    "clip": lambda x: x.clip(max=2),
    "compress": lambda x: x.compress([True, False, True], axis=1),
    "conj": lambda x: (x * 1j).conj(),
    "conjugate": lambda x: (x * 1j).conjugate(),
    "copy": lambda x: x.copy("C"),
    "cumprod": lambda x: x.cumprod(1),
    "cumsum": lambda x: x.cumsum(),
    "diagonal": lambda x: x.diagonal(1),
    "dot": lambda x: x.dot(x.T),
    "flatten": lambda x: x.T.flatten(),
    "imag": lambda x: (x * 2j).imag,
    "itemsize": lambda x: x.itemsize,
    "max": lambda x: x.max(0, initial=2),
    "mean": lambda x: x.mean(axis=1, out=None),
    "min": lambda x: x.min(),
    "nbytes": lambda x: x.astype("float16")[:, 1:].nbytes,
    "nonzero": lambda x: (x > 0).nonzero(),
    "prod": lambda x: x.prod(0),
    "ravel": lambda x: x.ravel(),
    "real": lambda x: (x + 2j).real,
    "repeat": lambda x: x.repeat(2, 1),
    "reshape": lambda x: (x.reshape(3, -1, order="C"), x.reshape((6,))),
    "round": lambda x: x.round(1),
    "searchsorted": lambda x: _counts(x)[1].searchsorted(5, side="right"),
    "squeeze": lambda x: x[:1].squeeze(),
    "std": lambda x: x.std(1, ddof=1),
    "sum": lambda x: _counts(x).sum(0, "float32"),
    "swapaxes": lambda x: x.swapaxes(0, 1),
    "take": lambda x: x.take([1, 7], mode="wrap"),
    "tobytes": lambda x: np.frombuffer(x.T.tobytes(), "uint8"),
    "trace": lambda x: x.trace(),
    "transpose": lambda x: (x.transpose(), x[None].transpose(1, 0, 2), x.transpose((1, 0))),
    "var": lambda x: x.var(),
    "view": lambda x: x.view("int32"),
    "divmod": lambda x: (divmod(x, 2), divmod(7, x)),
}
WRITES = {
    "fill": lambda x: x[:, 1].fill(7),
    "partition": lambda x: x[1].partition(1),
    "put": lambda x: x.T.put([1, 2], [7, 8]),
    "sort": lambda x: x.T.sort(axis=0),
    "real": lambda x: setattr(x, "real", 2),
    "through views": lambda x: operator.iadd(x.transpose().swapaxes(0, 1).ravel().squeeze().view(), 1),
    "through copies": lambda x: [each.fill(0) for each in (x.copy(), x.flatten(), x.astype(x.dtype), x.conj() + 0)],
}


@pytest.mark.parametrize("name", CALLS)
def test_method_matches_numpy(wrapping_xp, name):
    got, want = CALLS[name](wrapping_xp.asarray(GRID.copy())), CALLS[name](GRID.copy())
    for ours, theirs in zip(leaves(got), leaves(want), strict=True):
        assert_same(ours, theirs, scale=1)


@pytest.mark.parametrize("name", WRITES)
def test_write_matches_numpy(wrapping_xp, name):
    ours, theirs = wrapping_xp.asarray(GRID.copy()), GRID.copy()
    WRITES[name](ours), WRITES[name](theirs)
    assert_same(ours, theirs)


def test_the_imaginary_part_can_be_set_where_there_is_one(wrapping_xp):
    x = wrapping_xp.asarray(GRID.copy())
    z = x * 1j
    z.imag = x[0]
    assert_same(z, np.broadcast_to(GRID[0] * 1j, (2, 3)))
    with pytest.raises(TypeError, match="no imaginary part"):
        x.imag = 1


def test_methods_compile(wrapping_xp):
    def centred(x):
        return (x - x.mean(axis=1, keepdims=True)).transpose().clip(-2, 2).flatten().astype("float32").real

    with warnings.catch_warnings():
        warnings.filterwarnings("error", module="xp_keras")
        assert_same(xp_keras.jit(centred)(wrapping_xp.asarray(GRID.copy())), centred(GRID), scale=1)


def test_each_of_numpys_members_is_tested_or_names_the_way_out(wrapping_xp):
    x = wrapping_xp.asarray(GRID.copy())
    elsewhere = {"T", "mT", "device", "dtype", "item", "ndim", "shape", "size", "to_device", "tolist"}
    # NumPy 2.0 has these only to say that they are gone.
    removed = {"itemset", "newbyteorder", "tostring"}
    for name in {name for name in dir(GRID) if not name.startswith("_")} - {*CALLS, *WRITES, *elsewhere, *removed}:
        with pytest.raises(AttributeError, match=rf"'{name}'\. Use \w+\.\w+"):
            getattr(x, name)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: x.sum(out=x), r"sum\(\).*out\[\.\.\.\] = result"),
        (lambda x: x.reshape(6, order="F"), r"reshape\(\).*xp\.permute_dims"),
        (lambda x: x.flatten("F"), r"flatten\(\).*xp\.permute_dims"),
        (lambda x: x.ravel("F"), r"ravel\(\).*xp\.permute_dims"),
        (lambda x: x.astype("int8", casting="safe"), r"astype\(\).*xp\.can_cast"),
        (lambda x: x.sort(axis=None), r"sort\(\).*xp\.sort"),
    ],
)
def test_a_parameter_that_is_left_out_names_the_way_out(wrapping_xp, call, message):
    with pytest.raises(TypeError, match=message):
        call(wrapping_xp.asarray(GRID.copy()))


def test_a_0d_array_rounds_and_formats_as_its_number(wrapping_xp):
    x = wrapping_xp.asarray(GRID.copy())
    number = wrapping_xp.asarray(0.325, dtype=x.dtype)
    assert (f"{number}", str(number), f"{number:.1f}", f"{x.argmax()}") == ("0.325", "0.325", "0.3", "4")
    assert (round(x[1, 1]), type(round(number))) == (6, int)
    assert_same(round(x), np.round(GRID))
    assert_same(round(x[0, 0], 1), np.float32(3.2))
    assert str(x) == repr(x)


class _WithoutMethods:
    """An array that NumPy's functions can only convert."""

    def __init__(self, values):
        self.shape, self.ndim, self._values = values.shape, values.ndim, values

    def __bool__(self):
        return bool(np.asarray(self))

    def __array__(self, dtype=None, copy=None):
        return np.array(self._values, dtype)


def _result_or_none(function, arguments):
    try:
        return leaves(function(*arguments))
    except Exception:
        return None


@pytest.mark.filterwarnings("ignore")
def test_numpys_own_functions_go_on_giving_numpys_results(wrapping_xp):
    modules, tried = (np, np.linalg, np.fft), set()
    functions = [f for module in modules for f in vars(module).values() if type(f) is type(np.sum)]
    # With a second argument of 0, nan_to_num writes to its first.
    for function in [f for f in functions if not f.__name__.startswith(("save", "empty", "nan_to_num"))]:
        for pattern in (("x",), ("x", 1), ("x", -1), ("x", 0, 1), ("x", "x"), ([True, False], "x")):
            plain, ours = (
                [make(GRID[:, :2].copy()) if each == "x" else each for each in pattern]
                for make in (_WithoutMethods, wrapping_xp.asarray)
            )
            want = _result_or_none(function, plain)
            if want and all(isinstance(each, np.ndarray | np.generic) and each.dtype != object for each in want):
                tried.add(function.__name__)
                got = leaves(function(*ours))
                assert [type(each) for each in got] == [type(each) for each in want], function.__name__
                np.testing.assert_equal(got, want, err_msg=function.__name__)
    assert tried >= {"sum", "transpose", "reshape", "moveaxis", "real", "around", "amax", "clip", "compress", "median"}


def test_numpys_functions_take_the_array_by_keyword_and_lose_no_write(wrapping_xp):
    x = wrapping_xp.asarray(GRID.copy())
    assert type(np.sum(a=x, where=x > 0)) is np.float32
    for write in (lambda: np.sum(GRID, axis=0, out=x[0]), lambda: np.copyto(x, 0)):
        with pytest.raises(TypeError):
            write()
    np.put(x, 0, 7)
    assert x[0].tolist() == [7, -1.5, 4]


def test_numpy_reads_the_shape_of_a_traced_array(wrapping_xp):
    if backend_of(wrapping_xp) == "torch.wrapped":
        pytest.skip("Dynamo puts functions of its own in NumPy's place")
    scaled = xp_keras.jit(lambda x: x * np.ndim(x) * np.size(x) * np.shape(x)[0])
    assert_same(scaled(wrapping_xp.asarray(GRID.copy())), GRID * 24)


def test_numpys_functions_refuse_the_array_as_out_by_position_too(wrapping_xp):
    x, out = wrapping_xp.asarray(GRID.copy()), wrapping_xp.zeros(3)
    for write in (lambda: np.sum(x, 0, None, out), lambda: np.max(x, 0, out), lambda: np.dot(x[:, 0], x, out)):
        with pytest.raises(TypeError, match="cannot write"):
            write()
    assert out.tolist() == [0, 0, 0]
    np.put(out, np.array([1]), 9)
    assert out.tolist() == [0, 9, 0]


def test_methods_take_numpys_order_and_names_of_arguments(wrapping_xp):
    def calls(x):
        x.put(indices=[0], values=[-9])
        found = x.sum(0, None, None, True), x.std(0, None, None, 1), x.max(1, None), x[0].searchsorted(v=2)
        return *found, x.item(4), x.item(1, 1), x.item((0, 2)), list(x.tobytes("F"))

    for got, want in zip(calls(wrapping_xp.asarray(GRID.copy())), calls(GRID.copy()), strict=True):
        np.testing.assert_allclose(got, want, rtol=1e-6)
    with pytest.raises(TypeError, match=r"out\[\.\.\.\] = result"):
        wrapping_xp.ones(2).sum(0, None, wrapping_xp.zeros(()))
