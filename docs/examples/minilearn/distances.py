"""Distances between the rows of two matrices."""

from xp_keras import get_namespace


def squared_distances(a, b):
    """Return them by one product, in memory that does not grow with the number of features."""
    xp = get_namespace(a, b)
    # Far from the origin, the three terms would cancel.
    centre = xp.stop_gradient(xp.mean(b, axis=0))
    a, b = xp.subtract(a, centre), xp.subtract(b, centre)
    return xp.maximum(xp.sum(a * a, axis=1, keepdims=True) - 2 * (a @ b.T) + xp.sum(b * b, axis=1), 0.0)
