"""Making a program from a seed: draw a step, and keep it if NumPy has a definite answer for it."""

import contextlib
import itertools
import math
import random
from dataclasses import dataclass, field

import numpy as np

from tests.programs import closures, recipes
from tests.programs.containers import LAYOUTS
from tests.programs.generate_blocks import add_block
from tests.programs.judge import Judge
from tests.programs.program import PLACES, Kind, Program, Step, Undecided

# Short lengths, and those on both sides of the vector widths.
_LENGTHS = [1, 1, 2, 2, 3, 3, 3, 4, 5, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 65, 129]
#: `export` takes every first axis as long as the example's for the batch, so no other axis has this length.
EXAMPLE_BATCH = 11
_NARROW = ["float32"] * 9 + ["int32"] * 4 + ["bool", "bool", "uint8", "int8", "int16"]
_WIDE = ["float64", "float64", "int64", "int64", "uint32", "uint16"]
#: Indices that are out of range for most axes. Those just outside would reach a neighbouring row.
_FAR_PLACES = [2, 3, 4, 5, 9, 17, -3, -4, -6, 2000, -2000, 2**31 - 1]


@dataclass(frozen=True)
class Dialect:
    """What the programs for one way of running may hold."""

    #: Whether there are 64-bit inputs. If not, positions and counts are the only int64 values.
    is_wide: bool = True
    is_eager: bool = False
    has_dynamic_batch: bool = False
    #: NumPy's scalars take no writes. This stays out of the text that seeds a program.
    has_writes: bool = field(default=True, repr=False)

    @property
    def has_open_shapes(self):
        return self.is_eager or self.has_dynamic_batch

    @property
    def dtypes(self):
        return _NARROW + _WIDE * self.is_wide


def random_values(rng, shape, dtype, style):
    """Draw small whole numbers or quarters; in other styles any floats, or also special values and large integers."""
    numbers, dtype = np.random.default_rng(rng.getrandbits(32)), np.dtype(dtype)
    if dtype.kind == "b":
        return np.asarray(numbers.random(shape) < 0.5)
    if dtype.kind == "f":
        plain = numbers.normal(size=shape) if style == "dense" else numbers.integers(-12, 13, shape) / 4
        extremes = [np.nan, np.nan, np.inf, -np.inf, 0.0, -0.0]
    else:
        limits = np.iinfo(dtype)
        plain = numbers.integers(max(limits.min, -6), 7, shape)
        if style == "dense":
            plain = numbers.integers(limits.min, limits.max, shape, dtype)
        extremes = [limits.min, limits.max, limits.max - 1, min(2**24 + 1, limits.max // 2)]
    share = rng.choice([0.02, 0.2]) if style == "special" else 0
    special = numbers.choice(np.array(extremes, dtype), shape)
    return np.where(numbers.random(shape) < share, special, np.asarray(plain).astype(dtype))


def _random_shape(rng, most_rank, most_elements):
    rank = rng.choices(range(most_rank + 1), [1, 4, 6, 5, 2, 2][: most_rank + 1])[0]
    while math.prod(shape := rng.choices(_LENGTHS, k=rank)) > most_elements:
        pass
    return tuple(0 if rng.random() < 0.02 else length for length in shape)


def _random_runs(rng, dialect, has_blocks):
    """Draw inputs that broadcast together: for each batch size, or for three calls of one compiled program."""
    is_batched = dialect.has_dynamic_batch
    # From a few thousand elements up, backends switch to other kernels.
    most_elements = rng.choice([2000, 2000, 20_000])
    shape = (None, *_random_shape(rng, 4, 100)) if is_batched else _random_shape(rng, 5, most_elements)
    if has_blocks:
        # The judge runs a body once for each row, and for a gradient twice for each element.
        shape = (None, *_random_shape(rng, 3, 20)) if is_batched else _random_shape(rng, 4, rng.choice([40, 40, 600]))
    shapes = [shape]
    for _ in range(rng.randint(1, 3)):
        thinned = tuple(rng.choice([1, length]) for length in shape)
        shapes.append(rng.choice([shape, shape, thinned, shape[rng.randint(0, len(shape)) :]]))
    usual = rng.choice(dialect.dtypes)
    inputs = [
        (each, rng.choice([usual, rng.choice(dialect.dtypes)]), rng.choice(["plain", "dense", "special"]))
        for each in shapes
    ]
    large = rng.choice([67, 257, 300] if is_batched and math.prod(shape[1:]) > 8 else [257, 1030])
    large = rng.choice([6, 19]) if has_blocks else large
    return [
        {
            f"x{place}": random_values(rng, [rows if length is None else length for length in each], dtype, style)
            for place, (each, dtype, style) in enumerate(inputs)
        }
        | {PLACES: np.array(rng.choices([-2, -1, 0, 1], k=3), "int32")}
        for rows in ((EXAMPLE_BATCH, large, 1, 0) if is_batched else (None,) * (1 if dialect.is_eager else 3))
    ]


def _held_inputs(rng, dialect, runs):
    """Move some inputs to the closure, where they change only for the last run. A model would keep the first."""
    if dialect.is_eager or dialect.has_dynamic_batch:
        return {}
    held = {}
    for name, x in list(runs[0].items())[1:]:
        if name != PLACES and rng.random() < 0.2:
            held[name] = rng.choice([way for way in closures.READS if way != "number" or not x.ndim])
            runs[1][name] = x
    return held


def _with_far_places(rng, runs):
    """Add a run whose indices are likely to be out of range. A good one follows it, to show that it did no harm."""
    places = runs[0][PLACES].copy()
    places[rng.randrange(len(places))] = rng.choice(_FAR_PLACES)
    return [*runs[:2], runs[0] | {PLACES: places}, *(runs[2:] or runs[:1])]


def _pool(judge):
    return {name: x for name, x in judge.values.items() if name != PLACES}


class Blanks(dict):
    """Fills in a recipe for the operand `a`. Each method draws the blank of its name, once."""

    def __init__(self, rng, dialect, judges, name):
        self.rng, self.dialect, self.pool = rng, dialect, _pool(judges[0])
        self.operands, self.first, self.x = [], name, self.pool[name]
        # None stands for a length that depends on the batch.
        shapes = [judge.values[name].shape for judge in judges]
        # One that is no more than the least batch may be a minimum with it, as a diagonal's is.
        least = min(len(judge.values["x0"]) for judge in judges) if dialect.has_dynamic_batch else 0
        self.lengths = [
            lengths[0] if len(set(lengths)) == 1 and not 0 < lengths[0] <= least else None
            for lengths in zip(*shapes, strict=True)
        ]

    def __missing__(self, blank):
        self[blank] = getattr(self, blank)()
        return self[blank]

    def _choose(self, options):
        if not options:
            raise Undecided
        return self.rng.choice(options)

    def _slot(self, name):
        self.operands.append(name)
        return f"{{{len(self.operands) - 1}}}"

    # Operands

    def a(self):
        return self._slot(self.first)

    def _partner(self, fits):
        """Choose another value, converted to the dtype of `a` unless that is undefined for NaN."""
        own = self.x.dtype
        names = [name for name, x in self.pool.items() if fits(x) and (x.dtype.kind != "f" or own.kind in "fb")]
        name = self._choose(names + [each for each in names if self.pool[each].dtype == own and each != self.first] * 3)
        return self._slot(name) if self.pool[name].dtype == own else f"xp.astype({self._slot(name)}, {self['own']})"

    def _broadcasts(self, x):
        return all(1 in pair or pair[0] == pair[1] for pair in zip(x.shape[::-1], self.x.shape[::-1], strict=False))

    def b(self):
        return self._partner(self._broadcasts)

    def like(self):
        return self._partner(lambda x: x.shape == self.x.shape)

    def mask(self):
        name = self._choose([name for name, x in self.pool.items() if self._broadcasts(x)])
        test = "" if self.pool[name].dtype == bool else self.rng.choice([" > 0", " < 1", " != 2", " >= 1"])
        return f"({self._slot(name)}{test})"

    # Constants

    def number(self):
        options = {"b": [True, False], "f": [0, 1, 2, -1, 0.5, 3, -2.5, 7, 0.1, 100], "i": [0, 1, 2, -1, 3, 7, -5, 100]}
        large = [2**24 + 1, 2**30 + 3] if self.x.dtype.kind in "iu" and self.x.dtype.itemsize >= 4 else []
        return f"({self.rng.choice(options.get(self.x.dtype.kind, [0, 1, 2, 3, 7, 100]) + large)})"

    def small(self):
        return self.rng.randint(1, 5)

    def flag(self):
        return self.rng.random() < 0.5

    def _array(self, shape):
        if not 0 < math.prod(shape) <= 150:
            raise Undecided
        values = random_values(self.rng, shape, self.x.dtype, self.rng.choice(["plain", "plain", "special"]))
        text = str(values.tolist()).replace("nan", "xp.nan").replace("inf", "xp.inf")
        return f"xp.asarray({text}, dtype={self['own']})"

    def constant(self):
        tail = self.lengths[self.rng.randint(0, self.x.ndim) :]
        return self._array([self.rng.choice([1, length or 1, length or 1]) for length in tail])

    def matrix(self):
        return self._array((self._choose(self.lengths[-1:]) or 0, *self.rng.choice([(), (1,), (3,), (4,), (17,)])))

    # Dtypes

    def own(self):
        return f"xp.{self.x.dtype.name}"

    def dtype(self):
        return f"xp.{self.rng.choice(self.dialect.dtypes)}"

    def floating(self):
        return f"xp.{self.rng.choice([name for name in self.dialect.dtypes if name.startswith('float')])}"

    # Axes and shapes

    def _axis_where(self, suits):
        axis = self._choose([axis for axis, length in enumerate(self.lengths) if suits(length)])
        return axis - self.rng.choice([0, self.x.ndim])

    def axis(self):
        return self._axis_where(lambda length: True)

    other_axis = axis

    def fixed_axis(self):
        return self._axis_where(lambda length: length is not None)

    def fixed_length(self):
        return self.lengths[self["fixed_axis"]]

    def order_of_matrix(self):
        return self.rng.randint(1, min(self._choose([each for each in self.lengths[1:][-1:] if each]), 8))

    def later_axes(self):
        if not self.x.ndim:
            raise Undecided
        return tuple(range(1, self.x.ndim))

    def short_axis(self):
        """An axis along which a product stays in range in any order."""
        return self._axis_where(lambda length: length is not None and (length < 10 or self.x.dtype.kind != "f"))

    def unit_axis(self):
        return self._axis_where(lambda length: length == 1)

    def order(self):
        return tuple(self.rng.sample(range(self.x.ndim), self.x.ndim))

    def axes(self):
        return self.rng.choice([None, self.order()[:2], *[self.axis() for _ in range(3 * bool(self.x.ndim))]])

    def shape(self):
        """Merge neighbouring axes, or split one."""
        start = self.rng.randint(0, self.x.ndim)
        stop = self.rng.randint(start, self.x.ndim)
        shape = [
            *self.lengths[:start],
            *self.rng.choice([(-1,), (-1,), (2, -1), (-1, 3), (1, -1)]),
            *self.lengths[stop:],
        ]
        if None in shape:
            raise Undecided
        return tuple(shape)

    def widths(self):
        return self.rng.choice([1, 2, (0, 3)]) if self.x.ndim < 3 else [(0, 0)] * (self.x.ndim - 1) + [(2, 1)]

    def mode(self):
        return repr(self.rng.choice(["constant", "constant", "edge", "reflect", "symmetric", "wrap"]))

    # Keys

    def _entry(self, length):
        slices = [":", ":", "1:", ":-1", "::2", "::-1", "1:3", "-2:", "1::3", "-2::-2", ":1"]
        return self.rng.choice(slices + [str(self.rng.randrange(-length, length)) for _ in range(3 * bool(length))])

    def key(self):
        count = self.rng.randint(min(1, self.x.ndim), self.x.ndim)
        at_end = self.flag()
        entries = [self._entry(length) for length in (self.lengths[::-1] if at_end else self.lengths)[:count]]
        if self.rng.random() < 0.15:
            entries.insert(self.rng.randint(0, count), "None")
        return ", ".join(["...", *entries[::-1]] if at_end or not entries else entries)

    def indices(self):
        length = self.lengths[self["fixed_axis"]]
        positions = [self.rng.randrange(-length, length) for _ in range(self.rng.choice([1, 2, 3, 9]) * bool(length))]
        return f"xp.asarray({positions}, dtype=xp.int32)"

    def places(self):
        """Under `vmap` or in a loop, the second form may be out of range for some rows only.

        NumPy's own arrays, which are those without writes, cannot take a mapped index.
        """
        given = self._slot(PLACES)
        return given if self.flag() or not self.dialect.has_writes else f"xp.where(xp.any({self.mask()}), {given}, 0)"

    def fancy_key(self):
        before = self.lengths[: self["fixed_axis"] % self.x.ndim]
        return ", ".join([*map(self._entry, before), self.indices()])


def _random_step(rng, dialect, judges, table, target):
    (recipe,) = rng.choices(table, [recipe.weight for recipe in table])
    names = [name for name, x in _pool(judges[0]).items() if x.dtype.kind in recipe.takes]
    if not names:
        raise Undecided
    # The latest values make long chains, and the others get several readers.
    blanks = Blanks(rng, dialect, judges, rng.choice(rng.choice([names[-1:], names[-3:], names])))
    template = recipe.template.format_map(blanks)
    return Step(template, tuple(blanks.operands), recipe.kind, None if recipe.is_write else target)


def _check_value(step, dialect, judges):
    """Refuse a value whose dtype or whose being a view is not the same for every backend and batch size."""
    if not isinstance(step, Step):
        return
    values = [judge.values[step.target or step.operands[0]] for judge in judges]
    dtype, operands = values[0].dtype.name, {judges[0].values[name].dtype.name for name in step.operands}
    is_given = dtype in operands or f"xp.{dtype}" in step.template
    if not (is_given or dtype in ("bool", "int64")):
        raise Undecided
    if dtype == "int64" and not dialect.is_wide and any(x.size and abs(x * 1.0).max() >= 2**31 for x in values):
        raise Undecided
    if len({x.flags.owndata for x in values if x.size}) > 1:
        raise Undecided


class Scope:
    """The steps of a program or of a body so far, with a judge for each run."""

    def __init__(self, rng, dialect, judges, forms=(), numbers=None):
        self.rng, self.dialect, self.judges, self.steps = rng, dialect, judges, []
        #: The classes of the enclosing blocks.
        self.forms = forms
        #: Within grad or vmap, the values that come from its arguments. No other can have one written into it.
        self.followed = None
        self._numbers, self._undos = numbers or itertools.count(), []

    @property
    def values(self):
        return _pool(self.judges[0])

    def in_each_run(self, name):
        return [judge.values[name] for judge in self.judges]

    def names(self, count):
        return tuple(f"v{next(self._numbers)}" for _ in range(count))

    def inner(self, judges, form):
        return Scope(self.rng, self.dialect, judges, (*self.forms, form), self._numbers)

    def unread(self):
        read = {name for step in self.steps if step.targets for name in step.operands}
        return [name for step in self.steps for name in step.targets if name not in read]

    def take(self, step):
        """Now and then the judge of a small batch is left behind, as by a maximum of no rows."""
        writes_an_array = not step.targets and len(set(step.operands)) > 1
        if writes_an_array and self.followed is not None and step.operands[0] not in self.followed:
            raise Undecided
        with self.all_or_nothing():
            going_on = []
            for place, judge in enumerate(self.judges):
                try:
                    self._undos.append(judge.take(step))
                except Undecided:
                    if place < 2 or self.rng.random() < 0.7:
                        raise
                else:
                    going_on.append(judge)
            _check_value(step, self.dialect, going_on)
        self.judges = going_on
        self.steps.append(step)
        if self.followed and isinstance(step, Step) and self.followed.intersection(step.operands):
            self.followed.update(step.targets)

    @contextlib.contextmanager
    def all_or_nothing(self):
        judges, steps, undos = self.judges, len(self.steps), len(self._undos)
        try:
            yield
        except Undecided:
            while len(self._undos) > undos:
                self._undos.pop()()
            self.judges, self.steps = judges, self.steps[:steps]
            raise

    def add(self, template, *operands, kind=None):
        """Take a given step, and return the name of its value."""
        (target,) = self.names(1)
        self.take(Step(template, operands, kind or Kind.ROUNDS, target))
        return target

    def extend(self, count, share_of_blocks=None):
        """Take random steps. A program that may hold no blocks has no `share_of_blocks`."""
        table = recipes.TRACEABLE + recipes.SIZED_BY_VALUES * (self.dialect.has_open_shapes and not self.forms)
        table += recipes.FUNCTIONAL * (share_of_blocks is not None)
        table = [recipe for recipe in table if self.dialect.has_writes or not recipe.is_write]
        for _ in range(count):
            length = len(self.steps)
            if share_of_blocks and self.rng.random() < share_of_blocks:
                add_block(self)
            while len(self.steps) == length:
                with contextlib.suppress(Undecided):
                    target = f"v{length}" if share_of_blocks is None else self.names(1)[0]
                    self.take(_random_step(self.rng, self.dialect, self.judges, table, target))


def generate(seed, dialect, *, has_blocks=False):
    rng = random.Random(f"{seed} {dialect}{' with blocks' * has_blocks}")
    runs = _random_runs(rng, dialect, has_blocks)
    held = _held_inputs(rng, dialect, runs)
    scope = Scope(rng, dialect, [Judge(run, is_wide=dialect.is_wide) for run in runs])
    if has_blocks:
        scope.extend(rng.randint(0, 3), share_of_blocks=0)
        while all(isinstance(step, Step) for step in scope.steps):
            scope.extend(1, share_of_blocks=1)
        scope.extend(rng.randint(0, 3), share_of_blocks=0.15)
    else:
        scope.extend(rng.randint(5, 20))
    wanted = {*scope.unread(), *[step.operands[0] for step in scope.steps if not step.targets]}
    results = [name for name in scope.values if name in wanted]
    results += rng.sample(list(scope.values), rng.randint(0, 2))
    if any(PLACES in step.operands for step in scope.steps):
        runs = _with_far_places(rng, runs)
    else:
        runs = [{name: x for name, x in run.items() if name != PLACES} for run in runs]
    return Program(tuple(runs), tuple(scope.steps), tuple(results), rng.choice(LAYOUTS), held)
