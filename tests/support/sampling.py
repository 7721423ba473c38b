"""Which cases a quick run takes. A deep run takes them all.

A test that is marked `sampled` runs a share of its parameters, and one marked `deep` none, or none on those backends.
One that loops over cases itself calls `sample`.
"""

import zlib
from collections import Counter, defaultdict

from tests.support import DEPTH

_OF_SHARED_CODE = {"jax": 24, "openvino": 8, "tensorflow": 8, "torch": 2, "mlx": 8}
_OF_GRADIENTS = {
    "jax": 32,
    "tensorflow": 16,
    "torch": 6,
    "grad.tensorflow": 12,
    "grad.openvino": 8,
    "grad.mlx": 12,
    "mlx": 12,
}
#: The mark that a long test has for a backend unless it has its own, by the longest path that fits. These backends
#: are slow to compile or to differentiate each step, and NumPy takes every case.
_DEFAULT_SHARES = {
    "tests/": {"jax": 8, "tensorflow": 6, "openvino": 6, "mlx": 8},
    "tests/array/": _OF_SHARED_CODE,
    "tests/backends/test_decompositions": {"jax": 16, "tensorflow": 16, "torch": 16, "mlx": 8},
    "tests/compiling/test_gradients": _OF_GRADIENTS,
    "tests/compiling/test_matrix_gradients": _OF_GRADIENTS,
    "tests/ecosystem/": _OF_SHARED_CODE,
    "tests/functions/": _OF_SHARED_CODE,
    "tests/sparse/": _OF_SHARED_CODE,
    "tests/test_limits": _OF_SHARED_CODE,
    "tests/test_namespaces": _OF_SHARED_CODE,
    "tests/transformations/test_compositions": {
        "jax": 20,
        "openvino": 24,
        "tensorflow": 20,
        "torch": 6,
        "onnx": 6,
        "mlx": 12,
    },
    # These are about each backend's own kernels, or take no longer for more cases.
    "tests/functions/test_against_numpy": {"jax": 12, "openvino": 4, "tensorflow": 4, "torch": 2, "mlx": 2},
    "tests/functions/test_special_values": {"jax": 3},
    "tests/promises/": {},
    "tests/rules/test_faster_kernels": {},
}
#: How many cases on one backend make a test long.
_MANY = 8
#: A short test that runs on several backends takes every third of these, in turns. torch is slow where it compiles.
_IN_TURNS = ("jax", "tensorflow", "openvino", "torch", "mlx")
_ON_EVERY_BACKEND = ("tests/backends/", "tests/promises/", "tests/programs/", "tests/rules/")
#: These functions take hundreds of steps or a loop. The sweeps of every function leave their compiling to a deep run.
_LONG_FUNCTIONS = {
    *[
        f"special.{name}"
        for name in "gammainc gammaincc chdtr chdtrc betainc betaincc stdtr fdtr fdtrc polygamma".split()
    ],
    *[f"random.{name}" for name in "beta binomial chisquare dirichlet gamma multinomial poisson t".split()],
    *[f"linalg.{name}" for name in ("expm", "sqrtm", "logm")],
    "lfilter",
    "map_coordinates",
}
_SLOW_ON_LONG_FUNCTIONS = (
    "jax",
    "tensorflow",
    "tf",
    "openvino",
    "torch.jit",
    "torch.compile",
    "grad.tensorflow",
    "grad.openvino",
)


def _is_taken(key, turn, one_in):
    return DEPTH > 1 or (zlib.crc32(key.encode()) + turn) % one_in == 0


def sample(options, one_in, *, key=""):
    """Return every `one_in`-th option, and at least one. The key decides where to start."""
    options = list(options)
    return [each for turn, each in enumerate(options) if _is_taken(key, turn, min(one_in, len(options)))]


def _is_on(part, backend):
    return f"{part}.".startswith(f"{backend}.")


def _backend_among(item, backends):
    """Return the one that the case runs on, or None. "jax" stands for "jax.wrapped" too, unless that is named."""
    fitting = [each for each in backends if any(_is_on(part, each) for part in item.callspec.id.split("-"))]
    return max(fitting, key=len, default=None)


def _is_in_the_share(item, backends, backend, one_in=2):
    """The backends of one mark take turns, so two that each take half leave no case out."""
    if backend is None:
        return bool(backends) or _is_taken(item.name, 0, one_in)
    others = [part for part in item.callspec.id.split("-") if not _is_on(part, backend)]
    return _is_taken(" ".join([item.originalname, *others]), backends.index(backend), one_in)


def _default_share(item):
    """Return the test, its backend and the share, or None."""
    shares = _DEFAULT_SHARES.get(max(filter(item.nodeid.startswith, _DEFAULT_SHARES), key=len, default=""), {})
    backend = _backend_among(item, shares)
    if backend is None or any(backend in (mark.args or [backend]) for mark in item.iter_markers("sampled")):
        return None
    return item.obj, backend, shares[backend]


def _is_out_of_turn(item, has_a_share):
    backend = _backend_among(item, _IN_TURNS)
    if (
        backend is None
        or has_a_share
        or item.nodeid.startswith(_ON_EVERY_BACKEND)
        or item.get_closest_marker("sampled")
    ):
        return False
    is_compiled = item.nodeid.startswith("tests/compiling/") or item.get_closest_marker("inductor")
    return (backend != "torch" or is_compiled) and not _is_taken(item.originalname, _IN_TURNS.index(backend), 3)


def _is_long(item):
    return not _LONG_FUNCTIONS.isdisjoint(item.callspec.id.split("-")) and _backend_among(item, _SLOW_ON_LONG_FUNCTIONS)


def left_to_the_deep_run(items):
    """Yield the cases that are in no share. Of each test, at least one stays."""
    deep = {item for item in items for mark in item.iter_markers("deep") if not mark.args}
    items = [item for item in items if hasattr(item, "callspec")]
    deep |= {item for item in items for mark in item.iter_markers("deep") if _backend_among(item, mark.args)}
    deep |= set(filter(_is_long, items))
    yield from deep if DEPTH == 1 else ()
    items = [item for item in items if item not in deep]
    defaults = list(map(_default_share, items))
    counts, groups, turns = Counter(defaults), defaultdict(dict), defaultdict(dict)
    for item, default in zip(items, defaults, strict=True):
        turns[item.obj][item] = _is_out_of_turn(item, default and counts[default] >= _MANY)
        marks = [(mark.args, mark.kwargs) for mark in item.iter_markers("sampled")]
        if default and counts[default] >= _MANY:
            marks.append(((default[1],), {"one_in": default[2]}))
        for backends, options in marks:
            backend = _backend_among(item, backends)
            groups[item.obj, backends, backend][item] = _is_in_the_share(item, backends, backend, **options)
    for are_out in turns.values():
        yield from [item for item, is_out in are_out.items() if is_out and not all(are_out.values())]
    for are_taken in groups.values():
        others = [item for item, is_taken in are_taken.items() if not is_taken]
        yield from others[1:] if len(others) == len(are_taken) > 1 else others
