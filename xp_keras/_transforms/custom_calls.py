"""One call of a function with a custom derivative.

The function runs on constants, and its results then get a `Derivative`, which runs the user's rule on flat arrays.
"""

import functools
from collections.abc import Sequence
from typing import Any

from xp_keras._core.contents import changes
from xp_keras._core.dtypes import FLOATING
from xp_keras._core.errors import TracingError
from xp_keras._core.reach import Holder, holder_of
from xp_keras._core.shapes import is_known
from xp_keras._core.snapshots import Snapshot
from xp_keras._core.transformations import Arrays, Derivative, Followed, closed_over
from xp_keras._core.trees import Flattened, Partition, build, described_value, flatten_up_to
from xp_keras._core.typing import Array, Kernel, Namespace
from xp_keras._core.weak import NUMBERS, Weak
from xp_keras._dispatch import namespace_or_none
from xp_keras._operands.creation import filled
from xp_keras._operands.derivatives import detached, or_zeros
from xp_keras._operands.loops import chosen, in_parts, merged, spread
from xp_keras._tracers.binding import is_above_a_derivative
from xp_keras._transforms.calls import Call, copied, is_array
from xp_keras._transforms.differentiating import matching
from xp_keras._transforms.routes import snapshot_of


def sum_of_rules(f: Kernel, rules: Sequence[Kernel | None], primals: Any, tangents: Any) -> tuple[Any, Any]:
    if len(rules) != len(primals):
        raise TypeError(
            f"custom_jvp(): defjvps got {len(rules)} rules for {len(primals)} arguments. Pass None for one."
        )
    result = f(*primals)
    node = Flattened(result).node
    terms = [flatten_up_to(node, rule(t, result, *primals)) for rule, t in zip(rules, tangents, strict=True) if rule]
    return result, build(node, iter([sum(rest, first) for first, *rest in zip(*terms, strict=True)])) if terms else None


def _is_traced(x: Any) -> bool:
    return isinstance(x, Weak) or is_array(x)


class _Tree:
    """A tree and its arrays. A rule gets the same tree around others."""

    def __init__(self, call: Call, tree: Any, name: str, is_kept: Kernel = _is_traced) -> None:
        self.parts = parts = Partition(tree, is_kept, name)
        call.check_holders(name, parts.node, parts.leaves)
        call.meet(parts.arrays)
        self.arrays = [
            x.wide if isinstance(x, Weak) else call.xp.asarray(x) if hasattr(x, "weak_type") else call.array(x)
            for x in parts.arrays
        ]
        self._call = call
        self.is_floating = [
            call.dtype_name(x) in FLOATING and not isinstance(like, Weak)
            for x, like in zip(self.arrays, parts.arrays, strict=True)
        ]

    def around(self, xp: Namespace, arrays: Arrays) -> Any:
        """Where no transformation follows them, the user's code gets the backend's own arrays."""
        leaves = []
        for x, like in zip(arrays, self.parts.arrays, strict=True):
            if x is None or isinstance(like, Weak):
                leaves.append(None if x is None else Weak(xp, x))
            else:
                is_free = isinstance(x, Followed) and not x._has_gradient()  # type: ignore[attr-defined]
                leaves.append(copied(self._call.returned(x._outside() if is_free else x, like)))
        return self.parts.combine(leaves)

    def merged(self, floats: Arrays, others: Arrays) -> list[Array]:
        return merged(floats, others, self.is_floating)

    def floats(self, items: Sequence[Any]) -> list[Any]:
        return chosen(items, self.is_floating)

    def others(self, items: Sequence[Any]) -> list[Any]:
        return chosen(items, [not flag for flag in self.is_floating])


class _CustomCall:
    name: str

    def __init__(self, f: Kernel, nondiff: Sequence[int], args: tuple[Any, ...], *rules: Kernel) -> None:
        if not all([-len(args) <= place < len(args) for place in nondiff]):
            raise TypeError(f"{self.name}(): nondiff_argnums={nondiff} names an argument that is missing.")
        self._f, self._args, self._rules = f, args, rules
        self._is_diff = [place not in nondiff and place - len(args) not in nondiff for place in range(len(args))]

    def result(self) -> Any:
        leaves = Flattened(self._args, "args").leaves
        self._call = call = Call(self.name, leaves)
        xp = call.xp
        arrays = [call.array(x) for x in leaves if is_array(x)]
        if not arrays or not xp._backend.transformations.may_differentiate(*arrays):
            return self._f(*self._args)
        self._primals = _Tree(call, tuple(chosen(self._args, self._is_diff)), "args")
        self._fixed = _Tree(call, tuple(chosen(self._args, [not flag for flag in self._is_diff])), "args")
        self._check_closure(snapshot_of(call, [self._f, *self._rules], reads_large_arrays=False))
        if any(map(xp._backend.tracing.is_differentiated, self._fixed.arrays)):
            problem = "an argument that nondiff_argnums names is being differentiated"
            raise call.error(TypeError, f"{problem}. Give it a derivative, or pass it through xp.stop_gradient.")
        inputs = self._primals.floats(self._primals.arrays)
        constants = [*self._primals.others(self._primals.arrays), *self._fixed.arrays]
        self._constants = len(constants)
        given, self._snapshot = self._in_order(xp, detached(xp, inputs), constants), snapshot_of(call, self._rules[:1])
        holders, before = [*map(holder_of, Flattened(given).containers)], snapshot_of(call, given, follows_code=False)
        result, saved = self._first_run(xp, inputs, given)
        self._pass_changes_on(holders, before)
        # A float that Python computed needs a derivative too.
        self._result = _Tree(call, result, "the result", lambda x: is_array(x) or type(x) in NUMBERS[2:])
        outputs = self._result.floats(self._result.arrays)
        if not (inputs and outputs):
            return result
        derivative = self._derivative(len(outputs), len(inputs))
        found = xp._backend.transformations.with_derivative(xp, derivative, [*outputs, *inputs, *constants, *saved])
        arrays = self._result.merged(found, self._result.others(self._result.arrays))
        return self._result.parts.combine(map(call.returned, arrays, self._result.parts.arrays))

    def _pass_changes_on(self, copies: Sequence[Holder], before: Snapshot) -> None:
        """The function ran on copies. Do to the caller's containers what it did to those, as when a generator draws."""
        call, way_out = self._call, "Return the new values instead."
        if before.written() is not None:
            raise call.error(
                TracingError, f"the function writes to an argument, of which the rule knows nothing. {way_out}"
            )
        for own, copy in zip(map(holder_of, Flattened(list(self._args)).containers), copies, strict=True):
            after = copy.read()
            if (new := changes(copy.before, after)) is None:
                continue
            if any([is_array(x) and call.dtype_name(x) in FLOATING for x in Flattened([*new.values()]).leaves]):
                raise call.error(
                    TracingError,
                    f"the function stores floats in an argument, where they would have no derivative. {way_out}",
                )
            own.write({place: new[place] if place in new else own.before[place] for place in after})

    def _check_closure(self, snapshot: Snapshot) -> None:
        for x in snapshot.arrays:
            xp = namespace_or_none(x)
            if xp is not None and snapshot.is_named(route := snapshot.route_of(x)):
                own = xp._backend.arrays.adopt(x)
                is_dense = own is not None and not (xp._backend.sparse is not None and xp._backend.sparse.holds(own))
                is_inner = isinstance(x, Followed) and is_above_a_derivative(x._native())  # type: ignore[attr-defined]
                if is_inner or (is_dense and xp._backend.tracing.is_differentiated(own)):
                    raise closed_over(route)

    def _arguments(self, xp: Namespace, inputs: Arrays, constants: Arrays) -> tuple[Any, Any]:
        """Return those without derivatives, and the others."""
        others, fixed = in_parts(constants[: self._constants], self._constants - len(self._fixed.arrays))
        return self._fixed.around(xp, fixed), self._primals.around(xp, self._primals.merged(inputs, others))

    def _in_order(self, xp: Namespace, inputs: Arrays, constants: Arrays) -> list[Any]:
        fixed, primals = self._arguments(xp, inputs, constants)
        return merged(primals, fixed, self._is_diff)

    def _check_unchanged(self) -> None:
        """A rule runs after the function, and would read its closure as that is then, or draw other numbers."""
        before = self._snapshot
        replaced = [each.route for each in before.replaced() if not each.is_first]
        if routes := [*filter(None, [before.written()]), *replaced, *before.drawn()]:
            problem = f"{routes[0]} has changed between the call and its derivative, and the rule reads it"
            raise self._call.error(TracingError, f"{problem}. Pass it as an argument, in nondiff_argnums if need be.")

    def _pair(self, rule: str, found: Any, parts: str) -> Any:
        if not isinstance(found, (tuple, list)) or len(found) != 2:
            raise self._call.error(TypeError, f"{rule} must return a pair of {parts}, not {described_value(found)}.")
        return found

    def _matching(self, what: str, tree: Any, whose: str, own: _Tree, likes: Arrays) -> list[Array]:
        call = Call(self.name, likes)
        return own.floats(matching(call, what, tree, whose, own.parts, spread(likes, own.is_floating)))

    def _first_run(self, xp: Namespace, inputs: Arrays, given: list[Any]) -> tuple[Any, Arrays]:
        """Return the result for the detached arguments, and more constants for the derivative."""
        return self._f(*given), []

    def _derivative(self, outputs: int, inputs: int) -> Derivative:
        raise NotImplementedError


class WithJvp(_CustomCall):
    name = "custom_jvp"

    def _derivative(self, outputs: int, inputs: int) -> Derivative:
        def push(xp: Namespace, arrays: Arrays, tangents: Arrays) -> Arrays:
            self._check_unchanged()
            results, own, constants = in_parts(arrays, outputs, inputs)
            fixed, primals = self._arguments(xp, own, constants)
            zeros = [xp.zeros_like(x) for x in constants[: self._constants - len(self._fixed.arrays)]]
            flat = Flattened(self._primals.around(xp, self._primals.merged(or_zeros(xp, tangents, own), zeros)))
            given = build(flat.node, iter([type(x)() if type(x) in NUMBERS else x for x in flat.leaves]))
            value, found = self._pair("the rule", self._rules[0](*fixed, primals, given), "the result and its tangent")
            self._matching("the rule's result", value, "the function's", self._result, results)
            slopes = self._matching("the rule's tangent", found, "the result", self._result, results)
            return or_zeros(xp, slopes, results)

        return Derivative(outputs, inputs, push, None)


class WithVjp(_CustomCall):
    name = "custom_vjp"
    _saved: _Tree | None = None

    def _forward(self, inputs: Arrays, given: list[Any]) -> tuple[Any, _Tree]:
        found = self._rules[0](*given)
        result, residuals = self._pair("fwd", found, "the result and the residuals")
        return result, _Tree(Call(self.name, inputs), residuals, "the residuals")

    def _first_run(self, xp: Namespace, inputs: Arrays, given: list[Any]) -> tuple[Any, Arrays]:
        # In a trace that may be differentiated only later, `fwd` runs then.
        if not any(map(xp._backend.tracing.is_differentiated, inputs)):
            return super()._first_run(xp, inputs, given)
        result, self._saved = self._forward(inputs, given)
        return result, self._saved.arrays

    def _residuals(self, xp: Namespace, results: Arrays, inputs: Arrays, constants: Arrays) -> Any:
        """A second derivative goes through them, and for that runs `fwd` again."""
        own, saved = xp._backend.transformations, self._saved
        if saved is None:
            self._check_unchanged()
            result, saved = self._forward(inputs, self._in_order(xp, inputs, constants))
            self._matching("the result of fwd", result, "the function's", self._result, results)
            return saved.around(xp, saved.arrays)
        constants, arrays = in_parts(constants, self._constants)
        floats = saved.floats(arrays)
        if floats and own.may_differentiate(*inputs):
            push = functools.partial(self._push_residuals, len(floats), len(inputs))
            pull = functools.partial(self._pull_residuals, len(floats), len(inputs))
            derivative = Derivative(len(floats), len(inputs), push if own.jvp else None, None if own.jvp else pull)
            floats = list(own.with_derivative(xp, derivative, [*floats, *inputs, *constants]))
        return saved.around(xp, saved.merged(floats, saved.others(arrays)))

    def _of_inputs(self, xp: Namespace, constants: Arrays, inputs: Arrays) -> tuple[Arrays, Arrays]:
        self._check_unchanged()
        again = self._forward(inputs, self._in_order(xp, inputs, constants))[1]
        return again.floats(again.arrays), []

    def _push_residuals(self, outputs: int, inputs: int, xp: Namespace, arrays: Arrays, tangents: Arrays) -> Arrays:
        _, own, constants = in_parts(arrays, outputs, inputs)
        function = functools.partial(self._of_inputs, xp, constants)
        return xp._backend.transformations.jvp(function, own, or_zeros(xp, tangents, own))[2]  # type: ignore[misc]

    def _pull_residuals(
        self, outputs: int, inputs: int, xp: Namespace, arrays: Arrays, given: Arrays, _: Any
    ) -> Arrays:
        _, own, constants = in_parts(arrays, outputs, inputs)
        return xp._backend.transformations.vjp(functools.partial(self._of_inputs, xp, constants), own, True)[2](given)  # type: ignore[misc]

    def _derivative(self, outputs: int, inputs: int) -> Derivative:
        def pull(xp: Namespace, arrays: Arrays, cotangents: Arrays, wanted: Sequence[bool]) -> Arrays:
            results, own, constants = in_parts(arrays, outputs, inputs)
            residuals, tree = self._residuals(xp, results, own, constants), self._result
            zeros = [
                filled(xp, x.shape, 0, results[0], x.dtype) if is_known(*x.shape) else None
                for x in tree.others(tree.arrays)
            ]
            given = tree.around(xp, tree.merged(cotangents, zeros))
            found = self._rules[1](*self._arguments(xp, own, constants)[0], residuals, given)
            found = tuple(found) if isinstance(found, list) else found
            if not isinstance(found, tuple):
                problem = f"bwd must return a tuple with a cotangent for each argument, not {described_value(found)}"
                raise self._call.error(TypeError, f"{problem}. For one argument, write return (cotangent,).")
            return self._matching("the result of bwd", found, "args", self._primals, own)

        return Derivative(outputs, inputs, None, pull)
