"""What a graph depends on in the values that are no inputs of it: numbers, and all that objects hold."""

import functools
import random
import sys
import zlib
from collections import deque
from collections.abc import Hashable, Sequence
from enum import Enum
from types import FunctionType, MappingProxyType, MethodType, ModuleType
from typing import Any

import numpy as np

from xp_keras._array.array import WrappedArray
from xp_keras._core.libraries import held_by_keras
from xp_keras._dispatch import BACKENDS, namespace_or_none
from xp_keras._jit.containers import ITEM, contents

# Their objects, such as dtypes and loggers, hold no state of the user's, and may lead to all else in the process.
_CLOSED_PACKAGES = (sys.stdlib_module_names - {"argparse", "collections", "types"}) | {*BACKENDS, "jaxlib", "xp_keras"}
_GENERATORS = (np.random.Generator, np.random.BitGenerator, np.random.RandomState, random.Random)


def _is_open(value: object) -> bool:
    if isinstance(value, (list, dict, MappingProxyType)):
        return True
    if isinstance(value, (type, ModuleType)):
        return False
    kind = type(value)
    # `make_dataclass` may name no module of the user's.
    return str(kind.__module__).partition(".")[0] not in _CLOSED_PACKAGES or hasattr(kind, "__dataclass_fields__")


def _identity(value: object, *, is_open: bool) -> Hashable:
    """Return what tells `value` from another of its type that holds the same."""
    kind = type(value)
    if kind is list or kind is dict:
        return None
    if kind.__eq__ is object.__eq__ or kind.__hash__ is None:
        return id(value)
    if is_open and kind.__new__ is object.__new__:
        return None
    try:
        hash(value)
    except TypeError:
        return id(value)
    return (value,)


def _checksum(values: Any) -> Hashable:
    if not isinstance(values, np.ndarray):
        return None
    values = np.asarray(values)
    memory: Any = values.tobytes() if values.dtype.hasobject else values.ravel("K").view(np.uint8)
    return values.shape, values.dtype, zlib.crc32(memory)


def _edition(x: Any) -> Hashable:
    """Return what changes when an array is written to."""
    if isinstance(x, WrappedArray):
        return x._root()._version, _checksum(x._root()._value)
    if hasattr(x, "is_inference"):
        return None if x.is_inference() else int(x._version)
    # The `data` of an ov.Tensor is a NumPy array over its memory.
    return _checksum(x if isinstance(x, np.ndarray) else getattr(x, "data", None))


def state_of(generator: Any) -> str:
    """Return what changes when a generator of random numbers is drawn from."""
    if isinstance(generator, random.Random):
        return "" if isinstance(generator, random.SystemRandom) else repr(generator.getstate())
    if isinstance(generator, np.random.RandomState):
        state = generator.get_state(legacy=False)
    else:
        state = getattr(generator, "bit_generator", generator).state
    with np.printoptions(threshold=sys.maxsize):
        return repr(state)


class Survey:
    """A walk through static values. Two calls may share a graph if their `marks` are equal."""

    def __init__(self, values: Sequence[Any], *, compiler_watches: bool) -> None:
        """If the `compiler_watches`, it reads an object's arrays at each call, and only the object must be the same."""
        self.marks: list[Any] = []
        #: The numbers, by the place of their marks.
        self.numbers: dict[int, Any] = {}
        self.arrays: list[Any] = []
        self.holders: list[Any] = []
        self.generators: list[Any] = []
        self.compiler_watches = compiler_watches
        # This also keeps alive whatever a mark names by its id.
        self._seen: dict[int, tuple[int, Any]] = {}
        for root in values:
            pending = [root]
            while pending:
                value = pending.pop()
                self.marks.append((type(value), self._visit(value, root, pending)))

    def is_fixed(self) -> bool:
        """Whether it met nothing whose contents can change."""
        return not self._seen

    def _visit(self, value: Any, root: Any, pending: list[Any]) -> Hashable:
        """Return the mark of `value`, and append what it holds to `pending`."""
        if value is None or isinstance(value, (str, bytes, bool, FunctionType, Enum)):
            # What `grad` and its kin wrap may be a method, whose object can change.
            pending += [value.__wrapped__] if type(value) is FunctionType and hasattr(value, "__wrapped__") else []
            return value
        if isinstance(value, (int, float, complex, np.generic)):
            self.numbers[len(self.marks)] = value
            # 0.0 and -0.0 are equal, and NaN is not equal to itself.
            return value if isinstance(value, int) else np.asarray(value).tobytes()
        if isinstance(value, (tuple, frozenset)):
            return self._hold(value, pending)
        if id(value) in self._seen:
            return "as at", self._seen[id(value)][0]
        self._seen[id(value)] = len(self.marks), value
        if isinstance(value, (set, deque, bytearray)):
            return self._hold(value, pending)
        if isinstance(value, MethodType):
            return self._hold((value.__func__, value.__self__), pending)
        if isinstance(value, functools.partial):
            return self._hold((value.func, value.args, value.keywords), pending)
        if isinstance(value, _GENERATORS):
            self.generators.append(value)
        elif not isinstance(value, (list, dict)) and namespace_or_none(value) is not None:
            return self._array(value, root, pending)
        elif _is_open(value) or (not self.compiler_watches and type(value).__module__.startswith("torch.nn.")):
            held = contents(value)
            self.holders.append(value)
            pending += [*[key for way, key in held if way == ITEM and type(key) is not str], *held.values()]
            return _identity(value, is_open=True), tuple(held)
        return _identity(value, is_open=False)

    def _hold(self, values: Any, pending: list[Any]) -> Hashable:
        pending += values
        return len(values)

    def _array(self, x: Any, root: Any, pending: list[Any]) -> Hashable:
        self.arrays.append(x)
        if self.compiler_watches:
            return id(root)
        held = held_by_keras(x)
        return (id(x), _edition(x)) if held is None else self._hold((held,), pending)
