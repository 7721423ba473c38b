"""The state that a function can read apart from its array arguments: its closure, its globals and its objects.

A trace takes all of that for constant. So its graph serves only while the state is the same, and a function that runs
once for many steps must leave the state alone.
"""

import builtins
import functools
import gc
import io
import math
import operator
import os
import random
import sys
import zlib
from array import array
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from enum import Enum
from itertools import chain
from types import BuiltinMethodType, CellType, FunctionType, MappingProxyType, MethodType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from xp_keras._core.code import is_closed, is_installed, names_in, package_of
from xp_keras._core.contents import ATTRIBUTE, ITEM, Contents, changes, contents, refill, slots_of, spelled
from xp_keras._core.libraries import CONFORMING, held_by_keras, library_of
from xp_keras._core.weak import Weak

_GENERATORS = (np.random.Generator, np.random.BitGenerator, np.random.RandomState, random.Random)
#: Modules with functions that draw from a generator of their own.
_WITH_A_GENERATOR = ("numpy", "numpy.random", "random")
#: Where a closed package has classes whose objects are there to hold a user's values.
_HOLDING = ("_thread", "argparse", "collections", "types", "torch.nn.", "jax.tree_util", "jax._src.tree_util")
#: Methods that a framework calls, and those that do not run on an object that exists.
_CALLED, _NOT_CALLED = ("forward", "call"), ("__init__", "__new__", "__post_init__", "__init_subclass__")
_MOST_BYTES_KEPT = 2**16
_GLOBAL = "global"
_MISSING = object()


class Route(NamedTuple):
    """How a value was reached: by a variable, or by an item or an attribute of another value."""

    parent: "Route | None"
    way: str
    key: Any

    def _steps(self) -> list["Route"]:
        steps = [self]
        while steps[-1].parent is not None:
            steps.append(steps[-1].parent)
        return steps[::-1]

    @property
    def is_by_a_global(self) -> bool:
        return self._steps()[0].way == _GLOBAL

    def renamed(self, name: str) -> "Route":
        return Route(None, self._steps()[0].way, name)

    def __str__(self) -> str:
        first, *rest = self._steps()
        return "".join([str(first.key), *[spelled((step.way, step.key)) for step in rest]])


class Holder(NamedTuple):
    """Something whose contents can be replaced, and what they were."""

    route: Route
    read: Callable[[], Contents]
    write: Callable[[Contents], None]
    before: Contents


def holder_of(container: Any, route: Route | None = None) -> Holder:
    read, write = functools.partial(contents, container), functools.partial(refill, container)
    return Holder(route or Route(None, "", "an argument"), read, write, read())


def _bits(values: Any) -> Hashable:
    if values.nbytes <= _MOST_BYTES_KEPT or values.dtype.hasobject:
        return values.shape, values.dtype, values.tobytes()
    return values.shape, values.dtype, zlib.crc32(values.ravel("K").view(np.uint8))


def _is_writable(values: Any) -> bool:
    while isinstance(values, np.ndarray):
        if values.flags.writeable:
            return True
        values = values.base
    try:
        return not memoryview(values).readonly
    except TypeError:
        return False


def _tensors_bits(x: Any) -> Hashable:
    """A write through `data`, or through a NumPy array that shares the memory, does not count as a version."""
    return _bits(x.detach().to_dense().reshape(-1).contiguous().view(sys.modules["torch"].uint8).numpy(force=True))


def _state_of(generator: Any) -> str:
    if isinstance(generator, random.Random):
        return "" if isinstance(generator, random.SystemRandom) else repr(generator.getstate())
    if isinstance(generator, np.random.RandomState):
        state = generator.get_state(legacy=False)
    else:
        state = getattr(generator, "bit_generator", generator).state
    with np.printoptions(threshold=sys.maxsize):
        return repr(state)


def is_open(value: object) -> bool:
    """Whether an object's contents may be the user's."""
    kind = type(value)
    if isinstance(value, (type, ModuleType, Enum)):
        return False
    if isinstance(value, (list, deque, dict, MappingProxyType)) or hasattr(kind, "__dataclass_fields__"):
        return True
    return not is_closed(kind.__module__) or str(kind.__module__).startswith(_HOLDING)


def _identity(value: object, *, has_contents: bool) -> Hashable:
    """Return what tells `value` from another of its type that holds the same."""
    kind = type(value)
    if kind is list or kind is dict:
        return None
    if kind.__eq__ is object.__eq__ or kind.__hash__ is None:
        return id(value)
    if has_contents and kind.__new__ is object.__new__:
        return None
    try:
        hash(value)
    except TypeError:
        return id(value)
    return (value,)


def _library_of(value: object) -> str | None:
    """Not every object of a conforming library is an array, and some answer to any attribute."""
    library = library_of(value)
    return None if library == CONFORMING and not hasattr(type(value), "shape") else library


def _cell_value(cell: CellType) -> Any:
    try:
        return cell.cell_contents
    except ValueError:
        return _MISSING


def _set_cell(cell: CellType, value: Any) -> None:
    if value is _MISSING:
        del cell.cell_contents
    else:
        cell.cell_contents = value


def _set_global(scope: dict[str, Any], name: str, value: Any) -> None:
    if value is _MISSING:
        del scope[name]
    else:
        scope[name] = value


class Snapshot:
    """All that some values lead to. Two calls may share a graph if the keys of their snapshots are equal.

    The arrays of the library `own` are not looked into. If they are `inputs` of the graph, any others will do in
    their place. Without `follows_code`, it stops at functions, classes and modules.
    """

    def __init__(
        self,
        roots: Iterable[tuple[str, Any]],
        own: str = "",
        *,
        inputs: bool = False,
        follows_code: bool = True,
        reads_large_arrays: bool = True,
    ) -> None:
        self.marks: list[Any] = []
        self.routes: list[Route] = []
        self.arrays: list[Any] = []
        self.inputs: list[Any] = []
        self.holders: list[Holder] = []
        #: By id, each object with the place of its mark. This also keeps alive whatever a mark names by its id.
        self.seen: dict[int, tuple[int, Any]] = {}
        self._own, self._has_inputs, self._follows_code = own, inputs, follows_code
        self._most_bytes = math.inf if reads_large_arrays else _MOST_BYTES_KEPT
        # `is_current` goes through these in C: what each reader returns, and what each view of a container shows.
        self._readers: list[Callable[[], Any]] = []
        self._views: list[Any] = []
        #: For what is written in place: its route, a function of its contents, what that gave, and the thing itself.
        self._probes: list[tuple[Route, Callable[[], Any], Any, Any]] = []
        self._generators: list[tuple[Route, Any]] = []
        self._iterators: list[Route] = []
        self._mentioned, self._packages = set(_CALLED), set[str]()
        #: Classes and modules, with their names that no code has mentioned so far.
        self._scopes: list[tuple[Route, Any, list[str]]] = []
        self._roots = list(roots)
        self._pending = [(Route(None, "", name), value) for name, value in reversed(self._roots)]
        self._walk()
        self._values = [*map(operator.call, self._readers), *chain.from_iterable(self._views)]
        self._lengths = [*map(len, self._views)]

    @functools.cached_property
    def key(self) -> frozenset[tuple[Any, ...]]:
        """The marks, in a set, which unlike a tuple keeps its hash."""
        return frozenset([tuple(self.marks)])

    def again(self) -> "Snapshot":
        """Return one of the same values as they are now."""
        return Snapshot(self._roots, self._own, inputs=self._has_inputs, follows_code=self._follows_code)

    def first_difference(self, key: frozenset[tuple[Any, ...]]) -> Route | None:
        """Return the way to a value that another snapshot of the same function had otherwise."""
        pairs = zip(self.routes, self.marks, *key, strict=False)
        return next((route for route, own, other in pairs if own != other), None)

    def is_current(self) -> bool:
        """Whether nothing has been replaced or written to."""
        if self._views and [*map(len, self._views)] != self._lengths:
            return False
        try:
            now = chain(map(operator.call, self._readers), *self._views)
            if not all(map(operator.is_, now, self._values)):
                return False
        except (ValueError, RuntimeError):  # a cell was emptied, or another thread is changing a dict
            return False
        return not self._probes or self._written() is None

    def _written(self) -> Route | None:
        return next((route for route, probe, state, _ in self._probes if probe() != state), None)

    def written(self) -> Route | None:
        """Return the way to something that has changed in place. An iterator that the code names is taken to have."""
        return self._written() or next(filter(self._is_named, self._iterators), None)

    def replaced(self) -> Route | None:
        """Return the way to a value that the code names, and that was replaced. A new key or attribute is a cache."""
        for route, read, _, before in self.holders:
            now = read()
            places = [place for place, value in before.items() if now.get(place, _MISSING) is not value]
            places += [place for place in now if place not in before and type(place[1]) is int]
            for place in places:
                found = Route(route, *place) if place[0] else route
                if self._is_named(found):
                    return found
        return None

    def may_make_a_generator(self) -> bool:
        return not self._mentioned.isdisjoint(("default_rng", "RandomState", "SeedSequence", "Generator"))

    def generator_states(self) -> dict[str, str]:
        """These are no part of the marks, since a draw outside the function changes nothing for it."""
        return {f"{route} ({type(each).__name__})": _state_of(each) for route, each in self._generators}

    def restore(self, *, only_named: bool = True) -> None:
        """Undo what has been replaced, and writes to small NumPy arrays. What the code does not name may be the work of
        another thread.
        """
        for route, read, write, before in self.holders:
            now = read()
            if changes(before, now) is None or (only_named and not self._is_named(route)):
                continue
            others = {place for place in (*before, *now) if only_named and not self._is_named(Route(None, *place))}
            kept = {place: value for place, value in before.items() if place not in others}
            write(kept | {place: value for place, value in now.items() if place in others})
        for route, probe, state, x in self._probes:
            if (
                type(x) is np.ndarray
                and self._is_named(route)
                and type(state[-1]) is bytes
                and not x.dtype.hasobject
                and probe() != state
            ):
                x[...] = np.frombuffer(state[-1], x.dtype).reshape(x.shape)

    def _is_named(self, route: Route | None) -> bool:
        """Whether the code mentions each attribute on the way. The others are the bookkeeping of some library."""
        while route is not None and (route.way != ATTRIBUTE or route.key in self._mentioned):
            route = route.parent
        return route is None

    # The walk

    def _walk(self) -> None:
        while self._pending:
            while self._pending:
                route, value = self._pending.pop()
                mark = self._visit(route, value)
                self.marks.append((type(value), mark))
                self.routes.append(route)
            for route, scope, names in self._scopes:
                for name in [name for name in names if name in self._mentioned]:
                    names.remove(name)
                    read = functools.partial(vars(scope).get, name, _MISSING)
                    self._variable(Route(route, ATTRIBUTE, name), read, functools.partial(setattr, scope, name))

    def _variable(self, route: Route, read: Callable[[], Any], write: Callable[[Any], None]) -> None:
        value, place = read(), ("", None)
        self._readers.append(read)
        self.holders.append(Holder(route, lambda: {place: read()}, lambda new: write(new[place]), {place: value}))
        self._pending.append((route, value))

    def _hold(self, route: Route, values: Sequence[Any]) -> Hashable:
        self._pending += [(Route(route, ITEM, index), value) for index, value in enumerate(values)]
        return len(values)

    def _probe(self, route: Route, probe: Callable[[], Hashable], value: Any = None) -> Hashable:
        state = probe()
        self._probes.append((route, probe, state, value))
        return state

    def _visit(self, route: Route, value: Any) -> Hashable:
        """Return the mark of `value`, and note what it holds."""
        if isinstance(value, str):
            # It may be meant for `getattr`.
            self._mentioned.add(value)
        if value is None or isinstance(value, (str, bytes, int, Enum)):
            return value
        if isinstance(value, (float, complex, np.generic)):
            # 0.0 and -0.0 are equal, and NaN is not equal to itself.
            return np.asarray(value).tobytes()
        if isinstance(value, (tuple, frozenset)):
            return self._hold(route, tuple(value))
        if isinstance(value, slice):
            return self._hold(route, (value.start, value.stop, value.step))
        if id(value) in self.seen:
            return "as at", self.seen[id(value)][0]
        self.seen[id(value)] = len(self.marks), value
        if value is os.environ or value is os.getenv:
            return self._probe(route, lambda: tuple(os.environ.items()))
        if isinstance(value, (type, ModuleType, FunctionType)):
            if self._follows_code:
                self._function(route, value) if isinstance(value, FunctionType) else self._scope(route, value)
            return id(value)
        return self._object(route, value)

    def _object(self, route: Route, value: Any) -> Hashable:
        if isinstance(value, (MethodType, BuiltinMethodType)):
            owner = None if isinstance(value.__self__, ModuleType) else value.__self__
            self._pending += [
                (route, getattr(value, "__func__", None)),
                (route if route.is_by_a_global else route.renamed("self"), owner),
            ]
            return value.__name__, id(value) if owner is None else None
        if isinstance(value, functools.partial):
            self._pending += [(route, x) for x in (value.func, value.args, value.keywords, self._wrapped(value))]
            return None
        if isinstance(value, (property, staticmethod, classmethod, functools.cached_property, np.vectorize)):
            self._pending += [(route, getattr(value, name, None)) for name in ("fget", "__func__", "func", "pyfunc")]
        elif isinstance(value, Weak):
            self._pending.append((route, value.wide))
        elif isinstance(value, (bytearray, array, memoryview)):
            return self._probe(route, functools.partial(bytes, value))
        elif isinstance(value, set):
            self._probe(route, functools.partial(frozenset, value))
            return self._hold(route, tuple(value))
        elif isinstance(value, _GENERATORS):
            self._generators.append((route, value))
        elif not isinstance(value, (list, dict)) and (library := _library_of(value)) is not None:
            return self._array(route, value, library)
        elif is_open(value):
            return _identity(value, has_contents=True), self._contents(route, value)
        elif isinstance(value, Iterator) and not isinstance(value, io.IOBase):
            self._iterators.append(route)
        elif callable(value):
            self._pending.append((route, self._wrapped(value)))
        return _identity(value, has_contents=False)

    def _wrapped(self, function: Any) -> Any:
        """Return what a decorator or a transformation calls."""
        return getattr(function, "__dict__", {}).get("__wrapped__")

    def _contents(self, route: Route, holder: Any) -> Hashable:
        self.holders.append(holder_of(holder, route))
        kind, held = type(holder), self.holders[-1].before
        self._pending += [(Route(route, *place), value) for place, value in held.items()]
        self._pending += [(route, key) for way, key in held if way == ITEM and type(key) not in (str, int)]
        if isinstance(holder, (list, deque)):
            self._views.append(holder)
        elif isinstance(holder, (dict, MappingProxyType)):
            self._views += holder.keys(), holder.values()
        if isinstance(getattr(holder, "__dict__", None), dict):
            self._readers.append(functools.partial(getattr, holder, "__dict__"))
            self._views += vars(holder).keys(), vars(holder).values()
        self._readers += [functools.partial(getattr, holder, name, None) for name in slots_of(kind)]
        if not is_closed(kind.__module__):
            if id(kind) not in self.seen:
                self._pending.append((route.renamed(kind.__name__), kind))
            if _is_extension(kind) and not isinstance(holder, (list, deque, dict)):
                # An extension type, such as the one within a data frame, shows its contents only to the collector.
                hidden = functools.partial(_referents, holder)
                self._probe(route, lambda: tuple(map(id, hidden())), hidden())
                self._hold(Route(route, ATTRIBUTE, ""), hidden())
        return tuple(held)

    def _array(self, route: Route, x: Any, library: str) -> Hashable:
        self.arrays.append(x)
        if hasattr(type(x), "_root"):
            root = x._root()
            shared = root._value if isinstance(root._value, np.ndarray) else None
            self._pending.append((route, shared))
            return id(x), self._probe(route, functools.partial(getattr, root, "_version"))
        if held_by_keras(x) is not None:
            self._variable(route, functools.partial(held_by_keras, x), lambda value: None)
        elif library == "torch" == self._own and self._has_inputs:
            self.inputs.append(x)
            return None
        elif library == "torch":
            is_counted = library == self._own
            probe = (lambda: x.is_inference() or x._version) if is_counted else functools.partial(_tensors_bits, x)
            return id(x), self._probe(route, probe)
        elif library == "tensorflow" != self._own and hasattr(x, "assign"):
            return id(x), self._probe(route, lambda: _bits(np.asarray(x)))
        elif library == CONFORMING:
            self._hold(route, [each for each in contents(x).values() if isinstance(each, np.ndarray)])
        # The `data` of an ov.Tensor is a NumPy array over its memory.
        values = x if library == "numpy" else getattr(x, "data", None) if library == "openvino" else None
        if isinstance(values, np.ndarray) and values.nbytes <= self._most_bytes and _is_writable(values):
            return id(x), self._probe(route, functools.partial(_bits, np.asarray(values)), values)
        if isinstance(values, np.ndarray):
            self._readers.append(lambda: values.flags.writeable)
        return id(x)

    def _function(self, route: Route, function: FunctionType) -> None:
        module = function.__globals__.get("__name__")
        self._pending.append((route, self._wrapped(function)))
        if is_closed(module):
            return
        code = function.__code__
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            is_filled = _cell_value(cell) is not _MISSING
            read = (
                functools.partial(getattr, cell, "cell_contents") if is_filled else functools.partial(_cell_value, cell)
            )
            self._variable(route.renamed(name), read, functools.partial(_set_cell, cell))
        self._pending += [(route, x) for x in (function.__defaults__, function.__kwdefaults__, vars(function) or None)]
        # An installed package is the user's own only if its function was handed to the transformation.
        if not route.is_by_a_global:
            self._packages.add(package_of(module))
        if is_installed(code.co_filename) and package_of(module) not in self._packages:
            return
        names = names_in(code)
        self._mentioned |= names.mentioned
        scope = function.__globals__
        for name in names.globals:
            if name in scope or not (hasattr(builtins, name) or is_installed(code.co_filename)):
                read = functools.partial(scope.get, name, _MISSING)
                self._variable(Route(None, _GLOBAL, name), read, functools.partial(_set_global, scope, name))
        self._pending += [(Route(None, _GLOBAL, name), sys.modules.get(name)) for name in names.modules]

    def _scope(self, route: Route, scope: type | ModuleType) -> None:
        if isinstance(scope, type):
            if not is_closed(scope.__module__):
                self._pending += [(route, base) for base in scope.__bases__]
                members = vars(scope).items()
                special = [name for name, each in members if name.endswith("__") and isinstance(each, FunctionType)]
                self._mentioned.update(set(special).difference(_NOT_CALLED))
                self._scopes.append((route, scope, [name for name, _ in members if name != "__dict__"]))
        elif not is_closed(scope.__name__):
            self._scopes.append((route, scope, [name for name in vars(scope) if not name.endswith("__")]))
        elif scope is os:
            self._scopes.append((route, scope, ["environ", "getenv"]))
        elif scope.__name__ in _WITH_A_GENERATOR:
            drawing = [name for name, each in vars(scope).items() if each is np.random or _draws(each)]
            self._scopes.append((route, scope, drawing))


def _draws(function: object) -> bool:
    return isinstance(function, (MethodType, BuiltinMethodType)) and isinstance(function.__self__, _GENERATORS)


def _is_extension(kind: Any) -> bool:
    return kind.__new__ is not object.__new__


def _referents(holder: object) -> list[Any]:
    return [each for each in gc.get_referents(holder) if not isinstance(each, (type, dict))]


def holds_arrays(value: object) -> bool:
    """Whether an object that is no container has an array somewhere within it."""
    return bool(Snapshot([("", value)], "torch", follows_code=False, reads_large_arrays=False).arrays)
