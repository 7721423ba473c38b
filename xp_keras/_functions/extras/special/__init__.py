"""The `special` extension: functions of `scipy.special`, under its names and signatures."""

from xp_keras._functions.extras.special import (
    beta,
    entropy,
    error_function,
    gamma,
    logistic,
    normal_quantiles,
    normal_tails,
    psi,
)

TOPICS = (beta, entropy, error_function, gamma, logistic, normal_quantiles, normal_tails, psi)
