"""The rows for triangular and factored solves."""

from xp_keras._core.rules import Rule

SOLVER_RULES: tuple[Rule, ...] = ()
