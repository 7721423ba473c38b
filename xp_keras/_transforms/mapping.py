"""One call of a function from `vmap`."""

# Dynamo cannot evaluate the annotations of an inner function.
from __future__ import annotations

from typing import Any

from numpy.exceptions import AxisError

from xp_keras._core.shapes import length_of
from xp_keras._core.transformations import Arrays, DiffersBetweenRows, Followed
from xp_keras._core.typing import Array, Kernel, Namespace
from xp_keras._transforms.machinery import array_in, failure, namespace_for, plain, transformed
from xp_keras._transforms.templates import of_length
from xp_keras._transforms.trees import NUMBERS, Mismatch, axes_for, flatten, paths, unflatten


def _axes(xp: Namespace, option: str, axes: Any, value: Any, whose: str) -> list[Any]:
    try:
        return axes_for(axes, value)
    except Mismatch as found:
        message = f"{option}{found.path} is {found.first} where {whose}{found.path} is {found.second}."
        raise failure(ValueError, "vmap", xp, f"{message} Give an integer, None, or one entry for each.") from None


def _moved(xp: Namespace, x: Array, source: int, destination: int, what: Any) -> Array:
    if not all([-x.ndim <= axis < x.ndim for axis in (source, destination)]):
        raise failure(
            AxisError, "vmap", xp, f"{what()} has no axis {source or destination}, as its shape is {tuple(x.shape)}."
        )
    if source == destination:
        return x
    own = namespace_for([x])
    return own.asarray(own.moveaxis(x, source, destination), copy=hasattr(x, "_snapshot") or None)


def _equally_long(xp: Namespace, inputs: Arrays, names: Any) -> Arrays:
    known = [place for place, x in enumerate(inputs) if isinstance(x.shape[0], int)]
    for place in known:
        first, own = inputs[known[0]].shape[0], inputs[place].shape[0]
        if own != first:
            found = f"{names()[known[0]]} has {first} and {names()[place]} has {own}"
            message = (
                f"the mapped axes must be equally long, but {found}. Pass None in in_axes for what all rows share."
            )
            raise failure(ValueError, "vmap", xp, message)
    if len(known) == len(inputs) or len(inputs) == 1:
        return inputs
    return of_length(xp, inputs, length_of(xp, inputs[known[0] if known else 0], 0))


def mapped_call(f: Kernel, in_axes: Any, out_axes: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    leaves: list[Any] = []
    structure = flatten((args, kwargs), leaves)
    xp = namespace_for(leaves)
    axes = [*_axes(xp, "in_axes", in_axes, args, "args"), *axes_for(0, kwargs)]
    chosen = [place for place, axis in enumerate(axes) if axis is not None]
    if not chosen:
        raise failure(ValueError, "vmap", xp, "there is nothing to map over. in_axes must give an array an axis.")

    def names() -> list[str]:
        every = [("args" if path[1] == "0" else "kwargs") + path[3:] for path in paths(structure)]
        return [every[place] for place in chosen]

    moved = [
        _moved(xp, array_in(plain(xp), leaves[place], leaves), axes[place], 0, lambda turn=turn: names()[turn])
        for turn, place in enumerate(chosen)
    ]
    inputs = _equally_long(xp, moved, names)
    returned: list[Any] = [None, None]

    def of_rows(rows: Arrays) -> tuple[Arrays, Arrays]:
        own, given = namespace_for(rows), list(leaves)
        if isinstance(rows[0], Followed):
            # A shared array can then be indexed by a mapped one.
            given = [x if type(x) in NUMBERS else _shared(own, x) for x in given]
        for place, row in zip(chosen, rows, strict=True):
            given[place] = row
        positional, named = unflatten(structure, given)
        result = f(*positional, **named)
        found: list[Any] = []
        returned[:] = flatten(result, found), _axes(xp, "out_axes", out_axes, result, "the result")
        pairs = [(array_in(plain(own), x, rows), axis) for x, axis in zip(found, returned[1], strict=True)]
        return [x for x, axis in pairs if axis is not None], [x for x, axis in pairs if axis is None]

    try:
        stacked, shared = transformed(xp, "mapped", of_rows, inputs)
    except DiffersBetweenRows:
        message = "out_axes is None for a result that differs between rows. Give it an axis."
        raise failure(ValueError, "vmap", xp, message) from None
    results = [
        shared.pop(0) if axis is None else _moved(xp, stacked.pop(0), 0, axis, lambda: "a stacked result")
        for axis in returned[1]
    ]
    return unflatten(returned[0], results)


def _shared(xp: Namespace, x: Any) -> Any:
    sparse = xp._base._backend.sparse
    return x if sparse is not None and sparse.holds(x) else xp.asarray(x)
