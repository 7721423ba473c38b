"""A small scikit-learn-style library, written only against `xp`. Its tests run on all five backends."""

from .cluster import KMeans
from .impute import Imputer
from .recurrent import LSTM

__all__ = ["LSTM", "Imputer", "KMeans"]
