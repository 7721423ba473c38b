"""One call of `grad`, `value_and_grad`, `vjp` or `jvp`."""

from __future__ import annotations

from typing import Any

from xp_keras._core.context import context
from xp_keras._core.dtypes import REAL_FLOAT
from xp_keras._core.errors import TracingError
from xp_keras._core.transformations import Arrays, Followed, NeedsTracers, PullBack
from xp_keras._core.trees import Partition, described_value
from xp_keras._core.typing import Kernel
from xp_keras._operands.creation import filled
from xp_keras._operands.derivatives import or_zeros
from xp_keras._operands.loops import chosen, spread
from xp_keras._transforms.calls import Call, copied, is_data
from xp_keras._transforms.differentiating import ArgNums, Differentiated, check_for_nan, matching
from xp_keras._transforms.routes import again, attempted, snapshot_of, transformed


class _OfAScalar(Differentiated):
    def check(self, inner: Call, result: Any) -> None:
        if is_data(result):
            result = inner.array(result)
            if inner.dtype_name(result) in REAL_FLOAT and not result.shape:
                return
            problem = f"{inner.type_text(result)}. Reduce it, as with xp.sum or xp.mean, to one real float."
        else:
            problem = f"{described_value(result)}. To return more, pass has_aux=True and return a pair."
        raise inner.error(TypeError, f"the function must return a scalar, and gave {problem}")


def _gradient(name: str, f: Kernel, argnums: ArgNums, has_aux: bool, args: Any, kwargs: Any) -> tuple[Any, Any, Any]:
    function = _OfAScalar(name, f, argnums, has_aux, args, kwargs)
    call = function.call

    def run(own: Any) -> tuple[Arrays, Arrays, Arrays]:
        outputs, others, pull_back = own.vjp(function.run, function.inputs, True)
        return outputs, others, pull_back([filled(getattr(outputs[0], "_plain", call.xp), (), 1, outputs[0])])

    outputs, others, found = transformed(call, "vjp", function.reads, run)
    results, aux = function.finished(outputs, others)
    if function.has_compiled_bodies:
        check_for_nan(call, outputs, found)
    return function.as_result(results), aux, function.as_arguments(found)


def value_and_grad(f: Kernel, argnums: ArgNums, has_aux: bool, /, *args: Any, **kwargs: Any) -> Any:
    value, aux, gradient = _gradient("value_and_grad", f, argnums, has_aux, args, kwargs)
    return (value, aux) if has_aux else value, gradient


def grad(f: Kernel, argnums: ArgNums, has_aux: bool, /, *args: Any, **kwargs: Any) -> Any:
    _, aux, gradient = _gradient("grad", f, argnums, has_aux, args, kwargs)
    return (gradient, aux) if has_aux else gradient


class _PullBack:
    """The function that `vjp` returns."""

    def __init__(self, function: Differentiated) -> None:
        self._function, call = function, function.call
        # The caller may write to its arguments before it goes back.
        self._inputs = [*map(copied, function.inputs)]
        is_native = call.xp._backend.transformations.may_need_tracers()
        self._before = snapshot_of(call, function.reads) if is_native else None
        self.outputs, self.others, self._own = transformed(call, "vjp", function.reads, self._run)
        self._has_bodies, self._ours = function.has_compiled_bodies, None
        self._likes = [call.received(x) for x in self.outputs]
        if any([isinstance(x, Followed) for x in self.outputs]):
            self._before = None

    def _run(self, own: Any) -> tuple[Arrays, Arrays, PullBack]:
        return own.vjp(self._function.run, self._inputs, False)  # type: ignore[no-any-return]

    def _pulled(self, call: Call, given: Arrays) -> Arrays:
        """The backend's own way back cannot take our tracers, and may fail. Then the function runs again with ours."""
        if self._before is None:
            return self._own(given)
        signal: NeedsTracers | None = NeedsTracers("its pullback is mapped or differentiated with our tracers")
        if not (context.traces or any([isinstance(x, Followed) for x in given])):
            found, signal = attempted(lambda: self._own(given))
            if signal is None:
                return found  # type: ignore[no-any-return]
        if self._before.replaced() or self._before.written() or self._before.drawn():
            problem = f"the function must run again, since {signal}, and what it reads has changed"
            raise call.error(TracingError, f"{problem}. Pass that as an argument.")
        return again(call, self._function.reads, self._run, signal)[2](given)  # type: ignore[arg-type]

    def __call__(self, cotangent: Any, /) -> tuple[Any, ...]:
        function = self._function
        call, likes = Call("vjp", self._likes or self._inputs), spread(self._likes, function.is_floating)
        given = chosen(
            matching(call, "the cotangent", cotangent, "the result", function.result, likes), function.is_floating
        )
        given = or_zeros(call.xp, given, self._likes)
        found = self._pulled(call, given)
        if self._has_bodies:
            check_for_nan(call, [*self._likes, *given], found)
        return function.as_arguments(found)  # type: ignore[no-any-return]


def vjp(f: Kernel, primals: tuple[Any, ...], has_aux: bool) -> Any:
    function = Differentiated("vjp", f, tuple(range(len(primals))), has_aux, primals, {})
    pull_back = _PullBack(function)
    results, aux = function.finished(pull_back.outputs, pull_back.others)
    return function.as_result(results), pull_back, *[aux] * has_aux


def jvp(f: Kernel, primals: Any, tangents: Any, has_aux: bool) -> Any:
    if not (isinstance(primals, (tuple, list)) and isinstance(tangents, (tuple, list))):
        kinds = f"{described_value(primals)} and {described_value(tangents)}"
        raise TypeError(f"jvp() takes a tuple of primals and one of tangents, as in jvp(f, (x,), (t,)), not {kinds}.")
    primals, tangents = tuple(primals), tuple(tangents)
    function = Differentiated("jvp", f, tuple(range(len(primals))), has_aux, primals, {}, tangents)
    call, inputs = function.call, function.inputs
    given = or_zeros(
        call.xp, matching(call, "tangents", tangents, "primals", Partition(primals, is_data), inputs), inputs
    )
    if inputs:
        outputs, others, found = transformed(
            call, "jvp", function.reads, lambda own: own.jvp(function.run, inputs, given)
        )
    else:
        outputs, others = function.run([])
        found = [None] * len(outputs)
    results, aux = function.finished(outputs, others)
    slopes = or_zeros(call.xp, spread(found, function.is_floating), results)
    return function.as_result(results), function.as_result(slopes), *[aux] * has_aux
