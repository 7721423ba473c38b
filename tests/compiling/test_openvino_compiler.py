"""Graphs on which OpenVINO's compiler errs, unless they are made with care."""

import numpy as np
import openvino as ov
import pytest

import xp_keras
import xp_keras.openvino as xp
from tests.programs import closures
from tests.programs.generate import EXAMPLE_BATCH, generate
from tests.programs.judge import NUMPY
from tests.programs.modes import MODES
from tests.support.compare import assert_same

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def counting(*shape, dtype="float32"):
    return np.arange(np.prod(shape)).reshape(shape).astype(dtype)


def _saved(function, x, folder, **options):
    xp.export(function, x, path=folder / "model.xml", **options)
    compiled = ov.Core().compile_model(folder / "model.xml", "CPU")
    return lambda x: compiled([x])[0]


@pytest.fixture(params=["eager", "jit", "saved"])
def run(request, tmp_path):
    """Each way to apply a function of the namespace and one array."""
    return {
        "eager": lambda f, x: f(xp, xp.asarray(x)),
        "jit": lambda f, x: xp_keras.jit(lambda x: f(xp, x), backend="openvino")(x),
        "saved": lambda f, x: _saved(lambda x: f(xp, x), x, tmp_path)(x),
    }[request.param]


SPECIAL = np.tile(np.array([np.nan, -2, 0, 0.5, np.inf], "float32"), 7)

CASES = {
    "mean of a middle axis": (lambda xp, x: xp.mean(x, axis=1), counting(2, 3, 2)),
    "mean of a long middle axis": (lambda xp, x: xp.mean(x, axis=1), counting(2, 300, 2)),
    "negated sum": (lambda xp, x: -xp.sum(x, axis=1), counting(2, 3, 2)),
    "exp of a 1-d concat": (lambda xp, x: xp.exp(xp.concat([x, x])), -counting(3)),
    "nan > 0": (lambda xp, x: x > 0, SPECIAL),
    "nan >= 0": (lambda xp, x: x >= 0, SPECIAL),
    "exp of nan": (lambda xp, x: xp.exp(x), SPECIAL),
    "tanh of nan": (lambda xp, x: xp.tanh(x), SPECIAL),
    "tanh of small numbers": (lambda xp, x: xp.tanh(x), np.geomspace(1e-30, 20, 300, dtype="float32")),
    "erf of small numbers": (lambda xp, x: xp.special.erf(x), np.geomspace(1e-30, 5, 300, dtype="float32")),
    "erf of nothing": (lambda xp, x: xp.concat([xp.special.erf(x[:0]), x]), SPECIAL),
    "a mask as its own choices": (lambda xp, x: xp.where(x, x, x), SPECIAL > 0),
    "a sum over 0": (lambda xp, x: (x + 0.1) / 0, SPECIAL),
    "a difference times infinity": (lambda xp, x: np.inf * (x - 0.1), SPECIAL),
    "a sum after a new last axis": (lambda xp, x: xp.sum(x[..., None], axis=0), counting(2, 1, 2)),
    "a mean after a new last axis": (lambda xp, x: xp.mean(x[..., None], axis=0, keepdims=True), counting(2, 1, 2)),
    "a gather from a slice": (
        lambda xp, x: xp.take_along_axis(x[..., :-1], xp.argsort(-x[..., :-1], axis=1), axis=1),
        counting(5, 2, 5),
    ),
    "a sum of no products": (lambda xp, x: xp.einsum("ij,ij->i", x[:, None], x[:, None][:, :0]), SPECIAL),
    "a lone element of a higher rank": (lambda xp, x: xp.roll(x, 1) * xp.asarray(counting(1, 1) + 3), counting(4)),
    "a dot with a lone element": (
        lambda xp, x: xp.vecdot(x, xp.asarray([[3]], dtype=x.dtype)),
        counting(1, dtype="int32") + 2,
    ),
    "a scaled difference": (lambda xp, x: (x - 1000) * 0.1, counting(2, 20) / 16 + 999),
    "a standardised column": (lambda xp, x: (x - 1000) / 0.3, counting(2, 20) / 16 + 999),
    "a wrapping sum of bytes": (lambda xp, x: xp.sum(x, axis=1, dtype=xp.int8) + 100, counting(3, 9, 2, dtype="int8")),
}


@pytest.mark.parametrize("name", CASES)
def test_matches_numpy(run, name):
    function, x = CASES[name]
    assert_same(run(function, x), function(NUMPY, x))


@pytest.mark.parametrize(
    "rounding",
    [
        lambda xp, q: xp.floor(q),
        lambda xp, q: xp.ceil(q * 2),
        lambda xp, q: xp.trunc(-q),
        lambda xp, q: xp.round(q / 2),
        lambda xp, q: xp.astype(q, xp.int32),
        lambda xp, q: q // 1,
        lambda xp, q: q >= 1,
        lambda xp, q: q == 2,
        lambda xp, q: xp.sign(q - 1),
        lambda xp, q: xp.astype(q - 1, xp.bool),
        lambda xp, q: xp.searchsorted(xp.arange(9, dtype=xp.float32), q, side="right"),
        lambda xp, q: xp.isnan((-1.0) ** q),
    ],
)
def test_a_quotient_that_is_rounded_is_right_to_the_last_bit(run, rounding):
    divisors = counting(1, 200) + 1
    x = np.concatenate([divisors, divisors * counting(12, 1)])

    def function(xp, x):
        return xp.concat([rounding(xp, x[1:] / x[0]), rounding(xp, x / 41)])

    np.testing.assert_array_equal(xp_keras.to_numpy(run(function, x)), function(NUMPY, x))


@pytest.mark.parametrize(
    "step",
    [
        lambda xp, total, x, k: total + (x + k) * x,
        lambda xp, total, x, k: xp.tanh(x * k) + total,
        lambda xp, total, x, k: xp.where(x > k, x * k, total),
    ],
)
def test_a_chain_longer_than_the_registers_compiles(run, step):
    def function(xp, x):
        total = x
        for k in range(2, 60):
            total = step(xp, total, x, k)
        return total

    assert_same(run(function, counting(4, 20)), function(NUMPY, counting(4, 20)))


@pytest.mark.parametrize("rows", [0, 1, 40])
@pytest.mark.parametrize(
    "function",
    [
        lambda xp, x: xp.nanmedian(x, axis=0),
        lambda xp, x: xp.mean(x, axis=0),
        lambda xp, x: xp.isin(xp.zeros(2, dtype=xp.float32), x),
        lambda xp, x: xp.isnan(xp.nanmean(x[None, :], axis=-1)),
        lambda xp, x: xp.pad(xp.isclose(xp.flip(x), x[::-1]), ((0, 0), (2, 2)), mode="reflect"),
        lambda xp, x: xp.broadcast_to(x[:, :1], xp.shape(x)) + 1,
        lambda xp, x: xp.sum(x[:, :0], axis=1) + xp.trace(x[:, :0]),
        lambda xp, x: xp.permute_dims(x[:, None, :0, None], (3, 0, 1, 2)).T + x[:, :1],
        lambda xp, x: xp.where(x[:1, :0] > 0, x[:1, :0], x[:, :0]),
    ],
)
def test_a_dynamic_batch_matches_numpy(function, rows, tmp_path):
    model = _saved(lambda x: function(xp, x), counting(EXAMPLE_BATCH, 3), tmp_path, dynamic_batch=True)
    assert_same(model(counting(rows, 3)), function(NUMPY, counting(rows, 3)))


@pytest.mark.parametrize("rows", [0, 1, 40])
def test_an_empty_mask_takes_a_write(rows, tmp_path):
    def function(xp, x):
        nothing = x[:, :0] + 1
        nothing[nothing > 100] = 100
        return xp.concat([nothing, x], axis=1)

    model = _saved(lambda x: function(xp, x), counting(EXAMPLE_BATCH, 3), tmp_path, dynamic_batch=True)
    assert_same(model(counting(rows, 3)), counting(rows, 3))


def test_one_flipped_row_is_reflected(tmp_path):
    def function(xp, x):
        y = xp.flip(x, axis=0)
        return xp.pad(xp.isclose(y, y), 2, mode="reflect")

    model = _saved(lambda x: function(xp, x), counting(EXAMPLE_BATCH, 3), tmp_path, dynamic_batch=True)
    row = np.array([[1, np.nan, 2]], "float32")
    assert_same(model(row), function(NUMPY, row))


def _op_names(model):
    for node in model.get_ops():
        yield node.get_type_name()
        if node.get_type_name() == "Loop":
            yield from _op_names(node.get_function())


def test_no_graph_holds_an_op_that_errs_only_with_avx512():
    names = set()
    for seed in range(20):
        program = generate(seed, MODES["openvino.jit"].dialect)
        function, run = program.function(xp), program.runs[0]
        for name, way in program.held.items():
            closures.hold(function.__globals__, way, name, run[name])
        example = program.arguments([run[name] for name in program.parameters])
        names.update(_op_names(xp.export(function, *example, narrow=True)))
    names.update(_op_names(xp.export(lambda x: (x > 0, x >= 1, xp.greater(x, x % 3), xp.nextafter(x, -x)), SPECIAL)))
    assert {"Less", "LessEqual", "Loop"} <= names
    assert not {"Greater", "GreaterEqual"} & names


@pytest.mark.parametrize("name", ["float16", "bfloat16"])
@pytest.mark.parametrize("is_saved", [False, True])
def test_a_conversion_to_half_precision_rounds_to_the_nearest(name, is_saved, tmp_path):
    def rounded(x):
        return xp.astype(xp.astype(x, getattr(xp, name)), xp.float32)

    halves = np.arange(2**16, dtype="uint16").view(name).astype("float32")
    ties = halves[:-1] / 2 + halves[1:] / 2
    x = np.concatenate([halves, ties, np.nextafter(ties, 0), np.nextafter(ties, ties * 2), np.float32([65520, 3.4e38])])
    run = (
        _saved(rounded, x[:3], tmp_path, dynamic_batch=True) if is_saved else xp_keras.jit(rounded, backend="openvino")
    )
    got, want = np.asarray(run(x)), x.astype(name).astype("float32")
    np.testing.assert_array_equal(got, want)
    np.testing.assert_array_equal(np.signbit(got[want == 0]), np.signbit(want[want == 0]))
