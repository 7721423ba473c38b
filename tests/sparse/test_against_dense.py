"""Every operation on sparse arrays gives the dense result, eagerly and compiled."""

import zlib

import numpy as np
import pytest

import xp_keras
from tests.sparse.support import FORMS, Coo, as_coo, draw, draw_values, is_sparse
from tests.support import DEPTH
from tests.support.cases import lookup
from tests.support.compare import assert_same, backend_of, host
from tests.support.sampling import sample
from xp_keras import _functions
from xp_keras._functions.sparse.elementwise import DENSE_BY_NATURE, KEEP_ZERO

pytestmark = pytest.mark.filterwarnings("ignore")

# Sparse operands are in capitals. Each name stands for its shape.
SHAPES = {
    **dict.fromkeys("AaBb", (3, 4)),
    **dict.fromkeys("Cc", (4, 3)),
    **dict.fromkeys("Vv", (4,)),
    **dict.fromkeys("Kk", (3, 1)),
    **dict.fromkeys("Tt", (2, 3, 4)),
    **dict.fromkeys("Uu", (2, 1, 4, 3)),
    **dict.fromkeys("Ee", (0, 4)),
    **dict.fromkeys("Ss", ()),
}
SPARSE_RESULT = [
    "astype(A, xp.int16)", "astype(A, xp.bool)", "asarray(A, xp.complex128, copy=True)", "copy(A)",
    "round(A, 1)", "digitize(A, [0.25, 0.75])", "digitize(A, [-0.25, -0.75])",
    "add(A, B)", "add(A, V)", "subtract(A, B)", "subtract(K, V)", "add(S, A)", "add(E, V)",
    "maximum(A, B)", "minimum(A, B)", "maximum(T, K)", "minimum(S, S)",
    "multiply(A, B)", "multiply(V, K)", "multiply(A, b)", "multiply(v, A)", "multiply(K, t)", "multiply(2.5, A)",
    "multiply(A, s)", "multiply(V, e)", "divide(A, xp.add(xp.square(b), 2))", "divide(A, 4)",
    "divide(V, xp.add(xp.square(k), 2))",
    "reshape(A, (2, -1))", "reshape(T, (4, 6))", "reshape(A, (1, 12, 1))", "reshape(E, (2, 0))", "reshape(S, (1, 1))",
    "transpose(A)", "matrix_transpose(T)", "permute_dims(T, (2, 0, 1))", "permute_dims(S, ())",
    "squeeze(K, 1)", "squeeze(U)", "expand_dims(A, 1)", "expand_dims(V, (0, -1))", "expand_dims(S, 0)",
    "concat([A, B, E])", "concat([A, K, B], axis=-1)", "concat([A, V], axis=None)", "concatenate([A])",
    "matmul(A, C)", "matmul(T, U)", "matmul(V, C)", "matmul(A, V)", "matmul(V, V)", "matmul(E, C)",
]  # fmt: skip
DENSE_RESULT = [
    "add(A, b)", "subtract(1, A)", "maximum(A, 0)", "minimum(v, A)", "divide(b, A)", "divide(A, B)", "pow(A, 2)",
    "clip(A, min=B)", "digitize(A, [-0.5, 0.5])",
    "matmul(A, c)", "matmul(a, C)", "matmul(A, v)", "matmul(v, C)", "matmul(V, c)", "matmul(a, V)", "matmul(V, v)",
    "matmul(T, c)", "matmul(T, u)", "matmul(t, U)", "matmul(E, c)", "matmul(a, xp.transpose(E))",
    "matmul(A, c, dtype=xp.complex128)",
    "sum(A)", "sum(A, 0)", "sum(T, (0, 2), keepdims=True)", "sum(T, 1, xp.complex128)", "sum(A, ())", "sum(E, 0)",
    "sum(S)", "sum(A, initial=1)", "mean(A)", "mean(A, 1)", "mean(T, -2, keepdims=True)", "mean(E, 0)",
]  # fmt: skip
_DTYPES = ("int8", "float64", "bool", "complex64", "float16", "uint8", "int64")
# They differ from the dense result where an unstored zero meets infinity or NaN.
_SKIP_UNSTORED = ("multiply", "divide", "matmul")


def operands(call, dtype, form, seed):
    rng = np.random.default_rng([zlib.crc32(call.encode()), seed])
    special = form == "sorted" and not call.startswith((*_SKIP_UNSTORED, "astype", "sum(T", "asarray"))
    names = sorted(set(compile(call, "", "eval").co_names) & set(SHAPES))
    return {
        name: draw(rng, SHAPES[name], dtype, form if place == 0 else FORMS[seed % 2], special)
        if name.isupper()
        else draw_values(rng, SHAPES[name], dtype)
        for place, name in enumerate(names)
    }


def check(xp, call, expects_sparse, dtype, form, seed=0, compiler=None):
    given = operands(call, dtype, form, seed)

    def function(*arrays):
        return eval(f"xp.{call}", dict(zip(given, arrays, strict=True)) | {"xp": xp})

    ours = [x.native(backend_of(xp)) if isinstance(x, Coo) else xp.asarray(x) for x in given.values()]
    try:
        want = function(*[xp.asarray(x.dense() if isinstance(x, Coo) else x) for x in given.values()])
    except TypeError:
        # Every call is valid in the dtype that it is tried in first.
        assert dtype in _DTYPES
        with pytest.raises(TypeError):
            function(*ours)
        return
    got = function(*ours) if compiler is None else compiler(function, ours)
    expects_sparse = expects_sparse and not (backend_of(xp) == "numpy" and not want.shape)
    assert is_sparse(got) == expects_sparse
    assert_same(as_coo(got).dense() if expects_sparse else got, host(want))
    assert_same(xp_keras.to_dense(got), host(want))


def check_examples(xp, call, expects_sparse):
    forms, dtypes = FORMS, _DTYPES
    if backend_of(xp) == "numpy":
        # SciPy has no float16, which is also the dtype of many functions of the short ones.
        dtypes = [name for name in dtypes if np.dtype(name).itemsize > 2 or call.partition("(")[0] not in KEEP_ZERO]
        dtypes = [name for name in dtypes if name != "float16"]
    if backend_of(xp) == "jax":
        # JAX compiles each step anew for each dtype and number of entries.
        forms = [form for form in FORMS if form == "messy" or form in sample(FORMS, len(FORMS), key=call)]
        dtypes = sample(_DTYPES, len(_DTYPES), key=call)
    for seed in range(DEPTH):
        for form in forms:
            check(xp, call, expects_sparse, "float32", form, seed + FORMS.index(form))
        for dtype in dtypes:
            check(xp, call, expects_sparse, dtype, "messy", seed)


@pytest.mark.sampled("jax", one_in=8)
@pytest.mark.parametrize("call", SPARSE_RESULT + [f"{name}(A)" for name in KEEP_ZERO])
def test_sparse_result(xp, call):
    check_examples(xp, call, expects_sparse=True)


@pytest.mark.parametrize("call", DENSE_RESULT)
def test_dense_result(xp, call):
    check_examples(xp, call, expects_sparse=False)


@pytest.mark.parametrize("name", DENSE_BY_NATURE)
def test_other_elementwise_functions_are_dense(xp, name):
    name = f"special.{name}" if name in _functions.SPECIAL else name
    required = lookup(xp, name).__signature__.parameters.values()
    arguments = "A, B" if sum(each.default is each.empty for each in required) == 2 else "A"
    dtype = "int32" if name.startswith(("bitwise", "gcd", "lcm", "ldexp")) else "float32"
    check(xp, f"{name}({arguments})", False, dtype, "sorted" if backend_of(xp) == "jax" else "messy")


def _compiled(function, arrays):
    if type(arrays[0]).__module__.startswith("jax"):
        return xp_keras.jit(function)(*arrays)
    import tensorflow as tf

    # Only the first operand's first length is unknown, unless that broadcasts.
    shapes = [[None, *x.shape[1:]] if x is arrays[0] and tuple(x.shape)[:1] == (3,) else x.shape for x in arrays]
    specs = [
        (tf.SparseTensorSpec if is_sparse(x) else tf.TensorSpec)(shape, x.dtype)
        for x, shape in zip(arrays, shapes, strict=True)
    ]
    natives = [xp_keras.unwrap(x) for x in arrays]
    return tf.function(function, input_signature=specs, autograph=False)(*natives)


@pytest.mark.skip_backend("numpy", "torch", "openvino", "mlx", reason="their compilers take no sparse arguments")
@pytest.mark.parametrize("call", [*SPARSE_RESULT, "sqrt(A)", *DENSE_RESULT])
def test_compiled_result(xp, call):
    if call in SPARSE_RESULT and call.startswith("matmul"):
        with pytest.raises(xp_keras.TracingError, match=r"matmul\(\).*two sparse arrays"):
            check(xp, call, True, "float32", "messy", compiler=_compiled)
    else:
        check(xp, call, call not in DENSE_RESULT, "float32", "messy", compiler=_compiled)


@pytest.mark.parametrize("form", FORMS)
def test_unstored_zeros_stay_zero(xp, form):
    rng = np.random.default_rng(1)
    a, b = draw(rng, (3, 4), form=form, special=True), draw(rng, (3, 4), form="sorted", special=True)
    x, other = a.native(backend_of(xp)), np.array([np.inf, np.nan, 0, -2], "float32")
    for name in ("multiply", "divide"):
        for operand in (other, np.inf, 0.0):
            got = getattr(xp, name)(x, xp.asarray(operand) if operand is other else operand)
            assert_same(as_coo(got).dense(), np.where(a.stored(), getattr(np, name)(a.dense(), operand), 0))
    product = xp.multiply(x, b.native(backend_of(xp)))
    assert_same(as_coo(product).dense(), np.where(a.stored() & b.stored(), a.dense() * b.dense(), 0))


@pytest.mark.parametrize("name", ["add", "subtract", "maximum", "minimum", "multiply"])
def test_special_values_that_meet(xp, name):
    pairs = np.array(np.meshgrid(*[[np.nan, np.inf, -np.inf, 0, 1]] * 2), "float32").reshape(2, -1)
    x1, x2 = (Coo(np.arange(25)[:, None], values, (25,), True).native(backend_of(xp)) for values in pairs)
    assert_same(as_coo(getattr(xp, name)(x1, x2)).dense(), getattr(np, name)(*pairs))


@pytest.mark.parametrize("shape", [(9,), (3, 4)])
@pytest.mark.parametrize("weights", [None, "dense", "sparse"])
@pytest.mark.parametrize("form", [*FORMS, "dense"])
def test_bincount(xp, shape, weights, form):
    rng, backend = np.random.default_rng(2), backend_of(xp)
    values, amounts = draw(rng, shape, "uint8", "messy" if form == "dense" else form), draw(rng, shape)
    x = xp.asarray(values.dense()) if form == "dense" else values.native(backend)
    given = {None: None, "dense": xp.asarray(amounts.dense()), "sparse": amounts.native(backend)}[weights]
    want = host(xp.bincount(xp.asarray(values.dense()), weights and xp.asarray(amounts.dense()), 3))
    assert_same(xp.bincount(x, given, 3), want)
    assert_same(as_coo(xp.bincount(x, given, 3, sparse=True)).dense(), want)
