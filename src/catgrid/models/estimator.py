"""Any scikit-learn estimator as a model."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.impute import SimpleImputer
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from catgrid.core.errors import Unsupported
from catgrid.core.settings import set_if_present
from catgrid.design import Design, Target, densify
from catgrid.models.base import Model, Watch


@dataclass(kw_only=True)
class Estimator(Model):
    """Gives the estimator what its tags say that it takes: else dense, and with medians for NaN."""

    regressor: Any = None
    classifier: Any = None

    def fit(self, X: Design, target: Target, watch: Watch | None = None) -> None:
        template = self.classifier if target.n_classes else self.regressor
        if template is None:
            raise Unsupported(f"it has no {'classifier' if target.n_classes else 'regressor'}")
        self.fitted = set_if_present(clone(template), random_state=self.seed, n_jobs=self.threads)
        tags, matrix = get_tags(self.fitted).input_tags, X.matrix()
        self.sparse = tags.sparse
        # Scikit-learn's trees take NaN and sparse matrices, but not both at once.
        fills = not tags.allow_nan or not isinstance(matrix, np.ndarray)
        imputer = SimpleImputer(strategy="median", add_indicator=True, keep_empty_features=True)
        self.imputer = imputer.fit(X.looked_up().numeric) if fills and X.looked_up().names else None
        weighted = target.weight is not None and has_fit_parameter(self.fitted, "sample_weight")
        options = {"sample_weight": target.weight} if weighted else {}
        self.fitted.fit(self._matrix(X), target.y, **options)
        if target.n_classes and not hasattr(self.fitted, "predict_proba"):
            raise Unsupported("its classifier gives no probabilities")
        self.n_classes = target.n_classes

    def predict(self, X: Design) -> np.ndarray:
        method = self.fitted.predict_proba if self.n_classes else self.fitted.predict
        return np.asarray(method(self._matrix(X)))

    def _matrix(self, X: Design) -> Any:
        X = X.looked_up()
        if self.imputer:
            names = tuple(self.imputer.get_feature_names_out())
            X = Design(self.imputer.transform(X.numeric).astype(np.float32), names, X.coded)
        return X.matrix() if self.sparse else densify(X.matrix())
