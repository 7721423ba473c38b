"""Run random programs against NumPy, and print each failure cut down to a few lines."""

import argparse
import functools
import os
import sys

os.environ["CI"] = "true"  # no usage report from OpenVINO
os.environ["JAX_ENABLE_X64"] = "1"
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")

from tests.programs.generate import generate
from tests.programs.modes import MODES
from tests.programs.shrink import shrink
from tests.programs.trial import Trials


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.programs", description=__doc__)
    parser.add_argument("mode", choices=MODES)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=100, help="the number of programs")
    parser.add_argument("--shrink", type=int, default=5, help="the number of failures to cut down")
    parser.add_argument("--blocks", action="store_true", help="programs with loops, branches, maps and gradients")
    options = parser.parse_args()
    mode, failed = MODES[options.mode], 0
    with Trials() as trials:
        attempt = functools.partial(trials, mode)
        for seed in range(options.first, options.first + options.count):
            program = generate(seed, mode.dialect, has_blocks=options.blocks)
            if failure := attempt(program):
                failed += 1
                print(f"Seed {seed}: {failure.kind}", flush=True)
                if failed <= options.shrink:
                    program, failure = shrink(program, failure, attempt)
                    print(f"{program}{failure.details}\n", flush=True)
    print(f"{options.mode}: {options.count - failed} of {options.count} programs are right")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
