"""`wrap`, and what wrapped JAX and torch arrays keep."""

import copy
import pickle

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import torch

import xp_keras
from tests.support import assert_runs
from tests.support.compare import backend_of
from tests.support.natives import native
from xp_keras.testing import assert_close, assert_equal


def overwrite(x):
    xp = xp_keras.get_namespace(x)
    y = xp.zeros_like(x, device=x.device)
    y[::-1] = x * x
    y[1:][0] *= 3
    y[x < 0] = 0.0
    return y


_X, _OVERWRITTEN, _GRADIENT = np.array([-1, 2, 3], "float32"), [0, 12, 1], [-2, 12, 0]


def test_wrap_gives_a_writable_array_and_leaves_the_original(xp):
    original = native(backend_of(xp), _X)
    x = xp_keras.wrap(original)
    assert xp_keras.wrap(x) is x
    assert xp_keras.get_namespace(x, original) is xp_keras.get_namespace(original, x) is getattr(xp, "wrapped", xp)
    assert backend_of(xp) in ("openvino", "mlx") or xp_keras.unwrap(x) is original
    x[0] = 7
    assert_equal(x, [7, 2, 3])
    assert_equal(original, [7, 2, 3] if backend_of(xp) == "numpy" else [-1, 2, 3])


@pytest.mark.skip_backend("numpy", "tensorflow", "openvino", reason="they have one namespace")
def test_native_and_wrapped_arrays_meet(xp):
    x = xp.asarray(_X)
    wrapped = xp_keras.wrap(x)
    assert xp.asarray(wrapped) is x or backend_of(xp) == "mlx"
    assert_equal(xp.add(wrapped, x), x * 2)
    assert_equal(x + wrapped, (x if backend_of(xp) == "mlx" else wrapped) * 2)
    assert wrapped.device == xp_keras.device(x)
    assert_equal(xp.zeros(1, xp.int8, device=wrapped.device), [0])


def test_namespaces_dtypes_and_devices_pickle(wrapping_xp):
    # MLX cannot pickle its dtypes.
    held = (wrapping_xp, "mlx" in wrapping_xp.__name__ or wrapping_xp.float32, wrapping_xp.zeros(1).device)
    assert pickle.loads(pickle.dumps(held)) == copy.deepcopy(held) == held
    assert b"xp_keras._" not in pickle.dumps(held)


def test_a_wrapped_jax_array_is_a_pytree():
    x = xp_keras.wrap(jnp.asarray(_X))
    want = xp_keras.jax.wrapped.asarray(_OVERWRITTEN, dtype="float32")
    assert_equal(jax.jit(overwrite)(x), want)
    assert_equal(jax.vmap(overwrite)(x[None])[0], want)
    assert_equal(jax.grad(lambda a: xp_keras.unwrap(overwrite(a)).sum())(x), _GRADIENT)
    assert_equal(jax.lax.fori_loop(0, 2, lambda _, a: a + 1, x), x + 2)
    assert jax.jit(lambda a: a.device == x.device)(x)


@pytest.mark.deep
def test_a_wrapped_jax_array_keeps_its_device():
    assert_runs(
        """
        import pickle, jax, xp_keras
        second = jax.devices()[1]
        x = xp_keras.wrap(jax.device_put(jax.numpy.ones(3), second))
        xp = xp_keras.get_namespace(x)
        x[0] = 2
        results = [x, xp.nanmedian(x), xp.zeros_like(x), xp.arange(2, device=pickle.loads(pickle.dumps(x.device)))]
        assert [xp_keras.unwrap(each).device for each in results] == [second] * 4
        """,
        environment={"JAX_NUM_CPU_DEVICES": "2"},
    )


def test_a_wrapped_tensor_keeps_its_gradient_and_its_device():
    leaf = torch.tensor(_X, requires_grad=True)
    y = overwrite(xp_keras.wrap(leaf))
    xp_keras.unwrap(y).sum().backward()
    assert_close(leaf.grad, _GRADIENT)
    on_meta = overwrite(xp_keras.wrap(torch.ones(3, device="meta")))
    assert on_meta.device == pickle.loads(pickle.dumps(on_meta)).device == torch.device("meta")
    assert_equal(y, _OVERWRITTEN)
    for export, kind in ((np.asarray, TypeError), (np.from_dlpack, BufferError)):
        with pytest.raises(kind, match="would lose this array's gradient"):
            export(y)


def test_a_wrapped_tensor_has_the_standards_promotion():
    xp = xp_keras.torch.wrapped
    assert (xp.ones(2, xp.float32) + xp.ones((), xp.float64)).dtype == xp.float64
    assert_equal(xp.ones(1, xp.uint16) - xp.full(1, 2, xp.int8), xp.asarray([-1], xp.int32))


def test_wrap_works_inside_torch_compile():
    compiled = torch.compile(
        lambda x: xp_keras.unwrap(overwrite(xp_keras.wrap(x))), fullgraph=True, backend="aot_eager"
    )
    assert_equal(compiled(torch.tensor(_X)), _OVERWRITTEN)
