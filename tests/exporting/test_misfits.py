"""A model fails on lengths that do not fit a step, on any number of threads, and is none the worse for it."""

import itertools
import warnings

import numpy as np
import pytest

import xp_keras
from tests.support import EXPORTERS
from tests.support.exporting import op_types
from xp_keras import cond, get_namespace, grad, scan, while_loop

pytestmark = pytest.mark.skipif("openvino" not in EXPORTERS, reason="it is about OpenVINO")
APART = {"a": {0: "n"}, "b": {0: "m"}}
KERNEL = np.float32([[[1, 2, 3]]])


def _heads(x):
    return x[None, None, :, None] / 8


def _rows(xp, a, b):
    limits = xp.asarray([xp.sum(b[:1]) + 1, xp.sum(b[3:4]) / 2])
    return scan(lambda carry, limit: (carry, a[a <= limit]), None, limits)[1]


STEPS = {
    "broadcast": lambda xp, a, b: a - b,
    "three operands": lambda xp, a, b: xp.where(b > 2, a, b[::2]),
    "a known length": lambda xp, a, b: a * xp.asarray([1, 2, 3, 4], dtype=a.dtype),
    "booleans": lambda xp, a, b: xp.astype((a > 1) & (b > 2), a.dtype),
    "two axes": lambda xp, a, b: a[:, None] * b + b[:, None] * a,
    "many steps": lambda xp, a, b: (a + b[::2]) * (b - a[:1]) + (b[::2] - a) * a[1:][:1],
    "broadcast_to": lambda xp, a, b: xp.broadcast_to(a, (2, b.shape[0])),
    "a negative length": lambda xp, a, b: xp.ones((a.shape[0] - b.shape[0], 2), dtype=a.dtype),
    "reshape": lambda xp, a, b: xp.reshape(a, (b.shape[0],)),
    "reshape with -1": lambda xp, a, b: xp.reshape(a, (-1, 2)),
    "reshape by a formula": lambda xp, a, b: xp.reshape(a, (2 * b.shape[0] - 4,)),
    "reshape by two formulas": lambda xp, a, b: xp.reshape(a, (a.shape[0] - 2, b.shape[0] - 2)),
    "concat": lambda xp, a, b: xp.concat([a[None], b[None]]),
    "an empty part": lambda xp, a, b: xp.concat([a[:, None][:, :0], b[:, None]], axis=1),
    "channels": lambda xp, a, b: xp.nn.conv(b[:, None, None] * a[:, None], xp.ones((2, 4, 1), dtype=a.dtype)),
    "matmul": lambda xp, a, b: a[None] @ b[:, None],
    "a stack of products": lambda xp, a, b: a[:, None, None] @ b[:, None, None],
    "take_along_axis": lambda xp, a, b: xp.take_along_axis(a[:, None], xp.argsort(b[:, None]), axis=1),
    "scatter": lambda xp, a, b: xp.at(xp.zeros(9, dtype=a.dtype))[xp.arange(a.shape[0])].add(b),
    "top_k": lambda xp, a, b: xp.top_k(a, 3)[0],
    "conv": lambda xp, a, b: xp.concat([xp.nn.conv(a[None, None], xp.asarray(KERNEL))[0], a[None, 2:]]),
    "max_pool": lambda xp, a, b: xp.nn.max_pool(a[None, None], 3),
    "conv_transpose": lambda xp, a, b: xp.nn.conv_transpose(a[None, None], xp.asarray(KERNEL), padding=2),
    "resize": lambda xp, a, b: xp.nn.resize(a[None, None], (b.shape[0],)),
    "fft": lambda xp, a, b: xp.abs(xp.fft.fft(a)) + 1,
    "rows that differ": _rows,
    "attention": lambda xp, a, b: xp.nn.attention(_heads(a), _heads(a), _heads(b)),
    "a scan with rows": lambda xp, a, b: scan(lambda c, r: (c * r, c + a), b, xp.ones(3, dtype=a.dtype))[1],
    "a slice in a scan": lambda xp, a, b: scan(lambda c, r: (c * r, c[1:] + a[1:]), b, xp.ones(3, dtype=a.dtype))[1],
    "a step that is not needed": lambda xp, a, b: xp.zeros_like(a + b),
    "a gradient": lambda xp, a, b: grad(lambda a: xp.sum(a[1:] * b[1:]) ** 2)(a),
    "a bias": lambda xp, a, b: xp.nn.conv(a[None, None], xp.ones((4, 1, 1), dtype=a.dtype), b),
    "eye": lambda xp, a, b: xp.eye(a.shape[0] - 2, 3, dtype=a.dtype),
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


def _compiled(function, *examples, **options):
    """Return the model on two threads, and on one, where the runtime swallows errors."""
    import openvino as ov

    with warnings.catch_warnings(action="ignore", category=UserWarning):
        model = xp_keras.openvino.export(function, *examples, **options)
    return [ov.Core().compile_model(model, "CPU", {"INFERENCE_NUM_THREADS": threads}) for threads in (2, 1)]


def _fails(model, inputs):
    try:
        # On one thread the runtime keeps a call that failed, so the same request must make a valid one before it goes.
        return np.isnan(model(inputs).to_tuple()[-1].flat[:1]).all()
    except RuntimeError as failure:
        return "the model cannot take these inputs" in str(failure)


def _check(function, models, lengths):
    """Return whether the lengths fit."""
    inputs = [_vector(length) for length in lengths]
    try:
        wanted = function(*inputs)
    except (ValueError, IndexError, TypeError):
        assert all([_fails(model, inputs) for model in models]), lengths
        return False
    for model in models:
        for got, want in zip(model(inputs).to_tuple(), wanted, strict=True):
            np.testing.assert_allclose(got, want, rtol=1e-5, strict=True, err_msg=str(lengths))
    return True


@pytest.mark.sampled(one_in=3)
@pytest.mark.parametrize("place", [_by_shapes, _by_values, _in_a_branch])
@pytest.mark.parametrize("name", STEPS)
def test_a_model_fails_where_the_function_does_and_is_right_afterwards(name, place):
    def function(a, b):
        xp = get_namespace(a)
        return a[::2] + 1, place(STEPS[name], xp, a, b), xp.sum(b)

    good = 4, 1 if name in ("three operands", "many steps") else 4
    models, verdicts = _compiled(function, *map(_vector, good), dynamic_axes=APART), set()
    for lengths in itertools.product(range(7), repeat=2):
        verdicts |= {_check(function, models, each) for each in (lengths, lengths, good)}
    assert verdicts == {True, False}


def test_a_result_has_no_shape_from_a_call_that_failed():
    def function(v):
        return v[::2], v - v[::2]

    models = _compiled(function, _vector(2), dynamic_batch=True)
    assert [_check(function, models, [length]) for length in (2, 5, 1)] == [True, False, True]


def test_unequal_lengths_under_one_label_fail_and_leave_nothing_behind():
    def function(a, b):
        return a * 2, get_namespace(a).stack([a + 1, b])

    models = _compiled(function, _vector(2), _vector(2), dynamic_axes={"a": {0: "n"}, "b": {0: "n"}})
    for lengths in itertools.product(range(4), repeat=2):
        assert _check(function, models, lengths) == (lengths[0] == lengths[1])
        assert _check(function, models, (3, 3))


@pytest.mark.parametrize("is_nested", [False, True])
@pytest.mark.parametrize("place", [_by_shapes, _by_values, _in_a_branch])
def test_a_loop_does_not_start_on_operands_that_were_made_to_fit(place, is_nested):
    def function(a, b):
        xp = get_namespace(a)
        least = place(lambda xp, a, b: xp.min(a * b, initial=9), xp, a, b)

        def doubled():
            # From the zeros of a padding, this would never end.
            return while_loop(lambda t: t < 100, lambda t: t * 2, least)

        return (cond(least < 50, doubled, lambda: least) if is_nested else doubled(),)

    models = _compiled(function, _vector(4), _vector(4), dynamic_axes=APART)
    assert [_check(function, models, lengths) for lengths in ((3, 2), (3, 3))] == [False, True]


def test_what_the_shapes_decide_is_settled_at_the_inputs():
    def network(count):
        def function(a):
            xp, x = get_namespace(a), a[None, None]
            for _ in range(count):
                x = xp.tanh(xp.nn.conv(x, xp.asarray(KERNEL))) + x[..., 1:-1]
            return x

        return op_types(xp_keras.openvino.export(function, _vector(9), dynamic_batch=True))

    assert network(1).count("Pad") == network(3).count("Pad")


def test_lengths_that_are_sure_to_fit_are_not_checked():
    def function(a):
        return a[1:] - a[:-1], a[2:] * a[1:][:-1]

    assert "Pad" not in op_types(xp_keras.openvino.export(function, _vector(9), dynamic_batch=True))


def test_a_length_of_zero_survives_a_reshape():
    def function(x):
        return x[:, None]

    axes = {"x": {0: "a", 1: "b", 2: "c"}}
    model, _ = _compiled(function, np.ones((2, 2, 2), "float32"), dynamic_axes=axes)
    for shape in itertools.product((0, 3), repeat=3):
        assert model([np.ones(shape, "float32")])[0].shape == (shape[0], 1, *shape[1:])


def test_a_long_formula_checks_its_lengths_once():
    def formula(count):
        def function(a, b):
            for _ in range(count):
                a, b = b * a + 1, a - b
            return a

        return op_types(xp_keras.openvino.export(function, _vector(2) / 9, _vector(2) / 9, dynamic_axes=APART))

    assert formula(3).count("NotEqual") == formula(9).count("NotEqual")


def test_a_body_needs_only_the_lengths_of_its_own_operands():
    def function(a, b):
        xp, wide, short = get_namespace(a), a + b[::2], a[None, None, 1:]
        return (cond(xp.sum(a) >= 0, lambda: xp.sum(wide * b) + xp.sum(xp.nn.max_pool(short, 2)), lambda: xp.sum(a)),)

    models = _compiled(function, _vector(4), _vector(1), dynamic_axes=APART)
    assert {_check(function, models, lengths) for lengths in itertools.product(range(5), repeat=2)} == {True, False}


def test_on_one_thread_an_asynchronous_call_raises_and_spoils_no_other():
    def function(a, b):
        return (get_namespace(a).sum(a + b),)

    _, model = _compiled(function, _vector(2), _vector(2), dynamic_axes=APART)
    first, second = model.create_infer_request(), model.create_infer_request()
    first.start_async([_vector(2), _vector(3)])
    with pytest.raises(RuntimeError, match="the lengths do not fit add"):
        first.wait()
    assert second.infer([_vector(3), _vector(3)])[0] == 12


def test_a_length_that_a_body_broadcasts_is_not_taken_for_its_operands():
    def function(a, b):
        xp = get_namespace(a)
        rows = scan(lambda carry, row: (carry * row, carry[1:] + a), b, xp.ones(3, dtype=a.dtype))[1]
        return a[::2] + xp.mean(a), rows, xp.mean(rows)

    models = _compiled(function, _vector(3), _vector(4), dynamic_axes=APART)
    assert all([_check(function, models, lengths) for lengths in ((1, 3), (1, 5), (4, 2))])
