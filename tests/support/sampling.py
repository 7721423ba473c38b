"""Which cases a quick run takes. A deep run takes them all.

A test that is marked `sampled` runs a share of its parameters. One that loops over cases itself calls `sample`.
"""

import zlib

from tests.support import DEPTH


def _is_taken(key, turn, one_in):
    return DEPTH > 1 or (zlib.crc32(key.encode()) + turn) % one_in == 0


def sample(options, one_in, *, key=""):
    """Return every `one_in`-th option, and at least one. The key decides where to start."""
    options = list(options)
    return [each for turn, each in enumerate(options) if _is_taken(key, turn, min(one_in, len(options)))]


def _is_in_the_share(item, *backends, one_in=2):
    """The backends of one marker take turns, so two that each take half leave no case out."""
    parts = item.callspec.id.split("-")
    if not backends:
        return _is_taken(item.name, 0, one_in)
    # "jax" stands for "jax.wrapped" too, unless that is named itself.
    for backend in sorted(backends, key=len, reverse=True):
        others = [part for part in parts if not f"{part}.".startswith(f"{backend}.")]
        if others != parts:
            return _is_taken(" ".join([item.originalname, *others]), backends.index(backend), one_in)
    return True


def is_left_to_the_deep_run(item):
    return not all(_is_in_the_share(item, *each.args, **each.kwargs) for each in item.iter_markers("sampled"))
