"""Results stay on their operand's device, and float32 needs no float64 there."""

import ast
from pathlib import Path

import numpy as np
import pytest

import xp_keras
from tests.devices.calls import calls_with_arrays
from tests.support import BACKENDS, run_python
from tests.support.cases import check, check_all
from tests.support.extra_cases import EXTRAS
from tests.support.standard_cases import STANDARD

needs_torch = pytest.mark.skipif("torch" not in BACKENDS, reason="only torch has such devices")


@pytest.mark.parametrize("backend", [name for name in ("jax", "tensorflow") if name in BACKENDS])
@pytest.mark.deep
def test_every_function_stays_on_a_second_device(backend):
    done = run_python("-m", "tests.devices.second_device_run", backend)
    assert done.returncode == 0, done.stderr[-3000:]


@pytest.fixture
def without_float64():
    """torch's namespace, with a CPU that refuses double precision as Apple's MPS does."""
    import torch
    from torch.utils._python_dispatch import TorchDispatchMode

    import xp_keras.torch

    class Refusing(TorchDispatchMode):
        def __torch_dispatch__(self, function, types, args=(), kwargs=None):
            result = function(*args, **kwargs or {})
            if getattr(result, "dtype", None) in (torch.float64, torch.complex128):
                raise TypeError("this device has no float64")
            return result

    with Refusing():
        yield xp_keras.torch


@needs_torch
def test_the_inspection_omits_what_a_device_lacks(without_float64):
    info = without_float64.__array_namespace_info__()
    for listed in (info.dtypes(), info.dtypes(device="cpu")):
        assert {"float32", "float64", "complex64", "complex128"} & set(listed) == {"float32", "complex64"}


@needs_torch
@pytest.mark.filterwarnings("ignore")
@pytest.mark.deep
def test_no_function_needs_float64_for_narrower_input(without_float64):
    failures = {}
    for case, dtype, arguments in calls_with_arrays(4):
        names = [dtype, *[x.dtype.name for x in arguments.arrays()], *map(str, arguments.args)]
        if case.name != "float_power" and not {"float64", "complex128"} & {*names}:
            try:
                check(without_float64, case, dtype, arguments)
            except Exception as failure:
                failures[case.name] = str(failure)[:80]
    assert failures == {}


@needs_torch
def test_fake_tensors_give_shapes():
    from torch._subclasses.fake_tensor import FakeTensorMode

    import xp_keras.torch as xp

    with FakeTensorMode():
        x = xp.ones((2, 3))
        results = xp.remainder(x, x), xp.floor_divide(x, 2.0), xp.take(x, xp.arange(3), axis=1), xp.linalg.pinv(x).mT
    assert [tuple(each.shape) for each in results] == [(2, 3)] * 4


@pytest.mark.skipif("tensorflow" not in BACKENDS, reason="tensorflow is not selected")
@pytest.mark.parametrize("dtype", ["float32", "float64", "int8", "int32", "uint64"])
def test_tensorflow_keeps_to_the_ops_that_a_gpu_has(monkeypatch, dtype):
    import tensorflow as tf

    import xp_keras.tensorflow as xp

    def positions(xp, x):
        return xp.argmax(x, axis=1), xp.argmin(x, axis=1), xp.count_nonzero(x, axis=1)

    monkeypatch.setattr("xp_keras._backends.tensorflow.gpu.is_on_gpu", lambda x: True)
    x = np.array([[3, -7, 3, -7], [0, 0, -1, 5], [1, 2, 4, 8]]).astype(dtype)
    x[2, 1] = np.nan if "float" in dtype else 9
    traced = tf.function(lambda x: positions(xp, x), autograph=False).get_concrete_function(tf.constant(x))
    np.testing.assert_array_equal(traced(tf.constant(x)), positions(np, x))
    used = [op for op in traced.graph.get_operations() if op.type in ("ArgMax", "ArgMin", "Less", "Max", "Neg", "Sum")]
    assert {(op.type == "ArgMax", op.get_attr("T").name) for op in used} == {(True, "bool"), (False, "int64")}


@needs_torch
def test_everyday_functions_never_wait_for_the_device():
    from tests.devices.reads import most_reads

    everyday = "add argmax clip floor_divide matmul max mean median nanmean pow remainder sort special.softmax std sum"
    assert most_reads()["take"] == 1
    assert not most_reads().keys() & set(everyday.split())


_CORRECTED = "argsort atan atanh cos cosh linalg.qr nn.max_pool pow sin sinh sort top_k".split()


@needs_torch
@pytest.mark.parametrize("case", [each for each in STANDARD + EXTRAS if each.name in _CORRECTED], ids=lambda x: x.name)
def test_torchs_corrections_for_an_accelerator_keep_the_values(monkeypatch, case):
    import torch

    import xp_keras.torch as xp

    monkeypatch.setattr(torch.Tensor, "is_cpu", False)
    check_all(xp, case, [name for name in ("float64", "complex64") if name in case.dtypes])


@pytest.mark.skipif("jax" not in BACKENDS, reason="JAX is not selected")
def test_jax_multiplies_in_full_unless_a_precision_is_set():
    import jax

    import xp_keras.jax as xp

    def steps():
        program = jax.make_jaxpr(lambda x: (xp.linalg.matrix_power(x, 2), xp.nn.conv(x[None], x[:, :, None])))
        return str(program(xp.ones((3, 3), dtype=xp.float32)))

    assert steps().count("precision=(Precision.HIGHEST") == 2
    with jax.default_matmul_precision("tensorfloat32"):
        assert "HIGHEST" not in steps()


@pytest.mark.parametrize("package", ["_derived", "_functions"])
def test_shared_bodies_multiply_matrices_through_the_namespace(package):
    """On a native array `@` is the backend's own, which on JAX has the accelerator's precision."""
    files = list((Path(xp_keras.__file__).parent / package).rglob("*.py"))
    trees = {file.name: ast.parse(file.read_text(encoding="utf-8")) for file in files}
    assert trees
    assert not [name for name, tree in trees.items() if any(isinstance(x, ast.MatMult) for x in ast.walk(tree))]
