"""Filling a namespace module with the functions that are written once."""

import importlib
import inspect
import math
import sys
from collections.abc import Iterable
from functools import cache
from types import FunctionType, ModuleType

from xp_keras import _dispatch, _extras
from xp_keras._array import viewing
from xp_keras._array.backend import WrappingBackend
from xp_keras._core.backend import Backend
from xp_keras._core.binding import with_defaults
from xp_keras._core.dtypes import FULL_FLOAT
from xp_keras._core.gaps import resolve_kernels
from xp_keras._core.primitives import PRIMITIVES
from xp_keras._core.typing import Kernel, Namespace
from xp_keras._core.versions import API_VERSION
from xp_keras._sparse import taking_sparse
from xp_keras._standard import CHAPTERS, decompositions, fft, inspection, linalg, linear_algebra


def namespace_parameter(function: Kernel) -> str | None:
    """Return the keyword through which `function` takes its namespace: `xp`, unless NumPy uses that name."""
    code = function.__code__
    keywords = code.co_varnames[code.co_argcount :][: code.co_kwonlyargcount]
    return next((name for name in ("xp", "namespace") if name in keywords), None)


def _functions(*modules: ModuleType) -> dict[str, Kernel]:
    """Collect what the modules export: their functions with a keyword-only `xp` and no leading underscore."""
    return {
        name: function
        for module in modules
        for name, function in vars(module).items()
        if isinstance(function, FunctionType)
        and function.__module__ == module.__name__
        and not name.startswith("_")
        and namespace_parameter(function)
    }


STANDARD = _functions(*CHAPTERS)
LINALG = _functions(linalg, decompositions, linear_algebra)
FFT = _functions(fft)

EXTRAS = _functions(*_extras.TOPICS) | {"slogdet": decompositions.slogdet}
EXTRAS |= {alias: (STANDARD | EXTRAS)[name] for alias, name in _extras.ALIASES.items()}
LINALG_EXTRAS = _functions(*_extras.LINALG_TOPICS)
SPECIAL = _functions(*_extras.SPECIAL_TOPICS)
EXTENSIONS = {"linalg": LINALG | LINALG_EXTRAS, "fft": FFT, "special": SPECIAL}

CONSTANTS = {"e": math.e, "inf": math.inf, "nan": math.nan, "newaxis": None, "pi": math.pi}


@cache
def _public_signature(function: Kernel) -> inspect.Signature:
    signature = inspect.signature(function)
    return signature.replace(
        parameters=[each for each in signature.parameters.values() if each.name != namespace_parameter(function)]
    )


def _bound(name: str, function: Kernel, body: Kernel, module: ModuleType, xp: Namespace) -> Kernel:
    """Return `body` tied to `xp`, as the member `name` of `module`, with the signature and manual of `function`."""
    bound = with_defaults(body, **{str(namespace_parameter(body)): xp})
    bound.__doc__ = function.__doc__
    if name != function.__name__:
        bound.__code__ = bound.__code__.replace(co_name=name)
        bound.__doc__ = _extras.alias_docstring(name)
    bound.__name__ = bound.__qualname__ = name
    bound.__module__ = module.__name__
    bound.__signature__ = _public_signature(function)  # type: ignore[attr-defined]
    return bound


def _export(module: ModuleType, functions: dict[str, Kernel], xp: Namespace) -> None:
    for name, function in functions.items():
        bound = _bound(name, function, function, module, xp)
        setattr(module, name, xp._backend.accelerate(xp, name, taking_sparse(xp, name, bound)))


def _extension(xp: Namespace, name: str, functions: dict[str, Kernel]) -> ModuleType:
    module = ModuleType(f"{xp.__name__}.{name}", f"The {name} extension of {xp.__name__}.")
    _export(module, functions, xp)
    vars(module)["__all__"] = sorted(functions)
    return module


def _direct_kernels(xp: Namespace, names: Iterable[str], dtypes: frozenset[str]) -> dict[str, dict[object, Kernel]]:
    """Select the kernels that an elementwise function may run without preparing its operands."""
    backend = xp._backend
    return {
        name: {
            dtype: xp._kernels[name][dtype]
            for dtype_name, dtype in backend.dtypes.items()
            if name in names and dtype_name in primitive.dtypes & dtypes
        }
        for name, primitive in PRIMITIVES.items()
        if primitive.family == "elementwise"
    }


def fill(xp: Namespace, backend: Backend) -> None:
    """Make the module `xp` the namespace of `backend`."""
    members = vars(xp)
    members.update(_backend=backend, _owner_of=_dispatch.namespace_or_none)
    members.update(backend.dtypes, __array_api_version__=API_VERSION, **CONSTANTS)
    backend.attach(xp)
    members["_kernels"] = resolve_kernels(xp)
    members["_direct"] = _direct_kernels(xp, PRIMITIVES, frozenset(backend.dtypes))
    members["_with_scalar"] = _direct_kernels(xp, backend.takes_scalars, FULL_FLOAT)
    _export(xp, STANDARD | EXTRAS | {"__array_namespace_info__": inspection.__array_namespace_info__}, xp)
    members.update({name: _extension(xp, name, functions) for name, functions in EXTENSIONS.items()})
    names = (*STANDARD, *EXTRAS, *CONSTANTS, *backend.dtypes, *EXTENSIONS)
    members["__all__"] = sorted({*names, "__array_api_version__", "__array_namespace_info__"})


def _clone(module: ModuleType) -> ModuleType:
    clone = ModuleType(module.__name__)
    vars(clone).update(vars(module))
    return clone


def _add_views(xp: Namespace, plain: Namespace) -> None:
    """Give `xp` the members of `plain`, except that the functions that return views in NumPy do so here.

    All others go on computing with `plain`, so that a body that ends in `reshape` returns no view of its argument.
    """
    vars(xp).update({name: member for name, member in vars(plain).items() if name not in vars(xp)})
    vars(xp)["linalg"] = _clone(plain.linalg)
    recording: Namespace = _clone(plain)
    vars(recording).update(_plain=plain, _kernels=viewing.recording_kernels(plain))
    for module, functions in ((xp, STANDARD | EXTRAS), (xp.linalg, LINALG)):
        for name, function in functions.items():
            if function.__name__ in viewing.FUNCTIONS:
                body = viewing.FUNCTIONS[function.__name__] or function
                setattr(module, name, taking_sparse(plain, name, _bound(name, function, body, module, recording)))
                setattr(recording, name, getattr(xp, name))

    def owner_of(x: object) -> Namespace | None:
        owner = _dispatch.namespace_or_none(x)
        return plain if owner is xp else owner

    vars(plain)["_owner_of"] = owner_of
    plain._backend.array_type._xp = xp


def extend(library: ModuleType, backend: Backend) -> Namespace:
    """Return another library's namespace with the extras added."""
    complete = ModuleType(library.__name__)
    fill(complete, backend)

    def merged(own: ModuleType, ours: ModuleType, extras: Iterable[str]) -> ModuleType:
        module = ModuleType(own.__name__, own.__doc__)
        public = {
            name: getattr(own, name) for name in dir(own) if not name.startswith("_") or name.startswith("__array_")
        }
        vars(module).update(public | {name: getattr(ours, name) for name in extras})
        return module

    xp = merged(library, complete, [*EXTRAS, "_backend"])
    for name, extras in (("linalg", LINALG_EXTRAS), ("special", SPECIAL)):
        vars(xp)[name] = merged(getattr(library, name, ModuleType(name)), getattr(complete, name), extras)
    return xp


def bind(module_name: str, backend: Backend, **own: Kernel) -> None:
    """Fill the namespace module that is being imported. Of its imports, only its `own` functions stay."""
    xp = sys.modules[module_name]
    for name in [name for name in vars(xp) if not name.startswith("_")]:
        delattr(xp, name)
    # pickle and deepcopy refuse modules, and a fitted estimator may hold its namespace.
    vars(xp)["__reduce_ex__"] = lambda protocol: (importlib.import_module, (module_name,))
    if isinstance(backend, WrappingBackend):
        plain = _clone(xp)
        fill(plain, backend)
        _add_views(xp, plain)
    else:
        fill(xp, backend)
    sys.modules.update({f"{module_name}.{name}": getattr(xp, name) for name in EXTENSIONS})
    for name, function in own.items():
        function.__module__ = module_name
        setattr(xp, name, function)
        xp.__all__.append(name)
