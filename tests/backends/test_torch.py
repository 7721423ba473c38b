"""torch's devices and defaults."""

import math

import numpy as np
import pytest
import scipy.special
import torch

import xp_keras
import xp_keras.torch as xp
from tests.support.cases import leaves, lookup
from tests.support.oracles import NUMPY
from tests.support.releases import is_before
from tests.support.tracing import traceable_examples

CREATORS = {
    "arange": (3,), "asarray": ([1.0],), "array": ([1],), "bartlett": (3,), "blackman": (3,),
    "diag_indices": (2,), "empty": (2,),
    "eye": (2,), "fft.fftfreq": (3,), "fft.rfftfreq": (3,), "full": (2, 1.0), "geomspace": (1, 4, 3), "hamming": (3,),
    "hanning": (3,), "identity": (2,), "kaiser": (3, 1.0), "linspace": (0, 1, 3), "logspace": (0, 1, 3), "ones": (2,),
    "tri": (2,), "tril_indices": (2,), "triu_indices": (2,), "zeros": (2,),
}  # fmt: skip


@pytest.mark.parametrize("name", CREATORS)
def test_creation_honours_the_device_and_the_default_device(name):
    function, arguments = lookup(xp, name), CREATORS[name]
    with torch.device("meta"):
        by_default, overridden = function(*arguments), function(*arguments, device="cpu")
    assert all(x.is_meta for x in leaves([by_default, function(*arguments, device="meta")]))
    assert all(x.is_cpu for x in leaves(overridden))


@pytest.mark.parametrize(("case", "examples"), traceable_examples(), ids=lambda value: getattr(value, "name", ""))
@pytest.mark.on_the_host
def test_helper_arrays_follow_their_operand(case, examples):
    if case.name in ("fft.fft2", "fft.ifft2") and is_before("torch", "2.8"):
        pytest.skip("torch's own transform fails on the meta device for one of these layouts")
    if case.name in ("linalg.expm", "linalg.sqrtm", "linalg.logm"):
        pytest.skip("they loop until the values converge, and the meta device has none")
    # With the operands on the CPU, any helper that took the default device would be on meta and spoil the result.
    for _, arguments in examples:
        on_meta, on_cpu = (arguments.map(lambda x: xp.asarray(x, device=device)) for device in ("meta", "cpu"))  # noqa: B023
        with torch.device("meta"):
            concrete = leaves(on_cpu(lookup(xp, case.name)))
        for traced, want in zip(leaves(on_meta(lookup(xp, case.name))), concrete, strict=True):
            if isinstance(want, torch.Tensor):
                assert (traced.device.type, want.device.type, traced.shape, traced.dtype) == (
                    "meta",
                    "cpu",
                    want.shape,
                    want.dtype,
                )


def test_subclasses_keep_their_gradient():
    weights = torch.nn.Parameter(torch.tensor([1.0, 3.0]))
    xp_keras.get_namespace(weights).median(xp.asarray(weights, dtype=xp.float64, copy=True)).backward()
    assert weights.grad.tolist() == [0.5, 0.5]


def test_lazily_conjugated_tensors_are_read_right():
    z = torch.tensor([1 + 2j]).conj()
    assert (xp_keras.to_numpy(z).tolist(), xp.signbit(xp.imag(z)).tolist(), xp.view(z, xp.float32).tolist()) == (
        [1 - 2j],
        [True],
        [1, -2],
    )


def test_inductor_is_kept_from_its_faulty_vector_code():
    def results(lib, erf, unsigned, signed, mask, small, huge):
        extremes = [lib.min(unsigned), lib.argmin(unsigned), lib.max(signed), lib.argmax(signed), lib.argmin(mask)]
        return [*extremes, lib.expm1(small), lib.atanh(small), erf(small), lib.acosh(huge)]

    falling = np.arange(60, 20, -1)
    values = (
        falling.astype("uint8"),
        -falling.astype("int8"),
        falling > 30,
        np.geomspace(1e-30, 0.99, 40, dtype="float32"),
        np.geomspace(1, 1e38, 40, dtype="float32"),
    )
    compiled = xp_keras.jit(lambda *arrays: results(xp, xp.special.erf, *arrays))
    for got, want in zip(compiled(*map(xp.asarray, values)), results(np, scipy.special.erf, *values), strict=True):
        np.testing.assert_allclose(got.numpy(), want, rtol=1e-6, strict=True)


@pytest.mark.parametrize("dtype", ["int32", "int64"])
def test_compiled_integers_wrap(dtype):
    def steps(xp, x, least):
        return [xp.square(x) < 0, xp.add(x, x) > x, xp.subtract(least, x) > least, xp.abs(least) < 0]

    limits = np.iinfo(dtype)
    given = [2 ** (limits.bits - 2) + 3, limits.min]
    given = [np.array(each, dtype) for each in given]
    got = xp_keras.jit(lambda *arrays: steps(xp, *arrays))(*map(xp.asarray, given))
    assert [each.item() for each in got] == [each.item() for each in steps(NUMPY, *given)] == [True, False, True, True]


def test_a_compiled_product_of_constants_wraps():
    def f(x):
        root = xp.full((), 2**16, dtype=xp.int32)
        root = xp.where(root > 5, root, root - 1)
        return x + xp.multiply(root, root)

    assert xp_keras.jit(f)(xp.arange(40, dtype=xp.int32)).tolist() == list(range(40))


def test_matmul_and_invert_of_the_array_class_are_right_under_jit():
    x = xp_keras.wrap(xp.asarray([[1.0, 2.0], [0.0, 1.0]]))
    compiled = xp_keras.jit(lambda x: (x @ x, ~(x > 0)))
    for _ in range(2):
        assert [each.tolist() for each in compiled(x)] == [[[1, 4], [0, 1]], [[False, False], [True, False]]]


def test_programs_that_inductor_would_get_wrong():
    def program(lib, x, stack, small, given_mask):
        means = lib.mean(x, axis=0)
        joined = lib.concat([means, means[:1]])
        joined[-2::-2] -= 1
        joined[-2::-2] = means[::-2] + joined[-2::-2]
        mask = lib.astype(small, lib.bool)
        constant = lib.asarray([2, 0], dtype=lib.uint32)
        return joined, lib.matmul(stack, stack[..., :1]), lib.where(mask == given_mask, mask, True), constant

    given = (
        np.arange(15, dtype="float32")[None],
        np.full((2, 4, 4), 999, "uint16"),
        np.arange(63, dtype="uint8"),
        np.arange(63) > 3,
    )
    wrapped = [xp_keras.wrap(xp.asarray(x)) for x in given]
    got = xp_keras.jit(lambda *arrays: program(xp_keras.get_namespace(*arrays), *arrays))(*wrapped)
    for ours, theirs in zip(got, program(NUMPY, *given), strict=True):
        np.testing.assert_array_equal(xp_keras.to_numpy(ours), theirs, strict=True)


@pytest.mark.on_the_host
def test_long_sums_keep_their_digits():
    x = torch.rand(2**20, 2, generator=torch.Generator().manual_seed(0))
    np.testing.assert_allclose(xp.linalg.vector_norm(x, axis=0), np.linalg.norm(x.double(), axis=0), rtol=2e-6)
    np.testing.assert_allclose(xp.special.softmax(x, 0).double().sum(0), 1, rtol=2e-6)


def test_parallel_vectors_have_a_cross_product_of_zero():
    x = torch.tensor([0.1, 0.7, 1.3])
    assert xp.linalg.cross(x, x).tolist() == [0, 0, 0]


@pytest.mark.parametrize("exponent", [2.0000000001, 1e-60, -2, 0.5, 3])
def test_a_number_as_exponent_takes_the_dtype_of_the_base(exponent):
    base = np.array([-2, 0, 1e20, -np.inf], "float32")
    with np.errstate(all="ignore"):
        want = np.power(base, np.full_like(base, exponent))
    np.testing.assert_allclose(xp.pow(torch.tensor(base), exponent).cpu(), want, rtol=1e-4)


@pytest.mark.parametrize("name", ["floor_divide", "remainder", "fmod"])
@pytest.mark.parametrize("divisors", [[-1, 3], [0, 3], [2, 3], [-2, -3], [-2, 3]])
def test_integers_divide_without_a_trap(name, divisors):
    x = np.array([-(2**63), 7])
    with np.errstate(all="ignore"):
        assert (
            getattr(xp, name)(torch.tensor(x), torch.tensor(divisors)).tolist()
            == getattr(np, name)(x, divisors).tolist()
        )


@pytest.mark.on_the_host
def test_view_shares_memory_only_where_it_is_aligned():
    x = torch.arange(16, dtype=torch.int8)
    assert xp.view(x, xp.int32).data_ptr() == x.data_ptr()
    assert xp.view(x[1:9], xp.int32).tolist() == x.numpy()[1:9].view("int32").tolist()
    assert xp.view(x[:3], xp.bool).view(torch.int8).tolist() == [0, 1, 1]


@pytest.mark.parametrize(("dtype", "large"), [("float32", 89.0), ("bfloat16", 89.0), ("float64", 710.0)])
def test_sinh_and_cosh_overflow_no_earlier_than_their_values(dtype, large):
    x = torch.tensor([large, -large, 0, large + 1] * 16, dtype=getattr(torch, dtype), requires_grad=True)
    sinh, cosh = xp.sinh(x), xp.cosh(x)
    size = math.cosh(large)
    odd, even = [size, -size, 0, math.inf] * 16, [size, size, 1, math.inf] * 16
    slopes = [torch.autograd.grad(y.sum(), x)[0] for y in (sinh, cosh)]
    for got, want in zip((sinh, cosh, *slopes), (odd, even, even, odd), strict=True):
        assert got.tolist() == pytest.approx(want, rel=4 * torch.finfo(x.dtype).eps)


def test_the_last_write_gives_the_tangent_in_whatever_order_torch_writes(monkeypatch):
    def backwards(x, axis, indices, updates):
        return torch.scatter(x, axis, indices.flip(0), updates.flip(0))

    def written(values):
        return xp.put(xp.zeros(3), torch.tensor([1, 1, 0]), values, inplace=False)

    monkeypatch.setattr(torch.Tensor, "scatter", backwards)
    found = torch.func.jvp(written, (torch.tensor([1.0, 2, 3]),), (torch.tensor([10.0, 20, 30]),))
    assert [x.tolist() for x in found] == [[3, 2, 0], [30, 20, 0]]
