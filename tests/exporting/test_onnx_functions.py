"""Every function that traces gives NumPy's result as an ONNX model: in ONNX Runtime, and by the specification."""

import functools
from unittest import mock

import numpy as np
import onnx
import pytest
from onnx.reference import ReferenceEvaluator
from onnx.reference.ops import op_loop

import xp_keras
import xp_keras.onnx._traced as xp
from tests.compiling import refusals
from tests.functions import test_special_values as special_values
from tests.support import DEPTH, EXPORTERS
from tests.support.cases import check, leaves
from tests.support.compare import assert_same, host
from tests.support.draw import FLOAT, INTEGER
from tests.support.exporting import exported
from tests.support.extra_cases import EXTRAS
from tests.support.sampling import sample
from tests.support.standard_cases import STANDARD
from tests.support.tracing import SECOND_NAMES, is_exportable
from xp_keras._core import trees
from xp_keras._export.onnx.drafts import Draft
from xp_keras._export.onnx.running import Session
from xp_keras._export.ports import from_port, to_port
from xp_keras._primitives.primitive import PRIMITIVES

pytestmark = [
    pytest.mark.skipif("onnx" not in EXPORTERS, reason="it is about ONNX"),
    pytest.mark.filterwarnings("ignore"),
]


def run_model(model, inputs):
    return Session(Draft(model, {}))([*inputs.values()])


class Loop(op_loop.Loop):
    """The evaluator's own joins the rows of an output, where it should stack them."""

    op_domain = ""

    def _run(self, *inputs, **options):
        run_body = self._run_body

        def with_a_first_axis(*given, **more):
            outputs = run_body(*given, **more)
            return [x[None] if place > self.N else x for place, x in enumerate(outputs)]

        with mock.patch.object(self, "_run_body", with_a_first_axis):
            return super()._run(*inputs, **options)


def by_the_specification(model, inputs):
    return ReferenceEvaluator(model, new_ops=[Loop]).run(None, inputs)


def as_model(function, run=run_model, **options):
    """Return `function`, computed by the model that it exports to for each call's arguments."""

    def call(*args, **kwargs):
        arrays, dtypes = [], []
        parts = trees.Partition((args, kwargs), xp._backend.arrays.is_plain)
        arrays += parts.arrays

        def of_arrays(*inputs):
            args, kwargs = parts.combine(inputs)
            results = [xp.asarray(x) for x in leaves(function(*args, **kwargs))]
            dtypes[:] = [x.dtype for x in results]
            return results or inputs[0]

        model = xp_keras.onnx.export(of_arrays, *arrays, **options)
        onnx.checker.check_model(model, full_check=True)
        assert {node.domain for node in model.graph.node} == {""}
        results = run(model, {port.name: to_port(host(x)) for port, x in zip(model.graph.input, arrays, strict=True)})
        return [from_port(np.asarray(x), dtype) for x, dtype in zip(results, dtypes, strict=False)]

    return call


def _calls(case):
    """A quick run takes float32 and a share of the other dtypes, which differs from one function to the next."""
    others = sample([dtype for dtype in case.dtypes if dtype != "float32"], 12, key=case.name)
    dtypes = [dtype for dtype in case.dtypes if dtype == "float32" or dtype in others]
    return [
        (dtype, arguments)
        for dtype, arguments in case.examples(dtypes, most=1 if DEPTH == 1 else 2 * DEPTH)
        if is_exportable(case.name, arguments) and case.error_for(arguments) is None
    ]


def _is_finite(values):
    return all(np.isfinite(np.asarray(x).astype(complex)).all() for x in values)


def _ways(case, arguments):
    yield {}
    if not any(x.dtype.name == "bfloat16" for x in arguments.arrays()):
        # The evaluator itself fails on the groups of a ConvTranspose, and on the padding of a MaxPool.
        if case.name not in ("nn.conv_transpose", "nn.max_pool"):
            yield {"run": by_the_specification, "check": False}
        if _is_finite([*arguments.arrays(), *leaves(case.expected(arguments))]):
            yield {"assume_finite": True}
    if case.name.startswith("linalg.") and not all(x.size for x in arguments.arrays()):
        return
    if any(x.ndim for x in arguments.arrays()) and not refusals.needs_an_open_length("openvino", case.name, arguments):
        yield {"dynamic_batch": True}


@pytest.mark.sampled(one_in=8)
@pytest.mark.parametrize(
    "case",
    [case for case in STANDARD + EXTRAS if case.name not in SECOND_NAMES and _calls(case)],
    ids=lambda case: case.name,
)
def test_function_matches_numpy(case):
    function = functools.reduce(getattr, case.name.split("."), xp)
    for dtype, arguments in _calls(case):
        if refusals.has_no_op(case.name, arguments):
            if all(x.size for x in arguments.arrays()):
                with pytest.raises(xp_keras.UnsupportedError, match=r"there is no op|opset \d+ has no BitCast"):
                    check(xp, case, dtype, arguments, run=as_model(function))
            continue
        for way in _ways(case, arguments):
            try:
                check(xp, case, dtype, arguments, run=as_model(function, **way))
            except Exception as failure:
                failure.add_note(f"{dtype}, {way}: {arguments}")
                raise


_ELEMENTWISE = [
    name
    for name, primitive in PRIMITIVES.items()
    if primitive.family == "elementwise"
    and hasattr(xp, name)
    and name not in ("astype", "where", "real", "imag", "conj")
]


@pytest.mark.sampled(one_in=5)
@pytest.mark.parametrize("run", [run_model, by_the_specification])
@pytest.mark.parametrize("name", _ELEMENTWISE)
def test_awkward_values(name, run):
    function = getattr(xp, name)
    for dtype in [each for each in (*FLOAT, *INTEGER) if each in PRIMITIVES[name].dtypes]:
        values = special_values.awkward(dtype)
        operands = (
            special_values.all_pairs(values) if function.__code__.co_argcount == 2 and name != "round" else [values]
        )
        if name == "pow" and dtype in INTEGER:
            operands = [x[operands[1] >= 0] for x in operands]
        arrays = [xp.asarray(x) for x in operands]
        # On constants, the namespace is NumPy.
        want = host(function(*arrays))
        assert_same(
            as_model(function, run)(*arrays)[0],
            want,
            zero_signs=name not in ("maximum", "minimum", "sign", "nextafter"),
        )


@pytest.mark.parametrize("dynamic_batch", [False, True])
@pytest.mark.parametrize("shape", [(10**6,), (10**6, 2), (2, 500_000, 2)])
def test_long_sums_keep_their_digits(shape, dynamic_batch):
    x, axis = np.full(shape, 0.1, "float32"), int(np.argmax(shape))
    total, mean = as_model(lambda x: (xp.sum(x, axis), xp.mean(x, axis)), dynamic_batch=dynamic_batch)(xp.asarray(x))
    assert_same(total, x.sum(axis, "float64"), dtype="float32")
    assert_same(mean, x.mean(axis, "float64"), dtype="float32")


def test_integer_sums_and_products_are_exact_and_wrap():
    x = np.array([2**62 + 1, 2**62 + 2, 2**53 + 1])
    assert as_model(lambda x: (xp.sum(x), xp.prod(x), xp.sum(x[2:])))(xp.asarray(x)) == [x.sum(), x.prod(), x[2]]


@pytest.mark.parametrize("run", [run_model, by_the_specification])
def test_the_last_write_to_a_repeated_index_wins(run):
    def function(x, places, values):
        x = xp.asarray(x, copy=True)
        x[places] = values
        return x

    arrays = [xp.zeros(4), xp.asarray([2, 0, 2, -2]), xp.asarray([1.0, 2.0, 3.0, 4.0])]
    assert as_model(function, run)(*arrays)[0].tolist() == [2, 0, 4, 0]


@pytest.mark.parametrize("name", ["sin", "cos", "tan"])
def test_float64_angles_keep_their_digits_near_zeros_and_poles(name):
    x = np.arange(-40, 40) * (np.pi / 2) + np.array([[0], [1e-9], [0.4], [0.7]])
    assert_same(as_model(getattr(xp, name))(xp.asarray(x))[0], getattr(np, name)(x))


def test_a_constant_that_float32_would_round_away_is_kept():
    def f(x):
        return [-each for each in (x + 1e-60, 1e-60 + x, x - 1e-60, x * (1 + 1e-10), (1 + 1e-10) * x, x / (1 + 1e-10))]

    x = np.array([0.0, 1.0])
    np.testing.assert_array_equal(exported("onnx", f, x, check=False)(x), f(x))
