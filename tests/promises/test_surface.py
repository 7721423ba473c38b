"""A program written against a release finds every name, and each of its calls still means the same."""

import json

import pytest

from tests.promises import NAMESPACES, RELEASES, WRAPPING, surface
from tests.support import BACKENDS


@pytest.fixture(params=sorted(RELEASES.iterdir()), ids=lambda folder: folder.name)
def promised(request):
    return json.loads((request.param / "surface.json").read_text(encoding="utf-8"))


def each_of(names):
    return pytest.mark.parametrize("name", [name for name in names if name.partition(".")[0] in BACKENDS])


@each_of(NAMESPACES)
def test_namespace(promised, name):
    old = promised["namespaces"]["all"] | promised["namespaces"][name]
    assert surface.broken_promises(old, surface.of_namespace(name)) == {}


@each_of(WRAPPING)
def test_array_class(promised, name):
    old = promised["array class"]["all"] | promised["array class"][name]
    assert surface.broken_promises(old, surface.of_array_class(name)) == {}


@pytest.mark.skipif("openvino" not in BACKENDS, reason="only OpenVINO shows a host fallback")
def test_package(promised):
    assert surface.broken_promises(promised["package"], surface.of_package()) == {}


def test_plugin(promised, tmp_path):
    assert surface.broken_promises(promised["plugin"], surface.of_plugin(tmp_path)) == {}


@pytest.mark.parametrize(
    ("old", "new", "is_kept"),
    [
        ("(x, /, axis=0)", "(a, /, axis=0, more=1, *, other=None)", True),
        ("(x, /, *, axis)", "(x, axis=0)", True),
        ("(*xs, k=1)", "(*arrays, j=2, k=1)", True),
        ("(x)", "(a)", False),
        ("(x)", "(x, /)", False),
        ("(x, axis=0)", "(x, *, axis=0)", False),
        ("(x, axis=0)", "(x, axis=-1)", False),
        ("(x, axis=0)", "(x, axis=False)", False),
        ("(x, axis=0)", "(x, axis)", False),
        ("(x, axis=0)", "(x, more=1, axis=0)", False),
        ("(x, *, axis=0)", "(x)", False),
        ("(x)", "(x, *, axis)", False),
        ("(*xs)", "(x)", False),
        ("(*xs)", "(k=1, *xs)", False),
        ("(x)", "present", False),
        ("(x)", None, False),
    ],
)
def test_what_counts_as_keeping_a_signature(old, new, is_kept):
    assert bool(surface.broken_promises({"f": old}, {"f": new} if new else {})) != is_kept
