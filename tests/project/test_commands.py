"""The self-check and the main example."""

import numpy as np
import pytest

import xp_keras
from tests.support import ALL_BACKENDS, run_python
from xp_keras import __main__ as self_check


@pytest.mark.deep
def test_self_check_agrees_on_every_backend():
    done = run_python("-m", "xp_keras")
    assert done.returncode == 0, done.stdout + done.stderr
    assert [(row.split()[0], row.split()[-1]) for row in done.stdout.splitlines()[2:]] == [
        (name, "agrees") for name in ALL_BACKENDS
    ]


def test_self_check_fails_on_a_disagreement(monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", ["xp_keras"])
    monkeypatch.setattr(xp_keras.numpy, "nansum", lambda x, axis: np.nanmax(x, axis))
    assert self_check.main() == 1
    assert "DISAGREES" in capsys.readouterr().out


@pytest.mark.deep
def test_digits_example():
    done = run_python("docs/examples/digits.py")
    assert done.returncode == 0, done.stderr[-3000:]
    assert done.stdout.count("the same answers as NumPy") == 8
