"""The residuals of a step: the values that its derivative reads. Of the others it needs only the shape and dtype."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xp_keras import _primitives as prims
from xp_keras._core.typing import Array, Shape
from xp_keras._primitives.primitive import PRIMITIVES, Primitive

#: Given whether each operand's cotangent is wanted, says whether each operand is read, and then the result.
_Reads = Callable[[Sequence[bool]], Sequence[bool]]


def _each(names: str, reads: _Reads) -> dict[Primitive, _Reads]:
    return {PRIMITIVES[name]: reads for name in names.split()}


#: The rule of any other primitive may read everything.
_READS: dict[Primitive, _Reads] = {
    **_each(
        "add subtract negative copy astype real imag conj complex where reshape broadcast_to permute_dims flip "
        "triangle slice concat stack take take_along_axis scatter scatter_add sum mean cumulative_sum "
        "fftn ifftn rfft irfft",
        lambda wanted: (False,) * (len(wanted) + 1),
    ),
    **_each("tan tanh exp sqrt cbrt reciprocal erfinv expit", lambda wanted: (False, True)),
    **_each(
        "acos acosh asin asinh atan atanh cos cosh sin sinh expm1 log log1p log2 log10 erf erfc gammaln square prod",
        lambda wanted: (True, False),
    ),
    **_each("maximum minimum atan2 logaddexp copysign", lambda wanted: (True, True, False)),
    **_each("multiply matmul", lambda wanted: (wanted[1], wanted[0], False)),
    prims.divide: lambda wanted: (False, True, wanted[1]),
}


def _is_large(x: Any) -> bool:
    """A small array takes less memory than the note of its step."""
    return type(x) is np.ndarray and x.nbytes > 256


def residuals(primitive: Primitive, links: Sequence[Any], operands: Sequence[Array], result: Any) -> list[Any]:
    """Return the result and then the operands, with stand-ins for large NumPy arrays that the rule leaves unread.

    `links` has None for each constant. Other backends' arrays stay: they are mostly steps of a graph.
    """
    if primitive not in _READS or not (_is_large(operands[0]) or _is_large(result)):
        return [result, *operands]
    *saved, last = [
        _stand_in(x.shape, x.dtype) if not is_read and type(x) is np.ndarray and x.dtype.kind in "fc" else x
        for x, is_read in zip((*operands, result), _READS[primitive]([x is not None for x in links]), strict=True)
    ]
    return [last, *saved]


@functools.lru_cache(maxsize=256)
def _stand_in(shape: Shape, dtype: np.dtype[Any]) -> NDArray[Any]:
    """It takes no memory, and is NaN so that a rule which did read it could not pass for right."""
    return np.broadcast_to(np.array(np.nan, dtype), shape)
