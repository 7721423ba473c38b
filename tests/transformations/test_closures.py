"""What a transformed function reads from outside it, and what it changes there."""

import collections
import contextlib
import dataclasses
import enum
import fractions
import functools
import itertools
import math
import os
import sys
import types
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

import numpy as np
import pytest

import xp_keras
from tests.support import BACKENDS
from tests.support.compare import assert_same, backend_of, host
from tests.support.compilers import traces_to_compile
from xp_keras import TracingError, cond, get_namespace, grad, jit, scan, vmap, while_loop

X = np.float32([1, 2, 3])
_RNG = np.random.default_rng(0)
_SOURCE = """
import numpy as np
scale, table, unread = 1.0, np.ones(3, "float32"), 0

class Settings:
    factor = 1

    def __init__(self):
        self.start = start

    def times(self, x):
        return x * self.factor * config.gain * self.start * getattr(self, f"step_{0}") * sum(values) * helper.extra

class Mine(Settings):
    step_0 = 1

def helper(x, options={"by": 1}):
    return Mine().times(x) * scale * options["by"]

helper.extra, start, table_of_one = 1, 1, {"a": 1}
values = table_of_one.values()

def f(x):
    traces()
    return helper(x) * xp.asarray(table) * rates[0]["now"]
"""


@pytest.mark.parametrize(
    "change",
    [
        "scale = 2.0",
        "table *= 2",
        "table = table * 2",
        "Settings.factor = 2",
        "Mine.factor = 2",
        "Mine.step_0 = 2",
        "start = 2",
        "helper.extra = 2",
        "table_of_one['a'] = 2",
        "config.gain = 2",
        "rates[0]['now'] = 2",
        "rates.insert(0, {'now': 2})",
        "helper.__defaults__[0]['by'] = 2",
        "helper = lambda x: 2 * x",
    ],
)
def test_a_global_that_changed_traces_again(compiling_xp, change):
    config = types.ModuleType("config")
    config.gain = 1
    scope = {"xp": compiling_xp, "config": config, "rates": [{"now": 1}], "traces": Mock(), "__name__": "script"}
    exec(_SOURCE, scope)
    compiled, x = jit(scope["f"]), compiling_xp.asarray(X)
    assert_same(compiled(x), X)
    scope["unread"] = 5
    assert_same(compiled(x), X)
    exec(change, scope)
    for _ in range(2):
        assert_same(compiled(x), 2 * X)
    assert scope["traces"].call_count == 2 * traces_to_compile(compiling_xp)


_HIDING = """
import configparser, enum, functools, operator, threading, types, typing
import numpy as np
G, module, parser, event = 1, types.ModuleType("mine"), configparser.ConfigParser(), threading.Event()
line = np.poly1d([1])
masked, boxes, row = np.ma.array([1, -1, 1]), np.array([{"a": 1}]), np.ones(1, [("a", "i4")])[0]
parser["DEFAULT"]["a"] = "1"
Kind = enum.Enum("Kind", {"A": [1]})
class Meta(type):
    a = 1
class One(metaclass=Meta):
    b = 1
    def do_read(self, *more):
        return G
    part, single = functools.partialmethod(do_read), functools.singledispatchmethod(do_read)
class Two(One):
    b = 2
class Pair(typing.NamedTuple("Pair", [])):
    pass
@functools.cache
def settings():
    return {"a": 1}
def helper(by=1):
    return by
one, pair, caller, name = One(), Pair(), operator.methodcaller("do_read"), "read"
pair.a = 1
"""


@pytest.mark.skipif("openvino" not in BACKENDS, reason="one compiler shows it")
@pytest.mark.parametrize(
    ("read", "change"),
    [
        ("getattr(one, 'do_' + name)()", "G = 2"),
        ("one.part()", "G = 2"),
        ("one.single(0)", "G = 2"),
        ("caller(one)", "G = 2"),
        ("globals()['G']", "G = 2"),
        ("settings()['a']", "settings()['a'] = 2"),
        ("getattr(module, 'a', 1)", "module.a = 2"),
        ("sum([value for key, value in vars(One).items() if len(key) == 1])", "One.b = 2"),
        ("masked.sum()", "masked[1] = np.ma.masked"),
        ("boxes[0]['a']", "boxes[0]['a'] = 2"),
        ("row['a']", "row['a'] = 2"),
        ("helper()", "helper.__code__ = (lambda by: 2).__code__"),
        ("helper()", "helper.__defaults__ = (2,)"),
        ("one.b", "one.__class__ = Two"),
        ("One.a", "Meta.a = 2"),
        ("pair.a", "pair.a = 2"),
        ("Kind.A.value[0]", "Kind.A.value[0] = 2"),
        ("parser['DEFAULT']['a']", "parser['DEFAULT']['a'] = '2'"),
        ("line(0)", "line[0] = 2"),
        ("1 + event.is_set()", "event.set()"),
    ],
)
def test_a_change_by_a_side_door_traces_again(read, change):
    scope = {"__name__": "script"}
    exec(_HIDING, scope)
    compiled = jit(eval(f"lambda x: x * float({read})", scope), backend="openvino")
    for _ in range(3):
        assert_same(compiled(X), X)
    exec(change, scope)
    assert_same(compiled(X), 2 * X)


def test_a_holder_of_floats_is_not_its_own_gradient():
    for holder in (type("Weights", (), {"__init__": lambda self: setattr(self, "w", 2.0)})(), fractions.Fraction(1, 2)):
        with pytest.raises(TypeError, match=r"argument 0\[1\] is a \w+ that holds floats"):
            grad(lambda pair: pair[0].sum())((X, holder))


def test_the_methods_of_a_container_are_watched(compiling_xp):
    @dataclasses.dataclass
    class Layer:
        w: object

        def apply(self):
            return self.w * scale

    compiled = jit(lambda layer: layer.apply())
    for scale in (1, 2):
        assert_same(compiled(Layer(compiling_xp.asarray(X))), scale * X)


def test_a_library_in_a_closure_compiles_once(compiling_xp):
    import pandas

    frame, traces = pandas.DataFrame({"rate": [1.0, 1.0]}), Mock(return_value=None)
    compiled = jit(vmap(lambda x: traces() or x * float(frame["rate"].sum())))
    for _ in range(6):
        assert_same(compiled(compiling_xp.asarray(X)), 2 * X)
    assert traces.call_count <= 3 * traces_to_compile(compiling_xp)


def test_a_cache_keeps_no_traced_array(compiling_xp):
    table = functools.cache(lambda count: compiling_xp.ones(count, dtype=compiling_xp.float32) * 2)
    assert_same(jit(lambda x: x * table(3))(compiling_xp.asarray(X)), 2 * X)
    assert host(table(3)).tolist() == [2] * 3


def test_a_first_use_may_set_something_up_where_the_body_is_sure_to_run(looping_xp):
    def scaled(x):
        notes.setdefault("factor", 2)
        return x * notes["factor"]

    for f in (vmap(scaled), lambda x: scan(lambda c, _: (scaled(c), None), x, length=1)[0]):
        notes = {}
        assert_same(jit(f)(looping_xp.asarray(X)), 2 * X)
    notes, counter = {}, collections.Counter()
    with pytest.raises(TracingError, match=r"changes notes\['factor'\]"):
        jit(lambda x: cond(x[0] > 5, scaled, lambda x: x, x))(looping_xp.asarray(X))
    with pytest.raises(TracingError, match=r"changes counter\['n'\]"):
        vmap(lambda x: counter.update("n") or x)(looping_xp.asarray(X))


def test_a_map_cannot_write_to_what_its_rows_share(xp):
    def counting(x, shared):
        shared["n"] += 1
        return x

    for shared in ({"n": 0}, {"n": xp_keras.wrap(xp.zeros(1))}):
        with pytest.raises(TracingError, match="made outside it"):
            vmap(counting, (0, None))(xp.asarray(X), shared)


def test_the_effects_of_a_differentiated_function_happen_once(xp, run):
    def loss(x, state):
        state["n"] += 1
        return cond(x[0] > 0, lambda: scan(lambda c, row: (c + row, None), x[0], x)[0], lambda: x[0]) * state["n"]

    state, numbers, w = {"n": 0}, itertools.count(1), xp.asarray(X)
    assert_same(run(grad(loss), w, state), np.float32([2, 1, 1]))
    assert state == {"n": 1}
    assert host(grad(lambda scale: scale * next(numbers) * w[0])(1.0)) == 1


def test_a_closure_that_changes_back_finds_its_graph(compiling_xp):
    traces, x, weights = Mock(return_value=None), compiling_xp.asarray(X), compiling_xp.asarray(X)
    compiled = jit(grad(lambda x: traces() or compiling_xp.sum(x * weights) * scale))
    for scale in (1.0, 2.0, 1.0, 2.0):
        assert_same(compiled(x), X * scale)
    assert traces.call_count == 2 * traces_to_compile(compiling_xp)
    weights = compiling_xp.asarray(-X)
    assert_same(compiled(x), X * -2)


def test_a_view_that_is_read_only_follows_its_base(compiling_xp):
    base = np.ones(3, "float32")
    view = np.broadcast_to(base, (3,))
    compiled = jit(lambda x: x * compiling_xp.asarray(view))
    for value in (1, 2):
        base[:] = value
        assert_same(compiled(compiling_xp.asarray(X)), X * value)


def test_a_data_frame_is_watched(compiling_xp):
    import pandas

    frame = pandas.DataFrame({"rate": [1.0, 5.0]})
    compiled = jit(lambda x: x * float(frame["rate"][0]))
    for value in (1, 2):
        frame.loc[0, "rate"] = value
        assert_same(compiled(compiling_xp.asarray(X)), X * value)


def test_what_a_function_changes_outside_it_changes_at_every_call(compiling_xp):
    count, calls, numbers = 0, np.zeros(1), itertools.count(1)

    def counting(x):
        nonlocal count
        count += 1
        return x * count

    def writing(x):
        calls[0] += 1
        return x * calls.item()

    for compiled in map(jit, (counting, writing, lambda x: x * next(numbers))):
        assert [compiled(compiling_xp.asarray(X))[0].item() for _ in range(3)] == [1, 2, 3]


@pytest.mark.parametrize(
    "draw",
    [
        lambda: np.random.normal(),
        lambda: np.random.default_rng().normal(),
        lambda: _RNG.normal(),
    ],
)
def test_a_draw_that_would_repeat_is_refused(compiling_xp, draw):
    for transform in (jit, vmap):
        with pytest.raises(TracingError, match="Draw outside"):
            transform(lambda x: x + draw())(compiling_xp.asarray(X))


def test_a_generator_with_a_seed_is_a_constant(compiling_xp):
    compiled = jit(lambda x: x * np.random.default_rng(0).integers(2, 3).item())
    assert_same(compiled(compiling_xp.asarray(X)), 2 * X)


def test_the_environment_is_watched(compiling_xp, monkeypatch):
    compiled = jit(lambda x: x * int(os.getenv("XP_KERAS_FACTOR")))
    for factor in (1, 2):
        monkeypatch.setenv("XP_KERAS_FACTOR", str(factor))
        assert_same(compiled(compiling_xp.asarray(X)), factor * X)


def test_each_call_has_results_of_its_own(compiling_xp):
    with pytest.raises(TracingError, match="left a traced array"):
        jit(lambda x: {"a": x * 2}.values())(compiling_xp.asarray(X))
    compiled, x = jit(lambda x: (x, np.zeros(2), {1})), compiling_xp.asarray(X)
    for _ in range(3):
        _, zeros, members = compiled(x)
        assert (zeros.tolist(), members) == ([0, 0], {1})
        zeros += 1
        members.add(2)


@pytest.mark.parametrize("name", [name for name in ("torch", "openvino") if name in BACKENDS])
def test_a_write_through_an_imported_array_is_not_lost(name, without_inductor):
    xp, buffer = getattr(xp_keras, name), np.zeros(3, "float32")
    with pytest.raises(TracingError, match="cannot reach a NumPy array"):
        jit(lambda x: xp.asarray(buffer).__setitem__(0, x[0]))(xp.asarray(X))


@pytest.mark.parametrize(
    "loop",
    [
        lambda f, x: scan(lambda c, _: (f(c), None), x, length=3),
        lambda f, x: while_loop(lambda c: c[0] < 4, f, x),
        lambda f, x: cond(x[0] > 1, f, lambda x: x, x),
        lambda f, x: vmap(f)(x),
    ],
)
def test_a_function_that_runs_once_for_many_steps_must_change_nothing(looping_xp, loop):
    steps, count = np.zeros(1), 0

    def writing(x):
        steps[0] += 1
        return x + 1

    def counting(x):
        nonlocal count
        count += 1
        return x + 1

    for f, name in ((writing, "steps"), (counting, "count")):
        with pytest.raises(TracingError, match=f"changes {name}, which was made outside it"):
            jit(loop)(f, looping_xp.asarray(X))


@pytest.mark.parametrize("caught", [NotImplementedError, Exception, BaseException])
def test_no_handler_changes_a_gradient(xp, run, caught):
    def f(x):
        try:
            return cond(x[0] > 0, lambda: scan(lambda c, row: (c * row, None), x[0], x)[0], lambda: x[0])
        except caught:
            return xp.sum(x)

    assert_same(run(grad(f), xp.asarray(X)), np.float32([12, 3, 2]))


@pytest.mark.parametrize("leave", [math.exp, float, complex, np.asarray])
def test_what_would_lose_a_gradient_is_refused(xp, leave):
    with pytest.raises(TracingError, match=r"^(grad|__\w+__)\(\) on .*would lose the gradient.*get_namespace"):
        grad(lambda x: leave(x[0]) * x[1])(xp.asarray(X))


@pytest.mark.skip_backend("numpy", "openvino", "jax", "mlx", reason="they have no tape")
def test_another_backend_cannot_take_what_the_users_own_tape_follows(xp):
    x, tape = xp_keras.unwrap(xp.asarray(X)), contextlib.nullcontext()
    if backend_of(xp) == "torch":
        x = x.clone().requires_grad_()
    else:
        tape, x = sys.modules["tensorflow"].GradientTape(), sys.modules["tensorflow"].Variable(x)
    with tape:
        for convert in (xp_keras.numpy.asarray, xp_keras.numpy.from_dlpack):
            with pytest.raises(TracingError, match=r"would lose the gradient.*stop_gradient"):
                convert(x * 2)
            assert_same(convert(xp.stop_gradient(x * 2)), X * 2)


def test_another_backend_cannot_take_what_is_differentiated(xp):
    other = (
        xp_keras.numpy if backend_of(xp) not in ("numpy", "openvino", "mlx") else pytest.skip("it follows our tracers")
    )
    with pytest.raises(TracingError, match="would lose the gradient"):
        grad(lambda x: xp.sum(xp.asarray(other.asarray(x))))(xp.asarray(X))


@pytest.mark.skip_backend("numpy", "openvino", "mlx", reason="it follows our tracers")
def test_openvino_cannot_take_what_is_differentiated_from_a_closure(xp):
    pytest.importorskip("openvino")

    def loss(weights):
        scaled = jit(lambda x: x * get_namespace(x).asarray(weights), backend="openvino")(X)
        return xp.sum(xp.asarray(scaled))

    with pytest.raises(TracingError, match="would lose the gradient"):
        grad(loss)(xp.asarray(X))
    if xp.__name__ == "xp_keras.jax":
        with pytest.raises(TracingError, match="would lose the gradient"):
            sys.modules["jax"].grad(loss)(xp.asarray(X))


def test_new_keyword_defaults_are_seen(compiling_xp):
    def f(x, *, scale=2):
        return x * scale

    compiled, x = jit(f), compiling_xp.asarray(X)
    assert_same(compiled(x), 2 * X)
    f.__kwdefaults__ = {"scale": 3}
    assert_same(compiled(x), 3 * X)


def test_the_member_of_an_enumeration_is_static(xp):
    rate = enum.Enum("Rate", {"FAST": 2.0}, module=__name__).FAST
    slopes = grad(lambda p: xp.sum(p["x"]) * p["rate"].value)({"x": xp.asarray(X), "rate": rate})
    assert slopes["rate"] is rate
    assert_same(slopes["x"], np.full_like(X, 2))


def test_a_step_in_another_thread_keeps_its_gradient(xp):
    def f(x):
        with ThreadPoolExecutor(2) as pool:
            return sum(pool.map(lambda place: x[place] ** 2, range(3)))

    if backend_of(xp) in ("jax", "tensorflow"):
        with pytest.raises(TracingError, match="another thread"):
            grad(f)(xp.asarray(X))
    else:
        assert_same(grad(f)(xp.asarray(X)), 2 * X)


@pytest.mark.parametrize("in_a_thread", [False, True])
@pytest.mark.on_the_host
def test_a_buffer_counts_with_the_values_that_it_had(xp, in_a_thread):
    buffer = np.ones(3, "float32")

    def terms(x):
        first = x * xp.asarray(buffer)
        buffer[:] = 2
        return xp.sum(first + x * get_namespace(x).asarray(buffer))

    def f(x):
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(terms, x).result() if in_a_thread else terms(x)

    if in_a_thread and backend_of(xp) in ("jax", "tensorflow"):
        pytest.skip("it refuses other threads")
    assert host(grad(f)(xp.asarray(X))).tolist() == [3] * 3


def test_an_object_whose_class_names_no_module_is_read(xp):
    class Settings:
        __slots__ = ("rate",)
        __module__ = property(lambda self: "proxied")

    settings = Settings()
    settings.rate = 2.0
    assert_same(xp_keras.vmap(lambda x: x * settings.rate)(xp.asarray(X)), X * 2)
    assert not xp_keras.is_array_api_obj(settings)
    with pytest.raises(TypeError, match="Settings"):
        xp_keras.get_namespace(settings)
