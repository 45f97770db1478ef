"""A saved embedding, reused as an encoding."""

from pathlib import Path

import numpy as np
import pandas as pd

from catgrid.core.errors import Unsupported
from catgrid.design import Design, Target
from catgrid.encodings import saved_file
from catgrid.encodings.base import Encoder, settings
from catgrid.encodings.dictionary import Dictionary


@settings
class SavedEmbedding(Encoder):
    """Looks levels up in a saved file. Levels that it lacks get its unknown vector.

    Categories that the file does not have stay one-hot. With `sha256`, any other file is refused.
    """

    path: str | Path
    sha256: str | None = None

    def fit_design(self, X: pd.DataFrame, target: Target | None) -> Design:
        vectors, _ = saved_file.load(Path(self.path), self.sha256)
        saved = vectors.sort_values("level", na_position="first")
        names = self.categories(X)
        parts = {name: part for name, part in saved.groupby("column") if name in names}
        if not parts:
            have = sorted(set(saved["column"]))
            raise Unsupported(f"the saved embeddings cover {have}, and none of these categories")
        self.levels_ = {name: pd.Index(part["level"].iloc[1:]) for name, part in parts.items()}
        self.saved_ = {name: np.stack(part["vector"].to_list()) for name, part in parts.items()}
        return super().fit_design(X, target)

    def dictionary(self, name: str, column: pd.Series) -> tuple[Dictionary, np.ndarray]:
        if name not in self.levels_:
            return Dictionary.fit(column)
        dictionary = Dictionary(self.levels_[name])
        return dictionary, dictionary.codes(column)

    def encode(self, X: Design) -> Design:
        return X.with_tables([self.saved_.get(column.name) for column in X.coded])
