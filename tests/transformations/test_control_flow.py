"""`scan`, `while_loop` and `cond`."""

from contextlib import suppress
from unittest.mock import Mock

import numpy as np
import pytest

import xp_keras
from tests.support import BACKENDS
from tests.support.compare import assert_same, backend_of, host
from tests.support.exporting import each_exporter, exported
from tests.support.natives import native
from tests.support.releases import is_before
from xp_keras import cond, get_namespace, grad, scan, while_loop

X = np.sin(np.arange(12, dtype="float32")).reshape(4, 3)


@pytest.mark.inductor
@pytest.mark.parametrize("reverse", [False, True])
def test_scan_over_nested_values(xp, run, reverse):
    def step(state, row):
        total = state["total"] + row["x"] * row["pair"][0]
        return {"count": state["count"] + 1, "total": total, "name": "kept"}, (total, None, [state["count"]])

    def f(x):
        return scan(
            step, {"total": x[0] * 0, "count": 0, "name": "kept"}, {"x": x, "pair": (x[:, 0],)}, reverse=reverse
        )

    last, (totals, nothing, (counts,)) = run(f, xp.asarray(X))
    order = slice(None, None, -1 if reverse else 1)
    assert_same(totals, np.cumsum((X * X[:, :1])[order], 0)[order], scale=1)
    assert_same(last["total"], X[:, 0] @ X, scale=1)
    assert (host(counts).tolist(), host(last["count"]), last["name"], nothing) == ([0, 1, 2, 3][order], 4, "kept", None)


def test_scan_without_inputs_or_without_a_carry(xp, run):
    assert_same(
        run(lambda x: scan(lambda c, _: (c * 2, c), x, length=3)[1], xp.asarray(X)), np.stack([X, 2 * X, 4 * X])
    )
    assert_same(run(lambda x: scan(lambda c, row: (c, -row), None, x)[1], xp.asarray(X)), -X)


def test_scan_of_no_steps(xp, run):
    last, ys = run(lambda c, x: scan(lambda c, row: (c + row, row[:2] > 0), c, x), xp.asarray(X[0]), xp.asarray(X[:0]))
    assert_same(last, X[0])
    assert_same(ys, np.zeros((0, 2), bool))


def test_only_the_outputs_of_a_scan_of_no_steps_may_show_the_backend(xp, run):
    def f(x):
        xp = get_namespace(x)
        last, ys = scan(lambda rate, _: (rate / 2, xp.ones(2, dtype=xp.float32) * rate), 0.5, length=0)
        return x * last, ys

    scaled, ys = run(f, xp.asarray(X))
    assert_same(scaled, X / 2)
    assert_same(ys, np.zeros((0, 2), "float32"))
    assert backend_of(get_namespace(ys)) == backend_of(xp)


def test_a_while_loop_that_is_known_not_to_start(xp, run):
    assert_same(run(lambda x: while_loop(lambda s: s[0] < 0, lambda s: (s[0] + 1, -s[1]), (0, x))[1], xp.asarray(X)), X)


def test_the_array_class_stays_in_its_namespace(wrapping_xp):
    for rows in (X, X[:0]):
        last, ys = scan(lambda c, row: (c + row, row[::-1]), wrapping_xp.asarray(X[0]), wrapping_xp.asarray(rows))
        assert get_namespace(last) is get_namespace(ys) is wrapping_xp
        assert_same(ys, rows[:, ::-1])


def test_each_step_gets_a_carry_of_its_own(xp, run):
    def f(zero, rows):
        def reset_when_full(total, row):
            total += row
            return cond(total[0] > 1.5, lambda: zero, lambda: total), total[0]

        def twice(pair, _):
            first, second = pair
            first += 1
            return (first + second,) * 2, None

        return scan(reset_when_full, zero, rows)[1], scan(twice, (zero + 1, zero + 1), length=3)[0][0]

    zero = xp.zeros(1, dtype=xp.float32)
    totals, doubled = run(f, zero, xp.ones(6, dtype=xp.float32))
    assert [host(x).tolist() for x in (totals, doubled, zero)] == [[1, 2] * 3, [15], [0]]


def test_a_branch_may_count(xp, run):
    counted = run(
        lambda x: scan(lambda n, r: (cond(r > 0, lambda: n + 1, lambda: n), None), 0, x)[0], xp.asarray(X[:, 1])
    )
    assert host(counted) == (X[:, 1] > 0).sum()


def test_a_counter_may_start_again(xp, run):
    def streaks(x):
        return scan(lambda n, r: (xp.where(r > 0, n + 1, 0), n), 0, x)[1]

    assert host(run(streaks, xp.asarray([1.0, 1, -1, 1, 1], dtype=xp.float32))).tolist() == [0, 1, 2, 0, 1]


def test_a_write_to_the_result_of_a_branch_stays_there(wrapping_xp):
    x = wrapping_xp.ones(2)
    for _ in range(2):
        cond(x[0] > 0, lambda: x, lambda: x * 2)[0] = 9
    assert host(x).tolist() == [1, 1]


def test_each_step_scatters_into_the_same_closure(xp, run):
    def sums_without_each(x, places):
        return scan(lambda c, i: (c, xp.sum(xp.at(x)[i].set(0.0))), None, places)[1]

    x, places = xp.asarray([1.0, 2, 3, 4], dtype=xp.float32), xp.arange(4, dtype=xp.int32)
    assert host(run(sums_without_each, x, places)).tolist() == [9, 8, 7, 6]


@pytest.mark.parametrize(
    "step",
    [
        lambda c, row: ((c[0] * row, c[0][None, :], c[1][0]), None),
        lambda c, row: ((c[2] + 0, c[0][None, :] * 1, c[1][0] + row), None),
        lambda c, row: ((y := c[0] + c[2] * row, y[None, :], y), c[1]),
    ],
)
def test_a_carry_may_become_a_view_of_another(xp, run, step):
    want = X[0], X[1:2], X[2]
    for row in X:
        want, _ = step(want, row)
    for got, own in zip(run(lambda x: scan(step, (x[0], x[1:2, :], x[2]), x)[0], xp.asarray(X)), want, strict=True):
        assert_same(got, own, scale=1)


@pytest.mark.inductor
@pytest.mark.deep("torch")
def test_a_carry_may_be_an_index(xp, run):
    def backtrace(table, end):
        def step(place, row):
            marks = xp.zeros_like(row)
            if xp.__name__ == "xp_keras.torch":
                marks[place] = 1
            else:
                marks = xp.at(marks)[place].set(1)
            return row[place], (table[1:, place], marks)

        first, (columns, marks) = scan(step, end, table, reverse=True)
        return table[first, first], columns, marks

    table = np.array([[2, 0, 1], [1, 2, 0], [0, 0, 1]], "int32")
    found = run(backtrace, xp.asarray(table), xp.asarray(np.int32(2)))
    assert [host(x).tolist() for x in found] == [2, [[0, 1], [2, 0], [0, 1]], [[0, 0, 1], [0, 1, 0], [0, 0, 1]]]


@each_exporter
@pytest.mark.parametrize(
    "f", [lambda x, y: scan(lambda c, r: (c, r[0] + r[1]), None, (x, y))[1], xp_keras.vmap(lambda x, y: x + y)]
)
def test_a_model_refuses_dynamic_lengths_that_disagree(exporter, f):
    model = exported(exporter, f, X[0], X[1], dynamic_axes={0: {0: "a"}, 1: {0: "b"}})
    assert_same(model(X[:, 0].copy(), X[:, 1].copy())[0], X[:, 0] + X[:, 1])
    with pytest.raises(Exception, match=r"Reshape|the lengths do not fit"):
        model(X[0], X[1, :1])


def test_eagerly_a_body_may_return_one_buffer_at_every_step(wrapping_xp):
    buffer = wrapping_xp.zeros(3, dtype=wrapping_xp.float32)

    def step(carry, row):
        buffer[...] = row
        return carry, {"row": buffer}

    assert_same(scan(step, None, wrapping_xp.asarray(X))[1]["row"], X)


def test_a_long_scan(xp):
    rows = np.arange(300, dtype="int32")
    assert_same(scan(lambda c, x: (x, c), xp.asarray(rows[0]), xp.asarray(rows), reverse=True)[1], np.roll(rows, -1))


def test_a_python_number_takes_the_dtype_that_the_body_gives_it(xp, run):
    for start in (0, 0.0):
        assert_same(
            run(lambda x, start=start: scan(lambda c, row: (c + row[0], None), start, x)[0], xp.asarray(X)),
            X[:, 0].sum(),
        )
    for f in (
        lambda x: x[0] * 0 + cond(x[0, 0] > 1, lambda: x[1, 1], lambda: 2),
        lambda x: x[0] * 0 + cond(x[0, 0] < 1, lambda: 2, lambda: x[1, 1]),
    ):
        assert_same(run(f, xp.asarray(X)), np.float32([2] * 3))


def test_a_body_may_return_python_numbers(xp, run):
    def f(x):
        return while_loop(lambda s: ~s[1] | (s[0] < 3), lambda s: (s[0] + x[1, 1] ** 0, True), (x[0, 0], False))[0]

    assert_same(run(f, xp.asarray(X)), np.float32(3))


def test_the_closure_alone_may_hold_the_arrays(xp, run):
    def f(x):
        halved = while_loop(lambda v: v > 0.1, lambda v: v * x[0, 1], 1.0)
        return halved, scan(lambda c, _: (x[0, 1] + c, None), 0.0, length=2)[0]

    halved, total = run(f, xp.asarray(X))
    assert_same(halved, X[0, 1] ** 14)
    assert_same(total, 2 * X[0, 1])


@pytest.mark.inductor
def test_a_body_writes_only_to_arrays_of_its_own(xp, run):
    def step(total, row):
        row *= 2
        total += row
        return total, total

    def f(start, x):
        return scan(step, start, x)[1], cond(x[0, 0] < 1, lambda x: step(x, x)[0], lambda x: x, x)

    start, x = xp.zeros(3, dtype=xp.float32), xp.asarray(X.copy())
    totals, _ = run(f, start, x)
    assert_same(totals, 2 * X.cumsum(0), scale=1)
    assert_same(start, np.zeros_like(X[0]))
    assert_same(x, X)


@pytest.mark.parametrize("backend", [name for name in BACKENDS if name not in ("numpy", "mlx")])
def test_a_compiled_body_cannot_write_to_its_closure(backend):
    def f(x):
        seen = xp_keras.wrap(x * 0)

        def step(carry, row):
            seen[0] = row
            return carry, None

        scan(step, x[0], x)
        return seen

    with pytest.raises(xp_keras.TracingError, match="made outside it"):
        xp_keras.jit(f)(getattr(xp_keras, backend).asarray(X))


@pytest.mark.parametrize("limit", [0, 20])
@pytest.mark.deep("torch")
def test_while_loop_draws_with_a_key_and_indexes_by_its_counter(xp, run, limit):
    def step(state):
        turn, key, total = state
        key, used = xp.unstack(xp.random.split(key))
        return turn + 1, key, total + xp.random.uniform(used) + table[turn % 4, 0]

    table, key = xp.asarray(X), xp.random.key(5)
    want = (0, key, xp.asarray(np.float32(0)))
    while want[2] < limit:
        want = step(want)
    turn, last_key, total = run(
        lambda key, limit: while_loop(lambda s: s[2] < limit, step, (0, key, 0.0)), key, xp.asarray(np.float32(limit))
    )
    assert host(turn) == want[0]
    assert_same(last_key, host(want[1]))
    assert float(total) == pytest.approx(float(want[2]), rel=1e-5)


def test_eagerly_a_branch_that_is_not_taken_may_fail_or_never_end(xp):
    singular = xp.zeros((2, 2), dtype=xp.float32)
    assert_same(cond(xp.any(singular != 0), xp.linalg.inv, lambda x: x + 1, singular), np.ones((2, 2), "float32"))
    endless = cond(False, lambda: while_loop(lambda x: xp.all(x == 0), lambda x: x, singular), lambda: singular)
    assert_same(endless, host(singular))


def test_eagerly_only_one_branch_runs(xp):
    other = Mock()
    assert cond(xp.asarray(X)[0, 0] > 0, other, lambda: 2) == 2
    assert not other.called


def test_a_scan_of_no_steps_has_no_effect(xp):
    steps = np.zeros(1)

    def step(carry, row):
        steps[0] += 1
        return while_loop(lambda c: c[0] < 1, lambda c: c * 2, carry), row

    last, ys = scan(step, xp.zeros(3, dtype=xp.float32), xp.asarray(X[:0]))
    assert (host(last).tolist(), tuple(ys.shape), steps[0]) == ([0] * 3, (0, 3), 0)


@pytest.mark.parametrize("backend", [name for name in BACKENDS if name not in ("numpy", "mlx")])
@pytest.mark.deep("torch")
def test_a_compiled_loop_is_not_unrolled(backend):
    calls = Mock(return_value=None)

    def f(x):
        last = scan(lambda c, _: (calls() or c * 0.5 + x, None), x, length=500)[0]
        return while_loop(lambda s: s[0] < 500, lambda s: calls() or (s[0] + 1, s[1] + 1), (0, last))[1]

    assert_same(xp_keras.jit(f)(getattr(xp_keras, backend).asarray(X)), 2 * X + 500)
    assert calls.call_count <= 3


def _running(x, start):
    xp = get_namespace(x)
    last, ys = scan(lambda h, row: (xp.tanh(h + row), h * row), start, x, reverse=True)
    return xp.sum(last) + xp.sum(ys), ys


@each_exporter
@pytest.mark.parametrize("shape", [(7, 5), (1, 1), (0, 2), (3, 0)])
def test_an_exported_scan_and_its_gradient_run_along_a_dynamic_axis(exporter, shape):
    def f(x, start):
        (by_x, by_start), ys = grad(_running, (0, 1), has_aux=True)(x, start)
        return by_x, by_start, ys

    model = exported(exporter, f, X, X[0], dynamic_axes={"x": {0: "time", 1: "batch"}, "start": {0: "batch"}})
    model(X, X[0])
    x, start = np.resize(X, shape), np.resize(X, shape[1])
    for got, want in zip(model(x, start), f(x, start), strict=True):
        assert_same(got, want, scale=1)


_RESHAPING_STEPS = {
    "slice": lambda xp, row: row[1:, ::2],
    "diff": lambda xp, row: xp.diff(xp.diff(row, axis=0), axis=1),
    "half": lambda xp, row: row[1:][: row[1:].shape[0] // 2],
    "reshape": lambda xp, row: xp.reshape(row[:, 1:], (2, -1)),
    "diagonal": lambda xp, row: xp.linalg.diagonal(row),
    "repeat": lambda xp, row: xp.repeat(row, 2, axis=1),
    "pad": lambda xp, row: xp.pad(row[1:], 1),
    "arange": lambda xp, row: xp.arange(row[1:].shape[0] - 1) > row[0, 0],
    "rfft": lambda xp, row: xp.abs(xp.fft.rfft(row)),
    "qr": lambda xp, row: xp.abs(xp.linalg.qr(row[:, :2] + xp.eye(row.shape[0], 2, dtype=row.dtype)).R),
    "scan": lambda xp, row: scan(lambda _, line: (None, line[1:]), None, row[1:])[1],
}


@each_exporter
@pytest.mark.parametrize("name", _RESHAPING_STEPS)
def test_an_exported_scan_of_no_steps_knows_the_shape_of_its_rows(exporter, name):
    def f(x):
        return scan(lambda _, row: (None, _RESHAPING_STEPS[name](get_namespace(row), row)), None, x)[1]

    model = exported(exporter, f, np.resize(X, (2, 4, 5)), dynamic_axes={"x": {0: "time", 1: "height", 2: "width"}})
    for shape in (0, 6, 3), (3, 8, 7), (0, 4, 9):
        assert_same(model(np.resize(X, shape))[0], f(np.resize(X, shape)), scale=10)


@each_exporter
def test_an_exported_scan_of_no_steps_fails_if_values_decide_the_shape_of_its_rows(exporter):
    def f(x):
        return scan(lambda _, row: (None, row[row < 5]), None, x)[1]

    model = exported(exporter, f, X, dynamic_batch=True)
    assert_same(model(X[:3])[0], X[:3])
    with pytest.raises(Exception, match="Give it at least one row"):
        model(X[:0])


@each_exporter
@pytest.mark.parametrize("dynamic_batch", [False, True])
def test_an_exported_loop_that_takes_no_step_forgets_the_call_before(exporter, dynamic_batch):
    def f(x):
        return while_loop(lambda x: get_namespace(x).sum(x * x) < 100, lambda x: x * 2, x)

    model = exported(exporter, f, X, dynamic_batch=dynamic_batch)
    for x in (X, X[: 1 if dynamic_batch else None] + 50, -X):
        assert_same(model(x)[0], f(x))


@each_exporter
def test_an_exported_loop_need_not_read_the_inputs(exporter):
    def f(x):
        xp = get_namespace(x)

        def four():
            return while_loop(lambda n: n < 4, lambda n: n + 1, xp.zeros((), dtype=xp.int16))

        counts = xp.arange(9, dtype=xp.int16)
        rows = scan(lambda place, _: (place + 1, counts[place] * four()), four(), length=3)[1]
        return x, rows, counts[counts < four()]

    _, rows, first = exported(exporter, f, X)(X)
    assert_same(rows, np.array([16, 20, 24], "int16"))
    assert_same(first, np.arange(4, dtype="int16"))


@pytest.mark.skipif("tensorflow" not in BACKENDS, reason="it is about TensorFlow")
def test_a_scan_runs_along_an_unknown_axis_of_a_tensorflow_graph():
    import tensorflow as tf

    specs = [tf.TensorSpec((None, None)), tf.TensorSpec((None,))]
    graph = tf.function(lambda x, start: grad(_running, has_aux=True)(x, start), input_signature=specs, autograph=False)
    for got, want in zip(graph(X, X[0]), grad(_running, has_aux=True)(X, X[0]), strict=True):
        assert_same(got, want, scale=1)


@each_exporter
def test_an_exported_loop_carries_any_dtype(exporter):
    def f(z, flags, small):
        def step(state):
            turn, z, flags, small = state
            return turn + 1, z * 1j, ~flags, small + small

        return while_loop(lambda state: state[0] < 3, step, (0, z, flags, small))

    examples = np.complex64([1 + 2j]), np.array([True, False]), np.int8([3, 50])
    turn, z, flags, small = exported(exporter, f, *examples)(np.float32([[1, 2]]), *examples[1:])
    assert (turn, z.tolist(), flags.tolist(), small.tolist()) == (3, [[2, -1]], [False, True], [24, -112])


@pytest.mark.skipif("openvino" not in BACKENDS, reason="it is about OpenVINO")
@pytest.mark.parametrize("step", [lambda n: n * 3, lambda n: n + 2**28])
def test_openvino_refuses_a_carry_that_may_outgrow_32_bits(step):
    def f(x):
        return scan(lambda n, row: (step(n), row), 1, x)

    with pytest.raises(OverflowError, match="int64 values may not fit"):
        xp_keras.jit(f, backend="openvino")(np.zeros(40, "float32"))


_KEEPS = r"the carry\['h'\] starts as float32 of shape \(3,\), and the body returns "
_CHANGES = [
    (lambda xp, h: {"h": h[:2]}, _KEEPS + r"float32 of shape \(2,\)"),
    (lambda xp, h: {"h": xp.astype(h, xp.int32)}, _KEEPS + r"int32 of shape \(3,\)"),
    (lambda xp, h: {"h": (h, h)}, r"the carry\['h'\] starts as an array, and the body returns a tuple of 2"),
    (lambda xp, h: {"g": h}, "the carry starts as a dict of 'h', and the body returns a dict of 'g'"),
    (lambda xp, h: None, "the carry starts as a dict of 'h', and the body returns None"),
]


def _raises(xp, function, kind, message):
    return pytest.raises(kind, match=rf"(?i)^{function}\(\) on {backend_of(xp)}: {message}")


@pytest.mark.inductor
@pytest.mark.parametrize(("change", "message"), _CHANGES)
def test_a_carry_that_changes_gets_the_same_error_everywhere(xp, run, change, message):
    with _raises(xp, "scan", TypeError, message):
        run(lambda x: scan(lambda c, _: (change(xp, c["h"]), None), {"h": x[0]}, x), xp.asarray(X))
    with _raises(xp, "while_loop", TypeError, message):
        run(lambda x: while_loop(lambda c: c["h"][0] < 9, lambda c: change(xp, c["h"]), {"h": x[0]}), xp.asarray(X))


@pytest.mark.parametrize("backend", [name for name in BACKENDS if name not in ("numpy", "mlx")])
@pytest.mark.parametrize(
    ("other", "message"),
    [
        (lambda xp, x: x[0], r"float32 of shape \(4, 3\) from true_fun and float32 of shape \(3,\) from false_fun"),
        (lambda xp, x: x > 0, r"float32 of shape \(4, 3\) from true_fun and bool of shape \(4, 3\) from false_fun"),
        (lambda xp, x: [x], "an array from true_fun and a list of 1 from false_fun"),
    ],
)
def test_compiled_branches_that_disagree_get_the_same_error_everywhere(backend, other, message):
    xp = getattr(xp_keras, backend)
    with _raises(xp, "cond", TypeError, f"the result is {message}"):
        xp_keras.jit(lambda x: cond(x[0, 0] == 0, lambda: x, lambda: other(xp, x)))(xp.asarray(X))


@pytest.mark.parametrize(
    ("function", "call", "kind", "message"),
    [
        ("scan", lambda x: scan(lambda c, r: c, x, x), TypeError, "the body must return a pair, not an array"),
        ("scan", lambda x: scan(lambda c, r: (c, r), x), ValueError, "there is nothing to go along"),
        ("scan", lambda x: scan(lambda c, r: (c, r), x, x[0, 0]), ValueError, "xs is 0-d"),
        ("scan", lambda x: scan(lambda c, r: (c, r), x, (x, x[0])), ValueError, r".*xs\[0\] has 4 and xs\[1\] has 3"),
        ("scan", lambda x: scan(lambda c, r: (c, r), x, x, 5), ValueError, ".*xs has 4 and length has 5"),
        ("scan", lambda x: scan(lambda c, r: (c, r), x, None, -1), ValueError, ".*length is -1"),
        ("while_loop", lambda x: while_loop(lambda c: c > 0, abs, x), TypeError, "cond_fun must return one boolean"),
        ("while_loop", lambda x: while_loop(lambda c: c[0, 0], abs, x), TypeError, "cond_fun must return one boolean"),
        ("cond", lambda x: cond(x > 0, abs, abs, x), TypeError, "pred must be a scalar, not bool of shape"),
    ],
)
def test_other_bad_input_gets_the_same_error_everywhere(xp, run, function, call, kind, message):
    with _raises(xp, function, kind, message):
        run(call, xp.asarray(X))


def test_eagerly_a_later_step_that_changes_a_type_is_caught():
    with pytest.raises(TypeError, match="the carry starts as float32"):
        scan(lambda c, row: (c if row[0] >= 0 else c[:1], None), X[0], X)
    with pytest.raises(TypeError, match=r"the output is float32 .* at the first step, and float64"):
        scan(lambda c, row: (c, row if row[0] >= 0 else row.astype(float)), X[0], X)


@pytest.mark.skipif("torch" not in BACKENDS, reason="it is about torch")
def test_a_compiled_loop_sees_a_modules_new_weights_and_autograd_reaches_them():
    import torch

    class Recurrent(torch.nn.Linear):
        def run(self, rows):
            return scan(lambda h, row: (torch.tanh(self(h) + row), None), rows[0], rows)[0]

    module, x = Recurrent(3, 3), torch.asarray(X)
    compiled = xp_keras.jit(module.run)
    for _ in range(2):
        module.weight = torch.nn.Parameter(module.weight.detach() * 2)
        with torch.no_grad():
            assert_same(compiled(x), host(module.run(x)), scale=1)
    got, want = (torch.autograd.grad(run(x).sum(), [*module.parameters()]) for run in (compiled, module.run))
    torch.testing.assert_close(got, want)


def test_a_body_may_return_the_backends_own_array(xp):
    def halved(carry):
        return native(backend_of(xp), xp_keras.to_numpy(carry) / 2)

    start = xp.asarray([8.0], dtype=xp.float32)
    assert scan(lambda carry, _: (halved(carry), None), start, length=3)[0].tolist() == [1]
    assert while_loop(lambda carry: carry[0] > 1, halved, start).tolist() == [1]


def test_the_last_condition_is_checked(xp):
    with pytest.raises(TypeError, match="cond_fun must return one boolean"):
        while_loop(lambda count: count < 5 if count < 2 else None, lambda count: count + 1, xp.asarray(0))


def _doubled_to_one(a):
    return while_loop(lambda r: r < 1, lambda r: r * 2, a)


@pytest.mark.parametrize(("rows", "want"), [([0, 0], [0, 0]), ([0, 0.25], [0, 1])])
def test_a_row_runs_no_loop_that_it_does_not_reach(xp, run, rows, want):
    def both(a):
        in_a_body = while_loop(lambda r: (r > 0) & (r < 1), _doubled_to_one, a)
        return cond(a > 0, _doubled_to_one, lambda a: a, a), in_a_body

    for got in run(xp_keras.vmap(both), xp.asarray(np.float32(rows))):
        assert_same(got, np.float32(want))


def _root(x):
    return get_namespace(x).sqrt(x)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "f",
    [
        lambda x: scan(lambda c, r: (c + r, _root(r * 0)), x[0], x)[0],
        lambda x: cond(x[0] > 0, lambda: (x.sum(), _root(x * 0)), lambda: (x.sum(), x))[0],
        lambda x: scan(lambda c, r: ((c[0] + r, _root(c[1] * r)), None), (x[0], x[0] * 0), x)[0][0],
        lambda x: scan(lambda c, r: (_root(c * (3 - r)), c), x[0], x)[1].sum(),
    ],
)
def test_an_unused_result_does_not_spoil_a_gradient(compiling_xp, f):
    x = np.float32([1, 2, 3])
    want = grad(f)(x)
    assert np.isfinite(want).all()
    np.testing.assert_allclose(host(xp_keras.jit(grad(f))(compiling_xp.asarray(x))), want, rtol=1e-5)
    outside = grad(xp_keras.jit(f))
    for _ in range(2):
        with suppress(xp_keras.TracingError):
            np.testing.assert_allclose(host(outside(compiling_xp.asarray(x))), want, rtol=1e-5)


@pytest.mark.skip_backend("numpy", reason="its own arrays take no traced index")
def test_a_scan_of_no_steps_computes_nothing_with_its_numbers(xp, run):
    def f(x):
        return scan(lambda c, row: ((c[0] + 1, c[1]), xp_keras.wrap(x)[c[0]] * (1 / c[1])), (3, 0.0), x[:0])[1]

    assert_same(run(f, xp.asarray(np.float32([1, 2, 3]))), np.float32([]))


def test_a_gradient_goes_through_a_window(xp, run):
    if backend_of(xp) == "jax" and is_before("jax", "0.7"):
        pytest.skip("its tracers do not know their steps")
    slopes = grad(lambda x: scan(lambda i, _: (i + 1, xp_keras.wrap(x)[i : i + 2]), 0, length=2)[1].sum())
    assert_same(run(slopes, xp.ones(3, dtype=xp.float32)), np.float32([1, 2, 1]))


def test_a_scan_of_no_steps_needs_no_gradient_of_a_loop(xp, run):
    slopes = run(lambda x: scan(lambda c, row: (c, grad(_doubled_to_one)(row)), x[0], x[:0])[1], xp.asarray(X[0]))
    assert_same(slopes, np.float32([]))


def test_a_scan_of_no_steps_leaves_no_trace_that_is_cut_short(xp):
    functions = [xp_keras.jit(_doubled_to_one)]
    if backend_of(xp) == "jax":
        functions.append(pytest.importorskip("jax").jit(_doubled_to_one))
    x = xp.asarray(np.float32([0.1, 0.3]))
    for f in functions:
        scan(lambda c, row, f=f: (c, (f(row), f(x[0]))), None, x[:0])
        assert_same(xp_keras.vmap(f)(x), np.float32([1.6, 1.2]))
        assert_same(f(x[0]), np.float32(1.6))


def test_a_scan_of_no_steps_stacks_a_number_as_any_scan_does(xp, run):
    assert_same(run(lambda x: scan(lambda c, _: (c + 0.5, c), 0.0, x)[1], xp.asarray(X[:0])), np.float32([]))


def test_a_scan_of_no_steps_starts_no_loop_on_its_closure(xp, run):
    def f(x):
        return scan(lambda c, _: (c, _doubled_to_one(x[0])), None, x[:0])[1]

    assert_same(run(f, xp.zeros(1, dtype=xp.float32)), np.float32([]))


def test_a_scan_of_no_steps_says_why_its_body_ran(xp):
    with pytest.raises(xp_keras.TracingError, match="This scan has no steps"):
        scan(lambda c, row: (c, row if row > 0 else -row), None, xp.asarray(X[0, :0]))


def test_a_scan_of_no_steps_finds_its_backend_in_the_closure(xp, run):
    assert_same(run(lambda x: scan(lambda c, _: (c, x * 2), 0, length=0)[1], xp.asarray(X[0])), X[:0])


@each_exporter
def test_a_body_reads_what_was_cast_there_and_back(exporter):
    def f(mask, x):
        xp = get_namespace(x)
        wide = xp.astype(mask, xp.float32)
        again = xp.astype(wide, xp.bool)
        return scan(lambda c, row: (c ^ (again & (row > 0)), None), mask, x)[0], wide * 2

    mask = np.array([True, False, True])
    assert_same(exported(exporter, f, mask, X)(mask, X)[0], f(mask, X)[0])


def test_unwrapped_outputs_keep_their_length(compiling_xp):
    def f(x):
        return xp_keras.unwrap(scan(lambda c, row: (c, while_loop(lambda n: n < 2, lambda n: n + 1, 0) * row), 0, x)[1])

    assert_same(xp_keras.jit(f)(compiling_xp.asarray(X[0])), 2 * X[0])


@each_exporter
def test_a_model_of_no_steps_keeps_its_shapes(exporter):
    def inner(c, row):
        return c, scan(lambda n, each: (n, each * while_loop(lambda n: n < 2, lambda n: n + 1, 0)), 0, row)[1]

    def f(x):
        return scan(lambda c, _: (x, None), x, x[:0])[0], scan(inner, 0, x)[1]

    model = exported(exporter, f, X, dynamic_batch=True)
    for rows in (X, X[:0]):
        for got, want in zip(model(rows), (rows, 2 * rows), strict=True):
            assert_same(got, want)
