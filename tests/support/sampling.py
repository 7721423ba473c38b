"""Which cases a quick run takes. A deep run takes them all.

A test that is marked `sampled` runs a share of its parameters, and one marked `deep` none on those backends.
One that loops over cases itself calls `sample`.
"""

import zlib
from collections import Counter, defaultdict

from tests.support import DEPTH

_OF_SHARED_CODE = {"jax": 8, "openvino": 3, "tensorflow": 2}
_OF_GRADIENTS = {"jax": 8, "tensorflow": 3, "torch": 2, "grad.tensorflow": 2, "grad.openvino": 2}
#: The mark that a long test has for a backend unless it has its own, by the longest path that fits. These backends
#: are slow to compile or to differentiate each step, and NumPy takes every case.
_DEFAULT_SHARES = {
    "tests/": {"jax": 2, "tensorflow": 2, "openvino": 2},
    "tests/array/": _OF_SHARED_CODE,
    "tests/backends/test_decompositions": {"jax": 3, "tensorflow": 3, "torch": 3},
    "tests/compiling/test_gradients": _OF_GRADIENTS,
    "tests/compiling/test_matrix_gradients": _OF_GRADIENTS,
    "tests/ecosystem/": _OF_SHARED_CODE,
    "tests/functions/": _OF_SHARED_CODE,
    "tests/sparse/": _OF_SHARED_CODE,
    "tests/test_limits": _OF_SHARED_CODE,
    "tests/test_namespaces": _OF_SHARED_CODE,
    "tests/transformations/test_compositions": {"jax": 4, "openvino": 3, "tensorflow": 3},
    # These are about each backend's own kernels, or take no longer for more cases.
    "tests/functions/test_against_numpy": {"jax": 3, "openvino": 2},
    "tests/functions/test_special_values": {"jax": 2},
    "tests/promises/": {},
    "tests/rules/test_faster_kernels": {},
}
#: How many cases on one backend make a test long.
_MANY = 8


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


def left_to_the_deep_run(items):
    """Yield the cases that are in no share. Of several on one backend, at least one stays."""
    items = [item for item in items if hasattr(item, "callspec")]
    deep = {item for item in items for mark in item.iter_markers("deep") if _backend_among(item, mark.args)}
    yield from deep if DEPTH == 1 else ()
    items = [item for item in items if item not in deep]
    defaults = list(map(_default_share, items))
    counts, groups = Counter(defaults), defaultdict(dict)
    for item, default in zip(items, defaults, strict=True):
        marks = [(mark.args, mark.kwargs) for mark in item.iter_markers("sampled")]
        if default and counts[default] >= _MANY:
            marks.append(((default[1],), {"one_in": default[2]}))
        for backends, options in marks:
            backend = _backend_among(item, backends)
            groups[item.obj, backends, backend][item] = _is_in_the_share(item, backends, backend, **options)
    for are_taken in groups.values():
        others = [item for item, is_taken in are_taken.items() if not is_taken]
        yield from others[1:] if len(others) == len(are_taken) > 1 else others
