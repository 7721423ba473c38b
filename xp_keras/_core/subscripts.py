"""Reading the subscripts of `einsum`."""

from collections.abc import Sequence
from string import ascii_letters
from typing import Any

from xp_keras._core.errors import error
from xp_keras._core.shapes import as_integer
from xp_keras._core.typing import Array

#: A letter's code, or a negative number for an axis of the ellipsis, counted from its end.
Label = int
_Subscripts = list[Any]


def _read_letters(text: str) -> _Subscripts:
    before, dots, after = text.partition("...")
    if not set(before + after) <= set(ascii_letters):
        raise error(ValueError, f"{text!r} must consist of letters and at most one ellipsis.")
    return [*map(ord, before), *([...] if dots else []), *map(ord, after)]


def _read_numbers(items: Sequence[Any]) -> _Subscripts:
    numbers = [item if item is ... else as_integer(item, "a subscript") for item in items]
    if numbers.count(...) > 1 or not all(number is ... or 0 <= number < len(ascii_letters) for number in numbers):
        raise error(ValueError, "subscripts must lie between 0 and 51, with at most one ellipsis.")
    return numbers


def read_arguments(arguments: tuple[Any, ...]) -> tuple[Sequence[Any], list[_Subscripts], _Subscripts | None]:
    """Return the operands, their subscripts and the result's, from either of NumPy's two spellings."""
    if len(arguments) < 2:
        raise error(ValueError, "it takes subscripts and at least one operand.")
    if not isinstance(arguments[0], str):
        output = _read_numbers(arguments[-1]) if len(arguments) % 2 else None
        return arguments[:-1:2], [_read_numbers(each) for each in arguments[1::2]], output
    inputs, arrow, result = arguments[0].replace(" ", "").partition("->")
    terms = [_read_letters(term) for term in inputs.split(",")]
    if len(terms) != len(arguments) - 1:
        raise error(ValueError, f"the subscripts name {len(terms)} operands, but {len(arguments) - 1} were given.")
    return arguments[1:], terms, _read_letters(result) if arrow else None


def _expand(subscripts: _Subscripts, count: int) -> tuple[Label, ...]:
    """Replace the ellipsis by `count` labels."""
    return tuple([label for each in subscripts for label in (range(-count, 0) if each is ... else (each,))])


def labels_of(subscripts: _Subscripts, x: Array) -> tuple[Label, ...]:
    labels = _expand(subscripts, x.ndim - len(subscripts) + 1)
    if len(labels) != x.ndim:
        raise error(ValueError, f"an operand of {x.ndim} dimensions has {len(labels)} subscripts.")
    return labels


def output_labels(output: _Subscripts | None, inputs: list[tuple[Label, ...]]) -> tuple[Label, ...]:
    used = [label for labels in inputs for label in labels]
    uses = {label: sum([each == label for each in used]) for label in used}
    if output is None:
        return tuple(sorted(label for label, count in uses.items() if label < 0 or count == 1))
    broadcast = sum(label < 0 for label in uses)
    labels = _expand(output, broadcast)
    if len(set(labels)) != len(labels) or not set(labels) <= set(uses) or (broadcast and ... not in output):
        raise error(ValueError, "the result's subscripts must be distinct, occur in an operand, and keep any ellipsis.")
    return labels
