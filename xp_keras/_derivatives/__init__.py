"""The derivative of each primitive, written in reverse mode. One that has none goes through its generic body.

A rule takes the namespace, whether each operand's cotangent is wanted, the result's cotangent `g`, the result, and the
primitive's arguments. As in JAX, a complex cotangent is not conjugated: a change `dz` adds `real(g * dz)`.
"""

from xp_keras import _primitives as prims
from xp_keras._derivatives import convolution, elementwise, matrices, structural
from xp_keras._primitives.primitive import PRIMITIVES

PULL_BACKS = elementwise.PULL_BACKS | structural.PULL_BACKS | matrices.PULL_BACKS | convolution.PULL_BACKS
#: These keep their kernels' values, and take the derivatives of a formula or of their generic bodies.
BY_FORMULA = (prims.differentiate_as, prims.digamma)
#: The primitives of floats whose results carry no gradient.
CONSTANT = frozenset(
    {prims.ceil, prims.floor, prims.round, prims.trunc, prims.floor_divide, prims.detach, prims.bitcast}
    | {each for each in PRIMITIVES.values() if each.gives in ("bool", "index")}
)
