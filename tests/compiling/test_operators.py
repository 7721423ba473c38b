"""Under `jit`, an array's own operators and methods give the plain call's values, whatever the compiler's algebra."""

import importlib

import numpy as np
import pytest

from tests.support import BACKENDS
from tests.support.compare import host
from xp_keras import cond, grad, jit, scan

FINITE = [0.0, -0.0, 1e-30, -1e-10, 0.1, 1, -2.5, 41, 100, 1e10, 1e25, -3e38]
PAIRS = [each.ravel() for each in np.meshgrid(*[np.float32([*FINITE, np.inf, -np.inf, np.nan])] * 2)]


def namespace(backend):
    if backend not in BACKENDS:
        pytest.skip(f"{backend} is not selected")
    return importlib.import_module(f"xp_keras.{backend}")


@pytest.fixture(params=["jax", "torch", "tensorflow"])
def xp(request):
    return namespace(request.param)


def assert_all_same(got, want):
    assert got.keys() == want.keys()
    for name, values in want.items():
        assert host(got[name]).dtype == host(values).dtype, name
        np.testing.assert_allclose(host(got[name]), host(values), rtol=1e-5, atol=1e-37, err_msg=name)


def test_floats_follow_no_laws_of_algebra(xp):
    def results(xp, x, y):
        def shifted(carry, row):
            return carry, (row + 1e10) - 1e10

        return {
            "zero": x * 0,
            "mask": x * (y > 0).astype(x.dtype) if hasattr(x, "astype") else x * (y > 0).float(),
            "sum": (x + 1e10) - 1e10,
            "in a loop": scan(shifted, x[0], xp.reshape(x, (15, 15)))[1],
            "in a branch": cond(x[0] == 0, lambda: x * 1e30 * 1e-30, lambda: x),
            "quotients": x / y / y,
            "constants": x / xp.asarray(PAIRS[1]) == 1,
            "products": x * y - y * y,
            "magnitude": abs(x) >= 0,
            "square": x * x >= 0,
            "logarithm": xp.log(xp.exp(xp.round(x))),
        }

    with np.errstate(all="ignore"):
        want = results(np, *PAIRS)
    assert_all_same(jit(results)(xp, *map(xp.asarray, PAIRS)), want)


def test_a_cast_to_half_precision_rounds(xp):
    def results(x):
        halves = {name: xp.astype(x, getattr(xp, name)) for name in ("float16", "bfloat16")}
        return {name: xp.astype(half, x.dtype) - x for name, half in halves.items()}

    x = xp.asarray(np.float32([1.0001, 70000, np.pi]))
    assert_all_same(jit(results)(x), results(x))


def test_integers_wrap(xp):
    def results(xp, *arrays):
        found = {}
        for place, (whole, part) in enumerate([(x, x[:length]) for x in arrays for length in (1, 40)]):
            narrowed = xp.astype(whole, xp.int8)
            found |= {
                f"square {place}": whole * whole < 0,
                f"magnitude {place}": abs(part) < 0,
                f"negative {place}": -part < 0,
                f"successor {place}": ~part + 1 > ~part,
                f"halved {place}": whole * whole // 4,
                f"narrowed {place}": narrowed & (narrowed + 1),
            }
        return found

    limits = map(np.iinfo, ("int8", "int32"))
    arrays = [np.array([each.min, each.max, each.max // 3, -1, 3] * 8, each.dtype) for each in limits]
    assert_all_same(jit(results)(xp, *map(xp.asarray, arrays)), results(np, *arrays))


@pytest.mark.parametrize("width", [3, 37])
def test_a_value_is_the_same_for_all_its_readers(xp, width):
    def misses(a, b, c):
        found = []
        for y in (a * b, b * c + c * a, a * c + xp.mean(c)):
            peak = xp.max(y, axis=1, keepdims=True)
            found += [~xp.any(y == peak, axis=1), xp.max(y - peak, axis=1) != 0, ~xp.any(y == y[:, :1], axis=1)]
        return xp.stack(found)

    arrays = np.random.default_rng(0).normal(size=(3, 100, width)).astype("float32")
    assert not host(jit(misses)(*map(xp.asarray, arrays))).any()


def test_barriers_pass_gradients_on_also_at_nan(xp):
    def total(x, y):
        product = scan(lambda carry, row: (carry, row[0] * row[1] + 1), x[0], (x, y))[1]
        return xp.sum(product + x * y)

    x, y = xp.asarray([np.nan, 2.0]), xp.asarray([3.0, 5.0])
    for slopes in (jit(grad(total)), grad(jit(total))):
        assert host(slopes(x, y)).tolist() == [6, 10]


def test_jaxs_own_operators_give_what_they_do_in_the_plain_call():
    xp = namespace("jax")

    def results(x, y):
        bytes_ = [each.astype("int32").astype("int8") for each in (xp.clip(x, 0, 300), xp.clip(y, 0, 300))]
        return {"mask": x * (y > 0), "zero": 1 / (x + 0.0), "and": bytes_[0] & bytes_[1]}

    x, y = map(xp.asarray, PAIRS)
    assert_all_same(jit(results)(x, y), results(x, y))


def test_a_counter_on_jax_is_no_negative_exponent():
    xp = namespace("jax")
    powers = jit(lambda x, step: scan(lambda i, row: (i + step, row * 3**i), 0, x)[1])
    assert powers(xp.ones(3), 1).tolist() == [1, 3, 9]
    with pytest.raises(RuntimeError, match=r"no power of -1\. Make the base a float"):
        powers(xp.ones(3), -1).tolist()


def test_a_tape_outside_jit_finds_the_plain_calls_gradient():
    xp = namespace("tensorflow")
    import tensorflow as tf

    compiled, x = jit(lambda x: (scan(lambda c, row: (c * row, None), x[1], x)[0], xp.sqrt(x))), tf.constant([0.0, 3])
    compiled(x)
    with tf.GradientTape() as tape:
        tape.watch(x)
        product, _unused = compiled(x)
    assert host(tape.gradient(product, x)).tolist() == [9, 0]


def test_barriers_pass_through_jaxs_own_transformations():
    xp = namespace("jax")
    import jax

    compiled, x = jit(jax.checkpoint(lambda x: ((x + 1e10) - 1e10) * x)), xp.asarray(np.float32([1, 2]))
    assert jax.vmap(compiled)(x).tolist() == [0, 0]
    assert jax.vmap(jax.grad(compiled))(x).tolist() == [1, 2]
    assert jax.jvp(compiled, (x,), (x,))[1].tolist() == [1, 4]


@pytest.mark.deep
def test_torchs_own_methods_run_its_eager_kernels():
    xp = namespace("torch")
    import torch

    def results(x, y, small, shorts):
        written, out = x.clone(), torch.empty_like(x)
        written //= y
        torch.remainder(x, 0.1, out=out)
        square = x.reshape(15, 15).T
        return {
            **{name: getattr(x, name)() for name in ("expm1", "erf", "atanh", "acosh")},
            "quotient": x // y,
            "rest": x % y,
            "of a number": 2 % x,
            "rounded": x.div(y, rounding_mode="floor"),
            "root": x**-0.5,
            "root in place": x.clone().pow_(-0.5),
            "in place": written,
            "out": out,
            "transposed": (square * 2).expm1().T.view(-1),
            "in a branch": cond(x[0] == 0, x.expm1, lambda: x),
            **{name: getattr(small, name)() for name in ("min", "argmin")},
            "by axis": torch.stack(small.min(0)),
            "spread of one": x[:, None].var(1, correction=0),
            "count": (shorts > 0).sum(1, dtype=torch.int16),
            "of a mask": small.bool().min(),
            "least of a sign": torch.minimum(shorts[0, 3].sign(), shorts[0, 5]),
            "least of a size": torch.minimum(small[0].abs(), small[1]),
            "signed": (-small.to(torch.int8)).amax(),
        }

    arrays = [*map(xp.asarray, PAIRS), torch.tensor([9, 7, 3, 8, 5], dtype=torch.uint8)]
    arrays.append(torch.arange(16, dtype=torch.int16).reshape(2, 8))
    assert_all_same(jit(results)(*arrays), results(*arrays))


@pytest.mark.deep
def test_autograd_goes_back_through_an_eager_kernel():
    namespace("torch")
    import torch

    x = torch.tensor([1e-10, 1.0], requires_grad=True)
    jit(lambda x: x.expm1().square().sum() + x.cosh().sum())(x).backward()
    np.testing.assert_allclose(x.grad, [3e-10, 2 * np.expm1(1) * np.e + np.sinh(1)], rtol=1e-6)
