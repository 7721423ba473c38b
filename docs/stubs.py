"""The stubs through which editors and type checkers know the namespaces, written from the functions' source."""

import ast
import importlib
import inspect
import textwrap
from pathlib import Path

from xp_keras import _functions, _namespace
from xp_keras._core.dtypes import BITS
from xp_keras._dispatch import NAMESPACES
from xp_keras._functions.extras import ALIASES, alias_docstring

_PACKAGE = Path(_namespace.__file__).parent
_HEADER = "# Generated from the source by `nox -s generate`.\n"
_ALIASES_FROM_TYPING = {"Array", "Axes", "Device", "DType", "Dim", "Scalar", "Shape", "ShapeLike", "Sizes", "Widths"}
_OWN_FUNCTIONS = {"openvino": ("export", "set_default_dtype"), "tensorflow": ("set_default_dtype",)}
_VALUES = (
    dict.fromkeys(BITS, "DType")
    | {name: "None" if value is None else "float" for name, value in _namespace.CONSTANTS.items()}
    | {"__name__": "str", "__array_api_version__": "str"}
)


class _Annotations(ast.NodeTransformer):
    """Collects the imports that a function's annotations need. In a namespace, `bool` is a dtype."""

    def __init__(self, function, imports):
        self._scope, self._imports = function.__globals__, imports

    def visit_Name(self, node):
        if node.id in _ALIASES_FROM_TYPING:
            self._imports.add(f"from xp_keras._core.typing import {node.id}")
        elif node.id in self._scope and inspect.ismodule(self._scope[node.id]):
            self._imports.add(f"import {node.id}")
        elif node.id in _namespace.EXTENSION_VALUES["random"]:
            # Within its protocol, the name is a property's.
            return ast.Name(f"{self._scope[node.id].__module__}.{node.id}")
        elif inspect.isclass(self._scope.get(node.id)) or node.id == "Literal":
            self._imports.add(f"from {self._scope[node.id].__module__} import {node.id}")
        elif node.id in self._scope:
            self._imports.add(f"from {self._scope['__name__']} import {node.id}")
        return ast.Attribute(ast.Name("builtins"), "bool") if node.id == "bool" else node


def _definition(name, function, imports, *, is_method=True):
    (node,) = ast.parse(inspect.getsource(function)).body
    arguments = node.args
    if is_method:
        # The last keyword is the namespace.
        del arguments.kwonlyargs[-1], arguments.kw_defaults[-1]
        (arguments.posonlyargs or arguments.args).insert(0, ast.arg("self"))
    annotations = _Annotations(function, imports)
    signature = f"({ast.unparse(annotations.visit(arguments))}) -> {ast.unparse(annotations.visit(node.returns))}"
    docstring = (alias_docstring(name) if name in ALIASES else inspect.getdoc(function)).strip()
    closing = '\n"""' if "\n" in docstring else '"""'
    return f"def {name}{signature}:\n" + textwrap.indent(f'"""{docstring}{closing}\n', "    ")


def _protocol(name, summary, values, functions, imports):
    lines = [f'"""{summary}"""\n']
    lines += [f"@property\ndef {member}(self) -> {kind}: ..." for member, kind in values.items()]
    lines += [_definition(member, functions[member].body, imports) for member in sorted(functions)]
    return f"class {name}(Protocol):\n" + textwrap.indent("\n".join(lines), "    ")


def _imports(imports):
    return "".join(f"{line}\n" for line in sorted(imports))


def _class_name(path):
    return path.rpartition(".")[2].title().replace("_", "") + "Extension"


def _submodules_of(holder):
    """Return the protocol of each module that lies directly within another, or the namespace for no name."""
    paths = [path for path in _namespace.SUBMODULES if path.rpartition(".")[0] == holder]
    return {path.rpartition(".")[2]: _class_name(path) for path in paths}


def _protocols():
    imports = {"import builtins", "from typing import Protocol"}
    classes = []
    for path in _namespace.SUBMODULES:
        errors = _namespace.EXTENSION_VALUES.get(path, {})
        imports |= {f"import {error.__module__}" for error in errors.values()}
        values = {name: f"type[{error.__module__}.{name}]" for name, error in errors.items()} | _submodules_of(path)
        functions = _functions.EXTENSIONS.get(path, {})
        classes.append(_protocol(_class_name(path), f"The `{path}` extension.", values, functions, imports))
    summary = "The Array API standard and NumPy's extras."
    classes.append(_protocol("Namespace", summary, _VALUES | _submodules_of(""), _functions.MAIN, imports))
    return _imports(imports) + "\n" + "\n".join(classes)


def _members():
    names = sorted({*_VALUES, *_submodules_of(""), *_functions.MAIN} - {"__name__"})
    head = f"from xp_keras._stubs.namespace import Namespace\n\n__all__ = {names}\n\n_xp: Namespace\n"
    return head + "".join(f"{name} = _xp.{name}\n" for name in names)


def _module(name):
    imports, own = {"from xp_keras._stubs.members import *"}, ""
    if f"{name}.wrapped" in NAMESPACES:
        imports.add(f"from xp_keras.{name} import wrapped as wrapped")
    if name in _OWN_FUNCTIONS:
        module = importlib.import_module(f"xp_keras.{name}")
        imports.add("import builtins")
        for each in _OWN_FUNCTIONS[name]:
            own += "\n" + _definition(each, getattr(module, each), imports, is_method=False)
    return _imports(imports) + own


def stubs():
    """Return the text of each stub by its path."""
    texts = {"_stubs/__init__": "", "_stubs/namespace": _protocols(), "_stubs/members": _members()}
    texts |= {name.replace(".", "/") if "." in name else f"{name}/__init__": _module(name) for name in NAMESPACES}
    return {_PACKAGE / f"{path}.pyi": _HEADER + text for path, text in texts.items()}
