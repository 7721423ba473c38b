"""Sparse calls against each backend's own."""

import importlib
import statistics
import types

from tests.benchmarks.measure import Statement, race
from tests.benchmarks.rows import Row
from tests.sparse.support import huge_operands
from tests.support.natives import native

# On sparse matrices `A` and `B` of a million by a million with a million entries each, a dense vector `v`,
# eight dense columns `d` and eight dense rows `e`. A row is ours, then JAX's, torch's and TensorFlow's own call, if one
# completes. JAX's `S` is `jax.experimental.sparse`, and `J` its namespace of functions that take BCOO arrays.
SPARSE = {
    "abs": ("m.abs(A)", "J.abs(A)", "torch.abs(A)", "tf.abs(A)"),
    "tanh": ("m.tanh(A)", "J.tanh(A)", "torch.tanh(A)", "tf.tanh(A)"),
    "astype": ("m.astype(A, m.float16)", "A.astype('float16')", "A.to(torch.float16)", "tf.cast(A, tf.float16)"),
    "add": ("m.add(A, B)", "A + B", "A + B", "tf.sparse.add(A, B)"),
    "maximum": ("m.maximum(A, B)", None, None, "tf.sparse.maximum(A, B)"),
    "multiply by a scalar": ("m.multiply(A, 2.0)", "A * 2.0", "A * 2.0", "A * 2.0"),
    "multiply by a vector": ("m.multiply(A, v)", "S.bcoo_multiply_dense(A, v[None])", "A * v", "A * v"),
    "multiply two": ("m.multiply(A, B)", None, "A * B", None),
    "reshape": ("m.reshape(A, (-1, 1000, 1000))", None, None, "tf.sparse.reshape(A, (-1, 1000, 1000))"),
    "transpose": ("m.transpose(A)", "A.T", "A.T", "tf.sparse.transpose(A)"),
    "expand_dims": ("m.expand_dims(A, 1)", "J.expand_dims(A, 1)", "A.unsqueeze(1)", "tf.sparse.expand_dims(A, 1)"),
    "concat": ("m.concat([A, B])", "J.concatenate([A, B])", "torch.cat([A, B])", "tf.sparse.concat(0, [A, B])"),
    "sum": ("m.sum(A, 0)", "A.sum(0).todense()", "torch.sparse.sum(A, 0).to_dense()", "tf.sparse.reduce_sum(A, 0)"),
    "matmul": ("m.matmul(A, d)", "A @ d", "A @ d", "tf.sparse.sparse_dense_matmul(A, d)"),
    "matmul from the left": ("m.matmul(e, A)", "e @ A", "e @ A", "tf.sparse.sparse_dense_matmul(e, A)"),
    "matmul of two": ("m.matmul(A, B)", None, "A @ B", None),
}


def _jax_modules():
    jnp, sparse = importlib.import_module("jax.numpy"), importlib.import_module("jax.experimental.sparse")
    functions = types.SimpleNamespace(
        abs=sparse.sparsify(jnp.abs),
        tanh=sparse.sparsify(jnp.tanh),
        concatenate=sparse.sparsify(jnp.concatenate),
        expand_dims=lambda x, axis: sparse.sparsify(lambda x: jnp.expand_dims(x, axis))(x),
    )
    return {"S": sparse, "J": functions}


def sparse_calls(backend, is_chosen):
    first, second, columns = huge_operands()
    dense = {"v": columns[:, 0].copy(), "d": columns, "e": columns.T.copy()}
    scope = {name: native(backend, values) for name, values in dense.items()}
    scope |= {"A": first.native(backend), "B": second.native(backend)}
    scope |= {"m": importlib.import_module(f"xp_keras.{backend}")}
    scope |= _jax_modules() if backend == "jax" else dict.fromkeys(("torch", "tf"), importlib.import_module(backend))
    waiting = "({}).block_until_ready()" if backend == "jax" else "{}"
    column = ("jax", "torch", "tensorflow").index(backend) + 1
    for name, row in SPARSE.items():
        if row[column] and is_chosen(name):
            statements = [Statement(expression, scope, waiting) for expression in (row[0], row[column])]
            times = race(*statements, budget=0.02, best=statistics.median)
            yield Row(name, *times, call=row[0], peer_call=row[column])
