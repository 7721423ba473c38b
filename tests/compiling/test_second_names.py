"""A function's second name runs the same code as its first, so what compilers and derivatives make of one holds."""

import gc
import importlib
import sys

import pytest

from tests.support import BACKENDS, WRAPPING
from tests.support.cases import leaves, lookup
from tests.support.compare import assert_same, host
from tests.support.tracing import SECOND_NAMES, as_function_of_arrays, traceable_examples

EXAMPLES = {case.name: examples for case, examples in traceable_examples()}
pytestmark = pytest.mark.filterwarnings("ignore")


def _code_run_by(function, arguments):
    """Return the bytecode of each of our functions that a call enters, once it has filled their caches."""
    entered = []

    def note(frame, event, _):
        if event == "call" and frame.f_globals.get("__name__", "xp_keras").startswith("xp_keras"):
            entered.append(frame.f_code.co_code)

    arguments(function)
    profile = sys.getprofile()
    # A collection would run the finalisers of other tests' arrays.
    gc.disable()
    sys.setprofile(note)
    try:
        arguments(function)
    finally:
        sys.setprofile(profile)
        gc.enable()
    return entered


@pytest.mark.parametrize("name", SECOND_NAMES)
@pytest.mark.parametrize("namespace", dict.fromkeys(BACKENDS + WRAPPING))
def test_both_names_run_the_same_code(namespace, name):
    xp = importlib.import_module(f"xp_keras.{namespace}")
    second, first = lookup(xp, name), lookup(xp, SECOND_NAMES[name])
    for _, arguments in EXAMPLES[SECOND_NAMES[name]][:2]:
        ours = arguments.map(xp.asarray)
        assert _code_run_by(second, ours) == _code_run_by(first, ours) != []
        for got, want in zip(leaves(ours(second)), leaves(ours(first)), strict=True):
            assert_same(got, host(want), slack=0)


@pytest.mark.skipif("jax" not in BACKENDS, reason="JAX is left out")
@pytest.mark.parametrize("name", SECOND_NAMES)
def test_both_names_trace_to_the_same_program(name):
    """A compiled call on JAX enters no body."""
    import jax

    for _, arguments in EXAMPLES[name]:
        (second, arrays), (first, _) = (as_function_of_arrays(each, arguments) for each in (name, SECOND_NAMES[name]))
        assert str(jax.make_jaxpr(second)(*arrays)) == str(jax.make_jaxpr(first)(*arrays))
