"""Stopping the shuffles that swap rows, which are views: they would copy one row over the other."""

import opcode
import random
import sys
from types import FrameType

from xp_keras._core.errors import error

_ASSIGNMENT = opcode.opmap["STORE_SUBSCR"]


def refuse_a_shuffle() -> None:
    """Raise if a shuffle is what assigns one row of an array to another."""
    frame: FrameType | None = sys._getframe(1)
    while frame is not None and frame.f_globals.get("__name__", "").startswith("xp_keras."):
        frame = frame.f_back
    if frame is None:
        return
    code = frame.f_code
    # NumPy's shuffles are compiled, and have no frame: their caller is in the middle of a call, not of an assignment.
    is_numpys = "shuffle" in code.co_names and code.co_code[frame.f_lasti] != _ASSIGNMENT
    if is_numpys or code is random.Random.shuffle.__code__:
        raise error(
            TypeError, "shuffle would lose rows, since it swaps views. Write x[...] = x[rng.permutation(len(x))]."
        )
