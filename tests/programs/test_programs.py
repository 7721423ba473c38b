"""A sample of random programs in every mode, and proof that a fault in one would be noticed."""

import os
from collections import Counter

import numpy as np
import pytest

from tests.programs import recipes
from tests.programs.generate import Dialect, generate
from tests.programs.judge import NUMPY
from tests.programs.modes import MODES, Mode
from tests.programs.shrink import shrink
from tests.programs.trial import Trials
from tests.support import BACKENDS, DEPTH, EXPORTERS

#: How many programs each mode runs as a quick sample, and at the depth of the nox session `deep`.
COUNTS = {
    **dict.fromkeys(["openvino.eager", "openvino.jit", "onnx.saved", "onnx.open_axes"], (40, 1000)),
    **dict.fromkeys(["openvino.saved", "openvino.open_axes"], (20, 1000)),
    **dict.fromkeys(["tensorflow.eager", "tensorflow.jit", "jax.eager", "jax.jit", "torch.eager"], (15, 200)),
    "torch.jit": (3, 200),
}


@pytest.mark.parametrize("name", [name for name in MODES if name.split(".")[0] in (*BACKENDS, *EXPORTERS)])
def test_random_programs_match_numpy(name):
    mode = MODES[name]
    with Trials(mode) as attempt:
        for seed in range(COUNTS[name][DEPTH > 1]):
            program = generate(seed, mode.dialect)
            if failure := attempt(program):
                program, failure = shrink(program, failure, attempt)
                pytest.fail(f"Seed {seed}, {failure.kind}:\n{program}{failure.details}", pytrace=False)


def _with_abs(faulty_abs, program_function):
    """Run on NumPy itself, with `faulty_abs` in place of the builtin."""
    program_function.__globals__.update(xp=NUMPY, abs=faulty_abs)
    return lambda inputs: [np.asarray(x) for x in program_function(*[x.copy() for x in inputs])]


def _a_little_wrong(xp, function, example):
    return _with_abs(lambda x: np.abs(x) * x.dtype.type(1.001), function)


def _crashing(xp, function, example):
    return _with_abs(lambda x: os._exit(1), function)


@pytest.mark.parametrize(("prepare", "kind"), [(_a_little_wrong, "wrong"), (_crashing, "crash")])
def test_a_planted_fault_is_found_and_shrunk(prepare, kind):
    programs = (generate(seed, Dialect()) for seed in range(500))
    plain = (each for each in programs if "abs(" in each.source() and all(step.target for step in each.steps))
    with Trials(Mode("numpy", Dialect(), prepare)) as attempt:
        program, failure = next((program, failure) for program in plain if (failure := attempt(program)))
        program, failure = shrink(program, failure, attempt)
    assert failure.kind == kind
    assert len(program.steps) == 1
    assert "abs(" in program.source()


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
