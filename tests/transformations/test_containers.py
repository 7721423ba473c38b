"""Every transformation and both exporters take the same containers, and refuse the same things."""

import collections
import copy
import dataclasses
import functools
import pickle

import numpy as np
import pytest

from tests.support.compare import assert_same, backend_of, host
from tests.support.exporting import each_exporter, exported
from xp_keras import TracingError, cond, get_namespace, grad, jit, scan, tree, unwrap, vmap, while_loop, wrap

X = np.float32([1, 2, 3])


class Plain:
    def __init__(self, w):
        self.w = w


class Registered(Plain):
    pass


@dataclasses.dataclass
class Record:
    w: object
    sizes: tuple = dataclasses.field(default=(3, 1), metadata={"static": True})


tree.register(Registered, lambda each: ([each.w], None), lambda _, children: Registered(*children))
PACKS = {
    "deque": lambda w: collections.deque([w]),
    "ordered": lambda w: collections.OrderedDict(w=w),
    "user": lambda w: collections.UserDict(w=w),
    "dataclass": Record,
    "registered": Registered,
}
each_container = pytest.mark.parametrize("pack", PACKS.values(), ids=PACKS)


def _only(container):
    (leaf,) = tree.leaves(container)
    return leaf


@each_container
def test_a_container_goes_through_every_transformation(xp, run, pack):
    def doubled(held):
        return pack(_only(held) * 2)

    def f(held):
        return (
            grad(lambda held: xp.sum(_only(held) ** 2))(held),
            vmap(doubled)(held),
            scan(lambda held, _: (doubled(held), None), held, length=1)[0],
            scan(lambda _, row: (None, doubled(row)), None, held)[1],
            while_loop(lambda held: _only(held)[0] < 2, doubled, held),
            cond(_only(held)[0] > 0, doubled, lambda held: held, held),
        )

    given = pack(xp.asarray(X))
    for result in run(f, given):
        assert tree.flatten(result)[1] == tree.flatten(given)[1]
        assert_same(_only(result), 2 * X)


@each_exporter
@each_container
def test_a_container_is_exported_whole(exporter, pack):
    model = exported(exporter, lambda x, held: (x + 1, pack(_only(held) * x)), X, pack(X))
    assert [each.tolist() for each in model(X, -X)] == [[2, 3, 4], [-1, -4, -9]]


_TAKING = {
    "grad": (lambda held: grad(lambda held: held["p"].w.sum())(held), r"argument 0\['p'\]"),
    "vmap": (lambda held: vmap(lambda x, held: x)(held["x"], held), r"args\[1\]\['p'\]"),
    "scan": (lambda held: scan(lambda c, _: (c, None), held, length=2), r"the carry\['p'\]"),
    "while_loop": (lambda held: while_loop(lambda c: c["x"][0] > 5, lambda c: c, held), r"the carry\['p'\]"),
    "cond": (lambda held: cond(held["x"][0] > 0, lambda x: held, lambda x: held, held["x"]), r"the result\['p'\]"),
}


@pytest.mark.parametrize("name", _TAKING)
def test_an_unknown_holder_of_arrays_is_refused(xp, run, name):
    call, path = _TAKING[name]
    with pytest.raises(TypeError, match=rf"(?i)^{name}\(\) on {backend_of(xp)}: {path} is a Plain .*tree\.register"):
        run(lambda x: call({"x": x, "p": Plain(x)}), xp.asarray(X))


def test_an_unknown_holder_may_be_shared_by_all_rows(xp, run):
    assert_same(run(lambda x: vmap(lambda row, p: row * p.w[1], (0, None))(x, Plain(x)), xp.asarray(X)), 2 * X)


@each_exporter
def test_an_unknown_holder_cannot_be_a_models_result(exporter):
    with pytest.raises(TypeError, match=r"the result\[1\] is a Plain .*tree\.register"):
        exported(exporter, lambda x: (x + 1, Plain(x * 2)), X)


@pytest.mark.parametrize(
    "call",
    [
        lambda value: jit(len)(value),
        lambda value: grad(len)(value),
        lambda value: vmap(len)(value),
        lambda value: scan(max, value, length=1),
        lambda value: while_loop(len, len, value),
        lambda value: cond(True, len, len, value),
        tree.leaves,
    ],
)
def test_a_container_without_an_end_is_refused(xp, call):
    cyclic = deep = [xp.asarray(X), {}]
    for _ in range(5000):
        deep = [deep]
    with pytest.raises(ValueError, match=r"^\w+\(\).*\[0\]\.\.\. nests over 100 containers"):
        call(deep)
    cyclic[1]["up"] = cyclic
    with pytest.raises(ValueError, match=r"^\w+\(\).*\[1\]\['up'\] is .* again.* Remove the cycle"):
        call(cyclic)


def _mirrored(x):
    x = wrap(x)
    result = get_namespace(x).zeros_like(x)
    result[::-1] = x
    return unwrap(result)


def test_wrap_and_unwrap_work_under_every_transformation(xp, run):
    def f(x):
        own = wrap(x)
        return (
            grad(lambda x: (wrap(_mirrored(x)) * own).sum())(x),
            vmap(_mirrored)(own[None])[0],
            scan(lambda c, _: (_mirrored(c), None), x, length=1)[0],
            cond(own[0] > 0, lambda: wrap(_mirrored(own)), lambda: own),
        )

    for result in run(f, xp.asarray(X)):
        assert_same(result, X[::-1])


@pytest.mark.skip_backend("mlx", reason="our tracers have one class for both, so vmap wraps all results")
def test_wrapped_and_native_arrays_each_stay_what_they_are(xp, run):
    def f(pair):
        seen = scan(lambda c, _: ((c[0] + 1, c[1][::-1]), None), pair, length=2)[0]
        return seen, grad(lambda pair: (pair[1] * pair[0]).sum())(pair), vmap(lambda pair: pair)(pair)

    pair = xp.asarray(X), wrap(xp.asarray(X))
    assert [[*map(type, each)] for each in run(f, pair)] == [[*map(type, pair)]] * 3


def test_a_registered_object_keeps_what_it_does_not_flatten(compiling_xp):
    def step(held):
        held.w = held.w + 1

    held = Registered(compiling_xp.asarray(X))
    held.name = "kept"
    jit(step)(held)
    assert (host(held.w).tolist(), held.name) == ([2, 3, 4], "kept")
    with pytest.raises(TracingError, match="within a registered class"):
        jit(lambda held: held.w.clear())(Registered([compiling_xp.asarray(X)]))


def test_what_a_container_derives_from_its_fields_has_a_gradient():
    class Attributes(dict):
        def __init__(self, **items):
            super().__init__(items)
            self.__dict__ = self

    @dataclasses.dataclass
    class Squares:
        w: object
        total = functools.cached_property(lambda self: (self.w**2).sum())

    slopes, squares = grad(lambda held: (held.w**2).sum())(Attributes(w=X)), Squares(X)
    assert squares.total == 14
    assert slopes.w.tolist() == slopes["w"].tolist() == grad(lambda held: held.total)(squares).w.tolist() == [2, 4, 6]


class Model:
    def __init__(self, w):
        self.w, self.compiled, self.slope = w, jit(self.scaled), jit(grad(self.scaled))

    def scaled(self, x):
        return get_namespace(x).sum(x * self.w)

    @jit
    def shifted(self, x):
        return x + self.w


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda model: pickle.loads(pickle.dumps(model))])
def test_a_copy_of_an_object_calls_its_own_methods(compiling_xp, duplicate):
    first, x = Model(2.0), compiling_xp.asarray(X)
    assert first.compiled(x).item() == 12
    second = duplicate(first)
    second.w = 5.0
    found = [
        host(each).tolist() for each in (second.compiled(x), second.slope(x), second.shifted(x), first.compiled(x))
    ]
    assert found == [30, [5] * 3, [6, 7, 8], 12]


def test_a_compiled_lambda_goes_to_another_process(compiling_xp):
    import cloudpickle

    compiled, x = jit(lambda x: x * 2), compiling_xp.asarray(X)
    compiled(x)
    assert_same(pickle.loads(cloudpickle.dumps(compiled))(x), 2 * X)
