"""Generic code for data whose rows are spread over an engine, and what it is expected to communicate."""

import numpy as np

import xp_keras


def standardised_covariance(x):
    xp = xp_keras.get_namespace(x)
    scores = xp.nan_to_num((x - xp.nanmean(x, axis=0)) / xp.nanstd(x, axis=0))
    return xp.cov(scores, rowvar=False)


def table(rows):
    """Return six columns with gaps. The first and the last row have a gap in a column without others."""
    rng = np.random.default_rng(0)
    x = rng.normal(3, 2, (rows, 6)) @ rng.normal(size=(6, 6))
    x[:, :4][rng.random((rows, 4)) < 0.1] = x[0, 4] = x[-1, 5] = np.nan
    return x


def expected_covariance(x):
    return np.cov(np.nan_to_num((x - np.nanmean(x, axis=0)) / np.nanstd(x, axis=0)), rowvar=False)


#: Calls on a matrix `x` with sharded rows that gather nothing. `y` is `x` without its gaps.
STAY_SHARDED = [
    "exp(x)", "where(x > 0, x, 1.0)", "clip(x, 0, 1)", "isclose(x, y)", "astype(y, xp.int32)", "zeros_like(x)",
    "add(x, xp.arange(6, device=x.device))", "matmul(y, xp.eye(6, dtype=y.dtype, device=y.device))",
    "sum(x, 0)", "prod(y / 9, 0)", "mean(y)", "mean(x, 0)", "var(y, 0)", "std(y, 0, ddof=1)", "max(x, 0)", "min(x, 0)",
    "ptp(x, 0)", "any(x > 9, 0)", "all(y < 20, 0)", "count_nonzero(x > 0, 0)",
    "nansum(x)", "nanmean(x, 0)", "nanvar(x, 0)", "nanmax(x, 0)", "average(y, 0, y * y)",
    "matmul(y.T, y)", "cov(y, rowvar=False)", "corrcoef(y, rowvar=False)", "einsum('ij,ik->jk', y, y)",
    "matrix_transpose(x)", "expand_dims(x, 1)", "concat([x, y], axis=1)", "stack([x, y], axis=-1)",
    "argmax(y, 1)", "cumulative_sum(y, axis=1)", "diff(x, axis=1)",
    "special.softmax(y, 1)", "special.logsumexp(y, 0)", "imag(x)", "isnan(xp.astype(y, xp.int32))",
]  # fmt: skip
#: These need whole columns, or new rows, and may gather.
MAY_GATHER = [
    "sort(y, 0)", "median(y, 0)", "nanquantile(x, 0.3, 0)", "argmax(y, 0)", "cumulative_sum(y, axis=0)", "flip(x, 0)",
    "reshape(x, (-1,))", "take(x, xp.asarray([5, 0]), axis=0)", "concat([x, y])", "pad(x, 1)", "histogram(y, 4)[0]",
    "unique(xp.round(y))", "linalg.svdvals(y)",
]  # fmt: skip
#: Before torch 2.11, DTensor may have no rule for these.
GATHER_ON_OLD_TORCH = ["clip(x, 0, 1)", "argmax(y, 1)", "cumulative_sum(y, axis=1)"]
#: The extras that compute a Dask array, because their result's shape depends on its values.
COMPUTE_ON_DASK = (
    "argwhere bincount compress delete extract flatnonzero histogram_bin_edges intersect1d ix_ linalg.lstsq "
    "linalg.expm linalg.sqrtm "
    "mask_indices piecewise polydiv polyfit polymul real_if_close setdiff1d setxor1d trim_zeros union1d unique"
).split()
MISSING_ON_DASK = ["linalg.cond", "linalg.logm", "roots", "slogdet", "view"]
#: Dask's own factorisation wants square chunks.
NEED_WHOLE_CHUNKS = ["linalg.expm", "linalg.sqrtm", "linalg.tensorinv", "linalg.tensorsolve"]


def evaluate(call, x, y):
    return eval(f"xp.{call}", {"xp": xp_keras.get_namespace(x), "x": x, "y": y})


def expected(call, x):
    return evaluate(call, x, np.nan_to_num(x))
