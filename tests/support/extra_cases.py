"""Cases for NumPy's extras."""

import dataclasses

import numpy as np
import scipy.special

from tests.support.analysis_cases import ANALYSIS
from tests.support.arranging_cases import ARRANGING
from tests.support.cases import Case, call, leaves, table
from tests.support.draw import ALL, BOOL, COMPLEX, FLOAT, HALF, INTEGER, NUMERIC, ORDERED, REAL
from tests.support.network_cases import NETWORKS
from tests.support.part_cases import PARTS
from tests.support.scatter_cases import SCATTERING
from tests.support.solver_cases import SOLVERS
from tests.support.standard_cases import (
    FULL,
    STANDARD,
    binary,
    position,
    reduction,
    unary,
    with_options,
    without_freedom_nan,
)
from xp_keras._functions.extras import ALIASES
from xp_keras._functions.extras.quantile_methods import METHODS

_NOT_HALF = tuple(name for name in ALL if name not in HALF)


def _floats(d):
    return call(d.floats_special())


def _float_pair(d):
    d.special = d.special and d.dtype not in INTEGER
    return binary(d)


def _stackable(d):
    x = d.array()
    return call([x, d.values(x.shape)])


def _split(d):
    x = d.array(1)
    axis = d.axis(x)
    return call(x, d.choice(x.shape[axis] or 1, 2, 3, [1, 3], [2, 1, 9], [], 1), axis)


def _of_rank(d, least, most=4):
    """Draw an array of a rank that the function takes, and now and then of any."""
    return d.array(least, most) if d.integer(0, 7) else d.array()


def _split_along(axis, least):
    def draw(d):
        x = _of_rank(d, least)
        return call(x, d.choice(2, [1], [1, 3], (x.shape[axis] if x.ndim > axis else 1) or 1))

    return draw


def _norm(d):
    x = d.array(1, empty=False, special=False)
    axis = d.choice(None, d.axis(x), d.distinct_axes(x, 2))
    rank = x.ndim if axis is None else np.size(axis)
    orders = (None, 1, 2, np.inf, "fro") if rank == 2 or not d.integer(0, 5) else (None, 1, 2, np.inf)
    return call(x, d.choice(*orders) if rank <= 2 or not d.integer(0, 3) else None, axis, d.flag())


def _quantile(scale):
    def draw(d):
        x = d.floats_special(empty=False)
        levels = d.choice(0.3, 0.0, 1.0, 0.5, [0.25, 0.7], np.array([0.125, 0.75], "float32"), [[0.5], [0.125]])
        q = levels * scale if isinstance(levels, float | np.ndarray) else (np.array(levels) * scale).tolist()
        axis = d.choice(d.optional_axis(x), d.distinct_axes(x, 2) or None)
        if d.integer(0, 5) == 0:
            return call(x, q, axis, method="inverted_cdf", weights=d.indices(3, x.shape, negative=False) + 1.0)
        return call(x, q, axis, method=d.choice("linear", d.choice(*METHODS)), keepdims=d.flag())

    return draw


def _nan_quantile(function):
    """NumPy's NaN variants choose their dtype by the first slice, and misplace the axes of a 2-d q."""

    def oracle(x, q, axis, **options):
        plain = getattr(np, function.__name__.removeprefix("nan"))(x, q, axis, **options)
        flat = function(x.astype(float) if x.dtype.kind == "f" else x, np.ravel(q).tolist(), axis, **options)
        return flat.reshape(np.shape(plain)).astype(plain.dtype)

    return oracle


def _nanmedian(x, axis, keepdims):
    """NumPy's short cut for small arrays averages an infinity with itself twice over."""
    axes = tuple(range(x.ndim)) if axis is None else np.atleast_1d(axis).astype(int).tolist()
    want = np.mean(x, tuple(axes), keepdims=keepdims)
    rows = np.moveaxis(x, axes, range(-len(axes), 0)).reshape(np.size(want), -1 if np.size(want) else 0)
    return np.array([np.median(row[row == row]) for row in rows], want.dtype).reshape(np.shape(want))


def _pad(d):
    x = d.array(1)
    mode = d.choice("constant", "edge", "reflect", "symmetric", "wrap")
    widths = d.choice(2, (0, 7), [(d.integer(0, 7), d.integer(0, 2)) for _ in x.shape])
    return call(x, widths, mode, **({"constant_values": d.choice(1, (0, 1))} if mode == "constant" else {}))


def _einsum(d):
    lengths = {"i": 3, "j": 4, "k": 2, "l": 1, "z": 0}
    subscripts = d.choice(
        "ij,jk->ik", "ij,jk", "ii", "ii->i", "ji", "i,j", "...i,...i->...", "ij...,jk->ki...", "kij,kj,il->lk",
        "iij,jk,k->i", ",i", "ij->", "iz,zj", "Ai,Ai->A", "i,i,i,j",
    )  # fmt: skip
    terms = subscripts.partition("->")[0].split(",")
    return call(
        subscripts, *[d.plain([lengths.get(label, 2) for label in term.replace("...", "kl")]) for term in terms]
    )


def _average(d):
    x = d.floats_special(empty=False)
    axis = d.axes(x)
    shape = x.shape if axis is None or d.flag() else [x.shape[each] for each in np.atleast_1d(axis).astype(int)]
    weights = d.choice(None, (d.indices(3, shape, negative=False) + np.ones(shape)).astype(d.dtype))
    return call(x, axis, None if weights is None else np.asarray(weights), d.flag(), keepdims=d.flag())


def _cov(d):
    rowvar, counts = d.flag(), d.indices(3, 4, negative=False) + 1
    options = d.choice(
        {},
        {"bias": True},
        {"ddof": 2},
        {"fweights": counts},
        {"aweights": counts.astype("float32"), "fweights": counts},
    )
    return call(d.plain(shape := d.choice((4, 4), (4,))), d.choice(None, d.plain(shape)), rowvar, **options)


def _histogram(d):
    x = d.floats_special()
    bins = d.choice(4, 1, [-2.0, 0.0, 0.0, 1.5], np.array([0, 1, 3], d.dtype))
    return call(
        x, bins, d.choice(None, (-2, 2)), d.choice(None, True), d.choice(None, d.values(x.shape, "float32", False))
    )


def _interp(d):
    knots = np.array([-2, -0.5, 0, 1, 2.5], "float32")
    return call(
        d.values(d.shape(), "float32"),
        knots,
        d.floats_special(1, 1, empty=False)[:1].repeat(5) + d.plain((5,)),
        **d.choice({}, {"left": -7, "right": 9}, {"period": 3}),
    )


def _gradient(d):
    x = d.values(d.choice((5,), (3, 4), (4, 3, 3)), special=d.special and d.dtype not in INTEGER)
    axis = d.axis(x)
    points = np.cumsum(d.indices(3, x.shape[axis], negative=False) + 1).astype("float32")
    return d.choice(
        call(x),
        call(x, 0.5),
        call(x, 2.0, axis=axis, edge_order=2),
        call(x, points, axis=axis, edge_order=d.integer(1, 2)),
    )


def _insert(d):
    x = d.array(1, empty=False)
    axis = d.axis(x)
    return d.choice(
        call(x, 1, d.values(())),
        call(x, -1, d.values((3,))),
        call(x, [1, 0, 1], d.values((3,))),
        call(x, 0, d.values(()), axis),
        call(x, [0], x, axis),
        call(x, slice(0, 2), d.values(()), axis),
        call(x, 99, 1),
        call(x, np.array([1, -1]), 1, axis),
    )


def _delete(d):
    x = d.array(1, empty=False)
    axis = d.axis(x)
    obj = d.choice(
        0,
        -1,
        9,
        slice(1, None, 2),
        slice(None, None, -3),
        slice(0, 2),
        [0, 0, -1],
        np.array([-1, 0]),
        [],
        d.values((x.shape[axis],), "bool"),
    )
    return call(x, obj, axis)


def _unique(d):
    x = d.array()
    x = np.concatenate([x, x[::-1]]) if x.ndim else x
    axis = d.optional_axis(x)
    # NumPy's sort of rows is not consistent about NaN.
    x = x if axis is None or x.ndim == 1 else np.where(x == x, x, np.zeros_like(x))
    return call(x, d.flag(), d.flag(), d.flag(), axis, equal_nan=d.flag())


def _create_diagonal(x, offset):
    side = x.shape[-1] + abs(offset)
    matrices = [np.diag(x[place], offset) for place in np.ndindex(x.shape[:-1])]
    return np.array(matrices, x.dtype).reshape(*x.shape[:-1], side, side)


def _overlapping(d):
    """Draw two arrays that share an element, as random complex numbers would not."""
    x, y = d.array(), d.array()
    if x.size and y.size > 1:
        y.flat[-1] = x.flat[0]
    return x, y


def _partition(d):
    x = d.array(1, empty=False)
    axis = d.axis(x)
    return call(x, d.choice(0, -1, x.shape[axis] // 2, x.shape[axis] // 3, 9), axis)


def _partitioned(arguments, result):
    _, kth, axis, *_ = *arguments.args, -1
    result = result.astype("float32") if result.dtype.name in HALF else result
    return [
        np.sort(part, axis) for part in np.split(result, [kth % result.shape[axis], kth % result.shape[axis] + 1], axis)
    ]


def _argpartitioned(arguments, order):
    return _partitioned(arguments, np.take_along_axis(arguments.args[0], order, (*arguments.args, -1)[2]))


def _view(d):
    return call(
        d.plain(d.choice((2, 16), (16,))),
        d.choice("uint8", "int16", "uint32", "int64", "uint64")
        if d.dtype not in INTEGER
        else d.choice("int8", "uint16", "float32", "complex64", "float64"),
    )


def _bits(_, result):
    return np.frombuffer(result.tobytes(), "uint8")


def _bincount(x, weights, minlength):
    """With weights NumPy gives floats, except for empty input."""
    return np.bincount(x, weights, minlength).astype(int if weights is None else float)


def _dot(d):
    # NumPy lets a scalar 0 erase NaN here, and nowhere else.
    a = d.choice(d.values((4,)), d.values((3, 4)), d.values((2, 3, 4)), np.ones((), d.dtype))
    return call(a, d.values(d.choice((4,), (4, 4), (2, 4, 4), (5,))))


def _divide_no_nan(x1, x2):
    return np.where(x2 == 0, 0, x1 / x2)


_OWN = table(
    ("angle", NUMERIC, lambda d: call(d.floats_special(), d.flag())),
    ("cbrt deg2rad rad2deg fabs", ORDERED, _floats),
    ("exp2", ALL, lambda d: call(d.floats_special())),
    ("sinc", NUMERIC, _floats),
    ("i0", REAL, _floats),
    ("divide_no_nan", NUMERIC, binary, _divide_no_nan),
    ("float_power", REAL, _float_pair),
    ("fmod fmax fmin", ORDERED, binary),
    ("heaviside logaddexp2", REAL, _float_pair),
    ("gcd lcm", INTEGER, binary),
    ("ldexp", FLOAT, lambda d: call(x := d.array(), d.indices(12, x.shape))),
    (
        "nan_to_num",
        tuple(name for name in ALL if name not in HALF),
        lambda d: call(d.array(), **d.choice({}, {"nan": 3, "posinf": 4, "neginf": -5})),
    ),
    (
        "isclose allclose",
        ALL,
        lambda d: call(*d.pair(), rtol=d.choice(1e-5, 0.3), atol=d.choice(0, 0.5), equal_nan=d.flag()),
    ),
    ("array_equal", ALL, lambda d: call(x := d.array(), d.choice(x, d.array()), d.flag())),
    ("isneginf isposinf isreal", ALL, unary),
    (
        "select",
        ALL,
        lambda d: call(
            [d.values((3, 1), "bool"), d.values((4,), "bool")], [d.values((3, 4)), d.values(())], d.values((4,))
        ),
    ),
    ("copy ravel shape ndim size atleast_1d atleast_2d atleast_3d flipud flatnonzero argwhere", ALL, unary),
    ("fliplr", ALL, lambda d: call(_of_rank(d, 2))),
    ("array", ALL, lambda d: call(d.array(), ndmin=d.integer(0, 3))),
    ("swapaxes", ALL, lambda d: call(x := d.array(1), d.axis(x), d.axis(x))),
    ("rot90", ALL, lambda d: call(x := d.array(2), d.integer(-5, 5), d.distinct_axes(x, 2))),
    ("view", _NOT_HALF, _view, lambda x, dtype: x.view(dtype), _bits),
    ("append", ALL, lambda d: call(x := d.array(), d.values(x.shape), d.optional_axis(x))),
    ("hstack vstack dstack column_stack", ALL, _stackable),
    ("split array_split", ALL, _split),
    ("hsplit", ALL, _split_along(1, 1)),
    ("vsplit", ALL, _split_along(0, 2)),
    ("dsplit", ALL, _split_along(2, 3)),
    ("delete", ALL, _delete),
    ("insert", ALL, _insert),
    ("pad", ALL, _pad),
    ("identity", ("float32", "int8"), lambda d: call(d.integer(0, 3), d.dtype)),
    ("tri", ("float32", "bool"), lambda d: call(d.integer(0, 3), d.choice(None, 0, 4), d.integer(-2, 2), d.dtype)),
    ("diag", ALL, lambda d: call(_of_rank(d, 1, 2), d.integer(-2, 2))),
    ("create_diagonal", ALL, lambda d: call(d.array(1, 3), offset=d.integer(-2, 2)), _create_diagonal),
    (
        "atleast_nd",
        ALL,
        lambda d: call(d.array(), ndim=d.integer(0, 4)),
        lambda x, ndim: np.array(x, ndmin=ndim, copy=None),
    ),
    ("nunique", ALL, unary, lambda x: np.int64(np.unique(x, equal_nan=False).size)),
    ("diagflat", ALL, lambda d: call(d.array(0, 3), d.integer(-2, 2))),
    ("vander", (*INTEGER[:-1], "float64", "complex128"), lambda d: call(d.array(1, 1), d.choice(None, 0, 3), d.flag())),
    (
        "logspace",
        FULL[:2],
        lambda d: call(
            *d.choice((0, 2.5), (d.plain((3,)), d.plain(()))), d.choice(0, 1, 5), d.flag(), 2.0, d.dtype, -1
        ),
    ),
    (
        "geomspace",
        FULL[:2],
        lambda d: call(
            *d.choice((1, 300), (-1.0, -9.0), (0, 1), (abs(d.plain((3,))) + 1, 8)),
            d.choice(0, 1, 5),
            d.flag(),
            d.dtype,
            -1,
        ),
    ),
    ("bartlett blackman hamming hanning", ("float32",), lambda d: call(d.integer(-1, 8))),
    ("kaiser", ("float32",), lambda d: call(d.integer(0, 8), d.choice(5, np.array(12.0, "float32")))),
    ("diag_indices", ("int64",), lambda d: call(d.integer(0, 3), d.integer(1, 3))),
    ("tril_indices triu_indices", ("int64",), lambda d: call(d.integer(0, 4), d.integer(-2, 2), d.choice(None, 3))),
    (
        "unravel_index",
        INTEGER,
        lambda d: call(abs(d.array(empty=False, special=False)), d.choice((2, 2, 2), (7,), (2, 3))),
    ),
    (
        "ravel_multi_index",
        INTEGER,
        lambda d: call((d.plain((3, 4)), d.plain((4,))), (7, 3), d.choice("raise", "wrap", "clip", ("clip", "wrap"))),
    ),
    ("nansum nanprod", ALL, with_options),
    ("nanmax nanmin", ORDERED, with_options),
    ("nanargmax nanargmin", ORDERED, position),
    ("cumsum cumprod nancumsum nancumprod", ALL, lambda d: call(x := d.array(), d.optional_axis(x))),
    ("nanmean", ALL, lambda d: reduction(d, d.floats_special())),
    ("nanvar", ALL, lambda d: reduction(d, d.floats_special(1), ddof=d.choice(0, 1)), without_freedom_nan(np.nanvar)),
    ("nanstd", ALL, lambda d: reduction(d, d.floats_special(1), ddof=d.choice(0, 1)), without_freedom_nan(np.nanstd)),
    ("ptp", ORDERED, reduction),
    ("average", NUMERIC, _average),
    ("cov", NUMERIC, _cov),
    ("corrcoef", NUMERIC, lambda d: call(d.plain(d.choice((3, 4), (5,))), rowvar=d.flag())),
    ("median", ORDERED, lambda d: reduction(d, d.floats_special(empty=False))),
    ("nanmedian", ORDERED, lambda d: reduction(d, d.floats_special()), _nanmedian),
    ("quantile", REAL, _quantile(1)),
    ("percentile", REAL, _quantile(100)),
    ("nanquantile", REAL, _quantile(1), _nan_quantile(np.nanquantile)),
    ("nanpercentile", REAL, _quantile(100), _nan_quantile(np.nanpercentile)),
    ("partition", ORDERED, _partition, None, _partitioned),
    ("argpartition", ORDERED, _partition, None, _argpartitioned),
    ("lexsort", ORDERED, lambda d: call((x := d.array(1), d.values(x.shape, "bool"), d.values(x.shape)), d.axis(x))),
    (
        "bincount",
        BOOL + INTEGER[:-1],
        lambda d: call(
            x := abs(d.array(1, 1, special=False)), d.choice(None, d.values(x.shape, "float32")), d.choice(0, 9)
        ),
        _bincount,
    ),
    ("digitize", REAL, lambda d: call(d.array(), np.array([0, 1, 1, 4], d.dtype)[:: d.choice(1, -1)], d.flag())),
    ("histogram", REAL, _histogram),
    ("unique", ALL, _unique),
    ("union1d setdiff1d", ALL, lambda d: call(*_overlapping(d))),
    ("intersect1d", ALL, lambda d: call(*_overlapping(d), return_indices=d.flag())),
    ("dot inner", ALL, _dot),
    ("vdot", NUMERIC, lambda d: call(x := d.array(), d.values(x.shape))),
    ("outer kron", ALL, lambda d: call(d.array(0, 3), d.array(0, 2))),
    (
        "cross",
        NUMERIC,
        lambda d: call(d.values((d.choice(2, 3), 4)), d.values((4, d.choice(2, 3))), 0, -1, d.choice(0, -1)),
    ),
    ("diagonal trace", ALL, lambda d: call(x := d.array(2), d.integer(-2, 2), *d.distinct_axes(x, 2))),
    ("einsum", ALL, _einsum),
    ("slogdet", FULL, lambda d: call(d.matrices()), np.linalg.slogdet),
    ("linalg.norm", ("int32", *FULL), _norm),
    (
        "linalg.lstsq",
        FULL,
        lambda d: call(
            a := d.choice(
                d.plain((0, 0)),
                (d.plain((4, 3)) + 9 * np.eye(4, 3)).astype(d.dtype),
                np.ones((4, 2), d.dtype),
                d.plain((2, 4)),
            ),
            d.plain((len(a), *d.choice((), (2,)))),
            1e-4,
        ),
    ),
    ("polyval", NUMERIC, lambda d: call(d.array(1, 1), d.array(1))),
    (
        "trapezoid",
        NUMERIC[:4] + FLOAT + COMPLEX,
        lambda d: call(y := d.floats_special(1), d.choice(None, d.plain(y.shape), d.plain(y.shape[-1:])), 0.5),
    ),
    ("interp", NUMERIC, _interp),
    ("gradient", NUMERIC, _gradient),
    (
        "convolve correlate",
        ALL,
        lambda d: call(d.array(1, 1), d.values((d.choice(1, 2, 3, 8),)), d.choice("full", "same", "valid")),
    ),
)


def _scipys(name):
    """SciPy widens half precision, and integers by their width."""

    def oracle(*args, **options):
        arrays = [x for x in args if isinstance(x, np.ndarray)]
        dtype = np.result_type(*arrays, 1.0)
        wide = call(*args, **options).map(lambda x: x.astype(np.result_type(x, np.float64)))
        results = [np.asarray(x) for x in leaves(wide(getattr(scipy.special, name)))]
        return [x.astype(dtype if x.dtype.kind == "c" else np.finfo(dtype).dtype) for x in results]

    return oracle


def _logsumexp(d):
    x = d.floats_special(1, empty=False)
    weights = d.choice(None, d.plain(x.shape), abs(d.plain(x.shape[-1:])))
    if weights is not None:
        x = d.plain(x.shape)
    return call(x, d.choice(None, d.axis(x)), weights, d.flag(), weights is not None and weights.ndim == x.ndim)


def _probabilities(d):
    x = d.floats_special()
    return call(x if d.special else (1 / (1 + np.exp(-x.astype(float)))).astype(x.dtype))


def _shapes_and(count, last):
    """Draw positive parameters, and then an argument."""

    def draw(d):
        x = d.plain(d.shape())
        shapes = [np.asarray(abs(d.plain(d.choice((), x.shape))) + 1, d.dtype) for _ in range(count)]
        return call(*shapes, np.asarray(last(x.astype(float)), d.dtype))

    return draw


def _polygamma(d):
    return call(d.choice(0, 1, 2, 5), np.asarray(abs(d.plain(d.shape())) + 1, d.dtype))


def _softmax(d):
    x = d.floats_special(1, empty=False)
    return call(x, d.choice(None, d.axis(x)))


_SPECIAL = [
    Case(f"special.{name}", dtypes, draw, _scipys(name))
    for names, dtypes, draw in (
        ("erf erfc expit gammaln ndtr log_expit entr", ("int32", *FLOAT), _floats),
        ("log_ndtr digamma", ("int32", *FLOAT, *COMPLEX), _floats),
        ("psi gamma erfcx", ("int32", *FLOAT, *COMPLEX), lambda d: call(d.plain(d.shape()))),
        ("gammasgn i0e i1e", ("int32", *FLOAT), _floats),
        ("i1", FLOAT, _shapes_and(0, lambda x: 3 * x)),
        ("beta", FLOAT, _shapes_and(1, lambda x: abs(x) + 0.25)),
        ("gammainc gammaincc chdtr chdtrc", ("int32", *FLOAT), _shapes_and(1, lambda x: abs(x) + 1)),
        ("betainc betaincc", FLOAT, _shapes_and(2, lambda x: 0.45 + np.sin(x) / 3)),
        ("stdtr", FLOAT, _shapes_and(1, lambda x: x)),
        ("fdtr fdtrc", FLOAT, _shapes_and(2, lambda x: abs(x) + 0.25)),
        ("polygamma", FLOAT, _polygamma),
        ("multigammaln", FLOAT, lambda d: call(np.asarray(abs(d.plain(d.shape())) + 3, d.dtype), d.integer(1, 3))),
        ("logit ndtri erfinv", FLOAT, _probabilities),
        ("xlogy betaln rel_entr", ("int32", *FLOAT), _float_pair),
        ("xlog1py", ("int32", *FLOAT, *COMPLEX), _float_pair),
        ("logsumexp", ("int32", *FLOAT), _logsumexp),
        ("softmax log_softmax", ("int32", *FLOAT), _softmax),
    )
    for name in names.split()
]

_CASE_OF = {case.name: case for case in STANDARD + _OWN}
EXTRAS = _OWN + PARTS + ARRANGING + ANALYSIS + SCATTERING + SOLVERS + NETWORKS + _SPECIAL
EXTRAS += [dataclasses.replace(_CASE_OF[name], name=alias) for alias, name in ALIASES.items()]
