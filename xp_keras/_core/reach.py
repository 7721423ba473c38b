"""The walk through all that some values lead to: items, attributes, closures, globals, classes and modules."""

import builtins
import functools
import gc
import importlib.util
import io
import math
import operator
import os
import random
import sys
import weakref
import zlib
from array import array
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator, MappingView, Sequence
from contextvars import ContextVar
from enum import Enum
from types import BuiltinMethodType, CellType, FunctionType, MappingProxyType, MethodType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from xp_keras._core.code import is_closed, is_installed, is_users, names_in, package_of
from xp_keras._core.contents import ATOMS, ATTRIBUTE, ITEM, Contents, contents, refill, slots_of, spelled
from xp_keras._core.libraries import CONFORMING, held_by_keras, library_of
from xp_keras._core.weak import Weak

_GENERATORS = (np.random.Generator, np.random.BitGenerator, np.random.RandomState, random.Random)
#: Where a closed package has classes whose objects are there to hold a user's values.
_HOLDING = (
    *("_thread", "argparse", "collections", "types", "jax.tree_util", "jax._src.tree_util", "keras."),
    *(
        "torch.nn.",
        "torch.optim.",
        "torch.distributions.",
        "tensorflow.python.module.",
        "mlx.nn.",
        "mlx.optimizers.",
        "threading.Event",
    ),
    *("xp_keras._transforms.custom.", "xp_keras._functions.random.generator.", "xp_keras._core.sparse.CooArray"),
    *("configparser.", "numpy.polynomial.", "numpy.poly1d"),
)
_STANDING_FOR_FUNCTIONS = (
    *(property, staticmethod, classmethod, np.vectorize),
    *(functools.cached_property, functools.partialmethod, functools.singledispatchmethod),
)
#: A library's function with such a parameter draws, by default from NumPy's global generator or a new one.
_SEEDS = frozenset({"rng", "random_state"})
#: The methods that a framework calls.
_CALLED = ("forward", "call")
#: With one of these, code can read a name that it does not spell.
_REFLECTION = frozenset({"getattr", "vars", "__dict__", "methodcaller", "attrgetter"})
#: The first steps of a route: the transformed function, another root or a cell, a global of the user's or of a library.
_FUNCTION, _LOCAL, _GLOBAL, _LIBRARY = "function", "local", "global", "library"
MOST_BYTES_KEPT = 2**16
MISSING = object()
#: In a route, the contents of an extension type, which have no names.
HIDDEN = "<contents>"


class Route(NamedTuple):
    """How a value was reached: by a variable, or by an item or an attribute of another value."""

    parent: "Route | None"
    way: str
    key: Any
    start: str = _LOCAL

    def to(self, way: str, key: Any) -> "Route":
        return Route(self, way, key, self.start)

    def renamed(self, name: str) -> "Route":
        return Route(None, "", name, self.start)

    def __str__(self) -> str:
        steps, route = [], self
        while route.parent is not None:
            steps.append(spelled((route.way, route.key)))
            route = route.parent
        return "".join([str(route.key), *steps[::-1]])


class Probe(NamedTuple):
    """Something that is written to in place, a function of its contents, and what that gave."""

    route: Route
    value: Any
    read: Callable[[], Hashable]
    before: Any


class Holder(NamedTuple):
    """Something whose contents can be replaced, and what they were."""

    route: Route
    read: Callable[[], Contents]
    write: Callable[[Contents], object]
    before: Contents


def holder_of(container: Any, route: Route | None = None) -> Holder:
    read, write = functools.partial(contents, container), functools.partial(refill, container)
    return Holder(route or Route(None, "", "an argument"), read, write, read())


def _bits(values: Any) -> Hashable:
    if values.nbytes <= MOST_BYTES_KEPT or values.dtype.hasobject:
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


def is_open(value: object) -> bool:
    """Whether an object's contents may be the user's."""
    kind = type(value)
    if isinstance(value, (type, ModuleType, Enum)):
        return False
    if isinstance(value, (list, deque, dict, MappingProxyType)) or hasattr(kind, "__dataclass_fields__"):
        return True
    return not is_closed(kind.__module__) or f"{kind.__module__}.{kind.__name__}".startswith(_HOLDING)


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
    """Not every object of a conforming library is an array, and some answer to any attribute, or import for it."""
    kind = type(value)
    if hasattr(kind, "__getattr__") and not hasattr(kind, "shape"):
        return None
    library = library_of(value)
    return None if library == CONFORMING and not hasattr(kind, "shape") else library


def _cell_value(cell: CellType) -> Any:
    try:
        return cell.cell_contents
    except ValueError:
        return MISSING


def _set_cell(cell: CellType, value: Any) -> None:
    if value is MISSING:
        del cell.cell_contents
    else:
        cell.cell_contents = value


def _set_global(scope: dict[str, Any], name: str, value: Any) -> None:
    if value is MISSING:
        del scope[name]
    else:
        scope[name] = value


def _absolute(module: str, package: str | None) -> str:
    try:
        return importlib.util.resolve_name(module, package)
    except ImportError:
        return module


def _draws(function: object) -> bool:
    return isinstance(function, (MethodType, BuiltinMethodType)) and isinstance(function.__self__, _GENERATORS)


def _hidden_in(holder: Any) -> list[Any]:
    """Return what an extension type, as within a data frame, shows only to the collector. Its lists are bookkeeping."""
    kind: Any = type(holder)
    is_extension = kind.__new__ is not object.__new__ and not isinstance(holder, (list, deque, dict))
    return [each for each in gc.get_referents(holder) if not isinstance(each, (type, dict, list))] * is_extension


class Reach:
    """The first root is the transformed function, if there is one.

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
        #: What tells each value from another, and the way to it.
        self.marks: list[Any] = []
        self.routes: list[Route] = []
        self.arrays: list[Any] = []
        self.inputs: list[Any] = []
        self.holders: list[Holder] = []
        self.probes: list[Probe] = []
        self.generators: list[tuple[Route, Any]] = []
        self.iterators: list[Route] = []
        #: The functions of `functools.lru_cache`.
        self.caches: list[Any] = []
        #: By id, each object. This also keeps alive whatever a mark names by its id.
        self.seen: dict[int, Any] = {}
        #: The ids of the objects that are keys of a dict or members of a set.
        self.keys: set[int] = set()
        #: Any name that the code or a string has, and that so could be an attribute.
        self.mentioned = set(_CALLED)
        #: Functions that return a variable, and live views of containers. C can go through both.
        self.readers: list[Callable[[], Any]] = []
        self.views: list[Any] = []
        self._own, self._has_inputs, self._follows_code = own, inputs, follows_code
        self._most_bytes = math.inf if reads_large_arrays else MOST_BYTES_KEPT
        self._places: dict[int, int] = {}
        #: The installed packages that count as the user's own, since the transformed function comes from them.
        self._packages: set[str] = set()
        #: Classes and modules, with their names that no code has mentioned so far.
        self._scopes: list[tuple[Route, Any, list[str]]] = []
        self._roots = list(roots)
        self._pending = [
            (Route(None, "", name, _LOCAL if place else _FUNCTION), value)
            for place, (name, value) in enumerate(self._roots)
        ][::-1]
        self._walk()

    def route_of(self, value: object) -> Route:
        return self.routes[self._places[id(value)]]

    def _walk(self) -> None:
        while self._pending:
            while self._pending:
                route, value = self._pending.pop()
                mark = self._visit(route, value)
                self.marks.append((type(value), mark))
                self.routes.append(route)
            for route, scope, names in self._scopes:
                for name in [name for name in names if self._may_be_read(scope, name)]:
                    names.remove(name)
                    read = functools.partial(vars(scope).get, name, MISSING)
                    self._variable(route.to(ATTRIBUTE, name), read, functools.partial(setattr, scope, name))

    def _may_be_read(self, scope: Any, name: str) -> bool:
        if name in self.mentioned or _REFLECTION.isdisjoint(self.mentioned):
            return name in self.mentioned
        is_data = not name.startswith("_") and isinstance(vars(scope).get(name), (*ATOMS, tuple, np.ndarray))
        return is_data or (isinstance(scope, type) and is_users(scope.__module__) and not name.endswith("__"))

    def _variable(self, route: Route, read: Callable[[], Any], write: Callable[[Any], object] = id) -> None:
        value, place = read(), ("", None)
        self.readers.append(read)
        self.holders.append(Holder(route, lambda: {place: read()}, lambda new: write(new[place]), {place: value}))
        self._pending.append((route, value))

    def _hold(self, route: Route, values: Sequence[Any]) -> Hashable:
        self._pending += [(route.to(ITEM, index), value) for index, value in enumerate(values)]
        return len(values)

    def _probe(self, route: Route, read: Callable[[], Hashable], value: Any = None) -> Hashable:
        state = read()
        self.probes.append(Probe(route, value, read, state))
        return state

    def _is_users(self, module: object) -> bool:
        return is_users(module) or (package_of(module) in self._packages and not is_closed(module))

    def _class_of(self, route: Route, value: Any) -> None:
        kind = type(value)
        if route.start == _FUNCTION and route.parent is None and not is_closed(kind.__module__):
            self._packages.add(package_of(kind.__module__))
        if id(kind) not in self.seen and self._is_users(kind.__module__):
            self._pending.append((route.renamed(kind.__name__), kind))

    def _visit(self, route: Route, value: Any) -> Hashable:
        """Return the mark of `value`, and note what it holds."""
        kind = type(value)
        if kind is str:
            self.mentioned.add(value)
        elif kind not in ATOMS and kind is not tuple and isinstance(value, (Enum, tuple)):
            self._class_of(route, value)
            # The member of an enumeration belongs to its class, and is no data.
            is_followed = self._follows_code or isinstance(value, tuple)
            if is_followed and id(value) not in self.seen and self._is_users(kind.__module__):
                self.seen[id(value)], self._places[id(value)] = value, len(self.marks)
                self._pending.append((route, value.value if isinstance(value, Enum) else getattr(value, "__dict__", 0)))
        if value is None or isinstance(value, (str, bytes, int, Enum)):
            return value
        if isinstance(value, np.void):
            # A row of a structured array is a view.
            return self._probe(route, value.tobytes)
        if isinstance(value, (float, complex, np.generic)):
            # 0.0 and -0.0 are equal, and NaN is not equal to itself.
            return np.asarray(value).tobytes()
        if isinstance(value, (tuple, frozenset)):
            self.keys.update(map(id, value) if kind is frozenset else ())
            return self._hold(route, tuple(value))
        if isinstance(value, slice):
            return self._hold(route, (value.start, value.stop, value.step))
        if id(value) in self.seen:
            return "as at", self._places[id(value)]
        self.seen[id(value)], self._places[id(value)] = value, len(self.marks)
        if value is os.environ or value is os.getenv:
            return self._probe(route, lambda: tuple(os.environ.items()))
        if not isinstance(value, (type, ModuleType, FunctionType)):
            return self._object(route, value)
        module = value.__name__ if isinstance(value, ModuleType) else value.__module__
        # A library's code leads on only within that library.
        if self._follows_code and (route.start != _LIBRARY or self._is_users(module)):
            self._function(route, value) if isinstance(value, FunctionType) else self._scope(route, value)
        return id(value)

    def _object(self, route: Route, value: Any) -> Hashable:
        if isinstance(value, (MethodType, BuiltinMethodType)):
            owner = None if isinstance(value.__self__, ModuleType) else value.__self__
            own = route.renamed("self") if route.start == _FUNCTION and route.parent is None else route
            self._pending += [(route, getattr(value, "__func__", None)), (own, owner)]
            return value.__name__, id(value) if owner is None else None
        if isinstance(value, functools.partial):
            self._pending += [(route, x) for x in (value.func, value.args, value.keywords, _wrapped(value))]
            return None
        if isinstance(value, (bytearray, array, memoryview)):
            return self._probe(route, functools.partial(bytes, value))
        if isinstance(value, set):
            self._probe(route, functools.partial(frozenset, value))
            self.keys.update(map(id, value))
            return self._hold(route, tuple(value))
        if isinstance(value, _GENERATORS):
            self.generators.append((route, value))
        elif not isinstance(value, (list, dict)) and (library := _library_of(value)) is not None:
            return self._array(route, value, library)
        elif is_open(value):
            return _identity(value, has_contents=True), self._contents(route, value)
        else:
            self._look_through(route, value)
        return _identity(value, has_contents=False)

    def _look_through(self, route: Route, value: Any) -> None:
        """Go on to what one of Python's or a framework's objects stands for."""
        if isinstance(value, _STANDING_FOR_FUNCTIONS):
            names = "fget", "__func__", "func", "pyfunc", "dispatcher", "args", "keywords"
            self._pending += [(route, getattr(value, name, None)) for name in names]
        elif isinstance(value, (operator.methodcaller, operator.attrgetter)):
            self._hold(route, gc.get_referents(value))
        elif isinstance(value, Weak):
            self._pending.append((route, value.wide))
        elif isinstance(value, ContextVar):
            self._variable(route, functools.partial(value.get, None))
        elif type(value) is weakref.ref:
            self._variable(route, value)
        elif isinstance(value, MappingView):
            self._hold(route, gc.get_referents(value))
        elif isinstance(value, Iterator) and not isinstance(value, io.IOBase):
            self.iterators.append(route)
            self._hold(route, () if self._follows_code else gc.get_referents(value))
        elif callable(value):
            self._pending.append((route, _wrapped(value)))
            if hasattr(type(value), "cache_clear"):
                self.caches.append(value)
                # What it has returned may be changed in place.
                held = gc.get_referents(value) if is_users(getattr(value, "__module__", None)) else ()
                self._hold(route.to(ATTRIBUTE, HIDDEN), held)

    def _contents(self, route: Route, holder: Any) -> Hashable:
        self.holders.append(holder_of(holder, route))
        kind, held = type(holder), self.holders[-1].before
        keys = [key for way, key in held if way == ITEM and type(key) not in (str, int)]
        self._pending += [*[(route.to(*place), value) for place, value in held.items()], *[(route, x) for x in keys]]
        self.keys.update(map(id, keys))
        if package_of(kind.__module__) == "xp_keras":
            # Our own code, which is not followed, reads the key of a generator and the rules of a function.
            self.mentioned.update([name for _, name in held])
        if isinstance(holder, (list, deque)):
            self.views.append(holder)
        elif isinstance(holder, (dict, MappingProxyType)):
            self.views += holder.keys(), holder.values()
        if kind is list or kind is dict:
            return tuple(held)
        if isinstance(getattr(holder, "__dict__", None), dict):
            self.readers.append(functools.partial(getattr, holder, "__dict__"))
            self.views += vars(holder).keys(), vars(holder).values()
        self.readers += [functools.partial(getattr, holder, name, None) for name in slots_of(kind)]
        self.readers.append(functools.partial(type, holder))
        self._class_of(route, holder)
        if not is_closed(kind.__module__) and (hidden := _hidden_in(holder)):
            self._probe(route.to(ATTRIBUTE, HIDDEN), lambda: tuple(map(id, _hidden_in(holder))), hidden)
            self._hold(route.to(ATTRIBUTE, HIDDEN), hidden)
        return tuple(held)

    def _array(self, route: Route, x: Any, library: str) -> Hashable:
        self.arrays.append(x)
        if hasattr(type(x), "_root"):
            root = x._root()
            # Our transformations count the writes to what they follow.
            shared = root._value if isinstance(root._value, np.ndarray) and not hasattr(x, "_base") else None
            self._pending.append((route, shared))
            return id(x), self._probe(route, functools.partial(getattr, root, "_version"))
        if held_by_keras(x) is not None:
            self._variable(route, functools.partial(held_by_keras, x))
        elif library == "torch" == self._own and self._has_inputs:
            self.inputs.append(x)
            return None
        elif library == "torch":
            is_counted = library == self._own
            probe = (lambda: x.is_inference() or x._version) if is_counted else functools.partial(_tensors_bits, x)
            return id(x), self._probe(route, probe)
        elif library == "mlx":
            return id(x), self._probe(route, importlib.import_module("xp_keras.mlx")._backend.arrays.watching(x))
        elif library == "tensorflow" != self._own and hasattr(x, "assign"):
            return id(x), self._probe(route, lambda: _bits(np.asarray(x)))
        elif library == CONFORMING or isinstance(x, np.ma.MaskedArray if "numpy.ma" in sys.modules else ()):
            self._hold(route, [each for each in contents(x).values() if isinstance(each, np.ndarray)])
            self.views += [vars(x).values()] if hasattr(x, "__dict__") else []
        elif type(x) is np.ndarray and x.dtype == object:
            self._hold(route, [*x.flat])
        # The `data` of an ov.Tensor is a NumPy array over its memory.
        values = x if library == "numpy" else getattr(x, "data", None) if library == "openvino" else None
        if isinstance(values, np.ndarray) and values.nbytes <= self._most_bytes and _is_writable(values):
            return id(x), self._probe(route, functools.partial(_bits, np.asarray(values)), values)
        if isinstance(values, np.ndarray):
            self.readers.append(lambda: values.flags.writeable)
        return id(x)

    def _function(self, route: Route, function: FunctionType) -> None:
        scope, code = function.__globals__, function.__code__
        module = scope.get("__name__")
        if is_closed(module):
            # The second is that of `functools.singledispatch`.
            self._pending += [(route, _wrapped(function)), (route, vars(function).get("registry"))]
            return
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            read = functools.partial(getattr, cell, "cell_contents")
            read = functools.partial(_cell_value, cell) if _cell_value(cell) is MISSING else read
            # A decorator's cell has the function that it stands for. An object in a cell is only data.
            is_data = route.start == _FUNCTION and not isinstance(read(), (FunctionType, MethodType))
            own = Route(None, "", name, _LOCAL if is_data else route.start)
            self._variable(own, read, functools.partial(_set_cell, cell))
        self._pending += [(route, _wrapped(function))]
        self._hold(route.renamed(f"a default of {function.__name__}"), (function.__defaults__, function.__kwdefaults__))
        if route.start == _FUNCTION and route.parent is None:
            self._packages.add(package_of(module))
        is_of_a_library = is_installed(code.co_filename)
        if is_of_a_library and not _SEEDS.isdisjoint(code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]):
            self._pending.append((route.renamed("numpy.random"), np.random.random_sample))
            self.mentioned.add("default_rng")
        if is_of_a_library and package_of(module) not in self._packages:
            return
        names, start = names_in(code), _LIBRARY if is_of_a_library else _GLOBAL
        self.mentioned |= names.mentioned
        if not is_of_a_library:
            self._pending.append((route, vars(function)))
            # A notebook's autoreload replaces these.
            parts = "__code__", "__defaults__", "__kwdefaults__"
            self.readers += [functools.partial(getattr, function, name) for name in parts]
            self._pending.append((route, code))
        for name in [*names.globals, *(names.mentioned & scope.keys() if "globals" in names.globals else ())]:
            if name in scope or not (is_of_a_library or hasattr(builtins, name)):
                read = functools.partial(scope.get, name, MISSING)
                self._variable(Route(None, "", name, start), read, functools.partial(_set_global, scope, name))
        for name in [_absolute(name, scope.get("__package__")) for name in names.modules]:
            self._variable(Route(None, "", name, start), functools.partial(sys.modules.get, name))

    def _scope(self, route: Route, scope: type | ModuleType) -> None:
        members = vars(scope)
        if isinstance(scope, type):
            if is_closed(scope.__module__):
                return
            self._pending += [(route, base) for base in (*scope.__bases__, type(scope))]
            names = [name for name in members if name != "__dict__"]
            self.mentioned.update([name for name in names if name[-2:] == "__" and callable(members[name])])
            # A new attribute may hide that of a base.
            self.views.append(members.keys())
        elif not is_closed(scope.__name__):
            names = [name for name in members if not name.endswith("__")]
            self.views += [members.keys()] * is_users(scope.__name__)
        elif scope is os:
            names = ["environ", "getenv"]
        elif scope.__name__ in ("numpy", "numpy.random", "random"):
            names = [name for name, each in members.items() if each is np.random or _draws(each)]
        else:
            return
        self._scopes.append((route, scope, names))


def _wrapped(function: Any) -> Any:
    """Return what a decorator or a transformation calls."""
    return getattr(function, "__dict__", {}).get("__wrapped__")
