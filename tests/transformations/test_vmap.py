"""`vmap`'s axes, containers and errors."""

from unittest.mock import Mock

import numpy as np
import pytest

import xp_keras
from tests.support.compare import assert_same, backend_of, host
from tests.support.exporting import each_exporter, exported
from xp_keras import cond, get_namespace, grad, vmap, while_loop

X = np.arange(24, dtype="float32").reshape(2, 3, 4) / 7


def test_axes_are_nested_as_the_arguments_and_the_results(xp, run):
    def f(pair, shared, *, scale):
        return {"sum": pair["a"] + pair["b"] * scale, "same": shared * 2, "one": 1.0, "name": "kept"}

    mapped = vmap(f, ({"b": None, "a": -1}, None), {"sum": 1, "same": None, "one": 0, "name": None})
    a, b, scale = X, X[..., 0], X[0, 0]
    got = run(lambda a, b, scale: mapped({"a": a, "b": b}, b, scale=scale), *map(xp.asarray, (a, b, scale)))
    assert_same(got["sum"], np.moveaxis(a + b[..., None] * scale, -1, 1))
    assert_same(got["same"], b * 2)
    assert xp_keras.to_numpy(got["one"]).tolist() == [1] * 4
    assert got["name"] == "kept"


def test_maps_nest(xp, run):
    distances = vmap(vmap(lambda a, b: xp.sum(xp.abs(a - b)), (None, 0)), (0, None))
    assert_same(run(distances, xp.asarray(X[0]), xp.asarray(X[1, :2])), abs(X[0, :, None] - X[1, :2]).sum(-1))


def test_a_shared_table_takes_a_mapped_index(xp, run):
    rows = np.int32([2, 0, -1, 1])
    assert_same(run(vmap(lambda table, row: table[row], (None, 0)), xp.asarray(X[0]), xp.asarray(rows)), X[0, rows])


def test_a_new_array_takes_a_mapped_value(xp):
    if backend_of(xp) == "jax":
        pytest.skip("its arrays take no writes")

    def f(row):
        padded = get_namespace(row).zeros(6, dtype=row.dtype)
        padded[1:-1] = row
        return padded

    assert_same(vmap(f)(xp.asarray(X[0])), np.pad(X[0], ((0, 0), (1, 1))))


def test_keys_can_be_mapped(xp, run):
    keys = xp.random.split(xp.random.key(3), 3)

    def draw(key):
        return xp.random.normal(key, (2,))

    assert_same(run(vmap(draw), keys), np.stack([xp_keras.to_numpy(draw(keys[row])) for row in range(3)]))


def test_a_condition_guards_its_branch_in_each_row(xp):
    def first_above(row):
        return while_loop(
            lambda i: cond(i < 4, lambda: get_namespace(row).take(row, i) < 1.2, lambda: False), lambda i: i + 1, 0
        )

    assert xp_keras.to_numpy(vmap(first_above)(xp.asarray(X[0]))).tolist() == [4, 4, 1]
    rooted = vmap(lambda a: cond(a[0, 0] > 0, xp.linalg.cholesky, lambda a: a, a))
    assert_same(rooted(xp.asarray(np.float32([[[4]], [[-1]]]))), np.float32([[[2]], [[-1]]]))


def test_at_works_within_a_mapped_branch(wrapping_xp):
    def f(row):
        changed = wrapping_xp.at(row)[0].add(1.0)
        return cond(changed[0] > 1.5, lambda: changed, lambda: row)

    assert_same(vmap(f)(wrapping_xp.asarray(X[0])), X[0] + np.float32([[0], [1], [1]]) * np.float32([1, 0, 0, 0]))


def test_no_rows(xp):
    assert_same(vmap(lambda row: xp.sum(row * row, axis=0))(xp.asarray(X[:0])), X[:0, 0])
    assert_same(vmap(lambda row: xp.divide(xp.sum(row), 8))(xp.asarray(X[:0])), X[:0, 0, 0])


def test_a_result_is_no_view_of_the_argument(xp):
    x = xp_keras.wrap(xp.asarray(X.copy()))
    vmap(lambda row: row, 1, 1)(x)[...] = 0
    assert_same(x, X)


@each_exporter
def test_a_dynamic_batch_can_be_mapped(exporter):
    def loss(w, row):
        xp = get_namespace(w, row)
        return xp.sum(xp.sort(row @ w) ** 2) + row[xp.argmax(row[:, 0]), 1] * w[0]

    by_row = vmap(grad(loss), (None, 0))
    model = exported(exporter, by_row, X[0, 0], X, dynamic_axes={1: {0: "batch"}})
    rows = np.concatenate([X, -X, X[:1]])
    assert_same(model(X[0, 0], rows)[0], np.stack([grad(loss)(X[0, 0], row) for row in rows]), scale=1)


@pytest.mark.parametrize(
    ("options", "kind", "message"),
    [
        ({"in_axes": (0, 1)}, ValueError, r"equally long, but args\[0\] has 2 and args\[1\] has 3"),
        ({"in_axes": (0,)}, ValueError, "in_axes is a tuple of 1 where args is a tuple of 2"),
        ({"in_axes": (0, "rows")}, ValueError, r"in_axes\[1\] is a str"),
        ({"in_axes": None}, ValueError, "nothing to map over"),
        ({"in_axes": 3}, np.exceptions.AxisError, r"args\[0\] has no axis 3"),
        ({"out_axes": 3}, np.exceptions.AxisError, "has no axis 3"),
        ({"out_axes": (0, 0)}, ValueError, "out_axes is a tuple of 2 where the result is an array"),
        ({"out_axes": None}, ValueError, "differs between rows"),
    ],
)
def test_bad_input_gets_the_same_error_everywhere(xp, run, options, kind, message):
    with pytest.raises(kind, match=rf"(?i)^vmap\(\) on {backend_of(xp)}: .*{message}"):
        run(vmap(xp.add, **options), xp.asarray(X), xp.asarray(X))


@pytest.mark.parametrize("f", [lambda x: x if x[0] > 0 else -x, lambda x: x[x > 0], lambda x: x[: x.argmax()]])
def test_what_differs_in_shape_between_rows_is_refused(f):
    with pytest.raises(xp_keras.TracingError):
        vmap(f)(X[0])


def test_a_row_that_outlives_its_map_is_refused():
    kept = Mock()
    vmap(lambda x: kept(x) and x)(X)
    with pytest.raises(xp_keras.TracingError, match=r"vmap .* has ended"):
        kept.call_args.args[0] + 1


def test_one_key_for_each_row(xp, run):
    key, rows = xp.random.key(1), xp.arange(3, dtype=xp.int32)
    keys = run(lambda key, rows: vmap(lambda i: xp.random.fold_in(key, i))(rows), key, rows)
    assert_same(keys, np.stack([host(xp.random.fold_in(key, i)) for i in range(3)]))


@pytest.mark.inductor
def test_rows_that_add_to_one_shared_array_stay_apart(xp, run):
    def f(rows, ids):
        sums = vmap(lambda row: xp.segment_sum(row, ids, 2))(rows)
        slopes = vmap(grad(lambda row: xp.sum(xp.take(row, ids) ** 2)))(rows)
        return sums, slopes, xp.at(xp.broadcast_to(xp.zeros_like(rows[:, :1]), (2, 2)))[ids].add(rows.T)

    got = run(f, xp.asarray([[1, 2, 3], [10, 20, 30]], dtype=xp.float32), xp.asarray([0, 1, 1], dtype=xp.int32))
    assert [host(x).tolist() for x in got] == [[[1, 5], [10, 50]], [[2, 8, 0], [20, 80, 0]], [[1, 10], [5, 50]]]


@pytest.mark.inductor
def test_a_row_may_be_written_to_a_new_array(xp, run):
    if backend_of(xp) == "jax":
        pytest.skip("its arrays take no writes")

    def shifted(row):
        lib = get_namespace(row)
        result = lib.zeros_like(row)
        result[1:] = row[:-1]
        return result

    assert_same(run(vmap(shifted), xp.asarray(X[0])), np.pad(X[0, :, :-1], ((0, 0), (1, 0))))


@pytest.mark.inductor
def test_a_gradient_is_read_only_after_it_was_scattered(xp, run):
    def loss(values):
        points = xp.asarray([0.5, 1.5], dtype=xp.float32), xp.asarray([0, 1, 2], dtype=xp.float32)
        return xp.sum(xp.interp(*points, values) ** 2)

    def f(rows):
        # With a branch, torch runs our own `grad`, whose steps Inductor would put in the wrong order.
        return vmap(grad(loss))(rows), vmap(lambda row: cond(row[0] > 5, lambda: row, lambda: -row))(rows)

    got = run(f, xp.asarray([[1, 2, 3], [10, 20, 30]], dtype=xp.float32))[0]
    assert host(got).tolist() == [[1.5, 4, 2.5], [15, 40, 25]]


@pytest.mark.parametrize("shapes", [((2, 2, 2), (2,)), ((2, 2, 2), (2, 2)), ((1, 2, 2), (2, 2)), ((2, 2), (2, 2))])
def test_a_solve_does_not_take_the_rows_for_its_own_axes(xp, shapes):
    rng = np.random.default_rng(0)
    a, b = (rng.normal(size=(2, *shape)) for shape in shapes)
    want = np.stack([np.linalg.solve(a[row], b[row]) for row in range(2)])
    np.testing.assert_allclose(host(vmap(xp.linalg.solve)(xp.asarray(a), xp.asarray(b))), want, rtol=1e-9)


def test_a_position_among_all_elements_keeps_every_axis(xp):
    got = vmap(lambda x: xp.argmax(x, keepdims=True))(xp.asarray([[[1.0, 3.0]], [[4.0, 2.0]]]))
    assert host(got).tolist() == [[[1]], [[0]]]
