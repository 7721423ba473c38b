"""A row of a backend's table: what runs in place of a kernel or a shared body, for which calls, and why."""

from collections.abc import Callable
from dataclasses import dataclass


class Fix:
    """What a row runs: a `KernelFix` for primitives, a `FunctionFix` for public functions, or `OnSparse`."""

    #: How the support matrix shows it.
    label: str


@dataclass(frozen=True)
class Rule:
    """Of several rows that cover a call, the last applies. A row for a primitive may build on the earlier ones."""

    names: str
    dtypes: frozenset[str]
    fix: Fix
    why: str = ""
    #: The one way to decline a call. It is given a primitive's arguments, or those of a function's that it names.
    when: Callable[..., object] | None = None


class Hole(Rule):
    """The backend lacks a kernel."""


class Correction(Rule):
    """The backend's kernel gives wrong values or derivatives."""


class Speed(Rule):
    """Without the row, results are the same and come later."""
