"""Linear systems and linear models."""

from xp_keras import get_namespace, while_loop


def conjugate_gradients(apply, b, rtol=1e-6, max_iter=1000):
    """Solve `apply(x) == b` for a positive-definite operator. It can be compiled."""
    xp = get_namespace(b)
    b = xp.asarray(b)

    def goes_on(state):
        turn, _, residual, _ = state
        return (residual @ residual > rtol**2 * (b @ b)) & (turn < max_iter)

    def step(state):
        turn, x, residual, direction = state
        image = apply(direction)
        size = (residual @ residual) / (direction @ image)
        left = residual - size * image
        return turn + 1, x + size * direction, left, left + (left @ left) / (residual @ residual) * direction

    return while_loop(goes_on, step, (0, xp.zeros_like(b), b, b))[1]


class Ridge:
    """Least squares with a penalty, solved without forming the normal matrix."""

    def __init__(self, alpha=1.0):
        self.alpha = alpha

    def fit(self, x, y):
        xp = get_namespace(x, y)
        centred = xp.subtract(x, xp.mean(x, axis=0))
        self.coef_ = conjugate_gradients(lambda w: centred @ w @ centred + self.alpha * w, xp.matmul(y, centred))
        self.intercept_ = xp.mean(y) - xp.mean(x, axis=0) @ self.coef_
        return self

    def predict(self, x):
        return get_namespace(x).matmul(x, self.coef_) + self.intercept_
