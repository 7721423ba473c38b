"""Operators of the array class, and the protocols that other libraries rely on."""

import copy
import operator
import pickle

import numpy as np
import pytest

import xp_keras
from tests.support.compare import assert_same, backend_of
from tests.support.draw import ALL
from tests.support.natives import native
from tests.support.releases import is_before

A, B = np.array([[5, -3], [2, 7]], "int32"), np.array([[1, 2], [3, 1]], "int32")
ARITHMETIC = "add sub mul floordiv mod pow matmul and or xor lshift rshift".split()


@pytest.mark.parametrize("name", [*ARITHMETIC, "eq", "ne", "lt", "le", "gt", "ge"])
def test_binary_operator(wrapping_xp, name):
    function, a, b = getattr(operator, f"__{name}__"), wrapping_xp.asarray(A), wrapping_xp.asarray(B)
    assert_same(function(a, b), function(A, B))
    if name != "matmul":
        assert_same(function(a, 2), function(A, 2))
        assert_same(function(2, b), function(2, B))


@pytest.mark.parametrize("name", ARITHMETIC)
def test_in_place_operator(wrapping_xp, name):
    function, a = getattr(operator, f"__i{name}__"), wrapping_xp.asarray(A)
    assert function(a, wrapping_xp.asarray(B)) is a
    assert_same(a, function(A.copy(), B))


def test_in_place_operators_keep_dtype_and_shape(wrapping_xp):
    a = wrapping_xp.asarray(A)
    with pytest.raises(TypeError, match="does not fit in place"):
        a /= 2
    with pytest.raises(ValueError, match="does not fit in place"):
        a[0] += a
    assert_same(a, A)


@pytest.mark.parametrize(
    "function", [operator.neg, operator.pos, operator.abs, operator.invert, lambda x: x.T, lambda x: x.mT]
)
def test_unary_operator(wrapping_xp, function):
    assert_same(function(wrapping_xp.asarray(A)), function(A))


def test_a_numpy_scalar_on_the_left_defers(wrapping_xp):
    x = wrapping_xp.ones(2)
    assert type(np.float64(2) * x) is type(np.float32(2) < x) is type(x)


def test_python_protocols(wrapping_xp):
    x = wrapping_xp.asarray(A)
    assert (len(x), x.size, x.ndim, [row.tolist() for row in x]) == (2, 4, 2, A.tolist())
    assert (int(x[0, 0]), float(x[0, 1]), complex(x[1, 0]), bool(x[0, 0]), x[1:, 1].item()) == (5, -3.0, 2, True, 7)
    assert (range(9)[x[0, 0]], 7 in x, f"{x[0, 0]:03}", x == None) == (5, True, "005", False)  # noqa: E711
    assert {x.shape: 1, x.dtype: 2} == {(2, 2): 1, wrapping_xp.int32: 2}
    assert repr(x[0]) == f"Array([ 5, -3], dtype=int32, backend={wrapping_xp._backend.title})"
    for convert, kind in (
        (bool, ValueError),
        (float, TypeError),
        (lambda x: len(x[0, 0]), TypeError),
        (hash, TypeError),
    ):
        with pytest.raises(kind):
            convert(x)


@pytest.mark.parametrize("dtype", ALL)
def test_pickles_and_copies_are_equal_and_independent(wrapping_xp, dtype):
    x = wrapping_xp.asarray(B, dtype=dtype)[::-1]
    for twin in (pickle.loads(pickle.dumps(x)), copy.deepcopy(x), copy.copy(x)):
        assert type(twin) is type(x)
        assert_same(twin, B[::-1].astype(dtype))
        twin[...] = 0
        assert_same(x, B[::-1].astype(dtype))


def test_a_pickle_names_nothing_private(wrapping_xp):
    assert b"xp_keras._" not in pickle.dumps(wrapping_xp.ones(2))


@pytest.mark.on_the_host
def test_other_libraries_import_any_layout(wrapping_xp):
    import jax.numpy as jnp
    import torch

    x = wrapping_xp.asarray(A.copy())
    for view, want in ((x, A), (x[::-1], A[::-1]), (x.T, A.T), (wrapping_xp.broadcast_to(x[0], (2, 2)), A[[0, 0]])):
        for consume in (np.asarray, np.from_dlpack, torch.from_dlpack, jnp.from_dlpack):
            assert_same(consume(view), want)
    if not is_before("numpy", "2.1"):
        assert_same(np.from_dlpack(x, copy=False), A)


def test_a_write_never_alters_the_wrapped_tensor(wrapping_xp):
    tensor = native(backend_of(wrapping_xp).partition(".")[0], A)
    x = wrapping_xp.asarray(tensor)
    x[0] = 0
    x += 1
    assert_same(xp_keras.to_numpy(tensor), A)


@pytest.mark.skipif(is_before("numpy", "2.1"), reason="NumPy has no read-only flag in DLPack")
@pytest.mark.on_the_host
def test_dlpack_shares_an_immutable_tensor_read_only(wrapping_xp):
    if backend_of(wrapping_xp) not in ("tensorflow", "jax.wrapped"):
        pytest.skip("its memory can be written to")
    x = wrapping_xp.asarray(A)
    shared = np.from_dlpack(x, copy=False)
    assert np.shares_memory(shared, np.from_dlpack(x, copy=False))
    with pytest.raises(ValueError, match="read-only"):
        shared[0] = 99
    np.from_dlpack(x)[0] = 99
    assert_same(x, A)


@pytest.mark.on_the_host
def test_a_copy_of_a_shared_buffer_keeps_its_values(wrapping_xp):
    xp, memory = wrapping_xp, np.zeros(128, "uint8")
    if "mlx" in xp.__name__:
        pytest.skip("MLX shares no memory with NumPy")
    buffer = memory[-memory.ctypes.data % 64 :][:16].view("float32")
    x, assigned = xp.asarray(buffer, copy=False), xp.ones(4, xp.float32)
    assigned[...] = x
    copies = [xp.asarray(x, copy=True), xp.from_dlpack(x, copy=True), xp.reshape(x, (4,), copy=True), assigned]
    copies += [xp.astype(x, x.dtype), xp.copy(x), copy.copy(x), +x, xp.asarray(buffer, copy=True)]
    assert [each.tolist() for each in copies] == [[0] * 4] * len(copies)
    buffer[0] = 9
    assert [each.tolist() for each in copies] == [[0] * 4] * len(copies)
    assert x.tolist() == [9, 0, 0, 0]


def test_tensorflow_differentiates_through_a_copy():
    import tensorflow as tf

    xp, x = xp_keras.tensorflow, tf.constant(3.0)
    with tf.autodiff.ForwardAccumulator(x, tf.constant(1.0)) as forward, tf.GradientTape() as outer:
        outer.watch(x)
        with tf.GradientTape() as inner:
            inner.watch(x)
            y = xp_keras.unwrap(xp.copy(xp.copy(x) ** 3))
        slope = inner.gradient(y, x)
    assert [float(each) for each in (slope, forward.jvp(y), outer.gradient(slope, x))] == [27, 27, 18]
