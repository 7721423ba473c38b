"""The table of departures from NumPy is true."""

import numpy as np
import pytest

from tests.support.departures import DEPARTURES


def outcome(expression, xp):
    try:
        return str(eval(expression, {"xp": xp}).tolist())
    except Exception as failure:
        return type(failure).__name__


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("row", DEPARTURES, ids=lambda row: row.functions.split()[0])
def test_departure(xp, row):
    assert (outcome(row.expression, xp), outcome(row.expression, np)) == (row.ours, row.numpys)
