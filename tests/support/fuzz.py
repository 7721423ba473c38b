"""Feeds every function of one backend hostile arguments. Run as a process of its own, since the point is a crash."""

import contextlib
import faulthandler
import importlib
import math
import sys
import warnings

import numpy as np

from tests.support import DEPTH
from tests.support.cases import Call, leaves, lookup
from tests.support.compare import host
from tests.support.draw import ALL, Draw
from tests.support.extra_cases import EXTRAS
from tests.support.jax_reuse import reuse_jaxs_work
from tests.support.sampling import sample
from tests.support.standard_cases import STANDARD

HOSTILE = [None, -1, 0, 2**62, -(2**63), 10**30, math.nan, math.inf, 1j, "", (), (0, 0), (-1, 2**50), [[]], True]
SHAPES = [(), (0,), (0, 0), (2, 0), (1,), (2, 2), (1,) * 9]
#: These compile for each new dtype and rank, or are slow to raise.
_CALLS_PER_FUNCTION = {"jax": 1, "openvino": 3, "tensorflow": 5}


def spoil(draw, value):
    if isinstance(value, np.ndarray) and draw.integer(0, 4):
        dtype = draw.choice(
            value.dtype.name, value.dtype.name, draw.choice(*[name for name in ALL if name != "bfloat16"])
        )
        return draw.values(draw.choice(value.shape, *SHAPES), dtype, special=True)
    return draw.choice(*HOSTILE)


def main(backend):
    warnings.simplefilter("ignore")
    xp = importlib.import_module(f"xp_keras.{backend}")
    if backend == "jax":
        reuse_jaxs_work()
    answered = 0
    cases = sample(STANDARD + EXTRAS, 3 if backend == "jax" else 1)
    for case in cases:
        for number in range(_CALLS_PER_FUNCTION.get(backend, 12) * DEPTH):
            draw = Draw(f"fuzz {case.name} {number}", None, special=True)
            draw.dtype = draw.choice(*[name for name in case.dtypes if hasattr(xp, name)])
            valid = case.draw(draw)
            values = [*valid.args, *valid.kwargs.values()]
            for place in {draw.integer(0, len(values) - 1) for _ in range(draw.integer(1, 2))}:
                values[place] = spoil(draw, values[place])
            arguments = Call(
                tuple(values[: len(valid.args)]), dict(zip(valid.kwargs, values[len(valid.args) :], strict=True))
            )
            print(case.name, " ".join(str(arguments).split())[:400], flush=True)
            faulthandler.dump_traceback_later(60, exit=True)
            with contextlib.suppress(Exception):
                for result in leaves(arguments.map(xp.asarray)(lookup(xp, case.name))):
                    host(result)
                answered += 1
    faulthandler.cancel_dump_traceback_later()
    assert answered > len(cases) / 20, "nearly every call raised, so few reached a kernel"
    print("survived")


if __name__ == "__main__":
    main(sys.argv[1])
