"""Which calls can be traced."""

import functools

import numpy as np
import pytest

import xp_keras
from tests.support import DEPTH
from tests.support.extra_cases import EXTRAS
from tests.support.standard_cases import STANDARD
from xp_keras._functions.extras import ALIASES

#: Second names of functions. A test shows that each runs the same code as the first, so only that one is traced.
SECOND_NAMES = {
    **ALIASES,
    **{f"linalg.{name}": name for name in ("matmul", "matrix_transpose", "tensordot", "vecdot")},
}
#: Functions whose result's shape always depends on values.
NEVER = {
    *"nonzero unique_all unique_counts unique_inverse unique_values argwhere bincount flatnonzero".split(),
    *"intersect1d setdiff1d union1d unique".split(),
    *"compress extract mask_indices polydiv polymul roots setxor1d trim_zeros".split(),
}
#: Functions whose result's shape depends on values in some calls, with a test for those and a description.
SOMETIMES = {
    "where": (lambda args: len(args) == 1, "with one argument"),
    "repeat": (lambda args: getattr(args[1], "ndim", 0) > 0, "with an array of counts"),
    "delete": (lambda args: isinstance(args[1], np.ndarray), "with an array of indices or a mask"),
    "histogram_bin_edges": (lambda args: isinstance(args[1], str), "with an estimator, nor can `histogram`"),
    "ix_": (lambda args: any(x.dtype == bool for x in args), "with a mask"),
    "piecewise": (lambda args: any(map(callable, args[2])), "with a function among the pieces"),
    "poly": (lambda args: args[0].dtype.kind == "c", "with complex input"),
    "real_if_close": (lambda args: args[0].dtype.kind == "c", "with complex input"),
}
#: The calls among these that no model can hold, since the dtype of their result depends on values.
NOT_EXPORTED = {"roots": (lambda args: True, "")} | {name: SOMETIMES[name] for name in ("poly", "real_if_close")}
#: Functions that take no array, and so leave nothing to trace.
WITHOUT_ARRAYS = {
    *"arange empty eye identity ones tri zeros fft.fftfreq fft.rfftfreq".split(),
    *"bartlett blackman hamming hanning diag_indices tril_indices triu_indices fromfunction indices".split(),
}
#: A function is traced in the first of these that it takes.
TRACED_DTYPES = ("float32", "int32", "complex64", "uint8")
_INPUT = object()


def is_traceable(name, arguments):
    """Whether the call takes an array, and the shape of its result does not depend on values."""
    if name == "linalg.lstsq" and len(a := arguments.args[0]) > a.shape[1] > np.linalg.matrix_rank(a.astype(complex)):
        # Its residuals are empty, and NaN once compiled. `tests/compiling/test_linear_systems.py` has that.
        return False
    return bool(arguments.arrays()) and not (name in SOMETIMES and SOMETIMES[name][0](arguments.args))


def is_exportable(name, arguments):
    """Whether the call takes an array, and the dtype of its result does not depend on values."""
    return bool(arguments.arrays()) and not (name in NOT_EXPORTED and NOT_EXPORTED[name][0](arguments.args))


@functools.cache
def traceable_examples(dtypes=TRACED_DTYPES):
    """Return each function that takes arrays, with its valid calls of a static shape in one of `dtypes`."""
    found = []
    for case in STANDARD + EXTRAS:
        chosen = [dtype for dtype in dtypes if dtype in case.dtypes][:1]
        if chosen and case.name not in NEVER:
            examples = [
                (dtype, arguments)
                for dtype, arguments in case.examples(chosen)
                if is_traceable(case.name, arguments) and case.error_for(arguments) is None
            ]
            found += [(case, examples)] if examples else []
    return found


def as_function_of_arrays(name, arguments):
    """Return a generic function of the call's arrays alone, and those arrays."""
    leaves, treedef = xp_keras.tree.flatten((arguments.args, arguments.kwargs))
    arrays = [x for x in leaves if isinstance(x, np.ndarray | np.generic)]
    leaves = [_INPUT if isinstance(x, np.ndarray | np.generic) else x for x in leaves]
    path = name.split(".")

    def function(*inputs):
        target = xp_keras.get_namespace(*inputs)
        for part in path:
            target = getattr(target, part)
        given = iter(inputs)
        args, kwargs = xp_keras.tree.unflatten(treedef, [next(given) if x is _INPUT else x for x in leaves])
        return target(*args, **kwargs)

    return function, [np.asarray(x) for x in arrays]


@functools.cache
def _best_first(dtypes):
    def ranked(case, examples):
        return sorted(examples, key=lambda pair: _worth(case, pair[1]), reverse=True)

    return [(case, ranked(case, examples)) for case, examples in traceable_examples(dtypes)]


def _worth(case, arguments):
    return case.checks_values(arguments), min(x.size for x in arguments.arrays())


def each_traceable(dtypes=TRACED_DTYPES, leave_out=(), most=2 * DEPTH):
    """Parametrise a test by function, with `most` examples: first those that check values, the largest first."""
    rows = [
        pytest.param(case, examples[:most], id=case.name)
        for case, examples in _best_first(dtypes)
        if case.name not in leave_out and case.name not in SECOND_NAMES
    ]
    return pytest.mark.parametrize(("case", "examples"), rows)


#: What no model has ops for, in float32.
NO_LOWERING = {"view", "linalg.eig", "linalg.eigvals"}
#: All that cannot be exported, with the words for the calls that are meant.
NO_MODEL = dict.fromkeys((*NO_LOWERING, *NOT_EXPORTED), "") | {
    "view": "floats to OpenVINO, nor to ONNX in half precision or before opset 26",
    "poly": "with a matrix or complex roots",
    "real_if_close": "with complex input",
}
#: Functions whose number of results, or of steps, depends on the length of an axis.
NEED_KNOWN_LENGTHS = {
    *"unstack squeeze split array_split vsplit hsplit delete insert polyval convolve correlate view".split(),
    *"fft.fft fft.ifft fft.fftn fft.ifftn fft.rfft fft.irfft fft.rfftn fft.irfftn fft.hfft fft.ihfft".split(),
    *"fft.fftshift fft.ifftshift cross linalg.cross linalg.lstsq fft.fft2 fft.ifft2 fft.rfft2 fft.irfft2".split(),
    *"apply_along_axis fill_diagonal diag_indices_from tril_indices_from triu_indices_from unpackbits".split(),
    *"poly polyadd polyder polyint polysub nn.conv nn.conv_transpose map_coordinates lfilter".split(),
}
#: Those of them that need it only in TensorFlow.
OPEN_IN_A_MODEL = {name for name in NEED_KNOWN_LENGTHS if name.startswith("fft.")}
OPEN_IN_A_MODEL |= {"split", "array_split", "vsplit", "hsplit", "delete", "convolve", "correlate", "linalg.lstsq"}
