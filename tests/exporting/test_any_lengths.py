"""With every axis dynamic, a model meets any lengths as its function does: with the same results, or by failing."""

import numpy as np
import pytest

import xp_keras
from tests.support import DEPTH
from tests.support.cases import leaves
from tests.support.exporting import each_exporter, exported
from tests.support.tracing import NO_MODEL, as_function_of_arrays, each_traceable
from xp_keras import get_namespace
from xp_keras._export.ports import to_port

#: NumPy drops the axes of a result that has one element, and a model has one rank, so it fails.
SQUEEZED = {"cov", "corrcoef"}
#: Their values are not determined, or not their signs, or not for a singular matrix.
UNDETERMINED = {
    "empty_like",
    "argpartition",
    "partition",
    "linalg.cond",
    "linalg.eigh",
    "linalg.lu_factor",
    "linalg.qr",
    "linalg.svd",
}
#: Their models refuse an oblong or a nearly singular matrix that NumPy takes. Any model may refuse an empty axis.
LIMITED = {"linalg.lu_factor", "linalg.cholesky", "polyfit"}
_NARROW = {"int64": "int32", "float64": "float32", "complex128": "complex64"}


def _model(exporter, function, arrays):
    """Return the model with as many dynamic axes as the function allows, and those."""
    options = {"narrow": True} if exporter == "openvino" else {}
    for count in (None, 1, 0):
        axes = {place: {axis: f"n{place}_{axis}" for axis in range(x.ndim)[:count]} for place, x in enumerate(arrays)}
        try:
            return exported(exporter, function, *arrays, dynamic_axes=axes, check=False, **options), axes
        except (ValueError, xp_keras.TracingError):
            if count == 0:
                raise
    raise AssertionError


def _resized(arrays, axes, random):
    """Lengths that were equal mostly stay so."""
    common = random.integers(0, 6, 64)
    for place, example in enumerate(arrays):
        x = example
        for axis in axes[place]:
            length = random.integers(0, 6) if random.random() < 0.2 else common[x.shape[axis] % 64]
            x = x.take(np.arange(length), axis, mode="wrap")
        yield np.array(x, order="C")


def _outcome(function, inputs):
    try:
        return [np.asarray(x) for x in function(*[x.copy() for x in inputs])]
    except Exception as failure:
        return failure


def _compare(name, exporter, model, function, inputs):
    got, want = _outcome(model, [*map(to_port, inputs)]), _outcome(function, inputs)
    # Other tests are about special values.
    compares_values = name not in UNDETERMINED and all([np.isfinite(x).all() for x in inputs])
    if isinstance(got, Exception):
        # After an error of its own, OpenVINO's compiled model is of no more use.
        assert exporter != "openvino" or "the model cannot take" in str(got), got
        is_squeezed = name in SQUEEZED and not isinstance(want, Exception) and not want[0].ndim
        assert isinstance(want, Exception) or name in LIMITED or is_squeezed or not all([x.size for x in inputs]), got
        return
    if isinstance(want, Exception):
        assert not any([x.size for x in got]), want
        return
    for x, wanted in zip(got, map(to_port, want), strict=True):
        assert x.shape == wanted.shape
        if compares_values:
            np.testing.assert_allclose(x, wanted, rtol=1e-2, atol=1e-2)


@pytest.mark.sampled("openvino", "onnx", one_in=24)
@pytest.mark.filterwarnings("ignore")
@each_exporter
@each_traceable(leave_out=NO_MODEL, most=None)
def test_a_model_takes_any_lengths_or_fails(exporter, case, examples):
    calls = [as_function_of_arrays(case.name, arguments) for _, arguments in examples]
    calls = [(f, arrays) for f, arrays in calls if any(x.ndim for x in arrays) and all(x.size for x in arrays)]
    if not calls:
        pytest.skip("it takes no array with axes")
    for f, given in calls[:: -(-len(calls) // min(DEPTH, 3))]:

        def function(*inputs, f=f):
            # With a float64 result, an OpenVINO model could fail only by NaN.
            results = map(get_namespace(*inputs).asarray, leaves(f(*inputs)))
            return [
                get_namespace(x).astype(x, _NARROW[x.dtype.name]) if x.dtype.name in ("float64", "complex128") else x
                for x in results
            ]

        arrays, random = [x.astype(_NARROW.get(x.dtype.name, x.dtype)) for x in given], np.random.default_rng(0)
        model, axes = _model(exporter, function, arrays)
        for inputs in [list(_resized(arrays, axes, random)) for _ in range(30)]:
            try:
                _compare(case.name, exporter, model, function, inputs)
            except AssertionError as failure:
                failure.add_note(f"on shapes {[x.shape for x in inputs]}")
                raise


@each_exporter
@pytest.mark.parametrize("transform", [lambda f: f, xp_keras.grad], ids=["value", "gradient"])
def test_a_piece_without_elements_does_not_run(exporter, transform):
    def total(x):
        xp = get_namespace(x)
        return xp.sum(xp.piecewise(x, [x < 0, x > 5], [lambda v: v / xp.min(v), lambda v: v - v[0], 7]) ** 2)

    model = exported(exporter, transform(total), np.float32([-1, -2, 6]), dynamic_batch=True)
    for x in map(np.float32, ([1, 2], [-1, -4, 3], [7, 9, 1], [-2, 6, 8, -1])):
        np.testing.assert_allclose(model(x)[0], transform(total)(x), rtol=1e-6)


@each_exporter
def test_the_gradient_of_a_piece_may_select_again(exporter):
    def total(x):
        xp = get_namespace(x)
        return xp.sum(xp.piecewise(x, [x > 2], [lambda v: v * xp.sum(v[v > 3.5])]))

    model = exported(exporter, xp_keras.grad(total), np.float32([-2, 3, 4]))
    np.testing.assert_allclose(model(np.float32([5, 3, 1]))[0], [13, 5, 0])


@each_exporter
def test_a_mapped_branch_may_not_select(exporter):
    def positive_sum(row):
        return xp_keras.cond(row[0] < 0, lambda: row[row > 0].sum(), lambda: row[0])

    with pytest.raises(xp_keras.TracingError):
        exported(exporter, xp_keras.vmap(positive_sum), np.ones((2, 3), "float32"))


@each_exporter
def test_a_piece_that_may_be_skipped_cannot_advance_a_generator(exporter):
    def noisy(x):
        xp = get_namespace(x)
        rng = xp.random.default_rng(0)
        return xp.piecewise(x, [x > 2], [lambda v: v + rng.normal(dtype=x.dtype)]) + rng.normal(dtype=x.dtype)

    with pytest.raises(xp_keras.TracingError, match="changes"):
        exported(exporter, noisy, np.float32([-2, 3]))
