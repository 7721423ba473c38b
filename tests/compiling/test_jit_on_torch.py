"""`jit` on torch keeps autograd, modules and writes as the plain call has them."""

import contextlib
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

import numpy as np
import pytest

import xp_keras
from tests.support import BACKENDS
from tests.support.releases import is_before
from xp_keras import TracingError, UnsupportedError, jit, scan

if "torch" not in BACKENDS:
    pytest.skip("it is about torch", allow_module_level=True)

import torch

xp = xp_keras.torch


def _trained(transform):
    torch.manual_seed(0)
    model = torch.nn.Sequential(torch.nn.Linear(3, 4), torch.nn.BatchNorm1d(4), torch.nn.Tanh(), torch.nn.Linear(4, 1))
    traces, x, optimizer = Mock(return_value=None), torch.randn(5, 3), torch.optim.SGD(model.parameters(), 0.1)
    loss = transform(lambda x: traces() or xp.mean(model(x) ** 2))
    for _ in range(3):
        optimizer.zero_grad()
        loss(x).backward()
        optimizer.step()
    return model.state_dict(), traces.call_count


def test_a_module_in_a_closure_trains_with_one_graph():
    got, traces = _trained(jit)
    torch.testing.assert_close(got, _trained(lambda f: f)[0])
    assert traces == 1


class _Tripled(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        return x.round()

    @staticmethod
    def backward(ctx, gradient):
        return 3 * gradient


def _without_a_gradient(x):
    with torch.no_grad():
        constant = x * 2
    return x * constant + x.detach() * x


@pytest.mark.usefixtures("without_inductor")
@pytest.mark.parametrize(
    "f",
    [
        _Tripled.apply,
        _without_a_gradient,
        lambda x: x,
        lambda x: x[1:].exp(),
        xp_keras.grad(lambda x: xp.sum(xp.tanh(x))),
        lambda x: (y := x * 2).register_hook(torch.neg) and y,
    ],
)
def test_autograd_finds_the_plain_calls_gradient(f):
    x = torch.tensor([0.3, 1.7], requires_grad=True)
    got, want = (torch.autograd.grad(each(x * 1).sum(), x) for each in (jit(f), f))
    torch.testing.assert_close(got, want)


@pytest.mark.usefixtures("without_inductor")
def test_a_gradient_that_cannot_be_recorded_is_not_lost():
    w = torch.ones(2, requires_grad=True)
    with pytest.warns(UserWarning, match="runs uncompiled"):
        jit(lambda x: _Tripled.apply(w) * x)(torch.ones(2)).sum().backward()
    assert w.grad.tolist() == [3, 3]
    buffer = torch.zeros(2)
    with pytest.warns(UserWarning, match="runs uncompiled"):
        jit(lambda x: x.copy_(w * 2))(buffer)
    assert torch.autograd.grad(buffer.sum(), w)[0].tolist() == [2, 2]


def test_a_gradient_by_one_result_goes_through_another():
    with pytest.warns(UserWarning, match="one result is computed from another"):
        hidden, loss = jit(lambda x: (y := x * 2, xp.sum(y * 3)))(torch.ones(2, requires_grad=True))
    assert torch.autograd.grad(loss + hidden.sum(), hidden)[0].tolist() == [4, 4]


@pytest.mark.usefixtures("without_inductor")
def test_what_autograd_cannot_do_is_refused():
    x = torch.ones(2, requires_grad=True)
    with pytest.raises(UnsupportedError, match="twice"):
        torch.autograd.grad(jit(xp.sum)(x), x, create_graph=True)
    with pytest.raises(TracingError, match="use a tensor's grad"):
        jit(lambda x: x.grad)(x)


@pytest.mark.usefixtures("without_inductor")
def test_state_in_an_object_is_replaced_with_one_graph():
    class Average:
        def __init__(self):
            self.mean, self.count = torch.zeros(2), torch.zeros(())

        def add(self, x):
            traces()
            self.count += 1
            self.mean = self.mean + (x - self.mean) / self.count

    traces, average = Mock(), Average()
    add = jit(average.add)
    for value in (1.0, 2.0, 6.0):
        add(torch.full((2,), value))
    assert (average.mean.tolist(), average.count.item(), traces.call_count) == ([3, 3], 3, 1)


@pytest.mark.usefixtures("without_inductor")
def test_modes_and_layouts_get_their_own_graphs():
    compiled, x = jit(lambda x: (x @ x.T).reshape(-1)), torch.ones(2, 3)
    assert [compiled(torch.ones(2, width)[:, :3]).tolist() for width in range(3, 13)] == [[3] * 4] * 10
    with torch.autocast("cpu"):
        assert compiled(x).dtype == torch.bfloat16
    with torch.inference_mode():
        assert compiled(x * 2).tolist() == [12] * 4


@pytest.mark.parametrize(
    "read", [xp.take, lambda x, i: x[..., i], lambda x, i: torch.nn.functional.embedding(i, x[:, None])[:, 0]]
)
@pytest.mark.sampled(one_in=4)
def test_one_bad_index_in_a_million_does_not_end_the_process(read):
    compiled, x, indices = jit(lambda x, i: read(x, i) * 2), torch.ones(5), torch.zeros(10**6, dtype=torch.int64)
    assert compiled(x, indices).sum() == 2e6
    indices[-7] = 5
    with pytest.raises(IndexError):
        compiled(x, indices)


def test_a_bad_label_does_not_end_the_process():
    slopes = jit(xp_keras.grad(torch.nn.functional.cross_entropy))
    logits, labels = torch.zeros(200_000, 2), torch.zeros(200_000, dtype=torch.int64)
    labels[0] = -100
    assert slopes(logits, labels)[:2, 0].tolist() == pytest.approx([0, -0.5 / 199_999])
    labels[-7] = 2
    with pytest.raises(IndexError):
        slopes(logits, labels)


@pytest.mark.usefixtures("without_inductor")
def test_a_tensor_takes_a_slice_by_a_counter():
    def f(x):
        return scan(lambda i, _: (i + 1, x[i : i + 2].sum()), 0, x[:3])[1]

    assert jit(f)(torch.arange(4.0)).tolist() == [1, 3, 5]


def test_an_output_that_the_loss_does_not_use_has_no_part_in_the_gradient():
    w, head = (torch.zeros(2, requires_grad=True) for _ in range(2))
    loss, _, flat = jit(lambda w: (mse := (w**2).mean() + w[0], mse.sqrt() * head, (w[None] + 1).reshape(2)))(w)
    flat += 1
    (loss + flat[1]).backward()
    assert (w.grad.tolist(), head.grad) == ([1, 1], None)


def test_first_calls_from_several_threads():
    compiled = jit(lambda x: xp.sum(x * 2))
    with ThreadPoolExecutor(3) as pool:
        assert [each.item() for each in pool.map(compiled, [torch.ones(2)] * 3)] == [4] * 3


@pytest.mark.usefixtures("without_inductor")
def test_what_no_graph_can_repeat_runs_uncompiled():
    rate = torch.tensor(2.0)
    for f in (
        lambda x: x + torch.rand(2, generator=torch.Generator().manual_seed(0)),
        lambda x: x + torch.rand(2, generator=torch.manual_seed(1) and None),
        lambda x: x * float(rate),
    ):
        compiled, x = jit(f), torch.ones(2)
        with pytest.warns(UserWarning, match="runs uncompiled"):
            compiled(x)
        rate.add_(1)
        assert compiled(x).tolist() == f(x).tolist()


@pytest.mark.usefixtures("without_inductor")
def test_a_distribution_validates_its_arguments():
    compiled = jit(lambda scale: torch.distributions.Normal(0 * scale, scale, validate_args=True).entropy())
    assert compiled(torch.ones(())).item() == pytest.approx(1.4189385)
    with pytest.raises(ValueError, match="scale"):
        compiled(-torch.ones(()))


@pytest.mark.deep
def test_a_numpy_table_and_a_solve_in_a_loop():
    table = np.float32([[2, 0], [0, 4]])
    compiled = jit(lambda x: scan(lambda c, _: (xp.linalg.solve(xp.asarray(table), c), None), x, length=2)[0])
    assert compiled(torch.ones(2)).tolist() == [1 / 4, 1 / 16]


@pytest.mark.deep
def test_bodies_read_what_was_computed_from_a_transposed_tensor():
    def f(x):
        y = x + 1
        first, empty = x[0, 0, 0], x[:0] + 1
        chosen = xp_keras.cond(first > 0, lambda: y * 2 + empty.sum(), lambda: y - 1 + first * 0)
        looped = xp_keras.while_loop(lambda c: c[0] < 2, lambda c: (c[0] + 1, c[1] + y), (0, x * 2))[1]
        return torch.stack([chosen, looped, scan(lambda c, _: (c + y, None), x * 3, length=2)[0]])

    x = torch.arange(1.0, 577).reshape(32, 2, 9).permute(2, 0, 1)
    compiled = jit(f)
    assert torch.equal(compiled(x), f(x))
    assert torch.equal(compiled(-x), f(-x))


def test_a_users_own_compiler_goes_through_the_transformations():
    squares = xp_keras.grad(lambda pair: xp.sum(pair["x"] ** 2))
    f = jit(xp_keras.vmap(lambda x: squares({"x": x})["x"]))
    compiled = torch.compile(f, fullgraph=not is_before("torch", "2.8"), backend="eager")
    assert compiled(torch.ones(2, 1)).tolist() == [[2], [2]]
    loop = torch.compile(lambda x: scan(lambda c, row: (c + row, None), x[0], x)[0], backend="eager")
    assert loop(torch.ones(3)).item() == 4


@pytest.mark.parametrize(
    "step",
    [
        lambda x: xp_keras.while_loop(lambda c: xp.sum(c) < 100, lambda c: c * 2, x),
        lambda x: xp.lfilter([1.0, 0.5], [1.0, -0.5], x),
    ],
    ids=["while_loop", "lfilter"],
)
def test_loops_run_where_a_users_own_compiler_has_given_up_on_the_caller(step):
    def twice(x):
        for _ in range(2):
            torch._dynamo.graph_break()
            x = step(x)
        return x

    torch.compiler.reset()
    x = torch.linspace(0, 1, 40, requires_grad=True)
    torch.testing.assert_close(torch.compile(twice, backend="eager")(x), twice(x))


def _cubes_in_two_graphs(x):
    squares = x * x
    torch._dynamo.graph_break()
    return squares * x


@pytest.mark.parametrize(
    ("f", "slopes"),
    [
        (_cubes_in_two_graphs, [0, 12]),
        (lambda x: xp.apply_where(x > 0, x, xp.log, fill_value=0), [0, 0.5]),
        (lambda x: scan(lambda c, row: (c * row, c * row), x[1], x)[1], [6, 0]),
    ],
    ids=["break", "apply_where", "scan"],
)
@pytest.mark.parametrize("derivative", [xp_keras.grad, xp_keras.jacfwd])
def test_a_derivative_passes_a_break_in_the_graph_of_a_users_own_compiler(derivative, f, slopes):
    torch.compiler.reset()
    compiled = torch.compile(derivative(lambda x: xp.sum(f(x))), backend="aot_eager")
    assert compiled(torch.tensor([0.0, 2])).tolist() == slopes


@pytest.mark.filterwarnings("ignore:.*runs uncompiled")
def test_an_lstm_trains():
    model, x = torch.nn.LSTM(3, 4), torch.ones(5, 2, 3)
    got, want = (torch.autograd.grad(f(x)[0].sum(), [*model.parameters()]) for f in (jit(model), model))
    torch.testing.assert_close(got, want)


@pytest.mark.usefixtures("without_inductor")
def test_a_step_that_failed_is_not_in_the_body():
    def step(total, row):
        with contextlib.suppress(IndexError):
            total = total + row[7]
        return total + row[0], None

    assert jit(lambda x: scan(step, x[0, 0], x)[0])(torch.ones(2, 2)) == 3


def test_an_old_release_does_not_compile(monkeypatch):
    monkeypatch.setattr("xp_keras._backends.torch.compiling._CAN_COMPILE", False)
    with pytest.warns(UserWarning, match="runs uncompiled.*Upgrade torch"):
        assert jit(lambda x: x * x.item())(torch.tensor(3.0)) == 9


@pytest.mark.deep
def test_a_view_finds_the_layout_that_was_recorded():
    def f(x):
        y = xp.wrapped.delete(~xp.wrapped.swapaxes(x, 0, 1), 0, axis=-2)
        y[-2::-2] -= 3
        return xp_keras.unwrap(y)

    x = xp_keras.wrap(torch.arange(40).reshape(4, 5, 2))
    torch.testing.assert_close(jit(f)(x), f(x))


def test_a_result_that_went_to_out_can_be_reshaped():
    def f(x):
        total = torch.add(x, 1, out=torch.empty(2, 3))
        _, places = torch.max(x, 0, out=(torch.empty(3), torch.empty(3, dtype=torch.int64)))
        return total.reshape(-1) * 2, places.reshape(3, 1)

    torch.testing.assert_close(jit(f)(torch.eye(2, 3)), f(torch.eye(2, 3)))


@pytest.mark.parametrize("step", [xp.max, xp.sort, lambda x: xp.take(x, xp.asarray([1, 2, 1]))])
def test_forward_mode_within_a_users_own_compiler_keeps_its_tangents(step):
    def tangent(x):
        return torch.func.jvp(lambda x: step(x) + x, (x,), (10**x,))[1]

    torch.compiler.reset()
    x = torch.tensor([1.0, 2, 3])
    torch.testing.assert_close(torch.compile(tangent, backend="aot_eager")(x), tangent(x))


def test_masks_that_come_of_constants_are_compared():
    def f(x):
        low, high = xp.arange(4) < 1, xp.arange(4) < 3
        return xp.where(low != high, x, 0) + xp.where(low == high, 2 * x, 0)

    assert jit(f)(torch.ones(4)).tolist() == [2, 1, 1, 2]
    assert jit(lambda x: x * (xp.arange(3) < 1).eq(False))(torch.ones(3)).tolist() == [0, 1, 1]


@pytest.mark.filterwarnings("ignore:.*runs uncompiled")
@pytest.mark.parametrize("jacfwd", [xp_keras.jacfwd, torch.func.jacfwd], ids=["ours", "its own"])
def test_nested_jacobians_of_a_product_with_a_number_have_values(jacfwd):
    curvature = jacfwd(jacfwd(lambda x: torch.sum(2 * x**3)))
    assert jit(lambda x: curvature(x) @ x)(torch.arange(3.0)).tolist() == [0, 12, 48]


def test_nested_forward_mode_passes_a_barrier():
    torch.compiler.reset()
    curvature = torch.func.jacfwd(torch.func.jacfwd(lambda x: xp.max(x * x)))
    assert torch.compile(curvature, backend="eager")(torch.tensor([1.0, 3])).tolist() == [[0, 0], [0, 2]]


@pytest.mark.parametrize(("compiler", "concat"), [(jit, torch.cat), (torch.compile, xp.concat)])
def test_a_part_of_a_concatenation_is_not_overwritten_while_the_whole_is_read(compiler, concat):
    def changes(x, order):
        y, mask = x[order], x[99 - order] > 4
        return y - concat([x[:1], y])[:-1], mask ^ concat([x[:1] > 4, mask])[:-1]

    # A single vector would be read before it is written.
    x, order = torch.arange(100.0) * 7 % 11, torch.arange(100)
    torch.testing.assert_close(compiler(changes)(x, order), changes(x, order))


@pytest.mark.deep
@pytest.mark.parametrize("compiler", [jit, torch.compile])
def test_pivots_that_form_a_cycle_are_undone(compiler):
    lu, pivots = torch.eye(3).repeat(2, 1, 1), torch.full((2, 3), 2)
    solve = compiler(lambda lu, pivots, b: xp.linalg.lu_solve((lu, pivots), b, 1))
    assert solve(lu, pivots, torch.tensor([1.0, 2, 3])).tolist() == [[2, 3, 1]] * 2
