"""Optimal transport between two clouds of points."""

from xp_keras import get_namespace, while_loop


def sinkhorn(x, y, blur=0.5, tolerance=1e-5, steps=1000):
    """Return the cost of the entropic plan that moves the rows of `x` to those of `y`, which weigh alike.

    The loop runs until it has converged, and its gradient needs no bound on that.
    """
    xp = get_namespace(x, y)
    costs = xp.cdist(x, y, "sqeuclidean")

    def softened(potentials, costs):
        terms = (potentials - costs) / blur
        return -blur * xp.special.logsumexp(terms, axis=1, b=1 / xp.sum(xp.ones_like(potentials)))

    def step(state):
        turn, of_y, _ = state
        after = softened(softened(of_y, costs), costs.T)
        return turn + 1, after, xp.max(xp.abs(xp.stop_gradient(after - of_y)))

    start = 0, xp.zeros_like(costs[0, :]), xp.inf
    _, of_y, _ = while_loop(lambda state: (state[2] > tolerance) & (state[0] < steps), step, start)
    return xp.mean(costs * xp.exp((softened(of_y, costs)[:, None] + of_y - costs) / blur))
