"""Drawing from a distribution that is known only by its density."""

from xp_keras import fori_loop, get_namespace, grad, scan


def hamiltonian_monte_carlo(rng, log_density, start, draws, step_size=0.2, leaps=8):
    """Return the generator, and so many states of a chain. Further leading axes of `start` hold more chains.

    `log_density` gives a number for each chain.
    """
    xp = get_namespace(start)
    force = grad(lambda position: xp.sum(log_density(position)))

    def leapfrog(_, state):
        position, momentum = state
        position = position + step_size / 2 * momentum
        momentum = momentum + step_size * force(position)
        return position + step_size / 2 * momentum, momentum

    def energy(position, momentum):
        return xp.vecdot(momentum, momentum) / 2 - log_density(position)

    def transition(state, _):
        rng, position = state
        before = position, rng.standard_normal(position.shape, position.dtype)
        after = fori_loop(0, leaps, leapfrog, before)
        is_accepted = rng.exponential(size=position.shape[:-1]) > energy(*after) - energy(*before)
        position = xp.where(is_accepted[..., None], after[0], position)
        return (rng, position), position

    (rng, _), chain = scan(transition, (rng, start), length=draws)
    return rng, chain
