"""Seeing at a glance that a call is like the one before, as in a training loop, which spares the search for its graph.

That is for arguments that hold only arrays, numbers and strings, in tuples, lists and dicts.
"""

from collections.abc import Collection, Hashable, Iterable
from typing import Any

import numpy as np

from xp_keras._array.array import WrappedArray
from xp_keras._core.backend import Compiler
from xp_keras._core.typing import Namespace
from xp_keras._jit.containers import Parts, Structure, build
from xp_keras._jit.inputs import as_arrays
from xp_keras._jit.stand_ins import role_of

_EXACT = frozenset({type(None), bool, int, str})
# This also ends the look at a list that holds itself.
_DEEPEST = 8


class Glance:
    """Has the arrays and the containers in the order of `Parts`. Equal `marks` mean the same structure and types."""

    __slots__ = ("_kinds", "arrays", "containers", "is_complete", "marks")

    def __init__(self, args: tuple[Any, ...], kwargs: dict[str, Any], kinds: Collection[type]) -> None:
        """Values of these `kinds` are the arrays."""
        self.marks: list[Any] = [len(args), *kwargs]
        self.arrays: list[Any] = []
        self.containers: list[Any] = []
        self._kinds = kinds
        self.is_complete = self._add((*args, *kwargs.values()) if kwargs else args, _DEEPEST)

    def _add(self, values: Iterable[Any], depth: int) -> bool:
        marks, kinds, arrays = self.marks, self._kinds, self.arrays
        for value in values:
            kind = type(value)
            if kind in kinds:
                arrays.append(value)
                marks += kind, value.shape, value.dtype
            elif kind in _EXACT:
                marks += kind, value
            elif kind is float:
                # 0.0 and -0.0 are equal, and NaN is not equal to itself.
                marks += kind, value.hex()
            elif not (depth and self._open(value, kind, depth - 1)):
                return False
        return True

    def _open(self, value: Any, kind: type, depth: int) -> bool:
        if kind is dict and all([type(key) is str for key in value]):
            self.marks += kind, tuple(value)
            is_complete = self._add(value.values(), depth)
        elif kind is list or kind is tuple or (issubclass(kind, tuple) and hasattr(kind, "_fields")):
            self.marks += kind, len(value)
            is_complete = self._add(value, depth)
        else:
            return False
        if kind is list or kind is dict:
            self.containers.append(value)
        return is_complete


class Pattern:
    """All that decided the graph of a call."""

    def __init__(self, structure: Structure, parts: Parts, xp: Namespace, compiler: Compiler) -> None:
        given, arrays = parts.arrays, as_arrays(xp, parts.arrays)
        pairs = list(zip(given, arrays, strict=True))
        # Other libraries' arrays may lack a shape or a dtype.
        self._kinds = {type(x) for x, array in pairs if x is array or isinstance(x, (np.ndarray, np.generic))}
        # The caller's own containers may have changed since they were taken apart.
        args, named = build(structure, iter(given), iter(parts.statics), [])
        glance = Glance(args, dict(named), self._kinds)
        self._marks = glance.marks if glance.is_complete else None
        self._xp, self._compiler, self._default_float = xp, compiler, xp._backend.dtypes.default_float()
        self.are_native = all([x is array and not isinstance(x, WrappedArray) for x, array in pairs])
        self._roles: list[Hashable] = [*map(role_of, given, arrays)]

    def match(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Glance, list[Any]] | None:
        """If the same graph serves these arguments, return their parts and its inputs."""
        if self._marks is None:
            return None
        glance = Glance(args, kwargs, self._kinds)
        if not glance.is_complete or glance.marks != self._marks:
            return None
        arrays = glance.arrays if self.are_native else as_arrays(self._xp, glance.arrays)
        if not self._compiler.can_compile(arrays) or self._xp._backend.dtypes.default_float() != self._default_float:
            return None
        return (glance, arrays) if self.are_native or self._roles == [*map(role_of, glance.arrays, arrays)] else None
