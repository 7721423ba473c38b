"""Clustering."""

from xp_keras import device, get_namespace, scan, while_loop

from .distances import squared_distances


def _nearest(x, centres):
    return get_namespace(x, centres).argmin(squared_distances(x, centres), axis=1)


def _spread_out(key, x, count):
    """k-means++: draw each centre with a chance in proportion to its squared distance from the earlier ones."""
    xp = get_namespace(x, key)

    def step(gaps, key):
        centre = x[xp.random.categorical(key, xp.log(gaps + 1e-30))]
        return xp.minimum(gaps, xp.sum((x - centre) ** 2, axis=1)), centre

    return scan(step, xp.full_like(x[:, 0], 1e30), xp.random.split(key, count))[1]


def k_means(key, x, count, max_iter=100):
    """Return the centres that Lloyd's algorithm reaches, and its number of steps. It can be compiled."""
    xp = get_namespace(x, key)
    x = xp.asarray(x)

    def step(state):
        turn, centres, _ = state
        members = _nearest(x, centres)
        sizes = xp.bincount(members, length=count)[:, None]
        means = xp.segment_sum(x, members, count) / xp.astype(xp.maximum(sizes, 1), x.dtype)
        moved = xp.where(sizes > 0, means, centres)
        return turn + 1, moved, xp.any(moved != centres)

    turns, centres, _ = while_loop(lambda s: s[2] & (s[0] < max_iter), step, (0, _spread_out(key, x, count), True))
    return centres, turns


class KMeans:
    def __init__(self, n_clusters, max_iter=100, seed=0):
        self.n_clusters, self.max_iter, self.seed = n_clusters, max_iter, seed

    def fit(self, x):
        xp = get_namespace(x)
        key = xp.random.key(self.seed, device=device(x))
        self.cluster_centers_, self.n_iter_ = k_means(key, x, self.n_clusters, self.max_iter)
        return self

    def predict(self, x):
        return _nearest(x, self.cluster_centers_)
