"""A user's own encodings and models, as docs/extending.md describes. Stored models name them."""

from dataclasses import dataclass

import numpy as np

from catgrid.design import densify
from catgrid.encodings.base import Encoder
from catgrid.encodings.embedding import Embedding
from catgrid.models.base import Model
from catgrid.models.tree import Tree


class LogCount(Encoder):
    def encode(self, X):
        counts = [dictionary.counts for dictionary in self.dictionaries_.values()]
        return X.with_tables([np.log1p(count)[:, None] for count in counts])


class Doubled(Embedding):
    def encode(self, X):
        return X.with_tables([2 * table for table in self.tables_])


@dataclass(kw_only=True)
class LeastSquares(Model):
    def fit(self, X, target, watch=None):
        self.slopes = np.linalg.lstsq(np.nan_to_num(densify(X.matrix())), target.y, 1e-6)[0]

    def predict(self, X):
        return np.nan_to_num(densify(X.matrix())) @ self.slopes


@dataclass(kw_only=True)
class Halved(Tree):
    def predict(self, X):
        return super().predict(X) / 2
