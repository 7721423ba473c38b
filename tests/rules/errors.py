"""The error that a kernel raises without its row. Any other is no proof that the row is needed."""

_NO_TENSORFLOW_KERNEL = r"InvalidArgumentError: Value for attr 'T' of|NotFoundError: Could not find device for node"
_NO_XLA_KERNEL = r"InvalidArgumentError: Detected unsupported operations"
#: By backend and by words of the row's reason. A row that is not here must show a wrong result.
_ERRORS = {
    "tensorflow": {
        "there is no kernel": _NO_TENSORFLOW_KERNEL,
        "TensorFlow has no kernel": _NO_TENSORFLOW_KERNEL,
        "only the flooring kernel takes every integer dtype": _NO_TENSORFLOW_KERNEL,
        # Before these rows, the table has a kernel for integers alone, for real numbers alone, and none.
        "NaN misorders a sort": _NO_TENSORFLOW_KERNEL,
        "it has its own op": _NO_TENSORFLOW_KERNEL,
        "it has the faults of eigh": r"UnsupportedError: .* the library has no such function",
        "XLA has no": _NO_XLA_KERNEL,
        "lacks complex numbers": _NO_XLA_KERNEL,
        "division by zero raises": r"InvalidArgumentError: .*Integer division by zero",
        "fail at singular matrices": r"LinAlgError: .*not invertible",
        "it has no gradient": r"LookupError: gradient registry has no entry",
    },
    "mlx": {
        "only matrices of floats": r"ValueError: .*Only inexact types",
        "no kernel for complex numbers": r"ValueError: .*complex64",
        "takes no complex numbers": r"UnsupportedError: .* the library has no such function",
    },
    "torch": {
        "torch has no kernel": r"NotImplementedError: \S+ not implemented for 'UInt",
        "division by zero raises": r"RuntimeError: ZeroDivisionError",
        "cannot compare masks": r"InductorError: CppCompileError",
        "analysis of ranges": r"InductorError: TypeError: \s*A Boolean argument",
        "fail at singular matrices": r"_LinAlgError: .*singular",
        "other results than the standard's": r"NotImplementedError: .*torch.sign is not intended to support complex",
    },
}


def expected_errors(backend, rule):
    """Return patterns for the class and the message."""
    return [pattern for words, pattern in _ERRORS.get(backend, {}).items() if words in rule.why]
