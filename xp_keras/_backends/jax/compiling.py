"""`jit` on JAX: the function is traced, its jaxpr gets barriers, and XLA compiles that with options of ours."""

import math
import operator
from collections.abc import Hashable, Sequence
from typing import Any

import jax

from xp_keras._backends.jax import ynnpack
from xp_keras._backends.jax.barriers import with_barriers
from xp_keras._backends.jax.hooks import enable_x64, subjaxprs, trace_state_clean
from xp_keras._backends.jax.transformations import is_compiling, our_errors
from xp_keras._core.backend import Compiler, Program
from xp_keras._core.errors import no_values
from xp_keras._core.typing import Array, Kernel

#: Up to this many elements, waking a thread takes longer than a step.
_SMALL = 2**14
_aval = operator.attrgetter("aval")


def _is_small(jaxpr: Any) -> bool:
    values = [*jaxpr.constvars, *jaxpr.invars, *[x for step in jaxpr.eqns for x in step.outvars]]
    sizes = [math.prod(getattr(x.aval, "shape", ())) for x in values]
    return max(sizes, default=0) <= _SMALL and all(map(_is_small, subjaxprs(jaxpr)))


def _options(jaxpr: Any) -> dict[str, str]:
    options = ynnpack.without_fusion()
    if jax.default_backend() != "cpu":
        return options
    # A native `x.at[i].set(row)` would become an update of a slice, which may read what it has just written.
    passes = ["scatter_expander", *["cpu-parallel-task-assigner"] * _is_small(jaxpr)]
    return options | {"xla_disable_hlo_passes": ",".join(passes)}


class JaxCompiler(Compiler):
    def signature(self, arrays: Sequence[Array]) -> Hashable:
        if not (is_outermost := trace_state_clean()) and is_compiling():
            return None
        try:
            # An abstract value has the shape, the dtype and whether that is weak.
            return is_outermost, enable_x64.value, *map(_aval, arrays)
        except AttributeError:  # A sparse array has none.
            return is_outermost, enable_x64.value, *map(_aval, jax.tree.leaves(arrays)), jax.tree.structure(arrays)

    def compile(self, program: Program, examples: Sequence[Array]) -> Kernel:
        def checked(*inputs: Array) -> list[Array]:
            with our_errors(no_values):
                return program(*inputs)

        # JAX keeps this trace until one of its settings changes.
        trace: Kernel = jax.make_jaxpr(checked, return_shape=True)
        # Only a call that no transformation encloses takes options.
        is_outermost = trace_state_clean()

        def function(*inputs: Array) -> Any:
            traced, shapes = trace(*inputs)
            outputs = with_barriers(traced, is_outermost=is_outermost)(*jax.tree.leaves(inputs))
            return jax.tree.unflatten(jax.tree.structure(shapes), outputs)

        return jax.jit(function, compiler_options=_options(trace(*examples)[0].jaxpr) if is_outermost else None)
