"""Each primitive knows the shapes and dtypes of its results, in every step that the cases take."""

import dataclasses
import functools
import inspect
from types import ModuleType

import numpy as np
import pytest

import xp_keras.numpy
from tests.support.cases import lookup
from tests.support.extra_cases import EXTRAS
from tests.support.standard_cases import STANDARD
from xp_keras import _namespace, _primitives
from xp_keras._primitives.primitive import PRIMITIVES
from xp_keras._rules.entry import FunctionFix


def predicted(primitive, operands, parameters):
    shapes = primitive.shape(*[x.shape for x in operands], **parameters)
    dtypes = primitive.result_dtypes(operands[0].dtype.name, np.dtype(parameters.get("dtype", bool)).name)
    return list(zip(shapes if len(dtypes) > 1 else [shapes], dtypes, strict=True))


@functools.cache
def recorded_steps():
    """Return, by primitive, what its rules predict and what its kernel gave."""
    xp, steps = ModuleType("xp_keras.numpy"), {name: [] for name in PRIMITIVES}
    rules = [rule for rule in xp_keras.numpy._backend.rules if not isinstance(rule.fix, FunctionFix)]
    _namespace.fill(xp, dataclasses.replace(xp_keras.numpy._backend, rules=rules))

    def recording(name, kernel, *operands, **parameters):
        result = kernel(*operands, **parameters)
        found = [(x.shape, x.dtype.name) for x in (result if isinstance(result, tuple) else [result])]
        steps[name].append((predicted(PRIMITIVES[name], operands, parameters), found))
        return result

    for name, kernels in xp._kernels.items():
        if name != "differentiate_as":
            kernels.update({dtype: functools.partial(recording, name, kernel) for dtype, kernel in kernels.items()})
    for case in STANDARD + EXTRAS:
        for _, arguments in case.examples([name for name in case.dtypes if name != "bfloat16"]):
            if case.error_for(arguments) is None:
                arguments(lookup(xp, case.name))
    matrix = np.zeros((4, 6))
    _primitives.overwrite(xp, matrix, np.ones((2, 2)), shape=(4, 6), key=(slice(0, 3, 2), slice(1, 3, 1)))
    xp.at(xp.at(matrix)[[0, 0]].add(1.0))[[0, 0]].multiply(2.0)
    _primitives.bitcast(xp, matrix, dtype=np.dtype("int64"))
    xp.random.split(xp.random.key(0), 3)
    _primitives.threefry(xp, *[np.ones(shape, "uint32") for shape in ((2, 1), (), (3,), (1,))])
    return steps


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", sorted(set(PRIMITIVES) - {"differentiate_as"}))
def test_rules_predict_the_results(name):
    steps = recorded_steps()[name]
    assert steps, "no case takes this step"
    for want, found in steps:
        if PRIMITIVES[name].shape is _primitives.shapes.by_values:
            found = [((None,) * len(shape), dtype) for shape, dtype in found]  # noqa: PLW2901
        assert found == want


@pytest.mark.parametrize(
    "primitive", [each for each in PRIMITIVES.values() if each.generic], ids=lambda each: each.name
)
def test_generic_body_takes_the_parameters_of_the_rule(primitive):
    def keywords(function):
        parameters = inspect.signature(function).parameters.values()
        return {each.name for each in parameters if each.kind is each.KEYWORD_ONLY}

    assert keywords(primitive.generic) - {"xp"} == keywords(primitive.shape)


@pytest.mark.parametrize(
    ("name", "shapes", "parameters", "want"),
    [
        ("add", [(None, 1), (3,)], {}, (None, 3)),
        ("concat", [(None, 2), (4, None)], {"axis": 0}, (None, 2)),
        ("slice", [(None, 5, 2)], {"key": (slice(1, None, 1), slice(1, 5, 2), 0)}, (None, 2)),
        ("reshape", [(None, 6)], {"shape": (-1, 2, 3)}, (None, 2, 3)),
        ("matmul", [(None, 3), (3, 2)], {}, (None, 2)),
        ("tile", [(None, 2)], {"counts": (2, 2)}, (None, 4)),
        ("svd", [(None, 3)], {"full": False}, ((None, None), (None,), (None, 3))),
    ],
)
def test_an_unknown_length_stays_unknown(name, shapes, parameters, want):
    assert PRIMITIVES[name].shape(*shapes, **parameters) == want
