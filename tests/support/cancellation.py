"""How large the numbers are that an element of a result was computed from.

An element is judged by its own size, except in the functions named here. They subtract rounded numbers, so a small
result carries the error of the large terms behind it. How large those are is measured on the oracle, element by
element: by how far it moves when the data move a little.
"""

import numpy as np

from xp_keras._functions.extras import ALIASES

#: Each input may have been rounded on the way.
CANCEL = {
    *"logaddexp logaddexp2 sinc linspace interp gradient trapezoid polyval".split(),
    *[f"nn.{name}" for name in "conv conv_transpose avg_pool resize attention layer_norm".split()],
    *"map_coordinates poly polymul unwrap".split(),
    *"var std nanvar nanstd average cov corrcoef quantile percentile nanquantile nanpercentile".split(),
    *"special.gammaln special.logit special.logsumexp special.log_softmax".split(),
    *"special.digamma special.betaln special.log_ndtr special.psi special.multigammaln".split(),
}
#: Their algorithms mix all of the input, so each element of it may be off by a rounding of the largest.
MIX = {
    *[f"fft.{name}" for name in "fft ifft rfft irfft hfft ihfft fftn ifftn rfftn irfftn".split()],
    *[f"linalg.{name}" for name in "cholesky det eig eigh eigvals eigvalsh inv lstsq matrix_power".split()],
    *[f"linalg.{name}" for name in "pinv qr slogdet solve svd svdvals".split()],
    *[f"linalg.{name}" for name in "solve_triangular cho_solve lu_factor lu_solve expm sqrtm logm".split()],
    *[f"fft.{name}" for name in "fft2 ifft2 rfft2 irfft2".split()],
    *"linalg.tensorinv linalg.tensorsolve polyfit slogdet lfilter nn.gelu".split(),
}
#: They take no data, and add cosines of this size.
TERMS = {"blackman": 0.5, "hamming": 0.5, "hanning": 0.5}

_STEP = 1e-5
_TRIALS = 4
# A change this many times as large as the step is a jump, as between two order statistics, and excuses nothing.
_JUMP = 1e3


def nudged(x, rng, *, by_largest=False):
    """Return `x` in double precision, with each finite element moved by about a step."""
    wide = x.astype(complex if x.dtype.kind == "c" else float)
    size = np.where(np.isfinite(wide), abs(wide), 0)
    noise = rng.uniform(0.5, 1, x.shape) * rng.choice([-1, 1], x.shape)
    noise = noise * np.exp(2j * np.pi * rng.random(x.shape)) if x.dtype.kind == "c" else noise
    return np.asarray(wide + _STEP * noise * (size.max(initial=0) if by_largest else size))


def sensitivity(results_with, *, by_largest=False):
    """Return for each element of each result how far it moves, per relative change of the data.

    `results_with(move)` computes the list of results from data that have passed through `move`.
    """
    rng = np.random.default_rng(0)
    with np.errstate(all="ignore"):
        plain = results_with(lambda x: x.astype(complex if x.dtype.kind == "c" else float))
        trials = [results_with(lambda x: nudged(x, rng, by_largest=by_largest)) for _ in range(_TRIALS)]
        scales = []
        for place, result in enumerate(np.asarray(each, complex) for each in plain):
            moved = [abs(np.asarray(trial[place], complex) - result) / _STEP for trial in trials]
            largest = np.max(abs(result), where=np.isfinite(result), initial=1)
            scales.append(np.max([np.where(each < _JUMP * largest, each, 0) for each in moved], axis=0))
    return scales


def scales_of(name, results_with, count):
    """Return what rounding errors are relative to, besides their own size, for the `count` results of a function."""
    name = ALIASES.get(name, name)
    if name in CANCEL or name in MIX:
        return sensitivity(results_with, by_largest=name in MIX)
    return [TERMS.get(name, 0)] * count
