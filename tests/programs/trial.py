"""Trying programs in a process of their own, so that a crash or a hang is a failure like any other."""

import contextlib
import faulthandler
import multiprocessing
import warnings
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import NamedTuple

from tests.programs.judge import expectations
from tests.programs.program import BadIndex, Undecided

_SECONDS = 600
#: Compilers keep what they have compiled.
_PROGRAMS_PER_PROCESS = 250


class Failure(NamedTuple):
    #: "wrong", "unchecked", "crash", or the class of an error.
    kind: str
    details: str


def _compare(mode, program):
    run_on = mode.runner(program)
    for number, run in enumerate(program.runs):
        try:
            expected = expectations(program, run)
        except BadIndex:
            try:
                run_on(run)
            except mode.index_errors():
                continue
            return Failure("unchecked", f"run {number} has an index out of range, and raised nothing")
        except Undecided:
            # NumPy has no answer for these inputs. Any outcome will do but a crash.
            with contextlib.suppress(Exception):
                run_on(run)
            continue
        got = run_on(run)
        # A model does not show its inputs afterwards.
        for values, (name, expectation) in zip(
            got, expected[: len(program.results) if mode.exporter else None], strict=True
        ):
            if complaint := expectation.complaint(values):
                return Failure("wrong", f"{name}, in run {number}: {complaint}")
    return None


def failure_of(mode, program):
    """Try a program in this process."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return _compare(mode, program)
    except Exception as error:
        return Failure(type(error).__name__, str(error).strip()[:1500])


def _attempt(mode, program):
    faulthandler.dump_traceback_later(_SECONDS, exit=True)
    try:
        return failure_of(mode, program)
    finally:
        faulthandler.cancel_dump_traceback_later()


class Trials(contextlib.AbstractContextManager):
    """Called with a mode and a program, it returns how that fails, or None."""

    def __init__(self):
        self._start()

    def _start(self):
        context = multiprocessing.get_context("spawn")
        self._pool = ProcessPoolExecutor(1, context, max_tasks_per_child=_PROGRAMS_PER_PROCESS)

    def __call__(self, mode, program):
        try:
            return self._pool.submit(_attempt, mode, program).result()
        except BrokenProcessPool:
            self._start()
            return Failure("crash", "the process died or hung")

    def __exit__(self, *_):
        self._pool.shutdown()
