"""xp_keras.jit, and generic code under each compiler."""

import collections
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

import numpy as np
import pytest

import xp_keras
from tests.support import assert_runs
from tests.support.cases import leaves
from tests.support.compare import assert_same, backend_of

Pair = collections.namedtuple("Pair", "low high")
HOLES = np.array([[1, np.nan, 3, -np.inf], [np.nan] * 4, [-0.0, 6, np.inf, -4]], "float32")


def test_trees_and_static_values(xp):
    def function(data, *, scale, mode):
        lib = xp_keras.get_namespace(data["x"])
        return {
            "range": Pair(lib.min(data["x"]), lib.max(data["rest"][0]) * scale),
            "mode": mode,
            "rows": [len(data["x"]), None],
        }

    x = xp.asarray([1.0, 2.0], dtype=xp.float32)
    result = xp_keras.jit(function)({"x": x, "rest": [x]}, scale=3, mode="text")
    assert (float(result["range"].low), float(result["range"].high), result["mode"], result["rows"]) == (
        1,
        6,
        "text",
        [2, None],
    )
    assert xp_keras.get_namespace(result["range"].low) is xp


def test_long_integer_exponents(xp):
    bases, exponents = np.array([0, 3, -1, 2], "int32"), np.array([64, 100, 65, 128], "int32")
    assert_same(xp_keras.jit(xp.pow)(xp.asarray(bases), xp.asarray(exponents)), bases**exponents)


def test_a_whole_quotient_is_whole(xp):
    def function(x):
        return xp.floor(xp.divide(x, 41)), xp.floor(xp.divide(x, xp.min(x)))

    x = xp.asarray(np.arange(1, 40, dtype="float32") * 41)
    for got in (*function(x), *xp_keras.jit(function)(x)):
        np.testing.assert_array_equal(xp_keras.to_numpy(got), np.arange(1, 40))


@pytest.mark.sampled("tensorflow", "torch", "mlx", one_in=3)
def test_a_value_on_a_computed_edge_falls_into_numpys_bin(xp):
    def function(x):
        lib = xp_keras.get_namespace(x)
        return lib.histogram(x)[0], lib.linspace(x[0] * 4, x[1] * 4, 11, dtype=lib.int32), lib.histogram2d(x, -x)[0]

    compiled = xp_keras.jit(function)
    for x in np.float32(np.random.default_rng(0).integers(-30, 30, (40, 40)) / 4):
        for got in (function(xp.asarray(x)), compiled(xp.asarray(x))):
            for ours, numpys in zip(got, function(x), strict=True):
                np.testing.assert_array_equal(xp_keras.to_numpy(ours), numpys)


def test_nan_behaves_as_it_does_eagerly(xp):
    def function(x):
        lib = xp_keras.get_namespace(x)
        reductions = [
            reduce(x, axis=1)
            for reduce in (lib.max, lib.min, lib.argmax, lib.nansum, lib.nanmax, lib.median, lib.sort, lib.argsort)
        ]
        return [
            *reductions,
            lib.maximum(x, 2.0),
            lib.minimum(2.0, x),
            lib.clip(x, 0.0, 2.0),
            lib.sign(x),
            lib.isnan(x * 2),
            lib.exp(x),
            lib.remainder(x, 2.0),
            lib.multiply(x, x > 2),
            x * lib.astype(x > 2, x.dtype),
        ]

    with np.errstate(all="ignore"):
        for got, want in zip(xp_keras.jit(function)(xp.asarray(HOLES)), function(HOLES), strict=True):
            assert_same(got, want)


@pytest.mark.parametrize("backend", ["jax", "tensorflow", "openvino"])
def test_it_traces_once_for_each_signature_and_keeps_few(backend):
    xp, traces = getattr(xp_keras, backend), Mock(return_value=None)
    compiled = xp_keras.jit(lambda x, factor: traces(factor) or xp.multiply(x, factor))
    for factor in (2, 2, 2.0, 0.0, -0.0, 2):
        compiled(xp.ones(2, dtype=xp.float32), factor)
    assert traces.call_count == 4
    with pytest.warns(UserWarning, match="0-d array"):  # noqa: PT031
        for factor in (*range(3, 40), 2):
            compiled(xp.ones(2, dtype=xp.float32), factor)
    assert traces.call_args.args == (2,)


@pytest.mark.deep
def test_torch_compiles_a_cold_get_namespace_once():
    assert_runs("""
        import numpy, torch, xp_keras
        graphs = []

        @torch.compile(fullgraph=True, backend=lambda graph, inputs: graphs.append(graph) or graph)
        def function(x):
            return xp_keras.get_namespace(x, 1.0).nansum(x)

        for other in (numpy.zeros(1), numpy.float32(1), torch.zeros(1)):
            assert function(torch.ones(3)) == 3
            xp_keras.get_namespace(other)
        assert len(graphs) == 1, len(graphs)
    """)


def test_branching_on_a_value_is_refused(xp):
    function = xp_keras.jit(lambda x: x if xp.sum(x) > 0 else -x)
    if backend_of(xp) == "numpy":
        assert function(xp.asarray([-1.0])).tolist() == [1]
    else:
        with pytest.raises(xp_keras.TracingError, match=r"xp\.where"):
            function(xp.ones(2, dtype=xp.float32))


def test_lists_of_counts_and_positions_are_static(xp):
    def function(x):
        lib = xp_keras.get_namespace(x)
        return lib.delete(lib.repeat(x, repeats=[3, 0, 2]), [-1, 0, 2])

    assert xp_keras.jit(function)(xp.asarray([1.0, 2.0, 3.0], dtype=xp.float32)).tolist() == [1, 3]


def test_bad_arguments_are_refused():
    with pytest.raises(ValueError, match="backend=None, 'openvino' or 'onnx'"):
        xp_keras.jit(abs, backend="cuda")
    with pytest.raises(TypeError, match="takes NumPy arrays"):
        xp_keras.jit(abs, backend="openvino")(xp_keras.torch.ones(1))


def test_openvino_takes_and_gives_numpy_and_never_overwrites_a_result():
    function = xp_keras.jit(lambda x: (x * 2, x, x * 2, xp_keras.get_namespace(x).ones(1)), backend="openvino")
    inputs = [np.full(3, value, "float32") for value in range(64)]
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(function, inputs))
    results[0][3][0] = 9
    for value, (x, result) in enumerate(zip(inputs, results, strict=True)):
        assert all(type(leaf) is np.ndarray and not np.shares_memory(leaf, x) for leaf in leaves(result))
        assert [leaf[0] for leaf in (x, *result[:3])] == [value, 2 * value, value, 2 * value]
    assert results[1][3].tolist() == [1]


def test_writes_trace_and_stay_inside(wrapping_xp):
    xp, outside = wrapping_xp, wrapping_xp.zeros(2)

    def function(x):
        result = xp.zeros((2, 2))
        row = result[0]
        row += x
        result[result > 1] = -1
        return result

    assert xp_keras.jit(function)(xp.asarray([1.0, 2.0])).tolist() == [[1, -1], [0, 0]]
    with pytest.raises(xp_keras.TracingError, match="made outside it"):
        xp_keras.jit(lambda x: outside.__setitem__(0, x))(xp.ones(()))


def test_results_that_the_compiler_folds_away_are_right_in_every_call():
    def function(x):
        xp = xp_keras.get_namespace(x)
        doubled = x * 2
        return x + 0, xp.reshape(x, (1, 3)), doubled, doubled, xp.where(xp.zeros(3, xp.bool), x, 7.0), xp.pow(x, 0.0)

    for part in [slice(None), *[slice(place, place + 1) for place in range(6)]]:
        compiled = xp_keras.jit(lambda x, part=part: function(x)[part], backend="openvino")
        inputs = [np.full(3, value, "float32") for value in (1, 2, 3)]
        results = [compiled(x) for x in inputs]
        for value, x, result in zip((1, 2, 3), inputs, results, strict=True):
            assert x.tolist() == [value] * 3
            assert [each.tolist() for each in result] == [each.tolist() for each in function(x)[part]]
