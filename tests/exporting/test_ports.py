"""The names of a model's ports, its dynamic axes, and its file."""

import collections
import itertools
import sys

import numpy as np
import pytest

import xp_keras
from tests.support import BACKENDS, EXPORTERS, assert_runs
from tests.support.compare import assert_same
from tests.support.exporting import SUFFIXES, each_exporter, exported, loaded

X = np.arange(6, dtype="float32").reshape(2, 3)
Pair = collections.namedtuple("Pair", "low high")


def export(exporter, *arguments, **options):
    return getattr(xp_keras, exporter).export(*arguments, **options)


def names_of(exporter, model):
    """Return the names of the inputs and of the outputs, without OpenVINO's second ones."""
    if exporter == "onnx":
        return [[port.name for port in ports] for ports in (model.graph.input, model.graph.output)]
    return [
        [min(port.names, key=lambda name: name == f"{kind}_{place}") for place, port in enumerate(ports)]
        for kind, ports in (("input", model.inputs), ("output", model.outputs))
    ]


@each_exporter
@pytest.mark.parametrize(
    ("function", "examples", "inputs", "outputs"),
    [
        (lambda rows, k, y: {"sum": rows + y, "n": k, "half": y / k}, (X, 2, X), ["rows", "y"], ["sum", "half"]),
        (lambda *xs: (xs[0] + 1, xs[1] + 1), (X, X), ["input_0", "input_1"], ["output_0", "output_1"]),
        (lambda w: Pair(-w["a"], w["b"][0] * 2), ({"a": X, "b": [X]},), ["w.a", "w.b.0"], ["low", "high"]),
        (lambda x: {"x": x, "same": x, "fixed": X}, (X,), ["x"], ["x_out", "same", "fixed"]),
        (lambda input_1, x: {"a": [x, input_1 - x]}, (X, X), ["input_1", "x"], ["a.0", "a.1"]),
    ],
)
def test_ports_are_named_after_parameters_and_keys(exporter, function, examples, inputs, outputs):
    assert names_of(exporter, export(exporter, function, *examples)) == [inputs, outputs]


@pytest.mark.skipif("openvino" not in EXPORTERS, reason="it is about OpenVINO")
def test_each_port_of_a_saved_openvino_model_has_one_name(tmp_path):
    import openvino as ov

    export("openvino", lambda a, b: {"d": a - b, "b2": b}, X, X, path=tmp_path / "m.xml")
    compiled = ov.Core().compile_model(tmp_path / "m.xml", "CPU")
    assert [port.names for port in (*compiled.inputs, *compiled.outputs)] == [{"a"}, {"b"}, {"d"}, {"b2"}]
    results = compiled({"b": X, "a": 3 * X})
    assert [results[name].tolist() for name in ("d", "b2")] == [(2 * X).tolist(), X.tolist()]


def distances(x, y):
    xp = xp_keras.get_namespace(x)
    return xp.mean(xp.square(x[:, None, :] - y), axis=-1) / xp.astype(xp.shape(y)[0], x.dtype)


@each_exporter
@pytest.mark.parametrize("axes", [{"x": {0: "m", -1: "k"}, 1: {0: "n", 1: "k"}}, {0: {1: "k"}, "y": {0: "n", 1: "k"}}])
def test_any_axis_can_be_dynamic(exporter, axes):
    model = exported(exporter, distances, X, X, dynamic_axes=axes)
    x, y = (np.random.default_rng(0).normal(size=(rows, 7)).astype("float32") for rows in (2, 5))
    assert_same(model(x, y)[0], distances(x, y).astype("float32"))


@each_exporter
def test_a_far_diagonal_does_not_wrap_along_dynamic_axes(exporter):
    def triangles(x):
        xp = xp_keras.get_namespace(x)
        return xp.tril(x, k=2**31 - 1), xp.triu(x, k=2**31 - 1)

    x = np.ones((5, 4), "float32")
    lower, upper = exported(exporter, triangles, X, dynamic_axes={"x": {0: "m", 1: "n"}})(x)
    assert_same(lower, x)
    assert_same(upper, 0 * x)


@each_exporter
def test_batches_that_were_equal_by_chance_may_differ(exporter):
    model = exported(exporter, distances, X, X, dynamic_batch=True)
    assert_same(model(X[:1], np.tile(X, (2, 1)))[0], distances(X[:1], np.tile(X, (2, 1))).astype("float32"))


@pytest.mark.skipif("onnx" not in EXPORTERS, reason="it is about ONNX")
def test_outputs_bear_the_labels_of_their_axes():
    def function(x):
        xp = xp_keras.get_namespace(x)
        heads = xp.reshape(x, (xp.shape(x)[0], xp.shape(x)[1], 2, -1))
        return xp.swapaxes(heads, 1, 2), xp.reshape(heads, (-1, xp.shape(x)[1], 6)), x[1:]

    model = export("onnx", function, np.ones((2, 3, 6)), dynamic_axes={"x": {0: "batch", 1: "tokens"}})
    shapes = [
        [axis.dim_param or axis.dim_value for axis in port.type.tensor_type.shape.dim] for port in model.graph.output
    ]
    assert shapes == [["batch", 2, "tokens", 3], ["batch", "tokens", 6], [0, "tokens", 6]]


@each_exporter
@pytest.mark.parametrize(
    ("axes", "kind", "words"),
    [
        (
            {"x": {0: "n", 1: "n"}},
            ValueError,
            "label 'n' must be equally long, but axis 0 of x has 2 and axis 1 of x has 3",
        ),
        ({"x": {0: "n"}, 0: {-2: "m"}}, ValueError, "axis 0 of x both 'n' and 'm'"),
        ({"z": {0: "n"}}, ValueError, "'z', which is no array argument. Choose among x, y"),
        ({"x": {2: "n"}}, ValueError, "axis 2 of x, which has 2 axes"),
        ({"x": [0]}, TypeError, "as in"),
        (["x"], TypeError, "as in"),
    ],
)
def test_labels_that_contradict_the_examples_are_refused(exporter, axes, kind, words):
    with pytest.raises(kind, match=rf"^export\(\).*{words}"):
        export(exporter, distances, X, X, dynamic_axes=axes)


@each_exporter
@pytest.mark.parametrize("function", [lambda x: x / len(x.T), lambda x: x[:, : len(x.T[1:])]])
def test_a_graph_that_depends_on_len_is_refused(exporter, function):
    with pytest.raises(xp_keras.TracingError, match=r"cannot be compiled.*x\.shape"):
        export(exporter, function, X, dynamic_axes={"x": {1: "n"}})


@each_exporter
def test_a_length_that_depends_on_values_is_not_taken_from_the_example(exporter):
    with pytest.raises(xp_keras.TracingError, match="need a plain integer"):
        export(exporter, lambda x, n: x * len(x[:n]), X, np.int32(1))


@each_exporter
@pytest.mark.parametrize(
    ("function", "words"),
    [
        (lambda x: x if x[0, 0] > 0 else -x, r"cannot be compiled.*xp\.where"),
        (
            lambda x: X[xp_keras.get_namespace(x).argmax(x, axis=0)],
            r"cannot be compiled.*index a NumPy array.*xp\.take",
        ),
        (lambda x: X[xp_keras.get_namespace(x).argmax(x[0])], r"cannot be compiled.*index a NumPy array.*xp\.take"),
        (lambda x: xp_keras.get_namespace(x).linalg.eigvals(x @ x.T), "cannot be compiled.*outside the function"),
    ],
)
def test_an_error_in_a_trace_says_what_to_do(exporter, function, words):
    with pytest.raises(xp_keras.UnsupportedError, match=words):
        export(exporter, function, X)


@each_exporter
def test_an_array_of_an_earlier_trace_is_refused(exporter):
    kept = []
    export(exporter, lambda x: kept.append(x) or x, X)
    with pytest.raises(xp_keras.TracingError, match="another trace"):
        export(exporter, lambda x: x + kept[0], X)


@each_exporter
def test_a_file_is_replaced_whole_or_not_at_all(exporter, tmp_path):
    pytest.importorskip("resource")
    path = tmp_path / "new" / f"m{SUFFIXES[exporter]}"
    export(exporter, lambda x: x + 1, X, path=path)
    assert_runs(f"""
        import resource, numpy as np, pytest, xp_keras.{exporter} as exporter, xp_keras
        resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))
        weights = np.arange(100_000, dtype="float32")
        with pytest.raises((OSError, RuntimeError)):
            exporter.export(lambda x: x + xp_keras.get_namespace(x).asarray(weights), weights, path={str(path)!r})
    """)
    assert {each.stem for each in path.parent.iterdir()} == {"m"}
    assert_same(loaded(exporter, path)(X)[0], X + 1)
    with pytest.raises(ValueError, match=f"must end in {SUFFIXES[exporter]}"):
        export(exporter, lambda x: x, X, path=tmp_path / "m.txt")


@pytest.mark.skipif("onnx" not in EXPORTERS or sys.platform == "win32", reason="it is about ONNX")
def test_onnx_needs_no_other_backend_and_keeps_64_bits():
    assert_runs("""
        import sys
        sys.modules.update(dict.fromkeys(["openvino", "jax", "torch", "tensorflow"]))
        import numpy as np, onnxruntime, xp_keras

        def f(x, n):
            return x / 3 + xp_keras.get_namespace(x).ones(1), n * n

        x, n = np.array([1e-300, 1e300]), np.array([2**31 + 1])
        model = xp_keras.onnx.export(f, x, n).SerializeToString()
        for got, want in zip(onnxruntime.InferenceSession(model).run(None, {"x": x, "n": n}), f(x, n), strict=True):
            np.testing.assert_array_equal(got, want, strict=True)
    """)


@each_exporter
def test_an_input_that_is_returned_stays_right_over_many_calls(exporter):
    model = exported(exporter, lambda x, none: (x * 2, x, x[:], none), X, X[:0], dynamic_batch=True)
    for rows in (2, 2, 2, 2, 1, 0, 1):
        assert [x.tolist() for x in model(X[:rows] + 7, X[:0])] == [
            (X[:rows] * 2 + 14).tolist(),
            *[(X[:rows] + 7).tolist()] * 2,
            [],
        ]


@each_exporter
@pytest.mark.parametrize("name", ["array_equal", "array_equiv"])
def test_shapes_are_compared_when_the_model_runs(exporter, name):
    def compare(a, b):
        xp = xp_keras.get_namespace(a)
        return getattr(xp, name)(a, b), getattr(xp, name)(a, xp.ones(X.shape, dtype=a.dtype))

    model = exported(exporter, compare, X, np.vstack([X, X]), dynamic_axes={0: {0: "m"}, 1: {0: "n"}})
    for m, n in itertools.product(range(4), repeat=2):
        a, b = np.ones((m, 3), "float32"), np.ones((n, 3), "float32")
        assert tuple(map(bool, model(a, b))) == compare(a, b), (m, n)


@pytest.mark.skipif("torch" not in BACKENDS, reason="it is about torch's parameters")
@each_exporter
def test_parameters_serve_as_examples_and_as_weights(exporter):
    weight, x = xp_keras.torch.eye(2).requires_grad_(), np.float32([1, 2])
    model = exported(exporter, lambda x, w: x @ w + x @ xp_keras.get_namespace(x).asarray(weight), x, weight)
    assert model(x, np.eye(2, dtype="float32"))[0].tolist() == [2, 4]
