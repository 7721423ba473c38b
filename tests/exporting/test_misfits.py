"""A model fails on lengths that do not fit a step, on any number of threads, and is none the worse for it."""

import itertools
import warnings

import numpy as np
import pytest

import xp_keras
from tests.support import EXPORTERS
from xp_keras import cond, get_namespace, scan

pytestmark = pytest.mark.skipif("openvino" not in EXPORTERS, reason="it is about OpenVINO")
KERNEL = np.float32([[[1, 2, 3]]])


def _heads(x):
    return x[None, None, :, None] / 8


STEPS = {
    "broadcast": lambda xp, a, b: a - b,
    "three operands": lambda xp, a, b: xp.where(b > 2, a, b[::2]),
    "a known length": lambda xp, a, b: a * xp.asarray([1, 2, 3, 4], dtype=a.dtype),
    "booleans": lambda xp, a, b: xp.astype((a > 1) & (b > 2), a.dtype),
    "two axes": lambda xp, a, b: a[:, None] * b + b[:, None] * a,
    "broadcast_to": lambda xp, a, b: xp.broadcast_to(a, (2, b.shape[0])),
    "a negative length": lambda xp, a, b: xp.ones((a.shape[0] - b.shape[0], 2), dtype=a.dtype),
    "reshape": lambda xp, a, b: xp.reshape(a, (b.shape[0],)),
    "reshape with -1": lambda xp, a, b: xp.reshape(a, (-1, 2)),
    "reshape by a formula": lambda xp, a, b: xp.reshape(a, (2 * b.shape[0] - 4,)),
    "reshape by two formulas": lambda xp, a, b: xp.reshape(a, (a.shape[0] - 2, b.shape[0] - 2)),
    "concat": lambda xp, a, b: xp.concat([a[None], b[None]]),
    "matmul": lambda xp, a, b: a[None] @ b[:, None],
    "a stack of products": lambda xp, a, b: a[:, None, None] @ b[:, None, None],
    "take_along_axis": lambda xp, a, b: xp.take_along_axis(a[:, None], xp.argsort(b[:, None]), axis=1),
    "scatter": lambda xp, a, b: xp.at(xp.zeros(9, dtype=a.dtype))[xp.arange(a.shape[0])].add(b),
    "top_k": lambda xp, a, b: xp.top_k(a, 3)[0],
    "conv": lambda xp, a, b: xp.concat([xp.nn.conv(a[None, None], xp.asarray(KERNEL))[0], a[None, 2:]]),
    "max_pool": lambda xp, a, b: xp.nn.max_pool(a[None, None], 3),
    "attention": lambda xp, a, b: xp.nn.attention(_heads(a), _heads(a), _heads(b)),
    "a carry": lambda xp, a, b: scan(lambda carry, _: (carry + b, None), a, length=2)[0],
}


def _by_shapes(step, xp, a, b):
    return step(xp, a, b)


def _by_values(step, xp, a, b):
    return step(xp, a[a > 0], b[b > 0])


def _in_a_branch(step, xp, a, b):
    return cond(xp.sum(a) >= 0, lambda: xp.sum(step(xp, a, b)), lambda: xp.sum(a))


def _vector(length):
    return np.arange(1, length + 1, dtype="float32")


def _compiled(function, *examples, threads=2, **options):
    import openvino as ov

    with warnings.catch_warnings(action="ignore", category=UserWarning):
        model = xp_keras.openvino.export(function, *examples, **options)
    compiled = ov.Core().compile_model(model, "CPU", {"INFERENCE_NUM_THREADS": threads})
    return lambda *inputs: compiled(list(inputs)).to_tuple()


def _fails(model, *inputs):
    try:
        return np.isnan(model(*inputs)[-1]).all()
    except RuntimeError as failure:
        return "the model cannot take these inputs" in str(failure)


def _check(function, model, lengths):
    """Return whether the lengths fit."""
    inputs = [_vector(length) for length in lengths]
    try:
        wanted = function(*inputs)
    except (ValueError, IndexError, TypeError):
        assert _fails(model, *inputs), lengths
        return False
    for got, want in zip(model(*inputs), wanted, strict=True):
        np.testing.assert_allclose(got, want, rtol=1e-5, strict=True, err_msg=str(lengths))
    return True


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("place", [_by_shapes, _by_values, _in_a_branch])
@pytest.mark.parametrize("name", STEPS)
def test_a_model_fails_where_the_function_does_and_is_right_afterwards(name, place, threads):
    def function(a, b):
        xp = get_namespace(a)
        return a[::2] + 1, place(STEPS[name], xp, a, b), xp.sum(b)

    examples = _vector(4), _vector(1 if name == "three operands" else 4)
    model = _compiled(function, *examples, threads=threads, dynamic_axes={"a": {0: "n"}, "b": {0: "m"}})
    good, verdicts = tuple(map(len, examples)), set()
    for lengths in itertools.product(range(7), repeat=2):
        verdicts |= {_check(function, model, each) for each in (lengths, lengths, good)}
    assert verdicts == {True, False}
