"""What NumPy makes of a program, and how much of that a backend must reproduce.

Beside the true run go several noisy ones, in which each step errs by more than a correct backend would. Their spread
is each element's tolerance. A step whose outcome the noise changes, as in `floor(exp(log(2)))`, has no right answer.
"""

import copy
import functools
import warnings
from typing import NamedTuple

import numpy as np

from tests.programs.blocks import Block
from tests.programs.containers import is_native
from tests.programs.judge_blocks import targets_of
from tests.programs.program import PLACES, BadIndex, Kind, Undecided
from tests.programs.reference import IN_FLOAT64, NUMPY, TOP_LEVEL, with_means_scaled

#: The size of the noise, in roundings.
_NOISE = 16
#: Opposite runs share their random numbers, so that one of the two crosses a threshold that is near.
_WORLDS = [(seed, sign) for seed in range(3) for sign in (1, -1)]
#: Beyond this range, the order of a step's own operations decides whether it overflows.
_LARGEST = 1e15
_MOST_ELEMENTS = 60_000
#: How many steps one block may run, where one with its noisy runs counts as 20.
_MOST_WORK = 12_000
#: Within a gradient, how far each step must be from a kink, how curved it may be, and how large its numbers.
_MARGIN, _MOST_CURVATURE, _LARGEST_DIFFERENTIATED = 1e-4, 100, 300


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


def _noise(x, place):
    """Return a number between 1/2 and 1 in size for each element. The last entry of `place` gives all their signs."""
    start = hash(place[:-1]) % _MOST_ELEMENTS
    return _RANDOM[start : start + x.size].reshape(x.shape) * place[-1]


def _noisy(x, size, place):
    """Scale each element by about 1 + `size` roundings, and give zeros and NaNs any sign."""
    if x.dtype.kind != "f" or x.size > _MOST_ELEMENTS:
        return x
    noise = _noise(x, place)
    scaled = (x * (1 + noise * (size * float(np.finfo(x.dtype).eps)))).astype(x.dtype)
    return np.where((x == 0) | np.isnan(x), np.copysign(x, noise.astype(x.dtype)), scaled)


def _coarse(x):
    """Round away the last bits, so that numbers which another backend may compute as equal are equal."""
    if x.dtype.kind != "f":
        return x
    fraction, exponent = np.frexp(x)
    step = 16 * _NOISE * np.finfo(x.dtype).eps
    return np.asarray(np.ldexp(np.round(fraction / step) * step, exponent))


def _execute(step, operands, xp=NUMPY):
    """Return the new value, or the operand that was written to."""
    scope = {f"_{place}": x for place, x in enumerate(operands)}
    result = eval(
        _compiled(step.template, len(operands), step.target is None), {"xp": xp, "xp_keras": TOP_LEVEL}, scope
    )
    if step.target is None:
        return operands[0]
    result = np.asarray(result)
    # A read-only view is an independent array of ours, and every new array is in C order.
    is_view = result.flags.writeable and any(np.may_share_memory(result, x) for x in operands)
    return result if is_view else np.array(result, order="C")


def _widened(x):
    return x.astype("float64") if x.dtype.kind == "f" else x.copy()


def _check_smoothness(step, operands):
    """Refuse a step at a kink, a jump or a pole. The chain rule fails there, even if the whole is smooth."""

    def moved(turn, distance):
        shifted = list(map(_widened, operands))
        for slot, x in enumerate(shifted):
            if x.dtype.kind == "f":
                x[...] += distance * _noise(x, (turn, slot, 1))
        return _execute(step, shifted, IN_FLOAT64) * 1.0

    middle = moved(0, 0)
    if not all(np.all(abs(x) < _LARGEST_DIFFERENTIATED) for x in [middle, *operands] if x.dtype.kind == "f"):
        raise Undecided
    for turn in range(2):
        above, below = moved(turn, _MARGIN) - middle, moved(turn, -_MARGIN) - middle
        if not np.all((abs(above + below) <= _MOST_CURVATURE * _MARGIN**2) & (abs(above) < 0.5)):
            raise Undecided


class Judge:
    """One run of a program, or one call of a body, step by step."""

    def __init__(self, inputs, *, is_wide=True):
        self.values = {name: x.copy() for name, x in inputs.items()}
        self._worlds = [{name: x.copy() for name, x in inputs.items()} for _ in _WORLDS]
        self._count, self._xp, self._is_wide = 0, NUMPY, is_wide
        #: False for a body that only has to show its types.
        self.is_run = True
        self.is_differentiated = False
        #: What a body may not write to: its closure, and the views of that.
        self._borrowed = frozenset()
        #: Shared with the judges of the bodies.
        self._work = [0]

    @property
    def _states(self):
        return [self.values, *self._worlds]

    def value(self, name):
        return [state[name] for state in self._states]

    def number(self, value, dtype):
        """Return a Python number as a value. A float may have been computed in this dtype."""
        x = np.asarray(value, getattr(self._xp, dtype))
        return (
            self.blurred(x, _NOISE * np.finfo(dtype).eps * abs(x)) if x.dtype.kind == "f" else [x] * len(self._states)
        )

    def blurred(self, x, error):
        """Return a value that is only known to within `error`."""
        noises = [_noise(x, (seed, self._count, sign)) for seed, sign in _WORLDS[: len(self._worlds)]]
        return [x, *[(x + error * noise).astype(x.dtype) for noise in noises]]

    def _define(self, values):
        for name, value in values.items():
            for state, x in zip(self._states, value, strict=False):
                state[name] = np.array(x, order="C")

    def inside(self, parameters, turn=0, *, owns=False, is_run=True, is_differentiated=False):
        """Return the judge for one call of a body. If that `owns` its parameters, it may write to them."""
        inner = copy.copy(self)
        inner.values, *inner._worlds = map(dict, self._states if is_run else [self.values])
        inner._count, inner._borrowed = (
            hash((self._count, turn)),
            frozenset([*self.values, *([] if owns else parameters)]),
        )
        inner.is_run, inner.is_differentiated = self.is_run and is_run, self.is_differentiated or is_differentiated
        inner._define(parameters)
        if not is_run and PLACES in self.values:
            inner.values[PLACES] = np.zeros_like(self.values[PLACES])
        return inner

    def in_float64(self, run):
        """Return a judge that goes on from one of the runs, with no noise and no checks."""
        exact = copy.copy(self)
        exact.values = {name: _widened(x) for name, x in self._states[run].items()}
        exact._worlds, exact._xp = [], IN_FLOAT64
        return exact

    def results_of(self, body):
        for step in body.steps:
            self._perform(step)
        values = [self.value(name) for name in body.results]
        # The caller may have noisy runs where this judge has none.
        return values if self.is_run else [value * (1 + len(_WORLDS)) for value in values]

    def take(self, step):
        """Run a step or raise Undecided, and return a function that takes it back."""
        if not self.values.keys() >= set(step.operands):
            raise Undecided(step)
        self._work[0] = 0
        written = [] if step.targets else [(x, x.copy()) for x in self.value(step.operands[0])]

        count = self._count

        def undo():
            self._count = count
            for x, old in written:
                x[...] = old
            for state in self._states:
                for name in step.targets:
                    state.pop(name, None)

        try:
            with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
                self._perform(step)
        except (Undecided, ValueError, LookupError, TypeError, OverflowError, ZeroDivisionError) as cause:
            undo()
            raise (BadIndex if isinstance(cause, BadIndex) else Undecided)(step) from cause
        return undo

    def _perform(self, step):
        names = step.targets or step.operands[:1]
        self._work[0] += 20 if self._worlds else 1
        if self._work[0] > _MOST_WORK or (not step.targets and names[0] in self._borrowed):
            raise Undecided
        if isinstance(step, Block):
            self._define(dict(zip(names, targets_of(self, step), strict=True)))
        else:
            self._perform_plain(step, names[0])
        for name in names if self._worlds else ():
            self._check_agreement(name)
        self._count += 1

    def _has_a_bad_index(self, step, state):
        try:
            _execute(step, [state[each].copy() for each in step.operands], self._xp)
        except IndexError:
            return True
        return False

    def _perform_plain(self, step, name):
        operands = [self.values[each] for each in step.operands]
        if PLACES in step.operands:
            are_bad = [self._has_a_bad_index(step, state) for state in self._states]
            # NumPy checks only some indices into an array without elements.
            if not operands[0].size or any(are_bad):
                raise BadIndex if all(are_bad) and operands[0].size and self.is_run else Undecided
        # NumPy lets an empty mask stand for any length, where a model fails.
        if "] = " in step.template and " == " in step.template and len({x.shape for x in operands}) > 1:
            raise Undecided
        if not self._worlds:
            self.values[name] = _execute(step, operands, self._xp)
        else:
            if self.is_differentiated:
                _check_smoothness(step, operands)
            self._run_everywhere(step, name)
        may_be_a_view = not self.values[name].flags.owndata or not self.values[name].size
        if step.target and may_be_a_view and self._borrowed.intersection(step.operands):
            self._borrowed |= {name}

    def _run_everywhere(self, step, name):
        operands = [self.values[each] for each in step.operands]
        are_short = step.kind is Kind.COMPUTES and all(map(_is_short, operands))
        result = self.values[name] = _execute(step, operands)
        if result.size > _MOST_ELEMENTS or result.ndim > 5:
            raise Undecided
        is_comparison = step.kind is Kind.DECIDES and result.dtype.kind != "f" and step.target
        if is_comparison and not np.array_equal(result, _execute(step, list(map(_coarse, operands)))):
            raise Undecided
        if "unique(" in step.template and result.shape != _execute(step, list(map(_coarse, operands))).shape:
            raise Undecided
        is_exact = step.kind in (Kind.MOVES, Kind.DECIDES) or (are_short and _is_short(result))
        size = 0 if is_exact else _NOISE
        if any(sign in step.template for sign in ("@", "einsum", "dot")):
            # A product's kernel may add its terms one by one, and then its error grows with their number.
            size *= max(1, *[x.shape[-1] // 1024 for x in operands if x.ndim], 1)
        elif any(name in step.template for name in ("sum(", "mean(", "var(", "std(", "norm(", "average(")):
            # So does Inductor within each lane, and equal terms all round the same way.
            size *= max(1, operands[0].size // max(result.size, 1) // 512)
        for world, (seed, sign) in zip(self._worlds, _WORLDS, strict=True):
            operands = [world[each] for each in step.operands]
            if size:
                first = 0 if step.target else 1
                operands[first:] = [
                    _noisy(x, size, (seed, self._count, slot, sign)) for slot, x in enumerate(operands[first:], 1)
                ]
            is_centring = "- xp.mean(" in step.template
            result = world[name] = _execute(
                step, operands, with_means_scaled(sign * size / 4) if is_centring else NUMPY
            )
            if step.kind is not Kind.MOVES:
                result[...] = _noisy(result, size, (seed, self._count, 0, sign))

    def _check_agreement(self, name):
        true = self.values[name]
        if true.size > _MOST_ELEMENTS or true.ndim > 5:
            raise Undecided
        # The generator sees to this outside the bodies.
        if self._borrowed and not self._is_wide and true.dtype == "int64" and np.any(abs(true * 1.0) >= 2**31):
            raise Undecided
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
            # The reference may give 0 for what is a subnormal number.
            least += np.finfo(true.dtype).smallest_normal
            return Expectation(true, np.nan_to_num(4 * spread + least, posinf=0))


def expectations(program, run):
    """Return what each result, and each argument afterwards, must hold in one run. Raises Undecided or BadIndex."""
    judge, before = Judge(run), Judge(run)
    for step in program.steps:
        judge.take(step)
    return [(name, judge.expectation(name)) for name in program.results] + [
        (name, (before if is_native(program.layout, place) else judge).expectation(name))
        for place, name in enumerate(program.parameters)
    ]
