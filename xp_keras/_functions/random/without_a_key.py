"""Errors for programs that draw as in NumPy, from a hidden state."""

import inspect
from collections.abc import Callable
from typing import Any, NoReturn

from xp_keras._core.errors import error
from xp_keras._core.left_out import HOW_TO_DRAW

#: The default, in an entry point, of each required argument. Python's own error would not mention keys.
MISSING: Any = inspect.Parameter.empty
_INSTEAD = {
    **dict.fromkeys(["seed", "RandomState", "manual_seed", "set_seed"], "default_rng"),
    "PRNGKey": "key",
    **dict.fromkeys(["rand", "random", "random_sample", "ranf", "sample"], "uniform"),
    **dict.fromkeys(["randn", "standard_normal"], "normal"),
    **dict.fromkeys(["integers", "random_integers"], "randint"),
    **dict.fromkeys(["shuffle", "permuted", "randperm"], "permutation"),
}


def missing_arguments(**required: Any) -> TypeError:
    """Return the error for a call in which some of the `required` arguments are `MISSING`."""
    missing = [name for name, value in required.items() if value is MISSING]
    return error(TypeError, f"it takes {', '.join(required)}, and got no {' or '.join(missing)}. {HOW_TO_DRAW}")


def attribute_hook(module: str) -> Callable[[str], NoReturn]:
    """Return the `__getattr__` of a namespace's `random`."""

    def refuse(name: str) -> NoReturn:
        advice = f"Use xp.random.{_INSTEAD[name]}." if name in _INSTEAD else "dir() lists its functions."
        raise AttributeError(f"module {module!r} has no attribute {name!r}. {advice} {HOW_TO_DRAW}")

    return refuse
