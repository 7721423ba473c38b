"""`cond`: an `if` where the condition has a value, and the compiler's branch where it has none."""

import functools
import itertools
from types import FunctionType, MethodType
from typing import Any

import numpy as np

from xp_keras._core.cache import BoundedCache
from xp_keras._core.context import context
from xp_keras._core.transformations import Arrays
from xp_keras._core.typing import Kernel
from xp_keras._transforms.machinery import array_in, called, for_its_types, present, returned, type_text
from xp_keras._transforms.templates import Setting, Template
from xp_keras._transforms.trees import NUMBERS, described, flatten, leaves_of, unflatten

_AGREE = (
    "the result{{path}} is {} from true_fun and {} from false_fun. They must agree in structure, shapes and dtypes."
)
#: By the branch that ran first.
_COMPLAINTS = {True: _AGREE.format("{first}", "{second}"), False: _AGREE.format("{second}", "{first}")}
_DEEPEST, _MOST_ITEMS = 6, 32
#: The kinds of call whose branches are known to agree. A Python number needs the other branch for its dtype.
_checked: BoundedCache[bool] = BoundedCache(1024)


def _types_in(value: Any, depth: int = _DEEPEST) -> Any:
    """Return what decides the types of a function's results, as far as its closure and its operands show."""
    kind = type(value)
    if hasattr(kind, "shape") and hasattr(kind, "dtype"):
        return kind, tuple(value.shape), value.dtype
    if kind is FunctionType:
        cells = [cell.cell_contents for cell in value.__closure__ or () if _is_filled(cell)]
        return value.__code__, depth and _types_in((*cells, *(value.__defaults__ or ())), depth - 1)
    if kind is tuple or kind is list or kind is dict:
        held = itertools.islice(value.values() if kind is dict else value, _MOST_ITEMS)
        return depth and tuple(filter(None, [_types_in(each, depth - (kind is not tuple)) for each in held]))
    if kind is MethodType or kind is functools.partial:
        return _types_in(value.__func__ if kind is MethodType else (value.func, value.args, value.keywords), depth)
    return None


def _is_filled(cell: Any) -> bool:
    try:
        cell.cell_contents  # noqa: B018
    except ValueError:
        return False
    return True


def _in_python(pred: Any, taken: Kernel, other: Kernel, operands: tuple[Any, ...]) -> Any:
    # A branch may return an array of its closure, which a write to the result must not reach.
    choice, result = bool(pred), present(called(taken, operands))
    key = _types_in((taken, other, operands))
    if context.wants_only_types or _checked.find(key):
        return result
    leaves, others = leaves_of(result), for_its_types(other, operands)
    setting = Setting("cond", [pred, *leaves, *leaves_of((operands, others))])

    def attempt() -> Any:
        template = Template(setting, result, _COMPLAINTS[choice], setting.dtypes)
        for each in others:
            template.fit(each)
        return unflatten(template.structure, returned(setting.callers, template.arrays))

    found = setting.settle(attempt)
    if any([type(x) in NUMBERS for x in leaves]):
        return found
    _checked.keep(key, True)
    return result


def cond(pred: Any, true_fun: Kernel, false_fun: Kernel, operands: tuple[Any, ...]) -> Any:
    if isinstance(pred, (bool, np.bool_)):
        return _in_python(pred, *((true_fun, false_fun) if pred else (false_fun, true_fun)), operands)
    leaves: list[Any] = []
    structure = flatten(pred, leaves)
    setting = Setting("cond", [*leaves, *leaves_of(operands)])
    xp = setting.xp
    test = array_in(xp, pred, setting.beside) if structure is None else None
    if test is None or test.shape:
        found = described(structure) if test is None else type_text(xp, test)
        raise setting.failure(TypeError, f"pred must be a scalar, not {found}. To choose by element, use xp.where.")
    if xp._backend.tracing.is_concrete(test):
        return _in_python(test, *((true_fun, false_fun) if test else (false_fun, true_fun)), operands)

    def attempt() -> Any:
        seen: list[Template] = []

        def if_true() -> Arrays:
            seen.append(Template(setting, called(true_fun, operands), _COMPLAINTS[True], setting.dtypes))
            return seen[-1].arrays

        def if_false() -> Arrays:
            return seen[-1].fit(called(false_fun, operands))

        results = xp._backend.transformations.cond(xp.astype(test, xp.bool, copy=False), if_true, if_false)
        return unflatten(seen[-1].structure, returned(setting.callers, results))

    return setting.settle(attempt)
