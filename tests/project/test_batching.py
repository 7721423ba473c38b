"""Tests that share a compiled program each keep their own failure, and no failure is lost."""

import numpy as np

from tests.support.batching import Job, run_tests


def _doubling(run, number, factor=2):
    (got,) = yield Job(run, lambda x: x * factor, [np.array(number)], 1)
    assert got == 2 * number


def _compiler(programs, refuses=lambda arrays: False):
    def run(function, arrays):
        programs.append(len(arrays))
        if refuses(arrays):
            raise NotImplementedError
        return function(*arrays)

    return run


def _failures(tests):
    return {name: type(error) for name, error in run_tests(tests).items() if error}


def test_a_wrong_result_fails_its_own_test_after_one_program():
    run = _compiler(programs := [])
    assert _failures({str(n): _doubling(run, n, 3 if n == 5 else 2) for n in range(8)}) == {"5": AssertionError}
    assert programs == [8]


def test_an_error_is_traced_to_its_job_by_halves():
    run = _compiler(programs := [], lambda arrays: 5 in arrays)
    assert _failures({str(n): _doubling(run, n) for n in range(8)}) == {"5": NotImplementedError}
    assert programs == [8, 4, 4, 2, 1, 1, 2]


def test_an_error_that_needs_two_jobs_still_fails_a_test():
    run = _compiler([], lambda arrays: 1 in arrays and 6 in arrays)
    assert _failures({str(n): _doubling(run, n) for n in range(8)}) == {"0": NotImplementedError}
