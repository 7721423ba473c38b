"""Tracing fitted scikit-learn estimators, by way of copies that hold the namespace's arrays."""

import copy
import os
import sys
import threading
import traceback
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from xp_keras._core.errors import TracingError, UnsupportedError, error, module_of
from xp_keras._core.libraries import library_of
from xp_keras._core.typing import Kernel, Namespace

#: A model takes and returns plain arrays, whatever the estimator was fitted on or set to return.
_ABOUT_DATA_FRAMES = ("feature_names_in_", "_sklearn_output_config")
_CHANGING_THE_ENVIRONMENT = threading.RLock()


def is_estimator(value: object) -> bool:
    base = sys.modules.get("sklearn.base")
    return base is not None and isinstance(value, base.BaseEstimator)


class _Mover:
    """Copies an estimator and those within it, with the floats that they learned in one dtype."""

    def __init__(self, xp: Namespace, dtype: np.dtype[Any]) -> None:
        self._xp, self._dtype = xp, dtype
        self._copies: dict[int, Any] = {}

    def __call__(self, value: Any) -> Any:
        if type(value) in (list, tuple):
            return type(value)(map(self, value))
        if type(value) is dict:
            return {key: self(item) for key, item in value.items()}
        if isinstance(value, np.floating):
            return float(value)
        if library_of(value) is not None:
            return self._array(value)
        # Some keep their parts in helper objects, as a calibrated classifier does.
        is_part = is_estimator(value) or (module_of(value).startswith("sklearn.") and hasattr(value, "predict_proba"))
        return self._estimator(value) if is_part else value

    def _array(self, value: Any) -> Any:
        if self._xp._backend.arrays.is_plain(value) or isinstance(value, np.generic):
            return value
        if isinstance(value, np.ndarray) and (value.dtype.kind not in "biufc" or type(value) is not np.ndarray):
            return value
        x = self._xp.asarray(value)
        return self._xp.asarray(np.asarray(x).astype(self._dtype)) if x.dtype.kind == "f" else x

    def _estimator(self, estimator: Any) -> Any:
        if id(estimator) not in self._copies:
            moved = self._copies[id(estimator)] = copy.copy(estimator)
            for name, value in vars(estimator).items():
                if name in _ABOUT_DATA_FRAMES:
                    del vars(moved)[name]
                # Labels are to come out as they are.
                elif name == "classes_" and isinstance(value, np.ndarray) and value.dtype.kind == "f":
                    vars(moved)[name] = self._array(value) if (value.astype(self._dtype) == value).all() else value
                else:
                    vars(moved)[name] = self(value)
        return self._copies[id(estimator)]


@contextmanager
def _dispatching() -> Iterator[None]:
    """scikit-learn asks for SciPy's switch before it dispatches. SciPy read that at import, and is not affected."""
    config = sys.modules["sklearn"].config_context
    with _CHANGING_THE_ENVIRONMENT:
        before = os.environ.get("SCIPY_ARRAY_API")
        os.environ["SCIPY_ARRAY_API"] = "1"
        try:
            with config(array_api_dispatch=True, assume_finite=True, transform_output="default"):
                yield
        finally:
            if before is None:
                del os.environ["SCIPY_ARRAY_API"]
            else:
                os.environ["SCIPY_ARRAY_API"] = before


def _rows(estimator: Any, example: Any) -> Any:
    """Return a data frame as an array. The model knows its columns by their order alone."""
    if not hasattr(example, "columns"):
        return example
    fitted = getattr(estimator, "feature_names_in_", None)
    if fitted is not None and list(example.columns) != list(fitted):
        raise error(ValueError, f"the example must have the columns of the fit, in their order: {list(fitted)}.")
    return np.column_stack([np.asarray(example[name]) for name in example.columns])


def _check_labels(estimator: Any, method: str) -> None:
    classes = getattr(estimator, "classes_", None)
    if method == "predict" and isinstance(classes, np.ndarray) and classes.dtype.kind not in "biuf":
        instead = "predict_proba" if hasattr(estimator, "predict_proba") else "decision_function"
        raise error(
            TypeError,
            f"predict cannot be compiled, since a model holds numbers and the labels are strings. Export {instead}, "
            "and look its best column up in classes_.",
        )


def _explanation(failure: Exception, backend: str) -> Exception | None:
    """Name the estimator in which a trace failed, if scikit-learn is at fault."""
    owners = [frame.f_locals.get("self") for frame, _ in traceback.walk_tb(failure.__traceback__)]
    public = [each for each in owners if is_estimator(each) and not type(each).__name__.startswith("_")]
    innermost: Any = public[-1] if public else None
    if innermost is None or isinstance(failure, sys.modules["sklearn.exceptions"].NotFittedError):
        return None
    start = f"export() on {backend}: {type(innermost).__name__} cannot be compiled"
    if not innermost.__sklearn_tags__().array_api_support and "features" not in str(failure):
        return TracingError(
            f"{start}, since it has no Array API support. Use one that has, or apply this one outside the model."
        )
    if isinstance(failure, TracingError) and "need a plain integer" in str(failure):
        return TracingError(f"{start} with a dynamic batch, since it needs the number of rows. Fix the batch.")
    return None


def examples_for(method: Any, examples: tuple[Any, ...]) -> tuple[Any, ...]:
    """Return the examples for an estimator's bound method as arrays."""
    _check_labels(method.__self__, method.__name__)
    return tuple([_rows(method.__self__, example) for example in examples])


@contextmanager
def _as_copies(estimators: Sequence[Any], move: _Mover) -> Iterator[None]:
    """Give estimators the attributes of their copies, since a function finds them wherever it has them."""
    before, after = [vars(each) for each in estimators], [vars(move(each)) for each in estimators]
    try:
        for each, attributes in zip(estimators, after, strict=True):
            each.__dict__ = attributes
        yield
    finally:
        for each, attributes in zip(estimators, before, strict=True):
            each.__dict__ = attributes


def traced_call(
    xp: Namespace, f: Kernel, arguments: Sequence[Any], reached: Iterable[Any], inputs: Sequence[Any]
) -> Any:
    """Call `f`, with the estimators that it `reached` computing in the precision of its widest floating input."""
    estimators = [each for each in reached if is_estimator(each)]
    if not estimators:
        return f(*arguments)
    floats = [x.dtype for x in inputs if x.dtype.kind == "f"]
    move = _Mover(xp, max(floats, key=lambda each: each.itemsize, default=np.dtype(xp._backend.dtypes.default_float())))
    owner = getattr(f, "__self__", None)
    try:
        if is_estimator(owner):
            with _dispatching():
                return getattr(move(owner), f.__name__)(*arguments)
        with _dispatching(), _as_copies(estimators, move):
            return f(*arguments)
    except AttributeError:
        if is_estimator(owner):
            sys.modules["sklearn.utils.validation"].check_is_fitted(owner)
        raise
    except (TypeError, ValueError, UnsupportedError) as failure:
        if (explanation := _explanation(failure, xp._backend.title)) is None:
            raise
        raise explanation from failure
