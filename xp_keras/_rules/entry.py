"""Writing a public function's entry point. For `sum` on torch, it comes to this:

def sum(x, /, axis=None, dtype=None, *, keepdims=False, initial=None, where=None, **others):
    if others:
        check_left_out("sum", others)
    try:
        if type(x) is Tensor and x.dtype in floats and type(axis) is int and dtype is None and ...:
            return torch.sum(x, axis, keepdims)
    except Exception:
        pass
    if is_sparse(x):
        return sparse_body(x, axis, ...)
    return shared_body(x, axis, ...)

It is written as text since a call may take 300 ns, and a loop over rows or arguments would take as long again.
"""

import functools
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from inspect import Parameter
from typing import Any, NamedTuple

from xp_keras._core.declaration import Declaration
from xp_keras._core.errors import ENTRY_FILE
from xp_keras._core.left_out import check_left_out, too_many_arguments
from xp_keras._core.rules import Fix, Rule
from xp_keras._core.typing import Kernel, Namespace


class Clause(NamedTuple):
    """The text of `if all(tests): return call`. With a `check`, only a result that passes it is returned."""

    tests: list[str]
    call: str
    check: str = ""


class Entry:
    """The text of one function of one namespace, and the values that it names."""

    def __init__(self, xp: Namespace, name: str, declaration: Declaration) -> None:
        self.xp, self.name, self.declaration = xp, name, declaration
        self.parameters = declaration.signature.parameters
        # Some parameters are called `type`. With a `__name__`, Dynamo would look for these values in that module.
        self._scope: dict[str, Any] = {"_type": type, "_xp": xp}

    def refer(self, value: object) -> str:
        """Return the name by which the text can use `value`."""
        name = f"_{len(self._scope)}"
        self._scope[name] = value
        return name

    def is_array(self, variable: str) -> str:
        """Return the test for the namespace's usual, dense array."""
        arrays = self.xp._backend.arrays
        marks = [f"{variable}.{name} is {self.refer(value)}" for name, value in arrays.dense_marks.items()]
        return " and ".join([f"_type({variable}) is {self.refer(arrays.array_type)}", *marks])

    def spell(self, name: str) -> str:
        """Return a parameter as an argument by position."""
        kind = self.parameters[name].kind
        return (
            f"*{name}" if kind is Parameter.VAR_POSITIONAL else f"**{name}" if kind is Parameter.VAR_KEYWORD else name
        )

    def named_by(self, function: Kernel) -> list[str]:
        """Return the parameters that one of our own functions asks for: by their names, or else by their places."""
        code, own = function.__code__, list(self.parameters)
        names = code.co_varnames[: code.co_argcount]
        return [name if name in own else own[place] for place, name in enumerate(names)]

    def passing_all(self, function: Kernel | str, **more: str) -> str:
        """Return a call that passes every argument on, with `more` beside or in place of the keyword-only ones."""
        arguments = [
            f"{name}={name}" if each.kind is Parameter.KEYWORD_ONLY else self.spell(name)
            for name, each in self.parameters.items()
            if name not in more
        ]
        arguments += [f"{name}={text}" for name, text in more.items()]
        return f"{function if isinstance(function, str) else self.refer(function)}({', '.join(arguments)})"

    def running(self, body: Kernel, xp: Namespace) -> str:
        """Return the call of a body that has the declared signature."""
        return self.passing_all(body, **{self.declaration.namespace_keyword: self.refer(xp)})

    def compile(self, text: str, name: str) -> Any:
        """Return the function `name` that `text` defines."""
        exec(_compiled(text), self._scope)
        return self._scope.pop(name)

    def define(self, lines: Iterable[str], module: str) -> Kernel:
        """Return the function with these lines as its body, and with the declared signature and manual."""
        signature, body = self.declaration.signature, self.declaration.body
        bare = [Parameter(each.name, each.kind) for each in self.parameters.values()]
        if all(each.kind is not Parameter.VAR_POSITIONAL for each in bare):
            # Python's own error would not say what to write for NumPy's `out`.
            most = sum(each.kind < Parameter.VAR_POSITIONAL for each in bare)
            bare.insert(most, Parameter("_surplus", Parameter.VAR_POSITIONAL))
            lines = ["if _surplus:", f"    raise {self.refer(too_many_arguments)}({most}, _surplus)", *lines]
        if bare[-1].kind is not Parameter.VAR_KEYWORD:
            bare.append(Parameter("_others", Parameter.VAR_KEYWORD))
            lines = ["if _others:", f"    {self.refer(check_left_out)}({self.name!r}, _others)", *lines]
        head = f"def {self.name}{signature.replace(parameters=bare, return_annotation=signature.empty)}:"
        function = self.compile("\n    ".join([head, *lines]), self.name)
        function.__defaults__, function.__kwdefaults__ = body.__defaults__, body.__kwdefaults__
        function.__doc__, function.__annotations__, function.__wrapped__ = body.__doc__, body.__annotations__, body
        function.__module__, function.__signature__ = module, signature
        return function  # type: ignore[no-any-return]


@functools.lru_cache(maxsize=4096)
def _compiled(text: str) -> Any:
    return compile(text, ENTRY_FILE, "exec")


class FunctionFix(Fix, ABC):
    """What a row runs in place of a public function's shared body."""

    @abstractmethod
    def clauses(self, entry: Entry, dtypes: frozenset[str]) -> Sequence[Clause]:
        """Return the calls that it takes on operands of these dtypes."""


def guarded(entry: Entry, rules: Sequence[Rule]) -> list[str]:
    """Return the lines that try the rows for a function, the last first."""
    lines = []
    for rule in reversed(rules):
        assert isinstance(rule.fix, FunctionFix)
        for tests, call, check in rule.fix.clauses(entry, rule.dtypes):
            when = [] if rule.when is None else [f"{entry.refer(rule.when)}({', '.join(entry.named_by(rule.when))})"]
            after, result = ([f"{check}(_result := {call})"], "_result") if check else ([], call)
            lines += [f"    if {' and '.join([*tests, *when, *after]) or True}:", f"        return {result}"]
    # A backend words its errors in its own way. So after one, the shared body finds the fault and raises ours.
    return ["try:", *lines, "except Exception:", "    pass"] if lines else []
