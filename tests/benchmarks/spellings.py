"""The peers' own calls, where they differ from ours in more than the module.

Each expression is written in the names of our parameters, and `xp` is the peer's namespace. A call with an argument
that the expression does not use is one that the peer cannot run. A comment becomes a note beside the figure.
"""


def _same(names, expression):
    """Return the expression for each name, or each `ours:theirs`, with the peer's name in place of the braces."""
    pairs = [name.partition(":") for name in names.split()]
    return {ours: expression.format(theirs or ours) for ours, _, theirs in pairs}


STANDARD = {"expand_dims": "xp.expand_dims(x, axis=axis)"}

_LIKE_NUMPY = STANDARD | {"view": "x.view(dtype)", "slogdet": "xp.linalg.slogdet(x)"}

NUMPY = _LIKE_NUMPY | {
    "argsort": "xp.argsort(x, axis, stable=True)",
    # Only when asked does it use BLAS, and asking costs more than a small product does.
    "einsum": "xp.einsum(*operands, optimize=operands[1].size > 1000)",
    **{
        name: f"(xp.{name}(new := {target} if inplace else {target}.copy(), {others}), new)[1]"
        for name, target, others in (
            ("put", "a", "ind, v, mode"),
            ("put_along_axis", "arr", "indices, values, axis"),
            ("putmask", "a", "mask, values"),
            ("place", "arr", "mask, vals"),
            ("fill_diagonal", "a", "val, wrap"),
        )
    },
}

JAX = {
    **_LIKE_NUMPY,
    **_same("special.softmax:softmax special.log_softmax:log_softmax", "jax.nn.{}(x, axis)"),
    "linalg.eigvalsh": "xp.linalg.eigvalsh(x, UPLO, symmetrize_input=False)",
}

_AS_QUANTILE = "  # the peer is its quantile, as its median does not average"

TORCH = {
    **_same("bitwise_invert:bitwise_not fabs:abs conj:conj_physical", "torch.{}(x)"),
    **_same("equal:eq linalg.outer:outer linalg.matmul:matmul", "torch.{}(x1, x2)"),
    **_same("max:amax min:amin", "torch.{}(x, dim=axis, keepdim=keepdims)"),
    **_same("std var", "torch.{}(x, dim=axis, correction=correction or ddof, keepdim=keepdims)"),
    **_same("cumulative_sum:cumsum cumulative_prod:cumprod", "torch.{}(x, axis)"),
    **_same("cumsum cumprod", "torch.{}(a, 0 if axis is None and a.ndim == 1 else axis)"),
    **_same("tril triu", "torch.{}(x, k)"),
    **_same("diag diagflat", "torch.{}(v, k)"),
    **_same("tensordot linalg.tensordot", "torch.tensordot(x1, x2, axes)"),
    **_same("vecdot linalg.vecdot", "torch.linalg.vecdot(x1, x2, dim=axis)"),
    **_same("matrix_transpose linalg.matrix_transpose", "x.mT"),
    **_same("split array_split", "torch.tensor_split(ary, indices_or_sections, axis)"),
    **_same("bartlett blackman hamming hanning:hann", "torch.{}_window(M, False)"),
    **_same("tril_indices triu_indices", "torch.{}(n, n if m is None else m, k).unbind()"),
    **_same("quantile nanquantile", "torch.{}(a, q, dim=axis, keepdim=keepdims, interpolation=method)"),
    **_same(
        "percentile:quantile nanpercentile:nanquantile",
        "torch.{}(a, q / 100, dim=axis, keepdim=keepdims, interpolation=method)",
    ),
    **_same("median:quantile nanmedian:nanquantile", "torch.{}(a, 0.5, dim=axis, keepdim=keepdims)" + _AS_QUANTILE),
    **_same("fft.fftn fft.ifftn fft.rfftn fft.irfftn", "torch.{}(x, s=s, dim=axes, norm=norm)"),
    **_same("fft.fft2 fft.ifft2 fft.rfft2 fft.irfft2", "torch.{}(a, s=s, dim=axes, norm=norm)"),
    **_same("fft.fftshift fft.ifftshift", "torch.{}(x, dim=axes)"),
    **_same("special.softmax:softmax special.log_softmax:log_softmax", "torch.{}(x, axis)"),
    "arange": "torch.arange(start, dtype=dtype)",
    "argsort": "torch.argsort(x, dim=axis, descending=descending, stable=True)",
    "array": "torch.clone(object)",
    "array_equal": "torch.equal(a1, a2)",
    "asarray": "torch.as_tensor(obj)",
    "astype": "x.to(dtype, copy=True)",
    "broadcast_arrays": "torch.broadcast_tensors(*arrays)",
    "copy": "torch.clone(a)",
    "corrcoef": "torch.corrcoef(x)",
    "cov": "torch.cov(m, correction=1 - bias if ddof is None else ddof, fweights=fweights, aweights=aweights)",
    "cross": "torch.linalg.cross(a, b)",
    "diagonal": "torch.diagonal(a, offset, axis1, axis2)",
    "digitize": "torch.bucketize(x, bins, right=not right)",
    "dot": "torch.matmul(a, b) if b.ndim < 3 else torch.tensordot(a, b, ([-1], [-2]))",
    "expand_dims": "torch.unsqueeze(x, axis)",
    "flip": "torch.flip(x, tuple(range(x.ndim)) if axis is None else axis if type(axis) is tuple else (axis,))",
    "gradient": "torch.gradient(f, dim=axis, edge_order=edge_order)",
    "histogram": "torch.histogram(a, bins, range=range, weight=weights, density=bool(density))",
    "identity": "torch.eye(n, dtype=dtype)",
    "kaiser": "torch.kaiser_window(M, False, beta)",
    "linalg.diagonal": "torch.linalg.diagonal(x, offset=offset)",
    "linalg.lstsq": "torch.linalg.lstsq(a, b, rcond, driver='gelsd')",
    "linalg.trace": "torch.diagonal(x, offset, -2, -1).sum(-1)",
    "linspace": "torch.linspace(start, stop, num, dtype=dtype)",
    "logspace": "torch.logspace(start, stop, num, base, dtype=dtype)",
    "meshgrid": "torch.meshgrid(*arrays, indexing=indexing)",
    "ndim": "a.ndim",
    "nonzero": "torch.nonzero(x, as_tuple=True)",
    "pad": "torch.nn.functional.pad(array, (pad_width,) * 2 * array.ndim, value=constant_values)",
    "permute_dims": "torch.permute(x, axes)",
    "repeat": "torch.repeat_interleave(x, repeats, dim=axis)",
    "rint": "torch.round(x)",
    "roll": "torch.roll(x, shift, dims=axis)",
    "rot90": "torch.rot90(m, k, axes)",
    "shape": "a.shape",
    "size": "torch.numel(a)",
    "sort": "torch.sort(x, dim=axis, descending=descending).values",
    "special.logsumexp": "torch.logsumexp(a, axis, keepdim=keepdims)",
    "take": "torch.index_select(x, axis, indices)",
    "take_along_axis": "torch.take_along_dim(x, indices, axis)",
    "trace": "torch.diagonal(a, offset, axis1, axis2).sum(-1)",
    "unique": "torch.unique(ar, return_inverse=return_inverse, return_counts=return_counts, dim=axis)",
    "unique_counts": "torch.unique(x, return_counts=True)",
    "unique_inverse": "torch.unique(x, return_inverse=True)",
    "unique_values": "torch.unique(x)",
    "unstack": "torch.unbind(x, axis)",
    "view": "x.view(dtype)",
}

MLX = {
    **STANDARD,
    **_same("cumulative_sum:cumsum cumulative_prod:cumprod", "mx.{}(x, axis)"),
    **_same("std var", "mx.{}(x, axis, keepdims, ddof=int(correction or ddof))"),
    **_same("linalg.matmul:matmul linalg.outer:outer", "mx.{}(x1, x2)"),
    **_same("linalg.diagonal:diagonal linalg.trace:trace", "mx.{}(x, offset, -2, -1)"),
    **_same("matrix_transpose linalg.matrix_transpose", "mx.swapaxes(x, -1, -2)"),
    "astype": "x.astype(dtype)",
    "clip": "mx.clip(x, min, max)",
    "linalg.tensordot": "mx.tensordot(x1, x2, axes)",
    "linalg.vector_norm": "mx.linalg.norm(x, ord, axis, keepdims)",
}

TENSORFLOW_NUMPY = {
    **STANDARD,
    **_same("cumulative_sum:cumsum cumulative_prod:cumprod", "xp.{}(x, axis)"),
    **_same("linalg.matmul:matmul linalg.outer:outer", "xp.{}(x1, x2)"),
    **_same("linalg.diagonal:diagonal linalg.trace:trace", "xp.{}(x, offset, -2, -1)"),
    **_same("matrix_transpose linalg.matrix_transpose", "xp.swapaxes(x, -1, -2)"),
    "clip": "xp.clip(x, min, max)",
    "linalg.cross": "xp.cross(x1, x2, axis=axis)",
    "linalg.tensordot": "xp.tensordot(x1, x2, axes)",
    "shape": "tuple(a.shape)",
}

_SORTED = "  # the peer is given a sort, to match our order"

#: What is not here is looked for in `tf.math`, and then in `tf.experimental.numpy`.
TENSORFLOW = {
    **_same("zeros_like ones_like", "tf.{}(x)"),
    **_same("isfinite:is_finite isinf:is_inf isnan:is_nan i0:bessel_i0 fabs:abs", "tf.math.{}(x)"),
    **_same("special.expit:sigmoid special.gammaln:lgamma", "tf.math.{}(x)"),
    **_same("floor_divide:floordiv remainder:floormod", "tf.math.{}(x1, x2)"),
    **_same("bitwise_and bitwise_or bitwise_xor", "tf.bitwise.{}(x1, x2)"),
    **_same("bitwise_left_shift:left_shift bitwise_right_shift:right_shift", "tf.bitwise.{}(x1, x2)"),
    **_same("sum prod max min", "tf.reduce_{}(x, axis=axis, keepdims=keepdims)"),
    **_same("std var:variance", "tf.math.reduce_{}(x, axis=axis, keepdims=keepdims)"),
    **_same("argmax argmin", "tf.{}(x, axis + 0)"),
    **_same("cumulative_sum:cumsum cumulative_prod:cumprod", "tf.math.{}(x, axis)"),
    **_same("cumsum cumprod", "tf.math.{}(a, axis)"),
    **_same("sort", "tf.sort(x, axis, 'DESCENDING' if descending else 'ASCENDING')"),
    **_same("argsort", "tf.argsort(x, axis, 'DESCENDING' if descending else 'ASCENDING', stable=True)"),
    **_same("concat stack", "tf.{}(arrays, axis)"),
    **_same("zeros ones", "tf.{}(shape, dtype)"),
    **_same("matmul linalg.matmul", "tf.matmul(x1, x2)"),
    **_same("tensordot linalg.tensordot", "tf.tensordot(x1, x2, axes)"),
    **_same("matrix_transpose linalg.matrix_transpose", "tf.linalg.matrix_transpose(x)"),
    **_same("linalg.det linalg.slogdet linalg.inv linalg.cholesky linalg.pinv linalg.qr", "tf.{}(x)"),
    **_same("linalg.eig linalg.eigvals linalg.eigh linalg.eigvalsh slogdet:linalg.slogdet", "tf.{}(x)"),
    **_same("fft.fft:fft fft.ifft:ifft fft.rfft:rfft fft.irfft:irfft", "tf.signal.{}(x)"),
    **_same("fft.fftn:fft2d fft.ifftn:ifft2d fft.rfftn:rfft2d fft.irfftn:irfft2d", "tf.signal.{}(x)"),
    **_same("fft.fftshift:fftshift fft.ifftshift:ifftshift", "tf.signal.{}(x, axes=axes)"),
    **_same("hamming hanning:hann", "tf.signal.{}_window(M, periodic=False)"),
    **_same("special.softmax:softmax special.log_softmax:log_softmax", "tf.nn.{}(x, axis + 0)"),
    **_same("split array_split", "tf.split(ary, indices_or_sections, axis)"),
    "arange": "tf.range(start, dtype=dtype)",
    "argwhere": "tf.where(a)",
    "asarray": "tf.convert_to_tensor(obj)",
    "astype": "tf.cast(x, dtype)",
    "bitwise_invert": "tf.bitwise.invert(x)",
    "broadcast_to": "tf.broadcast_to(x, shape)",
    "clip": "tf.clip_by_value(x, min, max)",
    "cross": "tf.linalg.cross(a, b)",
    "digitize": "tf.searchsorted(bins, x, 'left' if right else 'right')",
    "dot": "tf.matmul(a, b)",
    "einsum": "tf.einsum(*operands)",
    "expand_dims": "tf.expand_dims(x, axis)",
    "eye": "tf.eye(n_rows, dtype=dtype)",
    "identity": "tf.eye(n, dtype=dtype)",
    "inner": "tf.matmul(a, b, transpose_b=True)",
    "kaiser": "tf.signal.kaiser_window(M, beta)",
    "linalg.cross": "tf.linalg.cross(x1, x2)",
    "linalg.matrix_rank": "tf.linalg.matrix_rank(x, rtol)",
    "linalg.norm": "tf.norm(x, ord or 'euclidean', axis=axis, keepdims=keepdims)",
    "linalg.solve": "tf.linalg.solve(x1, x2)",
    "linalg.svd": "(lambda s, u, v: (u, s, tf.linalg.adjoint(v)))(*tf.linalg.svd(x, full_matrices))",
    "linalg.svdvals": "tf.linalg.svd(x, compute_uv=False)",
    "linalg.vector_norm": "tf.norm(x, ord, axis=axis, keepdims=keepdims)",
    "linspace": "tf.cast(tf.linspace(start, stop, num), dtype)",
    "mean": "tf.reduce_mean(x, axis=axis, keepdims=keepdims)",
    "meshgrid": "tf.meshgrid(*arrays, indexing=indexing)",
    "permute_dims": "tf.transpose(x, [axis % len(axes) for axis in axes])",
    "polyval": "tf.math.polyval(tf.unstack(p), x)",
    "repeat": "tf.repeat(x, repeats, axis=axis)",
    "reshape": "tf.reshape(x, shape)",
    "roll": "tf.roll(x, shift, axis)",
    "searchsorted": "tf.reshape(tf.searchsorted(x1, tf.reshape(x2, [-1]), side), x2.shape)",
    "special.logsumexp": "tf.reduce_logsumexp(a, axis=axis, keepdims=keepdims)",
    "squeeze": "tf.squeeze(x, axis)",
    "take": "tf.gather(x, indices, axis=axis)",
    "unique": "tf.sort(tf.unique(ar).y)" + _SORTED,
    "unique_values": "tf.sort(tf.unique(tf.reshape(x, [-1])).y)" + _SORTED,
    "unravel_index": "tf.unstack(tf.unravel_index(indices, shape))",
    "unstack": "tf.unstack(x, axis=axis)",
    "where": "tf.where(condition, x1, x2) if x1 is not None else tf.unstack(tf.where(condition), axis=1)",
}
