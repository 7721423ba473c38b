"""Sparse arrays, written once over their entries. A function that has no body here refuses them."""

from xp_keras._core.dynamo import outside_dynamo
from xp_keras._core.typing import Kernel
from xp_keras._functions.sparse import conversion, counting, elementwise, products, shaping, statistics

#: Each takes the public function's arguments, and that function itself as `dense`. Dynamo takes no sparse tensor.
BODIES: dict[str, Kernel] = {
    name: outside_dynamo(body)
    for module in (conversion, counting, elementwise, products, shaping, statistics)
    for name, body in module.BODIES.items()
}
#: A body takes the calls that have a sparse operand, and those for which a condition here holds.
ALSO_WHEN: dict[str, Kernel] = {"asarray": conversion.is_anothers_sparse_array, "bincount": lambda xp, sparse: sparse}
