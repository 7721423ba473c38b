"""Bodies that add up many terms, and so leave half precision to the kernel for float32."""

import functools
from collections.abc import Callable
from typing import Any

from xp_keras._core.dtypes import HALF
from xp_keras._core.typing import Array, Kernel, Namespace
from xp_keras._operands.dtypes import name_of
from xp_keras._operands.promotion import cast, widen_half
from xp_keras._primitives.primitive import Primitive


def widening_body(primitive: Primitive) -> Callable[[Kernel], Kernel]:
    """`generic_body`, for a function that takes no half precision."""

    def register(function: Kernel) -> Kernel:
        @functools.wraps(function)
        def body(*operands: Array, xp: Namespace, **parameters: Any) -> Array:
            if name_of(xp, operands[0]) not in HALF:
                return function(*operands, xp=xp, **parameters)
            return cast(xp, primitive(xp, *[widen_half(xp, x) for x in operands], **parameters), operands[0].dtype)

        return primitive.generic_body(body)

    return register
