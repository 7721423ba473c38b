"""Encoding sequences."""

from xp_keras import get_namespace


class LSTM:
    """A long short-term memory layer with given weights, whose gates are ordered input, forget, cell, output."""

    def __init__(self, kernel, recurrent_kernel, bias):
        self.kernel, self.recurrent_kernel, self.bias = kernel, recurrent_kernel, bias

    def transform(self, x, mask):
        """Return the last hidden state for `x` of shape (batch, time, features), skipping steps that `mask` omits."""
        xp = get_namespace(x, mask, self.kernel)
        mask = xp.expand_dims(mask, -1)
        # Padding may hold anything, and a NaN would reach the gradient even through a discarded step.
        inputs = xp.matmul(xp.where(mask, x, 0.0), self.kernel) + self.bias
        hidden = cell = xp.zeros_like(inputs[:, 0, : self.recurrent_kernel.shape[0]])
        for step, is_real in zip(xp.unstack(inputs, axis=1), xp.unstack(mask, axis=1), strict=True):
            admit, keep, candidate, emit = xp.split(step + hidden @ self.recurrent_kernel, 4, axis=1)
            updated = xp.special.expit(keep) * cell + xp.special.expit(admit) * xp.tanh(candidate)
            hidden = xp.where(is_real, xp.special.expit(emit) * xp.tanh(updated), hidden)
            cell = xp.where(is_real, updated, cell)
        return hidden
