"""Regression for counts."""

from xp_keras import get_namespace, grad, hessian, while_loop


def _deviance(coefficients, x, counts):
    xp = get_namespace(coefficients, x)
    logarithms = x @ coefficients
    return xp.sum(xp.exp(logarithms) - counts * logarithms)


def poisson_regression(x, counts, steps=50):
    """Return the coefficients of a Poisson GLM, the intercept first, and their standard errors."""
    xp = get_namespace(x, counts)
    x, counts = xp.concat([xp.ones_like(x[:, :1]), x], axis=1), xp.astype(counts, x.dtype)

    def newton(state):
        turn, coefficients, _ = state
        slope = grad(_deviance)(coefficients, x, counts)
        step = xp.linalg.solve(hessian(_deviance)(coefficients, x, counts), slope)
        return turn + 1, coefficients - step, xp.vecdot(step, slope)

    start = xp.concat([xp.log(xp.mean(counts))[None], xp.zeros_like(x[0, 1:])])
    _, fitted, _ = while_loop(lambda state: (state[2] > 1e-6) & (state[0] < steps), newton, (0, start, xp.inf))
    return fitted, xp.sqrt(xp.linalg.diagonal(xp.linalg.inv(hessian(_deviance)(fitted, x, counts))))
