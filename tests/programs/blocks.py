"""The steps that call `scan`, `while_loop`, `cond`, `vmap` or `grad` on steps of their own, and their source code."""

from dataclasses import dataclass, replace

from tests.programs.containers import packing, unpacking


@dataclass(frozen=True)
class Number:
    """A Python number that a loop carries or a branch returns. It must neither widen nor round the array that it meets.

    An integer counts the steps. Under `name`, the bodies and the later steps have its product with a one of `dtype`.
    """

    name: str
    dtype: str
    #: Whether it meets such an array already in the loop's body, or in the second branch.
    becomes_an_array: bool = False

    @property
    def raw(self):
        return f"number_{self.name}"

    def after(self, steps):
        value = 0 if "int" in self.dtype else 0.7
        for _ in range(steps):
            value = value + 1 if "int" in self.dtype else value * 0.5 + 0.1
        return value

    def _as_array(self, number):
        return f"xp.ones((), dtype=xp.{self.dtype}) * ({number})"

    def definition(self):
        return f"{self.name} = {self._as_array(self.raw)}"

    def following(self, number):
        following = f"{number} + 1" if "int" in self.dtype else f"{number} * 0.5 + 0.1"
        return self._as_array(following) if self.becomes_an_array else following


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
    #: What a loop carries after the arrays, or a branch returns after them.
    numbers: tuple[Number, ...] = ()

    @property
    def counters(self):
        return tuple(number.name for number in self.numbers)

    def _with_numbers(self, names, container):
        """Return the lines that give names to some arrays, and to the numbers after them."""
        lines = unpacking(self.layout, [*names, *[number.raw for number in self.numbers]], container)
        return lines + [number.definition() for number in self.numbers]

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
    def _first_carry(self):
        return packing(self.layout, [*self.arguments[: self.carried], *[str(each.after(0)) for each in self.numbers]])

    def _next_carry(self):
        numbers = [number.following(number.raw) for number in self.numbers]
        return packing(self.layout, [*self.bodies[0].results[: self.carried], *numbers])

    def _from_carry(self, names):
        return self._with_numbers(names[: self.carried], "carry")


@dataclass(frozen=True, kw_only=True)
class Scan(_Loop):
    #: The number of steps, if there are no rows.
    length: int
    reverse: bool

    def _lines(self, name):
        (body,), rows = self.bodies, self.arguments[self.carried :]
        opening = self._from_carry(self.parameters) + unpacking(self.layout, self.parameters[self.carried :], "row")
        returned = f"{self._next_carry()}, {packing(self.layout, body.results[self.carried :])}"
        along = packing(self.layout, rows) if rows else f"length={self.length}"
        options = ", reverse=True" * self.reverse
        return [
            *body.definition(f"{name}(carry, row)", opening, returned),
            f"carry, ys = xp_keras.scan({name}, {self._first_carry()}, {along}{options})",
            *self._from_carry(self.outputs),
            *unpacking(self.layout, self.outputs[self.carried :], "ys"),
        ]


@dataclass(frozen=True, kw_only=True)
class While(_Loop):
    """The second body is the condition. The first number is an integer, which ends the loop at `limit` in any case."""

    limit: int

    def _lines(self, name):
        body, test = self.bodies
        if not test.results and self.limit % 2:
            return [
                *body.definition(f"{name}(turn, carry)", self._from_carry(self.parameters), self._next_carry()),
                f"carry = xp_keras.fori_loop(2, {self.limit + 2}, {name}, {self._first_carry()})",
                *self._from_carry(self.outputs),
            ]
        opening = [*self._from_carry(self.parameters), f"may_go_on = {self.numbers[0].raw} < {self.limit}"]
        return [
            *test.definition(f"{name}_goes_on(carry)", opening, " & ".join([*test.results, "may_go_on"])),
            *body.definition(f"{name}(carry)", self._from_carry(self.parameters), self._next_carry()),
            f"carry = xp_keras.while_loop({name}_goes_on, {name}, {self._first_carry()})",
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
        numbers = (
            [str(each.after(0)) for each in self.numbers],
            [each.following(each.after(0)) for each in self.numbers],
        )
        for branch, body, its_numbers in zip(branches, self.bodies, numbers, strict=True):
            returned = packing(self.layout, [*body.results, *its_numbers])
            lines += body.definition(f"{branch}({', '.join(self.parameters)})", [], returned)
        call = f"chosen = xp_keras.cond({', '.join([self.predicate, *branches, *self.arguments])})"
        return [*lines, call, *self._with_numbers(self.outputs, "chosen")]


@dataclass(frozen=True, kw_only=True)
class Vmap(Block):
    #: By parameter. None shares an argument among the rows.
    in_axes: dict[str, int | None]
    out_axis: int

    def _lines(self, name):
        (body,), axes = self.bodies, tuple(self.in_axes[each] for each in self.parameters)
        return [
            *body.definition(f"{name}({', '.join(self.parameters)})", [], packing(self.layout, body.results)),
            f"mapped = xp_keras.vmap({name}, {axes}, {self.out_axis})({', '.join(self.arguments)})",
            *unpacking(self.layout, self.outputs, "mapped"),
        ]


@dataclass(frozen=True, kw_only=True)
class Grad(Block):
    """The first result is the loss, and any others are passed on beside it."""

    #: By parameter, the name of its gradient.
    gradients: dict[str, str]
    gives_loss: bool
    #: The transformation through which it is found. `spellings.py` has the others.
    way: str = "grad"

    @property
    def targets(self):
        return (*[self.gradients[name] for name in self.parameters], *self.outputs[not self.gives_loss :])

    def _lines(self, name):
        (body,), (loss, *aux) = self.bodies, self.outputs
        returned = f"{body.results[0]}, {packing(self.layout, body.results[1:])}" if aux else body.results[0]
        if self.gives_loss:
            function, found = "value_and_grad", f"({loss}, aux), slopes" if aux else f"{loss}, slopes"
        else:
            function, found = "grad", "slopes, aux" if aux else "slopes"
        spelled = f"xp_keras.{function}" if self.way == "grad" else f"spellings.{function}_by({self.way!r})"
        options = ", has_aux=True" * bool(aux)
        return [
            *body.definition(f"{name}(point)", unpacking(self.layout, self.parameters, "point"), returned),
            f"{found} = {spelled}({name}{options})({packing(self.layout, self.arguments)})",
            *unpacking(self.layout, self.targets[: len(self.parameters)], "slopes"),
            *unpacking(self.layout, aux, "aux"),
        ]
