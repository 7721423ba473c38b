"""The closed vocabulary of operations from which every function is built."""

from xp_keras._core.dtypes import ALL, BOOL, COMPLEX, FLOATING, FULL_FLOAT, HALF, INTEGRAL, NUMERIC, REAL, REAL_FLOAT
from xp_keras._primitives import shapes
from xp_keras._primitives.primitive import Primitive

_ACCUMULATING = NUMERIC - HALF
_FULL_PRECISION = FLOATING - HALF

# Elementwise, of one operand
acos = Primitive("acos", "elementwise", FLOATING, shapes.same)
acosh = Primitive("acosh", "elementwise", FLOATING, shapes.same)
asin = Primitive("asin", "elementwise", FLOATING, shapes.same)
asinh = Primitive("asinh", "elementwise", FLOATING, shapes.same)
atan = Primitive("atan", "elementwise", FLOATING, shapes.same)
atanh = Primitive("atanh", "elementwise", FLOATING, shapes.same)
cos = Primitive("cos", "elementwise", FLOATING, shapes.same)
cosh = Primitive("cosh", "elementwise", FLOATING, shapes.same)
sin = Primitive("sin", "elementwise", FLOATING, shapes.same)
sinh = Primitive("sinh", "elementwise", FLOATING, shapes.same)
tan = Primitive("tan", "elementwise", FLOATING, shapes.same)
tanh = Primitive("tanh", "elementwise", FLOATING, shapes.same)
exp = Primitive("exp", "elementwise", FLOATING, shapes.same)
expm1 = Primitive("expm1", "elementwise", FLOATING, shapes.same)
log = Primitive("log", "elementwise", FLOATING, shapes.same)
log1p = Primitive("log1p", "elementwise", FLOATING, shapes.same)
log2 = Primitive("log2", "elementwise", FLOATING, shapes.same)
log10 = Primitive("log10", "elementwise", FLOATING, shapes.same)
sqrt = Primitive("sqrt", "elementwise", FLOATING, shapes.same)
reciprocal = Primitive("reciprocal", "elementwise", FLOATING, shapes.same)
ceil = Primitive("ceil", "elementwise", REAL_FLOAT, shapes.same)
floor = Primitive("floor", "elementwise", REAL_FLOAT, shapes.same)
round = Primitive("round", "elementwise", REAL_FLOAT, shapes.same)
trunc = Primitive("trunc", "elementwise", REAL_FLOAT, shapes.same)
erf = Primitive("erf", "elementwise", FULL_FLOAT, shapes.same)
erfc = Primitive("erfc", "elementwise", FULL_FLOAT, shapes.same)
expit = Primitive("expit", "elementwise", FULL_FLOAT, shapes.same)
gammaln = Primitive("gammaln", "elementwise", FULL_FLOAT, shapes.same)
negative = Primitive("negative", "elementwise", NUMERIC, shapes.same)
sign = Primitive("sign", "elementwise", NUMERIC, shapes.same)
square = Primitive("square", "elementwise", NUMERIC, shapes.same)
abs = Primitive("abs", "elementwise", NUMERIC, shapes.same, "real")
bitwise_invert = Primitive("bitwise_invert", "elementwise", INTEGRAL, shapes.same)
logical_not = Primitive("logical_not", "elementwise", BOOL, shapes.same)
isfinite = Primitive("isfinite", "elementwise", FLOATING, shapes.same, "bool")
isinf = Primitive("isinf", "elementwise", FLOATING, shapes.same, "bool")
isnan = Primitive("isnan", "elementwise", FLOATING, shapes.same, "bool")
signbit = Primitive("signbit", "elementwise", REAL_FLOAT, shapes.same, "bool")
real = Primitive("real", "elementwise", COMPLEX, shapes.same, "real")
imag = Primitive("imag", "elementwise", COMPLEX, shapes.same, "real")
conj = Primitive("conj", "elementwise", COMPLEX, shapes.same)
#: Never from complex to real.
astype = Primitive("astype", "elementwise", ALL, shapes.converted, "asked")

# Elementwise, of operands that broadcast
add = Primitive("add", "elementwise", NUMERIC, shapes.broadcast)
subtract = Primitive("subtract", "elementwise", NUMERIC, shapes.broadcast)
multiply = Primitive("multiply", "elementwise", NUMERIC, shapes.broadcast)
pow = Primitive("pow", "elementwise", NUMERIC, shapes.broadcast)
divide = Primitive("divide", "elementwise", FLOATING, shapes.broadcast)
atan2 = Primitive("atan2", "elementwise", REAL_FLOAT, shapes.broadcast)
copysign = Primitive("copysign", "elementwise", REAL_FLOAT, shapes.broadcast)
hypot = Primitive("hypot", "elementwise", REAL_FLOAT, shapes.broadcast)
logaddexp = Primitive("logaddexp", "elementwise", REAL_FLOAT, shapes.broadcast)
nextafter = Primitive("nextafter", "elementwise", REAL_FLOAT, shapes.broadcast)
floor_divide = Primitive("floor_divide", "elementwise", REAL, shapes.broadcast)
remainder = Primitive("remainder", "elementwise", REAL, shapes.broadcast)
fmod = Primitive("fmod", "elementwise", REAL, shapes.broadcast)
maximum = Primitive("maximum", "elementwise", REAL, shapes.broadcast)
minimum = Primitive("minimum", "elementwise", REAL, shapes.broadcast)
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
complex = Primitive("complex", "elementwise", FULL_FLOAT, shapes.broadcast, "complex")
#: The first operand where the condition holds, else the second.
where = Primitive("where", "elementwise", ALL, shapes.broadcast, selector="condition")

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
concat = Primitive("concat", "movement", ALL, shapes.concatenated)
#: The indices are a vector.
take = Primitive("take", "movement", ALL, shapes.taken, selector="indices")
#: The other axes are equally long.
take_along_axis = Primitive("take_along_axis", "movement", ALL, shapes.taken_along, selector="indices")
#: Of vectors: a copy with `x[indices]` set, by the last of repeated indices.
scatter = Primitive("scatter", "movement", ALL, shapes.scattered, selector="indices")
#: The same, adding one by one. It also takes rows: `x` and the updates then have the same further axes.
scatter_add = Primitive("scatter_add", "movement", _ACCUMULATING, shapes.scattered, selector="indices")
flatnonzero = Primitive("flatnonzero", "movement", BOOL, shapes.by_values, "index")

# Over at least one axis
sum = Primitive("sum", "reduction", _ACCUMULATING, shapes.reduced)
prod = Primitive("prod", "reduction", _ACCUMULATING, shapes.reduced)
max = Primitive("max", "reduction", REAL, shapes.reduced)
min = Primitive("min", "reduction", REAL, shapes.reduced)
all = Primitive("all", "reduction", BOOL, shapes.reduced)
any = Primitive("any", "reduction", BOOL, shapes.reduced)
cumulative_sum = Primitive("cumulative_sum", "along axis", _ACCUMULATING, shapes.along)
cumulative_prod = Primitive("cumulative_prod", "along axis", _ACCUMULATING, shapes.along)
#: The first, with NaN winning.
argmax = Primitive("argmax", "along axis", REAL, shapes.without_axis, "index")
argmin = Primitive("argmin", "along axis", REAL, shapes.without_axis, "index")
#: Stable and ascending, with NaN last.
argsort = Primitive("argsort", "along axis", REAL, shapes.along, "index")
#: Of two vectors.
searchsorted = Primitive("searchsorted", "search", REAL, shapes.searched, "index")
#: Of two axes or more.
matmul = Primitive("matmul", "product", NUMERIC, shapes.product)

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

fftn = Primitive("fftn", "fourier", COMPLEX, shapes.transformed)
ifftn = Primitive("ifftn", "fourier", COMPLEX, shapes.transformed)
rfft = Primitive("rfft", "fourier", FULL_FLOAT, shapes.half_spectrum, "complex")
irfft = Primitive("irfft", "fourier", COMPLEX, shapes.real_signal, "real")

# Composites. Each has a generic body, which says what it does, and is a place for a faster kernel.
detach = Primitive("detach", "composite", FLOATING, shapes.same)
cbrt = Primitive("cbrt", "composite", FULL_FLOAT, shapes.same)
root_of_squares = Primitive("root_of_squares", "composite", FULL_FLOAT, shapes.same)
erfinv = Primitive("erfinv", "composite", FULL_FLOAT, shapes.same)
digamma = Primitive("digamma", "composite", FULL_FLOAT, shapes.same)
sinc = Primitive("sinc", "composite", _FULL_PRECISION, shapes.same)
clip = Primitive("clip", "composite", REAL_FLOAT, shapes.broadcast)
triangle = Primitive("triangle", "composite", ALL, shapes.triangle)
diagonal = Primitive("diagonal", "composite", ALL, shapes.diagonal)
stack = Primitive("stack", "composite", ALL, shapes.stacked)
repeat_each = Primitive("repeat_each", "composite", ALL, shapes.repeated)
tile = Primitive("tile", "composite", ALL, shapes.tiled)
windows = Primitive("windows", "composite", ALL, shapes.windowed)
pad_constant = Primitive("pad_constant", "composite", ALL, shapes.padded)
put = Primitive("put", "composite", ALL, shapes.scattered, selector="indices")
#: As `scatter_add`. NaN propagates, and elements that tie share a gradient equally.
scatter_max = Primitive("scatter_max", "composite", REAL, shapes.scattered, selector="indices")
scatter_min = Primitive("scatter_min", "composite", REAL, shapes.scattered, selector="indices")
scatter_multiply = Primitive("scatter_multiply", "composite", _ACCUMULATING, shapes.scattered, selector="indices")
reinterpret = Primitive("reinterpret", "composite", ALL, shapes.in_width, "asked")
overwrite = Primitive("overwrite", "composite", ALL, shapes.overwritten)
compress = Primitive("compress", "composite", ALL, shapes.by_values, selector="mask")
distinct = Primitive("distinct", "composite", ALL, shapes.by_values)
isin = Primitive("isin", "composite", ALL, shapes.looked_up, "bool")
sort = Primitive("sort", "composite", REAL, shapes.ordered)
partition = Primitive("partition", "composite", ALL, shapes.partitioned)
argpartition = Primitive("argpartition", "composite", ALL, shapes.partitioned, "index")
#: Along the last axis, the positions of the `k` largest or smallest, the most extreme first. NaN is the greatest,
#: and equal elements keep their order. `k` is at least 1, and at most the length.
top_positions = Primitive("top_positions", "composite", REAL, shapes.top, "index")
order_statistics = Primitive("order_statistics", "composite", ALL, shapes.ranked)
between_ranks = Primitive("between_ranks", "composite", ALL, shapes.quantiles, "asked")
mean = Primitive("mean", "composite", _FULL_PRECISION, shapes.reduced)
var = Primitive("var", "composite", FULL_FLOAT, shapes.variance)
weighted_mean = Primitive("weighted_mean", "composite", _FULL_PRECISION, shapes.weighted_mean, ("same", "same"))
euclidean_norm = Primitive("euclidean_norm", "composite", _FULL_PRECISION, shapes.reduced, "real")
count_true = Primitive("count_true", "composite", BOOL, shapes.reduced, "index")
count = Primitive("count", "composite", frozenset({"int32", "int64"}), shapes.counted)
#: `length` in place of each id that is negative or not below it. The result may be the operand itself.
confine = Primitive("confine", "composite", frozenset({"int32", "int64"}), shapes.confined)
#: The sum of the rows in each of `length` bins. Unlike `scatter_add`, it keeps the digits of a long float32 sum.
totals = Primitive("totals", "composite", _ACCUMULATING, shapes.binned, selector="bins")
count_between = Primitive("count_between", "composite", REAL, shapes.between_edges, "index")
correlate = Primitive("correlate", "composite", ALL - HALF, shapes.correlated)
#: Threefry-2x32 of a key's two words and a counter's two words, which broadcast.
threefry = Primitive("threefry", "composite", frozenset({"uint32"}), shapes.two_broadcast, ("same", "same"))
differentiate_as = Primitive("differentiate_as", "composite", _FULL_PRECISION, shapes.as_computed)
