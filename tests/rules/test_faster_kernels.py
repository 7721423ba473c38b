"""Each row that swaps a kernel for speed fires, and gives what the kernel before it gives. So do OpenVINO's rows."""

import dataclasses
import functools
import importlib
from collections import defaultdict
from types import ModuleType

import numpy as np
import pytest

from tests.sparse.support import as_coo, draw, is_sparse
from tests.support import BACKENDS, DEPTH
from tests.support.cases import call, leaves, lookup
from tests.support.compare import assert_same, host
from tests.support.extra_cases import EXTRAS
from tests.support.standard_cases import STANDARD
from xp_keras import _namespace, _primitives
from xp_keras._backends.recording.rules import GRAPH_RULES
from xp_keras._core.rules import Speed
from xp_keras._core.sparse import OnSparse
from xp_keras._rules.entry import FunctionFix
from xp_keras._rules.fixes import KernelFix

_LONG = np.random.default_rng(0).permutation(40_000).astype("float32")
_IMAGES = (_LONG[:64] / 40_000).reshape(2, 2, 4, 4)
#: For the rows that need more elements, or other values, than the table of cases has.
_MORE_CALLS = [
    *[(name, call(_LONG)) for name in ("sort", "cos", "all")],
    *[(name, call(_LONG.astype("int64"))) for name in ("negative", "max", "sum")],
    ("pow", call(_LONG, 1.5)),
    ("floor_divide", call(_LONG.astype("int32"), 7)),
    ("stack", call([_LONG, _LONG], axis=1)),
    ("correlate", call(_LONG, np.ones(2, "float32"))),
    ("astype", call(_LONG, np.dtype("int64"))),
    ("matmul", call(*[np.ones((300, 300), "int32")] * 2)),
    ("bitwise_left_shift", call(np.arange(4), np.arange(4))),
    ("bitwise_right_shift", call(np.arange(4), np.arange(4))),
    ("fmod", call(np.arange(4), np.arange(1, 5))),
    ("pow", call(np.zeros(3), 0.5)),
    ("signbit", call(np.array([-np.nan], "float32"))),
    ("clip", call(np.ones(3, "float16"), 0, 2)),
    ("nextafter", call(np.ones(3, "float16"), 2)),
    ("argsort", call(np.tile(_LONG, 2).astype("float16"))),
    ("top_k", call(np.array([1, np.nan, 1], "float32"), 2)),
    ("top_k", call(np.array([1, 2, 1], "float32"), 2)),
    ("top_k", call(np.array([1, 2, 1], "int32"), 2)),
    ("segment_min", call(np.array([3, 2, 1], "float32"), np.array([1, 0, 1]), 2)),
    ("segment_sum", call(_LONG, np.arange(len(_LONG)) % 100, 100)),
    ("segment_sum", call(np.ones(3, "float32"), np.array([1, 0, 1]), 2)),
    *[
        ("segment_max", call(np.array([3, 1, 2], dtype), np.array([1, 0, 1]), 2))
        for dtype in ("float16", "uint8", "uint64")
    ],
    *[(f"nn.{name}", call(_IMAGES, _IMAGES[:, :, :2, :2])) for name in ("conv", "conv_transpose")],
    *[(f"nn.{name}", call(_IMAGES, 2)) for name in ("max_pool", "avg_pool", "resize")],
    ("nn.attention", call(*[_IMAGES] * 3, is_causal=True)),
    ("nn.attention", call(*[_IMAGES] * 3)),
    ("random.split", call(np.array([7, 2**32 - 1], "uint32"), 3)),
]


def _rules(backend):
    return importlib.import_module(f"xp_keras.{backend}")._backend.rules


def _twin(backend, rules):
    xp = importlib.import_module(f"xp_keras.{backend}")
    twin = ModuleType(xp.__name__)
    _namespace.fill(twin, dataclasses.replace(xp._backend, rules=rules))
    return twin


def _is_watched(backend, rule):
    # The other rows are needed for the right values, which test_kernel_rows.py shows with each turned off.
    # No model could hold a complex step without the rows for graphs, and tests/exporting/ exports each.
    # The row for narrowed models has its test in tests/compiling/test_scattering.py.
    is_eager = rule not in GRAPH_RULES and getattr(rule.when, "__name__", "") != "is_narrowed"
    return isinstance(rule.fix, KernelFix) and is_eager and (isinstance(rule, Speed) or backend == "openvino")


class _Watched(KernelFix):
    """Notes each call of a row; for one of speed, with the results of the kernel before it."""

    def __init__(self, rule, calls):
        self.rule, self.calls = rule, calls

    def build(self, site, why):
        fixed = self.rule.fix.build(site, why)
        is_compared = isinstance(self.rule, Speed) and site.primitive.name not in ("partition", "argpartition")

        def kernel(*operands, **parameters):
            result = fixed(*operands, **parameters)
            self.calls.append((result, site.kernel(*operands, **parameters) if is_compared else result))
            return result

        return kernel


@functools.cache
def calls_by_row(backend):
    calls = defaultdict(list)
    rules = [
        dataclasses.replace(rule, fix=_Watched(rule, calls[place])) if _is_watched(backend, rule) else rule
        for place, rule in enumerate(_rules(backend))
        if not isinstance(rule.fix, FunctionFix)
    ]
    xp = _twin(backend, rules)
    dtypes = ("float32", "int64", *(("float64", "float16", "uint8", "complex64") if backend == "openvino" else ()))
    # JAX takes minutes to compile the whole table, of which its rows need little.
    cases = [] if backend == "jax" and DEPTH == 1 else STANDARD + EXTRAS
    examples = [
        (case.name, arguments)
        for case in cases
        for dtype, arguments in case.examples([name for name in dtypes if name in case.dtypes] or case.dtypes[:1], 2)
        if case.error_for(arguments) is None
    ]
    for name, arguments in examples + _MORE_CALLS:
        arguments.map(xp.asarray)(lookup(xp, name))
    for dtype in ("float32", "uint8"):
        xp.at(xp.asarray([1, 2], dtype=dtype))[[1, 1]].multiply([3, 5])
        xp.at(xp.asarray([1, 2], dtype=dtype))[[1, 1]].add([3, 5])
    xp.at(xp.asarray(_LONG))[xp.asarray(_LONG.astype("int64") // 2)].add(1)
    _primitives.overwrite(xp, xp.zeros((4, 6)), xp.ones((2, 2)), shape=(4, 6), key=(slice(0, 3, 2), slice(1, 3, 1)))
    return calls


def rows(is_wanted):
    return [
        pytest.param(backend, place, id=f"{backend}-{rule.names.split()[0]}-{min(rule.dtypes)}")
        for backend in BACKENDS
        for place, rule in enumerate(_rules(backend))
        if is_wanted(backend, rule)
    ]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("backend", "place"), rows(_is_watched))
@pytest.mark.deep("openvino")
def test_row_fires_and_changes_no_result(backend, place):
    calls = calls_by_row(backend)[place]
    assert calls, "no call reached this row"
    for on, off in calls:
        for got, want in zip(leaves(on), leaves(off), strict=True):
            assert_same(got, host(want), scale=1)


def _sparse_calls(backend, xp):
    rng = np.random.default_rng(0)
    first, second = (draw(rng, (4, 4), form="sorted").native(backend) for _ in range(2))
    return [
        call(first, second),
        call(first, xp.ones((4, 2), dtype=xp.float32)),
        call(first, (1, 0)),
        call(first, (2, 8)),
        call(first, 1),
        call([first, second], 1),
    ]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("backend", "place"), rows(lambda backend, rule: isinstance(rule.fix, OnSparse)))
def test_sparse_row_fires_and_changes_no_result(backend, place):
    rule, fired = _rules(backend)[place], []

    def watched(*operands, **parameters):
        fired.append(True)
        return rule.fix.kernel(*operands, **parameters)

    others = [each for each in _rules(backend) if not isinstance(each.fix, OnSparse)]
    on, off = _twin(backend, [*others, dataclasses.replace(rule, fix=OnSparse(watched))]), _twin(backend, others)
    for arguments in _sparse_calls(backend, off):
        try:
            want = arguments(lookup(off, rule.names))
        except (TypeError, ValueError):
            continue  # The call is for another function.
        got = arguments(lookup(on, rule.names))
        assert is_sparse(got) == is_sparse(want)
        assert_same(*[as_coo(x).dense() if is_sparse(x) else host(x) for x in (got, want)], scale=1)
    assert fired, "no call reached this row"
