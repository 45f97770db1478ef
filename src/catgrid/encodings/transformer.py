"""Any scikit-learn transformer as an encoding."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from catgrid.core.settings import set_if_present
from catgrid.design import Design, Target, densify
from catgrid.encodings.base import Encoder
from catgrid.encodings.dictionary import spelled


class Transformer(Encoder):
    """Gives `transformer` the categories as text, with missing as the empty string.

    It gets one frame, or with `per_column` a copy of it gets each column as a series.
    """

    def __init__(
        self,
        *,
        transformer: Any,
        per_column: bool = False,
        random_state: int = 0,
        numeric: Sequence[str] = (),
    ) -> None:
        self.transformer = transformer
        self.per_column = per_column
        self.random_state = random_state
        self.numeric = numeric

    def fit_design(self, X: pd.DataFrame, target: Target | None) -> Design:
        self.feature_names_in_ = np.asarray(X.columns, dtype=object)
        inputs = self._inputs(X)
        self.fitted_ = [
            set_if_present(clone(self.transformer), random_state=self.random_state) for _ in inputs
        ]
        y = None if target is None else target.y
        pairs = zip(self.fitted_, inputs, strict=True)
        return self._join(X, [fitted.fit_transform(part, y) for fitted, part in pairs])

    def design(self, X: pd.DataFrame) -> Design:
        pairs = zip(self.fitted_, self._inputs(X), strict=True)
        return self._join(X, [fitted.transform(part) for fitted, part in pairs])

    def _inputs(self, X: pd.DataFrame) -> list[Any]:
        columns = []
        for name in self.feature_names_in_:
            if name not in self.numeric:
                positions, levels = spelled(X[name])
                columns.append(pd.Series(levels.take(positions), name=name))
        return columns if self.per_column or not columns else [pd.concat(columns, axis=1)]

    def _join(self, X: pd.DataFrame, outputs: list[Any]) -> Design:
        blocks = [X[list(self.numeric)].to_numpy(np.float32)]
        blocks += [densify(output).reshape(len(X), -1) for output in outputs]
        matrix = np.hstack(blocks)
        encoded = (f"encoded[{j}]" for j in range(matrix.shape[1] - len(self.numeric)))
        return Design(matrix, (*self.numeric, *encoded))
