"""The closed vocabulary of operations from which every function is built."""

from xp_keras._core.dtypes import ALL, BOOL, COMPLEX, FLOATING, FULL_FLOAT, HALF, INTEGRAL, NUMERIC, REAL, REAL_FLOAT
from xp_keras._primitives import shapes
from xp_keras._primitives.primitive import Primitive, Trait

_ACCUMULATING = NUMERIC - HALF
_FULL_PRECISION = FLOATING - HALF

# Elementwise, of one operand
acos = Primitive("acos", "elementwise", FLOATING, shapes.same, traits=Trait.APPROXIMATE | Trait.ERASES_SIGN_OF_ZERO)
acosh = Primitive("acosh", "elementwise", FLOATING, shapes.same, traits=Trait.APPROXIMATE | Trait.ERASES_SIGN_OF_ZERO)
asin = Primitive("asin", "elementwise", FLOATING, shapes.same, traits=Trait.APPROXIMATE)
asinh = Primitive("asinh", "elementwise", FLOATING, shapes.same, traits=Trait.APPROXIMATE)
atan = Primitive("atan", "elementwise", FLOATING, shapes.same, traits=Trait.APPROXIMATE)
atanh = Primitive("atanh", "elementwise", FLOATING, shapes.same, traits=Trait.APPROXIMATE)
cos = Primitive("cos", "elementwise", FLOATING, shapes.same, traits=Trait.APPROXIMATE | Trait.ERASES_SIGN_OF_ZERO)
cosh = Primitive("cosh", "elementwise", FLOATING, shapes.same, traits=Trait.APPROXIMATE | Trait.ERASES_SIGN_OF_ZERO)
sin = Primitive("sin", "elementwise", FLOATING, shapes.same, traits=Trait.APPROXIMATE)
sinh = Primitive("sinh", "elementwise", FLOATING, shapes.same, traits=Trait.APPROXIMATE)
tan = Primitive("tan", "elementwise", FLOATING, shapes.same, traits=Trait.APPROXIMATE)
tanh = Primitive("tanh", "elementwise", FLOATING, shapes.same, traits=Trait.APPROXIMATE)
exp = Primitive("exp", "elementwise", FLOATING, shapes.same, traits=Trait.APPROXIMATE | Trait.ERASES_SIGN_OF_ZERO)
expm1 = Primitive("expm1", "elementwise", FLOATING, shapes.same, traits=Trait.APPROXIMATE)
log = Primitive(
    "log",
    "elementwise",
    FLOATING,
    shapes.same,
    traits=Trait.APPROXIMATE | Trait.MAGNIFIES_TINY | Trait.ERASES_SIGN_OF_ZERO,
)
log1p = Primitive("log1p", "elementwise", FLOATING, shapes.same, traits=Trait.APPROXIMATE)
log2 = Primitive("log2", "elementwise", FLOATING, shapes.same)
log10 = Primitive("log10", "elementwise", FLOATING, shapes.same)
sqrt = Primitive("sqrt", "elementwise", FLOATING, shapes.same, traits=Trait.MAGNIFIES_TINY)
reciprocal = Primitive("reciprocal", "elementwise", FLOATING, shapes.same)
ceil = Primitive(
    "ceil", "elementwise", REAL_FLOAT, shapes.same, traits=Trait.EXACT | Trait.JUMPS | Trait.MAGNIFIES_TINY
)
floor = Primitive(
    "floor", "elementwise", REAL_FLOAT, shapes.same, traits=Trait.EXACT | Trait.JUMPS | Trait.MAGNIFIES_TINY
)
round = Primitive("round", "elementwise", REAL_FLOAT, shapes.same, traits=Trait.EXACT | Trait.JUMPS)
trunc = Primitive("trunc", "elementwise", REAL_FLOAT, shapes.same, traits=Trait.EXACT | Trait.JUMPS)
erf = Primitive("erf", "elementwise", FULL_FLOAT, shapes.same, traits=Trait.APPROXIMATE)
erfc = Primitive("erfc", "elementwise", FULL_FLOAT, shapes.same)
expit = Primitive("expit", "elementwise", FULL_FLOAT, shapes.same)
gammaln = Primitive("gammaln", "elementwise", FULL_FLOAT, shapes.same)
negative = Primitive("negative", "elementwise", NUMERIC, shapes.same, traits=Trait.LINEAR | Trait.EXACT)
sign = Primitive("sign", "elementwise", NUMERIC, shapes.same, traits=Trait.EXACT | Trait.JUMPS | Trait.MAGNIFIES_TINY)
square = Primitive("square", "elementwise", NUMERIC, shapes.same, traits=Trait.ERASES_SIGN_OF_ZERO)
abs = Primitive("abs", "elementwise", NUMERIC, shapes.same, "real", traits=Trait.EXACT | Trait.ERASES_SIGN_OF_ZERO)
bitwise_invert = Primitive("bitwise_invert", "elementwise", INTEGRAL, shapes.same)
logical_not = Primitive("logical_not", "elementwise", BOOL, shapes.same)
isfinite = Primitive("isfinite", "elementwise", FLOATING, shapes.same, "bool")
isinf = Primitive("isinf", "elementwise", FLOATING, shapes.same, "bool")
isnan = Primitive("isnan", "elementwise", FLOATING, shapes.same, "bool")
signbit = Primitive("signbit", "elementwise", REAL_FLOAT, shapes.same, "bool")
real = Primitive("real", "elementwise", COMPLEX, shapes.same, "real", traits=Trait.EXACT)
imag = Primitive("imag", "elementwise", COMPLEX, shapes.same, "real", traits=Trait.EXACT)
conj = Primitive("conj", "elementwise", COMPLEX, shapes.same)
#: Never from complex to real.
astype = Primitive("astype", "elementwise", ALL, shapes.converted, "asked")

# Elementwise, of operands that broadcast
add = Primitive("add", "elementwise", NUMERIC, shapes.broadcast, traits=Trait.LINEAR | Trait.CANCELS)
subtract = Primitive("subtract", "elementwise", NUMERIC, shapes.broadcast, traits=Trait.LINEAR | Trait.CANCELS)
multiply = Primitive("multiply", "elementwise", NUMERIC, shapes.broadcast)
pow = Primitive("pow", "elementwise", NUMERIC, shapes.broadcast, traits=Trait.JUMPS | Trait.MAGNIFIES_TINY)
divide = Primitive("divide", "elementwise", FLOATING, shapes.broadcast)
atan2 = Primitive("atan2", "elementwise", REAL_FLOAT, shapes.broadcast, traits=Trait.MAGNIFIES_TINY)
copysign = Primitive("copysign", "elementwise", REAL_FLOAT, shapes.broadcast)
hypot = Primitive("hypot", "elementwise", REAL_FLOAT, shapes.broadcast)
logaddexp = Primitive("logaddexp", "elementwise", REAL_FLOAT, shapes.broadcast)
nextafter = Primitive("nextafter", "elementwise", REAL_FLOAT, shapes.broadcast, traits=Trait.EXACT)
floor_divide = Primitive("floor_divide", "elementwise", REAL, shapes.broadcast)
remainder = Primitive("remainder", "elementwise", REAL, shapes.broadcast)
fmod = Primitive("fmod", "elementwise", REAL, shapes.broadcast, traits=Trait.EXACT | Trait.JUMPS | Trait.MAGNIFIES_TINY)
maximum = Primitive("maximum", "elementwise", REAL, shapes.broadcast, traits=Trait.PICKS)
minimum = Primitive("minimum", "elementwise", REAL, shapes.broadcast, traits=Trait.PICKS)
bitwise_and = Primitive("bitwise_and", "elementwise", INTEGRAL, shapes.broadcast)
bitwise_or = Primitive("bitwise_or", "elementwise", INTEGRAL, shapes.broadcast)
bitwise_xor = Primitive("bitwise_xor", "elementwise", INTEGRAL, shapes.broadcast)
bitwise_left_shift = Primitive("bitwise_left_shift", "elementwise", INTEGRAL, shapes.broadcast)
bitwise_right_shift = Primitive("bitwise_right_shift", "elementwise", INTEGRAL, shapes.broadcast)
logical_and = Primitive("logical_and", "elementwise", BOOL, shapes.broadcast)
logical_or = Primitive("logical_or", "elementwise", BOOL, shapes.broadcast)
logical_xor = Primitive("logical_xor", "elementwise", BOOL, shapes.broadcast)
equal = Primitive("equal", "elementwise", ALL, shapes.broadcast, "bool")
not_equal = Primitive("not_equal", "elementwise", ALL, shapes.broadcast, "bool")
less = Primitive("less", "elementwise", REAL, shapes.broadcast, "bool")
less_equal = Primitive("less_equal", "elementwise", REAL, shapes.broadcast, "bool")
greater = Primitive("greater", "elementwise", REAL, shapes.broadcast, "bool")
greater_equal = Primitive("greater_equal", "elementwise", REAL, shapes.broadcast, "bool")
#: From the real and the imaginary parts.
complex = Primitive("complex", "elementwise", FULL_FLOAT, shapes.broadcast, "complex", traits=Trait.EXACT)
#: The first operand where the condition holds, else the second.
where = Primitive("where", "elementwise", ALL, shapes.broadcast, selector="condition", traits=Trait.MOVES)

# New shapes or types for the same elements
copy = Primitive("copy", "layout", ALL, shapes.same)
reshape = Primitive("reshape", "layout", ALL, shapes.given)
broadcast_to = Primitive("broadcast_to", "layout", ALL, shapes.given)
permute_dims = Primitive("permute_dims", "layout", ALL, shapes.permuted)
flip = Primitive("flip", "layout", ALL, shapes.flipped)
#: The key has an integer or a forward slice for each axis.
slice = Primitive("slice", "layout", ALL, shapes.sliced)
#: To a dtype of the same width.
bitcast = Primitive("bitcast", "layout", ALL, shapes.converted, "asked")

# Moving elements
concat = Primitive("concat", "movement", ALL, shapes.concatenated, traits=Trait.BATCHES_BY_SHIFTING | Trait.MOVES)
#: The indices are a vector.
take = Primitive("take", "movement", ALL, shapes.taken, selector="indices", traits=Trait.MOVES)
#: The other axes are equally long.
take_along_axis = Primitive(
    "take_along_axis",
    "movement",
    ALL,
    shapes.taken_along,
    selector="indices",
    traits=Trait.BATCHES_BY_SHIFTING | Trait.MOVES,
)
#: Of vectors: a copy with `x[indices]` set, by the last of repeated indices.
scatter = Primitive(
    "scatter", "movement", ALL, shapes.scattered, selector="indices", traits=Trait.SCATTERS | Trait.MOVES
)
#: The same, adding one by one. It also takes rows: `x` and the updates then have the same further axes.
scatter_add = Primitive(
    "scatter_add", "movement", _ACCUMULATING, shapes.scattered, selector="indices", traits=Trait.SCATTERS | Trait.LINEAR
)
flatnonzero = Primitive("flatnonzero", "movement", BOOL, shapes.by_values, "index", traits=Trait.GIVES_POSITIONS)

# Over at least one axis
sum = Primitive(
    "sum",
    "reduction",
    _ACCUMULATING,
    shapes.reduced,
    traits=Trait.LINEAR | Trait.ACCUMULATES | Trait.CANCELS | Trait.ERASES_SIGN_OF_ZERO,
)
prod = Primitive("prod", "reduction", _ACCUMULATING, shapes.reduced, traits=Trait.ACCUMULATES)
max = Primitive("max", "reduction", REAL, shapes.reduced, traits=Trait.PICKS)
min = Primitive("min", "reduction", REAL, shapes.reduced, traits=Trait.PICKS)
all = Primitive("all", "reduction", BOOL, shapes.reduced)
any = Primitive("any", "reduction", BOOL, shapes.reduced)
cumulative_sum = Primitive(
    "cumulative_sum", "along axis", _ACCUMULATING, shapes.along, traits=Trait.LINEAR | Trait.ACCUMULATES | Trait.CANCELS
)
cumulative_prod = Primitive("cumulative_prod", "along axis", _ACCUMULATING, shapes.along, traits=Trait.ACCUMULATES)
#: The first, with NaN winning.
argmax = Primitive("argmax", "along axis", REAL, shapes.without_axis, "index", traits=Trait.GIVES_POSITIONS)
argmin = Primitive("argmin", "along axis", REAL, shapes.without_axis, "index", traits=Trait.GIVES_POSITIONS)
#: Stable and ascending, with NaN last.
argsort = Primitive("argsort", "along axis", REAL, shapes.along, "index", traits=Trait.GIVES_POSITIONS)
#: Of two vectors.
searchsorted = Primitive("searchsorted", "search", REAL, shapes.searched, "index")
#: Of two axes or more.
matmul = Primitive(
    "matmul",
    "product",
    NUMERIC,
    shapes.product,
    traits=Trait.APPROXIMATE | Trait.ACCUMULATES | Trait.CANCELS | Trait.ERASES_SIGN_OF_ZERO,
)

# Of stacks of matrices that are not empty, with the results of the standard
cholesky = Primitive("cholesky", "decomposition", _FULL_PRECISION, shapes.same)
inv = Primitive("inv", "decomposition", _FULL_PRECISION, shapes.same)
det = Primitive("det", "decomposition", _FULL_PRECISION, shapes.per_matrix)
slogdet = Primitive("slogdet", "decomposition", _FULL_PRECISION, shapes.two_per_matrix, ("same", "real"))
solve = Primitive("solve", "decomposition", _FULL_PRECISION, shapes.solved)
#: Reads one triangle of the first operand. The stacks are equally long.
solve_triangular = Primitive("solve_triangular", "decomposition", _FULL_PRECISION, shapes.substituted)
#: Of square matrices: both factors in one, and the row that each step swapped in, as LAPACK gives them but from 0.
lu = Primitive("lu", "decomposition", _FULL_PRECISION, shapes.factors_and_pivots, ("same", "index"))
eig = Primitive("eig", "decomposition", _FULL_PRECISION, shapes.eigenpairs, ("complex", "complex"))
eigh = Primitive("eigh", "decomposition", _FULL_PRECISION, shapes.eigenpairs, ("real", "same"))
eigvalsh = Primitive("eigvalsh", "decomposition", _FULL_PRECISION, shapes.spectrum, "real")
svdvals = Primitive("svdvals", "decomposition", _FULL_PRECISION, shapes.spectrum, "real")
qr = Primitive("qr", "decomposition", _FULL_PRECISION, shapes.qr, ("same", "same"))
svd = Primitive("svd", "decomposition", _FULL_PRECISION, shapes.svd, ("same", "real", "same"))

fftn = Primitive(
    "fftn",
    "fourier",
    COMPLEX,
    shapes.transformed,
    traits=Trait.APPROXIMATE | Trait.ACCUMULATES | Trait.ERASES_SIGN_OF_ZERO,
)
ifftn = Primitive("ifftn", "fourier", COMPLEX, shapes.transformed)
rfft = Primitive(
    "rfft",
    "fourier",
    FULL_FLOAT,
    shapes.half_spectrum,
    "complex",
    traits=Trait.APPROXIMATE | Trait.ACCUMULATES | Trait.ERASES_SIGN_OF_ZERO,
)
irfft = Primitive("irfft", "fourier", COMPLEX, shapes.real_signal, "real")

# Composites. Each has a generic body, which says what it does, and is a place for a faster kernel.
detach = Primitive("detach", "composite", FLOATING, shapes.same, traits=Trait.ELEMENTWISE)
cbrt = Primitive("cbrt", "composite", FULL_FLOAT, shapes.same, traits=Trait.ELEMENTWISE)
root_of_squares = Primitive("root_of_squares", "composite", FULL_FLOAT, shapes.same, traits=Trait.ELEMENTWISE)
erfinv = Primitive("erfinv", "composite", FULL_FLOAT, shapes.same, traits=Trait.ELEMENTWISE)
digamma = Primitive("digamma", "composite", FULL_FLOAT, shapes.same, traits=Trait.ELEMENTWISE)
sinc = Primitive("sinc", "composite", _FULL_PRECISION, shapes.same, traits=Trait.ELEMENTWISE)
clip = Primitive("clip", "composite", REAL_FLOAT, shapes.broadcast, traits=Trait.ELEMENTWISE | Trait.PICKS)
triangle = Primitive("triangle", "composite", ALL, shapes.triangle, traits=Trait.BATCHES_BY_SHIFTING)
diagonal = Primitive("diagonal", "composite", ALL, shapes.diagonal, traits=Trait.BATCHES_BY_SHIFTING)
stack = Primitive("stack", "composite", ALL, shapes.stacked, traits=Trait.BATCHES_BY_SHIFTING)
repeat_each = Primitive("repeat_each", "composite", ALL, shapes.repeated, traits=Trait.BATCHES_BY_SHIFTING)
tile = Primitive("tile", "composite", ALL, shapes.tiled, traits=Trait.BATCHES_BY_SHIFTING)
windows = Primitive("windows", "composite", ALL, shapes.windowed, traits=Trait.BATCHES_BY_SHIFTING)
pad_constant = Primitive("pad_constant", "composite", ALL, shapes.padded, traits=Trait.BATCHES_BY_SHIFTING)
put = Primitive("put", "composite", ALL, shapes.scattered, selector="indices")
#: As `scatter_add`. NaN propagates, and elements that tie share a gradient equally.
scatter_max = Primitive(
    "scatter_max", "composite", REAL, shapes.scattered, selector="indices", traits=Trait.SCATTERS | Trait.PICKS
)
scatter_min = Primitive(
    "scatter_min", "composite", REAL, shapes.scattered, selector="indices", traits=Trait.SCATTERS | Trait.PICKS
)
scatter_multiply = Primitive(
    "scatter_multiply", "composite", _ACCUMULATING, shapes.scattered, selector="indices", traits=Trait.SCATTERS
)
reinterpret = Primitive("reinterpret", "composite", ALL, shapes.in_width, "asked", traits=Trait.BATCHES_BY_SHIFTING)
overwrite = Primitive("overwrite", "composite", ALL, shapes.overwritten)
compress = Primitive("compress", "composite", ALL, shapes.by_values, selector="mask")
distinct = Primitive("distinct", "composite", ALL, shapes.by_values)
isin = Primitive("isin", "composite", ALL, shapes.looked_up, "bool")
sort = Primitive("sort", "composite", REAL, shapes.ordered, traits=Trait.BATCHES_BY_SHIFTING)
partition = Primitive("partition", "composite", ALL, shapes.partitioned, traits=Trait.BATCHES_BY_SHIFTING)
argpartition = Primitive(
    "argpartition", "composite", ALL, shapes.partitioned, "index", traits=Trait.BATCHES_BY_SHIFTING
)
#: Along the last axis, the positions of the `k` largest or smallest, the most extreme first. NaN is the greatest,
#: and equal elements keep their order. `k` is at least 1, and at most the length.
top_positions = Primitive(
    "top_positions", "composite", REAL, shapes.top, "index", traits=Trait.BATCHES_BY_SHIFTING | Trait.GIVES_POSITIONS
)
order_statistics = Primitive("order_statistics", "composite", ALL, shapes.ranked, traits=Trait.BATCHES_BY_SHIFTING)
between_ranks = Primitive("between_ranks", "composite", ALL, shapes.quantiles, "asked")
mean = Primitive(
    "mean",
    "composite",
    _FULL_PRECISION,
    shapes.reduced,
    traits=Trait.BATCHES_BY_SHIFTING | Trait.ACCUMULATES | Trait.CANCELS | Trait.ERASES_SIGN_OF_ZERO,
)
var = Primitive("var", "composite", FULL_FLOAT, shapes.variance, traits=Trait.BATCHES_BY_SHIFTING)
weighted_mean = Primitive("weighted_mean", "composite", _FULL_PRECISION, shapes.weighted_mean, ("same", "same"))
euclidean_norm = Primitive(
    "euclidean_norm", "composite", _FULL_PRECISION, shapes.reduced, "real", traits=Trait.BATCHES_BY_SHIFTING
)
count_true = Primitive("count_true", "composite", BOOL, shapes.reduced, "index", traits=Trait.BATCHES_BY_SHIFTING)
count = Primitive("count", "composite", frozenset({"int32", "int64"}), shapes.counted)
#: `length` in place of each id that is negative or not below it. The result may be the operand itself.
confine = Primitive("confine", "composite", frozenset({"int32", "int64"}), shapes.confined)
#: The sum of the rows in each of `length` bins. Unlike `scatter_add`, it keeps the digits of a long float32 sum.
totals = Primitive("totals", "composite", _ACCUMULATING, shapes.binned, selector="bins")
count_between = Primitive("count_between", "composite", REAL, shapes.between_edges, "index")
correlate = Primitive("correlate", "composite", ALL - HALF, shapes.correlated)
#: Threefry-2x32 of a key's two words and a counter's two words, which broadcast.
threefry = Primitive(
    "threefry", "composite", frozenset({"uint32"}), shapes.two_broadcast, ("same", "same"), traits=Trait.ELEMENTWISE
)
differentiate_as = Primitive("differentiate_as", "composite", _FULL_PRECISION, shapes.as_computed)

# The layers of networks, which have generic bodies too. The first five take a batch, channels and spatial axes.
_SUMS = Trait.APPROXIMATE | Trait.ACCUMULATES | Trait.ERASES_SIGN_OF_ZERO
conv = Primitive("conv", "spatial", NUMERIC, shapes.convolved, traits=_SUMS | Trait.CANCELS)
conv_transpose = Primitive("conv_transpose", "spatial", FLOATING, shapes.spread_out, traits=_SUMS | Trait.CANCELS)
max_pool = Primitive("max_pool", "spatial", REAL_FLOAT, shapes.pooled, traits=Trait.PICKS)
avg_pool = Primitive("avg_pool", "spatial", REAL_FLOAT, shapes.pooled, traits=_SUMS | Trait.CANCELS)
resize = Primitive("resize", "spatial", REAL_FLOAT, shapes.resized, traits=_SUMS)
attention = Primitive("attention", "composite", REAL_FLOAT, shapes.attended, traits=_SUMS)
layer_norm = Primitive("layer_norm", "composite", REAL_FLOAT, shapes.normalized, traits=_SUMS)
gelu = Primitive(
    "gelu",
    "composite",
    REAL_FLOAT,
    shapes.gated,
    traits=Trait.ELEMENTWISE | Trait.APPROXIMATE | Trait.ROUNDS_LIKE_OPERAND,
)
LAYERS = "conv conv_transpose max_pool avg_pool resize attention layer_norm gelu"
