"""Values nested in containers, as every transformation and exporter sees them. The signatures are JAX's.

Tuples, lists, deques, mappings, dataclasses and registered classes are containers, and None is an empty one. Anything
else is a leaf. A mapping keeps its order, and two mappings match by key.
"""

from collections.abc import Callable as _Callable
from collections.abc import Iterable as _Iterable
from typing import Any as _Any

from xp_keras._core import trees as _trees
from xp_keras._core.containers import register

__all__ = ["TreeDef", "flatten", "leaves", "map", "register", "unflatten"]

_IsLeaf = _Callable[[_Any], bool] | None


class TreeDef:
    """The structure of a tree, without its leaves. It can be compared and hashed."""

    def __init__(self, node: _trees.Node, num_leaves: int) -> None:
        self._node, self.num_leaves = node, num_leaves

    def __eq__(self, other: object) -> bool:
        return isinstance(other, TreeDef) and self._node == other._node

    def __hash__(self) -> int:
        return hash(self._node)

    def __repr__(self) -> str:
        return f"<TreeDef of {_trees.described(self._node)}, with {self.num_leaves} leaves>"


def flatten(tree: _Any, is_leaf: _IsLeaf = None) -> tuple[list[_Any], TreeDef]:
    """Return the leaves of a tree and its structure. A container for which `is_leaf` is true counts as a leaf."""
    flat = _trees.Flattened(tree, is_leaf=is_leaf, asks_tuples=is_leaf is not None)
    return flat.leaves, TreeDef(flat.node, len(flat.leaves))


def unflatten(treedef: TreeDef, leaves: _Iterable[_Any]) -> _Any:
    """Return the tree that has this structure and these leaves."""
    if not isinstance(treedef, TreeDef):
        raise TypeError(f"unflatten() takes the TreeDef first and then the leaves, not a {type(treedef).__name__}.")
    given = list(leaves)
    if len(given) != treedef.num_leaves:
        raise ValueError(f"unflatten() got {len(given)} leaves for a tree of {treedef.num_leaves}.")
    return _trees.build(treedef._node, iter(given))


def leaves(tree: _Any, is_leaf: _IsLeaf = None) -> list[_Any]:
    """Return the leaves of a tree, in order."""
    return flatten(tree, is_leaf)[0]


def map(f: _Callable[..., _Any], tree: _Any, *rest: _Any, is_leaf: _IsLeaf = None) -> _Any:
    """Return `tree` with each leaf replaced by `f` of it, and of what the other trees hold in its place."""
    own, treedef = flatten(tree, is_leaf)
    try:
        others = [_trees.flatten_up_to(treedef._node, other) for other in rest]
    except _trees.Mismatch as mismatch:
        raise ValueError(f"map(): {mismatch}") from None
    return unflatten(treedef, [f(*each) for each in zip(own, *others, strict=True)])
