"""The normal distribution of vectors."""

from xp_keras._core.declaration import public
from xp_keras._core.dtypes import FORMAT
from xp_keras._core.errors import check_choice, error
from xp_keras._core.shapes import length_of, shape_of
from xp_keras._core.typing import Array, DType, Namespace, ShapeLike
from xp_keras._functions.extras.matrix_functions import root_of, with_block_derivative
from xp_keras._functions.random.parameters import Draw
from xp_keras._operands.checks import checked_shape, lengths_clash
from xp_keras._operands.derivatives import detached


def _factor(xp: Namespace, draw: Draw, cov: Array, method: str) -> Array:
    (fixed,), eps = detached(xp, [cov]), FORMAT["float32"].eps
    size = xp.max(xp.abs(fixed), axis=(-2, -1), keepdims=True, initial=0.0)
    is_symmetric = xp.all(xp.abs(fixed - xp.matrix_transpose(fixed)) <= size * eps**0.5, axis=(-2, -1), keepdims=True)
    is_symmetric = is_symmetric & xp.isfinite(size)
    draw.require(is_symmetric[..., 0], "cov must be finite and symmetric.")
    cov = (cov + xp.matrix_transpose(cov)) * 0.5
    if method == "cholesky":
        return xp.linalg.cholesky(cov)
    # Variables in very different units would lose their variances to the rounding of the greatest.
    variances = xp.linalg.diagonal(cov)
    spreads = xp.expand_dims(xp.sqrt(xp.where(variances == 0, 1.0, xp.abs(variances))), -1)
    correlations = cov / spreads / xp.matrix_transpose(spreads)
    values, vectors = xp.linalg.eigh(*detached(xp, [correlations]))
    least = xp.max(values, axis=-1, keepdims=True, initial=0.0) * (-1000 * eps)
    draw.require(xp.all(values >= least, axis=-1, keepdims=True), "cov must be positive semidefinite.")
    # The symmetric root depends on no choice of signs or of a basis, so all backends find the same.
    root = xp.matmul(vectors * xp.expand_dims(xp.sqrt(xp.maximum(values, 0.0)), -2), xp.matrix_transpose(vectors))
    return xp.where(xp.expand_dims(variances, -1) == 0, 0.0, spreads) * with_block_derivative(
        xp, root_of, correlations, root
    )


@public(apart="key mean cov")
def multivariate_normal(
    key: Array,
    mean: Array,
    cov: Array,
    shape: ShapeLike | None = None,
    dtype: DType | None = None,
    method: str = "cholesky",
    *,
    xp: Namespace,
) -> Array:
    """Return normal vectors along a last axis, by default in float32. `shape` has the other axes.

    "cholesky" needs a positive definite `cov`. "eigh" and "svd" also take a singular one, where the gradient is NaN.

    >>> tuple(xp.random.multivariate_normal(xp.random.key(0), xp.zeros(2), xp.eye(2), (5,)).shape)
    (5, 2)
    """
    draw = Draw(xp, key, dtype)
    check_choice("method", method, ("cholesky", "eigh", "svd"))
    mean, cov = draw.real(mean, "mean"), draw.real(cov, "cov")
    if (
        mean.ndim < 1
        or cov.ndim < 2
        or lengths_clash(xp, checked_shape(xp, cov)[-2:], checked_shape(xp, mean)[-1:] * 2)
    ):
        raise error(
            ValueError, f"mean must end in (n,) and cov in (n, n), not {tuple(mean.shape)} and {tuple(cov.shape)}."
        )
    batch = draw.shape(shape, mean=shape_of(xp, mean)[:-1], cov=shape_of(xp, cov)[:-2])
    factor, z = _factor(xp, draw, cov, method), xp.random.normal(draw.key, (*batch, length_of(xp, cov, -1)), mean.dtype)
    noise = xp.matmul(z, xp.matrix_transpose(factor)) if cov.ndim == 2 else xp.matmul(factor, z[..., None])[..., 0]
    return draw.result(mean + noise)
