"""Every operation on a million-by-million matrix, against SciPy, in a process of its own. Prints the peak in GiB."""

import sys

import numpy as np
import scipy.sparse

import xp_keras
from tests.benchmarks.measure import resident
from tests.compiling.differentiation import derivatives
from tests.sparse.support import as_coo, huge_operands, with_values
from tests.support import DEPTH
from tests.support.sampling import sample
from xp_keras._functions.sparse.elementwise import KEEP_ZERO
from xp_keras.testing import assert_close


def as_scipy(coo, shape=None):
    """Return the entries as a matrix; those of an array of another rank in the `shape` that it came from."""
    shape = shape or coo.shape
    return scipy.sparse.csr_array((coo.values.astype("float32"), np.divmod(coo.positions(), shape[1])), shape=shape)


def check_sparse_results(xp, x, y, a, b, vector):
    v = xp.asarray(vector)
    calls = (
        (lambda: xp.astype(x, xp.float16), lambda: a),
        (lambda: xp.asarray(x, copy=True), lambda: a),
        (lambda: xp.copy(x), lambda: a),
        (lambda: xp.digitize(x, [0.5]), lambda: a >= 0.5),
        (lambda: xp.add(x, y), lambda: a + b),
        (lambda: xp.subtract(x, y), lambda: a - b),
        (lambda: xp.maximum(x, y), lambda: a.maximum(b)),
        (lambda: xp.minimum(x, xp.negative(y)), lambda: a.minimum(-b)),
        (lambda: xp.multiply(x, xp.add(x, y)), lambda: a * (a + b)),
        (lambda: xp.multiply(v, x), lambda: a * vector),
        (lambda: xp.divide(x, xp.expand_dims(v, 1)), lambda: a * (1 / vector[:, None])),
        (lambda: xp.divide(x, 4), lambda: a / 4),
        (lambda: xp.reshape(x, (1000, -1, 1000)), lambda: a),
        (lambda: xp.transpose(x), lambda: a.T),
        (lambda: xp.squeeze(xp.permute_dims(xp.expand_dims(x, 1), (2, 0, 1)), 2), lambda: a.T),
        (lambda: xp.concat([x, y]), lambda: scipy.sparse.vstack([a, b])),
        (lambda: xp.concat([x, y], axis=1), lambda: scipy.sparse.hstack([a, b])),
        (lambda: xp.matmul(x, y), lambda: a @ b),
    )
    # JAX compiles dozens of steps for each call.
    for compute, want in sample(calls, 4 if xp.__name__.endswith("jax") else 1):
        expected = want().astype("float32")
        assert abs(as_scipy(as_coo(compute()), expected.shape) - expected).max() < 1e-3
    for name in sample(KEEP_ZERO, 11):
        assert_close(
            as_coo(getattr(xp, name)(x)).values, getattr(xp_keras.numpy, name)(a.data), atol=1e-6, check_dtype=False
        )
    counts = as_coo(xp.bincount(xp.digitize(x, [0.5]), sparse=True))
    assert counts.values.sum() == 10**12


def check_dense_results(xp, backend, coo, a, columns):
    x, d = coo.native(backend), xp.asarray(columns)

    (for_values,) = derivatives(backend, lambda xp, values: xp.matmul(with_values(coo, values), d), coo.values)
    (for_dense,) = derivatives(backend, lambda xp, dense: xp.matmul(x, dense), columns)
    for got, want in (
        (xp.sum(x), a.sum()),
        (xp.sum(x, 0), a.sum(0)),
        (xp.mean(x, 1) * 1e6, a.sum(1)),
        (xp.matmul(x, d), a @ columns),
        (xp.matmul(d.T, x), columns.T @ a),
        (for_values, columns.sum(1)[coo.indices[:, 1]]),
        (for_dense, np.repeat(a.sum(0)[:, None], 8, 1)),
    ):
        assert_close(got, want, rtol=1e-4, atol=1e-5, check_namespace=False)


def main(backend):
    xp, (first, second, columns) = getattr(xp_keras, backend), huge_operands(10**6 if DEPTH > 1 else 50_000)
    a, b = as_scipy(first), as_scipy(second)
    check_sparse_results(xp, first.native(backend), second.native(backend), a, b, abs(columns[:, 0]) + 1)
    check_dense_results(xp, backend, first, a, columns)
    # getrusage would report the peak of the process that started this one.
    print(resident("VmHWM") / 2**30)


if __name__ == "__main__":
    main(sys.argv[1])
