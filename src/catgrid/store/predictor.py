"""The selected cell as users keep it: one file that reads a new table and scores it."""

import json
import pickle
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from catgrid.core.errors import CatgridError
from catgrid.core.files import atomic
from catgrid.engine.pipeline import Pipeline
from catgrid.tables.apply import features

FORMAT = 1


@dataclass(frozen=True)
class Predictor:
    pipeline: Pipeline
    schema: dict[str, Any]
    classes: list[str]

    def predict(self, table: pd.DataFrame | Path, **reading: Any) -> pd.DataFrame:
        """A row per row: `prediction`, and for classes `probability_<class>` for each."""
        inputs = features(table, self.schema, **reading)
        predicted = self.pipeline.predict(inputs)
        index = table.index if isinstance(table, pd.DataFrame) else None
        columns = [f"probability_{name}" for name in self.classes] or ["prediction"]
        scored = pd.DataFrame(predicted, index, columns)
        if self.classes:
            scored.insert(0, "prediction", np.array(self.classes)[predicted.argmax(axis=1)])
        scored.attrs = inputs.attrs  # notes on unseen levels and skipped rows
        return scored

    def save(self, path: Path) -> None:
        card = {"format": FORMAT, "schema": self.schema, "classes": self.classes}
        with atomic(path) as scratch, zipfile.ZipFile(scratch, "w") as archive:
            archive.writestr("card.json", json.dumps(card))
            archive.writestr("pipeline.pickle", pickle.dumps(self.pipeline))

    @classmethod
    def load(cls, path: Path | str) -> Self:
        """Open a saved predictor. It holds a pickle, so open only those that you trust."""
        try:
            with zipfile.ZipFile(path) as archive:
                card = json.loads(archive.read("card.json"))
                if card["format"] > FORMAT:
                    raise CatgridError(
                        f"{path} has model format {card['format']}. Upgrade catgrid to read it."
                    )
                pipeline = pickle.loads(archive.read("pipeline.pickle"))
        except ModuleNotFoundError as error:
            raise CatgridError(
                f"The model needs the module {error.name}. Install it, or put it on PYTHONPATH."
            ) from error
        except zipfile.BadZipFile as error:
            raise CatgridError(f"{path} is damaged. Run catgrid compare again.") from error
        return cls(pipeline, card["schema"], card["classes"])
