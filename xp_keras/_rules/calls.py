"""Rows that take a public function straight to the backend, and the tests of the arguments that allow it."""

import typing
from collections.abc import Sequence
from dataclasses import dataclass
from inspect import Parameter
from types import FunctionType, ModuleType, NoneType, UnionType
from typing import Any, Literal

from xp_keras._core.backend import Arrays
from xp_keras._core.dtypes import BOOL, FULL_FLOAT
from xp_keras._core.typing import Kernel
from xp_keras._primitives.primitive import PRIMITIVES
from xp_keras._rules.entry import Clause, Entry, FunctionFix

#: Each of these dtypes holds any Python integer up to `SMALL_INTEGER`, and meets a float as the shared bodies do.
WIDE = FULL_FLOAT | {"int32", "int64"}
SMALL_INTEGER = 2**24
_SEQUENCES = (tuple, list)
_INDEX = frozenset({"int64"})


def _kinds(annotation: Any) -> set[Any]:
    """Return the members of an annotation, with `tuple` for any sequence."""
    origin = typing.get_origin(annotation)
    if origin in (typing.Union, UnionType):
        return {kind for member in typing.get_args(annotation) for kind in _kinds(member)}
    return {tuple} if origin else {int, float} if annotation is float else {annotation}


def holds_several(parameter: Parameter) -> bool:
    """Whether a parameter that is data takes a sequence of operands."""
    return parameter.kind is Parameter.VAR_POSITIONAL or Sequence[Any] in (
        parameter.annotation,
        *typing.get_args(parameter.annotation),
    )


class Tests:
    """Writes the tests under which a call needs no promoting, and holds nothing that only a shared body knows."""

    def __init__(
        self,
        entry: Entry,
        dtypes: frozenset[str],
        *,
        any_size: bool = False,
        numbers: bool = False,
        mixed: bool = False,
    ) -> None:
        self._entry, self._dtypes, self._any_size, self._numbers, self._mixed = entry, dtypes, any_size, numbers, mixed
        self.promoted = [name for name, role in entry.declaration.roles.items() if role == "promoted"]

    def _among(self, dtype: str, names: frozenset[str]) -> str:
        by_name = self._entry.xp._backend.dtypes.by_name
        return f"{dtype} in {self._entry.refer(frozenset(by_name[name] for name in names if name in by_name))}"

    def _array(self, variable: str, dtype_test: str) -> str:
        test = f"{self._entry.is_array(variable)} and {dtype_test}"
        if self._any_size:
            return test
        size_of = self._entry.xp._backend.arrays.size_of
        size = f"{variable}.size" if size_of is Arrays.size_of else f"{self._entry.refer(size_of)}({variable})"
        # Backends differ most on 0-d and empty arrays.
        return f"{test} and ({size} > 1 or {size} and {variable}.ndim)"

    def _beside(self, variable: str, dtype: str, dtypes: frozenset[str]) -> str:
        """Return the test for an array that may go with one of `dtype`, or be the first if that is None."""
        other = ("" if self._mixed else f"{dtype} is None and ") + self._among(f"{variable}.dtype", dtypes)
        by_identity = self._entry.xp._backend.dtypes.are_singletons
        same = f"{variable}.dtype is {dtype}" if by_identity else f"{dtype} is not None and {variable}.dtype == {dtype}"
        return self._array(variable, f"({same} or {other})")

    def _several(self, name: str, dtypes: frozenset[str]) -> str:
        text = (
            "def alike(arrays):\n"
            "    if (_type(arrays) is not list and _type(arrays) is not tuple) or not arrays: return False\n"
            "    dtype = None\n"
            "    for x in arrays:\n"
            f"        if not ({self._beside('x', 'dtype', dtypes)}): return False\n"
            "        dtype = x.dtype\n"
            "    return True"
        )
        return f"{self._entry.refer(self._entry.compile(text, 'alike'))}({name})"

    def _number(self, name: str, lead: str) -> str:
        test = f"(_type({name}) is float or _type({name}) is int and -{SMALL_INTEGER} <= {name} <= {SMALL_INTEGER})"
        return test if self._dtypes <= WIDE or not lead else f"{test} and {self._among(f'{lead}.dtype', WIDE)}"

    def _operand(self, parameter: Parameter, lead: str) -> list[str]:
        name, role = parameter.name, self._entry.declaration.roles[parameter.name]
        if holds_several(parameter):
            return [self._several(name, BOOL if role == "mask" else self._dtypes)]
        if role in ("indices", "mask"):
            return [self._array(name, self._among(f"{name}.dtype", BOOL if role == "mask" else _INDEX))]
        if name == lead:
            return [self._array(name, self._among(f"{name}.dtype", self._dtypes))]
        lead += "[0]" if lead and holds_several(self._entry.parameters[lead]) else ""
        takes_arrays = Any in _kinds(parameter.annotation)
        arrays = [self._beside(name, f"{lead}.dtype", self._dtypes)] if takes_arrays and lead else []
        return arrays + ([self._number(name, lead)] if self._numbers or not takes_arrays else [])

    def _option(self, parameter: Parameter) -> list[str]:
        name, kinds = parameter.name, _kinds(parameter.annotation)
        if name == "dtype":
            return [self._among(name, self._dtypes)]
        if name == "device":
            return [f"_type(device) is {self._entry.refer(type(self._entry.xp._backend.devices.default()))}"]
        kinds |= {int, float, str, slice, *_SEQUENCES} if Any in kinds else set()
        plain = [f"_type({name}) is {kind.__name__}" for kind in (int, bool, float, str, slice) if kind in kinds]
        # To torch, no axes mean all axes.
        sequences = [f"_type({name}) is {kind.__name__} and {name}" for kind in _SEQUENCES if kind in kinds]
        return plain + sequences + [f"{name} is None"] * (NoneType in kinds and parameter.default is not None)

    def of(self, passed: Sequence[str], lead: str, unchecked: Sequence[str] = (), indices: str = "") -> list[str]:
        """Return the tests for passing these on, with the other parameters at their defaults. `lead` sets the dtype."""
        entry, tests = self._entry, []
        for name, parameter in sorted(entry.parameters.items(), key=lambda item: item[0] != lead):
            if name in unchecked:
                continue
            if name not in passed:
                is_empty = parameter.kind in (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)
                tests.append(f"not {name}" if is_empty else f"{name} is {entry.refer(parameter.default)}")
                continue
            options = self._operand(parameter, lead) if name in entry.declaration.roles else self._option(parameter)
            options += [self._array(name, self._among(f"{name}.dtype", _INDEX))] if name == indices else []
            is_optional = parameter.default is None and name != lead and name not in self.promoted
            options = [f"{name} is None"] * is_optional + options
            tests.append(f"({' or '.join(options) or False})")
        return tests


def outside_the_compiler(entry: Entry) -> list[str]:
    """Return the test, if one is needed, that keeps a call from a compiler, for which other corrections hold."""
    is_reading = entry.xp._backend.compiler.is_reading_python
    return [] if is_reading is None else [f"not {entry.refer(is_reading)}()"]


def _is_ours(function: Kernel) -> bool:
    return isinstance(function, FunctionType) and str(function.__module__).startswith("xp_keras.")


def _call(function: str, arguments: list[str], optional: list[str]) -> str:
    """Return a call that has those of the `optional` keywords that are not None."""
    if not optional:
        return f"{function}({', '.join(arguments)})"
    name, *rest = optional
    without, given = _call(function, arguments, rest), _call(function, [*arguments, f"{name}={name}"], rest)
    return f"({without} if {name} is None else {given})"


@dataclass(frozen=True)
class Own(FunctionFix):
    """Call the backend's own function: `target`, or that of the same name if `target` is a module.

    It gets the required arguments and then the `options`: "axis" by position, "axis=" by keyword, and "dim=axis" by
    another keyword. With "axis?" it gets that keyword unless it is None. A function of ours gets the arguments that it
    names instead. All others must be at their defaults.
    """

    target: Kernel | ModuleType
    options: str = ""
    #: Whether it is also right for 0-d and empty arrays.
    any_size: bool = False
    #: Which operands may be Python numbers.
    numbers: Literal["none", "later", "any"] = "none"
    #: The parameters that the row's condition tests instead.
    unchecked: str = ""
    #: Whether the operands may differ in dtype, each having one of the row's.
    mixed: bool = False
    #: An option that may also be an array of int64.
    indices: str = ""
    #: A test of the result, for a function whose faults show there. If it fails, the shared body runs.
    if_result: Kernel | None = None
    label = "the backend's own function"

    def _arguments(self, entry: Entry, function: Kernel) -> list[tuple[str, str]]:
        """Return the keyword, if any, and the name of each argument."""
        if _is_ours(function):
            return [("", name) for name in entry.named_by(function)]
        required = [name for name, each in entry.parameters.items() if each.default is each.empty]
        options = [word.partition("=") for word in self.options.split() if not word.endswith("?")]
        return [("", name) for name in required] + [
            (key + sign if sign else "", name or key) for key, sign, name in options
        ]

    def clauses(self, entry: Entry, dtypes: frozenset[str]) -> list[Clause]:
        name = entry.declaration.body.__name__
        function = getattr(self.target, name) if isinstance(self.target, ModuleType) else self.target
        arguments, spell = self._arguments(entry, function), str if _is_ours(function) else entry.spell
        optional = [word[:-1] for word in self.options.split() if word.endswith("?")]
        call = _call(entry.refer(function), [keyword + spell(name) for keyword, name in arguments], optional)
        tests = Tests(entry, dtypes, any_size=self.any_size, numbers=self.numbers != "none", mixed=self.mixed)
        leads = tests.promoted[: 2 if self.numbers == "any" else 1] or [""]
        passed = [name for _, name in arguments] + optional
        check, unchecked = "" if self.if_result is None else entry.refer(self.if_result), self.unchecked.split()
        return [
            Clause([*outside_the_compiler(entry), *tests.of(passed, lead, unchecked, self.indices)], call, check)
            for lead in leads
        ]


class ItsPrimitive(FunctionFix):
    """Run the kernel of the same name, with its corrections, on operands that have one dtype already."""

    label = "the kernel"

    def clauses(self, entry: Entry, dtypes: frozenset[str]) -> list[Clause]:
        name = entry.declaration.body.__name__
        dtypes &= PRIMITIVES[name].dtypes
        tests = Tests(entry, dtypes, any_size=True)
        call = f"{entry.refer(entry.xp._kernels[name])}[{tests.promoted[0]}.dtype]({', '.join(tests.promoted)})"
        return [Clause(tests.of(tests.promoted, tests.promoted[0]), call)]
