"""`segment_sum`, `at[].add` and `top_k` on a million elements, against what each backend's users would call."""

import importlib

import numpy as np

import xp_keras
from tests.benchmarks.measure import Statement, race
from tests.benchmarks.rows import Row
from tests.support.cases import leaves
from tests.support.natives import native

_SIZE, _BINS, _K = 10**6, 1000, 10
_OURS = {
    "segment_sum": f"xp.segment_sum(x, ids, {_BINS})",
    "at": "xp.at(table)[ids].add(x)",
    "top_k": f"xp.top_k(x, {_K})",
}
#: Each backend's way to make the three calls.
PEERS = {
    "numpy": (f"lib.bincount(ids, x, {_BINS})", "add_at(table, ids, x)", "by_partition(x)"),
    "jax": (f"lib.ops.segment_sum(x, ids, {_BINS})", "table.at[ids].add(x)", f"lib.lax.top_k(x, {_K})"),
    "torch": (f"lib.zeros({_BINS}).index_add_(0, ids, x)", "table.index_add(0, ids, x)", f"lib.topk(x, {_K})"),
    "tensorflow": (
        f"lib.math.unsorted_segment_sum(x, ids, {_BINS})",
        "lib.tensor_scatter_nd_add(table, ids[:, None], x)",
        f"lib.math.top_k(x, {_K})",
    ),
    "openvino": ("scatter(table, ids, x)", "scatter(table, ids, x)", "top(x)"),
}


def _add_at(table, ids, x):
    result = table.copy()
    np.add.at(result, ids, x)
    return result


def _by_partition(x):
    chosen = np.argpartition(x, -_K)[-_K:]
    indices = chosen[np.argsort(-x[chosen])]
    return x[indices], indices


def _models(x, ids, table):
    """Return the one op for each job, compiled for these shapes."""
    import openvino as ov
    import openvino.opset15 as op

    from xp_keras._export.openvino.runtime import EXACT_SETTINGS

    def compiled(build, *examples):
        inputs = [op.parameter(each.shape, each.dtype) for each in examples]
        model = ov.Model(build(*inputs).outputs(), inputs)
        request = ov.Core().compile_model(model, "CPU", EXACT_SETTINGS).create_infer_request()
        return lambda *arrays: request.infer(arrays, share_inputs=True).to_tuple()

    return {
        "scatter": compiled(lambda *given: op.scatter_elements_update(*given, op.constant(0), "sum"), table, ids, x),
        "top": compiled(lambda x: op.topk(x, _K, 0, "max", "value", "i64"), x),
    }


def rows(namespace, is_chosen):
    rng, xp = np.random.default_rng(0), importlib.import_module(f"xp_keras.{namespace}")
    data = {
        "x": rng.standard_normal(_SIZE, "float32"),
        "ids": rng.integers(0, _BINS, _SIZE),
        "table": np.zeros(_BINS, "float32"),
    }
    if namespace == "openvino":
        arrays, helpers = data, _models(**data)
    else:
        arrays = {name: native(namespace, values) for name, values in data.items()}
        helpers = {"lib": importlib.import_module(namespace), "add_at": _add_at, "by_partition": _by_partition}
    own = {name: xp.asarray(values) for name, values in arrays.items()}
    for (name, call), peer_call in zip(_OURS.items(), PEERS[namespace], strict=True):
        if is_chosen(name):
            pair = [Statement(call, own | {"xp": xp}), Statement(peer_call, arrays | helpers)]
            with xp_keras.host_fallbacks() as fallbacks:
                results = [each.evaluate() for each in pair]
            for got, want in zip(*map(leaves, results), strict=True):
                np.testing.assert_allclose(xp_keras.to_numpy(got), xp_keras.to_numpy(want), atol=1e-3)
            if namespace == "jax":
                pair = [each.awaited(result) for each, result in zip(pair, results, strict=True)]
            seconds = race(*pair, rounds=40, budget=0.01)
            yield Row(name, *seconds, "float32", call, peer_call, ["host fallback"] * bool(fallbacks))
