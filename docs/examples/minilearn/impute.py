"""Filling in missing values."""

from xp_keras import get_namespace


class Imputer:
    """Replaces NaN by its column's "mean" or "median", and by 0 in a column that had no value."""

    def __init__(self, strategy="mean"):
        self.strategy = strategy

    def fit(self, x):
        xp = get_namespace(x)
        statistic = {"mean": xp.nanmean, "median": xp.nanmedian}[self.strategy](x, axis=0)
        self.statistics_ = xp.where(xp.isnan(statistic), 0.0, statistic)
        return self

    def transform(self, x):
        xp = get_namespace(x, self.statistics_)
        return xp.where(xp.isnan(x), self.statistics_, x)
