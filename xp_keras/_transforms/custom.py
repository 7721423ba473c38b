"""`custom_jvp` and `custom_vjp`: functions whose derivative the user writes."""

import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Any, Generic, Self, TypeVar

from xp_keras._core.dynamo import outside_dynamo

_Result = TypeVar("_Result")


class _Custom(Generic[_Result]):
    def __init__(
        self, fun: Callable[..., _Result], nondiff_argnums: Sequence[int] = (), nondiff_argnames: Sequence[str] = ()
    ) -> None:
        if not callable(fun):
            raise TypeError(f"{type(self).__name__}() takes a function, not {type(fun).__name__}.")
        functools.update_wrapper(self, fun, updated=())  # type: ignore[arg-type]
        names = list(inspect.signature(fun).parameters) if nondiff_argnames else []
        if unknown := [name for name in nondiff_argnames if name not in names]:
            raise ValueError(f"{type(self).__name__}(): the function has no parameter {unknown[0]!r}.")
        self.fun, self.nondiff_argnums = fun, tuple(sorted({*nondiff_argnums, *map(names.index, nondiff_argnames)}))

    def _positional(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, ...]:
        """The rules get every argument by position, defaults too."""
        if not (kwargs or inspect.isfunction(self.fun)):
            return args
        bound = inspect.signature(self.fun).bind(*args, **kwargs)
        bound.apply_defaults()
        if named := [name for name in bound.kwargs if name in kwargs]:
            problem = f"{named[0]!r} can only be passed by keyword, and the rules take their arguments by position"
            raise TypeError(f"{type(self).__name__}(): {problem}. Make it a positional parameter.")
        return bound.args

    def __deepcopy__(self, memo: Any) -> Self:
        return self

    def __reduce__(self) -> Any:
        """Like a function, it pickles by its name, which after decorating is no longer that of `fun`."""
        name = getattr(self, "__qualname__", "<")
        if (
            "<" not in name
            and getattr(inspect.getmodule(self.fun), name, None) is self
            and self.__module__ != "__main__"
        ):
            return name
        return object.__new__, (type(self),), vars(self)


class custom_jvp(_Custom[_Result]):
    """A function with a rule for forward mode, from which reverse mode follows.

    The arguments that `nondiff_argnums` or `nondiff_argnames` name have no tangents, and come first in the rule's.
    """

    jvp: Callable[..., tuple[_Result, Any]] | None = None

    def defjvp(self, jvp: Callable[..., tuple[_Result, Any]]) -> Callable[..., tuple[_Result, Any]]:
        """Set the rule, `jvp(primals, tangents)`, which returns the result and its tangent, linear in `tangents`."""
        self.jvp = jvp
        return jvp

    def defjvps(self, *jvps: Callable[..., Any] | None) -> None:
        """Set a rule for each argument, `jvp(tangent, result, *primals)`, or None. Their results are added up."""
        from xp_keras._transforms.custom_calls import sum_of_rules

        if self.nondiff_argnums:
            raise TypeError("custom_jvp(): defjvps takes no nondiff_argnums. Use defjvp.")
        self.jvp = functools.partial(sum_of_rules, self, jvps)

    @outside_dynamo
    def __call__(self, *args: Any, **kwargs: Any) -> _Result:
        from xp_keras._transforms.custom_calls import WithJvp

        if self.jvp is None:
            raise AttributeError("custom_jvp(): the function has no rule yet. Give it one with defjvp.")
        return WithJvp(self.fun, self.nondiff_argnums, self._positional(args, kwargs), self.jvp).result()  # type: ignore[no-any-return]


class custom_vjp(_Custom[_Result]):
    """A function with a rule for reverse mode, from which forward mode follows if that is linear.

    The arguments that `nondiff_argnums` or `nondiff_argnames` name have no cotangents, and come first in `bwd`.
    """

    fwd: Callable[..., tuple[_Result, Any]] | None = None
    bwd: Callable[..., tuple[Any, ...]] | None = None

    def defvjp(self, fwd: Callable[..., tuple[_Result, Any]], bwd: Callable[..., tuple[Any, ...]]) -> None:
        """Set the rules. `fwd(*args)` returns the result and residuals.

        `bwd(residuals, cotangent)` returns a tuple with a cotangent for each argument, where None stands for zeros.
        """
        self.fwd, self.bwd = fwd, bwd

    @outside_dynamo
    def __call__(self, *args: Any, **kwargs: Any) -> _Result:
        from xp_keras._transforms.custom_calls import WithVjp

        if self.fwd is None or self.bwd is None:
            raise AttributeError("custom_vjp(): the function has no rules yet. Give it them with defvjp.")
        return WithVjp(self.fun, self.nondiff_argnums, self._positional(args, kwargs), self.fwd, self.bwd).result()  # type: ignore[no-any-return]
