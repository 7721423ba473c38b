"""JAX spends most of a run on setting up its compiler and on programs that it has met before. This spares it both.

XLA gets the same programs and options as otherwise. Without the private names that are used here, a run is only slower.
"""

import functools
import itertools
import threading

#: A context keeps every constant of its programs.
_PROGRAMS_PER_CONTEXT = 200


def _sharing_contexts(make_context):
    """Making an MLIR context takes about as long as lowering a small program in it."""
    count, context_of = itertools.count(), functools.lru_cache(1)(lambda batch: make_context())

    def shared():
        is_main = threading.current_thread() is threading.main_thread()
        return context_of(next(count) // _PROGRAMS_PER_CONTEXT) if is_main else make_context()

    return shared


def _without_names(compile_or_load):
    """The name of a program's function is part of its key in the cache, though not of what it computes."""
    from jax.extend.mlir import ir

    def anonymous(backend, module, *args, **kwargs):
        module.operation.attributes["sym_name"] = ir.StringAttr.get("program", module.context)
        return compile_or_load(backend, module, *args, **kwargs)

    return anonymous


@functools.cache
def reuse_jaxs_work():
    from jax._src import compiler
    from jax._src.interpreters import mlir

    for module, name, wrap in (
        (mlir, "make_ir_context", _sharing_contexts),
        (compiler, "compile_or_get_cached", _without_names),
    ):
        if hasattr(module, name):
            setattr(module, name, wrap(getattr(module, name)))
