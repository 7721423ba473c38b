"""Compiling the functions of many tests as one program, since a compiler's set-up costs more than a small function.

A `batched` test is a generator. It yields a `Job` wherever it would compile, and is sent the results:

    @batched(by="compiler")
    def test_doubling(compiler, x):
        (got,) = yield Job(compiler, lambda x: 2 * x, [x], result_count=1)

Each case stays a test of its own, with its name, its marks and its failure. The first of a batch to be reached runs
them all. A program that raises is split in halves until the error belongs to one job, whose test gets it.
"""

import functools
import inspect
import itertools
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

import pytest

from tests.support.cases import leaves

TESTS_PER_BATCH = 32
_ERRORS = pytest.StashKey[dict]()


class Job(NamedTuple):
    #: Compiles and calls a function of arrays, as `run(function, arrays)`. Jobs with the same one share a program.
    run: Callable
    function: Callable
    arrays: Sequence
    result_count: int
    #: The places of the arrays whose first axis is dynamic. If there are any, `run` also gets `dynamic_axes`.
    dynamic: Sequence[int] = ()


def run_together(jobs):
    """Return the list of each job's results, from one program."""
    starts = [0, *itertools.accumulate(len(job.arrays) for job in jobs)]
    calls = [(job.function, start, start + len(job.arrays)) for job, start in zip(jobs, starts, strict=False)]

    def program(*arrays):
        return leaves([function(*arrays[start:stop]) for function, start, stop in calls])

    axes = {
        start + place: {0: f"batch {start}"} for job, start in zip(jobs, starts, strict=False) for place in job.dynamic
    }
    options = {"dynamic_axes": axes} if axes else {}
    results = leaves(jobs[0].run(program, [x for job in jobs for x in job.arrays], **options))
    assert len(results) == sum(job.result_count for job in jobs), "the number of results is wrong"
    rest = iter(results)
    return [list(itertools.islice(rest, job.result_count)) for job in jobs]


def outcomes(jobs):
    """Return, under each job's name, its results or its error."""
    try:
        return dict(zip(jobs, run_together(list(jobs.values())), strict=True))
    except Exception as error:
        failure = error
    if len(jobs) == 1:
        return dict.fromkeys(jobs, failure)
    pairs, middle = list(jobs.items()), len(jobs) // 2
    found = outcomes(dict(pairs[:middle])) | outcomes(dict(pairs[middle:]))
    if any(isinstance(each, Exception) for each in found.values()):
        return found
    failure.add_note(f"Each half compiles, but not all of these in one program: {', '.join(jobs)}")
    return found | {pairs[0][0]: failure}


def run_tests(tests):
    """Run generators, by name, to their ends. Return the error of each, or None."""
    errors, replies = {}, dict.fromkeys(tests)
    while replies:
        waiting = defaultdict(dict)
        for name, reply in replies.items():
            try:
                job = tests[name].throw(reply) if isinstance(reply, Exception) else tests[name].send(reply)
            except StopIteration:
                errors[name] = None
            except (Exception, pytest.skip.Exception, pytest.fail.Exception) as error:
                errors[name] = error
            else:
                waiting[job.run][name] = job
        replies = {name: reply for jobs in waiting.values() for name, reply in outcomes(jobs).items()}
    return errors


def _batch_of(item, by):
    """Return the selected cases that are run with this one. Every worker finds the same."""
    alike = [
        each
        for each in item.session.items
        if each.obj is item.obj and each.callspec.params[by] == item.callspec.params[by]
        if not each.get_closest_marker("skip")
    ]
    start = alike.index(item) // TESTS_PER_BATCH * TESTS_PER_BATCH
    return alike[start : start + TESTS_PER_BATCH]


def batched(*, by):
    """Run a test's cases in batches that agree in the parameter `by`. The test takes no fixtures."""

    def decorate(generator):
        @functools.wraps(generator)
        def test(request, **_):
            errors, item = request.session.stash.setdefault(_ERRORS, {}), request.node
            if item.nodeid not in errors:
                errors |= run_tests({each.nodeid: generator(**each.callspec.params) for each in _batch_of(item, by)})
            if (error := errors.pop(item.nodeid)) is not None:
                raise error

        names = ["request", *inspect.signature(generator).parameters]
        test.__signature__ = inspect.Signature(
            [inspect.Parameter(each, inspect.Parameter.KEYWORD_ONLY) for each in names]
        )
        return test

    return decorate
