"""The `special` extension: functions of `scipy.special`, under its names and signatures."""

from xp_keras._functions.extras.special import error_function, gamma, logistic, normal_quantiles

TOPICS = (error_function, gamma, logistic, normal_quantiles)
