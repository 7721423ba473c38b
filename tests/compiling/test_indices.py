"""Traced indices: out of range they leave a flag, read what `jnp.take` fills in, and write nothing."""

import importlib

import numpy as np
import pytest

import xp_keras
from tests.support import BACKENDS
from tests.support.compare import assert_same
from tests.support.releases import is_before
from xp_keras import get_namespace, grad, jit, scan, to_numpy, vmap
from xp_keras._core.context import collecting_checks

M = np.arange(1, 7, dtype="float32").reshape(2, 3)
V = np.float32([10, 20, 30, 40, 50])
NAN, LEAST = np.nan, np.iinfo("int64").min
#: The backends' own transformations. With open axes, TensorFlow knows no length.
NATIVE = [
    mode
    for mode in ("jax.jit", "jax.vmap", "torch.compile", "torch.vmap", "tensorflow.xla", "tensorflow.open")
    if mode.partition(".")[0] in BACKENDS
]


def natively(mode, function, *values):
    """Call a function of the array class, on traced arrays, where nothing can raise."""
    name, _, kind = mode.partition(".")
    library, xp = importlib.import_module(name), getattr(xp_keras, name)
    arrays = [xp_keras.unwrap(xp.asarray(np.asarray(x)[None] if kind == "vmap" else x)) for x in values]

    def run(*inputs):
        return [xp_keras.unwrap(x) for x in function(*map(xp_keras.wrap, inputs))]

    if kind == "vmap":
        return [to_numpy(x)[0] for x in library.vmap(run)(*arrays)]
    if name == "tensorflow":
        specs = [library.TensorSpec([None] * x.ndim if kind == "open" else x.shape, x.dtype) for x in arrays]
        compiled = library.function(run, specs, autograph=False, jit_compile=kind == "xla")
    else:
        compiled = library.jit(run) if name == "jax" else library.compile(run, fullgraph=True, backend="aot_eager")
    return [to_numpy(x) for x in compiled(*arrays)]


def assigned(x, key, value):
    x = get_namespace(x).asarray(x, copy=True)
    x[key] = value
    return x


def reads_and_writes(m, i, j):
    xp = get_namespace(m)
    values = xp.astype(j, m.dtype) * 100
    return [
        m[i, j],
        m[:, j],
        xp.take(m, j, axis=1),
        xp.take(m > 9, j, axis=1),
        xp.take_along_axis(m[:1], j[None], axis=1),
        xp.choose(j, [m[0, 0], m[0, 1], m[0, 2]]),
        xp.ravel_multi_index((i, j), (2, 3)),
        xp.unravel_index(j, (2, 2))[1],
        assigned(m, (i, j), values),
        assigned(m.T, j, 0),
        xp.at(m)[i, j].set(values),
        xp.at(m)[i[0], j[1]].set(99),
        xp.at(m)[i, j].add(values),
        xp.at(m.T)[j].multiply(2),
        xp.at(m)[:, j].max(4),
        xp.at(m)[:, j].min(0),
        xp.put(m[0], j, values, inplace=False),
        xp.put_along_axis(m, j[None], values[None], 1, inplace=False),
    ]


@pytest.mark.parametrize("mode", NATIVE)
@pytest.mark.deep("torch.compile")
@pytest.mark.deep("jax.vmap")
def test_where_nothing_can_raise_reads_are_filled_and_writes_dropped(mode):
    # Flattened first, (0, 4) would be the element (1, 1), and (1, -4) the element (0, 2).
    got = natively(mode, reads_and_writes, M, np.int64([0, 0, 1, 1]), np.int64([2, 4, 0, -4]))
    columns = [[3, NAN, 1, NAN], [6, NAN, 4, NAN]]
    want = [
        [3, NAN, 4, NAN],
        columns,
        columns,
        [[False, True, False, True]] * 2,
        columns[:1],
        columns[0],
        [2, LEAST, 3, LEAST],
        [0, LEAST, 0, LEAST],
        [[1, 2, 200], [0, 5, 6]],
        [[0, 0], [2, 5], [0, 0]],
        [[1, 2, 200], [0, 5, 6]],
        M,
        [[1, 2, 203], [4, 5, 6]],
        [[2, 8], [2, 5], [6, 12]],
        [[4, 2, 4], [4, 5, 6]],
        [[0, 2, 0], [0, 5, 0]],
        [0, 2, 200],
        [[0, 2, 200], [0, 5, 200]],
    ]
    for place, pair in enumerate(zip(got, want, strict=True)):
        np.testing.assert_array_equal(*pair, err_msg=f"result {place}")


@pytest.mark.parametrize("mode", NATIVE)
@pytest.mark.deep("torch")
def test_every_index_dtype_is_checked_by_its_true_value(mode):
    def function(x, *indices):
        xp = get_namespace(x)
        return [*[xp.take(x, i) for i in indices], *[xp.take(x, indices[-1], mode=each) for each in ("wrap", "clip")]]

    x = np.arange(200, dtype="float32")
    indices = np.int8([-128, 127]), np.uint8([199, 200]), np.int64([2**32 + 1, -(2**63)]), np.uint64([2**64 - 1, 3])
    want = [[72, 127], [199, NAN], [NAN, NAN], [NAN, 3], [(2**64 - 1) % 200, 3], [199, 3]]
    np.testing.assert_array_equal(natively(mode, function, x, *indices), want)


@pytest.mark.parametrize("mode", [mode for mode in NATIVE if mode != "tensorflow.open"])
@pytest.mark.deep("torch.compile")
def test_functions_with_positions_of_other_kinds_give_no_plausible_result(mode):
    def function(v, i):
        xp = get_namespace(v)
        return [
            xp.insert(v[:2], i, 7.0),
            xp.searchsorted(v[:2], v[:1], sorter=i),
            xp.linalg.lu_solve((xp.diag(v[:2]), i), v[:2]),
            xp.take(v[:0], i),
            xp.at(v[:0])[i].add(1),
        ]

    inserted, found, solved, of_none, none = natively(mode, function, V, np.int64([0, 5]))
    np.testing.assert_array_equal(inserted, [7, 10, 20, NAN])
    assert (found.tolist(), none.tolist()) == ([LEAST], [])
    assert np.isnan([*solved, *of_none]).all()


@pytest.mark.skipif("tensorflow" not in BACKENDS, reason="it alone leaves lengths unknown")
def test_an_integer_is_checked_against_an_unknown_length():
    got = natively("tensorflow.open", lambda m: [m[0, 4], m[:, -4], m[-1, 2], assigned(m, (0, 4), 99)], M)
    for pair in zip(got, [NAN, [NAN, NAN], 6, M], strict=True):
        np.testing.assert_array_equal(*pair)


@pytest.mark.parametrize("mode", ["jax.jit", "torch.vmap", "tensorflow.xla"])
def test_an_index_out_of_range_carries_no_gradient(mode):
    if mode not in NATIVE:
        pytest.skip("the backend is left out")

    def function(x, values, i):
        xp, weights = get_namespace(x), x * 1

        def total(x, values):
            read = xp.sum(xp.nan_to_num(xp.take(x, i)))
            return read + xp.sum((xp.at(x)[i].set(values) + xp.at(x)[i].add(values)) * weights)

        return grad(total, (0, 1))(x, values)

    for i, by_x, by_values in (([1, 7, 3, -9], [20, 21, 60, 41, 100], [40, 0, 80, 0]), ([7] * 4, 2 * V, [0] * 4)):
        got = natively(mode, function, V, V[:4], np.int64(i))
        assert [each.tolist() for each in got] == [list(by_x), by_values]


def flags_of(function):
    """Return a function of the same arrays that gives the flags of `function`, after one that is false."""

    def run(x, *rest):
        xp = get_namespace(x)
        with collecting_checks(xp) as flags:
            function(x, *rest)
        return [xp.any(x != x), *map(xp.asarray, flags)]

    return run


@pytest.mark.parametrize("mode", [mode for mode in NATIVE if mode in ("jax.jit", "tensorflow.open")])
def test_each_axis_leaves_its_flag(mode):
    function = flags_of(lambda m, i, j: m[i, j])
    for i, j, want in ((1, -3, [False, False]), (0, 4, [False, True]), (-3, 0, [True, False])):
        assert natively(mode, function, M, np.int32(i), np.int32(j))[1:] == want


@pytest.mark.parametrize("mode", [mode for mode in NATIVE if mode in ("jax.jit", "torch.vmap", "tensorflow.xla")])
def test_indices_that_are_sure_to_be_in_range_leave_no_flag(mode):
    def function(m, small, i, key):
        xp = get_namespace(m)
        xp.take(xp.zeros(256), small)
        xp.take(m, i, mode="wrap"), xp.take(m, i, mode="clip"), xp.put(m, i, 1, "clip", inplace=False)
        m[[0, -1], np.array([2, 0])], m[0, [[1], [2]]], xp.take(m, [5, -6]), xp.at(m)[[1]].add(1)
        xp.random.permutation(key, m), xp.random.choice(key, m), xp.interp(m, m[0], m[1], period=2.0)

    assert len(natively(mode, flags_of(function), M, np.uint8([255]), np.int32([9]), np.uint32([0, 1]))) == 1


def test_a_shift_may_be_traced_or_mapped(xp):
    def rolled(m, shift):
        xp = get_namespace(m, shift)
        return xp.roll(m, shift), xp.roll(m, (shift, 1), axis=(1, 0))

    shifts = np.int32([0, 1, -2, 7, 2**31 - 1])
    want = [np.stack(each) for each in zip(*[rolled(M, int(shift)) for shift in shifts], strict=True)]
    mapped = vmap(rolled, in_axes=(None, 0))
    for function in (mapped, jit(mapped)):
        for pair in zip(function(xp.asarray(M), xp.asarray(shifts)), want, strict=True):
            assert_same(*pair)


def windows(x, i):
    xp = get_namespace(x, i)
    return x[i : i + 2], x[2 * i : (i + 1) * 2], x[i + 3 : i : -2], assigned(xp.asarray(x), slice(i - 5, i - 3), 0)


@pytest.mark.parametrize("how", ["scan", "vmap"])
@pytest.mark.usefixtures("without_inductor")
def test_a_slice_between_related_bounds_has_a_known_length(wrapping_xp, how):
    def function(x, starts):
        if how == "vmap":
            return vmap(windows, in_axes=(None, 0))(x, starts)
        return scan(lambda carry, i: (carry, windows(x, i)), x, starts)[1]

    want = [np.stack(each) for each in zip(windows(V, 0), windows(V, 1), strict=True)]
    got = jit(function)(wrapping_xp.asarray(V), wrapping_xp.asarray(np.int32([0, 1])))
    for pair in zip(got, want, strict=True):
        assert_same(*pair)


@pytest.mark.skip_backend("numpy", reason="it has no compiler")
@pytest.mark.usefixtures("without_inductor")
def test_a_slice_between_counters_has_a_known_length(xp):
    if xp.__name__ == "xp_keras.jax" and is_before("jax", "0.7"):
        pytest.skip("its tracers do not know their steps")

    def function(x):
        return scan(lambda i, _: (i + 1, (*windows(x, i), x[3 - i : 5 - i])), 0, length=2)[1]

    for pair in zip(jit(function)(xp_keras.wrap(xp.asarray(V))), function(V), strict=True):
        assert_same(*pair)


@pytest.mark.skipif("jax" not in BACKENDS, reason="it is about JAX")
def test_jaxs_own_slice_names_the_way_out():
    with pytest.raises(xp_keras.TracingError, match=r"^jit\(\) on JAX: .*wrap\(x\)"):
        jit(lambda x: scan(lambda i, _: (i + 1, x[i : i + 2]), 0, length=2))(xp_keras.jax.asarray(V))


# Dynamo reads the bounds of any slice as Python's integers.
@pytest.mark.parametrize("mode", [mode for mode in NATIVE if mode not in ("tensorflow.open", "torch.compile")])
def test_a_window_that_is_cut_short_reaches_no_other_element(mode):
    def function(x, i):
        return x[i : i + 2], x[i - 5 : i - 3], assigned(x, slice(i, i + 2), 0), get_namespace(x).at(x)[i : i + 2].add(1)

    want = [[50, NAN], [NAN, NAN], [10, 20, 30, 40, 0], [10, 20, 30, 40, 51]]
    for pair in zip(natively(mode, function, V, np.int32(4)), want, strict=True):
        np.testing.assert_array_equal(*pair)


def test_a_slice_of_unknown_length_names_the_way_out(wrapping_xp):
    x, bounds = wrapping_xp.asarray(V), wrapping_xp.asarray(np.int32([1, 2]))
    with pytest.raises(xp_keras.TracingError, match=r"x\[start \+ xp\.arange"):
        vmap(lambda i: x[i : i * 2].sum())(bounds)
