"""Rows that make views quickly: a plain function gives the values, and the steps are found when a write needs them."""

from inspect import Parameter
from typing import Any

from xp_keras._array import viewing
from xp_keras._array.ownership import Elements
from xp_keras._core.dtypes import ALL
from xp_keras._core.rules import Speed
from xp_keras._core.typing import Kernel
from xp_keras._rules.calls import Own, outside_the_compiler
from xp_keras._rules.entry import Clause, Entry, FunctionFix


def _is_fixed(options: tuple[Any, ...]) -> bool:
    return all([type(each) is int or each is None or (type(each) is tuple and _is_fixed(each)) for each in options])


class _Deferred(FunctionFix):
    label = "a view with its steps deferred"

    def clauses(self, entry: Entry, dtypes: frozenset[str]) -> list[Clause]:
        (x, *options), body = entry.parameters, entry.declaration.body
        head = f"({', '.join(entry.parameters)})"
        plain = getattr(entry.xp._plain, entry.name)
        if any(each.kind is Parameter.KEYWORD_ONLY for each in entry.parameters.values()):
            plain = entry.compile(f"def {entry.name}{head}: return {entry.passing_all(plain)}", entry.name)
        shared = entry.running(viewing.FUNCTIONS[body.__name__] or body, entry.xp)
        redo = entry.compile(f"def {entry.name}{head}: return {shared}", entry.name)
        packed = f"({''.join(f'{name}, ' for name in options)})"
        tests = [
            entry.is_array(x),
            *outside_the_compiler(entry),
            *[f"{entry.refer(_is_fixed)}({packed})"] * bool(options),
        ]
        return [Clause(tests, f"{x}._view_later({entry.refer(plain)}, {entry.refer(redo)}, {packed})")]


def _is_one_with(rank: int) -> Kernel:
    return lambda arys: len(arys) == 1 and isinstance(arys[0], Elements) and len(arys[0].shape) >= rank


_ALWAYS_VIEWS = (
    "permute_dims matrix_transpose moveaxis swapaxes fliplr flipud rot90 squeeze expand_dims "
    "split array_split hsplit vsplit dsplit"
)
VIEW_RULES = (
    Speed(_ALWAYS_VIEWS, ALL, _Deferred()),
    Speed("flip", ALL, _Deferred(), when=lambda x: x.ndim),
    Speed("unstack", ALL, _Deferred(), when=lambda x: x.ndim > 1),
    Speed("reshape ravel", ALL, _Deferred(), when=lambda x: x._owner is None),
    *(
        Speed(f"atleast_{rank}d", ALL, Own(lambda arys: arys[0], unchecked="arys"), when=_is_one_with(rank))
        for rank in (1, 2, 3)
    ),
)
