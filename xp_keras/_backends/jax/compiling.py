"""`jit` on JAX: the function is traced, its jaxpr gets barriers, and XLA compiles that with options of ours."""

import functools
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
    if jax.default_backend() != "cpu":
        return ynnpack.without_fusion()
    # A native `x.at[i].set(row)` would become an update of a slice, which may read what it has just written.
    passes = ["scatter_expander", *["cpu-parallel-task-assigner"] * _is_small(jaxpr)]
    return ynnpack.without_fusion() | {"xla_disable_hlo_passes": ",".join(passes)}


class JaxCompiler(Compiler):
    def signature(self, arrays: Sequence[Array]) -> Hashable:
        if not trace_state_clean() and is_compiling():
            return None
        try:
            # An abstract value has the shape, the dtype and whether that is weak.
            return enable_x64.value, *map(_aval, arrays)
        except AttributeError:  # A sparse array has none.
            return enable_x64.value, *map(_aval, jax.tree.leaves(arrays)), jax.tree.structure(arrays)

    def compile(self, program: Program, examples: Sequence[Array]) -> Kernel:
        @functools.partial(jax.make_jaxpr, return_shape=True)
        def trace(*inputs: Array) -> list[Array]:
            with our_errors(no_values):
                return program(*inputs)

        def function(*inputs: Array, has_ynnpack: bool) -> Any:
            # This trace is the first again, unless a setting of JAX's has changed.
            traced, shapes = trace(*inputs)
            outputs = with_barriers(traced, has_ynnpack=has_ynnpack)(*jax.tree.leaves(inputs))
            return jax.tree.unflatten(jax.tree.structure(shapes), outputs)

        nested, outermost = jax.jit(functools.partial(function, has_ynnpack=True)), None

        def run(*inputs: Array) -> Any:
            nonlocal outermost
            # Only a call that no transformation encloses takes options.
            if not trace_state_clean():
                return nested(*inputs)
            if outermost is None:
                options = _options(trace(*inputs)[0].jaxpr)
                outermost = jax.jit(functools.partial(function, has_ynnpack=False), compiler_options=options)
            return outermost(*inputs)

        return run
