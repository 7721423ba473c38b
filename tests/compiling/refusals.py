"""Exactly which calls of the table a compiler refuses. A test fails when one of them is no longer refused."""

import numpy as np

from tests.support.tracing import NO_LOWERING, OPEN_IN_A_MODEL


def _every_axis(x):
    return [(x, axis) for axis in range(x.ndim)]


def _of_the_first(x, *options, **more):
    return _every_axis(x)


def _axis_or_all(x, axis):
    return _every_axis(x) if axis is None else [(x, each) for each in np.atleast_1d(axis)]


def _sections(x, cuts, axis):
    return [] if isinstance(cuts, list) else [(x, axis)]


def _unique(x, return_index=False, return_inverse=False, return_counts=False, axis=None, **options):
    return [] if axis is None else [(x, each) for each in range(x.ndim) if each != axis % x.ndim]


def _insert(x, positions, values, axis=None):
    """The number of new slices counts too: that of the positions, or with one position that of the values."""
    needed = _axis_or_all(x, axis)
    if isinstance(positions, np.ndarray):
        return needed + _every_axis(positions)
    return needed + ([(values, axis or 0)] if np.ndim(values) else [])


#: For each function, the arrays and axes whose lengths it must know, from the arguments of the table's calls.
NEEDED_LENGTHS = {
    name: needed
    for names, needed in {
        "unstack": lambda x, axis: [(x, axis)],
        "squeeze": lambda x, axis=None: _every_axis(x) if axis is None else [],
        "split array_split": _sections,
        "vsplit": lambda x, cuts: _sections(x, cuts, 0),
        "hsplit": lambda x, cuts: _sections(x, cuts, min(x.ndim - 1, 1)),
        "delete": lambda x, obj, axis: _axis_or_all(x, axis),
        "insert": _insert,
        "unique": _unique,
        "polyval": lambda p, x: [(p, 0)],
        "convolve correlate": lambda a, v, mode: [(a, 0), (v, 0)],
        "nn.conv nn.conv_transpose": lambda x, kernel, *bias, **options: [(kernel, 0)],
        "map_coordinates": lambda x, coordinates, **options: [(coordinates, 0)],
        "lfilter": lambda b, a, *others: [(b, 0), (a, 0)],
        "view": lambda x, dtype: [(x, -1)],
        "fft.fft fft.ifft fft.rfft fft.irfft fft.hfft fft.ihfft": lambda x, n, axis, norm: [(x, axis)],
        "fft.fftn fft.ifftn fft.rfftn fft.irfftn": lambda x, s, axes, norm: _axis_or_all(x, axes),
        "fft.fft2 fft.ifft2 fft.rfft2 fft.irfft2": lambda x, s, axes, norm: _axis_or_all(x, axes),
        "fft.fftshift fft.ifftshift": _axis_or_all,
        "cross": lambda a, b, axisa, axisb, axisc: [(a, axisa), (b, axisb)],
        "linalg.cross": lambda a, b, axis: [(a, axis)],
        "linalg.lstsq": lambda a, b, rcond: _every_axis(a),
        "apply_along_axis": lambda function, axis, x: [(x, each) for each in range(x.ndim) if each != axis % x.ndim],
        "fill_diagonal diag_indices_from tril_indices_from triu_indices_from poly polyder": _of_the_first,
        "unpackbits": lambda x, axis, count, bitorder: [] if count is None else _axis_or_all(x, axis),
        "polyadd polysub polydiv": lambda a1, a2: [(x, 0) for x in (a1, a2) if np.ndim(x)],
        "polyint": lambda p, m, k: [(p, 0), *([(k, 0)] if np.ndim(k) else [])],
    }.items()
    for name in names.split()
}


def needs_an_open_length(backend, name, arguments):
    """Whether the call needs a first length that is left open."""
    # `export` opens the first array, and those that are as long.
    batch = next((len(x) for x in arguments.arrays() if x.ndim), None)
    is_needed = name in NEEDED_LENGTHS and not (backend == "openvino" and name in OPEN_IN_A_MODEL)
    needed = arguments(NEEDED_LENGTHS[name]) if is_needed else []
    return any(axis % x.ndim == 0 and (backend != "openvino" or len(x) == batch) for x, axis in needed)


WITH_64_BITS = {
    "astype": lambda x, dtype: (
        dtype in ("int64", "uint64", "float64", "complex128") or (dtype == "uint32" and x.dtype.kind == "f")
    ),
    "float_power": lambda *args: True,
    "ravel_multi_index": lambda indices, shape, mode: mode != "clip",
    "vander": lambda x, columns, increasing: (len(x) if columns is None else columns) > 0,
}


def is_too_wide_for_openvino(name, arguments):
    """Whether the result needs 64 bits, so that only `narrow=True` compiles it."""
    return name in WITH_64_BITS and arguments(WITH_64_BITS[name])


def has_no_op(name, arguments):
    """Whether neither OpenVINO nor ONNX can hold the call."""
    if name == "view":
        own, other = arguments.args[0].dtype, np.dtype(arguments.args[1])
        return own != other and not (own.kind in "biu" and other.kind in "biu")
    return name in NO_LOWERING or (name == "poly" and arguments.args[0].ndim == 2)


#: TensorFlow has no XLA kernel for these.
NO_XLA_KERNEL = {"linalg.eig", "linalg.eigvals"}
#: These loop until their values have converged.
BREAK_DYNAMOS_GRAPH = {"linalg.expm", "linalg.sqrtm", "linalg.logm"}
