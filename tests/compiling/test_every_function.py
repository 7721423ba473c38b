"""Every function with a static result shape gives its eager result under each compiler."""

import functools
import importlib
import inspect

import numpy as np
import pytest

import xp_keras
from tests.compiling import refusals
from tests.compiling.compilers import (
    COMPILERS,
    each_compiler,
    every_first_axis,
    openvino_export,
    second_call,
    tf_function,
    tf_xla,
)
from tests.support import BACKENDS, DEPTH
from tests.support.batching import Job, batched, run_together
from tests.support.cases import leaves
from tests.support.compare import host
from tests.support.extra_cases import EXTRAS
from tests.support.standard_cases import STANDARD
from tests.support.tracing import (
    NEED_KNOWN_LENGTHS,
    NEVER,
    NO_LOWERING,
    SOMETIMES,
    TRACED_DTYPES,
    as_function_of_arrays,
    each_traceable,
    is_traceable,
)


def _narrowed(job, dtypes):
    """Export with `narrow=True`, and read floats in the 32 bits in which they are computed."""

    def in_32_bits(*xs):
        xp = xp_keras.openvino
        return [xp.astype(x, xp.float32) if x.dtype == xp.float64 else x for x in leaves(job.function(*xs))]

    def run(function, arrays, **options):
        results = openvino_export(function, arrays, narrow=True, **options)
        return [x.astype(dtype) if dtype == "float64" else x for x, dtype in zip(results, dtypes, strict=True)]

    return job._replace(run=run, function=in_32_bits)


def _job(compiler, name, arguments, function, arrays, want):
    """Return the job that compiles the call, or None where there is no way to.

    Each expected refusal must happen. The job then takes the way out that the refusal names.
    """
    backend, run, dynamic = COMPILERS[compiler]
    job = Job(run, function, arrays, len(want), dynamic(arrays))
    if backend == "openvino" and refusals.has_no_op(name, arguments):
        with pytest.raises(xp_keras.UnsupportedError, match="cannot be compiled, since there is no op"):
            run(function, arrays)
        return None
    if run is tf_xla and name in refusals.NO_XLA_KERNEL:
        import tensorflow as tf

        with pytest.raises(
            (tf.errors.InvalidArgumentError, xp_keras.UnsupportedError), match=r"(?s)[Ee]ig.*XLA|XLA.*[Ee]ig"
        ):
            run(function, arrays)
        return None
    if compiler.startswith("torch.compile") and name in refusals.BREAK_DYNAMOS_GRAPH:
        import torch

        with pytest.raises(torch._dynamo.exc.Unsupported):
            run(function, arrays)
        return job._replace(run=functools.partial(run, fullgraph=False))
    do_fit = all(x.dtype.kind not in "iu" or np.array_equal(x, x.astype("int32")) for x in want)
    # jit looks at the integers that it is given.
    is_checked = run is second_call and name in ("ravel_multi_index", "vander") and do_fit
    if backend == "openvino" and refusals.is_too_wide_for_openvino(name, arguments) and not is_checked:
        with pytest.raises(xp_keras.UnsupportedError, match="computes in 32 bits"):
            run_together([job])
        if not do_fit:
            return None
        job = _narrowed(job, [x.dtype for x in want])
    if job.dynamic and refusals.needs_an_open_length(backend, name, arguments):
        with pytest.raises(ValueError, match="must be known when tracing"):
            run_together([job])
        return job._replace(dynamic=())
    return job


def _prepared(backend, name, arguments):
    function, values = as_function_of_arrays(name, arguments)
    if backend == "openvino":
        values = [x.astype({"int64": "int32", "float64": "float32"}.get(x.dtype.name, x.dtype)) for x in values]
    return function, [getattr(xp_keras, backend).asarray(x.copy()) for x in values]


@pytest.mark.sampled("jax.jit", "openvino.jit", "openvino.dynamic", one_in=8)
@pytest.mark.sampled("torch.jit", one_in=32)
@pytest.mark.sampled("mlx.jit", one_in=4)
@pytest.mark.sampled("jax.vmap", one_in=12)
@pytest.mark.sampled("tf.xla", "tf.xla.unknown_batch", one_in=16)
@pytest.mark.sampled("torch.compile", "torch.compile.wrapped", one_in=64)
@pytest.mark.filterwarnings("ignore")
@each_compiler
@each_traceable(most=None)
@batched(by="compiler")
def test_compiled_result_is_the_eager_one(compiler, case, examples):
    backend = COMPILERS[compiler].backend
    never_compiles = case.name in (
        NO_LOWERING if backend == "openvino" else refusals.NO_XLA_KERNEL if "xla" in compiler else ()
    )
    quota = 1 if DEPTH == 1 else 2 * DEPTH
    compared = 0
    for dtype, arguments in examples[: quota if never_compiles else None]:
        function, arrays = _prepared(backend, case.name, arguments)
        # JAX would compile each step of the eager call, whose values and dtypes are NumPy's.
        eager = _prepared("numpy", case.name, arguments)[1] if backend == "jax" else arrays
        want = [host(leaf) for leaf in leaves(function(*eager))]
        # A function without results, as `unstack` of an empty axis, is nothing to compile.
        if want and (job := _job(compiler, case.name, arguments, function, arrays, want)):
            got = [host(leaf) for leaf in (yield job)]
            assert [x.shape for x in got] == [x.shape for x in want], arguments
            # TensorFlow returns a plain integer as int32.
            assert [x.dtype for x in got] == [x.dtype for x in want] or case.name in ("shape", "ndim", "size")
            case.assert_values(dtype, arguments, got, want)
            compared += 1
        if compared == quota:
            break
    assert compared or never_compiles


def _first_call(name, condition):
    """Return a valid call that meets the condition, which the table's own few draws may all miss."""
    (case,) = [case for case in STANDARD + EXTRAS if case.name == name]
    dtype = next(dtype for dtype in TRACED_DTYPES if dtype in case.dtypes)
    calls = (case.drawn(dtype, number) for number in range(200))
    return next(call for call in calls if call.arrays() and case.checks_values(call) and condition(call))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.skipif("tensorflow" not in BACKENDS, reason="only TensorFlow traces all of them")
@pytest.mark.parametrize("name", sorted(NEED_KNOWN_LENGTHS | set(refusals.NEEDED_LENGTHS) - NEVER))
def test_a_function_that_is_listed_as_needing_a_length_does(name):
    assert name in NEED_KNOWN_LENGTHS
    arguments = _first_call(
        name, lambda call: is_traceable(name, call) and refusals.needs_an_open_length("tensorflow", name, call)
    )
    function, arrays = _prepared("tensorflow", name, arguments)
    with pytest.raises(ValueError, match="must be known when tracing"):
        tf_function(function, arrays, dynamic_axes=every_first_axis(arrays))


@pytest.mark.skipif("openvino" not in BACKENDS, reason="it is about OpenVINO")
@pytest.mark.parametrize("name", sorted(refusals.WITH_64_BITS))
def test_a_call_that_is_listed_as_beyond_openvino_is_refused(name):
    condition = refusals.WITH_64_BITS[name]
    with pytest.raises(xp_keras.UnsupportedError, match="computes in 32 bits"):
        openvino_export(*_prepared("openvino", name, _first_call(name, lambda call: call(condition))))


@pytest.mark.skipif("openvino" not in BACKENDS, reason="it is about OpenVINO")
def test_a_narrowed_float64_result_keeps_its_infinities_or_is_refused():
    x = np.array([np.inf, -np.inf])
    assert xp_keras.jit(lambda x: -x, backend="openvino", narrow=True)(x).tolist() == [-np.inf, np.inf]
    # A model widens its results itself, and saturates in doing so.
    with pytest.raises(xp_keras.UnsupportedError, match="where NumPy has -inf"):
        xp_keras.openvino.export(lambda x: -x, x, narrow=True)


@pytest.mark.parametrize("backend", [name for name in ("jax", "tensorflow") if name in BACKENDS])
@pytest.mark.parametrize("name", SOMETIMES)
def test_a_call_whose_shape_depends_on_values_is_refused(backend, name):
    function, arrays = _prepared(backend, name, _first_call(name, lambda call: not is_traceable(name, call)))
    with pytest.raises(xp_keras.TracingError, match="shape depends on the values"):
        xp_keras.jit(function)(*arrays)


@pytest.mark.parametrize("backend", [name for name in BACKENDS if name != "numpy"])
@pytest.mark.parametrize("name", sorted(NEVER))
def test_a_shape_that_depends_on_values_is_refused(backend, name):
    xp = importlib.import_module(f"xp_keras.{backend}")
    function = getattr(xp, name)
    required = [each for each in inspect.signature(function).parameters.values() if each.default is each.empty]

    def of_one_array(x):
        return function(2, lambda ones, k: ones * x) if name == "mask_indices" else function(*[x] * len(required))

    with pytest.raises(
        xp_keras.TracingError, match=rf"(?s)^{name}\(\) on .*shape depends on the values.*(xp\.where|Pass length=)"
    ):
        xp_keras.jit(of_one_array)(xp.asarray([1, 2], dtype=xp.int32))
