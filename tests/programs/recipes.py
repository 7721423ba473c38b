"""The steps from which programs are made. `Blanks` in `generate.py` fills in the names in braces."""

from typing import NamedTuple

from tests.programs.program import Kind

# NumPy's letters for kinds of dtype
FLOAT, INTEGER, BOOL, EXACT, NUMBER, ANY = "f", "iu", "b", "biu", "fiu", "bfiu"


class Recipe(NamedTuple):
    template: str
    kind: Kind
    #: The dtypes that {a} may have.
    takes: str
    #: How often it is tried. The weight of a group is shared among its recipes.
    weight: float
    is_write: bool = False


def _group(weight, kind, takes, *templates, is_write=False):
    return [Recipe(template, kind, takes, weight / len(templates), is_write) for template in templates]


def _calls(names, arguments):
    return [f"xp.{name}({arguments})" for name in names.split()]


def _operators(symbols, *forms):
    return [form.replace("?", symbol) for symbol in symbols.split() for form in forms]


_BINARY = ("{a} ? {b}", "{a} ? {b}", "{a} ? {number}", "{number} ? {a}")
_REDUCING = "{a}, axis={axes}, keepdims={flag}"

ELEMENTWISE = [
    *_group(14, Kind.COMPUTES, NUMBER, *_operators("+ - *", *_BINARY), "xp.square({a})", "{a} ** 2"),
    *_group(4, Kind.ROUNDS, FLOAT, *_operators("/", *_BINARY), "{a} / (abs({b}) + 1)", "xp.reciprocal({a})"),
    *_group(4, Kind.DECIDES, NUMBER, "-{a}", "-{a}", "abs({a})", "abs({a})", "xp.sign({a})", "+{a}"),
    *_group(
        8,
        Kind.ROUNDS,
        FLOAT,
        *_calls("exp exp exp tanh tanh log sqrt sin cos tan expm1 log1p log2 log10 exp2 cbrt sinc i0", "{a}"),
        *_calls("sinh cosh asin acos atan asinh acosh atanh deg2rad", "{a}"),
        *_calls("special.erf special.erfc special.expit special.ndtr special.logit special.gammaln", "{a}"),
        *_calls("log sqrt", "abs({a}) + 0.5"),
        *_calls("hypot atan2 logaddexp logaddexp2 pow special.xlogy", "{a}, {b}"),
        "{a} ** 3",
        "abs({a}) ** 0.5",
        "{a} ** -1",
        "2 ** {a}",
        "xp.round({a}, 1)",
    ),
    *_group(
        3,
        Kind.DECIDES,
        FLOAT,
        *_calls("floor ceil trunc round", "{a}"),
        *_calls("isnan isnan isinf isfinite isposinf isneginf", "{a}"),
        "xp.nan_to_num({a}, nan=1.5, posinf=9.0, neginf=-9.0)",
        "xp.heaviside({a}, {b})",
        "xp.copysign({a}, xp.fmax({b}, -9.0))",
        "xp.signbit(xp.fmax({a}, -9.0))",
    ),
    *_group(
        5,
        Kind.DECIDES,
        NUMBER,
        *_calls("maximum minimum maximum minimum fmax fmin", "{a}, {b}"),
        *_calls("maximum minimum", "{a}, {number}"),
        "xp.maximum({a}, 0)",
        "xp.clip({a}, 0, 6)",
        "xp.clip({a}, {b}, None)",
    ),
    *_group(2, Kind.COMPUTES, NUMBER, *_calls("floor_divide remainder fmod", "{a}, {b}"), "{a} % {number}"),
    *_group(5, Kind.DECIDES, ANY, *_operators("< <= > >= == !=", "{a} ? {b}", "{a} ? {number}")),
    *_group(1, Kind.ROUNDS, FLOAT, "xp.isclose({a}, {b})", "xp.isclose({a}, {b}, atol=0.3, equal_nan=True)"),
    *_group(4, Kind.DECIDES, EXACT, *_operators("& | ^", "{a} ? {b}"), "~{a}"),
    *_group(1, Kind.DECIDES, ANY, *_calls("logical_and logical_or logical_xor", "{a}, {b}"), "xp.logical_not({a})"),
    *_group(
        2, Kind.DECIDES, INTEGER, "{a} << {small}", "{a} >> {small}", "{a} >> ({b} & 7)", "{a} // {number}", "{a} ** 3"
    ),
    *_group(
        6,
        Kind.DECIDES,
        ANY,
        "xp.where({mask}, {a}, {b})",
        "xp.where({mask}, {a}, {b})",
        "xp.where({mask}, {a}, {number})",
        "xp.where({mask}, {number}, {a})",
        "xp.select([{mask}, {a} == {b}], [{a}, {b}], {number})",
    ),
    *_group(4, Kind.DECIDES, EXACT, "xp.astype({a}, {dtype})"),
    *_group(
        2,
        Kind.DECIDES,
        FLOAT,
        "xp.astype({a}, xp.bool)",
        "xp.astype({a}, {floating})",
        "xp.astype(xp.fmin(xp.fmax({a}, -100.0), 100.0), xp.int32)",
        "xp.astype(xp.fmin(abs({a}), 200.0), xp.uint8)",
    ),
]

ALONG_AXES = [
    *_group(
        5,
        Kind.COMPUTES,
        NUMBER,
        *_calls("sum sum sum nansum", _REDUCING + ", dtype={own}"),
        *_calls("cumsum nancumsum", "{a}, axis={axis}, dtype={own}"),
        "xp.cumulative_sum({a}, axis={axis}, dtype={own}, include_initial=True)",
        "xp.diff({a}, axis={axis})",
        "xp.trace({a}, dtype={own})",
    ),
    *_group(
        1,
        Kind.COMPUTES,
        NUMBER,
        "xp.prod({a}, axis={short_axis}, keepdims={flag}, dtype={own})",
        "xp.cumprod({a}, axis={short_axis}, dtype={own})",
    ),
    *_group(
        6,
        Kind.ROUNDS,
        FLOAT,
        *_calls("mean mean mean mean nanmean nanmean var std nanvar nanstd median nanmedian", _REDUCING),
        *_calls("special.softmax special.log_softmax special.logsumexp trapezoid gradient", "{a}, axis={axis}"),
        "xp.linalg.vector_norm({a}, axis={axis}, keepdims={flag})",
        "xp.quantile({a}, 0.3, axis={axis})",
        "{a} - xp.mean({a}, axis={axis}, keepdims=True)",
        "xp.average({a}, axis={axis}, weights=xp.ones_like({a}) + ({a} > 0))",
    ),
    *_group(4, Kind.DECIDES, ANY, *_calls("max min max min nanmax nanmin all any count_nonzero", _REDUCING)),
    *_group(1, Kind.COMPUTES, NUMBER, "xp.ptp({a}, axis={axes})", "{a} - xp.max({a}, axis={axis}, keepdims=True)"),
    *_group(
        4,
        Kind.DECIDES,
        ANY,
        *_calls("argmax argmin", "{a}, axis={axis}, keepdims={flag}"),
        "xp.sort({a}, axis={axis})",
        "xp.argsort({a}, axis={axis}, stable=True)",
        "xp.take_along_axis({a}, xp.argsort({a} != {number}, axis={axis}, stable=True), axis={axis})",
        "xp.searchsorted(xp.sort(xp.ravel({a})), {b})",
        "xp.isin({a}, {b})",
    ),
    *_group(
        4,
        Kind.COMPUTES,
        NUMBER,
        "{a} @ {matrix}",
        "{a} @ {matrix}",
        "{a} @ {b}.mT",
        "{a}.mT @ {b}",
        "xp.vecdot({a}, {b})",
        "xp.einsum('...i,...i->...', {a}, {b})",
        "xp.tensordot({a}, {b}, axes=((-1,), (-1,)))",
        "xp.outer({a}, {b})",
    ),
]

VIEWS = _group(
    12,
    Kind.MOVES,
    ANY,
    *["{a}[{key}]"] * 5,
    *["xp.reshape({a}, {shape})"] * 2,
    "{a}.T",
    "{a}.mT",
    "xp.permute_dims({a}, {order})",
    "xp.moveaxis({a}, {axis}, {other_axis})",
    "xp.swapaxes({a}, {axis}, {other_axis})",
    "xp.flip({a}, axis={axes})",
    "xp.expand_dims({a}, axis={axis})",
    "xp.squeeze({a}, axis={unit_axis})",
    "xp.ravel({a})",
    "xp.rot90({a})",
    "xp.atleast_2d({a})",
    "xp.array_split({a}, 2, axis={fixed_axis})[-1]",
)

COPIES = [
    *_group(
        10,
        Kind.MOVES,
        ANY,
        *["xp.concat([{a}, {like}], axis={axis})"] * 3,
        "xp.concat([{a}, {like}, {a}], axis=None)",
        "xp.stack([{a}, {like}], axis={axis})",
        "xp.roll({a}, {small}, axis={axis})",
        "xp.tile({a}, 2)",
        "xp.repeat({a}, 2, axis={axis})",
        "xp.pad({a}, {widths}, mode={mode})",
        "xp.broadcast_to({a}, (2, *xp.shape({a})))",
        "xp.copy(xp.broadcast_arrays({a}, {b})[0])",
        "xp.take({a}, {indices}, axis={fixed_axis})",
        "{a}[{fancy_key}]",
        "xp.tril({a})",
        "xp.triu({a}, 1)",
        "xp.diagonal({a})",
        "xp.delete({a}, 0, axis={fixed_axis})",
        "xp.copy({a})",
        "xp.full_like({a}, {number})",
    ),
    *_group(3, Kind.MOVES, ANY, "{constant}"),
]

WRITES = [
    *_group(
        7,
        Kind.MOVES,
        ANY,
        "{a}[{key}] = {number}",
        "{a}[{key}] = xp.copy({like}[{key}])",
        "{a}[{key}] = xp.flip({like}[{key}])",
        "{a}[...] = {b}",
        "{a}[{fancy_key}] = {number}",
        "{a}[{fancy_key}] = xp.flip({like}[{fancy_key}])",
        "{a}[{a} > {number}] = {number}",
        "{a}[{like} == {a}] = {number}",
        is_write=True,
    ),
    *_group(
        4,
        Kind.COMPUTES,
        NUMBER,
        *_operators("+= -= *=", "{a} ? {b}", "{a} ? {number}", "{a}[{key}] ? {number}"),
        is_write=True,
    ),
    *_group(1, Kind.DECIDES, EXACT, *_operators("&= |= ^=", "{a} ? {b}"), is_write=True),
]

#: Indices that a compiler cannot know, and that are out of range in one run.
BY_PLACES = [
    *_group(
        4,
        Kind.MOVES,
        ANY,
        "xp.take({a}, {places}, axis={axis})",
        "{a}[{places}]",
        "{a}[..., {places}]",
        "{a}[{places}, xp.flip({places})]",
        "xp.copy({a}[{places}[0]])",
        "xp.at({a})[{places}, xp.flip({places})].set({number})",
    ),
    *_group(0.5, Kind.COMPUTES, NUMBER, "xp.at({a})[{places}].add({number})"),
    *_group(1, Kind.MOVES, ANY, "{a}[{places}] = {number}", "{a}[..., {places}[1]] = {number}", is_write=True),
]

WITH_NATIVE_ARRAYS = [
    *_group(1, Kind.DECIDES, NUMBER, "xp_keras.associative_scan(xp.maximum, xp.stack([{a}, -{a}, {a} * 0]))"),
    *_group(1, Kind.MOVES, ANY, "xp_keras.wrap(xp_keras.unwrap({a}))", "xp.stack([xp_keras.unwrap({a}), {like}])"),
    *_group(1, Kind.COMPUTES, NUMBER, "xp.add(xp_keras.unwrap({a}), {b})", "{a} * xp_keras.unwrap({b})"),
]

#: On a dynamic axis, these lengths are symbols.
WITH_LENGTHS = [
    *_group(
        2,
        Kind.ROUNDS,
        FLOAT,
        "{a} / ({b}.shape[0] + 1)",
        "{a} * {a}.size ** 0.5",
        "xp.sum({a}, axis={axis}) / {a}.shape[{axis}]",
        "{a} + xp.arange({a}.shape[-1], dtype={own}) / 2",
    ),
    *_group(
        2,
        Kind.MOVES,
        ANY,
        "xp.copy({a}[: {b}.shape[0] // 2 + 1])",
        "xp.copy({a}[..., {a}.shape[-1] - {small} :])",
        "xp.roll({a}, {a}.shape[0] // 3, axis=0)",
        "xp.copy(xp.reshape({a}, ({a}.shape[0] * {a}.shape[1], *{a}.shape[2:])))",
        "xp.pad(xp.ravel({a}), (0, -{a}.size % 4))",
        "xp.full(({a}.shape[0] % 3 + 1, 2), {number}, dtype={own})",
    ),
]

_CENTRED = "({a} - xp.mean({a}, axis={axis}, keepdims=True))"

#: Layer norm, softmax and GELU, and what differs from them in one place. The runtimes fuse by resemblance.
#: A GELU is added to its input, since alone it cancels within one step, which the judge does not see.
LOOKALIKES = _group(
    3,
    Kind.ROUNDS,
    FLOAT,
    f"{_CENTRED} / xp.sqrt(xp.var({{a}}, axis={{axis}}, keepdims=True) + 0.01)",
    f"{_CENTRED} / xp.sqrt(xp.mean({_CENTRED} ** 2, axis={{other_axis}}, keepdims=True) + 0.01)",
    f"{_CENTRED} / (xp.std({{a}}, axis={{axis}}, keepdims=True) + 0.01)",
    "({a} - xp.mean({a}, axis=-1)) / (xp.std({a}, axis=-1) + 0.01)",
    "({a} - xp.mean({like}, axis=-1, keepdims=True)) / xp.sqrt(xp.var({a}, axis=-1, keepdims=True) + 0.01)",
    "xp.exp({a}) / xp.sum(xp.exp({a}), axis={axis}, keepdims={flag})",
    "xp.exp({a} - xp.max({a}, axis={axis}, keepdims=True)) / xp.sum(xp.exp({a}), axis={other_axis}, keepdims=True)",
    *[
        f"{{a}} + 0.5 * {{a}} * ({one} + xp.special.erf({{a}} / {root}))"
        for one, root in ((1, 2**0.5), (1, 1.41), (1.01, 2**0.5))
    ],
    *[
        f"{{a}} + 0.5 * {{a}} * (1 + xp.tanh(0.7978845608 * ({{a}} + {cubic} * {{a}} ** 3)))"
        for cubic in (0.044715, 0.045)
    ],
)

#: A matrix, or a stack of them, that is finite and well conditioned whatever the values of {a}.
_BOUNDED = "xp.tanh(xp.fmin(xp.fmax({a}, -9.0), 9.0))[..., :{order_of_matrix}]"
_DEFINITE = f"({_BOUNDED}.mT @ {_BOUNDED} / ({{a}}.shape[-2] + 1) + xp.eye({{order_of_matrix}}, dtype={{own}}))"

#: With its rows reversed, such a matrix needs pivots. A number is added, since errors are relative to the whole.
SOLVES = _group(
    2,
    Kind.ROUNDS,
    FLOAT,
    f"xp.linalg.solve(xp.flip({_DEFINITE}, axis=-2), {_BOUNDED}.mT) + 4",
    f"xp.linalg.inv({_DEFINITE}) + 2",
    f"xp.linalg.det(xp.flip({_DEFINITE}, axis=-1))",
    f"xp.linalg.slogdet({_DEFINITE})[1] + 1",
    f"xp.linalg.cholesky({_DEFINITE}) + 2",
)

TRACEABLE = ELEMENTWISE + ALONG_AXES + VIEWS + COPIES + WRITES + BY_PLACES + WITH_NATIVE_ARRAYS
TRACEABLE += WITH_LENGTHS + LOOKALIKES + SOLVES

_IDS = "xp.count_nonzero({like} > 0, axis={later_axes})"
_KEY = "xp.random.fold_in(xp.random.key({small}), xp.sum({a} > 0, dtype=xp.int32))"

#: Scattering and random numbers, which only the programs with blocks hold.
FUNCTIONAL = [
    *_group(
        4,
        Kind.DECIDES,
        ANY,
        "xp.at({a})[{key}].set({number})",
        "xp.at({a})[{fancy_key}].set(xp.flip({like}[{fancy_key}]))",
        "xp.at({a})[{like} > 0].set({number})",
        *[f"xp.at({{a}})[{{fancy_key}}].{how}(xp.flip({{like}}[{{fancy_key}}]))" for how in ("min", "max")],
    ),
    *_group(
        5,
        Kind.COMPUTES,
        NUMBER,
        *[f"xp.at({{a}})[{{fancy_key}}].{how}({{like}}[{{fancy_key}}])" for how in ("add", "subtract", "multiply")],
        "xp.at({a})[{key}].add({number})",
        *[f"xp.segment_sum({{a}}, {_IDS} % 4, 3)"] * 2,
    ),
    *_group(
        4,
        Kind.DECIDES,
        NUMBER,
        *_calls("segment_max segment_min", f"{{a}}, {_IDS} % 3, 2"),
        "xp.top_k({a}, min(2, {fixed_length}), axis={fixed_axis})[0]",
        "xp.top_k({a}, min(1, {fixed_length}), axis={fixed_axis}, mode='smallest')[1]",
    ),
    *_group(1, Kind.DECIDES, INTEGER, "xp.one_hot({a}, {small}, dtype={dtype})"),
    *_group(1, Kind.DECIDES, ANY, f"xp.random.uniform({_KEY}, xp.shape({{a}}), xp.float32)"),
]

#: Steps whose result's shape depends on values, which plain calls and models can take.
SIZED_BY_VALUES = [
    *_group(
        3, Kind.DECIDES, ANY, "{a}[{like} > {number}]", "xp.argwhere({a})", "xp.flatnonzero({a})", "xp.unique({a})"
    ),
    *_group(1, Kind.MOVES, ANY, "{a}[{a} > {number}] = {like}[{a} > {number}]", is_write=True),
]
