"""Describing the public surface as text, and finding where a new one falls short of an old one."""

import importlib
import inspect
import operator
import re
import subprocess
import sys
from inspect import Parameter

import xp_keras

# Their keywords are part of a protocol. Other special methods are called by Python, with positions.
_PROTOCOLS = ("__array__", "__array_namespace__", "__dlpack__")
_LIMITS = ("bits", "dtype", "eps", "max", "min", "smallest_normal")
_POSITIONAL = (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)
_NAMED = (Parameter.POSITIONAL_OR_KEYWORD, Parameter.KEYWORD_ONLY)


def _signature(function):
    parameters = inspect.signature(function).parameters.values()
    return str(inspect.Signature([each.replace(annotation=each.empty) for each in parameters]))


def _describe(value):
    if inspect.isfunction(value) or inspect.ismethod(value):
        return _signature(value)
    if isinstance(value, type) and issubclass(value, Exception):
        return "an error"
    return repr(value) if value is None or isinstance(value, float) else "present"


def _members(module, prefix=""):
    found = {prefix + name: _describe(getattr(module, name)) for name in module.__all__}
    for name in module.__all__:
        if found[prefix + name] == "an error":
            bases = [base.__name__ for base in getattr(module, name).__mro__[1:-3]]
            found |= {f"{prefix}{name} is a {base}": "present" for base in bases}
    return found


def _attributes(prefix, value):
    names = [name for name in dir(value) if not name.startswith("_") and hasattr(value, name)]
    return {f"{prefix}.{name}": _describe(getattr(value, name)) for name in names}


def result_tuples(xp):
    """Return one of each kind of named result."""
    matrix, labels = xp.asarray([[4.0, 1.0], [1.0, 3.0]], dtype=xp.float32), xp.asarray([3, 1, 3])
    found = {f"linalg.{name}": getattr(xp.linalg, name)(matrix) for name in ("eig", "eigh", "qr", "slogdet", "svd")}
    return found | {name: getattr(xp, name)(labels) for name in ("unique_all", "unique_counts", "unique_inverse")}


def of_namespace(name):
    xp = importlib.import_module(f"xp_keras.{name}")
    found = _members(xp) | _attributes("__array_namespace_info__()", xp.__array_namespace_info__())
    for extension in ("linalg", "fft", "special", "nn", "random", "lib", "lib.stride_tricks"):
        found |= _members(operator.attrgetter(extension)(xp), f"{extension}.")
    for function, limits in (("finfo", xp.finfo(xp.float32)), ("iinfo", xp.iinfo(xp.int8))):
        found |= {f"{function}().{field}": "present" for field in _LIMITS if hasattr(limits, field)}
    found |= {f"{function}() fields": " ".join(result._fields) for function, result in result_tuples(xp).items()}
    return found | ({"wrapped": "present"} if hasattr(xp, "wrapped") else {})


def of_array_class(name):
    x = importlib.import_module(f"xp_keras.{name}").zeros((1, 1))
    own = [member for member in dir(x) if getattr(type(x), member, None) is not getattr(object, member, None)]
    methods = [member for member in own if re.fullmatch(r"__\w+__", member) and inspect.ismethod(getattr(x, member))]
    special = {member: _signature(getattr(x, member)) if member in _PROTOCOLS else "present" for member in methods}
    special.pop("__init__", None)
    return special | {
        member: _signature(getattr(x, member)) if inspect.ismethod(getattr(x, member)) else "present"
        for member in own
        if not member.startswith("_") and hasattr(x, member)
    }


def of_package():
    with xp_keras.host_fallbacks() as log:
        xp_keras.openvino.linalg.det(xp_keras.openvino.eye(2))
    found = _members(xp_keras) | _members(xp_keras.testing, "testing.") | _members(xp_keras.onnx, "onnx.")
    return found | {"__version__": "present", "host_fallbacks() fields": " ".join(log[0]._fields)}


def of_plugin(folder):
    """Return our options, settings, markers and fixtures, as pytest lists them to a project in an empty `folder`."""

    def listed(option, pattern):
        command = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", option]
        return re.findall(
            pattern, subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout
        )

    names = listed("--help", r"(?m)^  (--xp[\w-]*|xp_\w+)")
    names += listed("--fixtures", r"(?m)^(xp) .*xp_keras")
    return dict.fromkeys(names, "present") | dict(listed("--markers", r"@pytest\.mark\.(\w*backend\w*)(\(.*?\))"))


def _parameters(text):
    return list(inspect.signature(eval(f"lambda {text[1:-1]}: None")).parameters.values())


def takes_every_old_call(old, new):
    """Whether each call that suits the signature `old` suits `new`, and means the same."""
    old, new = _parameters(old), _parameters(new)
    positional = [each for each in new if each.kind in _POSITIONAL]
    named = {each.name: each for each in new if each.kind in _NAMED}
    kept = set()
    for place, was in enumerate(old):
        if was.kind in _POSITIONAL:
            now = positional[place] if place < len(positional) else None
        elif was.kind is Parameter.KEYWORD_ONLY:
            now = named.get(was.name)
        else:
            now = next((each for each in new if each.kind is was.kind), None)
        if now is None or (was.kind in _NAMED and named.get(was.name) is not now):
            return False
        if was.default is not was.empty and repr(was.default) != repr(now.default):
            return False
        if was.kind is Parameter.VAR_POSITIONAL and len(positional) != place:
            return False
        kept.add(now.name)
    required = [each.name for each in new if each.default is each.empty and each.kind in (*_POSITIONAL, *_NAMED)]
    return kept >= set(required)


def broken_promises(old, new):
    """Return each member of the surface `old` that `new` lacks or has changed, with both descriptions."""

    def is_kept(was, now):
        are_signatures = now is not None and was.startswith("(") and now.startswith("(")
        return takes_every_old_call(was, now) if are_signatures else now == was

    return {name: (was, new.get(name)) for name, was in old.items() if not is_kept(was, new.get(name))}
