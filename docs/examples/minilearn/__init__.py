"""A small scikit-learn-style library, written only against xp_keras. Its tests run on every backend."""

from .cluster import KMeans
from .gaussian_process import GaussianProcess
from .glm import poisson_regression
from .impute import Imputer
from .kalman import KalmanFilter
from .linear import Ridge, conjugate_gradients
from .neighbours import NearestNeighbours
from .neural import MLPClassifier, training_step
from .recurrent import LSTM
from .sampling import hamiltonian_monte_carlo
from .transport import sinkhorn

__all__ = [
    "LSTM",
    "GaussianProcess",
    "Imputer",
    "KMeans",
    "KalmanFilter",
    "MLPClassifier",
    "NearestNeighbours",
    "Ridge",
    "conjugate_gradients",
    "hamiltonian_monte_carlo",
    "poisson_regression",
    "sinkhorn",
    "training_step",
]
