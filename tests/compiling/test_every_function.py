"""Every function with a static result shape gives its eager result under each compiler."""

import contextlib
import importlib
import re
import zlib

import numpy as np
import pytest

import xp_keras
from tests.support import BACKENDS, DEPTH
from tests.support.cases import leaves
from tests.support.compare import assert_same, host
from tests.support.tracing import NEED_KNOWN_LENGTHS, NEVER, NO_LOWERING, as_function_of_arrays, each_traceable


class Refused(Exception):
    """The compiler refused clearly, for a reason that the docs give."""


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


def _tf_function(function, arrays, *, unknown_batch, **options):
    import tensorflow as tf

    specs = [tf.TensorSpec((None, *x.shape[1:]) if unknown_batch and x.ndim else x.shape, x.dtype) for x in arrays]
    with _needing_a_known_length():
        compiled = tf.function(lambda *xs: leaves(function(*xs)), input_signature=specs, autograph=False, **options)
        return compiled(*map(xp_keras.unwrap, arrays))


@contextlib.contextmanager
def _needing_a_known_length():
    try:
        yield
    except ValueError as failure:
        if "must be known when tracing" in str(failure):
            raise Refused from failure
        raise


def openvino_dynamic(function, arrays):
    import openvino as ov

    from xp_keras._backends.openvino.runtime import EXACT_SETTINGS

    xp = xp_keras.openvino
    with _needing_a_known_length():
        model = xp.export(
            lambda *xs: [xp.asarray(leaf) for leaf in leaves(function(*xs))],
            *arrays,
            dynamic_batch=any(x.ndim for x in arrays),
        )
    return ov.Core().compile_model(model, "CPU", EXACT_SETTINGS)([host(x) for x in arrays]).to_tuple()


COMPILERS = {
    "jax.jit": ("jax", own_jit),
    "jax.vmap": ("jax", jax_vmap),
    "torch.compile": ("torch", torch_compile),
    "tf.function": ("tensorflow", lambda function, arrays: _tf_function(function, arrays, unknown_batch=True)),
    "tf.xla": (
        "tensorflow",
        lambda function, arrays: _tf_function(function, arrays, unknown_batch=False, jit_compile=True),
    ),
    "tf.xla.unknown_batch": (
        "tensorflow",
        lambda function, arrays: _tf_function(function, arrays, unknown_batch=True, jit_compile=True),
    ),
    "openvino.jit": ("openvino", second_call),
    "openvino.dynamic": ("openvino", openvino_dynamic),
}
_WITHOUT_XLA_KERNEL = {"linalg.eig", "linalg.eigvals"}


def _is_outside_openvino(case, arguments, function, arrays):
    """Whether the call involves 64-bit or complex data, or a decomposition, which OpenVINO must refuse."""
    with xp_keras.host_fallbacks() as log:
        function(*arrays)
    return case.name in NO_LOWERING or any("sign of a NaN" not in entry.reason for entry in log)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("compiler", [name for name, (backend, _) in COMPILERS.items() if backend in BACKENDS])
@each_traceable()
def test_compiled_result_is_the_eager_one(compiler, case, examples):
    backend, run = COMPILERS[compiler]
    if DEPTH == 1 and compiler == ("tf.xla", "tf.xla.unknown_batch")[zlib.crc32(case.name.encode()) % 2]:
        pytest.skip("a quick run takes one of the two ways into XLA")
    xp = importlib.import_module(f"xp_keras.{backend}")
    for _, arguments in examples[: 1 if (backend in ("jax", "torch") or "xla" in compiler) and DEPTH == 1 else None]:
        function, values = as_function_of_arrays(case.name, arguments)
        if backend == "openvino":
            values = [x.astype({"int64": "int32", "float64": "float32"}.get(x.dtype.name, x.dtype)) for x in values]
        arrays = [xp.asarray(x) for x in values]
        want = [host(leaf) for leaf in leaves(function(*arrays))]
        if not want:
            continue
        try:
            got = [host(leaf) for leaf in leaves(run(function, arrays))]
        except Refused:
            assert case.name in NEED_KNOWN_LENGTHS
            continue
        except xp_keras.UnsupportedError as refusal:
            assert backend == "openvino"
            assert _is_outside_openvino(case, arguments, function, arrays) or re.search(  # noqa: PT017
                "values may not fit|empty array", str(refusal)
            )
            continue
        except Exception:
            if compiler.startswith("tf.xla") and case.name in _WITHOUT_XLA_KERNEL:
                continue
            raise
        if case.canonical:
            got, want = (leaves(case.canonical(arguments, *parts)) for parts in (got, want))
        for ours, theirs in zip(got, want, strict=True):
            # TensorFlow returns a plain integer as int32.
            dtype = ours.dtype.name if case.name in ("shape", "ndim", "size") else None
            assert_same(
                ours, theirs, dtype=dtype, scale=np.max(np.nan_to_num(abs(theirs.astype(complex)), posinf=0), initial=1)
            )


@pytest.mark.parametrize("backend", [name for name in BACKENDS if name != "numpy"])
@pytest.mark.parametrize("name", sorted(NEVER))
def test_a_shape_that_depends_on_values_is_refused(backend, name):
    xp = importlib.import_module(f"xp_keras.{backend}")
    function = getattr(xp, name)
    with pytest.raises(Exception, match=r"(?s)shape depends on the values.*xp\.where") as caught:
        xp_keras.jit(lambda x: function(x, x) if name.endswith("1d") else function(x))(
            xp.asarray([1, 2], dtype=xp.int32)
        )
    assert name in str(caught.value)
