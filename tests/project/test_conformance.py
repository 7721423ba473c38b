"""The runner of the official suite, on a small stand-in, and the evidence for the known failures."""

import json
import math

import jax.numpy as jnp
import mlx.core as mx
import numpy as np
import pytest
import torch

from conformance import known
from conformance.__main__ import SUITE_COMMIT, main
from tests.support import ALL_BACKENDS

OPTIONS = """
def pytest_addoption(parser):
    parser.addoption("--max-examples")
    parser.addoption("--disable-deadline", action="store_true")
"""


def run(tmp_path, monkeypatch, tests, listed=()):
    for folder in ("array_api_tests", "array-api/src"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "conftest.py").write_text(OPTIONS)
    (tmp_path / "array_api_tests" / "test_some.py").write_text(tests)
    monkeypatch.setattr(known, "load", lambda _: listed)
    status = main(["numpy", "--suite", str(tmp_path), "--output", str(tmp_path / "out")])
    assert "| numpy |" in (tmp_path / "out" / "numpy.md").read_text()
    return status, json.loads((tmp_path / "out" / "numpy.json").read_text())


def listing(pattern, **options):
    return [known.KnownFailure("erratum", "a reason", "evidence", [pattern], **options)]


PASSES, FAILS = "def test_a(): assert True\n", "def test_b(): assert False\n"


@pytest.mark.parametrize(
    ("tests", "listed", "problem"),
    [
        (PASSES + FAILS, listing("test_b"), None),
        (PASSES, listing("test_a", depends_on_examples=True), None),
        (PASSES + FAILS, (), "new failure"),
        (PASSES, listing("test_a"), "no longer fails"),
        (PASSES, listing("test_gone"), "names no test"),
        ("import os\ndef test_crash(): os._exit(1)\n" + PASSES, listing("test_crash"), "not run"),
        ("syntax error", (), "crashed or ran nothing"),
    ],
)
def test_verdict(tmp_path, monkeypatch, tests, listed, problem):
    status, result = run(tmp_path, monkeypatch, tests, listed)
    assert status == (problem is not None)
    assert problem is None or problem in result["verdict"]["problems"][0]


def test_without_a_checkout_it_says_where_the_suite_lives(monkeypatch, capsys):
    monkeypatch.delenv("ARRAY_API_TESTS_DIR", raising=False)
    assert main([]) == 2
    assert SUITE_COMMIT in capsys.readouterr().err


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "evidence", [each.evidence for name in ALL_BACKENDS for each in known.load(name) if each.kind == "native array"]
)
def test_the_native_array_alone_shows_the_failure(evidence):
    with pytest.raises((AssertionError, AttributeError, BufferError, RuntimeError, TypeError, ValueError)):
        exec(evidence, {"math": math, "np": np, "jnp": jnp, "torch": torch, "mx": mx})
