"""One call of a function from `grad` or `value_and_grad`."""

# Dynamo cannot evaluate the annotations of an inner function.
from __future__ import annotations

from typing import Any

from xp_keras._core.dtypes import FLOATING, REAL_FLOAT
from xp_keras._core.transformations import Arrays
from xp_keras._core.typing import Array, Kernel, Namespace
from xp_keras._transforms.machinery import (
    array_in,
    failure,
    namespace_among,
    namespace_for,
    plain,
    transformed,
    type_text,
)
from xp_keras._transforms.trees import Structure, described, flatten, paths, unflatten


def _inputs(name: str, xp: Namespace, leaves: list[Any], others: list[Any], names: Any) -> list[Array]:
    inputs = [array_in(xp, x, [*leaves, *others]) for x in leaves]
    for place, x in enumerate(inputs):
        if xp._backend.dtypes.names[x.dtype] not in FLOATING:
            raise failure(
                TypeError,
                name,
                xp,
                f"only floating arrays have gradients, and {names()[place]} is {xp._backend.dtypes.names[x.dtype]}. "
                "Convert it with astype, or leave it out of argnums.",
            )
    return inputs


def _number(name: str, xp: Namespace, result: Any, like: Arrays) -> Array:
    leaves: list[Any] = []
    structure = flatten(result, leaves)
    if structure is not None:
        problem = f"{described(structure)}. To return more, pass has_aux=True and return a pair."
    else:
        result = array_in(plain(namespace_for([result, *like])), result, like)
        if xp._backend.dtypes.names[result.dtype] in REAL_FLOAT and not result.shape:
            return result
        problem = f"{type_text(xp, result)}. Reduce it, as with xp.sum or xp.mean, to one real float."
    raise failure(TypeError, name, xp, f"the function must return a scalar, and gave {problem}")


def value_and_gradient(
    name: str, f: Kernel, argnums: int | tuple[int, ...], has_aux: bool, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> tuple[Any, Any]:
    given = (argnums,) if isinstance(argnums, int) else argnums
    if not all([-len(args) <= place < len(args) for place in given]):
        raise TypeError(f"{name}(): argnums={argnums} names an argument that is missing. Pass those by position.")
    places = [place % len(args) for place in given]
    if len(set(places)) != len(places):
        raise ValueError(f"{name}(): argnums={argnums} names an argument twice.")
    leaves: list[Any] = []
    structure = flatten(tuple([args[place] for place in places]), leaves)
    others: list[Any] = []
    if namespace_among(leaves) is None:
        flatten((args, kwargs), others)
    xp = namespace_for([*leaves, *others])

    def names() -> list[str]:
        return [f"argument {place}{path}" for place in places for path in paths(flatten(args[place], []))]

    aux_structure: list[Structure] = [None]

    def of_arrays(inputs: Arrays) -> tuple[Arrays, Arrays]:
        arguments = list(args)
        for place, value in zip(places, unflatten(structure, inputs), strict=True):
            arguments[place] = value
        result = f(*arguments, **kwargs)
        if has_aux and not (isinstance(result, (tuple, list)) and len(result) == 2):
            found = described(flatten(result, []))
            raise failure(TypeError, name, xp, f"with has_aux=True, the function must return a pair, not {found}.")
        aux: list[Any] = []
        aux_structure[0] = flatten(result[1] if has_aux else None, aux, numbers=False)
        number = _number(name, xp, result[0] if has_aux else result, inputs)
        return [number], [array_in(plain(namespace_for([number])), x, inputs) for x in aux]

    (value,), aux, found = transformed(xp, "gradient", of_arrays, _inputs(name, plain(xp), leaves, others, names))
    gradients = unflatten(structure, found)
    return (value, unflatten(aux_structure[0], aux)) if has_aux else value, (
        gradients[0] if isinstance(argnums, int) else gradients
    )
