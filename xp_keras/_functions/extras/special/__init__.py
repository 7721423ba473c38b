"""The `special` extension: functions of `scipy.special`, under its names and signatures."""

from xp_keras._functions.extras.special import (
    bessel,
    beta,
    entropy,
    error_function,
    gamma,
    incomplete_beta,
    incomplete_gamma,
    logistic,
    normal_quantiles,
    normal_tails,
    polygamma,
    psi,
)

TOPICS = (
    bessel, beta, entropy, error_function, gamma, incomplete_beta, incomplete_gamma, logistic, normal_quantiles,
    normal_tails, polygamma, psi,
)  # fmt: skip
