"""Each hole and correction is still needed: without its row, a kernel raises or answers differently."""

import contextlib
import dataclasses
import functools
import importlib
import inspect
import re
import sys
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pytest

import xp_keras
from tests.compiling.differentiation import derivatives, direction_like, weighted_sum
from tests.functions.test_special_values import all_pairs, awkward, complex_grid
from tests.rules.errors import expected_errors
from tests.support import BACKENDS
from tests.support.cases import leaves
from tests.support.compare import assert_same, host, is_floating
from tests.support.compilers import own_compiler
from tests.support.releases import is_audited
from xp_keras._backends.common_rules import LEAVES_THE_RANGE
from xp_keras._core.rules import Correction, Speed
from xp_keras._derived import smooth
from xp_keras._primitives.primitive import PRIMITIVES
from xp_keras._rules.fixes import KernelFix, Use
from xp_keras._rules.kernels import resolve_kernel


def _is_for_a_compiler(rule):
    return rule.when is not None and rule.when.__name__.startswith("is_compiled")


def _is_for_a_trace_on_mlx(backend, rule):
    """`tests/backends/test_mlx.py` has the calls that need those."""
    return backend == "mlx" and getattr(rule.when, "__name__", "") in ("_is_traced", "may_be_differentiated")


# OpenVINO's rows choose between our own lowerings and the host; there is no native kernel to fall back on.
ROWS = [
    pytest.param(
        name,
        rule,
        primitive,
        id=f"{name}-{primitive}-{min(rule.dtypes)}-{rule.fix.label}",
        # Inductor takes seconds for each kernel.
        marks=[pytest.mark.sampled("torch", one_in=10)] * _is_for_a_compiler(rule),
    )
    for name in BACKENDS
    if name != "openvino"
    for rule in importlib.import_module(f"xp_keras.{name}")._backend.rules
    if not isinstance(rule, Speed) and isinstance(rule.fix, KernelFix) and not _is_for_a_trace_on_mlx(name, rule)
    # The tests of the functions need those, with XP_KERAS_DEVICE=cuda.
    if getattr(rule.when, "__name__", "") != "is_on_an_accelerator"
    for primitive in rule.names.split()
]


# The CPU's kernels for these are right. They stay in their rows for accelerators, which the tests cannot ask.
_KEPT_FOR_ACCELERATORS = {
    *[("torch", name, "uint16") for name in "multiply equal not_equal bitwise_and bitwise_or bitwise_xor".split()],
    *[("torch", name, "uint16") for name in "where repeat_each compress sort argsort".split()],
    ("tensorflow", "matmul", "bfloat16"),
}


def probe(dtype):
    if dtype.startswith("complex"):
        return complex_grid(dtype)
    if dtype.startswith(("int", "uint")):
        # Without the least integer, whose division by -1 would end the process.
        return awkward(dtype)[1:] if dtype.startswith("int") else awkward(dtype)
    powers = np.array([2.0**-59, 2.0**-29, 2.0**29, 2.0**59, 1000, 1e15], dtype)
    return np.append(
        np.append(awkward(dtype), powers), np.array([0, 1, 2], f"uint{np.dtype(dtype).itemsize * 8}").view(dtype)
    )


def _all_general_calls(xp, dtype):
    """Yield operands and parameters, of which some suit any primitive that does not take matrices."""
    values = probe(dtype)
    x, pairs = xp.asarray(values), xp.asarray(np.stack(all_pairs(values), 1))
    places = xp.asarray(np.arange(len(values))[::-1].copy())
    yield (x,), {}
    yield tuple(map(xp.asarray, all_pairs(values))), {}
    yield (pairs,), {"axis": 1}
    yield (pairs,), {"axes": (1,), "keepdims": False}
    yield (xp.sort(x) if dtype[0] != "c" else x, x), {"side": "left"}
    yield (xp.matrix_transpose(pairs), pairs), {}
    yield (x,), {"axes": (0,)}
    yield (x,), {"axis": 0, "stable": True}
    yield (x,), {"axis": 0, "count": 2}
    yield (x, places), {"axis": 0}
    yield (x, places > 2), {}
    yield (x, x, places > 2), {}
    yield (x, x, places), {}
    yield (pairs,), {"k": 0, "lower": True}


def general_calls(xp, dtype, primitive):
    """Yield those that fit the primitive's signature. With any other, an error would be the test's own."""
    for operands, parameters in _all_general_calls(xp, dtype):
        try:
            inspect.signature(primitive.shape).bind(*operands, **parameters)
        except TypeError:
            continue
        if operands[-1].dtype == operands[0].dtype or primitive.selector:
            yield operands, parameters


class Witness(NamedTuple):
    """A call that shows a fault which special values do not. With an `order`, the fault is in a derivative."""

    operands: list
    parameters: dict = {}  # noqa: RUF012
    order: int = 0
    #: The least relative error that is the fault, and not another order of roundings.
    error: float = 1e-2
    #: Takes the kernel and the operands, for a fault that shows only in a later step.
    use: Callable = lambda kernel, *operands: kernel(*operands)
    #: Whether it takes the backend's own compiler, since `jit` has an option that prevents the fault.
    is_native: bool = False


_PLAIN = np.array([[4.0, 1, 0.5], [2, 5, 1], [-1, 0.5, 7]])
_TINY, _HUGE = _PLAIN * 1e-20, _PLAIN * 1e20
_COMPLEX = _PLAIN + 1j * (_PLAIN.T - _PLAIN)
#: Substitution solves it exactly, and its inverse has elements near 3**98.
_STEEP = np.eye(100) - 2 * np.tri(100, k=-1)
_FALLING = np.arange(60, 20, -1)
_WHOLE = {"axes": (0,), "keepdims": False}
_SYMMETRIC = [Witness([_PLAIN]), Witness([_PLAIN], order=1)]
_UNSIGNED = [Witness([np.ones(3, dtype)], {"axis": 0}) for dtype in ("uint8", "uint64")]
_HALVES = np.geomspace(0.1, 3000, 40).astype("float16")
_HALF_ROUNDINGS = [Witness([_HALVES], error=0)]
_SMALL = [Witness([np.geomspace(1e-7, 0.5, 40).astype(dtype)], is_native=True) for dtype in ("float32", "float16")]
_NEAR_TWO_FIFTHS = Witness([np.linspace(-0.414, -0.41, 9)], error=5e-15)


def _pinv(x, rtol, *, xp):
    u, values, vh = xp.linalg.svd(x, full_matrices=False)
    return (vh.mT / values @ u.mT,)


def _add_to_shared_zeros(kernel, rows, ids):
    xp = xp_keras.get_namespace(rows)
    return kernel(xp.broadcast_to(xp.zeros_like(rows[:, 0]), (2, 2)), rows.T, ids)


def _slopes_by_row(kernel, rows, ids):
    return xp_keras.vmap(xp_keras.grad(lambda row: (kernel(row, ids) ** 2).sum()))(rows)


def _write_what_is_there(kernel, x):
    xp = xp_keras.get_namespace(x)
    rows = xp.reshape(xp.cumulative_sum(x), (2, 3))
    block = xp.reshape(xp.take(rows, xp.asarray([2, 0, 1])) * 3, (1, 3))
    return kernel(rows, block, shape=(2, 3), key=(slice(0, 1, 1), slice(0, 3, 1)))


def _scatter_what_is_there(kernel, x):
    xp = xp_keras.get_namespace(x)
    rows = xp.reshape(xp.cumulative_sum(x, dtype=x.dtype), (2, 3))
    return kernel(rows, xp.reshape(xp.take(rows, xp.asarray([2, 0, 1])) * 3, (1, 3)), xp.asarray([0]))


def _beside_a_bin_of_nan(kernel, x):
    return kernel(x[:2], x[2:], xp_keras.get_namespace(x).asarray([1, 0]))[:1]


def _count_extremes(kernel, x):
    xp = xp_keras.get_namespace(x)
    cosines = xp.cos(xp.flip(x, axis=1))
    return xp.sum(cosines == kernel(cosines, axes=(1,), keepdims=True))


def _in_32_bit_mode(kernel, *operands):
    with importlib.import_module("xp_keras._backends.jax.hooks").enable_x64(False):
        return kernel(*operands)


_TENTHS = [np.full(5000, 0.1, "float32"), np.zeros(5000, "int32")]
_ANGLES = np.float32(np.random.default_rng(0).normal(size=(32, 2)))
_RECOMPUTED = Witness([_ANGLES], use=_count_extremes, is_native=True)
_ONE_ROW = [Witness([np.int32([sign, 2 * sign] * 3)], use=_scatter_what_is_there, is_native=True) for sign in (1, -1)]
_ROWS_AND_IDS = [np.float32([[1, 2, 3], [10, 20, 30]]), np.array([0, 1, 1])]
_LEAST, _GREATEST = np.array(-(2**31), "int32"), np.array(2**31 - 2**10 - 1, "int32")


def _changes(kernel, x, order):
    y = x[order]
    return y - kernel(x[:1], y)[:-1]


def _loss_in_half(kernel, x):
    return x - kernel(x, dtype=sys.modules["torch"].float16).float()


def _of_constant_masks(kernel, mask):
    places = sys.modules["torch"].arange(4)
    return mask & kernel(places < 1, places < 3)


WITNESSES = {
    "not_equal": [Witness([np.ones(4, bool)], use=_of_constant_masks, is_native=True)],
    "concat": [Witness([np.arange(100.0) % 11, np.arange(100)], {"axis": 0}, use=_changes, is_native=True)],
    "astype": [Witness([np.float32([2049, 4099])], use=_loss_in_half, is_native=True)],
    "abs": [Witness([_LEAST], use=lambda kernel, x: kernel(x) < 0, is_native=True)],
    "add": [Witness([_GREATEST, _GREATEST.copy()], use=lambda kernel, x, y: kernel(x, y) > x, is_native=True)],
    "subtract": [Witness([_LEAST, _GREATEST], use=lambda kernel, x, y: kernel(x, y) > x, is_native=True)],
    "multiply": [Witness([np.array(50_000, "int32")], use=lambda kernel, x: kernel(x, x) < 0, is_native=True)],
    "square": [Witness([np.array(50_000, "int32")], use=lambda kernel, x: kernel(x) < 0, is_native=True)],
    "negative": [Witness([_LEAST], use=lambda kernel, x: kernel(x) > 0, is_native=True)],
    "equal": [
        Witness(
            [np.ones(63, bool), np.ones(63, "uint8")], use=lambda kernel, mask, x: kernel(mask, x > 0), is_native=True
        )
    ],
    "matmul": [
        Witness([np.full((2, 3, 16), 99, "int16"), np.full((2, 16, 1), 99, "int16")]),
        Witness([np.full((1, 2**22), 0.1, "float32"), np.ones((2**22, 1), "float32")], error=1e-4),
    ],
    "argsort": [Witness([np.ones(3, "uint16")], {"axis": 0})],
    "acosh": [
        Witness([np.array([-1 + 1j])], order=1),
        *[Witness([np.geomspace(2, 1e38, 40).astype(dtype)], is_native=True) for dtype in ("float32", "bfloat16")],
    ],
    **dict.fromkeys(["erf", "expm1"], _SMALL),
    "atanh": [*_SMALL, _NEAR_TWO_FIFTHS],
    "log1p": [_NEAR_TWO_FIFTHS],
    **{
        name: [
            Witness([_FALLING.astype("uint8")], _WHOLE, is_native=True),
            Witness([-_FALLING.astype("int8")], _WHOLE, is_native=True),
            _RECOMPUTED,
        ]
        for name in ("max", "min")
    },
    **{
        name: [
            Witness([_FALLING.astype("uint8")], {"axis": 0}, is_native=True),
            Witness([-_FALLING.astype("int8")], {"axis": 0}, is_native=True),
        ]
        for name in ("argmax", "argmin")
    },
    "cholesky": [*_SYMMETRIC, Witness([np.complex64(_PLAIN)])],
    "cumulative_prod": [
        Witness([np.array([2.0, 0, 0, 3])], {"axis": 0}, 2),
        *_UNSIGNED,
    ],
    "cumulative_sum": _UNSIGNED,
    "det": [
        Witness([np.float32(np.full((3, 3), 9000) + np.eye(3))]),
        Witness([np.float32(np.diag([1e30, 1e30, 1e-30, 1e-30]))]),
        Witness([_COMPLEX]),
        Witness([np.diag([1.0, 2, 3, 0])], order=1),
        Witness([2 * np.eye(4)], order=2),
    ],
    "sum": [Witness([np.full(2**22, 0.1, "float32")], _WHOLE, error=1e-4)],
    "exp": [Witness([np.full(64, 88.5, dtype)]) for dtype in ("float32", "bfloat16")],
    "divide": [Witness([np.full(3, 41, "float32"), np.array(41, "float32")], error=0)],
    "differentiate_as": [Witness([2 * np.eye(3), np.array(1e-9)], {"compute": _pinv, "formula": smooth.pinv}, 1)],
    "eig": [
        Witness([np.complex64(_COMPLEX)], use=lambda kernel, x: kernel(x)[1][0] / kernel(x)[1][1]),
        Witness([np.float32(_HUGE)]),
        Witness([_TINY], order=1),
    ],
    "eigh": [
        *_SYMMETRIC,
        Witness([np.cos(np.arange(36.0) ** 2).reshape(6, 6)], error=1e-11),
        Witness([_HUGE], order=1),
        Witness([_TINY], order=1),
    ],
    "eigvalsh": _SYMMETRIC,
    "euclidean_norm": [Witness([np.float32([3e-20, 4e-20])], _WHOLE)],
    "fmod": [Witness([np.array([-7]), np.array([2])])],
    "hypot": [Witness([np.ones(1), np.ones(1)], order=2), Witness(all_pairs(_HALVES), error=0)],
    "gammaln": [Witness([np.float32([1, 1.00001, 1.99999])])],
    "inv": [Witness([_COMPLEX]), Witness([_PLAIN])],
    "floor_divide": [Witness(all_pairs(_HALVES), error=0)],
    "logaddexp": [Witness([np.ones(1), np.full(1, np.inf)], order=1)],
    "log2": [Witness([np.float32(2) ** np.arange(-120, 120, dtype="float32")], error=0), *_HALF_ROUNDINGS],
    "log10": [Witness([np.float32(10.0 ** np.arange(-30, 30))], error=0), *_HALF_ROUNDINGS],
    "lu": [Witness([_PLAIN], order=1), Witness([np.complex64(_COMPLEX)])],
    "nextafter": [Witness([np.ones(1), np.zeros(1)], order=1)],
    "overwrite": [Witness([np.float32([1, 2, 2, 1, 2, 1])], use=_write_what_is_there)],
    **{name: [Witness([np.full(64, 89, dtype)]) for dtype in ("float32", "bfloat16")] for name in ("sinh", "cosh")},
    "pow": [
        *[Witness([np.array([base]), np.array([power])], order=2) for base, power in ((0.0, 1.0), (2.0, 0.0))],
        Witness([np.array([0]), np.array([64])]),
        Witness([np.full(3, -np.inf), np.array(0.5)]),
    ],
    "prod": [Witness([_COMPLEX[0]], _WHOLE, 2)],
    "qr": [Witness([x], {"full": False}) for x in (np.float32(_HUGE), np.complex64(_COMPLEX))],
    "root_of_squares": [Witness([np.zeros(1)], order=1)],
    "scatter_add": [Witness(_ROWS_AND_IDS, use=_add_to_shared_zeros), *_ONE_ROW],
    "scatter_multiply": _ONE_ROW,
    **{
        name: [*_ONE_ROW, Witness([np.array([1, 0, np.nan, 2])], order=1, use=_beside_a_bin_of_nan)]
        for name in ("scatter_max", "scatter_min")
    },
    "sinc": [Witness([np.zeros(1)], order=2)],
    "slogdet": [Witness([_PLAIN]), Witness([_COMPLEX]), Witness([_COMPLEX], order=1)],
    "solve": [Witness([np.float32(_HUGE)] * 2), Witness([_COMPLEX] * 2)],
    "solve_triangular": [Witness([_STEEP, _STEEP @ np.ones((100, 1))], {"lower": True, "unit_diagonal": False})],
    "svd": [
        Witness([_PLAIN[:2]], {"full": False}),
        Witness([_TINY], {"full": False}),
        Witness([_TINY], {"full": False}, 1),
    ],
    "svdvals": [Witness([_TINY]), Witness([_TINY], order=2)],
    "take": [Witness(_ROWS_AND_IDS, {"axis": 0}, use=_slopes_by_row)],
    "totals": [Witness(_TENTHS, {"length": 1}, error=1e-6, use=_in_32_bit_mode)],
}


_ZERO, _ONE = np.zeros(3), np.ones(3)
#: For the rows that apply only under `grad`.
UNDER_GRAD = {
    "abs": Witness([_ZERO], order=1),
    "copysign": Witness([_ZERO, _ONE], order=1),
    "hypot": Witness([_ZERO, _ZERO], order=1),
    "clip": Witness([_ZERO, _ZERO, _ONE], order=1),
    **dict.fromkeys(["maximum", "minimum"], Witness([_ONE, _ONE], order=1)),
    "det": Witness([2 * np.eye(4)], order=2),
}


def observe(backend, kernel, witness, *, compiled):
    """Return the results of a call, or their derivative. Vectors are compared up to their signs."""
    xp = importlib.import_module(f"xp_keras.{backend.removeprefix('grad.')}")

    def function(*operands):
        results = leaves(witness.use(functools.partial(kernel, **witness.parameters), *operands))
        return [xp.abs(x) if len(results) > 1 and x.ndim > 1 else x for x in results]

    def curve(xp, t):
        rng = np.random.default_rng(0)
        steps = [direction_like(x, rng) * (abs(np.nan_to_num(x, posinf=0)).max() or 1) for x in witness.operands]
        moved = [xp.asarray(x) + t * xp.asarray(step) for x, step in zip(witness.operands, steps, strict=True)]
        return weighted_sum(xp, function(*moved))

    if witness.order:
        return derivatives(backend, curve, 0.0, witness.order)
    compiler = own_compiler(backend) if witness.is_native else xp_keras.jit
    run = compiler(function) if compiled else function
    return [host(x) for x in run(*map(xp.asarray, witness.operands))]


def _is_wrong(got, want, error):
    return got.shape != want.shape or not np.allclose(
        got.astype(complex), want.astype(complex), rtol=error, atol=0, equal_nan=True
    )


def fault_of_witness(backend, faulty, fixed, witness, *, compiled):
    """Return what `faulty` raises, or whether it is wrong."""
    try:
        want = observe(backend, fixed, witness, compiled=False)
    except np.linalg.LinAlgError:
        return False
    try:
        got = observe(backend, faulty, witness, compiled=compiled)
    except Exception as error:
        return error
    return any(_is_wrong(ours, theirs, witness.error) for ours, theirs in zip(got, want, strict=True))


def _differ_beyond_rounding(got, want):
    if (got.shape, got.dtype) != (want.shape, want.dtype):
        return True
    if not is_floating(want):
        return not np.array_equal(got, want)
    try:
        assert_same(got, want, zero_signs=True)
    except AssertionError:
        return True
    return False


def fault_of_call(faulty, fixed, operands, parameters):
    """Return what `faulty` raises, or whether it disagrees, on a call that `fixed` takes."""
    try:
        want = host(fixed(*operands, **parameters))
    except Exception:
        return False
    try:
        got = faulty(*operands, **parameters)
    except Exception as error:
        return error
    return _differ_beyond_rounding(host(got), want)


def _bend_by_forward_mode(xp, kernel, primitive):
    x = xp.asarray(_PLAIN)

    def curve(t):
        return weighted_sum(xp, kernel(x + t * x.mT, *[x] * (primitive == "solve")))

    return host(xp_keras.jacfwd(xp_keras.jacfwd(curve))(xp.asarray(np.zeros(()))))


def _slopes_far_out(backend, kernel, primitive, dtype):
    """Return gradients at the ends of the dtype's range, and where only a square or a weighted step leaves it."""
    largest, turn = float(np.finfo(dtype).max), 1 + 1j if dtype.startswith("complex") else 1
    sizes = np.array([0.9 * largest, *[largest**power for power in (0.6, 0.3, -0.6)]])
    call = {
        "prod": lambda x: kernel(x[:, :2], axes=(1,), keepdims=True),
        "cumulative_prod": lambda x: kernel(x, axis=1),
        "pow": lambda x: kernel(x, x * 0 + 0.25),
        **dict.fromkeys(["atan2", "hypot", "divide"], lambda x: kernel(xp_keras.get_namespace(x).stop_gradient(x), x)),
    }.get(primitive, kernel)

    def function(xp, x):
        return xp.real(call(x)) * xp.asarray(np.array([[1], [1], [largest**-0.55], [1]], np.finfo(dtype).dtype))

    return derivatives(backend, function, np.outer(sizes * turn, np.ones(16)).astype(dtype))[0]


def faults(backend, rule, primitive):
    """Yield, for each call, what the kernel before the row raises, or whether it is wrong."""
    xp, compiled = importlib.import_module(f"xp_keras.{backend}"), _is_for_a_compiler(rule)
    rows = [row for row in xp._backend.rules if primitive in row.names.split()]
    # Later rows may hide the fault in the calls that are tried here, so the row is compared with what it builds on.
    fixed = functools.partial(resolve_kernel, xp, PRIMITIVES[primitive], rules=rows[: rows.index(rule) + 1])
    faulty = functools.partial(resolve_kernel, xp, PRIMITIVES[primitive], rules=rows[: rows.index(rule)])
    dtypes = sorted(rule.dtypes & PRIMITIVES[primitive].dtypes & set(xp._backend.dtypes.by_name))
    if rule.when is not None and rule.when.__name__ in ("is_in_grad", "is_under_torch_func"):
        kernels = faulty("float64"), fixed("float64")
        # In inference mode, `grad` on torch goes through `torch.func`.
        with sys.modules["torch"].inference_mode() if "torch" in rule.when.__name__ else contextlib.nullcontext():
            fault = fault_of_witness(f"grad.{backend}", *kernels, UNDER_GRAD[primitive], compiled=False)
        yield fault
        return
    if rule.when is not None and rule.when.__name__ == "is_in_forward_mode":
        yield _is_wrong(*[_bend_by_forward_mode(xp, kernel("float64"), primitive) for kernel in (faulty, fixed)], 1e-2)
        return
    if rule.why == LEAVES_THE_RANGE:
        for dtype in set(dtypes) - {"bfloat16"}:
            slopes = [_slopes_far_out(backend, kernel(dtype), primitive, dtype) for kernel in (faulty, fixed)]
            yield _is_wrong(*slopes, 1e-1)
        return
    for witness in WITNESSES.get(primitive, ()):
        dtype = witness.operands[0].dtype.name
        if (backend != "numpy" or not witness.order) and dtype in dtypes:
            yield fault_of_witness(backend, faulty(dtype), fixed(dtype), witness, compiled=compiled)
    for dtype in dtypes if not compiled and PRIMITIVES[primitive].family != "decomposition" else ():
        kernels = faulty(dtype), fixed(dtype)
        yield from (fault_of_call(*kernels, *call) for call in general_calls(xp, dtype, PRIMITIVES[primitive]))


def assert_is_needed(backend, rule, primitive):
    """Without the row, a result must be wrong, or the kernel must raise the error that is named for the row."""
    patterns, errors = expected_errors(backend, rule), set()
    for fault in faults(backend, rule, primitive):
        if isinstance(fault, Exception):
            errors.add(text := f"{type(fault).__name__}: {fault}")
            if any(re.match(pattern, text, re.DOTALL) for pattern in patterns):
                return
        elif fault:
            return
    pytest.fail(
        f"Nothing shows that {backend} needs this row for {primitive}: {rule.why}. Remove it, add a witness, or name "
        f"its error in tests/rules/errors.py. The calls raised: {[text[:200] for text in sorted(errors)]}"
    )


@pytest.mark.sampled("jax", one_in=8)
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("backend", "rule", "primitive"), ROWS)
def test_row_is_still_needed(backend, rule, primitive):
    if not is_audited(backend):
        pytest.skip("the row is there for another supported release")
    if (backend, primitive, min(rule.dtypes)) in _KEPT_FOR_ACCELERATORS:
        pytest.skip("only an accelerator could tell")
    if primitive == "floor_divide" and "ends the process" in rule.why:
        pytest.skip("the proof would end the process")
    if "ahead of a scatter" in rule.why:
        pytest.skip("the order goes wrong only in some whole programs, such as one in tests/compiling/test_fusion.py")
    assert_is_needed(backend, rule, primitive)


@pytest.mark.skipif("numpy" not in BACKENDS, reason="NumPy is left out")
@pytest.mark.parametrize("mistake", [None, NameError("a mistake of the test")])
def test_a_needless_row_is_found_out(mistake, monkeypatch):
    def rounded_twice(x):
        return np.exp(x / 2) ** 2

    def before(x):
        if mistake:
            raise mistake
        return np.exp(x)

    rows = [Correction("exp", frozenset({"float64"}), Use(kernel), "none") for kernel in (before, rounded_twice)]
    xp = importlib.import_module("xp_keras.numpy")
    monkeypatch.setattr(xp, "_backend", dataclasses.replace(xp._backend, rules=rows))
    with np.errstate(all="ignore"), pytest.raises(pytest.fail.Exception, match="Nothing shows"):
        assert_is_needed("numpy", rows[1], "exp")
