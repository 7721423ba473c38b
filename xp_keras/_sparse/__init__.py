"""Sparse arrays, written once over their entries.

A dense function raises SparseOperandError when it meets a sparse array. Those that have a body here catch it.
"""

import functools
from typing import Any

from xp_keras._core.binding import with_defaults
from xp_keras._core.errors import SparseOperandError
from xp_keras._core.typing import Kernel, Namespace
from xp_keras._extras import ALIASES
from xp_keras._sparse import conversion, counting, elementwise, products, shaping, statistics

BODIES: dict[str, Kernel] = {
    name: body
    for module in (conversion, counting, elementwise, products, shaping, statistics)
    for name, body in module.BODIES.items()
}
BODIES |= {alias: BODIES[name] for alias, name in ALIASES.items() if name in BODIES}


def taking_sparse(xp: Namespace, name: str, dense: Kernel) -> Kernel:
    """Return the public function `name`, with its body for sparse arrays if it has one."""
    if xp._backend.sparse is None or name not in BODIES:
        return dense
    sparse = with_defaults(BODIES[name], xp=xp, dense=dense)

    def function(*args: Any, **kwargs: Any) -> Any:
        try:
            return dense(*args, **kwargs)
        except SparseOperandError:
            pass
        return sparse(*args, **kwargs)

    function.__code__ = function.__code__.replace(co_name=name)
    return functools.wraps(dense)(function)
