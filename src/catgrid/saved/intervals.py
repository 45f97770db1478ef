"""Conformal intervals: a row's usual miss, times a quantile of misses on rows that were new."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from catgrid.core.errors import CatgridError
from catgrid.design import Design


@dataclass(frozen=True)
class Intervals:
    encoding: Any
    models: list[Any]  # each predicts the log of a row's miss, from its features and prediction
    centres: np.ndarray  # the middle prediction of each band of predictions
    misses: list[np.ndarray]  # in each band, sorted: (target - prediction) / the row's usual miss
    least: float | None  # 0 for a target that is never negative

    def ends(self, features: pd.DataFrame, predicted: np.ndarray, level: float) -> dict[str, Any]:
        """`low` and `high`, with as many rows expected below the one as above the other."""
        misses = self._enough(level)
        if not len(predicted):
            return {"low": predicted, "high": predicted}
        design = inputs(self.encoding.design(features), predicted)
        usual = np.exp(np.mean([model.predict(design) for model in self.models], axis=0))
        bands = [(band[n - 1], band[-n]) for band in misses for n in [_outside(len(band), level)]]
        low, high = (np.interp(predicted, self.centres, side) for side in np.transpose(bands))
        low = np.clip(predicted + usual * low, self.least, predicted)
        return {"low": low, "high": predicted + usual * np.maximum(high, 0)}

    def _enough(self, level: float) -> list[np.ndarray]:
        """Each band's own misses or, if those are too few for this level, those of all."""
        if not 0 < level < 1:
            raise CatgridError(f"--interval is a share between 0 and 1, such as 0.9, not {level}.")
        if _outside(min(map(len, self.misses)), level):
            return self.misses
        every = np.sort(np.concatenate(self.misses))
        if not _outside(len(every), level):
            most = np.floor(1000 * (1 - 2 / (len(every) + 1))) / 1000
            raise CatgridError(
                f"The model was tested on too few rows for --interval {level}. Try {most:g}."
            )
        return [every] * len(self.misses)


def _outside(count: int, level: float) -> int:
    """The rank from each end whose two misses hold a new one with at least this probability."""
    return int((count + 1) * (1 - level) / 2 + 1e-9)


def inputs(design: Design, predicted: np.ndarray) -> Design:
    design = design.looked_up()
    return Design(np.column_stack([design.numeric, predicted.astype("f4")]), (*design.names, ""))
