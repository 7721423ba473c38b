"""Tracking a hidden state from noisy measurements."""

import math

from xp_keras import get_namespace, scan


class KalmanFilter:
    """A state moves by `transition` and is measured by `observation`, each with normal noise of a given covariance."""

    def __init__(self, transition, observation, transition_noise, observation_noise):
        self.matrices = transition, observation, transition_noise, observation_noise

    def filter(self, measurements):
        """Return the mean state after each row, and the log likelihood. The first state is standard normal."""
        xp = get_namespace(measurements, *self.matrices)
        moves, reads, drift, noise = map(xp.asarray, self.matrices)

        def step(state, measured):
            mean, covariance = moves @ state[0], moves @ state[1] @ moves.T + drift
            shared, surprise = reads @ covariance, measured - reads @ mean
            spread = shared @ reads.T + noise
            gain = xp.linalg.solve(spread, shared).T
            mean = mean + gain @ surprise
            return (mean, covariance - gain @ shared), (mean, surprise, spread)

        start = xp.zeros_like(moves[0, :]), xp.diag(xp.ones_like(moves[0, :]))
        means, surprises, spreads = scan(step, start, measurements)[1]
        # All steps at once, as a stack, cost less than each within the loop.
        distances = xp.vecdot(surprises, xp.linalg.solve(spreads, surprises[..., None])[..., 0])
        return means, -xp.sum(distances + xp.linalg.slogdet(2 * math.pi * spreads)[1]) / 2
