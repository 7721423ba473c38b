"""Cases for the solves, the functions of matrices and the distances. SciPy judges one matrix at a time."""

import numpy as np
import scipy.linalg
import scipy.spatial.distance

from tests.support.cases import call, table
from tests.support.standard_cases import FULL


def _over_stacks(solve):
    """Return an oracle of `solve(a, b, *others)`, where the others are vectors beside `a`."""

    def oracle(a, b, *others):
        if a.ndim < 2 or b.ndim < 1 or not a.shape[-2] == a.shape[-1] == b.shape[-2:][0]:
            raise ValueError("the shapes do not fit")
        if b.ndim == 1:
            return oracle(a, b[:, None], *others)[..., 0]
        stack = np.broadcast_shapes(a.shape[:-2], b.shape[:-2])
        x = np.zeros((*stack, *b.shape[-2:]), np.result_type(a, b, 1.0))
        cores = [(a, 2), (b, 2), *[(each, 1) for each in others]]
        for index in np.ndindex(stack) if x.size else ():
            x[index] = solve(*[np.broadcast_to(each, stack + each.shape[-core:])[index] for each, core in cores])
        return x

    return oracle


def solve_triangular(a, b, *options, **named):
    return _over_stacks(lambda a, b: scipy.linalg.solve_triangular(a, b, *options, **named))(a, b)


def cho_solve(c_and_lower, b):
    return _over_stacks(lambda c, b: scipy.linalg.cho_solve((c, c_and_lower[1]), b))(c_and_lower[0], b)


def lu_solve(lu_and_piv, b, trans=0):
    lu, piv = lu_and_piv
    return _over_stacks(lambda lu, b, piv: scipy.linalg.lu_solve((lu, piv.copy()), b, trans))(lu, b, piv)


def lu_factor(a):
    if a.ndim < 2:
        raise ValueError("it is no matrix")
    lu, piv = np.zeros(a.shape, np.result_type(a, 1.0)), np.zeros((*a.shape[:-2], min(a.shape[-2:])), "int32")
    for index in np.ndindex(a.shape[:-2]) if a.size else ():
        lu[index], piv[index] = scipy.linalg.lu_factor(a[index])
    return lu, piv


def _shuffled(d):
    """Draw matrices whose pivots are off the diagonal, and far from a tie."""
    x = d.matrices()
    return x[..., d.rng.permutation(x.shape[-1]), :]


def _sides(d, a):
    size = a.shape[-1]
    return d.plain(d.choice((size,), (size, 2), (*(a.shape[:-2] or (2,)), size, 1)))


def _triangular(d):
    return call(a := d.matrices(), _sides(d, a), d.choice(0, 1, "C"), d.flag(), d.flag())


def _of_each(function):
    def oracle(a, *options):
        found = np.zeros(a.shape, np.result_type(a, 1.0))
        for index in np.ndindex(a.shape[:-2]) if a.size else ():
            found[index] = function(a[index].astype(np.result_type(a, float)), *options)
        return found

    return oracle


def cdist(a, b, metric, **options):
    stack = np.broadcast_shapes(a.shape[:-2], b.shape[:-2])
    found = np.zeros((*stack, a.shape[-2], b.shape[-2]), np.result_type(a, b, 1.0))
    for index in np.ndindex(stack):
        rows = [np.broadcast_to(x, stack + x.shape[-2:])[index] for x in (a, b)]
        found[index] = scipy.spatial.distance.cdist(*rows, metric, **options)
    return found


def _points(d):
    metric = d.choice("euclidean", "euclidean", "sqeuclidean", "cityblock", "chebyshev", "cosine", "minkowski")
    points = d.plain(d.choice((3, 4), (2, 3, 4), (0, 4))), d.plain(d.choice((2, 4), (5, 4))) + 10
    return call(*points, metric, **({"p": 3} if metric == "minkowski" else {}))


SOLVERS = table(
    ("linalg.expm", FULL, lambda d: call((d.matrices() / 4).astype(d.dtype)), _of_each(scipy.linalg.expm)),
    ("linalg.sqrtm", FULL, lambda d: call(d.matrices()), _of_each(scipy.linalg.sqrtm)),
    ("linalg.logm", FULL, lambda d: call(d.matrices()), _of_each(scipy.linalg.logm)),
    ("cdist", ("int32", "float32", "float64"), _points, cdist),
    ("linalg.solve_triangular", FULL, _triangular, solve_triangular),
    ("linalg.cho_solve", FULL, lambda d: call((c := d.matrices(), d.flag()), _sides(d, c)), cho_solve),
    ("linalg.lu_factor", FULL, lambda d: call(_shuffled(d)), lu_factor),
    ("linalg.lu_solve", FULL, lambda d: call(lu_factor(a := _shuffled(d)), _sides(d, a), d.integer(0, 2)), lu_solve),
)
