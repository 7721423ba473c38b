"""On concrete arrays, a function of JAX compiles once, whatever the values of its data."""

import typing

import numpy as np
import pytest

from tests.rules.calls import CASES
from tests.support import BACKENDS
from tests.support.cases import call, lookup
from tests.support.releases import is_before, jax_in_32_bits

jax = pytest.importorskip("jax") if "jax" in BACKENDS else pytest.skip("JAX is left out", allow_module_level=True)

_X = np.array([[0.5, 2.0, -1.0], [3.0, 0.25, 1.5]], "float32")
_V, _I = np.array([0.0, 1.0, 2.5], "float32"), np.array([3, 1, 2])
#: The calls in which a parameter other than an operand is data, as functions of its value.
WITH_NUMBERS = {
    **dict.fromkeys(["quantile", "percentile", "nanquantile", "nanpercentile"], lambda v: call(_X, v, axis=1)),
    "quantile of several": lambda v: call(_X, [v, v / 2]),
    "nanquantile of integers": lambda v: call(_I, v),
    "clip": lambda v: call(_X, v, 2 * v),
    "where": lambda v: call(_X > 1, v, _X),
    "full": lambda v: call((2, 3), v),
    "full_like": lambda v: call(_X, v),
    "linspace": lambda v: call(v, 3 * v, 5),
    "logspace": lambda v: call(_V, 3 * v, 5, base=1 + v),
    "isclose": lambda v: call(_X, _V, rtol=v, atol=v),
    "allclose": lambda v: call(_X, _V, rtol=v),
    "nan_to_num": lambda v: call(_X, nan=v, posinf=v),
    "sum": lambda v: call(_X, initial=v),
    "nanmax": lambda v: call(_X, initial=v),
    "diff": lambda v: call(_X, prepend=v),
    "pad": lambda v: call(_X, 1, constant_values=v),
    "pad with a pair": lambda v: call(_X, 1, constant_values=(v, 2 * v)),
    "histogram": lambda v: call(_X, 3, (v, 4 * v)),
    "interp": lambda v: call(_X, _V, _V, left=v, right=v),
    "interp with a period": lambda v: call(_X, _V, _V, period=v),
    "trapezoid": lambda v: call(_X, dx=v),
    "gradient": lambda v: call(_X, v),
    "insert": lambda v: call(_V, 1, v),
    "insert elsewhere": lambda v: call(_V, int(v * 4), 1.0),
    "append": lambda v: call(_V, v),
    "select": lambda v: call([_X > 1], [_X], v),
    "searchsorted": lambda v: call(_V, v),
    "polyval": lambda v: call(_V, v),
    "kaiser": lambda v: call(5, v),
    "linalg.pinv": lambda v: call(_X, rtol=v / 100),
    "linalg.matrix_rank": lambda v: call(_X, rtol=v / 100),
    "take": lambda v: call(_X, int(v * 8)),
    "pow of integers": lambda v: call(_I, 2 + int(v * 8)),
}


@pytest.fixture(scope="module")
def compilations():
    """The list of the programs that JAX traces or compiles."""
    events = []

    def note(event, duration, **_):
        events.extend([event] * ("/compile/" in event))

    jax.monitoring.register_event_duration_secs_listener(note)
    yield events
    if not is_before("jax", "0.10"):
        jax.monitoring.unregister_event_duration_listener(note)


def _count(compilations, name, first, second):
    from xp_keras import jax as xp

    first.map(xp.asarray)(lookup(xp, name))
    operands = second.map(xp.asarray)
    compilations.clear()
    operands(lookup(xp, name))
    return len(compilations)


def test_a_new_shape_is_noticed(compilations):
    assert _count(compilations, "sum", call(np.ones(3)), call(np.ones(317)))


@pytest.mark.parametrize("name", WITH_NUMBERS)
def test_a_new_number_compiles_nothing(compilations, name):
    assert _count(compilations, name.split()[0], WITH_NUMBERS[name](0.125), WITH_NUMBERS[name](0.625)) == 0


_OF_NUMBERS = [
    case.name
    for each, case in CASES.items()
    if list(each.roles) == ["x1", "x2"]
    and "float32" in case.dtypes
    and float in typing.get_args(each.body.__annotations__["x2"])
    and case.name != "searchsorted"
]


@pytest.mark.parametrize("name", _OF_NUMBERS)
def test_a_new_operand_compiles_nothing(compilations, name):
    assert _count(compilations, name, call(_X, 0.125), call(_X, 0.625)) == 0


_HUNDREDTHS = np.arange(101, dtype="float32") / 100
#: Calls in which float32 would lose something of a Python number, with the last elements of their results.
WITH_PRECISE_NUMBERS = [
    (lambda xp: xp.histogram(xp.asarray(_HUNDREDTHS), 10, (0, 1))[0], [10, 10, 11]),
    (lambda xp: xp.pad(xp.asarray(_I), 1, constant_values=123456789.0), [123456789]),
    (lambda xp: xp.pad(xp.asarray(_I), 1, constant_values=0.99999999), [0]),
    (lambda xp: xp.sum(xp.asarray(_I), keepdims=True, initial=123456789.0), [123456795]),
    (lambda xp: xp.logical_and(xp.asarray(_V), 1e-50), [True]),
]


@pytest.mark.parametrize(("function", "tail"), WITH_PRECISE_NUMBERS)
def test_a_number_keeps_its_precision(function, tail):
    from xp_keras import jax as xp

    with jax_in_32_bits():
        assert function(xp).tolist()[-len(tail) :] == tail


@pytest.mark.parametrize(
    "function",
    [
        lambda xp: xp.pad(xp.asarray(_I), 1, constant_values=np.nan),
        lambda xp: xp.pad(xp.asarray(_I), 1, constant_values=3e9),
        lambda xp: xp.sum(xp.asarray(_I), initial=np.nan),
        lambda xp: xp.nanquantile(xp.asarray(_V), 1.00000001),
    ],
)
def test_a_number_out_of_range_raises(function):
    from xp_keras import jax as xp

    with jax_in_32_bits(), pytest.raises((ValueError, OverflowError)):
        function(xp)


def test_a_number_beside_a_weak_array_gives_a_result_that_is_not_narrowed_later():
    from xp_keras import jax as xp

    total = xp.add(jax.numpy.full(2, 200), 1)
    assert xp.multiply(total, xp.ones(2, dtype=xp.int8)).tolist() == [201, 201]
