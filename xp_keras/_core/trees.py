"""Separating the arrays in nested tuples, lists and dicts from everything else."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeAlias

from xp_keras._core.typing import Array

#: None for an array; else (a container's type, its keys, its children), or (None, a value, what tells it apart).
Structure: TypeAlias = tuple[Any, Any, Any] | None


def flatten(tree: Any, is_array: Callable[[Any], Any], arrays: list[Array]) -> Structure:
    """Append the arrays in `tree` to `arrays`, and return the rest."""
    kind = type(tree)
    if kind is dict:
        return dict, tuple(tree), tuple([flatten(child, is_array, arrays) for child in tree.values()])
    if kind is tuple or kind is list or (isinstance(tree, tuple) and hasattr(tree, "_fields")):
        return kind, None, tuple([flatten(child, is_array, arrays) for child in tree])
    if is_array(tree):
        arrays.append(tree)
        return None
    # 1, 1.0 and True are equal, and so are 0.0 and -0.0, but each traces to another graph.
    return None, tree, repr(tree) if isinstance(tree, (float, complex)) else kind


def _build(structure: Structure, arrays: Iterator[Array]) -> Any:
    if structure is None:
        return next(arrays)
    kind, keys, children = structure
    if kind is None:
        return keys
    items = [next(arrays) if child is None else _build(child, arrays) for child in children]
    if kind is dict:
        return dict(zip(keys, items, strict=True))
    return kind(items) if kind is tuple or kind is list else kind(*items)


def unflatten(structure: Structure, arrays: Iterable[Array]) -> Any:
    """Return the tree that `flatten` took apart, around other arrays."""
    return _build(structure, iter(arrays))


def map_arrays(function: Callable[[Array], Any], tree: Any, is_array: Callable[[Any], Any]) -> Any:
    """Return `tree` with `function` applied to each of its arrays."""
    arrays: list[Array] = []
    structure = flatten(tree, is_array, arrays)
    return unflatten(structure, [function(x) for x in arrays])


class FlatOutputs:
    """Makes a function return a list of arrays, as compilers want, and puts their results back in its shape."""

    def __init__(self, function: Callable[..., Any], is_array: Callable[[Any], Any]) -> None:
        self._function, self._is_array = function, is_array
        self.structure: Structure = None

    def trace(self, *inputs: Array) -> list[Array]:
        outputs: list[Array] = []
        self.structure = flatten(self._function(*inputs), self._is_array, outputs)
        return outputs

    def restore(self, outputs: Iterable[Array]) -> Any:
        return unflatten(self.structure, outputs)
