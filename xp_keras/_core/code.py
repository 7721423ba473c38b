"""What a function's code can read from outside it, and whose code that is."""

import dis
import functools
import site
import sys
import sysconfig
from types import CodeType
from typing import NamedTuple

from xp_keras._core.libraries import LIBRARIES

_FRAMEWORKS = {*LIBRARIES, "jaxlib", "onnx", "onnxruntime", "keras", "xp_keras"}
#: Their objects, such as dtypes and loggers, hold no state of the user's, and may lead to all else in the process.
_CLOSED = sys.stdlib_module_names | _FRAMEWORKS
_INSTALLED = (*site.getsitepackages(), site.getusersitepackages(), sysconfig.get_path("stdlib"))


class Names(NamedTuple):
    globals: tuple[str, ...]
    modules: tuple[str, ...]
    #: Any that could be an attribute.
    mentioned: frozenset[str]


@functools.lru_cache(maxsize=4096)
def names_in(code: CodeType) -> Names:
    """Return the names in a function and in those that it defines."""
    inner = [names_in(each) for each in code.co_consts if isinstance(each, CodeType)]
    if is_installed(code.co_filename):
        # Disassembling takes a millisecond. A library's globals seldom change, so it does no harm to watch too many.
        variables, modules = [name for name in code.co_names if not name.endswith("__")], []
    else:
        steps = list(dis.get_instructions(code))
        variables = [step.argval for step in steps if step.opname.endswith(("_GLOBAL", "LOAD_NAME"))]
        # Two steps before an import, its level is loaded.
        steps = [step for step in steps if step.opname != "EXTENDED_ARG"]
        imports = [(level, step) for level, step in zip(steps, steps[2:], strict=False) if step.opname == "IMPORT_NAME"]
        modules = ["." * level.argval + step.argval for level, step in imports]
    return Names(
        tuple(dict.fromkeys([*variables, *[name for each in inner for name in each.globals]])),
        (*modules, *[name for each in inner for name in each.modules]),
        frozenset(code.co_names).union([x for x in code.co_consts if type(x) is str], *[x.mentioned for x in inner]),
    )


def package_of(module: object) -> str:
    return str(module).partition(".")[0]


def is_closed(module: object) -> bool:
    """Whether the module of this name is Python's or a framework's. A user's own may be called `model` or `code`."""
    file = getattr(sys.modules.get(str(module)), "__file__", None)
    package = package_of(module)
    return package in _CLOSED and (package in _FRAMEWORKS or file is None or is_installed(file))


def is_users(module: object) -> bool:
    """Whether the module of this name is a script, a notebook, or a file outside the installed packages."""
    return not is_closed(module) and not is_installed(getattr(sys.modules.get(str(module)), "__file__", None) or "")


def is_installed(file: str) -> bool:
    return file.startswith(_INSTALLED)
