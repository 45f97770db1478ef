"""The model as users keep it: one file that reads a new table and scores it."""

import io
import json
import zipfile
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from catgrid.core.errors import CatgridError, check_format
from catgrid.design import Design
from catgrid.store import format1
from catgrid.store.model_folder import CARD, DATA
from catgrid.store.parts import Packer, unpack
from catgrid.tables import apply

FORMAT = 2


@dataclass(frozen=True)
class Member:
    """One fitted pipeline, reduced to its prediction function."""

    encoding: Any
    model: Any
    outcome: Any
    weight: float = 1.0

    @classmethod
    def of(cls, pipeline: Any, weight: float = 1.0) -> Self:
        return cls(_function(pipeline.encoder), _function(pipeline.model), pipeline.outcome, weight)

    def predict(self, design: Design) -> np.ndarray:
        return self.outcome.backward(self.model.predict(design), None)


def _function(fitted: Any) -> Any:
    """A user's subclass may override anything, so it is kept whole."""
    return fitted.function() if type(fitted).__module__.startswith("catgrid.") else fitted


@dataclass(frozen=True)
class Predictor:
    """The weighted average of its members' predictions. Neighbours may share one encoding."""

    members: list[Member]
    schema: dict[str, Any]
    classes: list[str]

    @classmethod
    def of(cls, pipeline: Any, schema: dict[str, Any], classes: list[str]) -> Self:
        """From anything with a fitted `encoder`, `model` and `outcome`."""
        return cls([Member.of(pipeline)], schema, list(classes))

    def predict(self, table: Any, **reading: Any) -> Any:
        """A row per row: `prediction`, and for classes `probability_<class>` for each.

        `table` is a path, or a pandas or Polars frame. Polars gives Polars; the others give pandas,
        with notes on unseen levels and skipped rows in `attrs["notes"]`.
        """
        features = apply.features(table, self.schema, **reading)
        # Pandas would copy the notes for every column that is read.
        notes, features.attrs = features.attrs, {}
        index = table.index if isinstance(table, pd.DataFrame) else None
        columns = [f"probability_{name}" for name in self.classes] or ["prediction"]
        predicted = self._average(features) if len(features) else np.empty((0, len(columns)))
        scored = pd.DataFrame(predicted, index, columns)
        if self.classes:
            scored.insert(
                0, "prediction", apply.labels(self.schema, self.classes)[predicted.argmax(axis=1)]
            )
        scored.attrs = notes
        if type(table).__module__.startswith("polars."):
            import polars

            return polars.from_pandas(scored)
        return scored

    def _average(self, features: pd.DataFrame) -> np.ndarray:
        total: Any = 0
        for _, sharing in groupby(self.members, lambda member: id(member.encoding)):
            members = list(sharing)
            design = members[0].encoding.design(features)
            total += sum(member.weight * member.predict(design) for member in members)
        return np.asarray(total) / sum(member.weight for member in self.members)

    def to_bytes(self) -> bytes:
        """A zip that is the same for the same model: it holds no dates."""
        packer = Packer()
        shares = [False, *(a.encoding is b.encoding for a, b in pairwise(self.members))]
        pairs = zip(self.members, shares, strict=True)
        members = packer.pack([replace(m, encoding=None) if same else m for m, same in pairs])
        card = {"format": FORMAT, "needs": sorted(packer.needs), "classes": self.classes}
        files = {CARD: card | {"schema": self.schema}, "members.json": members}
        contents = {name: json.dumps(value).encode() for name, value in files.items()}
        with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
            for name, content in (contents | packer.files).items():
                archive.writestr(zipfile.ZipInfo(name), content)
        return stream.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes, name: str = "The model") -> Self:
        """A plug-in's part, and all of format 1, is a pickle: open only those that you trust."""
        try:
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                card = json.loads(archive.read(CARD))
                return cls(_members(archive, card["format"], name), card["schema"], card["classes"])
        except ModuleNotFoundError as error:
            raise CatgridError(
                f"{name} needs the module {error.name}. Install it, or put it on PYTHONPATH."
            ) from error
        except (zipfile.BadZipFile, KeyError, json.JSONDecodeError) as error:
            raise CatgridError(
                f"{name} is damaged, or is no model of catgrid's. Run catgrid compare again."
            ) from error

    @classmethod
    def load(cls, path: Path | str) -> Self:
        """Open the --out folder of `catgrid compare`, its model folder, or the zip in that."""
        for place in (Path(path, "model", DATA), Path(path, DATA), Path(path)):
            if place.is_file():
                return cls.from_bytes(place.read_bytes(), str(place))
        raise CatgridError(f"{path} has no model. Name the --out folder of catgrid compare.")


def _members(archive: zipfile.ZipFile, version: int, name: str) -> list[Member]:
    check_format(name, version, FORMAT)
    if version == 1:
        return [format1.member(archive.read("pipeline.pickle"))]
    members: list[Member] = []
    for member in unpack(json.loads(archive.read("members.json")), archive.read):
        shares = member.encoding is None
        members.append(replace(member, encoding=members[-1].encoding) if shares else member)
    return members
