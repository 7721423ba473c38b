"""Random integers and booleans."""

from typing import Any

from xp_keras._core.declaration import public
from xp_keras._core.dtypes import BITS, INTEGER_RANGE, INTEGRAL, UNSIGNED
from xp_keras._core.errors import check_choice, error, type_name
from xp_keras._core.shapes import shape_of
from xp_keras._core.typing import Array, DType, Namespace, Shape, ShapeLike
from xp_keras._derived.threefry import unsigned_shift
from xp_keras._functions.random.arguments import as_key, check_fits, drawn_name, drawn_shape, real_beside
from xp_keras._functions.random.streams import fractions, two_fractions, two_keys, words
from xp_keras._operands.checks import checked_shape, is_seen
from xp_keras._operands.creation import filled
from xp_keras._operands.dtypes import dtype_named, name_of, python_scalar
from xp_keras._operands.lists import integer_array
from xp_keras._operands.promotion import cast

#: The golden ratio's fraction, as a signed word of each width. Its multiples spread evenly over all words.
_GOLDEN = {32: 0x9E3779B9 - 2**32, 64: 0x9E3779B97F4A7C15 - 2**64}


@public(apart="key")
def bits(key: Array, shape: ShapeLike = (), dtype: DType | None = None, *, xp: Namespace) -> Array:
    """Return unsigned integers of which every bit is random, by default in uint32.

    >>> xp.random.bits(xp.random.key(0), (2,)).tolist()
    [4070199207, 4202968722]
    """
    key, shape = as_key(xp, key), drawn_shape(xp, shape)
    name = drawn_name(xp, key, dtype, "uint32", UNSIGNED, "an unsigned integer")
    return cast(xp, words(xp, key, shape, BITS[name]), dtype_named(xp, name))


def in_unsigned_order(xp: Namespace, x: Array) -> Array:
    """Return signed integers that compare as the bits of `x` would without a sign."""
    return xp.bitwise_xor(x, INTEGER_RANGE[name_of(xp, x)][0])


def _unsigned_less(xp: Namespace, x1: Array, x2: Array) -> Array:
    return xp.less(in_unsigned_order(xp, x1), in_unsigned_order(xp, x2))


def _unsigned_remainder(xp: Namespace, x: Array, divisor: Array) -> Array:
    """Divide signed integers as if they had no sign. A divisor of 0 stands for one beyond the greatest."""
    # A positive divisor takes half of `x`, which has no sign. Either way, what is left is below twice the divisor.
    is_positive = xp.greater(divisor, 0)
    half = xp.remainder(unsigned_shift(xp, x, 1, BITS[name_of(xp, x)]), xp.where(is_positive, divisor, 1))
    rest = xp.where(is_positive, xp.bitwise_or(xp.multiply(half, 2), xp.bitwise_and(x, 1)), x)
    return xp.where(_unsigned_less(xp, rest, divisor), rest, xp.subtract(rest, divisor))


def _upper_product(xp: Namespace, x1: Array, x2: Array) -> Array:
    """Return the upper word of the product of two words without a sign, from the products of their halves."""
    width = BITS[name_of(xp, x1)]

    def halves(word: Array) -> tuple[Array, Array]:
        return unsigned_shift(xp, word, width // 2, width), xp.bitwise_and(word, 2 ** (width // 2) - 1)

    (high1, low1), (high2, low2) = halves(x1), halves(x2)
    carry, middle = halves(xp.add(xp.multiply(high1, low2), halves(xp.multiply(low1, low2))[0]))
    return xp.add(xp.add(xp.multiply(high1, high2), carry), halves(xp.add(xp.multiply(low1, high2), middle))[0])


def _without_bias(xp: Namespace, offset: Array, high: Array, low: Array, span: Array) -> Array:
    """Draw again where `offset`, which for a span beyond half a word is `low % span`, favours the small numbers.

    That is where `low` lies beyond the last whole multiple of the span. There the span is scaled by a fraction of two
    words: `high`, and `low` spread out again. All other numbers stay JAX's.
    """
    width = BITS[name_of(xp, span)]
    is_wide = _unsigned_less(xp, filled(xp, (), 2 ** (width // 2), span), span)
    is_beyond = _unsigned_less(xp, xp.negative(span), xp.subtract(low, offset))
    lower = _upper_product(xp, xp.multiply(low, _GOLDEN[width]), span)
    carry = _unsigned_less(xp, xp.add(xp.multiply(high, span), lower), lower)
    scaled = xp.add(_upper_product(xp, high, span), cast(xp, carry, span.dtype))
    return xp.where(xp.logical_and(is_wide, is_beyond), scaled, offset)


def _inclusive_bound(xp: Namespace, bound: Any, key: Array, name: str, what: str, *, is_upper: bool) -> Array:
    """Return the first or the last integer of a range within the dtype `name`, as the bits of a signed word."""
    width = max(BITS[name], 32)
    (least, greatest), signed = INTEGER_RANGE[name], dtype_named(xp, f"int{width}")
    too_far = f"{what} is beyond the range of {name}. Pass a wider dtype."
    number = python_scalar(bound) if xp._backend.arrays.adopt(bound) is None else None
    if number is not None:
        if not isinstance(number, int):
            raise error(TypeError, f"{what} must be an integer, not {type_name(bound)}.")
        if not least <= number <= greatest + is_upper:
            raise error(OverflowError, too_far)
        number = max(number - is_upper, least)
        return filled(xp, (), number - 2**width if number >= 2 ** (width - 1) else number, key, signed)
    given = clipped = integer_array(xp, bound, key, what)
    own_least, own_greatest = INTEGER_RANGE[name_of(xp, given)]
    if own_least < least:
        if is_seen(xp, xp.less(given, least)):
            raise error(OverflowError, too_far)
        clipped = xp.maximum(clipped, least)
    if own_greatest > greatest:
        # Compiled OpenVINO could not hold `greatest + 1`.
        if is_seen(xp, xp.greater(xp.subtract(xp.maximum(given, 1), int(is_upper)), greatest)):
            raise error(OverflowError, too_far)
        clipped = xp.minimum(clipped, greatest)
    word = cast(xp, clipped, signed)
    if not is_upper:
        return word
    # One that was clipped is the last already, and below the least integer there is none.
    stays = xp.not_equal(given, clipped)
    stays = xp.logical_or(stays, xp.equal(given, least)) if own_least <= least else stays
    return xp.where(stays, word, xp.subtract(word, 1))


def integers_between(
    xp: Namespace, key: Array, shape: Shape, minval: Any, maxval: Any, name: str = "int32", *, endpoint: bool = False
) -> Array:
    first = _inclusive_bound(xp, minval, key, name, "minval", is_upper=False)
    last = _inclusive_bound(xp, maxval, key, name, "maxval", is_upper=not endpoint)
    check_fits(xp, checked_shape(xp, first), shape, "minval")
    check_fits(xp, checked_shape(xp, last), shape, "maxval")
    ends = [in_unsigned_order(xp, each) if name in UNSIGNED else each for each in (first, last)]
    span = xp.where(xp.less(*ends), xp.add(xp.subtract(last, first), 1), 1)
    # Two words are the digits of one number, whose remainder is free of bias for a span of up to half a word.
    width = BITS[name_of(xp, span)]
    drawn = [words(xp, each, shape, width) for each in two_keys(xp, key)]
    high, low = [_unsigned_remainder(xp, word, span) for word in drawn]
    root = _unsigned_remainder(xp, filled(xp, (), 2 ** (width // 2), span), span)
    # The square wraps to 0 for a span beyond half a word. Left to overflow, it is saturated in Inductor's C++.
    root = xp.bitwise_and(root, 2 ** (width // 2) - 1)
    base = _unsigned_remainder(xp, xp.multiply(root, root), span)
    offset = _unsigned_remainder(xp, xp.add(xp.multiply(high, base), low), span)
    most = maxval - minval + endpoint if type(minval) is int and type(maxval) is int else 2 ** BITS[name]
    if most > 2 ** (width // 2):
        offset = _without_bias(xp, offset, drawn[0], drawn[1], span)
    return cast(xp, xp.add(first, offset), dtype_named(xp, name))


@public(apart="key minval maxval")
def randint(
    key: Array, shape: ShapeLike, minval: int | Array, maxval: int | Array, dtype: DType | None = None, *, xp: Namespace
) -> Array:
    """Return integers from `minval` up to but without `maxval`, by default in int32. An empty range gives `minval`.

    The chances are equal for a range of any size. A bound that the dtype cannot reach raises, or is clipped if it is
    traced.

    >>> xp.random.randint(xp.random.key(0), (5,), 0, 10).tolist()
    [9, 0, 2, 3, 1]
    """
    key, shape = as_key(xp, key), drawn_shape(xp, shape)
    return integers_between(xp, key, shape, minval, maxval, drawn_name(xp, key, dtype, "int32", INTEGRAL, "an integer"))


@public(apart="key p")
def bernoulli(
    key: Array, p: float | Array = 0.5, shape: ShapeLike | None = None, mode: str = "low", *, xp: Namespace
) -> Array:
    """Return booleans that are true with the probability `p`, by default in its shape.

    `p` counts in float32, in steps of 2**-23. With `mode="high"`, which takes twice as long, the steps are 2**-46.

    >>> xp.random.bernoulli(xp.random.key(0), 0.5, (4,)).tolist()
    [False, False, True, True]
    """
    key = as_key(xp, key)
    check_choice("mode", mode, ("low", "high"))
    p = real_beside(xp, p, key, xp.float32, "p")
    shape = shape_of(xp, p) if shape is None else drawn_shape(xp, shape)
    check_fits(xp, checked_shape(xp, p), shape, "p")
    if mode == "low":
        return xp.less(fractions(xp, key, shape), p)
    coarse, fine = two_fractions(xp, key, shape)
    return xp.less(fine, xp.subtract(p, coarse))
