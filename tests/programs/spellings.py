"""`grad` and `value_and_grad`, written with each of the other transformations. One judge then serves them all."""

import functools

import xp_keras
from xp_keras import tree


def _by_vjp(f, point):
    value, pull_back, aux = xp_keras.vjp(f, point, has_aux=True)
    return value, aux, pull_back(1.0)[0]


def _by_jacobian(jacobian, f, point):
    def with_value(point):
        value, aux = f(point)
        return value, (value, aux)

    slopes, (value, aux) = jacobian(with_value, has_aux=True)(point)
    # In forward mode a Jacobian has the dtype of the result, as in JAX.
    return value, aux, tree.map(_in_dtype_of, slopes, point)


def _by_jvp(f, point):
    """The derivative along a direction is linear in that, so its own gradient is the function's."""

    def along(direction):
        value, slope, aux = xp_keras.jvp(f, (point,), (direction,), has_aux=True)
        return slope, (value, aux)

    slopes, (value, aux) = xp_keras.grad(along, has_aux=True)(point)
    return value, aux, slopes


def _by_hessian(f, point):
    value, _, aux = xp_keras.vjp(f, point, has_aux=True)
    slopes = xp_keras.hessian(lambda point, scale: f(point)[0] * scale, (0, 1))(point, value * 0 + 1)[1][0]
    # This block has the dtype of the scale, as in JAX.
    return value, aux, tree.map(_in_dtype_of, slopes, point)


def _in_dtype_of(x, like):
    return xp_keras.get_namespace(x).astype(x, like.dtype) if hasattr(like, "dtype") else x


def _by_custom(kind, f, point):
    """The function itself has no gradient, and its rule has the true one."""
    value, _, aux = xp_keras.vjp(f, point, has_aux=True)
    gradient = xp_keras.grad(lambda point: f(point)[0])
    constant = kind(lambda point: xp_keras.get_namespace(found := f(point)[0]).stop_gradient(found))
    if kind is xp_keras.custom_jvp:
        constant.defjvp(lambda points, tangents: xp_keras.jvp(lambda point: f(point)[0], points, tangents))
    else:
        constant.defvjp(
            lambda p: (gradient(p), constant(p))[::-1], lambda saved, g: (tree.map(lambda x: _times(x, g), saved),)
        )
    return value, aux, xp_keras.grad(constant)(point)


def _times(x, g):
    return x * xp_keras.get_namespace(x, g).astype(g, x.dtype) if hasattr(x, "dtype") else x


WAYS = {
    "vjp": _by_vjp,
    "jvp": _by_jvp,
    "jacfwd": functools.partial(_by_jacobian, xp_keras.jacfwd),
    "jacrev": functools.partial(_by_jacobian, xp_keras.jacrev),
    "hessian": _by_hessian,
    "custom_jvp": functools.partial(_by_custom, xp_keras.custom_jvp),
    "custom_vjp": functools.partial(_by_custom, xp_keras.custom_vjp),
}


def value_and_grad_by(way):
    def transformation(f, has_aux=False):
        def run(point):
            value, aux, slopes = WAYS[way](f if has_aux else lambda point: (f(point), None), point)
            return (value, aux) if has_aux else value, slopes

        return run

    return transformation


def grad_by(way):
    def transformation(f, has_aux=False):
        def run(point):
            value, slopes = value_and_grad_by(way)(f, has_aux)(point)
            return (slopes, value[1]) if has_aux else slopes

        return run

    return transformation
