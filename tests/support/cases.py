"""A case says how to call one function with random arguments, and what NumPy makes of them."""

import functools
import warnings
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tests.support import DEPTH
from tests.support.compare import TOLERANCE, assert_same, default_float, host, is_floating
from tests.support.draw import HALF, Draw

_ERROR_CLASSES = (ZeroDivisionError, np.linalg.LinAlgError, ValueError, IndexError, TypeError)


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

    def examples(self, dtypes=None, most=None):
        """Yield each dtype with calls that have plain values, and calls that have special ones."""
        for dtype in dtypes or self.dtypes:
            count = DEPTH * (4 if dtype == "float32" else 2 if len(self.dtypes) < 6 else 1)
            for number in range(count)[:most]:
                special = (number + len(dtype) + len(self.name)) % 2 == 0
                yield dtype, self.draw(Draw(f"{self.name} {dtype} {number}", dtype, special))

    def expected(self, arguments):
        with warnings.catch_warnings(), np.errstate(all="ignore"):
            warnings.simplefilter("ignore")
            return arguments.map(np.copy)(self.oracle or lookup(np, self.name))


def table(*rows):
    """Return a case for each name of each row: (names, dtypes, draw, and optionally oracle and canonical)."""
    return [Case(name, *rest) for names, *rest in rows for name in names.split()]


def leaves(result):
    return [leaf for part in result for leaf in leaves(part)] if isinstance(result, list | tuple) else [result]


def _replacing(old, new):
    return lambda x: x.astype(new) if x.dtype.name in old else x


def expected_dtype(xp, name, dtype):
    """Return the namespace's dtype where NumPy gives `name` for inputs of `dtype`."""
    if dtype == "bfloat16" and name == "float16":
        return dtype
    if not hasattr(xp, name):
        return "float32"
    if dtype not in ("float64", "complex128") and default_float(xp) == "float32":
        return {"float64": "float32", "complex128": "complex64"}.get(name, name)
    return name


def check(xp, case, dtype, arguments, *, run=None):
    """Check value, shape and dtype against NumPy, or that both raise the same class of error."""
    function, ours = run or lookup(xp, case.name), arguments.map(lambda x: xp.asarray(x.copy()))
    try:
        typed = case.expected(arguments.map(_replacing(("bfloat16",), "float16")))
    except _ERROR_CLASSES as expected:
        kinds = tuple(kind for kind in _ERROR_CLASSES if isinstance(expected, kind))
        try:
            ours(function)
        except kinds:
            return
        raise AssertionError(f"NumPy raises {expected!r}") from None
    # Half precision is computed in float32 and rounded once.
    want = case.expected(arguments.map(_replacing(HALF, "float32"))) if dtype in HALF else typed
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
    if case.canonical:
        got, want = (leaves(case.canonical(arguments, *parts)) for parts in (got, want))
    # A float64 result of narrower input need only be as good as float32.
    narrowest = "float32" if any(x.dtype.name in (*HALF, "float32", "complex64") for x in arguments.arrays()) else ""
    for ours_leaf, theirs in zip(got, want, strict=True):
        scale = np.max(np.nan_to_num(abs(theirs.astype(complex)), posinf=0), initial=1) if is_floating(theirs) else 0
        coarsest = max(TOLERANCE.get(name, 0) for name in (ours_leaf.dtype.name, theirs.dtype.name, narrowest))
        slack = coarsest / TOLERANCE.get(ours_leaf.dtype.name, 1)
        assert_same(_whole_nan(ours_leaf), _whole_nan(theirs), dtype=ours_leaf.dtype.name, scale=scale, slack=slack)
    for before, after in zip(arguments.arrays(), _arrays_in(ours), strict=True):
        assert host(after).tobytes() == before.tobytes(), "an operand changed"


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
    for dtype, arguments in case.examples(dtypes, most):
        if hasattr(xp, dtype):
            try:
                check(xp, case, dtype, arguments, **options)
            except Exception as failure:
                failures.append((dtype, arguments, failure))
    if failures:
        _, arguments, first = failures[0]
        first.add_note(f"{case.name} on {','.join(dict.fromkeys(dtype for dtype, *_ in failures))}: {arguments}")
        raise first
