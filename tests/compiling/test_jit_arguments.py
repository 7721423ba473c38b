"""What `jit` does with its arguments and results is what the plain call does."""

import collections
import dataclasses
import functools
import random
import sys
import types
import warnings
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

import numpy as np
import pytest

import xp_keras
from tests.programs import containers
from tests.support import BACKENDS, WRAPPING
from tests.support.compilers import traces_to_compile
from tests.support.natives import native

COMPILED = (*WRAPPING, *[name for name in ("jax", "torch") if name in BACKENDS], *["numpy"] * ("openvino" in BACKENDS))
WRITABLE = [name for name in COMPILED if name != "jax"]


class Way:
    """A namespace and its compiler. NumPy's arrays go through OpenVINO."""

    def __init__(self, name):
        self.name, self.xp = name, functools.reduce(getattr, name.split("."), xp_keras)
        self.jit = functools.partial(xp_keras.jit, backend="openvino" if name == "numpy" else None)
        #: A runtime's model is also checked against the function, on the arguments and on a probe.
        self.calls_to_compile = 3 if name == "numpy" else traces_to_compile(self.xp)

    def array(self, values):
        return self.xp.asarray(values, dtype=self.xp.float32)


@pytest.fixture(params=COMPILED)
def way(request):
    if "torch" in request.param and "inductor" not in request.fixturenames:
        # Inductor has no part in most of these, and takes seconds for each graph.
        request.getfixturevalue("without_inductor")
    return Way(request.param)


@pytest.fixture
def inductor():
    """Keep torch's usual compiler."""


def only(names):
    return pytest.mark.parametrize("way", names, indirect=True)


@dataclasses.dataclass
class State:
    w: object
    rate: float = 2.0

    def __post_init__(self):
        self.rate *= 2


@dataclasses.dataclass(frozen=True, slots=True)
class Box:
    value: object


class Table(containers.Table):
    def __init__(self, *, first):
        super().__init__({"w": first})


class Model:
    def __init__(self, w):
        self.w, self.layers, self.itself, self.factor = w, [{"bias": w}], self, 1

    def __call__(self, x):
        xp = xp_keras.get_namespace(x)
        return x * xp.asarray(self.w) * self.factor + xp.asarray(self.layers[0]["bias"])


CONTAINERS = {
    "dataclass": (State, lambda held: held.w),
    "frozen": (Box, lambda held: held.value),
    "ordered": (lambda w: collections.OrderedDict(w=w), lambda held: held["w"]),
    "default": (lambda w: collections.defaultdict(list, w=w), lambda held: held["w"]),
    "proxy": (lambda w: types.MappingProxyType({"w": w}), lambda held: held["w"]),
    "user": (lambda w: collections.UserDict(w=w), lambda held: held["w"]),
    "deque": (lambda w: collections.deque([w], 3), lambda held: held[0]),
    "own": (lambda w: Table(first=w), lambda held: held["w"]),
}


@pytest.mark.parametrize("kind", CONTAINERS)
def test_dataclasses_and_mappings_are_containers(way, kind):
    pack, unpack = CONTAINERS[kind]
    traces = Mock(return_value=None)
    compiled = way.jit(
        lambda held: traces() or pack(unpack(held) * (4 if isinstance(held, dict) else getattr(held, "rate", 4)))
    )
    for value in (1, 2):
        given = pack(way.array([value]))
        result = compiled(given)
        assert type(result) is type(given)
        assert type(unpack(result)) is type(unpack(given))
        assert (unpack(result).tolist(), getattr(result, "rate", 4)) == ([4 * value], 4)
    assert traces.call_count == way.calls_to_compile


def test_changes_to_containers_reach_the_caller(way):
    def step(state, table, log):
        state.w = state.w + 1
        table["new"] = [state.w * 2, table.pop("old")]
        log.append(state.w)
        return state

    compiled = way.jit(step)
    for value in (1, 5):
        kept = way.array([0])
        state, table, log = State(way.array([value])), {"old": way.array([7]), "kept": kept}, []
        assert compiled(state, table, log) is state
        assert [x.tolist() for x in (state.w, *table["new"], *log)] == [[value + 1], [2 * value + 2], [7], [value + 1]]
        assert list(table) == ["kept", "new"]
        assert table["kept"] is kept


def test_a_container_that_is_passed_twice_is_one(way):
    def function(first, second):
        first["w"] = first["w"] + 1
        return second["w"]

    table = {"w": way.array([1])}
    assert way.jit(function)(table, table).tolist() == table["w"].tolist() == [2]


@only(WRITABLE)
def test_a_write_reaches_the_caller(way):
    def function(x, held):
        x[0] = 9
        held.value.T[1] += x[:2]
        return x * 2

    compiled = way.jit(function)
    for _ in range(2):
        x, y = way.array([[1, 2], [3, 4], [5, 6]]), way.array([[0, 0], [0, 0]])
        row = x[0]
        assert compiled(x[:, 1], Box(y)).tolist() == [18, 8, 12]
        assert (x.tolist(), row.tolist(), y.tolist()) == ([[1, 9], [3, 4], [5, 6]], [1, 9], [[0, 9], [0, 4]])


@only(WRITABLE)
@pytest.mark.usefixtures("inductor")
def test_arguments_that_overlap_see_each_others_writes(way):
    def function(first, second):
        first += 10
        second[0] *= 2
        return first + second

    def run(function, make, pick):
        x = make([1, 2, 3, 4])
        return function(*pick(x)).tolist(), x.tolist()

    compiled = way.jit(function)
    for pick in (
        lambda x: (x[:2], x[2:] + 0),
        lambda x: (x[:2], x[2:]),
        lambda x: (x[:2], x[1:3]),
        lambda x: (x[1:3], x[:2]),
        lambda x: (x[2:], x[2:]),
        lambda x: (x[:2],) * 2,
        lambda x: (x[2:], x[:2]),
        lambda x: (x[1:3], x[2:]),
    ):
        assert run(compiled, way.array, pick) == run(function, np.array, pick)


@only([*WRAPPING, *{"numpy"} & {*COMPILED}])
def test_an_argument_reshapes_as_its_layout_says(way):
    def function(x):
        xp_keras.get_namespace(x).reshape(x, (-1,))[0] = 9
        return x + 0

    compiled, x = way.jit(function), way.array([[1, 2], [3, 4]])
    assert (compiled(x.T).tolist(), x.tolist()) == ([[1, 3], [2, 4]], [[1, 2], [3, 4]])
    assert compiled(x).tolist() == x.tolist() == [[9, 2], [3, 4]]


@only(WRAPPING)
def test_results_stay_views_of_the_arguments_and_of_each_other(way):
    def function(x):
        y, z = x * 2, x * 3
        x += 1
        return x, x[0], y, y.T, z[0], z.T, (x * 4).T

    def run(function, xp, x):
        results = function(x.T)
        for number, result in enumerate(results):
            result[0] += 100 * number
        xp.reshape(results[-1], (-1,))[0] = -1
        return [each.tolist() for each in (x, *results)]

    compiled, values = way.jit(function), [[1, 2], [3, 4]]
    for _ in range(2):
        assert run(compiled, way.xp, way.array(values))[:-1] == run(function, np, np.array(values))[:-1]
    assert run(compiled, way.xp, way.array(values)) == run(function, way.xp, way.array(values))


@only([name for name in WRAPPING if "torch" not in name])
def test_threads_that_write_through_jit_lose_nothing(way):
    def count(x, place):
        x[place] += 1

    compiled, x = way.jit(count), way.array([0, 0, 0])
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda place: [compiled(x, place) for _ in range(40)], range(3)))
    assert x.tolist() == [40] * 3


@only([name for name in ("tensorflow", "openvino") if name in BACKENDS])
def test_a_native_tensor_takes_no_write(way):
    def on_its_own(x):
        y = way.xp.asarray(x)
        y[0] = 9
        x += 1
        return x, y, x[1:].T

    tensor = native(way.name, np.array([1, 2], "float32"))
    assert [x.tolist() for x in way.jit(on_its_own)(tensor)] == [[2, 3], [9, 2], [3]]
    assert way.jit(lambda x: x)(tensor).tolist() == xp_keras.to_numpy(tensor).tolist() == [1, 2]
    for write in (lambda x: x.__setitem__(0, 9), lambda x: x[:1].__setitem__(0, 9)):
        with pytest.raises(xp_keras.TracingError, match=r"xp_keras\.wrap"):
            way.jit(write)(tensor)


@only({"numpy"} & {*COMPILED})
def test_a_read_only_array_takes_no_write(way):
    with pytest.raises(xp_keras.TracingError, match="read-only"):
        way.jit(lambda x: x.__setitem__(0, 9))(np.broadcast_to(np.float32(1), (2,)))


@only({"torch.wrapped"} & {*COMPILED})
def test_a_write_to_a_tensor_beside_wrapped_arrays_is_not_lost(way):
    def function(x, tensor):
        tensor += 1
        return x + tensor

    x, tensor = way.array([1]), xp_keras.torch.ones(1)
    assert way.jit(lambda x, tensor: x + tensor)(x, tensor).tolist() == [2]
    assert (way.jit(function)(x, tensor).tolist(), tensor.tolist()) == ([3], [2])


@pytest.mark.parametrize("form", ["argument", "bound", "callable"])
def test_a_method_follows_its_object(way, form):
    model, x = Model(way.array([2])), way.array([1])
    compiled = {
        "argument": functools.partial(way.jit(Model.__call__), model),
        "bound": way.jit(model.__call__),
        "callable": way.jit(model),
    }[form]
    assert compiled(x).tolist() == [4]
    model.w = model.w * 5
    assert compiled(x).tolist() == [12]
    model.layers[0]["bias"] = way.array([0])
    assert compiled(x).tolist() == [10]
    model.w += 1
    assert compiled(x).tolist() == [11]
    model.factor = 2
    assert compiled(x).tolist() == [22]


def test_an_object_that_did_not_change_does_not_trace_again(way):
    traces, model = Mock(return_value=None), Model(way.array([2]))
    model.rng = np.random.default_rng(0)
    compiled = way.jit(lambda model, x: traces() or model(x))
    for value in (1, 2, 3):
        model.rng.normal()
        assert compiled(model, way.array([value])).tolist() == [2 * value + 2]
    assert traces.call_count == way.calls_to_compile


def test_numpy_arrays_in_a_dataclass_are_constants_beside_another_backend(way):
    held = Box(np.array([2], "float32"))
    compiled = way.jit(lambda x, held: x * xp_keras.get_namespace(x).asarray(held.value))
    assert compiled(way.array([1]), held).tolist() == [2]
    held.value[0] = 3
    assert compiled(way.array([1]), held).tolist() == [3]
    if way.name != "numpy":
        with pytest.raises(TypeError, match="two backends"):
            compiled(way.array([1]), [held.value])


@only({"numpy"} & {*COMPILED})
def test_weights_that_torch_updates_in_place_are_seen_by_another_compiler(way):
    torch = pytest.importorskip("torch")
    layer, x = torch.nn.Linear(1, 1), way.array([1])
    compiled = way.jit(lambda layer, x: x * xp_keras.openvino.asarray(layer.bias))
    for value in (2, 3):
        torch.nn.init.constant_(layer.bias, value)
        assert compiled(layer, x).tolist() == [value]


def test_a_method_that_counts_its_calls_goes_on_counting(way):
    def step(model, x):
        model.factor += 1
        return x * model.factor

    compiled, model = way.jit(step), Model(None)
    for _ in range(2):
        model.factor = 1
        assert [compiled(model, way.array([1])).tolist() for _ in range(2)] == [[2], [3]]


@only([name for name in COMPILED if "torch" not in name])
def test_a_traced_array_in_an_object_is_refused(way):
    def keep(model, x):
        model.w = x * 2

    model = Model(None)
    for function in (keep, lambda _, x: Model(x + 1), lambda _, x: Model(xp_keras.unwrap(x + 1))):
        with pytest.raises(xp_keras.TracingError, match="left a traced array in an object"):
            way.jit(function)(model, way.array([1]))
    assert model.w is None


def test_a_generator_is_refused(way):
    rng = np.random.default_rng(0)
    for given in (rng, {"rng": rng}, State(rng)):
        with pytest.raises(xp_keras.TracingError, match="Draw outside"):
            way.jit(lambda x, rng: x)(way.array([1]), given)
    assert xp_keras.jit(lambda x, rng: x + rng.integers(1))(np.ones(1), rng).tolist() == [1]


@pytest.mark.parametrize("make", [np.random.default_rng, np.random.RandomState, random.Random])
def test_a_draw_from_an_objects_generator_is_refused(way, make):
    with pytest.raises(xp_keras.TracingError, match="Draw outside"):
        way.jit(lambda x, model: x + model.w.random())(way.array([1]), Model(make(0)))


def test_static_values_that_are_equal_but_differ_get_their_own_graphs(way):
    compiled = way.jit(lambda x, box: (x + 1, box.value))
    for value in (1, 1.0, True, 0.0, -0.0, (1,), (1.0,), frozenset([1]), frozenset([1.0])):
        assert repr(compiled(way.array([1]), Box(value))[1]) == repr(value)


def test_a_nan_is_one_static_value(way):
    traces = Mock(return_value=None)
    compiled = way.jit(lambda x, fill, box: traces() or x + fill)
    for _ in range(3):
        assert np.isnan(compiled(way.array([1]), float("nan"), Box(float("nan"))).tolist()).all()
    assert traces.call_count == way.calls_to_compile


def test_a_numpy_scalar_is_an_input(way):
    def function(x, rate):
        rate += 1
        return x * rate, rate.ndim

    traces = Mock(return_value=None)
    compiled = way.jit(lambda *args: traces() or function(*args))
    for value in (1, 2, 3):
        product, rank = compiled(way.array([2]), np.float32(value))
        assert (product.tolist(), product.dtype, rank) == ([2 * value + 2], way.xp.float32, 0)
    assert traces.call_count == way.calls_to_compile


@only({"numpy"} & {*COMPILED})
def test_recompiling_for_one_number_warns_once(way):
    compiled = way.jit(lambda x, rate: x * rate)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for length in range(1, 11):
            compiled(way.xp.ones(length, "float32"), length)
        assert not caught
        for rate in range(20):
            compiled(way.array([1]), rate / 2)
    (warning,) = caught
    assert "the argument rate" in str(warning.message)
    assert "0-d array" in str(warning.message)
    assert warning.filename == __file__


def test_a_compiled_function_calls_another(way):
    @way.jit
    def inner(state, rate):
        state.w = state.w * rate

    def outer(x):
        state = State(x)
        inner(state, 3)
        return state.w

    assert way.jit(outer)(way.array([1])).tolist() == [3]


@pytest.mark.parametrize("name", [name for name in ("jax", "torch") if name in BACKENDS])
def test_a_wrapped_result_of_native_arguments_has_values(name):
    compiled = xp_keras.jit(lambda x: xp_keras.wrap(x) * 2)
    for value in (1.0, 2.0):
        assert compiled(Way(name).xp.asarray([value])).tolist() == [2 * value]


def test_the_static_fields_of_a_dataclass_keep_their_values(way):
    @dataclasses.dataclass(eq=False)
    class Model:
        scale: object
        classes: np.ndarray = dataclasses.field(metadata={"static": True})
        count: np.int64 = dataclasses.field(metadata={"static": True})
        taps: np.ndarray = dataclasses.field(metadata={"static": True})

    compiled = way.jit(lambda model, x: x[: model.count] * float(np.sum(model.taps)) * model.scale)
    model, x = Model(way.array(1), np.array(["cat", "dog"]), np.int64(2), np.ones(3, "float32")), way.array([1] * 4)
    assert compiled(model, x).tolist() == [3, 3]
    model.taps[0] = 5
    assert compiled(model, x).tolist() == [7, 7]
    model.count = np.int64(1)
    assert compiled(model, x).tolist() == [7]


def test_a_call_like_the_last_one_is_told_from_one_that_differs(way):
    def described(*args, **kwargs):
        return kwargs.get("x", args[0]) * 2, [each * 1 if hasattr(each, "dtype") else each for each in args[1:]]

    x, point = way.array([1, 2]), collections.namedtuple("Point", "first")
    extras = [1, True, 1.0, 0.0, -0.0, "1", None, (1,), [1], point(1), {"a": 1}, {"b": 1}, ([], 1), ([1],), x, x[:1]]
    calls = [((x, extra), {}) for extra in extras] + [((x,), {"x": x + 1}), ((x,), {"y": x + 1}), ((x[:1],), {})]
    compiled = way.jit(described)
    for args, kwargs in calls:
        for _ in range(2):
            got, want = compiled(*args, **kwargs), described(*args, **kwargs)
            assert (got[0].tolist(), repr(got[1])) == (want[0].tolist(), repr(want[1]))


@only(WRITABLE)
def test_repeated_calls_write_to_their_own_arguments(way):
    def advance(state, other):
        state["x"] += 1
        state["seen"] = other * 1
        return state

    compiled = way.jit(advance)
    for turn in range(4):
        state = {"x": way.array([turn, 0])}
        assert compiled(state, state["x"] if turn == 3 else way.array([7, 7])) is state
        assert (state["x"].tolist(), state["seen"].tolist()) == ([turn + 1, 1], [4, 1] if turn == 3 else [7, 7])


@only(WRITABLE)
def test_a_repeated_call_notices_another_layout(way):
    def clear(x):
        xp_keras.get_namespace(x).reshape(x, (-1,))[0] = 0

    compiled = way.jit(clear)
    for is_transposed in (False, False, True):
        x = way.array([[1, 2], [3, 4]])
        compiled(x.T if is_transposed else x)
        assert x[0, 0].item() == is_transposed


def test_a_container_that_changes_during_the_trace_gets_another_graph(way):
    state = {"step": 0}

    def advance(x, given):
        result = x + given["step"]
        state["step"] += 1
        return result

    compiled = way.jit(advance)
    assert [compiled(way.array(1), state).item() for _ in range(4)] == [1, 2, 3, 4]


@only([name for name in COMPILED if name == "jax"])
def test_weak_types_keep_their_own_results(way):
    jnp = sys.modules["jax.numpy"]
    compiled, halves = way.jit(lambda scale, x: str((scale * x).dtype)), jnp.ones(2, "float16")
    weak = jnp.asarray(2.0)
    strong = jnp.asarray(2.0, dtype=weak.dtype)
    assert [compiled(x, halves) for x in (weak, strong, weak)] == ["float16", str(weak.dtype), "float16"]
