"""The `xp` fixture comes from xp_keras' pytest plugin."""

import functools

import numpy as np
import onnxruntime
import openvino as ov
import pytest
import scipy.linalg
import scipy.optimize
import scipy.stats
import torch
from sklearn import cluster, datasets, gaussian_process, impute, linear_model, model_selection, neighbors

import xp_keras
from xp_keras.testing import assert_close, assert_equal

from . import (
    LSTM,
    GaussianProcess,
    Imputer,
    KalmanFilter,
    KMeans,
    MLPClassifier,
    NearestNeighbours,
    Ridge,
    hamiltonian_monte_carlo,
    poisson_regression,
    sinkhorn,
    training_step,
)
from .cluster import k_means
from .neural import initial_layers

slow_to_compile = pytest.mark.skip_backend(
    "numpy", "torch", reason="NumPy has no compiler, and torch's is slow to start"
)


@pytest.mark.filterwarnings("ignore:All-NaN slice")
@pytest.mark.parametrize("strategy", ["mean", "median"])
def test_imputer_agrees_with_scikit_learn(xp, strategy):
    data = np.array([[1, np.nan, np.nan], [np.nan, 2, np.nan], [4, 3, np.nan], [10, 7, np.nan]], "float32")
    want = impute.SimpleImputer(strategy=strategy, keep_empty_features=True).fit_transform(data)
    x = xp.asarray(data)
    assert_close(Imputer(strategy).fit(x).transform(x), xp.asarray(want))


def test_kmeans_finds_scikit_learns_clusters(xp):
    data = datasets.make_blobs(60, centers=[[0, 0], [9, 1], [3, 9]], random_state=0)[0].astype("float32")
    want = cluster.KMeans(3, n_init=5, random_state=0).fit(data)
    fitted = KMeans(3).fit(xp.asarray(data))
    order = fitted.predict(xp.asarray(want.cluster_centers_))
    assert_close(xp.take(fitted.cluster_centers_, order, axis=0), xp.asarray(want.cluster_centers_), atol=1e-5)
    assert_equal(fitted.predict(xp.asarray(data)), xp.take(order, xp.asarray(want.labels_)))


@slow_to_compile
@pytest.mark.deep("jax")
def test_kmeans_and_conjugate_gradients_compile(xp):
    data = datasets.make_blobs(60, centers=[[0, 0], [9, 1], [3, 9]], random_state=0)[0].astype("float32")

    def both(key, x):
        return k_means(key, x, 3)[0], Ridge().fit(x, x[:, 0] - x[:, 1]).coef_

    arguments = xp.random.key(1), xp.asarray(data)
    for got, want in zip(xp_keras.jit(both)(*arguments), both(*arguments), strict=True):
        assert_close(got, want, atol=1e-4)


def test_ridge_agrees_with_scikit_learn(xp):
    data, targets = (each.astype("float32") for each in datasets.make_regression(80, 12, bias=3, random_state=0))
    want = linear_model.Ridge(2.0).fit(data, targets).predict(data)
    x = xp.asarray(data)
    assert_close(Ridge(2.0).fit(x, xp.asarray(targets)).predict(x), xp.asarray(want), atol=2e-3)


@pytest.mark.deep("jax")
def test_gaussian_process_finds_scikit_learns_optimum(xp):
    rng, kernels = np.random.default_rng(0), gaussian_process.kernels
    data, new = rng.uniform(-3, 3, (40, 1)).astype("float32"), np.float32([[-1], [0.5], [4]])
    targets = (np.sin(2 * data[:, 0]) + rng.normal(0, 0.2, 40)).astype("float32")
    want = gaussian_process.GaussianProcessRegressor(1.0 * kernels.RBF() + kernels.WhiteKernel(0.1)).fit(data, targets)
    fitted = GaussianProcess().fit(xp.asarray(data), xp.asarray(targets))
    assert_close(fitted.logarithms_, xp.asarray(want.kernel_.theta, dtype=xp.float32), atol=0.02)
    for got, theirs in zip(fitted.predict(xp.asarray(new), True), want.predict(new, return_std=True), strict=True):
        assert_close(got, xp.asarray(theirs, dtype=xp.float32), atol=0.01)


@functools.cache
def digits():
    """Return the images and the labels to train on, and those that are held out."""
    images, labels = datasets.load_digits(return_X_y=True)
    x, new_x, y, new_y = model_selection.train_test_split((images / 16).astype("float32"), labels, random_state=0)
    return x, y.astype("int32"), new_x, new_y


def test_neighbours_agree_with_scikit_learn(xp):
    data, labels = datasets.make_classification(200, 6, n_informative=4, n_classes=3, random_state=0)
    x, new = data[:150].astype("float32"), data[150:].astype("float32")
    want = neighbors.KNeighborsClassifier(5).fit(x, labels[:150])
    fitted = NearestNeighbours(5).fit(xp.asarray(x), xp.asarray(labels[:150]))
    assert_equal(fitted.kneighbors(xp.asarray(new))[1], xp.asarray(want.kneighbors(new)[1]))
    assert_equal(fitted.predict(xp.asarray(new)), xp.asarray(want.predict(new)))


@functools.cache
def numpys_loss():
    return MLPClassifier().fit(*digits()[:2]).loss_


@pytest.mark.deep("jax", "openvino")
def test_from_one_seed_the_mlp_learns_the_same_on_every_backend(xp):
    x, labels, new_x, new_labels = digits()
    fitted = MLPClassifier(compiled=xp.__name__ != "xp_keras.torch").fit(xp.asarray(x), xp.asarray(labels))
    assert_close(fitted.loss_, xp.asarray(numpys_loss()), rtol=1e-2)
    assert np.mean(xp_keras.to_numpy(fitted.predict(xp.asarray(new_x))) == new_labels) > 0.95


def _on_openvino(model):
    compiled = ov.Core().compile_model(model, "CPU")
    return lambda *inputs: compiled(inputs).to_tuple()


def _on_onnx_runtime(model):
    session = onnxruntime.InferenceSession(model.SerializeToString())
    return lambda *inputs: session.run(
        None, {port.name: x for port, x in zip(session.get_inputs(), inputs, strict=True)}
    )


each_runtime = pytest.mark.parametrize(("target", "load"), [("openvino", _on_openvino), ("onnx", _on_onnx_runtime)])


@each_runtime
def test_a_gaussian_process_is_fitted_within_a_model(target, load):
    def fit_and_predict(x, y, new):
        fitted = GaussianProcess(steps=6).fit(x, y)
        return fitted.logarithms_, *fitted.predict(new, return_std=True)

    rng = np.random.default_rng(0)
    x, other, new = rng.uniform(-3, 3, (3, 20, 1)).astype("float32")
    y = np.sin(2 * x[:, 0]) + rng.normal(0, 0.2, 20).astype("float32")
    model = load(
        getattr(xp_keras, target).export(fit_and_predict, other, y, new[:2], dynamic_axes={"new": {0: "rows"}})
    )
    for got, want in zip(model(x, y, new), fit_and_predict(x, y, new), strict=True):
        assert_close(got, want, atol=1e-4)


def _track(steps):
    """Return the matrices of a point that drifts on a line and is seen by two sensors, and what they read."""
    matrices = [[1, 1], [0, 0.9]], [[1, 0], [1, 0.5]], [[0.1, 0], [0, 0.2]], [[1, 0.3], [0.3, 2]]
    return np.float32(matrices), np.random.default_rng(0).normal(size=(steps, 2)).astype("float32")


def test_the_kalman_filter_conditions_the_joint_normal_distribution(xp):
    (moves, reads, drift, noise), seen = _track(5)
    # Each state is a linear map of the first one and of the disturbances since.
    powers = np.block(
        [[np.linalg.matrix_power(moves, max(i - j, 0)) * (i >= j) for j in range(6)] for i in range(1, 6)]
    )
    states, reading = powers @ scipy.linalg.block_diag(np.eye(2), *[drift] * 5) @ powers.T, np.kron(np.eye(5), reads)
    joint = reading @ states @ reading.T + np.kron(np.eye(5), noise)
    means, likelihood = KalmanFilter(*map(xp.asarray, (moves, reads, drift, noise))).filter(xp.asarray(seen))
    last = (states @ reading.T @ np.linalg.solve(joint, seen.ravel()))[-2:]
    assert_close(means[-1, :], xp.asarray(last, dtype=xp.float32), atol=1e-5)
    assert float(likelihood) == pytest.approx(scipy.stats.multivariate_normal(cov=joint).logpdf(seen.ravel()), rel=1e-5)


@each_runtime
def test_an_exported_kalman_filter_takes_any_number_of_steps(target, load):
    matrices, seen = _track(200)
    run = KalmanFilter(*matrices).filter
    for got, want in zip(
        load(getattr(xp_keras, target).export(run, seen[:3], dynamic_batch=True))(seen), run(seen), strict=True
    ):
        assert_close(got, np.asarray(want), rtol=1e-4, atol=1e-5)


@each_runtime
def test_an_exported_training_step_trains_at_any_batch_size(target, load):
    xp, (x, labels, *_) = xp_keras.numpy, digits()
    layers = initial_layers(xp.random.key(0), (64, 32, 10))
    batch = {name: {0: "batch"} for name in ("x", "labels")}
    export = getattr(xp_keras, target).export
    step = load(export(training_step, layers, x[:8], labels[:8], xp.random.key(0), dynamic_axes=batch))
    weights = [each for layer in layers for each in layer]
    for size, key in zip((100, 37, 1, 200), xp.random.split(xp.random.key(7), 4), strict=True):
        *weights, loss = step(*weights, x[:size], labels[:size], key)
        layers, want = training_step(layers, x[:size], labels[:size], key)
        assert_close(np.asarray(loss), np.asarray(want), rtol=1e-4)
    assert_close(weights[0], layers[0][0], atol=1e-5)


@pytest.fixture
def sequences():
    """Return weights, sequences padded with NaN, their mask, and the last states that torch's LSTM reaches."""
    torch.manual_seed(0)
    peer, x, lengths = torch.nn.LSTM(3, 4).requires_grad_(False), torch.randn(3, 5, 3), [5, 2, 3]
    want = torch.stack([peer(row[:length])[0][-1] for row, length in zip(x, lengths, strict=True)])
    mask = torch.arange(5) < torch.tensor(lengths)[:, None]
    x[~mask] = torch.nan
    return (peer.weight_ih_l0.T, peer.weight_hh_l0.T, peer.bias_ih_l0 + peer.bias_hh_l0), x, mask, want


def test_lstm_ignores_the_padding(xp, sequences):
    weights, x, mask, want = sequences
    got = LSTM(*map(xp.asarray, weights)).transform(xp.asarray(x), xp.asarray(mask))
    assert_close(got, xp.asarray(want), atol=1e-6)


@slow_to_compile
def test_lstm_compiles(xp, sequences):
    weights, x, mask, want = sequences
    compiled = xp_keras.jit(lambda x, mask, *weights: LSTM(*weights).transform(x, mask))
    assert_close(compiled(*map(xp.asarray, (x, mask, *weights))), xp.asarray(want), atol=1e-6)


def _as_it_runs_best(xp, function):
    """JAX and TensorFlow are slow to take single steps, and torch to compile."""
    return xp_keras.jit(function) if xp.__name__.endswith(("jax", "tensorflow")) else function


@pytest.mark.sampled("jax", "tensorflow", "openvino", one_in=3)
def test_poisson_regression_finds_scikit_learns_fit_and_fishers_errors(xp):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(200, 2)).astype("float32")
    counts = rng.poisson(np.exp(1 + x @ [0.5, -0.25])).astype("int32")
    theirs = linear_model.PoissonRegressor(alpha=0, tol=1e-8).fit(x, counts)
    design = np.column_stack([np.ones(200), x])
    information = design.T * theirs.predict(x) @ design
    fitted, errors = map(xp_keras.to_numpy, _as_it_runs_best(xp, poisson_regression)(xp.asarray(x), xp.asarray(counts)))
    np.testing.assert_allclose(fitted, [theirs.intercept_, *theirs.coef_], atol=1e-3)
    np.testing.assert_allclose(errors, np.diag(np.linalg.inv(information)) ** 0.5, rtol=1e-3)


def _clouds():
    x, y = np.random.default_rng(0).normal(size=(2, 5, 2))
    steps = np.eye(10).reshape(10, 5, 2) * 1e-5
    slopes = [sinkhorn(x + step, y, 2.0, 1e-13) - sinkhorn(x - step, y, 2.0, 1e-13) for step in steps]
    return x.astype("float32"), y.astype("float32"), np.reshape(slopes, (5, 2)) / 2e-5


def _sinkhorns_gradient(x, y):
    return xp_keras.grad(sinkhorn)(x, y, 2.0)


@pytest.mark.sampled("jax", "tensorflow", "openvino", one_in=3)
def test_the_gradient_of_sinkhorn_is_that_of_finite_differences(xp):
    x, y, want = _clouds()
    got = _as_it_runs_best(xp, _sinkhorns_gradient)(xp.asarray(x), xp.asarray(y))
    np.testing.assert_allclose(xp_keras.to_numpy(got), want, atol=1e-3)


def test_sinkhorn_nears_the_best_assignment_and_its_gradient_leaves_as_a_model():
    x, y, want = _clouds()
    costs = ((x[:, None] - y) ** 2).sum(-1)
    assert sinkhorn(x, y, 0.02) == pytest.approx(costs[scipy.optimize.linear_sum_assignment(costs)].mean(), rel=0.02)
    session = onnxruntime.InferenceSession(xp_keras.onnx.export(_sinkhorns_gradient, y, x / 2).SerializeToString())
    np.testing.assert_allclose(session.run(None, {"x": x, "y": y})[0], want, atol=1e-3)


@pytest.mark.sampled("jax", "tensorflow", "openvino", one_in=3)
@pytest.mark.deep("tensorflow", "jax")
def test_hamiltonian_monte_carlo_draws_a_correlated_normal(xp):
    covariance = np.float32([[1, 0.8], [0.8, 2]])

    def sample(rng, start, precision):
        own = xp_keras.get_namespace(start)
        return hamiltonian_monte_carlo(rng, lambda x: -own.vecdot(x @ precision, x) / 2, start, 12, 0.3, 6)[1]

    given = xp.random.default_rng(0), xp.zeros((2000, 2), dtype=xp.float32), xp.asarray(np.linalg.inv(covariance))
    last = xp_keras.to_numpy(_as_it_runs_best(xp, sample)(*given))[-1]
    np.testing.assert_allclose(np.cov(last.T), covariance, atol=0.15)
