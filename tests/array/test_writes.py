"""A write happens in place where it can, and nothing that could see the old values notices."""

import gc
import pickle

import numpy as np
import pytest

import xp_keras
from tests.support import BACKENDS, DEPTH, WRAPPING
from tests.support.compare import assert_same, host
from tests.support.releases import is_before
from xp_keras._primitives.primitive import Primitive

IN_PLACE = [name for name in WRAPPING if name in ("torch.wrapped", "openvino")]
START = np.arange(24, dtype="float32").reshape(4, 6)


@pytest.fixture(params=IN_PLACE)
def in_place_xp(request):
    return xp_keras.torch.wrapped if request.param == "torch.wrapped" else xp_keras.openvino


def written_once(xp):
    x = xp.asarray(START.copy())
    x[0, 0] = 0
    return x


def address(x):
    return host(x).__array_interface__["data"][0]


WRITES = {
    "a row": "x[1] = 7",
    "from another row": "x[1] = x[2]",
    "from an overlapping slice": "x[1:] = x[:-1]",
    "from a function of a row": "x[1] = xp.exp(x[2] / 24) + xp.sum(x)",
    "from a product": "x[:, 0] = xp.matmul(x, x[0])",
    "in place on a row": "x[1] += 1",
    "through a view that lives on": "row = x[2]; row[0] = 1; row[1] = row[0] + 1",
    "beside views that live on": "rows = list(x); rows[0][:] = 1; rows[1][:] = rows[0]",
    "after one element was kept": "kept = x[1, 1]; x[1, 1] = 5; x[2, 2] = kept",
    "backwards": "x[::-1, ::-2] = xp.reshape(xp.arange(12, dtype=xp.float32), (4, 3))",
    "transposed": "x.T[1] = 3",
    "reshaped": "xp.reshape(x, (-1,))[5:17:5] = 3",
    "by indices": "x[xp.asarray([3, 0, 3]), 1:3] = xp.reshape(xp.arange(6, dtype=xp.float32), (3, 2))",
    "by a mask of rows": "x[xp.asarray([True, False, True, False])] = 2",
    "on a diagonal": "xp.einsum('ii->i', x[:, :4])[...] = 9",
}


@pytest.mark.parametrize("write", WRITES)
@pytest.mark.on_the_host
def test_later_writes_keep_the_memory(in_place_xp, write):
    x, want = written_once(in_place_xp), START.copy()
    before = address(x)
    exec(WRITES[write], {"x": x, "xp": in_place_xp})
    exec(WRITES[write], {"x": want, "xp": np})
    assert_same(x, want)
    assert address(x) == before


SEEING = {
    "unwrap": xp_keras.unwrap,
    "unwrap of a view": lambda x: xp_keras.unwrap(x[1]),
    "to_numpy": xp_keras.to_numpy,
    "np.asarray": np.asarray,
    "DLPack": np.from_dlpack,
    "another backend": xp_keras.numpy.asarray,
    "broadcast_to": lambda x: x.__array_namespace__().broadcast_to(x, (2, *x.shape)),
    "diagonal": lambda x: x.__array_namespace__().linalg.diagonal(x),
    "an element": lambda x: x[1, 1],
    "a copy by reshape": lambda x: x.__array_namespace__().reshape(x.T, (-1,)),
    "a pickle": lambda x: pickle.loads(pickle.dumps(x)),
    "wrapped again": lambda x: xp_keras.wrap(xp_keras.unwrap(x)),
}


@pytest.mark.parametrize("way", SEEING)
@pytest.mark.on_the_host
def test_what_was_handed_out_stays_as_it_was(in_place_xp, way):
    x = written_once(in_place_xp)
    seen = SEEING[way](x)
    before = host(seen).copy()
    x[1] = -1
    assert_same(seen, before)
    assert_same(x[1], np.full(6, -1, "float32"))


@pytest.mark.parametrize("way", SEEING)
@pytest.mark.parametrize("writer", ["owner", "view"])
@pytest.mark.parametrize("shown", ["owner", "view"])
@pytest.mark.on_the_host
def test_what_was_handed_out_in_a_loop_of_writes_stays(in_place_xp, way, writer, shown):
    x, want = written_once(in_place_xp), START.copy()
    arrays = {"owner": x} | ({"view": x[:3]} if "view" in (writer, shown) else {})
    for turn in range(3):
        arrays[writer][1, turn] = want[1, turn] = -1.0
    seen = SEEING[way](arrays[shown])
    before = host(seen).copy()
    arrays[writer][1, 1] = want[1, 1] = 7.0
    assert_same(seen, before)
    assert_same(arrays[shown][:3], want[:3])


def test_the_wrapped_array_is_never_written(in_place_xp):
    native = xp_keras.unwrap(in_place_xp.asarray(START.copy()))
    x = xp_keras.wrap(native)
    x[1], x[2] = 0, 0
    assert_same(native, START)


def test_borrowed_memory_is_never_written(in_place_xp):
    values = START.copy()
    x = in_place_xp.asarray(values)
    x[1], x[2] = 0, 0
    assert_same(values, START)


@pytest.mark.skipif("torch" not in BACKENDS, reason="needs torch")
def test_a_tensor_that_lives_on_keeps_its_values():
    import torch

    native = torch.zeros(3)
    row, x = native[1:], xp_keras.wrap(native)
    del native
    x[1] = 1
    assert (row.tolist(), x.tolist()) == ([0, 0], [0, 1, 0])


@pytest.mark.skipif("torch" not in BACKENDS, reason="needs torch")
def test_values_that_autograd_has_saved_stay():
    import torch

    xp, weight = xp_keras.torch.wrapped, torch.ones(6, requires_grad=True)
    x = written_once(xp)
    loss = xp.sum(x[1] * xp.asarray(weight))
    gc.collect()
    x[1] = 0
    x[2] = xp.asarray(weight) * 2
    xp_keras.unwrap(loss + xp.sum(x)).backward()
    assert_same(weight.grad, START[1] + 2)


@pytest.mark.skipif("torch" not in BACKENDS, reason="needs torch")
def test_writes_go_on_after_inference_mode():
    import torch

    x = xp_keras.torch.wrapped.zeros(3)
    with torch.inference_mode():
        x[0] = 1
    x[1] = 2
    assert x.tolist() == [1, 2, 0]


@pytest.fixture
def sizes(monkeypatch):
    """The number of elements that each primitive makes."""
    made, run = [], Primitive.__call__

    def noting(primitive, xp, *operands, **parameters):
        result = run(primitive, xp, *operands, **parameters)
        made.append((primitive.name, int(np.prod(result.shape))))
        return result

    monkeypatch.setattr(Primitive, "__call__", noting)
    return made


@pytest.mark.parametrize("write", [name for name in WRITES if name not in ("from a product", "backwards")])
def test_a_small_write_makes_at_most_one_large_array(wrapping_xp, sizes, write):
    x = wrapping_xp.zeros((4, 600 if "function" not in write else 6))[:, :6]
    x[0, 0] = 1
    sizes.clear()
    exec(WRITES[write], {"x": x, "xp": wrapping_xp})
    large = {name for name, size in sizes if size >= 2400}
    assert large <= {"overwrite", "put", "scatter", "reshape"}


def _step(rng, x, xp):
    """Return a random view. The shape of `x` alone decides which."""
    axis, turn = int(rng.integers(x.ndim)), rng.integers(7)
    if turn < 2:
        cut = slice(*rng.choice([(1, None, 1), (None, -1, 1), (None, None, -1), (None, None, 2)]))
        return x[(slice(None),) * axis + (cut,)] if x.shape[axis] > 3 else x[...]
    if turn == 2:
        return xp.permute_dims(x, tuple(rng.permutation(x.ndim).tolist()))
    if turn == 3:
        return xp.flip(x, axis=axis)
    if turn == 4:
        return xp.expand_dims(x, axis=axis) if x.ndim < 4 else xp.squeeze(x) if x.size > 1 else x
    if turn == 5 and x.shape[axis] % 2 == 0 and x.ndim < 4:
        return xp.reshape(x, (*x.shape[:axis], 2, -1, *x.shape[axis + 1 :]))
    return xp.reshape(x, (-1,)) if rng.integers(4) == 0 else xp.moveaxis(x, axis, 0)


@pytest.mark.parametrize("seed", range(12 * DEPTH))
def test_a_long_chain_of_views_is_folded(wrapping_xp, seed):
    def run(xp):
        rng, views = np.random.default_rng(seed), [xp.reshape(xp.arange(480, dtype=xp.float32), (8, 60)) + 0]
        for _ in range(14):
            views.append(_step(rng, views[-1], xp))
        last = views[-1]
        last[...] = -xp.reshape(xp.arange(last.size, dtype=xp.float32), last.shape)
        views[0] += 1
        last[xp.asarray([0, -1])] = 5
        return views

    got = run(wrapping_xp)
    for ours, theirs in zip(got, run(np), strict=True):
        assert_same(ours, theirs)
    assert len(got[-1]._steps) <= 4


def test_a_write_that_raises_changes_nothing(wrapping_xp):
    x = written_once(wrapping_xp)
    with pytest.raises(IndexError):
        x[wrapping_xp.asarray([0, 1, 9])] = 7.0
    assert_same(x, START)


@pytest.mark.skipif("torch" not in BACKENDS, reason="needs torch")
def test_a_storage_that_lives_on_keeps_its_values():
    import torch

    x = xp_keras.wrap(torch.zeros(3))
    storage = xp_keras.unwrap(x).untyped_storage()
    x[0] = 1.0
    assert not any(storage.tolist())


@pytest.mark.skipif("torch" not in BACKENDS, reason="needs torch")
def test_writes_go_on_after_a_transformation():
    import torch

    calls = xp_keras.torch.wrapped.zeros(2)

    def counted(t):
        calls[0] += 1.0
        return t.sum()

    torch.func.grad(counted)(torch.ones(3))
    calls[1] = 5.0
    assert calls.tolist() == [1, 5]


@pytest.mark.skipif("torch" not in BACKENDS, reason="needs torch")
@pytest.mark.skipif(is_before("torch", "2.11"), reason="its Dynamo cannot take the array class as an input")
def test_a_compiled_result_can_be_written_to_and_compiled_with_again():
    import torch

    x = torch.compile(lambda a: a * 2, backend="eager")(xp_keras.torch.wrapped.arange(6.0))
    x[1] = 1.0
    assert torch.compile(lambda a: a[1:3] * 2, backend="eager", fullgraph=True)(x).tolist() == [2, 8]
