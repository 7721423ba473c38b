"""The `xp` fixture comes from xp_keras' pytest plugin."""

import numpy as np
import pytest
import torch
from sklearn import cluster, datasets, impute

import xp_keras
from xp_keras.testing import assert_close, assert_equal

from . import LSTM, Imputer, KMeans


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


@pytest.mark.skip_backend("numpy", "torch", reason="NumPy has no compiler, and torch's is slow to start")
def test_lstm_compiles(xp, sequences):
    weights, x, mask, want = sequences
    compiled = xp_keras.jit(LSTM(*map(xp.asarray, weights)).transform)
    assert_close(compiled(xp.asarray(x), xp.asarray(mask)), xp.asarray(want), atol=1e-6)
