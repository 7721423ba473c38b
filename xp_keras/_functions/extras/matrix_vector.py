"""Products of stacks of matrices with stacks of vectors."""

from xp_keras._core.declaration import public
from xp_keras._core.dtypes import COMPLEX
from xp_keras._core.typing import Array, Namespace
from xp_keras._functions.extras.shaping import with_rank
from xp_keras._operands.dtypes import name_of
from xp_keras._operands.lists import as_promoted_arrays


@public("x1 x2")
def matvec(x1: Array, x2: Array, /, *, xp: Namespace) -> Array:
    """Multiply the matrices in the last two axes of `x1` by the vectors in the last axis of `x2`.

    >>> xp.matvec(xp.asarray([[1, 2], [3, 4]]), xp.asarray([[1, 0], [1, 1]])).tolist()
    [[1, 3], [3, 7]]
    """
    x1, x2 = as_promoted_arrays(xp, x1, x2)
    return xp.squeeze(xp.matmul(with_rank(xp, x1, 2), xp.expand_dims(with_rank(xp, x2, 1), -1)), -1)


@public("x1 x2")
def vecmat(x1: Array, x2: Array, /, *, xp: Namespace) -> Array:
    """Multiply the conjugates of the vectors in the last axis of `x1` by the matrices in the last two of `x2`.

    >>> xp.vecmat(xp.asarray([[1, 0], [1, 1]]), xp.asarray([[1, 2], [3, 4]])).tolist()
    [[1, 2], [4, 6]]
    """
    x1, x2 = as_promoted_arrays(xp, x1, x2)
    rows = xp.expand_dims(with_rank(xp, xp.conj(x1) if name_of(xp, x1) in COMPLEX else x1, 1), -2)
    return xp.squeeze(xp.matmul(rows, with_rank(xp, x2, 2)), -2)
