"""Nearest neighbours."""

from xp_keras import get_namespace

from .distances import squared_distances


class NearestNeighbours:
    """Classifies by a vote among the `k` nearest rows. Labels count from 0."""

    def __init__(self, k=5):
        self.k = k

    def fit(self, x, labels):
        self.x_, self.labels_ = x, labels
        self.classes_ = int(get_namespace(labels).max(labels)) + 1
        return self

    def kneighbors(self, x):
        """Return the distances and the positions of the neighbours, the nearest first."""
        xp = get_namespace(x)
        squares, positions = xp.top_k(squared_distances(x, xp.asarray(self.x_)), self.k, mode="smallest")
        return xp.sqrt(squares), positions

    def predict(self, x):
        xp = get_namespace(x)
        votes = xp.take(xp.asarray(self.labels_), self.kneighbors(x)[1])
        return xp.argmax(xp.bincount(votes, length=self.classes_), axis=1)
