"""Cases for the standard's functions, NumPy's spellings included."""

import numpy as np

from tests.support.cases import call, table
from tests.support.draw import ALL, BOOL, COMPLEX, FLOAT, INTEGER, NUMERIC, ORDERED, REAL

FULL = ("float32", "float64", *COMPLEX)

UNARY_FLOATING = "acos acosh asin asinh atan atanh cos cosh exp expm1 log log10 log1p log2 sin sinh sqrt tan tanh"


def unary(d):
    return call(d.array())


def binary(d):
    return call(*d.pair())


def reduction(d, x=None, **more):
    x = d.array() if x is None else x
    return call(x, d.axes(x), keepdims=d.flag(), **more)


def along_axis(d, **more):
    x = d.array(1)
    return call(x, axis=d.axis(x), **more)


def position(d):
    x = d.array()
    return call(x, d.optional_axis(x), keepdims=d.flag())


def with_options(d):
    x = d.array()
    options = d.choice({}, {}, {"initial": 1}, {"initial": 1, "where": d.values(x.shape, "bool")})
    return reduction(d, x, **options)


def floor_divide(x1, x2):
    """The standard prefers the plain quotient where an operand is infinite."""
    return np.where(np.isinf(x1) | np.isinf(x2), x1 / x2, x1 // x2) if x1.dtype.kind == "f" else x1 // x2


def without_freedom_nan(function):
    """The standard gives NaN where `N - correction` is not positive, and NumPy sometimes infinity."""

    def oracle(x, axis, **options):
        result = function(x, axis, **options)
        count = np.prod(
            [x.shape[each] for each in (range(x.ndim) if axis is None else np.atleast_1d(axis).astype(int))]
        )
        return np.full_like(result, np.nan) if count <= options.get("ddof", options.get("correction", 0)) else result

    return oracle


def _argsort(x, axis, descending):
    if not descending:
        return np.argsort(x, axis, stable=True)
    return x.shape[axis] - 1 - np.flip(np.argsort(np.flip(x, axis), axis, stable=True), axis)


def _pow(d):
    x1, x2 = d.pair()
    return (
        call(x1, abs(d.plain(x2.shape)) if d.dtype in INTEGER else x2)
        if d.dtype not in COMPLEX
        else call(d.plain((5,)) + 4, d.plain((5,)))
    )


def _take(d):
    x = d.array(empty=False)
    axis = d.optional_axis(x)
    return call(x, d.indices(x.size if axis is None else x.shape[axis], d.choice((), (5,), (0,), (2, 1))), axis)


def _take_along_axis(d):
    x = d.array(1, empty=False)
    axis = d.axis(x)
    shape = [d.choice(1, length) for length in x.shape]
    shape[axis] = d.choice(0, 3)
    return call(x, d.indices(x.shape[axis], shape), axis=axis)


def _several(d):
    x = d.array(1)
    return call([x, d.values(x.shape), d.values(x.shape)][: d.integer(1, 3)], axis=d.axis(x))


def _repeat(d):
    x = d.array(1)
    axis = d.axis(x)
    return d.choice(
        call(x, d.integer(0, 3)), call(x, 2, axis), call(x, d.indices(3, x.shape[axis], negative=False), axis=axis)
    )


def _roll(d):
    x = d.array(1)
    return d.choice(call(x, d.integer(-9, 9)), call(x, 7, d.axis(x)), call(x, (1, -2), axis=(d.axis(x), d.axis(x))))


def _matmul(d):
    first, second = d.choice(
        ((3, 4), (4, 4)),
        ((4,), (4,)),
        ((2, 3, 4), (4,)),
        ((3,), (2, 3, 4)),
        ((2, 1, 3, 2), (3, 2, 1)),
        ((2, 3, 4), (4, 4)),
        d.choice(((3, 0), (0, 3)), ((3, 4), (3, 4))),
    )
    return call(d.values(first), d.values(second))


def _searchsorted(d):
    x = d.array(1, 1)
    side = d.choice("left", "right")
    return d.choice(
        call(x[np.argsort(x.astype(float) if d.dtype in FLOAT else x)], d.array(), side),
        call(x, d.array(), side=side, sorter=np.argsort(x.astype(float) if d.dtype in FLOAT else x)),
    )


def _linspace(d):
    ends = d.choice((1.5, -2.0), (d.plain((3,)), d.plain((2, 1))), (0, d.plain(())))
    arrays = np.ndim(ends[0]) + np.ndim(ends[1])
    return call(*ends, d.choice(0, 1, 2, 7), endpoint=d.flag(), axis=d.choice(0, -1) if arrays else 0, dtype=d.dtype)


def _transform(d):
    x = d.array(1, special=False)
    axis = d.axis(x)
    # NumPy's irfft reads uninitialised memory when it pads an empty axis.
    return call(x, d.choice(None, 1, 3, 8) if x.shape[axis] else None, axis, d.choice("backward", "ortho", "forward"))


def _transform_n(d):
    x = d.array(1, empty=False, special=False)
    axes = d.distinct_axes(x, d.integer(1, x.ndim))
    return call(x, d.choice(None, tuple(d.integer(2, 5) for _ in axes)), axes, d.choice("backward", "ortho", "forward"))


def _wide(*parts):
    return [part.astype(complex) for part in parts]


def _product_and_orthogonality(arguments, first, *rest):
    """Rebuild the matrix from Q and R, or from U, S and Vh."""
    first, *rest = _wide(first, *rest)
    if len(rest) == 2:
        k = rest[0].shape[-1]
        rebuilt = first[..., :k] * rest[0][..., None, :] @ rest[1][..., :k, :]
    else:
        rebuilt = first @ np.triu(rest[0])
    # The zeros of an identity are as exact as its ones.
    return _as_precise_as(arguments, rebuilt, 1 + first.conj().mT @ first)


def _eigenpairs(arguments, values, vectors=None):
    spectrum = np.sort(np.real(values) + 0.37 * np.imag(values))
    if vectors is None:
        return _as_precise_as(arguments, spectrum)
    x, values, vectors = _wide(arguments.args[0], values, vectors)
    return _as_precise_as(
        arguments, spectrum, 40 + x @ vectors - vectors * values[..., None, :], np.linalg.norm(vectors, axis=-2)
    )


def _as_precise_as(arguments, *parts):
    return [part.astype(np.result_type(arguments.args[0], np.complex64)) for part in parts]


def _complex(function):
    def oracle(x):
        result = function(x)
        return [
            part.astype(np.result_type(x, np.complex64)) for part in (result if isinstance(result, tuple) else [result])
        ]

    return oracle


def _sorted_unique(*fields):
    def oracle(x):
        parts = np.unique(x, True, True, True, equal_nan=False)
        return [parts[field] for field in fields]

    return oracle


ELEMENTWISE = table(
    (
        UNARY_FLOATING,
        ALL,
        lambda d: call(d.floats_special() if d.dtype not in COMPLEX else (d.plain((5,)) + 0.125 + 0.125j)),
    ),
    ("abs isfinite isinf isnan logical_not real imag", ALL, unary),
    ("negative positive sign square conj", NUMERIC, unary),
    ("reciprocal", FLOAT, unary),
    ("ceil floor trunc signbit", REAL, unary),
    ("round", NUMERIC, lambda d: call(d.array(special=d.special and d.dtype not in INTEGER), d.choice(0, 0, 1, -1))),
    ("bitwise_invert", BOOL + INTEGER, unary),
    ("bitwise_and bitwise_or bitwise_xor", BOOL + INTEGER, binary),
    ("bitwise_left_shift bitwise_right_shift", INTEGER, binary),
    ("add multiply equal not_equal logical_and logical_or logical_xor", ALL, binary),
    ("subtract", ALL, binary),
    ("divide", ALL, binary),
    ("less less_equal greater greater_equal maximum minimum", ORDERED, binary),
    (
        "atan2 copysign hypot logaddexp",
        REAL,
        lambda d: call(d.floats_special(1, 1, empty=False)[:1], d.floats_special()),
    ),
    ("nextafter", ("float32", "float64"), binary),
    ("floor_divide", REAL, binary, floor_divide),
    ("remainder", REAL, binary),
    ("pow", NUMERIC, _pow),
    (
        "clip",
        REAL,
        lambda d: call(x := d.array(), d.choice(None, 1, d.values(x.shape)), d.choice(None, 4, d.values(()))),
    ),
)

STANDARD = ELEMENTWISE + table(
    ("asarray zeros_like ones_like", ALL, unary),
    ("from_dlpack", tuple(name for name in ALL if name != "bfloat16"), unary),
    ("full_like", ALL, lambda d: call(d.array(), 1)),
    ("zeros ones", ("float32", "int8", "bool", "complex64", "uint64"), lambda d: call(d.shape(), d.dtype)),
    ("empty", ("float32", "int8"), lambda d: call(d.shape(), d.dtype), None, lambda _, x: np.zeros_like(x)),
    ("empty_like", ALL, unary, None, lambda _, x: np.zeros_like(x)),
    (
        "full",
        ("float32", "int64", "bool"),
        lambda d: call(d.shape(), d.values(()) if d.special else d.choice(True, 3, -2.5, 1j)),
    ),
    (
        "arange",
        ("int64", "float32"),
        lambda d: d.choice(call(7), call(5, 0), call(9, -4, -3), call(0.5, 3, 0.25), call(2, 9, dtype=d.dtype)),
    ),
    ("linspace", ("float32", "float64", "complex64"), _linspace),
    (
        "eye",
        ("float32", "uint16", "bool"),
        lambda d: call(d.integer(0, 3), d.choice(None, 4), d.integer(-5, 5), d.dtype),
    ),
    ("tril triu", ALL, lambda d: call(d.array(1), d.integer(-3, 3))),
    ("meshgrid", ALL, lambda d: call(*[d.array(1, 1) for _ in range(d.integer(1, 3))], indexing=d.choice("xy", "ij"))),
    ("astype", ORDERED, lambda d: call(abs(d.plain((5,))), d.choice(*[name for name in ALL if name != "bfloat16"]))),
    ("take", ALL, _take),
    ("take_along_axis", ALL, _take_along_axis),
    ("broadcast_arrays", ALL, binary),
    ("broadcast_to", ALL, lambda d: call(x := d.array(), (2, *[length if length != 1 else 3 for length in x.shape]))),
    ("concat stack", ALL, _several),
    ("unstack", ALL, along_axis),
    ("expand_dims", ALL, lambda d: call(d.array(1), d.choice(0, -1, (0, -1), (2, 0)))),
    ("squeeze", ALL, lambda d: d.choice(call(d.array()), call(d.values((2, 1, 3, 2)), d.choice(1, (-3,), 0)))),
    ("flip", ALL, lambda d: call(x := d.array(), d.axes(x))),
    ("permute_dims", ALL, lambda d: call(x := d.array(), d.distinct_axes(x, x.ndim))),
    ("moveaxis", ALL, lambda d: call(x := d.array(2), d.distinct_axes(x, 2), d.distinct_axes(x, 2))),
    ("reshape", ALL, lambda d: call(x := d.array(), d.choice(-1, x.shape[::-1], (1, -1, 2)))),
    ("repeat", ALL, _repeat),
    ("roll", ALL, _roll),
    ("tile", ALL, lambda d: call(d.array(), d.choice((2,), (1, 0), (2, 1, 2), ()))),
    ("matrix_transpose linalg.matrix_transpose", ALL, lambda d: call(d.array(2))),
    ("matmul linalg.matmul", ALL, _matmul),
    (
        "tensordot linalg.tensordot",
        NUMERIC,
        lambda d: call(d.values((2, 3, 4)), d.values((3, 4)), axes=d.choice(2, 0, ((1,), (0,)), ((-1, 1), (1, 0)))),
    ),
    ("vecdot linalg.vecdot", NUMERIC, lambda d: call(d.values((2, 3, 4)), d.values((3, 4)), axis=d.choice(-1, -2))),
    ("argmax argmin", ORDERED, position),
    ("count_nonzero all any", ALL, reduction),
    ("nonzero", ALL, unary),
    ("searchsorted", ORDERED, _searchsorted),
    (
        "where",
        ALL,
        lambda d: d.choice(
            call(d.values((3, 1), "bool"), d.values((3, 4)), d.choice(True, d.values((4,)))), call(d.array(1))
        ),
    ),
    ("isin", ALL, lambda d: call(d.array(), d.array(), invert=d.flag())),
    ("unique_values", ALL, unary, _sorted_unique(0)),
    ("unique_counts", ALL, unary, _sorted_unique(0, 3)),
    ("unique_inverse", ALL, unary, _sorted_unique(0, 2)),
    ("unique_all", ALL, unary, _sorted_unique(0, 1, 2, 3)),
    ("argsort", ALL, lambda d: along_axis(d, descending=d.flag()), _argsort),
    (
        "sort",
        ALL,
        lambda d: along_axis(d, descending=d.flag()),
        lambda x, axis, descending: np.take_along_axis(x, _argsort(x, axis, descending), axis),
    ),
    ("cumulative_sum cumulative_prod", ALL, lambda d: along_axis(d, include_initial=d.flag())),
    ("sum prod", ALL, with_options),
    ("max min", ORDERED, with_options),
    ("mean", ALL, lambda d: reduction(d, d.floats_special())),
    ("var", ALL, lambda d: reduction(d, d.floats_special(), ddof=d.choice(0, 1)), without_freedom_nan(np.var)),
    ("std", ALL, lambda d: reduction(d, d.floats_special(), correction=d.choice(0, 0.5)), without_freedom_nan(np.std)),
    (
        "diff",
        ALL,
        lambda d: call(
            x := d.array(1), d.integer(0, 3), d.axis(x), **d.choice({}, {"prepend": x}, {"append": d.values(())})
        ),
    ),
    ("linalg.cross", NUMERIC, lambda d: call(d.values(d.choice((2, 3, 4), (3, 4))), d.values((3, 1)), axis=-2)),
    ("linalg.diagonal linalg.trace", ALL, lambda d: call(d.array(2), offset=d.integer(-3, 3))),
    ("linalg.outer", ALL, lambda d: call(d.array(1, 1), d.array(1, 1))),
    ("linalg.matrix_power", ("int32", *FULL), lambda d: call(d.matrices(), d.integer(-2 * (d.dtype in FULL), 5))),
    (
        "linalg.vector_norm",
        FULL,
        lambda d: call(
            x := d.array(1, empty=False),
            axis=d.optional_axis(x),
            keepdims=d.flag(),
            ord=d.choice(2, 1, 0, 3, -1, np.inf, -np.inf),
        ),
    ),
    (
        "linalg.matrix_norm",
        FULL,
        lambda d: call(
            d.plain((2, 3, 4)), keepdims=d.flag(), ord=d.choice("fro", "nuc", 1, -1, 2, -2, np.inf, -np.inf)
        ),
    ),
    ("linalg.det linalg.slogdet linalg.inv", ("int32", *FULL), lambda d: call(d.matrices())),
    ("linalg.solve", FULL, lambda d: call(x := d.matrices(), d.plain((x.shape[-1], *d.choice((), (2,)))))),
    ("linalg.cholesky", FULL, lambda d: call(d.hermitian(), upper=d.flag())),
    ("linalg.eigvalsh", FULL, lambda d: call(d.matrices(), d.choice("L", "U"))),
    ("linalg.eigh", FULL, lambda d: call(d.hermitian()), None, _eigenpairs),
    ("linalg.eig", FULL, lambda d: call(d.matrices()), _complex(np.linalg.eig), _eigenpairs),
    ("linalg.eigvals", FULL, lambda d: call(d.matrices()), _complex(np.linalg.eigvals), _eigenpairs),
    (
        "linalg.qr",
        FULL,
        lambda d: call(d.matrices(square=False), d.choice("reduced", "complete")),
        None,
        _product_and_orthogonality,
    ),
    ("linalg.svd", FULL, lambda d: call(d.matrices(square=False), d.flag()), None, _product_and_orthogonality),
    ("linalg.svdvals linalg.pinv", FULL, lambda d: call(d.matrices(square=False))),
    ("linalg.matrix_rank", FULL, lambda d: call(d.plain((2, 4, 2)) @ d.plain((2, 3)), rtol=1e-4)),
    ("fft.fft fft.ifft fft.irfft fft.hfft", COMPLEX, _transform),
    ("fft.rfft fft.ihfft", ("float32", "float64", "int32"), _transform),
    ("fft.fftn fft.ifftn fft.irfftn", COMPLEX, _transform_n),
    ("fft.rfftn", ("float32", "float64"), _transform_n),
    ("fft.fftfreq fft.rfftfreq", ("float32",), lambda d: call(d.integer(1, 8), 0.25)),
    ("fft.fftshift fft.ifftshift", ALL, lambda d: call(x := d.array(1), d.optional_axis(x))),
)
