"""`apply_where` and `lazy_apply`, and the keywords that come from array-api-extra."""

import contextlib

import array_api_extra
import dask.array
import numpy as np
import pytest

import xp_keras
from tests.support import BACKENDS
from tests.support.compare import assert_same, backend_of
from tests.support.exporting import each_exporter, exported

X = np.float32([[4, 0, -1], [1, 9, 0]])
ROOTS = np.float32([[2, -1, -2], [1, 3, -1]])
pytestmark = pytest.mark.usefixtures("without_inductor")


def roots(x):
    xp = xp_keras.get_namespace(x)
    return xp.apply_where(x > 0, x, xp.sqrt, lambda v: v - 1)


def test_each_function_sees_only_its_own_elements(wrapping_xp):
    xp, seen = wrapping_xp, []

    def scaled(v, *, by):
        seen.append((type(v), v.tolist(), by.tolist()))
        return v * by

    x = xp.asarray(X)
    result = xp.apply_where(x > 1, x, scaled, fill_value=x[0], kwargs={"by": xp.asarray(np.float32([[2], [3]]))})
    assert seen == [(type(x), [4, 9], [2, 3])]
    assert_same(result, np.float32([[8, 0, -1], [4, 27, -1]]))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("way", [lambda f: f, xp_keras.jit, xp_keras.vmap])
def test_apply_where_under_each_transformation(xp, way):
    assert_same(way(roots)(xp.asarray(X)), ROOTS)


@pytest.mark.parametrize("way", [lambda f: f, xp_keras.jit])
def test_the_other_elements_spoil_no_gradient(xp, way):
    def loss(x, weight):
        xp = xp_keras.get_namespace(x)
        return xp.sum(xp.apply_where(x > 0, x, lambda v: weight * xp.log(v), fill_value=0.0))

    by_x, by_weight = way(xp_keras.grad(loss, (0, 1)))(xp.asarray(X), xp.asarray(np.float32(2)))
    assert_same(by_x, np.float32([[0.5, 0, 0], [2, 2 / 9, 0]]))
    assert_same(by_weight, np.log(np.float32(36)))


@pytest.mark.parametrize("x", [np.float32(4), np.float32(-4), X[:0]], ids=["true", "false", "empty"])
def test_apply_where_without_axes_or_elements(xp, x):
    for f in (roots, xp_keras.jit(roots)):
        assert_same(f(xp.asarray(x)), np.where(x > 0, abs(x) ** 0.5, x - 1))


@each_exporter
def test_apply_where_exports(exporter):
    assert_same(exported(exporter, roots, X[:1], dynamic_batch=True)(X)[0], ROOTS)


def test_apply_where_takes_f2_or_a_fill_value(xp):
    x = xp.asarray(X)
    for options in ((), (abs,)):
        with pytest.raises(TypeError, match=r"apply_where\(\) on .*exactly one of f2 and fill_value"):
            xp.apply_where(x > 0, x, abs, *options, fill_value=0 if options else None)


@pytest.mark.skip_backend("jax", reason="array-api-extra asks JAX itself")
def test_array_api_extras_own_apply_where_works_under_vmap(xp):
    def theirs(x):
        return array_api_extra.apply_where(x > 0, x, lambda v: 2 * v, fill_value=7, xp=xp_keras.get_namespace(x))

    assert_same(xp_keras.vmap(theirs)(xp.asarray(X)), np.where(X > 0, 2 * X, 7))


def _sorted_and_counted(values, *, limit):
    assert type(values) is np.ndarray
    return np.sort(values), np.int32(sum(value > limit for value in values.ravel().tolist()))


def in_python(x):
    xp = xp_keras.get_namespace(x)
    types = {"shape": [tuple(x.shape), ()], "dtype": [x.dtype, xp.int32]}
    ordered, count = xp.lazy_apply(_sorted_and_counted, x * 2, as_numpy=True, limit=1, **types)
    return ordered + 1, count


def check_in_python(results):
    assert_same(results[0], np.sort(X * 2) + 1)
    assert_same(results[1], np.int32(3))


def test_lazy_apply_runs_in_plain_and_compiled_calls(xp):
    check_in_python(in_python(xp.asarray(X)))
    compiled, calls_back = xp_keras.jit(in_python), backend_of(xp) in ("numpy", "jax")
    with contextlib.nullcontext() if calls_back else pytest.warns(UserWarning, match="uncompiled, since .*lazy_apply"):
        compiled(xp.asarray(-X))
    check_in_python(compiled(xp.asarray(X)))


@pytest.mark.filterwarnings("ignore:jit")
def test_no_handler_keeps_jit_from_the_plain_call(xp):
    def careless(x):
        try:
            return in_python(x)
        except:  # noqa: E722
            return x, x

    check_in_python(xp_keras.jit(careless)(xp.asarray(X)))


def test_lazy_apply_under_vmap_is_right_or_refused(xp):
    if backend_of(xp) == "jax":
        assert_same(xp_keras.vmap(in_python)(xp.asarray(X))[1], np.int32([1, 2]))
    else:
        with pytest.raises(xp_keras.TracingError, match=r"lazy_apply\(\) on .*Call it outside"):
            xp_keras.vmap(in_python)(xp.asarray(X))


@each_exporter
def test_lazy_apply_does_not_export(exporter):
    with pytest.raises(xp_keras.TracingError, match="lazy_apply needs values"):
        getattr(xp_keras, exporter).export(in_python, X)


def test_lazy_apply_loses_no_gradient(xp):
    def total(x, as_numpy):
        xp = xp_keras.get_namespace(x)
        return xp.sum(xp.lazy_apply(lambda v: v * v, x, as_numpy=as_numpy))

    assert_same(xp_keras.grad(total)(xp.asarray(X), False), 2 * X)
    with pytest.raises(xp_keras.TracingError, match="would lose the gradient"):
        xp_keras.grad(total)(xp.asarray(X), True)


@pytest.mark.parametrize("backend", [name for name in ("torch", "tensorflow") if name in BACKENDS])
def test_lazy_apply_under_a_backends_own_compiler(backend):
    library = pytest.importorskip(backend)
    compiled = library.compile(in_python, backend="eager") if backend == "torch" else library.function(in_python)
    check_in_python(compiled(getattr(xp_keras, backend).asarray(X)))


def test_on_dask_both_wait_and_a_wrong_declaration_is_reported():
    x = dask.array.from_array(X, chunks=1)
    check_in_python([each.compute() for each in in_python(x)])
    assert_same(roots(x).compute(), ROOTS)
    late = xp_keras.get_namespace(x).lazy_apply(np.ravel, x)
    with pytest.raises(ValueError, match=r"returned float32 of shape \(6,\), and not float32 of shape \(2, 3\)"):
        late.compute()


def test_default_dtype(xp):
    made = {"real floating": 1.0, "complex floating": 1j, "integral": 1}
    assert [xp.default_dtype(kind) for kind in made] == [xp.asarray(value).dtype for value in made.values()]
    assert xp.default_dtype() == xp.asarray(1.0).dtype
    with pytest.raises(ValueError, match="kind must be one of"):
        xp.default_dtype("float")


def test_extras_keywords(xp):
    stack = np.random.default_rng(0).normal(size=(2, 5, 3)).astype("float32")
    want = np.stack([np.cov(each, rowvar=False, ddof=0) * 5 / 3.5 for each in stack])
    got = xp.cov(xp.asarray(stack), axis=-2, correction=1.5)
    assert_same(xp.astype(got, xp.float32), want, dtype="float32", scale=1)
    assert_same(xp.nan_to_num(xp.asarray(np.float32([np.nan])), fill_value=3), np.float32([3]))
    assert_same(xp.stack(xp.triu_indices(3, offset=1)), np.stack(np.triu_indices(3, 1)))
    with pytest.raises(TypeError, match="k and offset mean the same"):
        xp.tril_indices(3, 1, offset=1)


@pytest.mark.filterwarnings("ignore:jit:UserWarning", "ignore::RuntimeWarning")
def test_apply_where_keeps_the_gradient_of_a_closure_where_nothing_is_chosen(xp):
    def total(w, x):
        xp = xp_keras.get_namespace(x)
        return xp.sum(xp.apply_where(x > 5, x, lambda v: w * xp.log(v - 5), fill_value=0.0))

    w, rows = xp.asarray(np.float32(2)), xp.asarray(np.float32([[1, -2, 3], [7, 1, 1]]))
    assert xp_keras.jit(xp_keras.grad(total))(w, rows[0]) == 0
    assert xp_keras.grad(xp_keras.jit(total))(w, rows[0]) == 0
    assert_same(xp_keras.vmap(xp_keras.grad(total), (None, 0))(w, rows), np.float32([0, np.log(2)]))


@pytest.mark.skipif("jax" not in BACKENDS, reason="JAX is left out")
def test_lazy_apply_names_what_a_trace_cannot_do():
    jax, xp = pytest.importorskip("jax"), xp_keras.jax
    with pytest.raises(xp_keras.TracingError, match=r"has no gradient.*stop_gradient"):
        jax.jit(jax.grad(lambda x: xp.lazy_apply(xp.sin, x).sum()))(xp.ones(3))
    with pytest.raises(TypeError, match="Pass it by position"):
        jax.jit(lambda x: xp.lazy_apply(lambda v, by: v * by, x, by=x))(xp.ones(3))
    assert jax.jit(lambda x: xp.lazy_apply(lambda v: v[:2], x, shape=2))(xp.ones(3)).tolist() == [1, 1]
