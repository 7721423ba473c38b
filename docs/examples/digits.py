"""Classify scikit-learn's digits with one generic classifier on six backends, then with scikit-learn itself."""

import os

os.environ.setdefault("CI", "true")  # no usage report from OpenVINO
os.environ.setdefault("SCIPY_ARRAY_API", "1")  # scikit-learn's dispatch needs it
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")

import jax.numpy as jnp
import mlx.core as mx
import numpy as np
import openvino as ov
import sklearn
import tensorflow as tf
import torch
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

import xp_keras

NATIVE_ARRAY = {
    "numpy": np.asarray,
    "jax": jnp.asarray,
    "torch": torch.tensor,
    "tensorflow": tf.constant,
    "openvino": ov.Tensor,
    "mlx": mx.array,
}
TRAINING = 1200


class RotationTolerantCentroids:
    """Finds the nearest class mean, for images that may be turned and may have missing (NaN) pixels."""

    def fit(self, images, labels):
        xp = xp_keras.get_namespace(images, labels)
        images, labels = xp.asarray(images), xp.asarray(labels)
        is_member = (labels[:, None] == xp.arange(10))[:, :, None, None]
        pixels = xp.where(is_member, images[:, None, ...], xp.nan)
        seen = xp.sum(~xp.isnan(pixels), axis=0, dtype=images.dtype)
        self.means = xp.nansum(pixels, axis=0) / seen
        # Errors are measured against the range of the means; one step up keeps their ratio to it below 1.
        self.scale = xp.nextafter(xp.ptp(self.means), xp.inf)
        return self

    def distances(self, images):
        xp = xp_keras.get_namespace(images, self.means)
        images = xp.asarray(images)
        turns = xp.stack([xp.rot90(images, k, axes=(1, 2)) for k in range(4)], axis=1)
        errors = xp.square((turns[:, :, None, ...] - self.means) / self.scale)
        return xp.min(xp.nansum(errors, axis=(-2, -1)), axis=1)

    def predict(self, images):
        distances = self.distances(images)
        return xp_keras.get_namespace(distances).argmin(distances, axis=1)


def damaged_digits():
    """Return the digits with a tenth of the pixels missing, and the test images turned at random."""
    digits, rng = load_digits(), np.random.default_rng(0)
    images = np.where(rng.random(digits.images.shape) < 0.1, np.nan, digits.images).astype(np.float32)
    turned = np.stack([np.rot90(image, rng.integers(4)) for image in images[TRAINING:]])
    return images[:TRAINING], digits.target[:TRAINING].astype(np.int32), turned, digits.target[TRAINING:]


def run_generic_classifier():
    train, labels, test, truth = damaged_digits()
    results = {}
    for backend, native in NATIVE_ARRAY.items():
        with xp_keras.host_fallbacks(forbid=True):
            model = RotationTolerantCentroids().fit(native(train), native(labels))
            distances, predicted = map(xp_keras.to_numpy, (model.distances(native(test)), model.predict(native(test))))
        results[backend] = distances, predicted
        np.testing.assert_allclose(distances, results["numpy"][0], rtol=1e-5, strict=True)
        np.testing.assert_array_equal(predicted, results["numpy"][1])
        print(f"  {backend:<11} accuracy {np.mean(predicted == truth):.3f}, the same answers as NumPy")


def fit_and_predict(train, labels, test):
    pca = PCA(n_components=20, svd_solver="full").fit(train)
    model = LinearDiscriminantAnalysis().fit(pca.transform(train), labels)
    return model.predict(pca.transform(test)), model.predict_proba(pca.transform(test))


def run_scikit_learn():
    pixels, labels = load_digits(return_X_y=True)
    data = pixels[:TRAINING].astype(np.float32), labels[:TRAINING], pixels[TRAINING:].astype(np.float32)
    expected, expected_probabilities = fit_and_predict(*data)
    for backend in ("tensorflow", "openvino"):
        xp = getattr(xp_keras, backend)
        with sklearn.config_context(array_api_dispatch=True):
            predicted, probabilities = fit_and_predict(*map(xp.asarray, data))
        assert xp_keras.get_namespace(predicted, probabilities) is xp
        np.testing.assert_array_equal(xp_keras.to_numpy(predicted), expected)
        np.testing.assert_allclose(xp_keras.to_numpy(probabilities), expected_probabilities, atol=1e-3)
        print(f"  {backend:<11} accuracy {np.mean(expected == labels[TRAINING:]):.3f}, the same answers as NumPy")


if __name__ == "__main__":
    print("A generic classifier, on each backend's own arrays, in float32 and with no host fallback:")
    run_generic_classifier()
    print("scikit-learn's PCA and LinearDiscriminantAnalysis, unchanged:")
    run_scikit_learn()
