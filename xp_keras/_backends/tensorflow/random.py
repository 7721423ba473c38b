"""The rows for random numbers."""

from xp_keras._core.rules import Rule

RANDOM_RULES: tuple[Rule, ...] = ()
