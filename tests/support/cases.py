"""A case says how to call one function with random arguments, and what NumPy makes of them."""

import functools
import warnings
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pytest

from tests.support import DEPTH
from tests.support.cancellation import scales_of
from tests.support.compare import TOLERANCE, assert_same, default_float, host, is_floating
from tests.support.draw import HALF, Draw
from tests.support.oracles import numpys

_ERROR_CLASSES = (ZeroDivisionError, np.linalg.LinAlgError, ValueError, IndexError, TypeError)
_REDRAWS = 30
# These give zeros, or whatever was in memory, for all or most dtypes.
_BLANK = {"empty", "empty_like", "zeros", "zeros_like", "imag", "angle"}


@dataclass
class Call:
    args: tuple
    kwargs: dict

    def map(self, convert):
        """Return the call with `convert` applied to each array in it."""

        def visit(value):
            if isinstance(value, np.ndarray | np.generic):
                return convert(np.asarray(value))
            return type(value)(map(visit, value)) if isinstance(value, list | tuple) else value

        return Call(visit(self.args), {name: visit(value) for name, value in self.kwargs.items()})

    def arrays(self):
        found = []
        self.map(found.append)
        return found

    def __call__(self, function):
        return function(*self.args, **self.kwargs)


def call(*args, **kwargs):
    return Call(args, kwargs)


def lookup(xp, name):
    return functools.reduce(getattr, name.split("."), xp)


@dataclass
class Case:
    name: str
    dtypes: tuple
    draw: Callable
    #: NumPy's answer, where that is not its function of the same name.
    oracle: Callable | None = None
    #: Turns a result that is not unique, such as a factorisation, into one that is.
    canonical: Callable | None = None

    def drawn(self, dtype, number, attempt=0):
        """Return a seeded call. Every other one has special values."""
        special = (number + len(dtype) + len(self.name)) % 2 == 0
        return self.draw(Draw(f"{self.name} {dtype} {number}" + "'" * attempt, dtype, special))

    def examples(self, dtypes=None, most=None):
        """Yield each dtype with calls. A draw that checks no values is kept, after another one that does."""
        for dtype in dtypes or self.dtypes:
            count = DEPTH * (4 if dtype == "float32" else 2 if len(self.dtypes) < 6 else 1)
            for number in range(count)[:most]:
                first = self.drawn(dtype, number)
                if not self.checks_values(first):
                    redrawn = (self.drawn(dtype, number, attempt) for attempt in range(1, _REDRAWS))
                    if (better := next(filter(self.checks_values, redrawn), None)) is not None:
                        yield dtype, better
                yield dtype, first

    def expected(self, arguments):
        with warnings.catch_warnings(), np.errstate(all="ignore"):
            warnings.simplefilter("ignore")
            return arguments.map(np.copy)(self.oracle or numpys(self.name))

    def error_for(self, arguments):
        """Return the exception with which NumPy answers the call, or None."""
        try:
            self.expected(arguments.map(_replacing(("bfloat16",), "float16")))
        except _ERROR_CLASSES as error:
            return error
        return None

    def checks_values(self, arguments):
        """Whether the call is valid, has no empty array, and gives a number that says something."""
        if not all(x.size for x in arguments.arrays()) or self.error_for(arguments) is not None:
            return False
        results = leaves(self.expected(arguments.map(_replacing(HALF, "float32"))))
        return any(np.size(x) and (self.name in _BLANK or _is_telling(np.asarray(x))) for x in results)

    def comparable(self, arguments, results):
        """Return the list of results in a form that is unique."""
        results = [np.asarray(leaf) for leaf in leaves(results)]
        return leaves(self.canonical(arguments, *results)) if self.canonical else results

    def assert_values(self, dtype, arguments, got, want):
        """Check each element by its own size, or by that of the terms behind it where the function cancels."""
        got, want = (self.comparable(arguments, results) for results in (got, want))

        def results_with(move):
            moved = Call(arguments.args, {}).map(lambda x: move(x) if x.dtype.name == dtype else x)
            moved.kwargs = arguments.kwargs
            if self.name == "linspace":
                moved.args = (*[move(np.asarray(end)) for end in arguments.args[:2]], *moved.args[2:])
            return self.comparable(moved, self.expected(moved))

        # A float64 result of narrower input need only be as good as float32.
        is_narrow = any(x.dtype.name in (*HALF, "float32", "complex64") for x in arguments.arrays())
        for ours, theirs, scale in zip(got, want, scales_of(self.name, results_with, len(want)), strict=True):
            names = (ours.dtype.name, theirs.dtype.name, "float32" if is_narrow else "")
            slack = max(TOLERANCE.get(name, 0) for name in names) / TOLERANCE.get(ours.dtype.name, 1)
            assert_same(_whole_nan(ours), _whole_nan(theirs), dtype=ours.dtype.name, scale=scale, slack=slack)


def _is_telling(result):
    """A broken function too may well give NaN, an infinity or a zero."""
    return not is_floating(result) or bool((np.isfinite(result) & (result != 0)).any())


def table(*rows):
    """Return a case for each name of each row: (names, dtypes, draw, and optionally oracle and canonical)."""
    return [Case(name, *rest) for names, *rest in rows for name in names.split()]


def leaves(result):
    return [leaf for part in result for leaf in leaves(part)] if isinstance(result, (list, tuple)) else [result]


def _replacing(old, new):
    return lambda x: x.astype(new) if x.dtype.name in old else x


def expected_dtype(xp, name, dtype):
    """Return the namespace's dtype where NumPy gives `name` for inputs of `dtype`."""
    if dtype == "bfloat16" and name == "float16":
        return dtype
    if not hasattr(xp, name) and name != "complex128":
        return "float32"
    if dtype not in ("float64", "complex128") and default_float(xp) == "float32":
        return {"float64": "float32", "complex128": "complex64"}.get(name, name)
    return name


def check(xp, case, dtype, arguments, *, run=None):
    """Check value, shape and dtype against NumPy, or that both raise the same class of error."""
    function, ours = run or lookup(xp, case.name), arguments.map(lambda x: xp.asarray(x.copy()))
    if (error := case.error_for(arguments)) is not None:
        try:
            ours(function)
        except tuple(kind for kind in _ERROR_CLASSES if isinstance(error, kind)):
            return
        raise AssertionError(f"NumPy raises {error!r}")
    typed = case.expected(arguments.map(_replacing(("bfloat16",), "float16")))
    needed = [expected_dtype(xp, np.asarray(leaf).dtype.name, dtype) for leaf in leaves(typed)]
    if not all(hasattr(xp, name) for name in needed):
        with pytest.raises(TypeError, match="has no complex128"):
            ours(function)
        return
    # Half precision is computed in float32 and rounded once.
    want = case.expected(arguments.map(_replacing(HALF, "float32"))) if dtype in HALF else typed
    # CuPy's own `asarray` drops the sign of a 0-d zero.
    before = [x.tobytes() for x in (map(host, _arrays_in(ours)) if "cupy" in xp.__name__ else arguments.arrays())]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)
        got = [host(leaf) for leaf in leaves(ours(function))]
    want, typed = [np.asarray(leaf) for leaf in leaves(want)], [np.asarray(leaf) for leaf in leaves(typed)]
    names = [
        leaf.dtype.name if case.name in _EXACT_DTYPE else expected_dtype(xp, leaf.dtype.name, dtype) for leaf in typed
    ]
    assert [(leaf.shape, leaf.dtype.name) for leaf in got] == [
        (leaf.shape, name) for leaf, name in zip(want, names, strict=True)
    ]
    case.assert_values(dtype, arguments, got, want)
    assert [host(x).tobytes() for x in _arrays_in(ours)] == before, "an operand changed"


# Functions whose result's dtype is asked for, or is float64 by definition.
_EXACT_DTYPE = {"astype", "view", "float_power"}


def _whole_nan(x):
    """Which part of a complex result is NaN depends on the order of the operations, and means nothing."""
    return np.where(np.isnan(x), complex(np.nan, np.nan), x).astype(x.dtype) if x.dtype.kind == "c" else x


def _arrays_in(arguments):
    values = leaves([arguments.args, list(arguments.kwargs.values())])
    return [value for value in values if hasattr(value, "shape") and not isinstance(value, type)]


def check_all(xp, case, dtypes=None, most=None, **options):
    """Check every example, and report the first failure with the dtypes of the others."""
    failures = []
    examples = [(dtype, arguments) for dtype, arguments in case.examples(dtypes, most) if hasattr(xp, dtype)]
    assert examples, f"{case.name} has no example in {dtypes}"
    for dtype, arguments in examples:
        try:
            check(xp, case, dtype, arguments, **options)
        except Exception as failure:
            failures.append((dtype, arguments, failure))
    if failures:
        _, arguments, first = failures[0]
        first.add_note(f"{case.name} on {','.join(dict.fromkeys(dtype for dtype, *_ in failures))}: {arguments}")
        raise first
