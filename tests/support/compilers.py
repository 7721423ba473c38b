"""The backends' own compilers, under which nothing of `xp_keras.jit` helps."""

import functools
import importlib


def own_compiler(backend, /, **options):
    if backend == "mlx":
        return importlib.import_module("mlx.core").compile
    library = importlib.import_module(backend)
    if backend == "jax":
        return functools.partial(library.jit, **options)
    if backend == "torch":
        # Dynamo keeps few graphs for one code object.
        library.compiler.reset()
        return functools.partial(library.compile, fullgraph=True, **options)
    return functools.partial(library.function, jit_compile=True, autograph=False, **options)


def traces_to_compile(xp):
    """On MLX, a first trace shows whether its compiler will be right."""
    return 2 if "mlx" in xp.__name__ else 1
