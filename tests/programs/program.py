"""A program is a few lines of generic array code, with its inputs."""

import enum
import sys
import textwrap
import types
from dataclasses import dataclass, replace

import numpy as np

import xp_keras

_MODULE = "generated_program"


class Undecided(Exception):
    """NumPy rejects the step, or correct backends could disagree about it."""


class Kind(enum.Enum):
    """How far a correct backend may stray from NumPy's floats in one step."""

    MOVES = "not at all"
    DECIDES = "in the sign of a zero or a NaN"
    COMPUTES = "by rounding, unless the numbers are short enough to need none"
    ROUNDS = "by rounding"


@dataclass(frozen=True)
class Step:
    #: An expression, or a statement that writes to its first operand, with {0}, {1}, ... for the operands.
    template: str
    operands: tuple[str, ...]
    kind: Kind
    #: The name of the new value. A write has none.
    target: str | None

    @property
    def targets(self):
        return (self.target,) if self.target else ()

    def renamed(self, names):
        return replace(self, operands=tuple(names.get(name, name) for name in self.operands))

    def __str__(self):
        code = self.template.format(*self.operands)
        return f"{self.target} = {code}" if self.target else code


@dataclass(frozen=True)
class Program:
    #: The inputs of each run, by name. Only a program for a dynamic batch has several; the first is its example.
    runs: tuple[dict[str, np.ndarray], ...]
    #: Each is a `Step` or a `Block`.
    steps: tuple
    results: tuple[str, ...]

    def source(self):
        lines = [*map(str, self.steps), f"return [{', '.join(self.results)}]"]
        return f"def program({', '.join(self.runs[0])}):\n" + textwrap.indent("\n".join(lines) + "\n", "    ")

    def function(self, xp):
        # Dynamo looks a function's globals up by the name of their module.
        module = sys.modules[_MODULE] = types.ModuleType(_MODULE)
        module.xp, module.xp_keras = xp, xp_keras
        exec(self.source(), vars(module))
        return module.program

    def __str__(self):
        inputs = [f"{name} = {_literal(values)}" for run in self.runs for name, values in run.items()]
        return "\n".join([*inputs, self.source()])


def _literal(values):
    if 0 < values.size <= 24:
        return f"np.array({values.tolist()}, {values.dtype.name!r})"
    return f"<{values.dtype.name} of shape {values.shape}>"
