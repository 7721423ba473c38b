"""`xp_keras.tree`, with JAX's `tree` as the judge where the two are to agree."""

import collections
import dataclasses
import types

import pytest

from tests.support import BACKENDS, assert_runs
from xp_keras import tree

Point = collections.namedtuple("Point", "x y")


@dataclasses.dataclass
class Layer:
    weights: object
    name: str = dataclasses.field(default="dense", metadata={"static": True})


class Interval:
    def __init__(self, low, high, unit):
        self.low, self.high, self.unit = low, high, unit


tree.register(Interval, lambda each: ((each.low, each.high), each.unit), lambda unit, ends: Interval(*ends, unit))


@pytest.mark.skipif("jax" not in BACKENDS, reason="JAX is the judge")
@pytest.mark.parametrize("value", [1, None, "ab", (), [1, (2, None, {"a": 3, "b": [4]})], Point(1, [2]), {1, 2}])
def test_leaves_are_jaxs(value):
    import jax

    assert tree.leaves(value) == jax.tree.leaves(value)
    assert tree.map(repr, value) == jax.tree.map(repr, value)


@pytest.mark.parametrize(
    "value",
    [
        collections.deque([1, 2], 5),
        {"z": 1, "a": 2},
        collections.OrderedDict(z=1, a=2),
        collections.defaultdict(list, z=1, a=2),
        collections.UserDict(z=1, a=2),
        collections.Counter(z=1, a=2),
        types.MappingProxyType({"z": 1, "a": 2}),
        types.SimpleNamespace(z=1, a=2),
        Layer([1, 2], "output"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_container_comes_back_whole_and_in_its_order(value):
    leaves, treedef = tree.flatten(value)
    assert (leaves, treedef.num_leaves) == ([1, 2], 2)
    assert repr(tree.unflatten(treedef, leaves)) == repr(value)
    assert {treedef} == {tree.flatten(tree.map(str, value))[1]}


def test_a_registered_class_keeps_its_auxiliary_data():
    doubled = tree.map(lambda a, b: a + b, Interval(1, 2, "m"), Interval(10, 20, "m"))
    assert vars(doubled) == {"low": 11, "high": 22, "unit": "m"}
    with pytest.raises(ValueError, match=r"static 'm' and the other .* static 's'"):
        tree.map(max, Interval(1, 2, "m"), Interval(1, 2, "s"))
    with pytest.raises(ValueError, match="registered already"):
        tree.register(Interval, len, len)


def test_mappings_match_by_key():
    assert list(tree.map(divmod, {"z": 7, "a": 9}, {"a": 2, "z": 3}).items()) == [("z", (2, 1)), ("a", (4, 1))]
    with pytest.raises(ValueError, match=r"at tree\[0\], where one has a dict of 'z' and the other a dict of 'a'"):
        tree.map(divmod, [{"z": 7}], [{"a": 2}])


def test_is_leaf():
    assert tree.leaves([(1, 2), None, 3], is_leaf=lambda x: x is None or type(x) is tuple) == [(1, 2), None, 3]


def test_keys_that_are_equal_and_differ_are_another_structure():
    assert tree.flatten({1: 0})[1] != tree.flatten({True: 0})[1]


def test_the_wrong_number_of_leaves_is_refused():
    with pytest.raises(ValueError, match="1 leaves for a tree of 2"):
        tree.unflatten(tree.flatten([1, 2])[1], [1])


def test_it_needs_no_backend():
    assert_runs("import sys, xp_keras; xp_keras.tree.leaves([1]); assert 'numpy' not in sys.modules")
