"""`vmap` of every function that traces agrees with a loop, and compiled gradients agree with NumPy's."""

import functools
import importlib
import random

import numpy as np
import pytest

import xp_keras
from tests.compiling import refusals
from tests.compiling.compilers import own_jit, the_batch
from tests.support import BACKENDS, DEPTH, EXPORTERS
from tests.support.batching import Job, batched
from tests.support.cases import leaves
from tests.support.compare import host
from tests.support.exporting import exported
from tests.support.tracing import NEED_KNOWN_LENGTHS, NO_LOWERING, as_function_of_arrays, each_traceable

pytestmark = pytest.mark.filterwarnings("ignore")


def _second_row(case, arguments):
    """Return another valid call of the same shapes, with the elements in another order if that is one."""
    # In reverse, a filter's denominator is unstable, and the results overflow.
    kept = arguments.args[1] if case.name == "lfilter" else None
    flipped = arguments.map(lambda x: x if x is kept else np.array(np.flip(x)))
    return flipped if case.error_for(flipped) is None and case.name not in _ORDERED_ARGUMENTS else arguments


_ORDERED_ARGUMENTS = ("searchsorted", "interp", "linalg.lu_solve")


@pytest.mark.sampled("jax", one_in=8)
@pytest.mark.parametrize("backend", BACKENDS)
@each_traceable(most=2 * DEPTH)
@batched(by="backend")
def test_vmap_agrees_with_a_loop(backend, case, examples):
    xp = importlib.import_module(f"xp_keras.{backend}")
    # JAX would compile each step of the loop, whose values and dtypes are NumPy's.
    looping = importlib.import_module("xp_keras.numpy") if backend == "jax" else xp
    for turn, (dtype, arguments) in enumerate(examples[: None if backend == "numpy" else DEPTH]):
        function, first = as_function_of_arrays(case.name, arguments)
        other = _second_row(case, arguments)
        second = as_function_of_arrays(case.name, other)[1]
        # All arguments are mapped, or only one.
        lone = random.Random(f"{case.name} {backend} {turn}").randint(0, len(first))
        axes = tuple(0 if lone in (place, len(first)) else None for place in range(len(first)))
        second = [b if axis == 0 else a for a, b, axis in zip(first, second, axes, strict=True)]
        rest = iter(second)
        other = arguments.map(lambda _, rest=rest: next(rest))
        if case.error_for(other) is not None:
            second, other = first, arguments
        given = [
            xp.asarray(np.stack([a, b]) if axis == 0 else a) for a, b, axis in zip(first, second, axes, strict=True)
        ]
        mapped = xp_keras.vmap(lambda *xs, function=function: leaves(function(*xs)), axes)
        rows = [[host(x) for x in leaves(function(*[looping.asarray(x.copy()) for x in xs]))] for xs in (first, second)]
        results = (yield Job(own_jit, mapped, given, len(rows[0]))) if backend == "jax" else mapped(*given)
        got = [host(x) for x in results]
        for row, (call, want) in enumerate(zip((arguments, other), rows, strict=True)):
            assert [x.shape[1:] for x in got] == [x.shape for x in want], call
            assert [x.dtype for x in got] == [x.dtype for x in want] or case.name in ("shape", "ndim", "size")
            if case.name != "empty_like":
                case.assert_values(dtype, call, [x[row] for x in got], want)


def _gradient_of(function, values, has_open_signs=False):
    """Return the gradient of a weighted sum of the results by the floating arguments, and a smooth point for it."""
    rng = np.random.default_rng(0)
    places = tuple(place for place, x in enumerate(values) if x.dtype == "float32")
    values = [x.astype({"int64": "int32", "float64": "float32"}.get(x.dtype.name, x.dtype)) for x in values]
    for place in places:
        offsets = np.sort(rng.uniform(0.01, 0.1, values[place].size)).reshape(values[place].shape)
        values[place] = (np.nan_to_num(values[place], nan=0.5, posinf=2, neginf=-2).clip(-9, 9) + offsets).astype(
            "float32"
        )

    def loss(*arrays):
        xp = xp_keras.get_namespace(*arrays)
        results = [x for x in leaves(function(*arrays)) if hasattr(x, "dtype")]
        parts = [xp.real(x) + xp.imag(x) if xp.isdtype(x.dtype, "complex floating") else x for x in results]
        parts = [xp.astype(x, xp.float32) for x in parts if xp.isdtype(x.dtype, "real floating")]
        parts = [x * x for x in parts] if has_open_signs else parts
        waves = [xp.reshape(xp.cos(xp.arange(xp.size(x), dtype=xp.float32)), xp.shape(x)) for x in parts]
        return sum([xp.sum(x * wave) for x, wave in zip(parts, waves, strict=True)], xp.zeros((), dtype=xp.float32))

    return xp_keras.grad(loss, places), values, places


@functools.cache
def _through_a_model(exporter):
    return lambda function, arrays, **options: exported(exporter, function, *arrays, check=False, **options)(*arrays)


@pytest.mark.sampled("onnx", one_in=4)
@pytest.mark.sampled("openvino", one_in=16)
@pytest.mark.parametrize("exporter", EXPORTERS)
@each_traceable(("float32",), leave_out=(*NO_LOWERING, "digitize", "empty_like", "nextafter", "spacing"), most=DEPTH)
@batched(by="exporter")
def test_exported_gradient_is_numpys(exporter, case, examples):
    """NumPy's own is checked against finite differences. The model has a dynamic batch where the function allows it."""
    for _, arguments in examples:
        if refusals.has_no_op(case.name, arguments) or refusals.is_too_wide_for_openvino(case.name, arguments):
            pytest.skip("the call itself cannot be exported")
        has_open_signs = case.name in ("linalg.eigh", "linalg.svd", "linalg.qr")
        gradient, values, places = _gradient_of(*as_function_of_arrays(case.name, arguments), has_open_signs)
        if not places:
            pytest.skip("no argument is a float")
        want = gradient(*values)
        is_open = case.name not in NEED_KNOWN_LENGTHS and values[0].ndim > 0
        got = yield Job(_through_a_model(exporter), gradient, values, len(want), the_batch(values) if is_open else ())
        for ours, theirs in zip(got, want, strict=True):
            is_finite = np.isfinite(theirs)
            size = abs(theirs[is_finite]).max(initial=1)
            assert ours.shape == theirs.shape
            np.testing.assert_allclose(ours[is_finite], theirs[is_finite], rtol=1e-3, atol=1e-4 * size)
