"""asarray and from_dlpack."""

import array

import numpy as np
import pytest

import xp_keras
from tests.support import BACKENDS
from tests.support.compare import assert_same, backend_of, default_float, host
from tests.support.natives import native

VALUES = np.arange(12, dtype="float32").reshape(3, 4)


def _unaligned():
    result = np.frombuffer(bytearray(VALUES.nbytes + 1), "float32", offset=1).reshape(3, 4)
    result[...] = VALUES
    return result


def _read_only():
    result = VALUES.copy()
    result.flags.writeable = False
    return result


LAYOUTS = {
    "unaligned": _unaligned,
    "offset": lambda: VALUES.copy().ravel()[1:],
    "reversed": lambda: VALUES[::-1, ::-2],
    "transposed": lambda: VALUES.T,
    "read-only": _read_only,
    "broadcast": lambda: np.broadcast_to(VALUES[0], (2, 4)),
    "big-endian": lambda: VALUES.astype(">f4"),
    "longlong": lambda: VALUES.astype(np.longlong),
    "0-d": lambda: np.array(2.5, "float32"),
    "empty": lambda: VALUES[:0],
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("function", ["asarray", "from_dlpack"])
def test_any_numpy_layout_is_accepted(xp, function, layout):
    values = LAYOUTS[layout]()
    assert_same(xp.add(getattr(xp, function)(values), 1), values + 1)


@pytest.mark.parametrize("source", BACKENDS)
@pytest.mark.parametrize("function", ["asarray", "from_dlpack"])
def test_any_backends_array_is_accepted(xp, function, source):
    other = getattr(xp_keras, source)
    x = other.asarray(VALUES)
    for given, values in ((native(source, VALUES), VALUES), (x.T, VALUES.T), (other.flip(x)[1:], np.flip(VALUES)[1:])):
        result = getattr(xp, function)(given)
        assert xp_keras.get_namespace(result) is xp
        assert_same(xp.negative(result), -values)


def test_a_bare_dlpack_producer_is_accepted(xp):
    class Producer:
        def __dlpack__(self, **options):
            return VALUES.T.__dlpack__(**options)

        def __dlpack_device__(self):
            return VALUES.__dlpack_device__()

    assert_same(xp.from_dlpack(Producer()), VALUES.T)


def test_memory_is_shared_only_where_the_backend_allows_writes(xp):
    values = VALUES.copy()
    shared, copied = xp.asarray(values, device=_cpu(xp)), xp.asarray(values, copy=True)
    values[0, 0] = 7
    assert float(shared[0, 0]) == (0 if backend_of(xp) in ("jax", "tensorflow", "mlx") else 7)
    assert float(copied[0, 0]) == 0


def _cpu(xp):
    return next(device for device in xp.__array_namespace_info__().devices() if "cpu" in str(device).lower())


def test_copy_false_raises_rather_than_copies(xp):
    x = xp.asarray(VALUES)
    assert xp.asarray(x, copy=False) is x
    for given, dtype in ((x, xp.float64), ([1.0], None), (VALUES.astype(">f4"), None)):
        with pytest.raises(ValueError, match="copy"):
            xp.asarray(given, dtype=dtype, copy=False)
    if backend_of(xp) in ("jax", "torch", "tensorflow"):
        with pytest.raises(BufferError, match="copy=None"):
            xp.from_dlpack(VALUES[::-1], copy=False)


def test_python_data(xp):
    assert_same(xp.asarray([[True], [False]]), [[True], [False]])
    assert_same(xp.asarray(range(3)), [0, 1, 2])
    assert_same(xp.asarray([1, 2.5]), [1, 2.5], dtype=default_float(xp))
    assert_same(xp.asarray([[], []]), np.zeros((2, 0)), dtype=default_float(xp))
    assert_same(xp.asarray([2**63 + 5]), np.array([2**63 + 5], "uint64"))
    assert_same(xp.asarray(array.array("h", [1, 2])), np.array([1, 2], "int16"))
    assert_same(xp.asarray(np.float32(2)), np.float32(2))
    assert host(xp.asarray([0.1], dtype=xp.float64)).item() == host(xp.asarray(0.1, dtype=xp.float64)).item() == 0.1


def test_lists_of_arrays_are_stacked(xp):
    x = xp.asarray(VALUES)
    assert_same(xp.asarray([x[0, :], x[2, :]]), VALUES[::2])
    assert_same(xp.asarray([[x[0, 1], x[1, 1]]]), np.array([[1, 5]], "float32"))


@pytest.mark.parametrize(
    ("data", "dtype", "kind", "message"),
    [
        ([[1, 2], [3]], None, ValueError, "ragged"),
        ([1, [2]], None, ValueError, "ragged"),
        ([[1], 2], None, ValueError, "ragged"),
        ("text", None, TypeError, "str"),
        (None, None, TypeError, "NoneType"),
        ([1, None], None, TypeError, "NoneType"),
        ([300], "int8", OverflowError, "does not fit"),
        ([2**70], None, OverflowError, "does not fit"),
        ([1j], "float32", TypeError, "complex"),
        ([1], "text", TypeError, "not one of its dtypes"),
    ],
)
def test_bad_data_is_refused(xp, data, dtype, kind, message):
    with pytest.raises(kind, match=rf"asarray\(\).*{message}"):
        xp.asarray(data, dtype=dtype)


def test_a_masked_array_does_not_lose_its_mask_in_silence(xp):
    with pytest.raises(TypeError, match="rules of its own"):
        xp.asarray(np.ma.masked_invalid([1.0, np.nan]))
