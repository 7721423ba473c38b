"""Choosing the namespace and the machinery for a transformation."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from xp_keras._array.ownership import Elements
from xp_keras._core.context import context
from xp_keras._core.transformations import Arrays, Followed, NeedsTracers, Split
from xp_keras._core.typing import Array, Kernel, Namespace
from xp_keras._dispatch import common_namespace, namespace_named, namespace_or_none
from xp_keras._operands.creation import copy_of
from xp_keras._tracers.namespace import followed_namespace
from xp_keras._transforms.trees import NUMBERS, Structure, flatten, unflatten


def namespace_among(leaves: Sequence[Any]) -> Namespace | None:
    """Return the namespace of some arrays and numbers. NumPy's arrays go along with another backend's."""
    arrays = [x for x in leaves if type(x) not in NUMBERS]
    others = [x for x in arrays if not isinstance(x, (np.ndarray, np.generic))]
    return common_namespace(*(others or arrays)) if arrays else None


def namespace_for(leaves: Sequence[Any]) -> Namespace:
    return namespace_among(leaves) or namespace_named("numpy")


def plain(xp: Namespace) -> Namespace:
    """Return `xp`, or for another library's namespace one whose functions all have our signatures."""
    return xp if hasattr(xp, "_kernels") else xp._plain


def within_ours(xp: Namespace) -> Namespace:
    """Within one of our transformations, any closure may hold its arrays."""
    return followed_namespace(xp) if context.traces else plain(xp)


def array_in(xp: Namespace, value: Any, beside: Sequence[Any], dtype: Any = None) -> Array:
    """Return a leaf as the namespace's array. A number or a NumPy array goes to the device of the others."""
    if isinstance(value, np.generic):
        value = np.asarray(value)
    if xp._backend.arrays.is_plain(value) or (type(value) not in NUMBERS and not isinstance(value, np.ndarray)):
        return xp.asarray(value)
    others = [x for x in beside if type(x) not in NUMBERS and not isinstance(x, (np.ndarray, np.generic))]
    if not others:
        return xp.asarray(value, dtype=dtype)
    own = xp if hasattr(xp, "_base") else getattr(xp, "_plain", xp)
    return xp.asarray(value, dtype=dtype, device=own._backend.devices.beside(own.asarray(others[0])))


def as_it_is_now(x: Any) -> Any:
    """Return a leaf's present values. A body may write to its arguments, which a compiled one would keep to itself."""
    if type(x) is np.ndarray:
        return x.copy()
    if isinstance(x, Elements):
        snapshot = x._snapshot()
        # A tensor of TensorFlow's belongs to the graph that made it.
        return snapshot if snapshot._is_from_this_trace() else x._xp.asarray(x, copy=True)
    if isinstance(x, (np.generic, *NUMBERS)):
        return x
    xp = plain(namespace_or_none(x))  # type: ignore[arg-type]
    if not xp._backend.arrays.takes_writes:
        return x
    return copy_of(xp, x) if xp._backend.arrays.is_plain(x) else xp.asarray(x, copy=True)


def renewing(sample: Any) -> Kernel:
    """Return `as_it_is_now`, but quick for leaves like `sample`."""
    kind = type(sample)
    if isinstance(sample, (np.ndarray, np.generic, Elements)):
        return as_it_is_now
    xp = plain(namespace_or_none(sample))  # type: ignore[arg-type]
    if not xp._backend.arrays.takes_writes:
        return lambda x: x if type(x) is kind else as_it_is_now(x)
    if not xp._backend.arrays.is_plain(sample):
        return as_it_is_now
    dtype, copy = sample.dtype, xp._kernels["copy"][sample.dtype]
    return lambda x: copy(x) if type(x) is kind and x.dtype is dtype else as_it_is_now(x)


def own_tree(structure: Structure, arrays: Arrays) -> Any:
    return unflatten(structure, [as_it_is_now(x) for x in arrays])


def present(tree: Any) -> Any:
    """Return arrays of their own in place of a tree's. Python numbers stay what they are."""
    leaves: list[Any] = []
    return own_tree(flatten(tree, leaves, numbers=False), leaves)


def called(function: Kernel, operands: tuple[Any, ...]) -> Any:
    return function(*present(operands))


def for_its_types(function: Kernel, operands: tuple[Any, ...]) -> list[Any]:
    """Return the result of a call that the program would not make. There is none if it fails, as it may."""
    before, context.wants_only_types = context.wants_only_types, True
    try:
        with np.errstate(all="ignore"):
            return [called(function, operands)]
    except Exception:
        return []
    finally:
        context.wants_only_types = before


def returned(xp: Namespace, arrays: Arrays) -> list[Array]:
    """Return results as arrays of the caller's namespace, except those that a transformation still follows."""
    if hasattr(xp, "_base"):
        return list(arrays)
    return [
        array_in(xp, x._outside(), ())
        if isinstance(x, Followed) and not x._has_gradient()  # type: ignore[attr-defined]
        else x
        for x in arrays
    ]


def transformed(xp: Namespace, how: str, function: Split, inputs: Arrays) -> list[list[Array]]:
    """Run the method `how` of the backend's `Transformations`, or of ours if that cannot do it."""
    if not context.traces and not hasattr(xp, "_base"):
        try:
            return [list(part) for part in getattr(xp._backend.transformations, how)(function, inputs)]
        except NeedsTracers:
            pass
    ours = followed_namespace(xp)._backend.transformations
    return [returned(xp, part) for part in getattr(ours, how)(function, inputs)]


def failure(kind: type[Exception], function: str, xp: Namespace, message: str) -> Exception:
    return kind(f"{function}() on {xp._backend.title}: {message}")


def type_text(xp: Namespace, x: Array) -> str:
    return f"{xp._backend.dtypes.names[x.dtype]} of shape {tuple(x.shape)}"
