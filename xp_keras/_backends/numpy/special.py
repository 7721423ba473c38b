"""The special functions, for which NumPy has no ufuncs."""

import functools
import math
from typing import Any

import numpy as np

from xp_keras._core.dtypes import FULL_FLOAT
from xp_keras._core.rules import Speed
from xp_keras._core.typing import Array, Kernel
from xp_keras._rules.calls import Own
from xp_keras._rules.entry import Clause, Entry, FunctionFix


def _in_blocks(function: Kernel, *operands: Any) -> Array:
    with np.nditer([*operands, None], ["external_loop", "buffered"], buffersize=2**14) as blocks:
        for *inputs, output in blocks:
            output[...] = function(*inputs)
        return blocks.operands[-1]


class _InBlocks(FunctionFix):
    """Run an elementwise body on a block at a time, so that its temporaries stay in the cache."""

    label = "in blocks"

    def clauses(self, entry: Entry, dtypes: frozenset[str]) -> list[Clause]:
        body = functools.partial(entry.declaration.body, xp=entry.xp)
        return Own(functools.partial(_in_blocks, body)).clauses(entry, dtypes)


def _one_by_one(function: Kernel) -> Own:
    return Own(lambda x: np.fromiter(map(function, x.ravel().tolist()), x.dtype, x.size).reshape(x.shape))


def _gammaln(x: float) -> float:
    return x if math.isinf(x) else math.inf if x <= 0 and x.is_integer() else math.lgamma(x)


def _suits_lgamma(x: Array) -> bool:
    """Near its zeros, all below 3, `lgamma` has only the digits for float32. It raises where it overflows."""
    return bool(x.size <= 1024 and (x.itemsize == 4 or 3 < x.min() <= x.max() < 1e300))


def _logit(p: float) -> float:
    if 0 < p < 1:
        return 2 * math.atanh(2 * p - 1) if 0.25 < p < 0.75 else math.log(p / (1 - p))
    return -math.inf if p == 0 else math.inf if p == 1 else math.nan


def _expit(x: Array) -> Array:
    # Beyond 40, the quotient rounds to 1.
    odds = np.exp(np.minimum(x, 40))
    odds /= odds + 1
    return odds


def _xlogy(x: Array, y: Array) -> Array:
    has_zeros = np.count_nonzero(x) < x.size
    return x * np.log(np.where((x == 0) & ((y <= 0) | (y == math.inf)), 1, y) if has_zeros else y)


SPECIAL_FUNCTIONS = (
    Speed("erf erfc ndtr gammaln logit xlogy i0", FULL_FLOAT, _InBlocks()),
    Speed("erfinv ndtri log_ndtr digamma betaln log_expit xlog1py entr rel_entr", FULL_FLOAT, _InBlocks()),
    Speed("special.gamma special.beta erfcx i0e i1 i1e", FULL_FLOAT, _InBlocks()),
    Speed("erf", FULL_FLOAT, _one_by_one(math.erf), when=lambda x: x.size <= 1024),
    Speed("erfc", FULL_FLOAT, _one_by_one(math.erfc), when=lambda x: x.size <= 1024),
    Speed("ndtr", FULL_FLOAT, _one_by_one(lambda x: math.erfc(x * -(0.5**0.5)) / 2), when=lambda x: x.size <= 512),
    Speed("gammaln", FULL_FLOAT, _one_by_one(_gammaln), when=_suits_lgamma),
    Speed("logit", FULL_FLOAT, _one_by_one(_logit), when=lambda x: x.size <= 64),
    Speed("expit", FULL_FLOAT, Own(_expit)),
    Speed("xlogy", FULL_FLOAT, Own(_xlogy), when=lambda x, y: x.size + y.size <= 2**15),
)
