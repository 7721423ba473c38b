"""Primitives composed of other primitives, for backends that lack their kernels or get them wrong.

A guard for a special value replaces the *input* of the formula that it protects, so that no NaN
reaches a gradient through the branch that is not taken.
"""

from xp_keras._derived import (
    complex_math,
    convolution,
    elimination,
    floats,
    integers,
    layers,
    matrices,
    movement,
    resizing,
    smooth,
)

__all__ = [
    "complex_math",
    "convolution",
    "elimination",
    "floats",
    "integers",
    "layers",
    "matrices",
    "movement",
    "resizing",
    "smooth",
]
