"""The rows for random numbers."""

import copy
import dataclasses
from typing import Any

import jax.numpy as jnp
from jax.extend.random import threefry2x32_p

from xp_keras._backends.jax.fusion import Fused
from xp_keras._core.dtypes import ALL
from xp_keras._core.rules import Rule, Speed
from xp_keras._core.typing import Array
from xp_keras._rules.calls import SMALL_INTEGER
from xp_keras._rules.entry import Clause, Entry
from xp_keras._rules.fixes import Use

_NUMBERS = ("data", "minval", "maxval", "p")


def _threefry(*words: Array) -> tuple[Array, ...]:
    """The kernel takes counters of the result's shape, and is eight times as slow if it is given as many keys."""
    spread = jnp.broadcast_arrays(*words)
    keys = spread[:2] if words[0].ndim or words[1].ndim else words[:2]
    # Under vmap, both counters must be mapped if any word is. XLA drops these steps.
    zero = (spread[0] | spread[1] | spread[2] | spread[3]) & 0
    return tuple(threefry2x32_p.bind(*keys, spread[2] | zero, spread[3] | zero))  # type: ignore[no-untyped-call]


def _is_an_input(value: Any) -> bool:
    """Whether a Python number is far from the limits of the 32 bits that an input may have."""
    if type(value) is float:
        return value == 0 or 1e-30 < abs(value) < 1e30
    return type(value) is int and -SMALL_INTEGER <= value <= SMALL_INTEGER


class _WithNumbers(Fused):
    """Also take Python numbers as inputs. They meet no array, but get the dtype of the draw."""

    def clauses(self, entry: Entry, dtypes: frozenset[str]) -> list[Clause]:
        ((tests, call, _),), is_input = super().clauses(entry, dtypes), entry.refer(_is_an_input)
        named = zip(entry.parameters, tests, strict=True)
        return [Clause([f"({test} or {is_input}({name}))" if name in _NUMBERS else test for name, test in named], call)]


class _WithACount(Fused):
    """Compile for each integer that stands in place of the second argument's array."""

    def clauses(self, entry: Entry, dtypes: frozenset[str]) -> list[Clause]:
        count, static = list(entry.parameters)[1], copy.copy(entry)
        roles = {name: role for name, role in entry.declaration.roles.items() if name != count}
        static.declaration = dataclasses.replace(entry.declaration, roles=roles)
        return [Clause([f"_type({count}) is int", *tests], call) for tests, call, _ in super().clauses(static, dtypes)]


RANDOM_RULES: tuple[Rule, ...] = (
    Speed("threefry", frozenset({"uint32"}), Use(_threefry)),
    Speed("random.fold_in random.uniform random.randint random.bernoulli", ALL, _WithNumbers()),
    Speed("random.permutation random.choice", ALL, _WithACount()),
)
