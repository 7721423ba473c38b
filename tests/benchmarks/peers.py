"""Whom each namespace is measured against, and how a call of ours is put to them."""

import ast
import functools
import importlib
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import scipy.special

from tests.benchmarks import spellings
from tests.benchmarks.calls import ALIASES
from tests.benchmarks.measure import Statement
from tests.support.cases import lookup

#: The namespaces whose arrays are the backend's own.
NATIVE = ("numpy", "jax", "torch", "mlx")


@dataclass
class Library:
    """Ourselves or a peer: something that calls can be put to."""

    #: Where functions of our names are, with `special` standing for its namesake.
    module: object
    special: object = None
    #: Expressions for the functions that it names or calls otherwise, and the modules that they use.
    spelt: dict = field(default_factory=dict)
    modules: dict = field(default_factory=dict)
    #: Where its dtypes are, if not in `module`.
    dtypes: object = None
    #: Turns an array of the backend into one of its own.
    convert: Callable = lambda x: x
    #: Who is asked when it cannot run a call.
    otherwise: "Library | None" = None

    def has(self, name):
        return name in self.spelt or bool(self._function(name)) or bool(self.otherwise and self.otherwise.has(name))

    def _function(self, name):
        if name.startswith("special."):
            return getattr(self.special, name.removeprefix("special."), None)
        for each in (name, *[alias for alias, target in ALIASES.items() if target == name]):
            try:
                return lookup(self.module, each)
            except AttributeError:
                continue
        return None

    def _own(self, value):
        if isinstance(value, np.dtype):
            return getattr(self.dtypes or self.module, value.name)
        if isinstance(value, list | tuple):
            return type(value)(map(self._own, value))
        return self.convert(value) if hasattr(value, "__dlpack__") else value

    def statement(self, sample, arguments):
        """Return the call as this library spells it, with any note on that. Raise LookupError if it has none."""
        name, arguments = sample.case.name, {key: self._own(value) for key, value in arguments.items()}
        if name in self.spelt:
            expression, _, note = self.spelt[name].partition("  # ")
            defaults = {key: each.default for key, each in sample.signature.parameters.items()}
            return _from_expression(expression, arguments, defaults, self.modules), note
        if (function := self._function(name)) is None:
            raise LookupError(name)
        spelt = sample.spelt(arguments)
        scope = {f"x{position}": value for position, value in enumerate(spelt.args)}
        parts = [*scope, *[f"{key}={key}" for key in spelt.kwargs]]
        return Statement(f"function({', '.join(parts)})", scope | spelt.kwargs | {"function": function}), ""


def _from_expression(expression, arguments, defaults, modules):
    tree = ast.parse(expression, mode="eval")
    used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    if unused := set(arguments) - used:
        raise LookupError(*unused)
    # Nobody would write out a keyword that is None or False by default, and parsing it takes time.
    idle = {name for name, value in defaults.items() if name not in arguments and (value is None or value is False)}
    for node in ast.walk(tree):
        if isinstance(node, ast.Call):
            node.keywords = [each for each in node.keywords if getattr(each.value, "id", None) not in idle]
    scope = {name: value for name, value in (modules | defaults | arguments).items() if name in used}
    return Statement(ast.unparse(tree), scope)


def ours(namespace):
    xp = importlib.import_module(f"xp_keras.{namespace}")
    return Library(xp, xp.special, convert=(lambda x: x) if namespace in NATIVE else xp.asarray)


def _numpy():
    return Library(np, scipy.special, spellings.NUMPY, {"xp": np})


def _jax():
    jax = importlib.import_module("jax")
    special = importlib.import_module("jax.scipy.special")
    return Library(jax.numpy, special, spellings.JAX, {"jax": jax, "xp": jax.numpy})


def _torch():
    torch = importlib.import_module("torch")
    return Library(torch, torch.special, spellings.TORCH, {"torch": torch})


def _mlx():
    mx = importlib.import_module("mlx.core")
    return Library(mx, mx, spellings.MLX, {"mx": mx, "xp": mx})


def _compat(backend):
    compat = importlib.import_module(f"array_api_compat.{backend}")
    return Library(compat, None, spellings.STANDARD, {"xp": compat})


def _tensorflow_numpy():
    tf = importlib.import_module("tensorflow")
    return Library(tf.experimental.numpy, None, spellings.TENSORFLOW_NUMPY, {"xp": tf.experimental.numpy}, dtypes=tf)


def _tensorflow():
    tf = importlib.import_module("tensorflow")
    return Library(tf.math, tf.math, spellings.TENSORFLOW, {"tf": tf}, dtypes=tf, otherwise=_tensorflow_numpy())


def small_peer(namespace, *, standard):
    """Return the name of the peer for small calls, and a function that loads it."""
    if namespace == "tensorflow":
        return "tf.experimental.numpy", _tensorflow_numpy
    if standard and namespace in ("numpy", "torch"):
        return "array-api-compat", functools.partial(_compat, namespace)
    if standard and namespace == "jax":
        return "jax.numpy", _jax
    return large_peer(namespace)


def large_peer(namespace):
    """Return the name of the peer for large calls, and a function that loads it."""
    if namespace.endswith(".wrapped"):
        return "the same unwrapped", functools.partial(ours, namespace.removesuffix(".wrapped"))
    if namespace == "openvino":
        return "NumPy", _numpy
    own = {"numpy": _numpy, "jax": _jax, "torch": _torch, "tensorflow": _tensorflow, "mlx": _mlx}
    return "its own call", own[namespace]
