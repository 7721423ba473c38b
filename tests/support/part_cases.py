"""Cases for the extras that take numbers apart: into fractions, bits, and real and imaginary parts."""

import numpy as np

from tests.support.cases import call, table
from tests.support.draw import BOOL, FLOAT, INTEGER
from tests.support.standard_cases import binary, floor_divide, unary

#: One dtype of each kind, for functions that only move elements or ask for the kind.
KINDS = ("bool", "uint16", "int64", "float32", "complex128")


def _floats(d):
    return call(d.floats_special())


def _nearly_real(d):
    x = d.plain(d.shape(empty=False))
    if d.dtype != "complex128" and d.integer(0, 2):
        return call(x)
    return call(np.asarray(x.real + d.choice(1e-18j, 1e-3j), np.result_type(x, 1j)), *d.choice((), (0.01,)))


def _packbits(d):
    x = d.values(d.choice((5,), (3, 11), (2, 8, 3), (0, 3), ()))
    return call(x, d.optional_axis(x), d.choice("big", "little"))


def _unpackbits(d):
    x = d.array(1, 3, empty=False)
    return call(x * np.uint8(37), d.optional_axis(x), d.choice(None, None, 3, -2, 90, -90), d.choice("big", "little"))


PARTS = table(
    ("rint", ("int8", "int64", "float16", "float32", "complex128"), _floats),
    ("modf frexp", ("int16", "int64", *FLOAT), _floats),
    ("spacing", ("int16", "float32", "float64"), _floats),
    ("divmod", ("uint8", "int64", "float32", "float64"), binary, lambda x1, x2: (floor_divide(x1, x2), x1 % x2)),
    ("bitwise_count", BOOL + INTEGER, unary),
    ("packbits", ("bool", "uint8", "int32", "int64"), _packbits),
    ("unpackbits", ("uint8",), _unpackbits),
    ("iscomplex iscomplexobj isrealobj", KINDS, unary),
    ("isscalar", ("float32",), lambda d: call(d.array(1, empty=False) if d.special else d.choice(2.5, "text", [1]))),
    ("real_if_close", ("float32", "complex128"), _nearly_real),
    ("sort_complex", ("int8", "int64", "float32", "complex64"), lambda d: call(d.floats_special(1))),
)
