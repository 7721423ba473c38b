"""Python numbers that are carried or returned by a branch neither widen float32 code nor round float64 code."""

from unittest.mock import Mock

import numpy as np
import pytest

import xp_keras
from tests.support.compare import assert_same, backend_of, host
from tests.support.exporting import each_exporter, exported
from tests.support.releases import is_before
from xp_keras import cond, get_namespace, grad, jit, scan, vmap, while_loop


def _assigned(y, number):
    y = xp_keras.wrap(y * 1)
    y[0] = number
    return y


_USES = {
    "operator": lambda y, number: y * number,
    "reflected": lambda y, number: (number * 2 - number) * y,
    "function": lambda y, number: get_namespace(y, number).where(y > 0, number, y),
    "clip": lambda y, number: get_namespace(y).clip(y, number / 2, number),
    "full_like": lambda y, number: get_namespace(y).full_like(y, number),
    "at": lambda y, number: get_namespace(y).at(y)[0].set(number),
    "assignment": _assigned,
}
_SOURCES = {
    "cond": lambda y: cond(y[0] > 0, lambda: 0.1, lambda: 2),
    "scan": lambda y: scan(lambda c, _: (c / 2, None), 0.4, length=2 + 0 * len(y), xs=get_namespace(y).tile(y, 2))[0],
    "while_loop": lambda y: while_loop(lambda s: s[0][0] < 2, lambda s: (s[0] + 1, s[1] / 10), (y, 1))[1],
}


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_number_takes_the_precision_of_the_array_that_it_meets(xp, run, request, dtype):
    if backend_of(xp) == "openvino" and dtype == "float64" and "jit" in request.node.name:
        pytest.skip("it compiles no float64")

    def f(y):
        numbers = [source(y) for source in _SOURCES.values()]
        return [use(y, number) for number in numbers for use in _USES.values()]

    for result in run(f, xp.ones(1, dtype=getattr(xp, dtype))):
        assert (host(result).dtype, host(result).tolist()) == (dtype, np.array([0.1], dtype).tolist())


@each_exporter
def test_a_number_in_a_model(exporter):
    model = exported(exporter, lambda y: [y * source(y) for source in _SOURCES.values()], np.ones(1, "float32"))
    for result in model(np.ones(1, "float32")):
        assert_same(result, np.float32([0.1]))


def test_a_carry_widens_nothing(xp, run):
    def f(x):
        def step(state, row):
            turn, rate, total = state
            return (turn + 1, rate / 2, total + row * rate * turn), None

        return scan(step, (0, 1.0, 0.0), x)[0]

    turn, rate, total = run(f, xp.ones(3, dtype=xp.float32))
    assert (int(turn), float(rate)) == (3, 0.125)
    assert_same(total, np.float32(1))


def test_a_differentiated_number_takes_the_widest_float_among_the_arguments(xp):
    wide, narrow = xp.ones(1, dtype=xp.float64), xp.ones(1, dtype=xp.float32)
    assert host(grad(lambda t, *arrays: t * t)(0.1, narrow, wide)).tolist() == 0.2
    assert host(grad(lambda t, *arrays: t * t)(0.1, narrow)).dtype == np.float32


def test_a_mapped_branch_may_return_numbers(xp, run):
    halves = vmap(lambda x: x * cond(x > 1, lambda: 0.5, lambda: 1))
    assert_same(run(halves, xp.asarray([1, 4], dtype=xp.float32)), np.float32([1, 2]))


def test_a_counter_is_not_cut_to_a_narrow_array(compiling_xp):
    if backend_of(compiling_xp) == "jax":
        pytest.skip("JAX's own weak arrays keep JAX's rules")
    compiled = jit(lambda x: compiling_xp.less(x, scan(lambda n, _: (n + 100, None), 0, x)[0]))
    assert compiled(compiling_xp.asarray([50, 60, 70], dtype=compiling_xp.int8)).tolist() == [True] * 3


@pytest.mark.filterwarnings("ignore:overflow")
@pytest.mark.parametrize(
    "term",
    [
        "(i > 0) + (i > 1)",
        "1 - (i > 0)",
        "(i > 0) * 0.1",
        "2**-i",
        "10 ** (i + 18) % 7",
        "6 // i",
        "np.float64(0.1) * i",
        "i * np.int8(100) > 0",
        "abs((-1.0 * i) ** 0.5)",
        "(1.0 * i) ** -1",
        "8 >> (i - 1)",
    ],
)
def test_a_counter_has_the_arithmetic_of_the_plain_call(compiling_xp, term):
    def outcome(f):
        try:
            return host(f(compiling_xp.ones(3, dtype=compiling_xp.float32))).tolist()
        except (ArithmeticError, TypeError, ValueError) as failure:
            return type(failure)

    def f(x):
        return scan(lambda i, row: (i + 1, row * eval(term, {"i": i, "np": np})), 0, x)[1]

    if backend_of(compiling_xp) == "openvino" and "**" in term and "1.0" not in term:
        assert issubclass(outcome(jit(f)), OverflowError)
    elif backend_of(compiling_xp) == "jax" and ("-i" in term or "0.5" in term):
        pytest.skip("on JAX a counter is one of its own arrays")
    else:
        assert outcome(jit(f)) == pytest.approx(outcome(f))


def test_a_counter_is_a_bound_of_a_slice(compiling_xp):
    def f(x):
        # An older JAX keeps no record of `+ 2`.
        own = xp_keras.wrap if backend_of(compiling_xp) == "jax" and is_before("jax", "0.7") else lambda i: i
        return scan(lambda i, _: (i + 1, xp_keras.wrap(x)[(j := own(i)) * 2 : 2 * (j + 1)].sum()), 0, x[:2])[1]

    assert jit(f)(compiling_xp.arange(4.0, dtype=compiling_xp.float32)).tolist() == [1, 5]


def test_nested_loops_are_not_traced_twice_as_often_with_each_level(looping_xp):
    traces = Mock()

    def total(x):
        traces()
        return x if not x.ndim else scan(lambda c, row: (c + total(row), None), 0.0, x)[0]

    depth = 6
    assert jit(total)(looping_xp.ones((2,) * depth, dtype=looping_xp.float32)).item() == 2**depth
    assert traces.call_count <= (2 if backend_of(looping_xp) == "tensorflow" else 1) * (depth + 1) ** 2


@pytest.mark.skip_backend("numpy", "jax", reason="their arrays are widened by such a scalar")
def test_a_number_stays_one_when_it_meets_a_scalar_of_numpys(xp, run):
    halves = run(lambda x: scan(lambda c, row: (c * np.float64(0.5), row * c), 1.0, x)[1], xp.ones(3, dtype=xp.float32))
    assert_same(halves, np.float32([1, 0.5, 0.25]))
