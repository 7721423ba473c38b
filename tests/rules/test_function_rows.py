"""Each row for a public function fires, and then gives what the shared body gives with no such row at all."""

import dataclasses
import functools
import importlib
import itertools
import random
from types import ModuleType

import numpy as np
import pytest

from tests.rules.calls import CASES, calls, on
from tests.support import BACKENDS, DEPTH
from tests.support.cases import leaves
from tests.support.compare import host
from tests.support.releases import is_before
from xp_keras import _namespace
from xp_keras._rules.calls import Own
from xp_keras._rules.entry import Entry, FunctionFix, guarded

DECLINED = object()


@functools.cache
def without_rows(backend):
    xp = importlib.import_module(f"xp_keras.{backend}")
    twin = ModuleType(xp.__name__)
    rules = [rule for rule in xp._backend.rules if not isinstance(rule.fix, FunctionFix)]
    _namespace.fill(twin, dataclasses.replace(xp._backend, rules=rules))
    return twin


def only(xp, declaration, rule):
    """Return an entry point that has this row alone, and lets its errors out."""
    entry = Entry(xp, declaration.body.__name__, declaration)
    return entry.define([*guarded(entry, [rule])[:-1], "    raise", f"return {entry.refer(DECLINED)}"], xp.__name__)


def outcome(function, arguments):
    try:
        return arguments(function)
    except Exception as failure:
        return failure


def arrays_in(value):
    return [leaf for leaf in leaves(value) if hasattr(leaf, "shape") and not isinstance(leaf, type | np.dtype)]


def form(backend, result, arguments):
    """Return all but the values: types, shapes, dtypes, and which results share memory with an operand."""
    if isinstance(result, tuple | list):
        return type(result), [form(backend, each, arguments) for each in result]
    if not arrays_in(result):
        return type(result), result
    operands = arrays_in([arguments.args, list(arguments.kwargs.values())])
    is_shared = backend in ("numpy", "torch") and any(np.shares_memory(host(result), host(x)) for x in operands)
    return tuple(result.shape), result.dtype, is_shared, getattr(result, "weak_type", False)


def gradients(function, arguments):
    """Return torch's gradients of a weighted sum of the results."""
    import torch

    inputs = [
        x.requires_grad_()
        for x in arrays_in([arguments.args, list(arguments.kwargs.values())])
        if x.is_floating_point()
    ]
    result = arguments(function)
    outputs = [x for x in arrays_in(result) if x.requires_grad]
    if result is DECLINED or not outputs:
        return result if result is DECLINED else []
    total = sum((x.real * torch.arange(1, x.numel() + 1).reshape(x.shape)).sum() for x in outputs)
    return [host(x) for x in torch.autograd.grad(total, inputs, materialize_grads=True)]


def compare(backend, declaration, row, arguments):
    """Return whether the row took the call."""
    xp, case = without_rows(backend), CASES[declaration]
    body = functools.partial(declaration.body, **{declaration.namespace_keyword: xp})
    operands = on(xp, arguments)
    got = outcome(row, operands)
    if got is DECLINED:
        return False
    want = outcome(body, operands)
    if isinstance(want, Exception):
        # An error of a row sends the call on to the shared body, so any will do.
        assert isinstance(got, Exception), f"the shared body raises {want!r}"
        return False
    assert not isinstance(got, Exception), f"the row raises {got!r}"
    assert form(backend, got, operands) == form(backend, want, operands)
    got, want = ([host(leaf) for leaf in arrays_in(result)] for result in (got, want))
    if not case.name.startswith("empty"):
        assert_alike(case, arguments, got, want)
    has_gradient = backend == "torch" and not (case.name == "nextafter" and is_before("torch", "2.11"))
    if has_gradient and (ours := gradients(row, on(xp, arguments))) is not DECLINED:
        assert_close(ours, gradients(body, on(xp, arguments)))
    return True


def assert_alike(case, arguments, got, want):
    if not all(np.array_equal(a, b, equal_nan=True) for a, b in zip(got, want, strict=True)):
        got, want = case.comparable(arguments, got), case.comparable(arguments, want)
    if case.name.startswith("histogram") and any(x.dtype == "float32" for x in arguments.arrays()):
        # A density is as precise as the edges.
        got, want = ([x.astype("float32") if x.dtype == "float64" else x for x in each] for each in (got, want))
    assert_close(got, want)


def assert_close(got, want):
    for ours, theirs in zip(got, want, strict=True):
        if ours.dtype.kind in "biu":
            np.testing.assert_array_equal(ours, theirs)
            continue
        tolerance = {2: 3e-2, 4: 2e-5}.get(ours.real.itemsize, 1e-11)
        ours, theirs = ours.astype(complex), theirs.astype(complex)  # noqa: PLW2901
        size = abs(theirs[np.isfinite(theirs)]).max(initial=1)
        np.testing.assert_allclose(ours, theirs, rtol=tolerance, atol=tolerance * min(size, 1e3))


def rows():
    for backend in BACKENDS:
        rules = importlib.import_module(f"xp_keras.{backend}")._backend.rules
        for declaration, its_rules in _namespace.rules_by_function(rules).items():
            for number, rule in enumerate(its_rules):
                # `at` returns no array, and `tests/functions/test_at.py` has its row.
                if "at" not in rule.names.split():
                    yield pytest.param(backend, declaration, rule, id=f"{backend}-{CASES[declaration].name}-{number}")


@pytest.mark.sampled("numpy", "torch", "tensorflow", one_in=3)
@pytest.mark.sampled("jax", one_in=15)
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("backend", "declaration", "rule"), list(rows()))
def test_row_gives_what_the_shared_body_gives(backend, declaration, rule):
    xp = importlib.import_module(f"xp_keras.{backend}")
    row, case = only(xp, declaration, rule), CASES[declaration]
    usual = [name for name in case.dtypes if name in rule.dtypes and hasattr(xp, name)]
    if backend in ("numpy", "torch", "mlx") or (backend == "tensorflow" and isinstance(rule.fix, Own)):
        dtypes = [name for name in sorted(rule.dtypes) if hasattr(xp, name)]
        count = DEPTH * max(8, (32 if backend == "tensorflow" else 64) // len(dtypes))
        fired = sum(checked(backend, declaration, row, each) for each in calls(declaration, dtypes, count))
    else:
        # These rows run the shared body or its kernel, and JAX and OpenVINO compile for each call, so a few do.
        dtypes = sorted(random.Random(case.name).sample(usual, len(usual)), key=lambda name: name != "float32")
        taken = [
            (each for each in calls(declaration, [name], 40) if checked(backend, declaration, row, each))
            for name in dtypes
        ]
        # A quick run stops at the first call that the row takes; a deep one goes on to every dtype.
        firsts = (next(each, None) for each in taken)
        fired = len(list(itertools.islice(filter(None, firsts), 1 if DEPTH == 1 else None)))
    assert fired, "no call reached this row"


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("backend", "declaration", "rule"), [row for row in rows() if row.values[0] == "torch"])
def test_row_agrees_under_autocast(backend, declaration, rule):
    import torch

    row = only(importlib.import_module("xp_keras.torch"), declaration, rule)
    for arguments in calls(declaration, sorted(rule.dtypes & {"float32", "bfloat16"}), 4):
        with torch.autocast("cpu"):
            checked(backend, declaration, row, arguments)


def checked(backend, declaration, row, arguments):
    try:
        return compare(backend, declaration, row, arguments)
    except AssertionError as failure:
        failure.add_note(f"for {arguments}")
        raise
