"""The array class gives a view exactly where NumPy gives a writable one."""

import gc
import operator
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import xp_keras
from tests.support import BACKENDS, DEPTH
from tests.support.cases import leaves, lookup
from tests.support.compare import assert_same, host
from tests.support.extra_cases import EXTRAS
from tests.support.oracles import NUMPY, numpys
from tests.support.standard_cases import STANDARD

#: Where these have nothing to do, NumPy hands back the argument itself. Ours is an array of its own.
INDEPENDENT = {"diff", "histogram", "histogram2d", "histogramdd", "histogram_bin_edges", "linalg.matrix_power"}
#: These may end in a view of an array that they made themselves, and that is no larger.
END_IN_A_VIEW = {"apply_along_axis", "apply_over_axes", "ix_", "piecewise"}


def needs(backend):
    return pytest.mark.skipif(backend not in BACKENDS, reason=f"{backend} is not selected")


def counting(*shape):
    return np.arange(np.prod(shape, dtype=int), dtype="float32").reshape(shape)


def overwrite(x):
    """Change every element."""
    x[...] = host(x) == 0


def reached_by_a_write(result, arguments):
    before = [host(x).tobytes() for x in arguments]
    overwrite(result)
    return [host(x).tobytes() != old for x, old in zip(arguments, before, strict=True)]


def aliasing(arguments, convert, function):
    """For each result, return which of the arguments a write to it changes."""
    arrays = []
    converted = arguments.map(lambda x: arrays.append(convert(x.copy())) or arrays[-1])
    results = leaves(converted(function))
    is_writable = [hasattr(x, "__setitem__") and (not isinstance(x, np.ndarray) or x.flags.writeable) for x in results]
    reached = [
        reached_by_a_write(x, arrays) if can and not isinstance(x, np.generic) else [False] * len(arrays)
        for x, can in zip(results, is_writable, strict=True)
    ]
    return reached, results, arrays


# The bodies are shared, so TensorFlow, which compiles no step, stands for the others.
@pytest.mark.sampled("jax", one_in=64)
@pytest.mark.sampled("torch", "openvino", one_in=16)
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("case", STANDARD + EXTRAS, ids=lambda case: case.name)
def test_a_result_is_a_view_only_where_numpys_is(wrapping_xp, case):
    xp = wrapping_xp
    dtypes = [name for name in ("float32", "int32", "complex64", "bool") if name in case.dtypes]
    for _, arguments in case.examples(dtypes[: 4 if "tensorflow" in xp.__name__ else 1]):
        try:
            case.expected(arguments)
        except (ValueError, IndexError, TypeError, ZeroDivisionError):
            continue
        want, *_ = aliasing(arguments, np.asarray, case.oracle or numpys(case.name))
        got, results, _ = aliasing(arguments, xp.asarray, lookup(xp, case.name))
        pairs = zip(arguments.arrays(), results, strict=False)
        if case.name in INDEPENDENT or (
            case.name == "view" and any((x.dtype == bool) != (y.dtype == xp.bool) for x, y in pairs)
        ):
            want = [[False] * len(each) for each in want]
        if case.name == "broadcast_arrays":
            # NumPy warns against writing to those that it has spread.
            want = [[hit and x.shape == y.shape for hit in each] for each, (x, y) in zip(want, pairs, strict=True)]
        assert got == want, arguments
        for result, reached in zip(results, got, strict=True):
            if not any(reached) and getattr(result, "size", 0):
                is_its_own = result._owner is None or (case.name in END_IN_A_VIEW and result._owner.size == result.size)
                assert is_its_own, f"a copy keeps another array alive: {arguments}"


def random_view(rng, shape):
    """Return a generic function that NumPy answers with a view, or, for a reshape, perhaps with a copy."""
    rank, size = len(shape), int(np.prod(shape))
    axis, other = (int(each) for each in rng.integers(rank, size=2))
    order = tuple(int(each) for each in rng.permutation(rank))
    step = int(rng.choice([1, 2, -1]))
    key = (slice(None),) * axis + (slice(int(rng.integers(2)) if shape[axis] > 2 and step > 0 else None, None, step),)
    factor = int(rng.choice([each for each in range(1, size + 1) if size % each == 0]))
    options = [
        lambda xp, x: x[key],
        lambda xp, x: x.T,
        lambda xp, x: xp.permute_dims(x, order),
        lambda xp, x: xp.moveaxis(x, axis, other),
        lambda xp, x: xp.flip(x, axis),
        lambda xp, x: xp.flip(x),
        lambda xp, x: xp.expand_dims(x, axis),
        lambda xp, x: xp.atleast_1d(xp.squeeze(x)),
        lambda xp, x: xp.array_split(x, 2, axis)[0],
        lambda xp, x: xp.ravel(x),
        lambda xp, x: xp.reshape(x, (-1,)),
        lambda xp, x: xp.reshape(x, (factor, -1)),
        lambda xp, x: xp.reshape(x, (*shape[:axis], -1)),
        lambda xp, x: xp.reshape(x, (-1, 1, *shape[axis + 1 :])),
    ]
    if rank > 1:
        options += [lambda xp, x: xp.rot90(x, axis + other), lambda xp, x: xp.unstack(x, axis=axis)[-1]]
    return options[rng.integers(len(options))]


def random_program(seed, shape, length=7):
    """Return a generic function that takes views of views, writes to each, and returns them all."""
    rng, arrays, steps = np.random.default_rng(seed), [counting(*shape)], []
    for _ in range(length):
        place = int(rng.integers(max(len(arrays) - 2, 0), len(arrays)))
        steps.append((place, random_view(rng, arrays[place].shape)))
        arrays.append(steps[-1][1](NUMPY, arrays[place]))

    def program(x):
        xp = NUMPY if isinstance(x, np.ndarray) else xp_keras.get_namespace(x)
        arrays = [x + 0]
        for place, step in steps:
            arrays.append(step(xp, arrays[place]))
        for number, array in enumerate(arrays):
            if number % 2:
                operator.iadd(array, 100 * number)
            else:
                array[:1] = array[:1] * 2
        return arrays

    return program


def assert_all_same(got, want):
    for ours, theirs in zip(got, want, strict=True):
        assert_same(ours, theirs)


def test_chains_of_views_share_what_numpys_share(wrapping_xp):
    for seed in range(DEPTH * (60 if "torch" in wrapping_xp.__name__ else 3)):
        program, x = random_program(seed, (2, 3, 4)), counting(2, 3, 4)
        assert_all_same(program(wrapping_xp.asarray(x)), program(x))


def test_chains_of_views_compile(wrapping_xp):
    for seed in range(DEPTH):
        program, x = random_program(100 + seed, (2, 3, 4), 5), counting(2, 3, 4)
        assert_all_same(xp_keras.jit(program)(wrapping_xp.asarray(x)), program(x))


def write_through_views(x):
    xp = NUMPY if isinstance(x, np.ndarray) else xp_keras.get_namespace(x)
    y, rows = x + 0, xp.shape(x)[0]
    y.T[0] = 1
    xp.reshape(y, (-1,))[::5] *= 2
    xp.reshape(xp.flip(y, 0), (rows, 12))[:, 1] += 3
    xp.reshape(xp.expand_dims(y[:, :, ::2], 1), (-1,))[...] *= 7
    xp.reshape(xp.moveaxis(y, 0, 2), (12, rows))[3] -= 4
    copies = [xp.reshape(y.mT, (rows, 12)), xp.ravel(y[:, :, ::2]), xp.reshape(y.T, (-1,))]
    for each in copies:
        each[...] += 1000
    return [y, *copies]


@needs("tensorflow")
def test_views_follow_unknown_lengths_in_tensorflow():
    import tensorflow as tf

    traced = tf.function(
        lambda x: write_through_views(xp_keras.wrap(x)), input_signature=[tf.TensorSpec((None, 3, 4))], autograph=False
    )
    for rows in (2, 5):
        assert_all_same(traced(counting(rows, 3, 4)), write_through_views(counting(rows, 3, 4)))


@needs("openvino")
def test_views_follow_a_dynamic_batch_in_openvino():
    import openvino as ov

    model = xp_keras.openvino.export(write_through_views, counting(2, 3, 4), dynamic_batch=True)
    compiled = ov.Core().compile_model(model, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
    assert_all_same(compiled(counting(5, 3, 4)).to_tuple(), write_through_views(counting(5, 3, 4)))


@needs("tensorflow")
def test_a_write_is_refused_where_unknown_lengths_decide_whom_it_reaches():
    import tensorflow as tf

    def trace(writes, copy=None):
        def function(x):
            xp, x = xp_keras.tensorflow, xp_keras.wrap(x)
            # NumPy makes a view if the two lengths are equal, and else a copy.
            y = xp.reshape(x.T, xp.shape(x), copy=copy)
            if writes:
                y += 1
            return y

        return tf.function(function, input_signature=[tf.TensorSpec((None, None))], autograph=False)(counting(2, 3))

    assert_same(trace(writes=False), counting(2, 3).T.reshape(2, 3))
    assert_same(trace(writes=True, copy=True), counting(2, 3).T.reshape(2, 3) + 1)
    with pytest.raises(xp_keras.TracingError, match="copy=True or copy=False"):
        trace(writes=True)


def loss_through_views(x):
    xp = xp_keras.get_namespace(x)
    y = x * x
    flat = xp.reshape(y, (-1,))
    xp.flip(y.T, 0)[0] *= 3
    total = xp.squeeze(xp.sum(flat, keepdims=True))
    total += y[0, 0]
    return total


def test_gradients_flow_through_writes_to_views(wrapping_xp):
    values, name = counting(2, 2) + 1, wrapping_xp.__name__
    x = wrapping_xp.asarray(values)
    if "jax" in name:
        gradient = sys.modules["jax"].grad(lambda x: xp_keras.unwrap(loss_through_views(x)))(x)
    elif "torch" in name:
        leaf = xp_keras.unwrap(x).requires_grad_()
        xp_keras.unwrap(loss_through_views(x)).backward()
        gradient = leaf.grad
    elif "tensorflow" in name:
        with sys.modules["tensorflow"].GradientTape() as tape:
            tape.watch(x)
            total = loss_through_views(x)
        gradient = tape.gradient(total, x)
    else:
        gradient = xp_keras.grad(loss_through_views)(x)
    assert_same(gradient, 2 * values * np.array([[2, 3], [1, 3]], "float32"))


@needs("torch")
def test_a_look_at_a_view_under_no_grad_keeps_its_gradient():
    import torch

    leaf = torch.ones(2, 2, requires_grad=True)
    x = xp_keras.wrap(leaf)
    view = x.T
    x *= 3
    with torch.no_grad():
        assert view.tolist() == [[3, 3], [3, 3]]
    xp_keras.unwrap(view).sum().backward()
    assert leaf.grad.tolist() == [[3, 3], [3, 3]]


def test_parts_bytes_and_dlpack_are_views(wrapping_xp):
    def program(xp, z):
        real, imag, words = xp.real(z), xp.imag(z), (z.view("int32") if xp is NUMPY else xp.view(z, xp.int32))
        real[0] = 5
        xp.reshape(imag, (-1,))[1] = 6
        xp.ravel(imag)[2] = 7
        words[1, 2] = 0
        xp.real(real)[1, 0] = 8
        xp.from_dlpack(z)[0, 0] *= 2
        return z, real, imag, words

    z = (counting(2, 2) * (1 + 2j)).astype("complex64")
    assert_all_same(program(wrapping_xp, wrapping_xp.asarray(z, copy=True)), program(NUMPY, z))


def test_einsum_gives_a_view_where_it_sums_nothing(wrapping_xp):
    def program(xp, x):
        diagonal, turned, trace = xp.einsum("iji->ji", x), xp.einsum("...i->i...", x), xp.einsum("iji->j", x)
        diagonal[1:] *= -1
        turned[0, 1] += 100
        xp.reshape(diagonal, (-1,))[0] = 7
        xp.reshape(diagonal[2], (2, 1))[1] = 8
        trace[0] = 9
        return x, diagonal, turned, trace

    x = counting(2, 3, 2)
    assert_all_same(program(wrapping_xp, wrapping_xp.asarray(x, copy=True)), program(np, x))


def test_read_only_views_of_numpy_are_independent_and_writable(wrapping_xp):
    xp, x = wrapping_xp, wrapping_xp.ones((2, 2))
    for result in (xp.broadcast_to(x, (2, 2)), xp.diagonal(x), xp.linalg.diagonal(x), xp.broadcast_arrays(x[:1], x)[0]):
        result[0] = 0
    assert x.tolist() == [[1, 1], [1, 1]]


def test_reshape_without_a_copy_serves_any_layout(wrapping_xp):
    x = wrapping_xp.zeros((2, 3))
    wrapping_xp.reshape(x.T, (6,), copy=False)[1] = 1
    assert x.tolist() == [[0, 0, 0], [1, 0, 0]]


def test_a_reshape_that_copies_lets_its_source_go(wrapping_xp):
    x = wrapping_xp.zeros((2, 3))
    source, flat = weakref.ref(x), wrapping_xp.reshape(x.T, (6,))
    del x
    gc.collect(0)
    assert source() is None
    assert flat.shape == (6,)


def test_turning_a_view_over_and_over_adds_no_work(wrapping_xp):
    x, want = wrapping_xp.asarray(counting(2, 2)), counting(2, 2)
    turned, theirs = x, want
    for _ in range(25):
        turned, theirs = wrapping_xp.rot90(turned).T, np.rot90(theirs).T
    turned[0] = theirs[0] = -1
    assert_same(x, want)
    assert len(turned._steps) == 1


def test_threads_that_write_to_disjoint_parts_lose_nothing(wrapping_xp):
    xp, rounds = wrapping_xp, 15
    x = xp.zeros((4, 4))
    shared = x.T

    def by_item(_):
        x[0] = x[0] + 1

    def by_own_view(row):
        row += 1

    def by_shared_view(_):
        shared[:, 2] += 1

    def by_new_view(_):
        xp.reshape(x, (-1,))[12:] += 1

    def repeat(write):
        for _ in range(rounds):
            write(x[1])

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(repeat, (by_item, by_own_view, by_shared_view, by_new_view)))
    finally:
        sys.setswitchinterval(interval)
    assert x.tolist() == shared.tolist() == [[rounds] * 4] * 4
