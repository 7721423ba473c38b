"""What NumPy makes of a program, and how much of that a backend must reproduce.

Beside the true run go several noisy ones, in which each step errs by more than a correct backend would. Their spread
is each element's tolerance. A step whose outcome the noise changes, as in `floor(exp(log(2)))`, has no right answer.
"""

import functools
import types
import warnings
from typing import NamedTuple

import numpy as np
import scipy.special

from tests.programs.program import Kind
from tests.support import oracles

#: The size of the noise, in roundings.
_NOISE = 16
#: Opposite runs share their random numbers, so that one of the two crosses a threshold that is near.
_WORLDS = [(seed, sign) for seed in range(3) for sign in (1, -1)]
#: Beyond this range, the order of a step's own operations decides whether it overflows.
_LARGEST = 1e15
_MOST_ELEMENTS = 60_000


def _floor_divide(x1, x2):
    """The standard prefers the plain quotient where an operand is infinite."""
    result = np.floor_divide(x1, x2)
    return np.where(np.isinf(x1) | np.isinf(x2), np.divide(x1, x2), result) if result.dtype.kind == "f" else result


NUMPY = types.SimpleNamespace(**vars(oracles.NUMPY) | {"special": scipy.special, "floor_divide": _floor_divide})
NUMPY.linalg = np.linalg


class Undecided(Exception):
    """NumPy rejects the step, or correct backends could disagree about it."""


class Expectation(NamedTuple):
    values: np.ndarray
    tolerance: np.ndarray | float

    def complaint(self, got):
        """Return what is wrong with `got`, or None."""
        want = self.values
        if (got.shape, got.dtype) != (want.shape, want.dtype):
            return f"got {got.dtype} of shape {got.shape}, not {want.dtype} of shape {want.shape}"
        wrong = got != want
        if want.dtype.kind == "f":
            with np.errstate(all="ignore"):
                wrong = wrong & ~(abs(got - want) <= self.tolerance) & ~(np.isnan(got) & np.isnan(want))
        if not wrong.any():
            return None
        return f"at {np.argwhere(wrong)[:4].tolist()} got {got[wrong][:4]}, not {want[wrong][:4]}"


@functools.lru_cache(maxsize=1024)
def _compiled(template, count, is_write):
    return compile(template.format(*[f"_{place}" for place in range(count)]), "<step>", "exec" if is_write else "eval")


def _is_short(x):
    """Whether sums and products of these numbers are exact."""
    return x.dtype.kind != "f" or bool(np.all((x * 16 == np.round(x * 16)) & (abs(x) < 512) | ~np.isfinite(x)))


_RANDOM = np.random.default_rng(0).uniform(-1, 1, 2 * _MOST_ELEMENTS)
_RANDOM = (_RANDOM + np.sign(_RANDOM)) / 2


def _noisy(x, size, place):
    """Scale each element by about 1 + `size` roundings, and give zeros and NaNs any sign."""
    if x.dtype.kind != "f" or x.size > _MOST_ELEMENTS:
        return x
    start = hash(place[:-1]) % _MOST_ELEMENTS
    noise = _RANDOM[start : start + x.size].reshape(x.shape) * place[-1]
    scaled = (x * (1 + noise * (size * float(np.finfo(x.dtype).eps)))).astype(x.dtype)
    return np.where((x == 0) | np.isnan(x), np.copysign(x, noise.astype(x.dtype)), scaled)


def _coarse(x):
    """Round away the last bits, so that numbers which another backend may compute as equal are equal."""
    if x.dtype.kind != "f":
        return x
    fraction, exponent = np.frexp(x)
    step = 16 * _NOISE * np.finfo(x.dtype).eps
    return np.asarray(np.ldexp(np.round(fraction / step) * step, exponent))


def _execute(step, operands):
    """Return the new value, or the operand that was written to."""
    scope = {f"_{place}": x for place, x in enumerate(operands)}
    result = eval(_compiled(step.template, len(operands), step.target is None), {"xp": NUMPY}, scope)
    if step.target is None:
        return operands[0]
    result = np.asarray(result)
    # A read-only view is an independent array of ours, and every new array is in C order.
    is_view = result.flags.writeable and any(np.may_share_memory(result, x) for x in operands)
    return result if is_view else np.array(result, order="C")


class Judge:
    """One run of a program, step by step."""

    def __init__(self, inputs):
        self.values = {name: x.copy() for name, x in inputs.items()}
        self._worlds = [{name: x.copy() for name, x in inputs.items()} for _ in _WORLDS]
        self._count = 0

    def take(self, step):
        """Run a step or raise Undecided, and return a function that takes it back."""
        states, name = [self.values, *self._worlds], step.target or step.operands[0]
        before = [None if step.target else state[name].copy() for state in states]

        def undo():
            for state, old in zip(states, before, strict=True):
                if old is None:
                    state.pop(name, None)
                else:
                    state[name][...] = old

        try:
            with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
                self._run_everywhere(step, name)
                self._check_agreement(name)
        except (Undecided, ValueError, IndexError, TypeError, OverflowError, ZeroDivisionError) as cause:
            undo()
            raise Undecided(str(step)) from cause
        self._count += 1
        return undo

    def _run_everywhere(self, step, name):
        operands = [self.values[each] for each in step.operands]
        are_short = step.kind is Kind.COMPUTES and all(map(_is_short, operands))
        result = self.values[name] = _execute(step, operands)
        if result.size > _MOST_ELEMENTS or result.ndim > 5:
            raise Undecided
        is_comparison = step.kind is Kind.DECIDES and result.dtype.kind != "f" and step.target
        if is_comparison and not np.array_equal(result, _execute(step, list(map(_coarse, operands)))):
            raise Undecided
        is_exact = step.kind in (Kind.MOVES, Kind.DECIDES) or (are_short and _is_short(result))
        size = 0 if is_exact else _NOISE
        if any(sign in step.template for sign in ("@", "einsum", "dot")):
            # A product's kernel may add its terms one by one, and then its error grows with their number.
            size *= max(1, *[x.shape[-1] // 1024 for x in operands if x.ndim], 1)
        for world, (seed, sign) in zip(self._worlds, _WORLDS, strict=True):
            operands = [world[each] for each in step.operands]
            if size:
                first = 0 if step.target else 1
                operands[first:] = [
                    _noisy(x, size, (seed, self._count, slot, sign)) for slot, x in enumerate(operands[first:], 1)
                ]
            result = world[name] = _execute(step, operands)
            if step.kind is not Kind.MOVES:
                result[...] = _noisy(result, size, (seed, self._count, 0, sign))

    def _check_agreement(self, name):
        true = self.values[name]
        if true.dtype.kind == "f":
            sizes = abs(true[np.isfinite(true) & (true != 0)])
            if sizes.size and not 1 / _LARGEST < sizes.min() <= sizes.max() < _LARGEST:
                raise Undecided
        loose = Expectation(true, np.nan_to_num(abs(true), posinf=0) * 1e-3 + 1e-3 if true.dtype.kind == "f" else 0)
        if any(loose.complaint(world[name]) for world in self._worlds):
            raise Undecided

    def expectation(self, name):
        true = self.values[name]
        if true.dtype.kind != "f":
            return Expectation(true, 0)
        with np.errstate(all="ignore"):
            spread = np.max([abs(world[name] - true) for world in self._worlds], axis=0)
            # Among many elements, the noise now and then cancels in every run.
            least = _NOISE * np.finfo(true.dtype).eps * abs(true)
            return Expectation(true, np.nan_to_num(4 * spread + least, posinf=0))


def expectations(program, run):
    """Return what each result, and each input afterwards, must hold in one run. Raises Undecided."""
    judge = Judge(run)
    for step in program.steps:
        judge.take(step)
    return [(name, judge.expectation(name)) for name in (*program.results, *run)]
