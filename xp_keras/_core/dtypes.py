"""Dtypes by name: their categories, limits and promotion."""

from dataclasses import dataclass

BOOL = frozenset({"bool"})
SIGNED = frozenset({"int8", "int16", "int32", "int64"})
UNSIGNED = frozenset({"uint8", "uint16", "uint32", "uint64"})
HALF = frozenset({"float16", "bfloat16"})
FULL_FLOAT = frozenset({"float32", "float64"})
COMPLEX = frozenset({"complex64", "complex128"})

INTEGRAL = SIGNED | UNSIGNED
EXACT = BOOL | INTEGRAL
REAL_FLOAT = HALF | FULL_FLOAT
FLOATING = REAL_FLOAT | COMPLEX
REAL = INTEGRAL | REAL_FLOAT
ORDERED = BOOL | REAL
NUMERIC = REAL | COMPLEX
ALL = BOOL | NUMERIC

CATEGORIES = {
    "bool": BOOL,
    "signed integer": SIGNED,
    "unsigned integer": UNSIGNED,
    "integral": INTEGRAL,
    "real floating": REAL_FLOAT,
    "complex floating": COMPLEX,
    "numeric": NUMERIC,
}

BITS = {
    "bool": 8,
    "int8": 8, "int16": 16, "int32": 32, "int64": 64,
    "uint8": 8, "uint16": 16, "uint32": 32, "uint64": 64,
    "float16": 16, "bfloat16": 16, "float32": 32, "float64": 64,
    "complex64": 64, "complex128": 128,
}  # fmt: skip

# Kinds in the order of promotion: bool, integer, real floating, complex.
RANK = {name: rank for rank, names in enumerate((BOOL, INTEGRAL, REAL_FLOAT, COMPLEX)) for name in names}

REAL_PART = {"complex64": "float32", "complex128": "float64"}
COMPLEX_OF = dict.fromkeys(HALF | {"float32", "complex64"}, "complex64") | dict.fromkeys(
    ("float64", "complex128"), "complex128"
)

INTEGER_RANGE = (
    {"bool": (0, 1)}
    | {name: (-(2 ** (BITS[name] - 1)), 2 ** (BITS[name] - 1) - 1) for name in SIGNED}
    | {name: (0, 2 ** BITS[name] - 1) for name in UNSIGNED}
)


# Not a NamedTuple, whose properties the Dynamo of torch 2.7 cannot read.
@dataclass(frozen=True)
class FloatFormat:
    """The layout of a binary floating-point number."""

    fraction_bits: int
    max_exponent: int

    @property
    def eps(self) -> float:
        return 2.0**-self.fraction_bits

    @property
    def max(self) -> float:
        return (2 - self.eps) * 2.0**self.max_exponent

    @property
    def smallest_normal(self) -> float:
        return 2.0 ** (1 - self.max_exponent)

    @property
    def infinity_bits(self) -> int:
        return (2 * self.max_exponent + 1) << self.fraction_bits


FORMAT = {
    "float16": FloatFormat(10, 15),
    "bfloat16": FloatFormat(7, 127),
    "float32": FloatFormat(23, 127),
    "float64": FloatFormat(52, 1023),
    "complex64": FloatFormat(23, 127),
    "complex128": FloatFormat(52, 1023),
}


def signed_twin(name: str) -> str:
    """Return the signed integer dtype that is as wide as `name`."""
    return f"int{BITS[name]}"


def promote_names(first: str, second: str) -> str | None:
    """Promote as the standard says; across kinds, keep the floating operand's precision.

    None means that no dtype holds both, as for uint64 with a signed integer.
    """
    if first == second:
        return first
    low, high = sorted((first, second), key=lambda name: (RANK[name], BITS[name]))
    if high in COMPLEX and low == "float64":
        return "complex128"
    if RANK[low] != RANK[high]:
        return high
    if {low, high} == HALF:
        return "float32"
    if (low in UNSIGNED) == (high in UNSIGNED):
        return high
    signed, unsigned = (high, low) if low in UNSIGNED else (low, high)
    bits = max(BITS[signed], 2 * BITS[unsigned])
    return f"int{bits}" if bits <= 64 else None
