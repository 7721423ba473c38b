"""Evaluating a graph as another runtime might, within what rounding and the stated limits allow."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xp_keras._core.dtypes import COMPLEX, EXACT, FORMAT, HALF, INTEGER_RANGE, INTEGRAL, REAL_FLOAT
from xp_keras._derived.resizing import LONGEST_FOR_A_KERNEL
from xp_keras._graph.evaluation import Step, compute, plain_step
from xp_keras._graph.nodes import Node
from xp_keras._primitives.primitive import Trait

_Values = NDArray[Any]


def epsilon(name: str, narrowed: dict[str, str]) -> float:
    """Return the spacing of the floats in which a runtime computes a dtype. For half precision that is float32."""
    return FORMAT["float32" if name in HALF else narrowed.get(name, name)].eps


def narrowing(narrowed: dict[str, str]) -> Step:
    """Return the step that keeps of each result what a narrower dtype holds."""

    def kept(result: _Values) -> _Values:
        name = narrowed.get(result.dtype.name)
        with np.errstate(all="ignore"):
            return result if name is None else result.astype(name).astype(result.dtype)

    def step(node: Node, operands: list[_Values], parameters: dict[str, Any]) -> Any:
        result = plain_step(node, operands, parameters)
        return [*map(kept, result)] if node.is_decomposition else kept(result)

    return step if narrowed else plain_step


def in_double_precision(node: Node, operands: list[_Values], parameters: dict[str, Any]) -> _Values:
    """A runtime may round less often than NumPy, and overflow later."""
    is_between_floats = node.op == "astype" and {node.dtype.name, node.operands[0].dtype.name} <= REAL_FLOAT
    result = operands[0] if is_between_floats else plain_step(node, operands, parameters)
    if node.dtype.name in EXACT or node.is_decomposition:
        return result
    return result.astype("complex128" if node.dtype.name in COMPLEX else "float64", copy=False)


def _terms(node: Node, operands: list[_Values], parameters: dict[str, Any]) -> int:
    """Return the length of a sum that would be as inexact as the step."""
    x = operands[0]
    if node.op == "resize":
        # Runtimes work out the places of the samples in floats.
        return int(min(max(*x.shape[2:], *parameters["shape"]), LONGEST_FOR_A_KERNEL) ** 2)
    if node.family == "spatial":
        return math.prod(parameters.get("window") or operands[1].shape[1:])
    axes = parameters.get("axes", (parameters.get("axis", -1),))
    return math.prod([x.shape[axis] for axis in axes]) if node.has(Trait.ACCUMULATES) else 1


class Noise:
    """The step that moves each rounded result by up to `ulps` of its last place, and varies what is unspecified."""

    def __init__(self, ulps: float, seed: int, narrowed: dict[str, str]) -> None:
        self._ulps, self._narrowed = ulps, narrowed
        self._random = np.random.default_rng(seed)
        self._plain = narrowing(narrowed)

    def __call__(self, node: Node, operands: list[_Values], parameters: dict[str, Any]) -> Any:
        with np.errstate(all="ignore"):
            if node.is_decomposition:
                return self._decomposition(node, operands, parameters)
            if node.dtype.name in EXACT:
                return self._exact(node, operands, self._plain(node, operands, parameters))
            if node.has(Trait.MOVES | Trait.PICKS | Trait.EXACT):
                return self._unspecified(self._plain(node, operands, parameters))
            size = self._ulps * epsilon(node.dtype.name, self._narrowed)
            size *= max(math.sqrt(_terms(node, operands, parameters)) / 4, 1)
            if node.has(Trait.ACCUMULATES) or node.op == "scatter_add":
                # Terms that cancel leave an error in proportion to themselves, not to the result.
                count = 2 if node.op == "scatter_add" else 1
                operands = [*[self._moved(x, size) for x in operands[:count]], *operands[count:]]
            result = self._moved(self._plain(node, operands, parameters), size)
            if node.has(Trait.ROUNDS_LIKE_OPERAND):
                result = result + np.nan_to_num(self._moved(operands[0], size) - operands[0])
            if node.has(Trait.CANCELS):
                terms = compute("add" if node.op == "subtract" else node.op, [np.abs(x) for x in operands], parameters)
                result = np.where(self._by_chance(np.abs(result) < 4 * size * terms), np.zeros_like(result), result)
            return self._unspecified(result)

    def _decomposition(self, node: Node, operands: list[_Values], parameters: dict[str, Any]) -> list[_Values]:
        """A stable method decomposes matrices that are off by a rounding of their greatest element.

        The signs of eigenvectors and singular vectors are open, and so is the basis that completes the latter.
        """
        size = self._ulps * epsilon(node.dtype.name, self._narrowed) / 4
        size *= max(math.sqrt(max(operands[0].shape[-2:])) / 4, 1)
        moved = [self._moved_by_the_greatest(x, size) for x in operands]
        results = [x if x.dtype.name in EXACT else self._moved(x, size) for x in self._plain(node, moved, parameters)]
        if node.op == "qr":
            results[0] = self._moved_by_the_greatest(results[0], size)
        elif node.op == "eigh":
            results[1] = results[1] * self._signs(results[0].shape, node.dtype)[..., None, :]
        elif node.op == "svd":
            (u, values, vh), signs = results, self._signs(results[1].shape, results[0].dtype)
            u, v = (self._completed(x, signs) for x in (u, vh.conj().mT))
            results = [u, values, v.conj().mT]
        return results

    def _signs(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> _Values:
        turned = np.exp(2j * np.pi * self._random.random(shape))
        return np.asarray(turned if dtype.kind == "c" else np.sign(turned.real), dtype)

    def _completed(self, vectors: _Values, signs: _Values) -> _Values:
        """Give the first columns these signs, and the others any values that a unit vector may have."""
        own, others = np.split(vectors, [signs.shape[-1]], axis=-1)
        return np.concatenate([own * signs[..., None, :], self._signs(others.shape, signs.dtype)], axis=-1)

    def _by_chance(self, is_close: _Values) -> _Values:
        """Choose half of the near misses. Noise alone would hardly ever hit 0, or make two numbers equal."""
        return is_close & (self._random.random(is_close.shape, np.float32) < 0.5) if is_close.any() else is_close

    def _moved(self, values: _Values, size: float) -> _Values:
        size = max(size, 1.5 * FORMAT[values.dtype.name].eps)
        change = self._random.random(values.shape, np.float32) * (2 * size) - size
        if values.dtype.name in COMPLEX:
            change = change + 1j * self._random.uniform(-size, size, values.shape)
        return np.where(np.isfinite(values), values + values * change, values).astype(values.dtype, copy=False)

    def _moved_by_the_greatest(self, matrices: _Values, size: float) -> _Values:
        greatest = np.abs(matrices).max((-2, -1), keepdims=True, initial=0)
        change = greatest * self._random.uniform(-size, size, matrices.shape)
        if matrices.dtype.name in COMPLEX:
            change = change + 1j * greatest * self._random.uniform(-size, size, matrices.shape)
        return np.asarray(matrices + change, matrices.dtype)

    def _unspecified(self, values: _Values) -> _Values:
        """Vary the signs of zeros and of NaN, and take subnormal numbers for 0."""
        name = values.dtype.name
        if name in COMPLEX:
            return values
        # The ops for `exp` and softmax give up a little above the least normal number.
        least = 4 * FORMAT["float32" if name in HALF else self._narrowed.get(name, name)].smallest_normal
        is_open = ~(np.abs(values) >= least) if name != "float16" else ~(np.abs(values) > 0)
        if not is_open.any():
            return values
        values = values.copy()
        chosen = values[is_open]
        factors = self._random.choice(np.array([1, 1, 0, -0.0], values.dtype), chosen.size)
        values[is_open] = np.where(np.isnan(chosen), np.copysign(chosen, factors), chosen * factors)
        return values

    def _exact(self, node: Node, operands: list[_Values], result: _Values) -> _Values:
        """Vary the equality of floats that are close, and the integers that stand for floats beyond their range."""
        if node.op in ("equal", "not_equal") and operands[0].dtype.name not in EXACT:
            size = 4 * self._ulps * epsilon(operands[0].dtype.name, self._narrowed)
            is_close = np.abs(operands[0] - operands[1]) < size * np.abs(operands[0])
            return np.where(self._by_chance(is_close), node.op == "equal", result)
        if node.op != "astype" or node.dtype.name not in INTEGRAL or node.operands[0].dtype.name in EXACT:
            return result
        low, high = INTEGER_RANGE[self._narrowed.get(node.dtype.name, node.dtype.name)]
        given = operands[0].astype("float64")
        anything = self._random.integers(low, high, result.shape, result.dtype, endpoint=True)
        return np.where((given > low - 1) & (given < high + 1), result, anything)
