"""Filling a namespace module with an entry point for each public function."""

import dataclasses
import functools
import importlib
import math
import operator
import sys
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from inspect import isfunction
from types import ModuleType
from typing import Any

import numpy as np
from numpy.linalg import LinAlgError

from xp_keras._array import boxing, viewing, writing
from xp_keras._array.array import WrappedArray
from xp_keras._array.view_rules import VIEW_RULES
from xp_keras._backends import backend_of
from xp_keras._core.backend import Backend
from xp_keras._core.context import FOLLOWING
from xp_keras._core.declaration import Declaration
from xp_keras._core.left_out import index_tricks, ufunc_methods
from xp_keras._core.rules import Rule
from xp_keras._core.transformations import Followed, following_namespace, lost_write
from xp_keras._core.typing import Kernel, Namespace
from xp_keras._core.versions import API_VERSION
from xp_keras._core.weak import WEAK_IS_USED, Weak, keeping_digits
from xp_keras._functions import DECLARATIONS, EXTENSION_EXTRAS, EXTENSIONS, EXTRAS, MAIN, WRITING, sparse
from xp_keras._functions.extras import ALIASES, alias_docstring
from xp_keras._functions.random import without_a_key
from xp_keras._functions.random.generator import Generator
from xp_keras._rules.calls import holds_several
from xp_keras._rules.entry import Entry, FunctionFix, guarded
from xp_keras._rules.kernels import resolve_kernels

CONSTANTS = {"e": math.e, "inf": math.inf, "nan": math.nan, "newaxis": None, "pi": math.pi}
#: The members of extensions that are no functions.
EXTENSION_VALUES: dict[str, dict[str, Any]] = {
    "linalg": {"LinAlgError": LinAlgError},
    "random": {"Generator": Generator},
}
#: The modules within a namespace, each after the one that holds it.
SUBMODULES = ("lib", *EXTENSIONS)
_FUNCTIONS = {"": MAIN, **EXTENSIONS}
_DEFINING = threading.RLock()
#: Given a function's extension ("" for none), name and declaration, returns its entry and the lines of its body.
_Writer = Callable[[str, str, Declaration], tuple[Entry, list[str]] | None]


def rules_by_function(rules: Sequence[Rule]) -> dict[Declaration, list[Rule]]:
    """Return the rows for each public function, which serve it under all of its names."""
    found = defaultdict(list)
    for rule in rules:
        if isinstance(rule.fix, FunctionFix):
            for declaration in dict.fromkeys(DECLARATIONS[name] for name in rule.names.split()):
                found[declaration].append(rule)
    return found


def _submodule(xp: Namespace, path: str) -> Any:
    return functools.reduce(getattr, path.split("."), xp) if path else xp


def _sparse_branch(entry: Entry, extension: str, xp: Namespace) -> list[str]:
    """Return the lines that take a call with a sparse operand to its body, which computes with `xp`."""
    name, layout = entry.declaration.body.__name__, xp._backend.sparse
    if layout is None or name not in sparse.BODIES or extension == "random":
        return []
    holds, any_of = entry.refer(layout.holds), entry.refer(layout.is_among)
    tests = [
        f"{any_of if holds_several(entry.parameters[each]) else holds}({each})" for each in entry.declaration.roles
    ]
    if (condition := sparse.ALSO_WHEN.get(name)) is not None:
        tests.append(f"{entry.refer(condition)}({entry.refer(xp)}, {entry.named_by(condition)[1]})")
    is_main = MAIN.get(entry.name) is entry.declaration
    dense = ".".join([entry.refer(xp), *[extension] * (not is_main), entry.name])
    return [
        f"if {' or '.join(tests)}:",
        f"    return {entry.passing_all(sparse.BODIES[name], xp=entry.refer(xp), dense=dense)}",
    ]


def _following_branch(entry: Entry, extension: str) -> list[str]:
    """Return the lines that take a call with arrays of our `grad` or `vmap` to the namespace of those."""
    if hasattr(entry.xp, "_base") or not entry.parameters:
        return []
    find = f"{entry.refer(following_namespace)}(({', '.join(entry.parameters)},))"
    lines = [f"if {entry.refer(FOLLOWING)} and (_follower := {find}) is not None:"]
    if entry.name in WRITING:
        target = next(iter(entry.parameters))
        # It would write to a copy of any other array.
        lines += [
            f"    if inplace and not isinstance({target}, {entry.refer(Followed)}):",
            f"        raise {entry.refer(lost_write)}()",
        ]
    same_function = entry.refer(operator.attrgetter(".".join(filter(None, (extension, entry.name)))))
    return [*lines, f"    return {entry.passing_all(f'{same_function}(_follower)')}"]


def _weak_lines(entry: Entry) -> list[str]:
    """A shared body may convert its arguments one by one, and on its own a weak float becomes the default float."""
    names = "".join(f"{name}, " for name in entry.parameters)
    if len(entry.parameters) < 2:
        return []
    return [
        f"if {entry.refer(WEAK_IS_USED)} and {entry.refer(Weak)} in [*{entry.refer(map)}(_type, ({names}))]:",
        f"    {names}= {entry.refer(keeping_digits)}(_xp, ({names}))",
    ]


def entry_lines(entry: Entry, extension: str, rules: Sequence[Rule]) -> list[str]:
    """Return the one way in which a call runs: by a row, else for tracers or sparse arrays, else by the shared body."""
    shared = entry.running(entry.declaration.body, entry.xp)
    branches = [*_following_branch(entry, extension), *_sparse_branch(entry, extension, entry.xp)]
    return [*guarded(entry, rules), *branches, *_weak_lines(entry), f"return {shared}"]


def _defined_draw(entry: Entry, lines: list[str], module: str) -> Kernel:
    """Return a function of `random`. It reports missing arguments itself, since a key is what NumPy's calls lack."""
    required = [name for name, each in entry.parameters.items() if each.default is each.empty]
    if not required:
        return entry.define(lines, module)
    missing, fault = entry.refer(without_a_key.MISSING), entry.refer(without_a_key.missing_arguments)
    check = [
        f"if {' or '.join(f'{name} is {missing}' for name in required)}:",
        f"    raise {fault}({', '.join(f'{name}={name}' for name in required)})",
    ]
    function = entry.define([*check, *lines], module)
    function.__defaults__ = (*[without_a_key.MISSING] * len(required), *(function.__defaults__ or ()))
    return function


def _define_one(module: Any, extension: str, name: str, declaration: Declaration, write: _Writer) -> None:
    if (written := write(extension, name, declaration)) is not None:
        function = (_defined_draw if extension == "random" else Entry.define)(*written, module.__name__)
        function.__doc__ = alias_docstring(name) if name in ALIASES else function.__doc__
        if not extension and isinstance(vars(np).get(name), np.ufunc):
            vars(function).update(ufunc_methods(f"{module.__name__}.{name}"))
        setattr(module, name, function)


def _define(xp: Namespace, write: _Writer) -> None:
    """Give `xp` and its extensions the functions that `write` has lines for."""
    for extension, functions in _FUNCTIONS.items():
        for name, declaration in functions.items():
            _define_one(_submodule(xp, extension), extension, name, declaration, write)


def _define_on_demand(module: Any, extension: str, write: _Writer) -> None:
    """Let a module define each function when it is first named. All together would double the time to import."""
    members, functions, otherwise = vars(module), _FUNCTIONS[extension], vars(module).get("__getattr__")

    def find(name: str) -> Any:
        if name not in functions:
            if otherwise is None:
                raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}", name=name, obj=module)
            return otherwise(name)
        with _DEFINING:
            if name not in members:
                _define_one(module, extension, name, functions[name], write)
        return members[name]

    members.update(__getattr__=find, __dir__=lambda: [*{*members, *functions}])


def _prepare(xp: Namespace, backend: Backend) -> None:
    """Give `xp` everything but its functions and kernels."""
    members = vars(xp)
    members.update(backend.dtypes.by_name, _backend=backend, _backend_of=backend_of, **CONSTANTS)
    members.update(index_tricks(xp.__name__))
    members["__array_api_version__"] = API_VERSION
    members["__all__"] = sorted({*MAIN, *CONSTANTS, *backend.dtypes.by_name, "__array_api_version__"})
    for path in SUBMODULES:
        module = ModuleType(f"{xp.__name__}.{path}", f"The {path} extension of {xp.__name__}.")
        values = EXTENSION_VALUES.get(path, {})
        vars(module).update(values, __all__=sorted({*EXTENSIONS.get(path, ()), *values}))
        within, _, name = path.rpartition(".")
        holder = _submodule(xp, within)
        vars(holder).update({name: module}, __all__=sorted([*holder.__all__, name]))
    random = _submodule(xp, "random")
    random.__getattr__ = without_a_key.attribute_hook(random.__name__)


def fill(xp: Namespace, backend: Backend, *, on_demand: bool = False) -> None:
    """Make the module `xp` a namespace of `backend`. Of the array class, its functions return no views."""
    _prepare(xp, backend)
    xp._kernels, rules = resolve_kernels(xp), rules_by_function(backend.rules)

    def write(extension: str, name: str, declaration: Declaration) -> tuple[Entry, list[str]]:
        entry = Entry(xp, name, declaration)
        return entry, entry_lines(entry, extension, rules[declaration])

    if on_demand:
        for extension in _FUNCTIONS:
            _define_on_demand(_submodule(xp, extension), extension, write)
    else:
        _define(xp, write)


def _clone(module: ModuleType | Namespace) -> Any:
    clone = ModuleType(module.__name__)
    vars(clone).update(vars(module))
    return clone


def _add_views(xp: Namespace, plain: Namespace, backend: Backend) -> None:
    """Let the functions that return views in NumPy do so in `xp`. Their bodies see the array class through `backend`.

    All others go on computing with `plain`, so that a body that ends in `reshape` returns no view of its argument.
    """
    recording, rules = _clone(xp), rules_by_function(VIEW_RULES)
    vars(recording).update(_backend=backend, _plain=plain, _kernels=viewing.recording_kernels(plain))

    def write(extension: str, name: str, declaration: Declaration) -> tuple[Entry, list[str]] | None:
        if declaration.body.__name__ not in viewing.FUNCTIONS or extension == "random":
            return None
        entry = Entry(recording, name, declaration)
        shared = entry.running(viewing.FUNCTIONS[declaration.body.__name__] or declaration.body, recording)
        return entry, [
            *guarded(entry, rules[declaration]),
            *_following_branch(entry, extension),
            *_sparse_branch(entry, extension, plain),
            f"return {shared}",
        ]

    _define(xp, write)
    vars(recording).update({name: getattr(xp, name) for name in viewing.FUNCTIONS})


def _add_writes(xp: Namespace) -> None:
    """Let the functions that write to an argument do so to the array class, and through it to its owner."""

    def write(extension: str, name: str, declaration: Declaration) -> tuple[Entry, list[str]] | None:
        if name not in WRITING:
            return None
        entry = Entry(xp, name, declaration)
        return entry, writing.entry_lines(entry, getattr(xp, name))

    _define(xp, write)


def extend(library: ModuleType, backend: Backend, around: Callable[[Namespace, Kernel], Kernel] | None) -> Namespace:
    """Return another library's namespace with the extras added, each as `around` wraps it."""
    complete: Namespace = ModuleType(library.__name__)
    fill(complete, backend)

    def merged(own: ModuleType, ours: ModuleType | Namespace, extras: Iterable[str]) -> ModuleType:
        module = ModuleType(own.__name__, own.__doc__)
        public = {
            name: getattr(own, name) for name in dir(own) if not name.startswith("_") or name.startswith("__array_")
        }
        added = {name: getattr(ours, name) for name in extras}
        wrapped = {name: around(complete, each) for name, each in added.items() if around and isfunction(each)}
        vars(module).update(public | added | wrapped)
        return module

    xp: Any = merged(library, complete, [*EXTRAS, "_backend"])
    xp._plain = complete
    # A library's own `random` has some of our names, with other meanings.
    vars(xp).setdefault("random", complete.random)
    # Callers tell by the attribute whether a library has the standard's transforms.
    for path in [path for path in SUBMODULES if path != "random" and (path != "fft" or hasattr(library, "fft"))]:
        within, _, name = path.rpartition(".")
        holder, extras = _submodule(xp, within), [*EXTENSION_EXTRAS.get(path, ()), *EXTENSION_VALUES.get(path, ())]
        vars(holder)[name] = merged(getattr(holder, name, ModuleType(name)), _submodule(complete, path), extras)
    return xp  # type: ignore[no-any-return]


def plain_namespace(xp: Namespace) -> Namespace:
    """Return the namespace with which our own code computes on the arrays of `xp`, or on those that they wrap."""
    return getattr(xp, "_plain", xp)


def _emptied(module_name: str) -> Any:
    """Return the namespace module that is being imported, without what it has imported itself."""
    xp = sys.modules[module_name]
    for name in [name for name in vars(xp) if not name.startswith("_")]:
        delattr(xp, name)
    # pickle and deepcopy refuse modules, and a fitted estimator may hold its namespace.
    vars(xp)["__reduce_ex__"] = lambda protocol: (importlib.import_module, (module_name,))
    return xp


def _publish(xp: Namespace) -> None:
    sys.modules.update({f"{xp.__name__}.{path}": _submodule(xp, path) for path in SUBMODULES})


def bind(module_name: str, backend: Backend, *, on_demand: bool = False, **own: Kernel) -> None:
    """Fill the namespace module that is being imported. Of its imports, only its `own` functions stay."""
    xp, array_type = _emptied(module_name), backend.arrays.array_type
    if issubclass(array_type, WrappedArray):
        fill_with_views(xp, backend, array_type)
    else:
        fill(xp, backend, on_demand=on_demand)
    _publish(xp)
    for name, function in own.items():
        function.__module__ = module_name
        setattr(xp, name, function)
        xp.__all__.append(name)


def fill_with_views(xp: Namespace, backend: Backend, array_type: type[WrappedArray]) -> None:
    plain = _clone(xp)
    fill(plain, backend)
    vars(xp).update(vars(plain), linalg=_clone(plain.linalg))
    _add_writes(xp)
    _add_views(xp, plain, backend)
    array_type._xp = xp
    array_type._plain = xp._plain = plain


def bind_wrapped(module_name: str, native: Any, array_type: type[boxing.Box]) -> None:
    """Fill a namespace whose functions are those of `native`, on and in the array class."""
    xp, inner = _emptied(module_name), native._backend
    _prepare(xp, dataclasses.replace(inner, title=f"wrapped {inner.title}"))
    xp._kernels, rules = native._kernels, rules_by_function(inner.rules)

    def write(extension: str, name: str, declaration: Declaration) -> tuple[Entry, list[str]]:
        entry = Entry(xp, name, declaration)
        if name in boxing.NOT_FORWARDED:
            return entry, entry_lines(entry, extension, rules[declaration])
        return entry, boxing.entry_lines(entry, getattr(_submodule(native, extension), name), array_type)

    _define(xp, write)
    _add_writes(xp)
    _add_views(
        xp,
        native,
        dataclasses.replace(
            xp._backend,
            arrays=boxing.boxes(inner.arrays, array_type),
        ),
    )
    array_type._xp = xp
    array_type._plain = xp._plain = native
    _publish(xp)
