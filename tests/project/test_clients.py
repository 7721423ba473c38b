"""A sample of SciPy's and scikit-learn's own tests, and the verdict on them."""

import re

import pytest

from conformance import known
from conformance.clients.__main__ import main

# Those of SciPy that look up `roots` and `put_along_axis` by name, and that need a default of float64.
SCIPY = [
    "signal/tests/test_filter_design.py::TestTf2zpk",
    "stats/tests/test_morestats.py::TestFDRControl",
    "integrate/tests/test_quadrature.py::TestCumulativeSimpson",
]


def run(tmp_path, capsys, *arguments):
    status = main([*arguments, "--output", str(tmp_path)])
    return status, capsys.readouterr().out


@pytest.mark.deep
def test_a_sample_of_scipys_tests_passes(tmp_path, capsys):
    status, out = run(tmp_path, capsys, "tensorflow", "openvino", "--client=scipy", "--cases=2", "--paths", *SCIPY)
    rows = re.findall(r"\| scipy \| \w+ \| (\d+) \| (\d+) ", out)
    assert status == 0, out
    assert [int(tests) > 10 and tests == passed for tests, passed in rows] == [True, True]


@pytest.mark.deep
def test_of_a_sample_of_scikit_learns_tests_only_the_listed_one_fails(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(known, "load", lambda client: [])
    sample = ["--client=sklearn", "--cases=1", "--paths", "utils/tests/test_array_api.py"]
    status, out = run(tmp_path, capsys, "torch.wrapped", *sample)
    assert status == 1
    assert re.findall(r"new failure .*::(\w+)", out) == ["test_supported_float_types"]


def test_a_namespace_that_the_clients_cannot_find_is_refused(capsys):
    with pytest.raises(SystemExit):
        main(["torch"])
    assert "torch.wrapped" in capsys.readouterr().err
