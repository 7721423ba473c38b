"""NumPy's spellings that are left out name the way out."""

import pytest

SPELLINGS = {
    r"add\.at.*xp\.at\(x\)\[indices\]\.add": lambda xp, x: xp.add.at(x, [0], 1),
    r"maximum\.reduce.*xp\.max": lambda xp, x: xp.maximum.reduce(x),
    r"multiply\.outer.*Broadcast": lambda xp, x: xp.multiply.outer(x, x),
    r"r_\[.*xp\.concat": lambda xp, x: xp.r_[x, 0],
    r"mgrid\[.*xp\.meshgrid": lambda xp, x: xp.mgrid[:2, :3],
    r"add\(\) on .*at most 2 positional.*out\[\.\.\.\] = result": lambda xp, x: xp.add(x, x, x),
    r"sum\(\) on .*at most 3 positional.*out\[\.\.\.\] = result": lambda xp, x: xp.sum(x, 0, None, x),
}


def _assert_names_the_ways_out(xp):
    for message, spelling in SPELLINGS.items():
        with pytest.raises(TypeError, match=message):
            spelling(xp, xp.ones(2))


def test_each_backend(xp):
    _assert_names_the_ways_out(xp)


def test_the_array_class(wrapping_xp):
    _assert_names_the_ways_out(wrapping_xp)
