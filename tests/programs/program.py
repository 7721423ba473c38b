"""A program is a few lines of generic array code, with its inputs."""

import enum
import queue
import sys
import textwrap
import types
from dataclasses import dataclass, field, replace

import numpy as np

import xp_keras
from tests.programs import closures, containers, spellings

_MODULE = "generated_program"
#: The input that holds indices. No step reads it for anything else, and in one run some may be out of range.
PLACES = "places"


class Undecided(Exception):
    """NumPy rejects the step, or correct backends could disagree about it."""


class BadIndex(Undecided):
    """The plain call raises IndexError."""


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
    #: The inputs of each run, by name. The first is the example, for which the program is compiled.
    runs: tuple[dict[str, np.ndarray], ...]
    #: Each is a `Step` or a `Block`.
    steps: tuple
    results: tuple[str, ...]
    #: The container of the arguments and of the results.
    layout: str = "bare"
    #: The inputs that are no arguments, each with the way in which the program's closure holds it.
    held: dict[str, str] = field(default_factory=dict)

    @property
    def parameters(self):
        return [name for name in self.runs[0] if name not in self.held]

    def source(self):
        is_bare = self.layout == "bare"
        lines = [
            "calls.put(None)",
            *([] if is_bare else containers.unpacking(self.layout, self.parameters, "arguments")),
        ]
        for name, way in self.held.items():
            read = closures.READS[way].format(name=name)
            lines.append(f"{name} = xp.asarray({read}, dtype=xp.{self.runs[0][name].dtype}, copy=True)")
        returned = f"[{', '.join(self.results)}]" if is_bare else containers.packing(self.layout, self.results)
        body = textwrap.indent("\n".join([*lines, *map(str, self.steps), f"return {returned}\n"]), "    ")
        return f"def program({', '.join(self.parameters) if is_bare else 'arguments'}):\n{body}"

    def function(self, xp):
        """Return it as a function, whose closure is still empty. Its global `calls` gets an item at each call."""
        module = sys.modules[_MODULE] = types.ModuleType(_MODULE)
        vars(module).update(
            xp=xp, xp_keras=xp_keras, spellings=spellings, pack=containers.pack, unpack=containers.unpack
        )
        # `jit` watches the globals, and cannot see into a queue.
        module.calls = queue.SimpleQueue()
        exec(self.source(), vars(module))
        return module.program

    def arguments(self, arrays):
        return list(arrays) if self.layout == "bare" else [containers.pack(self.layout, *arrays)]

    def unpacked(self, returned):
        return returned if self.layout == "bare" else containers.unpack(self.layout, returned)

    def __str__(self):
        inputs = [f"{name} = {_literal(values)}" for run in self.runs for name, values in run.items()]
        return "\n".join([*inputs, *[f"# {name} is held as: {way}" for name, way in self.held.items()], self.source()])


def _literal(values):
    if 0 < values.size <= 24:
        return f"np.array({values.tolist()}, {values.dtype.name!r})"
    return f"<{values.dtype.name} of shape {values.shape}>"
