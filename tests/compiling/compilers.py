"""The ways to compile a function of arrays. Each calls it once, and returns its results."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import pytest

import xp_keras
from tests.support import BACKENDS, DEPTH
from tests.support.cases import leaves
from tests.support.compare import host
from tests.support.releases import is_before
from xp_keras._export.ports import from_port, to_port


def own_jit(function, arrays):
    return xp_keras.jit(function)(*arrays)


def second_call(function, arrays):
    """OpenVINO's first call copies its results, and later ones write to new arrays."""
    compiled = xp_keras.jit(function)
    compiled(*arrays)
    return compiled(*arrays)


def jax_vmap(function, arrays):
    import jax

    batched = jax.jit(jax.vmap(lambda *xs: [jax.numpy.asarray(leaf) for leaf in leaves(function(*xs))]))
    return [leaf[1] for leaf in batched(*[jax.numpy.stack([x, x]) for x in arrays])]


def torch_compile(function, arrays, fullgraph=True):
    """A user's own `torch.compile` must follow generic code. Inductor has its turn under our `jit`."""
    import torch

    torch.compiler.reset()
    return torch.compile(function, fullgraph=fullgraph, backend="eager" if DEPTH == 1 else "aot_eager")(*arrays)


def torch_compile_wrapped(function, arrays, **options):
    if is_before("torch", "2.11"):  # Its Dynamo cannot take the array class as an input.
        return torch_compile(lambda *xs: function(*[xp_keras.wrap(x) for x in xs]), arrays, **options)
    return torch_compile(function, [xp_keras.wrap(x) for x in arrays], **options)


def tf_function(function, arrays, *, dynamic_axes=(), **options):
    import tensorflow as tf

    shapes = [(None, *x.shape[1:]) if place in dynamic_axes else x.shape for place, x in enumerate(arrays)]
    specs = [tf.TensorSpec(shape, x.dtype) for shape, x in zip(shapes, arrays, strict=True)]
    compiled = tf.function(lambda *xs: leaves(function(*xs)), input_signature=specs, autograph=False, **options)
    return compiled(*map(xp_keras.unwrap, arrays))


tf_xla = functools.partial(tf_function, jit_compile=True)


def openvino_export(function, arrays, **options):
    import openvino as ov

    from xp_keras._export.openvino.runtime import EXACT_SETTINGS

    xp = xp_keras.openvino
    dtypes = []

    def of_arrays(*xs):
        results = [xp.asarray(leaf) for leaf in leaves(function(*xs))]
        dtypes[:] = [x.dtype for x in results]
        return results

    model = ov.Core().compile_model(xp.export(of_arrays, *arrays, **options), "CPU", EXACT_SETTINGS)
    return list(map(from_port, model([to_port(host(x)) for x in arrays]).to_tuple(), dtypes))


def _nowhere(arrays):
    return []


def every_first_axis(arrays):
    return [place for place, x in enumerate(arrays) if x.ndim]


def the_batch(arrays):
    """As `dynamic_batch=True` does, take the first array that has an axis, and those that are as long."""
    places = every_first_axis(arrays)
    return [place for place in places if arrays[place].shape[0] == arrays[places[0]].shape[0]]


class Compiler(NamedTuple):
    backend: str
    run: Callable
    #: Returns the places of the arrays whose first length is left open.
    dynamic: Callable = _nowhere


COMPILERS = {
    "jax.jit": Compiler("jax", own_jit),
    "jax.vmap": Compiler("jax", jax_vmap),
    "torch.jit": Compiler("torch", own_jit),
    "torch.compile": Compiler("torch", torch_compile),
    "torch.compile.wrapped": Compiler("torch", torch_compile_wrapped),
    "tf.function": Compiler("tensorflow", tf_function, every_first_axis),
    "tf.xla": Compiler("tensorflow", tf_xla),
    "tf.xla.unknown_batch": Compiler("tensorflow", tf_xla, every_first_axis),
    "openvino.jit": Compiler("openvino", second_call),
    "openvino.dynamic": Compiler("openvino", openvino_export, the_batch),
    "mlx.jit": Compiler("mlx", second_call),
}
each_compiler = pytest.mark.parametrize("compiler", [name for name in COMPILERS if COMPILERS[name].backend in BACKENDS])
