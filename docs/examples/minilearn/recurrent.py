"""Encoding sequences."""

from xp_keras import get_namespace, scan


class LSTM:
    """A long short-term memory layer with given weights, whose gates are ordered input, forget, cell, output."""

    def __init__(self, kernel, recurrent_kernel, bias):
        self.kernel, self.recurrent_kernel, self.bias = kernel, recurrent_kernel, bias

    def transform(self, x, mask):
        """Return the last hidden state for `x` of shape (batch, time, features), skipping steps that `mask` omits."""
        xp = get_namespace(x, mask, self.kernel)
        x, mask = xp.moveaxis(x, 1, 0), xp.moveaxis(mask, 1, 0)[..., None]
        # Padding may hold anything, and a NaN would reach the gradient even through a discarded step.
        inputs = xp.where(mask, x, 0.0) @ self.kernel + self.bias

        def step(state, row):
            (hidden, cell), (given, is_real) = state, row
            admit, keep, candidate, emit = xp.split(given + hidden @ self.recurrent_kernel, 4, axis=1)
            updated = xp.special.expit(keep) * cell + xp.special.expit(admit) * xp.tanh(candidate)
            emitted = xp.special.expit(emit) * xp.tanh(updated)
            return (xp.where(is_real, emitted, hidden), xp.where(is_real, updated, cell)), None

        shape = xp.shape(x)[1], self.recurrent_kernel.shape[0]
        zeros = xp.broadcast_to(xp.zeros_like(self.recurrent_kernel[:, 0]), shape)
        return scan(step, (zeros, zeros), (inputs, mask))[0][0]
