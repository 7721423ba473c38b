"""A compiler that fuses, repeats or reorders steps still gives the plain call's answer."""

import importlib

import numpy as np
import pytest

import xp_keras
from tests.support import BACKENDS
from tests.support.compare import host
from tests.support.compilers import own_compiler
from xp_keras import cond, grad, jit, scan

needs_torch = pytest.mark.skipif("torch" not in BACKENDS, reason="torch is not selected")
#: Vectorised and scalar code round some of their cosines differently.
ANGLES = np.float32([[-0.6232744455, 0.0413259789], *np.random.default_rng(0).normal(size=(20, 2)), [0.3, -0.3]])


def slopes_of_greatest_cosine(x):
    hits = abs(x) == abs(x).min()
    return -np.sin(x) * hits / hits.sum()


def greatest_cosine(x):
    xp = xp_keras.get_namespace(x)
    return xp.max(xp.cos(xp.flip(x)))


def greatest_cosine_by_index(x):
    xp = xp_keras.get_namespace(x)
    return xp.segment_max(xp.cos(xp.flip(x)), xp.zeros(2, dtype=xp.int32), num_segments=1)[0]


@pytest.mark.deep("torch")
def test_the_gradient_of_an_extreme_finds_its_elements(xp):
    def by_method(x):
        xp = xp_keras.get_namespace(x)
        return xp.cos(xp.flip(x)).max()

    def slopes(x):
        found = [grad(f)(x) for f in (greatest_cosine, greatest_cosine_by_index, by_method)]
        return [*found, cond(x[0] < 9, lambda: grad(greatest_cosine)(x), lambda: x)]

    compiled = jit(slopes)
    for x in ANGLES:
        for got in compiled(xp.asarray(x)):
            np.testing.assert_allclose(host(got), slopes_of_greatest_cosine(x), rtol=1e-5)


@needs_torch
@pytest.mark.deep
def test_an_extreme_is_among_its_elements_under_torch_compile():
    import torch

    import xp_keras.torch as xp

    def results(x):
        cosines = xp.cos(xp.flip(x))
        slopes = [torch.func.grad(f)(x) for f in (greatest_cosine, greatest_cosine_by_index)]
        return slopes, xp.any(cosines == xp.max(cosines))

    compiled, differentiable = (torch.compile(f, fullgraph=True) for f in (results, greatest_cosine))
    for x in ANGLES:
        slopes, is_found = compiled(torch.tensor(x))
        watched = torch.tensor(x, requires_grad=True)
        assert is_found
        for got in (*slopes, *torch.autograd.grad(differentiable(watched), watched)):
            np.testing.assert_allclose(host(got), slopes_of_greatest_cosine(x), rtol=1e-5)


@needs_torch
@pytest.mark.deep
def test_a_gradient_is_read_only_after_it_was_scattered_under_torch_compile():
    import torch

    import xp_keras.torch as xp

    places, knots = torch.tensor([0.5, 1.5]), torch.tensor([0.0, 1, 2])
    slopes = torch.func.vmap(torch.func.grad(lambda values: xp.sum(xp.interp(places, knots, values) ** 2)))
    got = torch.compile(slopes, fullgraph=True)(torch.tensor([[1.0, 2, 3], [10, 20, 30]]))
    assert got.tolist() == [[1.5, 4, 2.5], [15, 40, 25]]


@needs_torch
@pytest.mark.deep
def test_a_conversion_to_half_precision_rounds_under_torch_compile():
    import torch

    import xp_keras.torch as xp

    def losses(x):
        return [x - xp.astype(xp.astype(x, half), x.dtype) for half in (xp.float16, xp.bfloat16)]

    got = torch.compile(losses, fullgraph=True)(torch.tensor([2049.0, 70000]))
    assert [each.tolist() for each in got] == [[1, -np.inf], [1, -144]]


@needs_torch
@pytest.mark.parametrize("name", ["barrier", "gradient_barrier"])
def test_a_barrier_is_an_identity_to_every_transformation(name):
    import torch

    from xp_keras._backends.torch import barriers

    def cubes(x):
        return (getattr(barriers, name)(x.flip(0)) ** 3).sum()

    x, func = torch.tensor([1.0, 2.0], dtype=torch.float64), torch.func
    assert func.vmap(func.grad(cubes), in_dims=1)(torch.stack([x, -x], 1)).tolist() == [[3, 12], [3, 12]]
    for outer in (func.jacrev, func.jacfwd):
        for inner in (func.jacrev, func.jacfwd):
            assert outer(inner(cubes))(x).tolist() == [[6, 0], [0, 12]]
    assert torch.autograd.gradgradcheck(cubes, x.requires_grad_(), check_fwd_over_rev=True)


@needs_torch
def test_a_barrier_keeps_the_layout():
    import torch

    import xp_keras.torch as xp

    halved = torch.compile(lambda x: xp.astype(x.T, xp.float16).T.view(-1), backend="aot_eager", fullgraph=True)
    assert halved(torch.arange(6.0).reshape(2, 3)).tolist() == [0, 1, 2, 3, 4, 5]


@needs_torch
def test_a_graph_that_torch_compiles_has_barriers():
    import torch

    steps = []

    def backend(module, examples):
        steps.extend(str(node.target) for node in module.graph.nodes)
        return module

    torch.compile(greatest_cosine, backend=backend, fullgraph=True)(torch.ones(2))
    assert "xp_keras.barrier.default" in steps


@needs_torch
@pytest.mark.parametrize("strict", [False, True])
def test_a_program_that_torch_exports_has_no_barrier(strict):
    import torch

    class Model(torch.nn.Module):
        def forward(self, x):
            return greatest_cosine_by_index(x) + greatest_cosine(x)

    program = torch.export.export(Model(), (torch.ones(2),), strict=strict)
    steps = [str(node.target) for node in program.graph.nodes]
    assert "aten.amax.default" in steps
    assert not [step for step in steps if "xp_keras" in step]


@pytest.mark.parametrize("backend", [name for name in ("jax", "tensorflow") if name in BACKENDS])
def test_a_write_does_not_read_what_it_has_written(backend):
    xp = importlib.import_module(f"xp_keras.{backend}")

    def rows_of(v):
        return xp.reshape(xp.cumulative_sum(v), (2, 3))

    def turned(p):
        return xp.take(p, xp.asarray([2, 0, 1])) * 3

    writes = [
        (lambda p: xp.at(p)[:, 0].add(turned(p)[:2]), [[16, 3, 5], [9, 8, 9]]),
        (lambda p: xp.at(p)[0].set(turned(p)), [[15, 3, 9], [6, 8, 9]]),
        (lambda p: xp.at(p)[[0]].add(turned(p)), [[16, 6, 14], [6, 8, 9]]),
        (lambda p: xp.at(p)[[0]].max(turned(p)), [[15, 3, 9], [6, 8, 9]]),
    ]
    v = xp.asarray([1, 2, 2, 1, 2, 1], dtype=xp.float32)
    for write, want in writes:
        assert host(own_compiler(backend)(lambda v, write=write: write(rows_of(v)))(v)).tolist() == want
    if backend == "jax":
        assert jit(lambda v: (p := rows_of(v)).at[0].set(turned(p)))(v).tolist() == [[15, 3, 9], [6, 8, 9]]


@pytest.mark.skipif("tensorflow" not in BACKENDS, reason="TensorFlow is not selected")
def test_xla_compiles_a_second_derivative_through_a_branch_in_a_loop():
    import xp_keras.tensorflow as xp

    def loss(x):
        def step(carry, _):
            return cond(carry[0, 0] > 0, lambda: carry.T * carry.T, lambda: carry), None

        return scan(step, x, None, length=2)[0].sum()

    # The loss is the sum of the fourth powers.
    got = jit(grad(lambda x: grad(loss)(x).sum()))(xp.asarray([[1.0, 2.0], [3.0, 4.0]]))
    assert got.tolist() == [[12, 48], [108, 192]]
