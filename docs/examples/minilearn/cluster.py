"""Clustering."""

from xp_keras import get_namespace


def _squared_distances(xp, x, centres):
    return xp.sum(xp.square(x[:, None, :] - centres), axis=-1)


class KMeans:
    """Lloyd's algorithm, started from the first row and then each time the row farthest from all centres."""

    def __init__(self, n_clusters, max_iter=100):
        self.n_clusters, self.max_iter = n_clusters, max_iter

    def fit(self, x):
        xp = get_namespace(x)
        x = xp.asarray(x)
        centres = x[:1]
        for _ in range(self.n_clusters - 1):
            farthest = xp.argmax(xp.min(_squared_distances(xp, x, centres), axis=1), keepdims=True)
            centres = xp.concat([centres, xp.take(x, farthest, axis=0)])
        clusters = xp.arange(self.n_clusters, device=x.device)
        for _ in range(self.max_iter):
            self.cluster_centers_ = centres
            members = xp.astype(self.predict(x) == clusters[:, None], x.dtype)
            sizes = xp.sum(members, axis=1, keepdims=True)
            centres = xp.where(sizes > 0, members @ x / xp.maximum(sizes, 1), centres)
            if xp.array_equal(centres, self.cluster_centers_):
                break
        self.cluster_centers_ = centres
        return self

    def predict(self, x):
        xp = get_namespace(x, self.cluster_centers_)
        return xp.argmin(_squared_distances(xp, xp.asarray(x), self.cluster_centers_), axis=1)
