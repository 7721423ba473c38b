"""A fitted scikit-learn estimator exports in one line."""

import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import QuantileTransformer, StandardScaler

import xp_keras
from tests.ecosystem.estimators import ESTIMATORS, METHODS, NOT_EXPORTED, dataset
from tests.support import assert_runs
from tests.support.exporting import each_exporter, exported

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
(X, Y), _ = dataset("Pipeline", "float64")


def assert_agrees(model, method, x, sizes):
    tolerance = 2e-4 if x.dtype == "float32" else 1e-9
    for rows in sizes:
        got, want = model(x[:rows])[0], method(x[:rows].astype("float64"))
        assert got.dtype == (x.dtype if want.dtype.kind == "f" else want.dtype)
        np.testing.assert_allclose(got, want, rtol=tolerance, atol=tolerance)


@each_exporter
@pytest.mark.parametrize("name", ESTIMATORS)
def test_each_estimator_exports_in_the_examples_dtype_or_refuses(exporter, name):
    data, _ = dataset(name, "float64")
    fitted = sklearn.clone(ESTIMATORS[name]).fit(*data)
    before = pickle.dumps(fitted)
    methods = [getattr(fitted, method) for method in METHODS if hasattr(fitted, method)]
    for method in methods if exporter == "onnx" else methods[:2]:
        for dtype in ("float32", "float64") if exporter == "onnx" else ("float32",):
            x = data[0].astype(dtype) if data[0].dtype.kind == "f" else data[0]
            if name not in NOT_EXPORTED or (dtype == "float64" and name == "Nystroem"):
                assert_agrees(exported(exporter, method, x[:4], dynamic_batch=True), method, x, (1, 4, 30))
                continue
            with pytest.raises(xp_keras.TracingError, match="cannot be compiled"):
                exported(exporter, method, x[:4], dynamic_batch=True)
            if "fixed batch" in NOT_EXPORTED[name]:
                options = {"narrow": True} if exporter == "openvino" else {}
                assert_agrees(exported(exporter, method, x[:4], **options), method, x, (4,))
    assert pickle.dumps(fitted) == before


@each_exporter
def test_data_frames_and_string_labels(exporter):
    frame, labels = pd.DataFrame(X).add_prefix("column "), np.array(["no", "yes"])[Y]
    pipeline = make_pipeline(StandardScaler(), LogisticRegression()).set_output(transform="pandas").fit(frame, labels)
    with_a_flag = frame[:3].astype("float32").astype({"column 0": bool})
    for example in (with_a_flag, X[:3].astype("float32")):
        model = exported(exporter, pipeline.predict_proba, example, dynamic_batch=True)
        np.testing.assert_allclose(model(X.astype("float32"))[0], pipeline.predict_proba(frame), atol=1e-5)
    with pytest.raises(TypeError, match=r"labels are strings\. Export predict_proba"):
        exported(exporter, pipeline.predict, frame[:3])
    with pytest.raises(ValueError, match="columns of the fit, in their order"):
        exported(exporter, pipeline.predict_proba, frame.iloc[:3, ::-1])


@each_exporter
def test_what_cannot_be_exported_is_named(exporter):
    x = X.astype("float32")
    for estimator, name in (
        (RandomForestClassifier(2), "RandomForestClassifier"),
        (make_pipeline(QuantileTransformer(n_quantiles=5), LogisticRegression()), "QuantileTransformer"),
    ):
        with pytest.raises(
            xp_keras.TracingError, match=f"{name} cannot be compiled, since it has no Array API support"
        ):
            exported(exporter, estimator.fit(X, Y).predict_proba, x, dynamic_batch=True)
    for method in (LogisticRegression().predict, LogisticRegression().predict_proba):
        with pytest.raises(NotFittedError):
            exported(exporter, method, x)
    with pytest.raises(ValueError, match="has 3 features"):
        exported(exporter, LogisticRegression().fit(X, Y).predict, x[:, :3])
    with pytest.raises(TypeError, match="one of its methods"):
        exported(exporter, LogisticRegression().fit(X, Y), x)


@each_exporter
@pytest.mark.deep("openvino")
def test_it_needs_no_configuration_and_leaves_none(exporter):
    assert_runs(f"""
        import os
        del os.environ["SCIPY_ARRAY_API"]
        import numpy as np, sklearn, xp_keras
        from sklearn.linear_model import LogisticRegression

        x, before = np.eye(3, dtype="float32"), sklearn.get_config()
        xp_keras.{exporter}.export(LogisticRegression().fit(x, [0, 1, 2]).predict_proba, x, dynamic_batch=True)
        assert sklearn.get_config() == before and "SCIPY_ARRAY_API" not in os.environ
    """)


@each_exporter
def test_a_function_holds_estimators_among_its_own_steps(exporter):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(60, 4))
    scaler, classifier = StandardScaler().fit(x), LogisticRegression().fit(x, x[:, 0] > x[:, 1] + rng.normal(size=60))
    attributes = vars(classifier).copy()

    def f(x):
        scaled = scaler.transform(xp_keras.get_namespace(x).clip(x, -1, 1))
        return {"label": classifier.predict(scaled), "probability": classifier.predict_proba(scaled).max(axis=1)}

    x = np.float32(x)
    label, probability = exported(exporter, f, x[:5], dynamic_batch=True)(x)
    np.testing.assert_array_equal(label, f(x)["label"])
    np.testing.assert_allclose(probability, f(x)["probability"], rtol=1e-5)
    assert all(vars(classifier)[name] is value for name, value in attributes.items())
