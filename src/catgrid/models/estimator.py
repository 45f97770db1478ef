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
        tags, X = get_tags(self.fitted).input_tags, X.looked_up()
        self.sparse = tags.sparse
        # Scikit-learn's trees take NaN and sparse matrices, but not both at once.
        fills = not tags.allow_nan or bool(X.coded)
        imputer = SimpleImputer(strategy="median", add_indicator=True, keep_empty_features=True)
        self.imputer = imputer.fit(X.numeric) if fills and X.names else None
        weighted = target.weight is not None and has_fit_parameter(self.fitted, "sample_weight")
        options = {"sample_weight": target.weight} if weighted else {}
        self.n_classes = target.n_classes
        self.fitted.fit(self.function().matrix(X), target.y, **options)
        if target.n_classes and not hasattr(self.fitted, "predict_proba"):
            raise Unsupported("its classifier gives no probabilities")

    def function(self) -> FittedEstimator:
        medians = self.imputer and self.imputer.statistics_
        flagged = self.imputer and self.imputer.indicator_.features_
        return FittedEstimator(self.fitted, medians, flagged, self.sparse, self.n_classes)


@dataclass(frozen=True)
class FittedEstimator:
    estimator: Any
    medians: np.ndarray | None  # None leaves missing numbers as they are
    flagged: np.ndarray | None  # the columns that gain a flag for missing
    sparse: bool
    n_classes: int

    def predict(self, X: Design) -> np.ndarray:
        if self.n_classes:
            return np.asarray(self.estimator.predict_proba(self.matrix(X)))
        # Some regressors give a column, which would broadcast against the targets.
        return np.asarray(self.estimator.predict(self.matrix(X))).reshape(len(X))

    def matrix(self, X: Design) -> Any:
        X = X.looked_up()
        if self.medians is not None:
            missing = np.isnan(X.numeric)
            blocks = [np.where(missing, self.medians, X.numeric), missing[:, self.flagged]]
            filled = np.hstack(blocks).astype(np.float32)
            X = Design(filled, ("",) * filled.shape[1], X.coded)
        return X.matrix() if self.sparse else densify(X.matrix())
