"""The steps that call `scan`, `while_loop`, `cond`, `vmap` or `grad` on steps of their own, and their source code."""

from dataclasses import dataclass, replace

#: The containers in which values are passed. The keys of a dict are out of order, since JAX sorts them.
LAYOUTS = ("bare", "tuple", "list", "dict", "nested")
_KEYS = "zaybxcwd"


def _packed(layout, parts):
    parts = list(parts)
    if not parts:
        return "None"
    if layout == "bare" and len(parts) == 1:
        return parts[0]
    if layout == "dict":
        return "{" + ", ".join(f"{key!r}: {part}" for key, part in zip(_KEYS, parts, strict=False)) + "}"
    if layout == "nested":
        return f"({parts[0]}, [{', '.join(parts[1:])}])"
    return f"[{', '.join(parts)}]" if layout == "list" else f"({', '.join(parts)},)"


def _unpacked(layout, names, container):
    """Return the lines that give names to what `_packed` holds."""
    if not names:
        return []
    if layout == "dict":
        return [f"{', '.join(names)} = {', '.join(f'{container}[{key!r}]' for key in _KEYS[: len(names)])}"]
    return [f"{_packed(layout, names)} = {container}"]


@dataclass(frozen=True)
class Body:
    steps: tuple
    results: tuple[str, ...]

    def reads(self):
        """Return the names that its own steps do not define."""
        own = {name for step in self.steps for name in step.targets}
        read = [*[name for step in self.steps for name in step.operands], *self.results]
        return [name for name in read if name not in own]

    def renamed(self, names):
        steps = tuple(step.renamed(names) for step in self.steps)
        return Body(steps, tuple(names.get(name, name) for name in self.results))

    def definition(self, signature, opening, returned):
        lines = [*opening, *[line for step in self.steps for line in str(step).splitlines()], f"return {returned}"]
        return [f"def {signature}:", *[f"    {line}" for line in lines]]


@dataclass(frozen=True, kw_only=True)
class Block:
    #: The values that are passed, and what the bodies call them. All else they read from their closure.
    arguments: tuple[str, ...]
    parameters: tuple[str, ...]
    bodies: tuple[Body, ...]
    #: The names of what comes back: one for each result of the first body.
    outputs: tuple[str, ...]
    layout: str = "bare"
    #: How many of the first arguments, results and outputs are a loop's carry.
    carried: int = 0
    #: A Python integer that is carried too. Under this name, the bodies and the later steps have it as an int32.
    counter: str | None = None

    @property
    def counters(self):
        return (self.counter,) if self.counter else ()

    @property
    def targets(self):
        return self.outputs + self.counters

    @property
    def operands(self):
        closure = [name for body in self.bodies for name in body.reads()]
        return (*self.arguments, *[name for name in closure if name not in self.parameters + self.counters])

    def renamed(self, names):
        arguments = tuple(names.get(name, name) for name in self.arguments)
        return replace(self, arguments=arguments, bodies=tuple(body.renamed(names) for body in self.bodies))

    def __str__(self):
        return "\n".join(self._lines(f"{type(self).__name__.lower()}_{self.targets[0]}"))


class _Loop(Block):
    def _carry(self, names, count):
        return _packed(self.layout, [*names[: self.carried], *[count for _ in self.counters]])

    def _from_carry(self, names):
        lines = _unpacked(self.layout, [*names[: self.carried], *["count" for _ in self.counters]], "carry")
        return lines + [f"{name} = xp.astype(xp.asarray(count), xp.int32)" for name in self.counters]

    def _next_carry(self):
        # An inner loop takes the name `count` for its own.
        return self._carry(self.bodies[0].results, "following")

    def _opening(self):
        return self._from_carry(self.parameters) + ["following = count + 1" for _ in self.counters]


@dataclass(frozen=True, kw_only=True)
class Scan(_Loop):
    #: The number of steps, if there are no rows.
    length: int
    reverse: bool

    def _lines(self, name):
        (body,), rows = self.bodies, self.arguments[self.carried :]
        opening = self._opening() + _unpacked(self.layout, self.parameters[self.carried :], "row")
        returned = f"{self._next_carry()}, {_packed(self.layout, body.results[self.carried :])}"
        along = _packed(self.layout, rows) if rows else f"length={self.length}"
        options = ", reverse=True" * self.reverse
        return [
            *body.definition(f"{name}(carry, row)", opening, returned),
            f"carry, ys = xp_keras.scan({name}, {self._carry(self.arguments, '0')}, {along}{options})",
            *self._from_carry(self.outputs),
            *_unpacked(self.layout, self.outputs[self.carried :], "ys"),
        ]


@dataclass(frozen=True, kw_only=True)
class While(_Loop):
    """The second body is the condition. The counter ends the loop at `limit` in any case."""

    limit: int

    def _lines(self, name):
        body, test = self.bodies
        opening = [*self._from_carry(self.parameters), f"may_go_on = count < {self.limit}"]
        return [
            *test.definition(f"{name}_goes_on(carry)", opening, " & ".join([*test.results, "may_go_on"])),
            *body.definition(f"{name}(carry)", self._opening(), self._next_carry()),
            f"carry = xp_keras.while_loop({name}_goes_on, {name}, {self._carry(self.arguments, '0')})",
            *self._from_carry(self.outputs),
        ]


@dataclass(frozen=True, kw_only=True)
class Cond(Block):
    predicate: str

    @property
    def operands(self):
        return (self.predicate, *super().operands)

    def renamed(self, names):
        return replace(super().renamed(names), predicate=names.get(self.predicate, self.predicate))

    def _lines(self, name):
        lines, branches = [], [f"{name}_true", f"{name}_false"]
        for branch, body in zip(branches, self.bodies, strict=True):
            lines += body.definition(f"{branch}({', '.join(self.parameters)})", [], _packed(self.layout, body.results))
        call = f"chosen = xp_keras.cond({', '.join([self.predicate, *branches, *self.arguments])})"
        return [*lines, call, *_unpacked(self.layout, self.outputs, "chosen")]


@dataclass(frozen=True, kw_only=True)
class Vmap(Block):
    #: By parameter. None shares an argument among the rows.
    in_axes: dict[str, int | None]
    out_axis: int

    def _lines(self, name):
        (body,), axes = self.bodies, tuple(self.in_axes[each] for each in self.parameters)
        return [
            *body.definition(f"{name}({', '.join(self.parameters)})", [], _packed(self.layout, body.results)),
            f"mapped = xp_keras.vmap({name}, {axes}, {self.out_axis})({', '.join(self.arguments)})",
            *_unpacked(self.layout, self.outputs, "mapped"),
        ]


@dataclass(frozen=True, kw_only=True)
class Grad(Block):
    """The first result is the loss, and any others are passed on beside it."""

    #: By parameter, the name of its gradient.
    gradients: dict[str, str]
    gives_loss: bool

    @property
    def targets(self):
        return (*[self.gradients[name] for name in self.parameters], *self.outputs[not self.gives_loss :])

    def _lines(self, name):
        (body,), (loss, *aux) = self.bodies, self.outputs
        returned = f"{body.results[0]}, {_packed(self.layout, body.results[1:])}" if aux else body.results[0]
        if self.gives_loss:
            function, found = "value_and_grad", f"({loss}, aux), slopes" if aux else f"{loss}, slopes"
        else:
            function, found = "grad", "slopes, aux" if aux else "slopes"
        options = ", has_aux=True" * bool(aux)
        return [
            *body.definition(f"{name}(point)", _unpacked(self.layout, self.parameters, "point"), returned),
            f"{found} = xp_keras.{function}({name}{options})({_packed(self.layout, self.arguments)})",
            *_unpacked(self.layout, self.targets[: len(self.parameters)], "slopes"),
            *_unpacked(self.layout, aux, "aux"),
        ]
