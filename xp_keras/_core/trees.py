"""Trees: values nested in containers. Every transformation and exporter takes them apart here."""

import functools
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, TypeAlias

from xp_keras._core.containers import node_type
from xp_keras._core.contents import ATTRIBUTE, Place, spelled
from xp_keras._core.errors import error, type_name

#: None for a leaf; else a container's type, its keys, its static value and its children.
Node: TypeAlias = tuple[Any, Any, Any, tuple[Any, ...]] | None
Path: TypeAlias = tuple[Place, ...]
Predicate: TypeAlias = Callable[[Any], Any]

MAX_DEPTH = 100


class Mismatch(ValueError):
    """At `path`, the first of two trees has `first`, and the other `second`."""

    def __init__(self, path: str, first: str, second: str) -> None:
        super().__init__(f"the trees differ at tree{path}, where one has {first} and the other {second}.")
        self.path, self.first, self.second = path, first, second


class _TooDeep(Exception):
    pass


class Flattened:
    """The parts of a tree. `name` is what an error calls it, or the function that spells the path to a part."""

    __slots__ = ("_asks_tuples", "_is_leaf", "containers", "leaves", "node", "statics")

    def __init__(
        self, tree: Any, name: Any = "tree", is_leaf: Predicate | None = None, asks_tuples: bool = False
    ) -> None:
        """`is_leaf` is asked of containers alone, and of plain tuples only on request."""
        self.leaves: list[Any] = []
        #: Those that can change, each after the ones within it.
        self.containers: list[Any] = []
        self.statics: list[Any] = []
        self._is_leaf, self._asks_tuples = is_leaf, asks_tuples
        try:
            (self.node,) = self._add((tree,), MAX_DEPTH)
        except _TooDeep:
            raise _endless(tree, name) from None

    def _add(self, values: Iterable[Any], depth: int) -> tuple[Node, ...]:
        if depth < 0:
            raise _TooDeep
        nodes: list[Node] = []
        leaves, of_a_leaf = self.leaves, None
        for value in values:
            kind = type(value)
            # `jit` comes here at every call, mostly with tuples of arrays of one type.
            if kind is tuple and not self._asks_tuples:
                nodes.append((kind, None, None, self._add(value, depth - 1)))
                continue
            how = None if kind is of_a_leaf else node_type(kind)
            if how is None or (self._is_leaf is not None and self._is_leaf(value)):
                leaves.append(value)
                nodes.append(None)
                of_a_leaf = kind if how is None else None
                continue
            children, keys, static = how.flatten(value)
            nodes.append((kind, keys, static, self._add(children, depth - 1)))
            if static is not None:
                self.statics.append(static.value)
            if value is not None and not isinstance(value, tuple):
                self.containers.append(value)
        return tuple(nodes)


def children_of(value: Any) -> dict[Place, Any] | None:
    how = node_type(type(value))
    if how is None:
        return None
    children, keys, _ = how.flatten(value)
    children = list(children)
    return dict(zip(how.places(type(value), keys, len(children)), children, strict=True))


def _endless(tree: Any, name: Any) -> ValueError:
    spell = functools.partial(spelled_path, name)
    pending: list[tuple[Any, Path, tuple[Any, ...]]] = [(tree, (), ())]
    while True:
        value, path, within = pending.pop()
        for place, outer in enumerate(within):
            if outer is value:
                problem = f"{spell(path)} is {spell(path[:place])} again, and a container cannot hold itself."
                return error(ValueError, f"{problem} Remove the cycle, or put it in a static field.")
        if len(path) >= MAX_DEPTH and children_of(value) is not None:
            return error(ValueError, f"{spell(path[:4])}... nests over {MAX_DEPTH} containers. Make it flatter.")
        children = reversed((children_of(value) or {}).items())
        pending += [(child, (*path, place), (*within, value)) for place, child in children]


def build(node: Node, leaves: Iterator[Any], containers: list[Any] | None = None) -> Any:
    """Return the tree around these leaves. Append its `containers`, as `Flattened` would list them."""
    if node is None:
        return next(leaves)
    kind, keys, static, children = node
    values = [next(leaves) if child is None else build(child, leaves, containers) for child in children]
    if kind is tuple:
        return tuple(values)
    value = node_type(kind).unflatten(kind, keys, static and static.value, values)  # type: ignore[union-attr]
    if containers is not None and value is not None and not isinstance(value, tuple):
        containers.append(value)
    return value


def _places(node: Any) -> Any:
    kind, keys, _, children = node
    return node_type(kind).places(kind, keys, len(children))  # type: ignore[union-attr]


def paths(node: Node) -> list[Path]:
    """Return the way to each leaf."""
    if node is None:
        return [()]
    found = []
    for place, child in zip(_places(node), node[3], strict=True):
        # Users know a mapping's values by their keys, and not by the attribute that holds them.
        is_hidden = place[0] == ATTRIBUTE and child and issubclass(node[0], Mapping) and issubclass(child[0], Mapping)
        found += [rest if is_hidden else (place, *rest) for rest in paths(child)]
    return found


def classes_in(node: Node) -> list[type]:
    """Return the types of the containers. Their methods and their attributes are among what a function can read."""
    found = [] if node is None else [node[0], *[kind for child in node[3] if child for kind in classes_in(child)]]
    return list(dict.fromkeys(found))


def path_text(path: Path) -> str:
    return "".join(map(spelled, path))


def argument_text(path: Path) -> str:
    """Spell a path into the pair of a call's `args` and `kwargs`."""
    return ("args", "kwargs")[path[0][1]] + path_text(path[1:]) if path else "args"


def spelled_path(name: str | Callable[[Path], str], path: Path) -> str:
    return name(path) if callable(name) else name + path_text(path)


def described(node: Node) -> str:
    if node is None or node[0] is type(None):
        return "a leaf" if node is None else "None"
    kind, keys, static, children = node
    held = len(children) if keys is None else ", ".join([repr(key) for _, key in _places(node)]) or "nothing"
    return f"a {kind.__name__} of {held}" + ("" if static is None else f" with the static {static.value!r}")


def described_value(value: Any) -> str:
    node = Flattened(value).node
    return described(node) if node else "an array" if hasattr(value, "dtype") else f"a {type_name(value)}"


def _match(node: Node, value: Any, found: list[Any], path: Path, with_none: bool) -> None:
    if node is None:
        found.append(value)
        return
    if with_none and value is None:
        found += [None] * len(paths(node))
        return
    kind, keys, static, children = node
    how = node_type(type(value))
    if how is not None and type(value) is kind:
        values, own_keys, own_static = how.flatten(value)
        values = list(values)
        if len(values) == len(children) and own_static == static:
            if own_keys == keys and not any(children):
                found += values
                return
            places, own = _places(node), how.places(type(value), own_keys, len(values))
            held = dict(zip(own, values, strict=True))
            if all([place in held for place in places]):
                for place, child in zip(places, children, strict=True):
                    _match(child, held[place], found, (*path, place), with_none)
                return
    raise Mismatch(path_text(path), described(node), described_value(value))


def flatten_up_to(node: Node, tree: Any, *, with_none: bool = False) -> list[Any]:
    """Return what `tree` holds in place of each leaf of `node`. Keys match in any order.

    `with_none`, a None in place of a container stands for one in place of each of its leaves.
    """
    found: list[Any] = []
    _match(node, tree, found, (), with_none)
    return found


class Partition:
    """The arrays of a tree, apart from all else in it."""

    def __init__(self, tree: Any, is_array: Predicate, name: Any = "tree") -> None:
        flat = Flattened(tree, name)
        self.node, self.leaves = flat.node, flat.leaves
        self.places = [place for place, leaf in enumerate(self.leaves) if is_array(leaf)]
        self.arrays = [self.leaves[place] for place in self.places]

    def combine(self, arrays: Iterable[Any]) -> Any:
        """Return the tree around other arrays."""
        leaves = list(self.leaves)
        for place, x in zip(self.places, arrays, strict=True):
            leaves[place] = x
        return build(self.node, iter(leaves))

    def paths(self) -> list[Path]:
        """Return the way to each array."""
        every = paths(self.node)
        return [every[place] for place in self.places]


def map_arrays(function: Callable[[Any], Any], tree: Any, is_array: Predicate) -> Any:
    """Return `tree` with `function` applied to each of its arrays."""
    parts = Partition(tree, is_array)
    return parts.combine([function(x) for x in parts.arrays])
