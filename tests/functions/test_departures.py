"""The table of departures from NumPy is true."""

import numpy as np
import pytest

from tests.support.departures import DEPARTURES
from tests.support.releases import is_before


def outcome(expression, xp):
    try:
        return str(eval(expression, {"xp": xp}).tolist())
    except Exception as failure:
        return type(failure).__name__


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("row", DEPARTURES, ids=lambda row: row.functions.split()[0])
def test_departure(xp, row):
    assert outcome(row.expression, xp) == row.ours
    # The table shows NumPy 2.4. Other releases lack some of its calls, or have come to agree with us.
    if is_before("numpy", "2.5") and not is_before("numpy", "2.4"):
        assert outcome(row.expression, np) == row.numpys
