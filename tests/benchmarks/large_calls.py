"""Every function's large calls: the case's own draws, scaled until an operand or a result has a million elements."""

import math
import operator

import numpy as np

from tests.benchmarks.calls import Sample
from tests.support.cases import call
from tests.support.draw import SHAPES, Draw
from tests.support.solver_cases import lu_factor

MILLION = 1_000_000
_DRAWS = 60
# A scaled length is above the longest small one, so a shape that is taken from a drawn array is not scaled again.
_LONGEST_SMALL, _LEAST_FACTOR = 8, 5
#: Ranges of values. The first in which NumPy's result is finite is used, since NaN takes slow paths.
_RANGES = {"f": [(-3, 3), (0.05, 0.95), (1.05, 3)], "i": [(-1000, 1000), (1, 7)]}


class LargeDraw(Draw):
    """Multiplies each small length above 1 by `factor`, and makes the same choices whatever that is."""

    def __init__(self, seed, dtype, elements, factor=1, attempt=0):
        super().__init__(seed, dtype, special=False)
        self.factor, self.attempt, self.value_rng = factor, attempt, self.rng.spawn(1)[0]
        self.size, self.side = elements, math.isqrt(elements)

    def _scaled(self, shape):
        return tuple(n * self.factor if 1 < n <= _LONGEST_SMALL else n for n in np.atleast_1d(shape).tolist())

    def shape(self, least=0, most=4, empty=True):
        pool = [shape for shape in SHAPES if max(least, 1) <= len(shape) <= most and min(shape) > 1]
        return self._scaled(self.choice(*pool))

    def values(self, shape, dtype=None, special=None):
        dtype = np.dtype(dtype or self.dtype)
        if dtype.kind == "b":
            return np.asarray(self.value_rng.random(self._scaled(shape)) < 0.5)
        if dtype.kind == "c":
            return np.asarray(self.values(shape, "float32") + 1j * self.values(shape, "float32"), dtype)
        ranges = _RANGES[dtype.kind]
        return self.between(*ranges[min(self.attempt, len(ranges) - 1)], shape, dtype)

    def between(self, low, high, shape, dtype=None):
        """Draw evenly from a range, without zeros, by which integers cannot be divided."""
        values = np.asarray(self.value_rng.uniform(low, high, self._scaled(shape)), dtype or self.dtype)
        values[values == 0] = 1
        return values

    def indices(self, length, shape, *, negative=True):
        """Count from the start only, as torch's and TensorFlow's own calls do."""
        return np.asarray(self.value_rng.integers(0, length, self._scaled(shape)))

    def vector(self):
        return self.values((self.size,))

    def square(self, share=1.0):
        return self.values((int(self.side * share),) * 2)

    def factor_of_product(self):
        """Draw a smaller matrix of integers, which no library multiplies with BLAS."""
        return self.square(0.3 if self.dtype == "int64" else 1)

    def matrices(self, *, square=True):
        """Draw a well-conditioned matrix of 300 columns, whose determinant is near 1."""
        columns = int(self.side * 0.3)
        shape = (columns if square else columns * 4 // 3, columns)
        return (self.plain(shape) / (8 * columns**0.5) + np.eye(*shape)).astype(self.dtype)


def _factors(d):
    """Draw values whose products neither overflow nor become subnormal."""
    shape = (d.side, d.side)
    return d.between(0.99, 1.01, shape) if d.dtype == "float32" else d.indices(2, shape) * 2 - 1


def _knots(d):
    return np.sort(d.values((d.side,)))


def _few_distinct(d):
    return d.indices(d.side, (d.size,)).astype(d.dtype)


#: Draws for functions whose own do not scale: lengths are given as numbers, or the work is superlinear.
_BY_NAMES = {
    "zeros ones empty": lambda d: call((d.side, d.side)),
    "full": lambda d: call((d.side, d.side), 3),
    "arange bartlett blackman hamming hanning diag_indices": lambda d: call(d.size),
    "kaiser": lambda d: call(d.size, 5.0),
    "fft.fftfreq fft.rfftfreq": lambda d: call(d.size, 0.25),
    "linspace logspace geomspace": lambda d: call(1.0, 3.0, d.size),
    "eye identity tri": lambda d: call(d.side),
    "tril_indices triu_indices": lambda d: call(int(d.side * 2**0.5)),
    "unravel_index": lambda d: call(d.indices(d.size, (d.size,)), (d.side, d.side)),
    "ravel_multi_index": lambda d: call(tuple(d.indices(d.side, (d.size,)) for _ in "ij"), (d.side, d.side)),
    "pow bitwise_left_shift bitwise_right_shift": lambda d: call(*[d.between(1, 7, (d.size,)) for _ in "xy"]),
    "prod nanprod cumprod nancumprod": lambda d: call(_factors(d), d.choice(0, 1)),
    "cumulative_prod": lambda d: call(_factors(d), axis=d.choice(0, 1), include_initial=False),
    "array_equal": lambda d: call(x := d.square(), x.copy()),
    "where": lambda d: call(d.values((d.side, d.side), "bool"), d.square(), d.square()),
    "take": lambda d: call(d.square(), d.indices(d.side, (d.side,)), d.choice(0, 1)),
    "squeeze": lambda d: call(d.values((d.side, 1, d.side)), 1),
    "unstack": lambda d: call(d.values((10, d.size // 10))),
    "split array_split hsplit vsplit": lambda d: call(d.square(), 4),
    "dsplit": lambda d: call(d.values((10, d.side // 10, d.side)), 4),
    "unique": lambda d: call(_few_distinct(d)),
    "bincount": lambda d: call(_few_distinct(d), None, 0),
    "segment_sum segment_max segment_min": lambda d: call(d.vector(), d.indices(d.side, (d.size,)), d.side),
    "top_k": lambda d: call(d.vector(), 10),
    "one_hot": lambda d: call(d.indices(10, (d.size // 10,)), 10),
    "isin setdiff1d": lambda d: call(_few_distinct(d), _few_distinct(d)[: d.side // 10]),
    "histogram": lambda d: call(d.vector(), 100),
    "digitize": lambda d: call(d.vector(), _knots(d)),
    "interp": lambda d: call(d.vector(), np.linspace(-3, 3, d.side), d.values((d.side,))),
    "polyval": lambda d: call(d.values((10,)), d.between(-3, 3, (d.size,))),
    "vander": lambda d: call(d.between(-3, 3, (d.size // 10,)), 10),
    "convolve correlate": lambda d: call(d.vector(), d.values((16,)), d.choice("full", "same", "valid")),
    "cross linalg.cross": lambda d: call(*[d.values((d.size // 3, 3)) for _ in "xy"]),
    "matmul linalg.matmul dot inner": lambda d: call(d.factor_of_product(), d.factor_of_product()),
    "tensordot linalg.tensordot": lambda d: call(d.factor_of_product(), d.factor_of_product(), axes=1),
    "einsum": lambda d: call("ij,kj->ik", d.factor_of_product(), d.factor_of_product()),
    "linalg.expm linalg.sqrtm linalg.logm": lambda d: call((x := d.matrices()) / abs(x).max()),
    "linalg.matrix_power": lambda d: call(d.matrices(), 5),
    "linalg.solve linalg.solve_triangular": lambda d: call(x := d.matrices(), d.plain((len(x), 10))),
    "linalg.cho_solve": lambda d: call((x := d.matrices(), True), d.plain((len(x), 10))),
    "linalg.lu_factor": lambda d: call(d.matrices()),
    "linalg.lu_solve": lambda d: call(lu_factor(x := d.matrices()), d.plain((len(x), 10))),
    "linalg.lstsq": lambda d: call(x := d.matrices(square=False), d.plain((len(x), 10)), 1e-4),
    "linalg.matrix_rank": lambda d: call(d.matrices(square=False), rtol=1e-4),
    "linalg.det linalg.slogdet slogdet linalg.inv linalg.eig linalg.eigvals": lambda d: call(d.matrices()),
    "linalg.svdvals linalg.pinv linalg.qr": lambda d: call(d.matrices(square=False)),
    "linalg.svd": lambda d: call(d.matrices(square=False), False),
    "linalg.cholesky linalg.eigh linalg.eigvalsh": lambda d: call(d.hermitian()),
    "fft.fft fft.ifft fft.rfft fft.ihfft fft.fftn fft.ifftn fft.rfftn": lambda d: call(d.square()),
    "fft.irfft fft.hfft fft.irfftn": lambda d: call(np.fft.rfft(d.values((d.side, d.side), "float32"))),
    "fft.fft2 fft.ifft2 fft.rfft2": lambda d: call(d.square()),
    "fft.irfft2": lambda d: call(np.fft.rfft2(d.values((d.side, d.side), "float32"))),
    "indices": lambda d: call((d.side, d.side // 2)),
    "fromfunction": lambda d: call(operator.sub, (d.side, d.side)),
    "mask_indices": lambda d: call(d.side, lambda ones, k: ones[k:, :], 1),
    "diag_indices_from tril_indices_from triu_indices_from": lambda d: call(d.square()),
    "ix_": lambda d: call(d.vector(), d.vector()),
    "packbits": lambda d: call(d.indices(2, (d.size,))),
    "unpackbits": lambda d: call(d.indices(256, (d.size // 8,)).astype("uint8")),
    "put": lambda d: call(d.vector(), d.indices(d.size, (d.size // 10,)), d.values((d.size // 10,)), inplace=False),
    "put_along_axis": lambda d: call(d.square(), d.indices(d.side, (d.side, 10)), d.values(()), 1, inplace=False),
    "putmask place": lambda d: call(d.vector(), d.values((d.size,), "bool"), d.vector(), inplace=False),
    "ediff1d unwrap polyder polyint": lambda d: call(d.vector()),
    "histogram_bin_edges": lambda d: call(d.vector(), "auto"),
    "fill_diagonal": lambda d: call(d.square(), d.values(()), inplace=False),
    "resize": lambda d: call(d.values((d.size // 3,)), (d.side, d.side)),
    "block": lambda d: call([[d.square(0.5) for _ in "ab"] for _ in "ab"]),
    "choose": lambda d: call(d.indices(3, (d.size,)), [d.vector() for _ in "abc"], mode="clip"),
    "compress": lambda d: call(d.values((d.side,), "bool"), d.square(), d.choice(0, 1)),
    "setxor1d": lambda d: call(_few_distinct(d), _few_distinct(d)[: d.side // 10]),
    "apply_along_axis": lambda d: call(operator.neg, 1, d.values((10, d.size // 10))),
    "histogramdd": lambda d: call(np.stack([d.vector(), d.vector()], 1), 10),
    "histogram2d": lambda d: call(d.vector(), d.vector(), 10),
    "polymul": lambda d: call(d.vector(), d.values((16,))),
    "polydiv": lambda d: call(d.vector(), np.concatenate([np.ones(1, d.dtype), d.between(-1, 1, (d.size - 4,))])),
    "polyfit": lambda d: call(d.between(-3, 3, (d.size // 10,)), d.values((d.size // 10,)), 3, 1e-5),
    "poly roots": lambda d: call(d.between(-2, 2, (20,))),
    "nn.conv nn.conv_transpose": lambda d: call(d.plain((1, 4, d.side // 2, d.side // 2)), d.plain((4, 4, 3, 3))),
    "nn.max_pool nn.avg_pool": lambda d: call(d.square()[None, None], 2),
    "nn.resize": lambda d: call(d.square()[None, None], d.side // 3),
    "nn.attention": lambda d: call(*[d.plain((1, 4, d.side // 4 * 2, d.side // 2)) / 8] * 3),
    "nn.layer_norm nn.gelu": lambda d: call(d.square()),
    "lfilter": lambda d: call(np.ones(2, d.dtype), np.array([2, -1], d.dtype), d.vector()),
    "map_coordinates": lambda d: call(d.square(), np.float32(d.rng.uniform(0, d.side, (2, d.size))), order=1),
    "matvec": lambda d: call(d.square(), d.values((d.side,))),
    "vecmat": lambda d: call(d.values((d.side,)), d.square()),
    "linalg.multi_dot": lambda d: call([d.factor_of_product() for _ in "abc"]),
    "linalg.cond": lambda d: call(d.matrices()),
    "linalg.tensorinv": lambda d: call((x := d.matrices()).reshape(2, -1, len(x))),
    "linalg.tensorsolve": lambda d: call((x := d.matrices()).reshape(len(x), 2, -1), d.plain((len(x),))),
}
#: Beyond a few dozen roots, the coefficients overflow or lose all of their digits. A scalar is never large.
NEVER_LARGE = ("poly", "roots", "isscalar")
_EXPLICIT = {name: draw for names, draw in _BY_NAMES.items() for name in names.split()}


def largest(sample, results):
    """Return the number of elements in the largest operand or result."""
    return max(x.size for x in [*sample.drawn.arrays(), *results])


def _is_finite(results):
    return all((abs(x) < np.finfo("float32").max).all() for x in results)


def _scaled_sample(case, dtype, seed, elements):
    """Find the factor from how the size grows on small draws. Return None if the draw is invalid or does not grow."""

    def sample_at(factor, attempt):
        return Sample(case, dtype, case.draw(LargeDraw(seed, dtype, elements, factor, attempt)))

    factor, sizes = _LEAST_FACTOR, []
    while len(sizes) < 2 or sizes[-1] < elements / 100:
        sample = sample_at(factor, 0)
        if (results := sample.results()) is None:
            return None
        sizes.append(largest(sample, results))
        if len(sizes) > 1 and sizes[-1] < 1.5 * sizes[-2]:
            return None
        factor *= 2
    factor //= 2
    attempt = next((each for each in (0, 1) if _is_finite(sample_at(factor, each).results() or [np.nan])), 2)
    power = math.log2(sizes[-1] / sizes[-2])
    return sample_at(max(_LEAST_FACTOR, round(factor * (elements / sizes[-1]) ** (1 / power))), attempt)


def _with_holes(sample):
    """Make a tenth of the data NaN for the functions that are there to handle it."""
    if sample.case.name.startswith("nan") and sample.dtype == "float32":
        x = sample.drawn.args[0]
        x[np.random.default_rng(0).random(x.shape) < 0.1] = np.nan
    return sample


def large_samples(case, dtype, elements=MILLION):
    """Yield the function's large calls, in their seeded order."""
    seeds = [f"{case.name} {dtype} {number}" for number in range(_DRAWS)]
    if case.name in _EXPLICIT:
        yield _with_holes(Sample(case, dtype, _EXPLICIT[case.name](LargeDraw(seeds[0], dtype, elements))))
        return
    for seed in seeds:
        if (sample := _scaled_sample(case, dtype, seed, elements)) is not None:
            yield _with_holes(sample)
