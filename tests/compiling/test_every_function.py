"""Every function with a static result shape gives its eager result under each compiler."""

import functools
import importlib
import inspect
import zlib

import numpy as np
import pytest

import xp_keras
from tests.compiling import refusals
from tests.support import BACKENDS, DEPTH
from tests.support.cases import leaves
from tests.support.compare import host
from tests.support.extra_cases import EXTRAS
from tests.support.releases import is_before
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
from xp_keras._export.ports import from_port, to_port


def own_jit(function, arrays):
    return xp_keras.jit(function)(*arrays)


def second_call(function, arrays):
    """OpenVINO's first call copies its results, and later ones write to new arrays."""
    compiled = xp_keras.jit(function)
    compiled(*arrays)
    return compiled(*arrays)


def jax_vmap(function, arrays):
    import jax

    batched = jax.jit(jax.vmap(lambda *xs: [jax.numpy.asarray(leaf) for leaf in leaves(function(*xs))]))
    return [leaf[1] for leaf in batched(*[jax.numpy.stack([x, x]) for x in arrays])]


def torch_compile(function, arrays):
    import torch

    torch.compiler.reset()
    return torch.compile(function, fullgraph=True, backend="eager" if DEPTH == 1 else "aot_eager")(*arrays)


def torch_compile_wrapped(function, arrays):
    if is_before("torch", "2.11"):  # Its Dynamo cannot take the array class as an input.
        return torch_compile(lambda *xs: function(*[xp_keras.wrap(x) for x in xs]), arrays)
    return torch_compile(function, [xp_keras.wrap(x) for x in arrays])


def tf_function(function, arrays, *, open_batch=False, **options):
    import tensorflow as tf

    specs = [tf.TensorSpec((None, *x.shape[1:]) if open_batch and x.ndim else x.shape, x.dtype) for x in arrays]
    compiled = tf.function(lambda *xs: leaves(function(*xs)), input_signature=specs, autograph=False, **options)
    return compiled(*map(xp_keras.unwrap, arrays))


def openvino_export(function, arrays, *, open_batch=False, narrow=False):
    import openvino as ov

    from xp_keras._export.openvino.runtime import EXACT_SETTINGS

    xp = xp_keras.openvino
    dtypes = []

    def of_arrays(*xs):
        results = [xp.asarray(leaf) for leaf in leaves(function(*xs))]
        dtypes[:] = [x.dtype for x in results]
        return results

    model = xp.export(
        of_arrays,
        *arrays,
        dynamic_batch=open_batch and any(x.ndim for x in arrays),
        narrow=narrow,
    )
    results = ov.Core().compile_model(model, "CPU", EXACT_SETTINGS)([to_port(host(x)) for x in arrays]).to_tuple()
    return list(map(from_port, results, dtypes))


def _narrowed(function, arrays, *, dtypes, open_batch=False):
    """Export with `narrow=True`, and read floats in the 32 bits in which they are computed."""

    def in_32_bits(*xs):
        xp = xp_keras.openvino
        return [xp.astype(x, xp.float32) if x.dtype == xp.float64 else x for x in leaves(function(*xs))]

    results = openvino_export(in_32_bits, arrays, open_batch=open_batch, narrow=True)
    return [x.astype(dtype) if dtype == "float64" else x for x, dtype in zip(results, dtypes, strict=True)]


tf_xla = functools.partial(tf_function, jit_compile=True)
#: The backend, how to run a function, and whether to leave the first length of its arrays open.
COMPILERS = {
    "jax.jit": ("jax", own_jit, False),
    "jax.vmap": ("jax", jax_vmap, False),
    "torch.compile": ("torch", torch_compile, False),
    "torch.compile.wrapped": ("torch", torch_compile_wrapped, False),
    "tf.function": ("tensorflow", tf_function, True),
    "tf.xla": ("tensorflow", tf_xla, False),
    "tf.xla.unknown_batch": ("tensorflow", tf_xla, True),
    "openvino.jit": ("openvino", second_call, False),
    "openvino.dynamic": ("openvino", openvino_export, True),
}


def _compiled_results(compiler, name, arguments, function, arrays, want):
    """Return the compiled results, or None where there is no way to compile the call.

    Each expected refusal must happen. The values then come by the way out that it names.
    """
    backend, run, has_open_batch = COMPILERS[compiler]
    if backend == "openvino" and refusals.decomposes_a_constant(name, arguments):
        return None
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
    # jit looks at the integers that it is given, and these are small.
    is_checked = run is second_call and name in ("ravel_multi_index", "vander")
    if backend == "openvino" and refusals.is_too_wide_for_openvino(name, arguments) and not is_checked:
        with pytest.raises(xp_keras.UnsupportedError, match="computes in 32 bits"):
            run(function, arrays)
        if any(x.dtype.kind in "iu" and not np.array_equal(x, x.astype("int32")) for x in want):
            return None
        run = functools.partial(_narrowed, dtypes=[x.dtype for x in want])
    if not has_open_batch:
        return run(function, arrays)
    if refusals.needs_an_open_length(backend, name, arguments):
        with pytest.raises(ValueError, match="must be known when tracing"):
            run(function, arrays, open_batch=True)
        return run(function, arrays)
    return run(function, arrays, open_batch=True)


def _prepared(backend, name, arguments):
    function, values = as_function_of_arrays(name, arguments)
    if backend == "openvino":
        values = [x.astype({"int64": "int32", "float64": "float32"}.get(x.dtype.name, x.dtype)) for x in values]
    return function, [getattr(xp_keras, backend).asarray(x) for x in values]


def _is_left_to_the_deep_run(compiler, name):
    """A quick run takes one of the two ways into XLA, and one of the two into Dynamo."""
    pairs = (("tf.xla", "torch.compile"), ("tf.xla.unknown_batch", "torch.compile.wrapped"))
    return DEPTH == 1 and compiler in pairs[zlib.crc32(name.encode()) % 2]


@pytest.mark.sampled("jax.vmap", "openvino.jit")
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("compiler", [name for name, (backend, *_) in COMPILERS.items() if backend in BACKENDS])
@each_traceable(most=None)
def test_compiled_result_is_the_eager_one(compiler, case, examples):
    if _is_left_to_the_deep_run(compiler, case.name):
        pytest.skip("left to the deep run")
    backend = COMPILERS[compiler][0]
    never_compiles = case.name in (
        NO_LOWERING if backend == "openvino" else refusals.NO_XLA_KERNEL if "xla" in compiler else ()
    )
    quota = 1 if (backend in ("jax", "torch") or "xla" in compiler) and DEPTH == 1 else 2 * DEPTH
    compared = 0
    for dtype, arguments in examples[: quota if never_compiles else None]:
        function, arrays = _prepared(backend, case.name, arguments)
        want = [host(leaf) for leaf in leaves(function(*arrays))]
        # A function without results, as `unstack` of an empty axis, is nothing to compile.
        results = _compiled_results(compiler, case.name, arguments, function, arrays, want) if want else None
        if results is not None:
            got = [host(leaf) for leaf in leaves(results)]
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
@pytest.mark.parametrize("name", sorted(NEED_KNOWN_LENGTHS | set(refusals.NEEDED_LENGTHS)))
def test_a_function_that_is_listed_as_needing_a_length_does(name):
    assert name in NEED_KNOWN_LENGTHS
    arguments = _first_call(
        name, lambda call: is_traceable(name, call) and refusals.needs_an_open_length("tensorflow", name, call)
    )
    with pytest.raises(ValueError, match="must be known when tracing"):
        tf_function(*_prepared("tensorflow", name, arguments), open_batch=True)


@pytest.mark.skipif("openvino" not in BACKENDS, reason="it is about OpenVINO")
@pytest.mark.parametrize("name", sorted({*refusals.WITH_64_BITS, *refusals.WITH_A_DECOMPOSITION}))
def test_a_call_that_is_listed_as_beyond_openvino_is_refused(name):
    condition = (refusals.WITH_64_BITS | refusals.WITH_A_DECOMPOSITION)[name]
    with pytest.raises(xp_keras.UnsupportedError, match=r"computes in 32 bits|there is no op"):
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

    named = "jit" if backend == "torch" and is_before("torch", "2.8") else name
    with pytest.raises(xp_keras.TracingError, match=rf"(?s)^{named}\(\) on .*shape depends on the values.*xp\.where"):
        xp_keras.jit(of_one_array)(xp.asarray([1, 2], dtype=xp.int32))
