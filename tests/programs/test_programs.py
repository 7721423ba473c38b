"""A sample of random programs in every mode, and proof that a fault in one would be noticed."""

import functools
import os
import queue
import types
from collections import Counter

import numpy as np
import pytest

import xp_keras
from tests.programs import closures, recipes
from tests.programs.blocks import Block, Cond, Grad, Scan, Vmap, While
from tests.programs.containers import LAYOUTS
from tests.programs.generate import Dialect, generate
from tests.programs.modes import MODES, Mode
from tests.programs.shrink import shrink
from tests.programs.trial import Trials, failure_of
from tests.support import BACKENDS, DEPTH, EXPORTERS
from tests.support.releases import is_before

#: How many programs each mode runs as a quick sample, and at the depth of the nox session `deep`.
COUNTS = {
    "numpy.eager": (15, 1000),
    **dict.fromkeys(["openvino.eager", "openvino.jit", "onnx.saved", "onnx.open_axes"], (8, 1000)),
    **dict.fromkeys(["openvino.saved", "openvino.open_axes"], (6, 1000)),
    **dict.fromkeys(["tensorflow.eager", "torch.eager"], (8, 200)),
    **dict.fromkeys(["tensorflow.jit", "jax.eager", "jax.jit"], (1, 200)),
    "torch.jit": (1, 200),
    **dict.fromkeys(["mlx.eager", "mlx.unfused"], (6, 500)),
    "mlx.jit": (1, 50),
}
#: The same for programs with loops, branches, maps and gradients, which take longer to make and to compile.
COUNTS_WITH_BLOCKS = {
    "numpy.eager": (20, 1000),
    **dict.fromkeys(["openvino.eager", "openvino.jit"], (2, 300)),
    **dict.fromkeys(["openvino.saved", "openvino.open_axes"], (1, 300)),
    **dict.fromkeys(["onnx.saved", "onnx.open_axes"], (2, 300)),
    **dict.fromkeys(["tensorflow.eager", "tensorflow.jit", "jax.eager", "jax.jit", "torch.eager"], (1, 100)),
    "torch.jit": (1, 30),
    **dict.fromkeys(["mlx.eager", "mlx.unfused"], (2, 100)),
    "mlx.jit": (1, 10),
}
_MOST_REPORTS = 5
_EAGER = MODES["numpy.eager"]


@pytest.fixture(scope="module")
def trials():
    """The tests share a process, which takes seconds to start."""
    with Trials() as shared:
        yield shared


@pytest.mark.parametrize("has_blocks", [False, True], ids=["plain", "blocks"])
@pytest.mark.parametrize("name", [name for name in MODES if name.split(".")[0] in (*BACKENDS, *EXPORTERS)])
def test_random_programs_match_numpy(name, has_blocks, trials):
    if name == "torch.jit" and is_before("torch", "2.12"):
        pytest.skip("jit does not compile on this release")
    attempt, reports = functools.partial(trials, MODES[name]), []
    for seed in range((COUNTS_WITH_BLOCKS if has_blocks else COUNTS)[name][DEPTH > 1]):
        program = generate(seed, MODES[name].dialect, has_blocks=has_blocks)
        if failure := attempt(program):
            program, failure = shrink(program, failure, attempt)
            reports.append(f"Seed {seed}{' with --blocks' * has_blocks}, {failure.kind}:\n{program}{failure.details}")
        if len(reports) == _MOST_REPORTS:
            break
    if reports:
        pytest.fail("\n\n".join(reports), pytrace=False)


def _with_abs(faulty_abs, program, function):
    """Run on NumPy, with `faulty_abs` in place of the builtin."""
    function.__globals__.update(abs=faulty_abs)
    return _EAGER.prepare(xp_keras.numpy, program, function)


def _a_little_wrong(xp, program, function):
    return _with_abs(lambda x: np.abs(x) * x.dtype.type(1.001), program, function)


def _crashing(xp, program, function):
    return _with_abs(lambda x: os._exit(1), program, function)


@pytest.mark.parametrize(
    ("prepare", "kind"), [(_a_little_wrong, "wrong"), pytest.param(_crashing, "crash", marks=pytest.mark.deep)]
)
def test_a_planted_fault_is_found_and_shrunk(prepare, kind, trials):
    programs = (generate(seed, _EAGER.dialect) for seed in range(500))
    plain = (each for each in programs if "abs(" in each.source() and len(each.steps) < 7)
    attempt = functools.partial(trials, _EAGER._replace(prepare=prepare))
    program, failure = next((program, failure) for program in plain if (failure := attempt(program)))
    program, failure = shrink(program, failure, attempt)
    assert failure.kind == kind
    assert len(program.steps) == 1
    assert "abs(" in program.source()


def _scan_that_ignores_reverse(f, init, xs=None, length=None, reverse=False):
    return xp_keras.scan(f, init, xs, length)


def _while_loop_with_a_step_more(cond_fun, body_fun, init):
    return body_fun(xp_keras.while_loop(cond_fun, body_fun, init))


def _cond_that_is_always_true(pred, *others):
    return xp_keras.cond(True, *others)


def _vmap_that_ignores_out_axes(f, in_axes, out_axes):
    return xp_keras.vmap(f, in_axes)


def _grad_a_little_too_large(f, has_aux=False):
    return xp_keras.grad(f, has_aux=True) if has_aux else xp_keras.grad(lambda point: f(point) * 1.002)


FAULTS = {
    "scan": _scan_that_ignores_reverse,
    "while_loop": _while_loop_with_a_step_more,
    "cond": _cond_that_is_always_true,
    "vmap": _vmap_that_ignores_out_axes,
    "grad": _grad_a_little_too_large,
}


def _with_faulty(name, xp, program, function):
    transformations = {each: getattr(xp_keras, each) for each in xp_keras.__all__}
    function.__globals__["xp_keras"] = types.SimpleNamespace(**transformations | {name: FAULTS[name]})
    return _EAGER.prepare(xp, program, function)


@functools.cache
def _with_blocks(seed):
    return generate(seed, _EAGER.dialect, has_blocks=True)


def _nested_steps(steps, enclosing=()):
    for step in steps:
        yield step, enclosing
        for body in step.bodies if isinstance(step, Block) else ():
            yield from _nested_steps(body.steps, (*enclosing, type(step)))


@pytest.mark.parametrize("name", FAULTS)
def test_a_planted_fault_in_a_transformation_is_found_and_shrunk(name):
    mode = _EAGER._replace(prepare=functools.partial(_with_faulty, name))
    attempt = functools.partial(failure_of, mode)
    programs = (each for each in map(_with_blocks, range(200)) if f"xp_keras.{name}(" in each.source())
    program, failure = next((program, failure) for program in programs if (failure := attempt(program)))
    program, failure = shrink(program, failure, attempt)
    assert failure.kind == "wrong"
    assert f"xp_keras.{name}(" in program.source()
    assert len(list(_nested_steps(program.steps))) <= 5


def _with_a_frozen_closure(xp, program, function):
    frozen = types.FunctionType(function.__code__, function.__globals__ | {"calls": queue.SimpleQueue()})
    return _EAGER.prepare(xp, program, frozen)


def _wrapping_indices(xp, program, function):
    wrapping = types.SimpleNamespace(
        **{name: getattr(xp, name) for name in dir(xp)} | {"take": functools.partial(xp.take, mode="wrap")}
    )
    function.__globals__.update(xp=wrapping)
    return _EAGER.prepare(xp, program, function)


@pytest.mark.parametrize(
    ("prepare", "is_eager", "words", "kind"),
    [
        (_with_a_frozen_closure, False, "held_", "wrong"),
        (_wrapping_indices, True, "places, axis", "unchecked"),
        (_EAGER.prepare, False, "", "AssertionError"),
    ],
    ids=["frozen closure", "unchecked index", "traced for each call"],
)
def test_a_planted_fault_between_calls_is_found(prepare, is_eager, words, kind):
    mode = Mode("numpy", Dialect(is_eager=is_eager, has_writes=False), prepare)
    programs = (each for each in (generate(seed, mode.dialect) for seed in range(300)) if words in each.source())
    assert next(failure for program in programs if (failure := failure_of(mode, program))).kind == kind


def test_compiled_programs_have_several_inputs_in_every_container_and_closure():
    programs = [generate(seed, Dialect()) for seed in range(120)]
    assert all(len({run["x0"].tobytes() for run in each.runs}) > 1 for each in programs if each.runs[0]["x0"].size > 20)
    assert {each.layout for each in programs} == set(LAYOUTS)
    assert {way for each in programs for way in each.held.values()} >= set(closures.READS) - {"number"}


def test_blocks_are_varied():
    found = [pair for seed in range(40) for pair in _nested_steps(_with_blocks(seed).steps)]
    blocks = [step for step, _ in found if isinstance(step, Block)]
    nestings = {(enclosing[-1], type(step)) for step, enclosing in found if enclosing and isinstance(step, Block)}
    assert {outer for outer, _ in nestings} == {inner for _, inner in nestings} == {Scan, While, Cond, Vmap, Grad}
    assert {block.layout for block in blocks} == set(LAYOUTS)
    assert len({(each.reverse, not each.numbers) for each in blocks if isinstance(each, Scan)}) == 4
    assert {type(each) for each in blocks if any("float" in number.dtype for number in each.numbers)} == {
        Scan,
        While,
        Cond,
    }
    assert any(each.limit == 0 for each in blocks if isinstance(each, While))
    assert any(step.template == "xp.copy({0}[:0])" for step, _ in found if not isinstance(step, Block))
    assert sum(len(block.operands) > len(block.arguments) + 1 for block in blocks) > len(blocks) / 2


def test_programs_are_varied():
    programs = [generate(seed, Dialect(is_eager=True)) for seed in range(100)]
    inputs = [x for program in programs for x in program.runs[0].values()]
    assert {x.ndim for x in inputs} == set(range(6))
    assert {x.dtype.name for x in inputs} == set(Dialect().dtypes)
    assert any(x.size == 0 for x in inputs)
    assert any(np.isnan(x).any() and np.isinf(x).any() for x in inputs)
    assert {len(program.steps) for program in programs} == set(range(5, 21))
    steps = [step for program in programs for step in program.steps]
    assert Counter(step.target is None for step in steps)[True] > len(steps) / 20
    assert len({step.template for step in steps}) > len(recipes.TRACEABLE)
