"""The parameters that NumPy adds to the standard's functions, and lists as their operands."""

import numpy as np
import pytest

import xp_keras
from tests.support.cases import Call, leaves, lookup
from tests.support.compare import assert_same, backend_of, host
from tests.support.oracles import NUMPY
from tests.support.standard_cases import STANDARD

GRID = (np.arange(24, dtype="float32").reshape(2, 3, 4) * 7 % 11) - 3

#: These also compile, on every backend.
CALLS = {
    "all": lambda xp, x: xp.all(x, axis=1, where=x[0] != 0),
    "any": lambda xp, x: xp.any(x > 5, axis=(0, 2), keepdims=True, where=[True, False, False, True]),
    "mean": lambda xp, x: xp.mean(x, axis=2, where=x > 0),
    "mean of NaN": lambda xp, x: xp.mean(xp.where(x > 5, xp.nan, x), axis=2, where=x < 7),
    "var": lambda xp, x: xp.var(x, axis=(0, 1), ddof=1, where=x > -1),
    "std": lambda xp, x: xp.std(x, axis=1, keepdims=True, mean=x[:, :1]),
    "clip": lambda xp, x: xp.clip(x, a_min=x[0], a_max=4),
    "isin": lambda xp, x: xp.isin(x, x[0, 0], kind="sort"),
    "take": lambda xp, x: (xp.take(x, [-9, 2, 30], axis=2, mode="wrap"), xp.take(x, [-9, 2, 30], mode="clip")),
    "concat": lambda xp, x: (xp.concat([x > 0, x > 1], dtype=xp.float32), xp.stack([x > 0, x > 1], dtype=xp.int32)),
    "like": lambda xp, x: (xp.zeros_like(x, shape=(2,)), xp.ones_like(x, shape=()), xp.full_like(x, 3, shape=(1, 2))),
    "pad maximum": lambda xp, x: xp.pad(x, (1, 2), "maximum", stat_length=(2, 9)),
    "pad minimum": lambda xp, x: xp.pad(x, 1, "minimum"),
    "pad mean": lambda xp, x: xp.pad(x, ((1, 0), (0, 2), (1, 1)), "mean", stat_length=((1, 1), (2, 2), (3, 2))),
    "pad median": lambda xp, x: xp.pad(x[0], 2, "median"),
    "pad linear_ramp": lambda xp, x: xp.pad(x[0], (3, 2), "linear_ramp", end_values=(5, -4.5)),
    "pad odd reflect": lambda xp, x: xp.pad(x[0], (2, 9), "reflect", reflect_type="odd"),
    "pad odd symmetric": lambda xp, x: xp.pad(x[0, :1], (9, 5), "symmetric", reflect_type="odd"),
}
EAGER_CALLS = {
    "svd": lambda xp, x: (xp.linalg.svd(x, compute_uv=False), xp.linalg.svd(x[..., :3], hermitian=True).S),
    "pinv": lambda xp, x: (xp.linalg.pinv(x, 0.6), xp.linalg.pinv(x[..., :3], rcond=0.3, hermitian=True)),
    "matrix_rank": lambda xp, x: (xp.linalg.matrix_rank(x, 8.0), xp.linalg.matrix_rank(x[..., :3], [1, 6], True)),
    "qr": lambda xp, x: abs(xp.linalg.qr(x.mT, mode="r")),
    "complex var": lambda xp, x: (xp.var(x * (1 + 2j), where=x > 0), xp.mean(x * 1j, axis=0, where=x > -3)),
    "pad empty": lambda xp, x: xp.pad(x, 1, "empty")[1:-1, 1:-1, 1:-1],
    **{
        f"pad integers {mode}": lambda xp, x, mode=mode: xp.pad(xp.astype(x[0], xp.int8), (4, 2), mode)
        for mode in ("linear_ramp", "maximum", "mean", "median")
    },
}


def assert_like_numpy(xp, function, run):
    for ours, theirs in zip(leaves(run(xp.asarray(GRID.copy()))), leaves(function(NUMPY, GRID)), strict=True):
        assert_same(ours, theirs, scale=1)


@pytest.mark.parametrize("name", CALLS | EAGER_CALLS)
def test_parameter_matches_numpy(xp, name):
    function = (CALLS | EAGER_CALLS)[name]
    assert_like_numpy(xp, function, lambda x: function(xp, x))


@pytest.mark.skip_backend("numpy", reason="it has no compiler")
@pytest.mark.deep("torch")
def test_the_parameters_compile(xp):
    def every_call(xp, x):
        return [function(xp, x) for function in CALLS.values()]

    if backend_of(xp) == "torch":
        import torch

        compiled = torch.compile(lambda x: every_call(xp, x), fullgraph=True, backend="eager")
    else:
        compiled = xp_keras.jit(lambda x: every_call(xp, x))
    assert_like_numpy(xp, every_call, compiled)


def test_nothing_selected_has_no_mean(xp):
    x = xp.asarray(GRID[0, 0].copy())
    assert np.isnan([float(xp.mean(x, where=False)), float(xp.var(x, ddof=1, where=x == 0))]).all()


@pytest.mark.parametrize(
    "call",
    [
        lambda xp, x: xp.clip(x, 1, a_min=2),
        lambda xp, x: xp.linalg.pinv(x, 0.1, rtol=0.1),
        lambda xp, x: xp.linalg.matrix_rank(x, 0.1, rtol=0.1),
        lambda xp, x: xp.linalg.svd(x, hermitian=True),
        lambda xp, x: xp.isin(x, x, kind="hash"),
        lambda xp, x: xp.take(x, [0], mode="fill"),
        lambda xp, x: xp.pad(x, 1, "maximum", stat_length=0),
        lambda xp, x: xp.mean(x, where=[True, False]),
    ],
)
def test_a_bad_parameter_raises(xp, call):
    with pytest.raises(ValueError, match=r"\(\) on "):
        call(xp, xp.asarray(GRID.copy()))


def _with_two_arrays(case):
    # The precision of a list is the default float's, which is not the same everywhere, unless it meets float64.
    dtype = next((name for name in ("float64", "int64", "complex128") if name in case.dtypes), None)
    for number in range(12 if dtype else 0):
        arguments = case.drawn(dtype, number)
        operands = Call(arguments.args, {}).arrays()
        if sum(x.ndim > 0 for x in operands) > 1 and case.checks_values(arguments):
            return arguments
    return None


WITH_TWO_ARRAYS = {case.name: found for case in STANDARD if (found := _with_two_arrays(case))}


@pytest.mark.skip_backend("jax", reason="it shares the code, and would compile each call")
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", WITH_TWO_ARRAYS)
def test_a_list_may_stand_beside_an_array(xp, name):
    arguments, function = WITH_TWO_ARRAYS[name], lookup(xp, name)
    want = leaves(arguments.map(lambda x: xp.asarray(x.copy()))(function))
    for listed in [x for x in Call(arguments.args, {}).arrays() if x.ndim]:
        others = [x for x in arguments.arrays() if x is not listed]
        if listed.dtype.kind in "fc" and not any(x.dtype == listed.dtype for x in others):
            continue
        got = arguments.map(lambda x: x.tolist() if x is listed else xp.asarray(x.copy()))(function)  # noqa: B023
        for ours, theirs in zip(leaves(got), want, strict=True):
            assert_same(ours, host(theirs), scale=1)


def test_operators_take_lists(wrapping_xp):
    x = wrapping_xp.asarray([1.0, 2.0], dtype=wrapping_xp.float64)
    assert ([0.1, 0.2] * x).tolist() == [0.1, 0.4]
    assert (x == (1, 3)).tolist() == [True, False]


def test_a_condition_of_piecewise_may_cover_the_leading_axes(xp):
    x = xp.ones((2, 2), xp.int32)
    assert host(xp.piecewise(x, [xp.asarray([True, False])], [7])).tolist() == [[7, 7], [0, 0]]
