"""Checks on a mesh of four CPU devices, whose number is fixed when JAX starts."""

import re

import jax
import numpy as np
from jax.sharding import AxisType, NamedSharding, PartitionSpec

import xp_keras
from tests.scaling import programs
from tests.support.jax_reuse import reuse_jaxs_work
from tests.support.sampling import sample
from xp_keras.testing import assert_close

# JAX shards only what divides evenly.
_DATA = programs.table(40)


def collectives(function, *arrays):
    program = jax.jit(function).lower(*arrays).compile().as_text()
    return set(re.findall(r"\b(all-gather|all-to-all|collective-permute|all-reduce)(?:-start)?\(", program))


def agree(got, want):
    assert_close(got, want, rtol=1e-9, atol=1e-9, check_namespace=False, check_dtype=False)


def check(axis_type, calls):
    rows = NamedSharding(jax.make_mesh((4,), ("rows",), axis_types=(axis_type,)), PartitionSpec("rows", None))
    x, y = (jax.device_put(values, rows) for values in (_DATA, np.nan_to_num(_DATA)))
    for given in (x, xp_keras.wrap(x)):
        assert collectives(programs.standardised_covariance, given) == {"all-reduce"}
        agree(programs.standardised_covariance(given), programs.expected_covariance(_DATA))
    assert "all-gather" in collectives(jax.jit(abs, out_shardings=rows.update(spec=PartitionSpec())), x)
    for call in calls:
        result = programs.evaluate(call, x, y)
        agree(result, programs.expected(call, _DATA))
        if call in programs.STAY_SHARDED:
            assert len(_DATA) not in result.shape or not result.sharding.is_fully_replicated, call
        if call in programs.STAY_SHARDED and "device" not in call:
            assert collectives(lambda *arrays, call=call: programs.evaluate(call, *arrays), x, y) <= {"all-reduce"}, (
                call
            )


if __name__ == "__main__":
    reuse_jaxs_work()
    assert jax.device_count() == 4
    check(AxisType.Auto, sample(programs.STAY_SHARDED + programs.MAY_GATHER, 2))
    # With explicit axes, JAX raises rather than gather.
    check(AxisType.Explicit, sample(programs.STAY_SHARDED, 2, key="explicit"))
