"""NumPy's extras over the standard, a module per topic. Like NumPy's, they take lists for arrays."""

from xp_keras._functions.extras import (
    arithmetic,
    comparison,
    construction,
    contraction,
    counting,
    editing,
    indices,
    joining,
    linalg,
    moments,
    nan_reductions,
    ordering,
    padding,
    products,
    quantiles,
    sampled,
    sets,
    shaping,
    special,
    transcendental,
    vectorizing,
)
from xp_keras._functions.extras.aliases import ALIASES, alias_docstring

TOPICS = (
    arithmetic, comparison, construction, contraction, counting, editing, indices, joining, moments,
    nan_reductions, ordering, padding, products, quantiles, sampled, sets, shaping, transcendental, vectorizing,
)  # fmt: skip
LINALG_TOPICS = (linalg,)
SPECIAL_TOPICS = special.TOPICS

__all__ = ["ALIASES", "LINALG_TOPICS", "SPECIAL_TOPICS", "TOPICS", "alias_docstring"]
