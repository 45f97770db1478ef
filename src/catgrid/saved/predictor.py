"""The model as users keep it: one file that reads a new table and scores it."""

import io
import json
import zipfile
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby, pairwise
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from catgrid.core.errors import CatgridError, check_format
from catgrid.design import Design
from catgrid.saved import format1
from catgrid.saved.intervals import Intervals
from catgrid.saved.model_folder import CARD, DATA
from catgrid.saved.parts import Packer, unpack
from catgrid.tables import apply

FORMAT = 2
PARTS = "members.json"
INTERVALS = "intervals.zip"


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
    #: For each class, what its probability is multiplied by before the largest is predicted.
    factors: list[float] = field(default_factory=list)
    #: A zip of their own, so that only those who ask for intervals wait for what they import.
    intervals: bytes = field(default=b"", repr=False)

    @classmethod
    def of(cls, pipeline: Any, schema: dict[str, Any], classes: list[str]) -> Self:
        """From anything with a fitted `encoder`, `model` and `outcome`."""
        return cls([Member.of(pipeline)], schema, list(classes))

    def with_intervals(self, intervals: Intervals) -> Self:
        return replace(self, intervals=_zipped(intervals, {}))

    def predict(self, table: Any, interval: float | None = None, **reading: Any) -> Any:
        """A row per row: `prediction`, and for classes `probability_<class>` for each.

        `table` is a path, or a pandas or Polars frame. Polars gives Polars; the others give pandas,
        with notes on unseen levels and skipped rows in `attrs["notes"]`. For a number,
        `interval=0.9` adds `low` and `high`, which hold about 90% of true values.
        """
        features = apply.features(table, self.schema, **reading)
        # Pandas would copy the notes for every column that is read.
        notes, features.attrs = features.attrs, {}
        scored = self.scored(features, interval)
        if isinstance(table, pd.DataFrame):
            scored.index = table.index
        scored.attrs = notes
        if type(table).__module__.startswith("polars."):
            import polars

            return polars.from_pandas(scored)
        return scored

    def scored(self, features: pd.DataFrame, interval: float | None = None) -> pd.DataFrame:
        """The columns of `predict`, for features that have been read."""
        columns = [f"probability_{name}" for name in self.classes] or ["prediction"]
        predicted = self._average(features) if len(features) else np.empty((0, len(columns)))
        scored = pd.DataFrame(predicted, columns=columns)
        if self.classes:
            guess = (predicted * (self.factors or 1)).argmax(axis=1)
            scored.insert(0, "prediction", apply.labels(self.schema, self.classes)[guess])
        if interval is not None:
            return scored.assign(**self._intervals.ends(features, predicted.ravel(), interval))
        return scored

    @cached_property
    def _intervals(self) -> Intervals:
        if self.classes:
            raise CatgridError("--interval is for numbers. Classes come with their probabilities.")
        if not self.intervals:
            raise CatgridError("This model has no intervals. Run catgrid compare again.")
        with zipfile.ZipFile(io.BytesIO(self.intervals)) as archive:
            return _unzipped(archive)

    def _average(self, features: pd.DataFrame) -> np.ndarray:
        total: Any = 0
        for _, sharing in groupby(self.members, lambda member: id(member.encoding)):
            members = list(sharing)
            design = members[0].encoding.design(features)
            total += sum(member.weight * member.predict(design) for member in members)
        return np.asarray(total) / sum(member.weight for member in self.members)

    def to_bytes(self) -> bytes:
        shares = [False, *(a.encoding is b.encoding for a, b in pairwise(self.members))]
        pairs = zip(self.members, shares, strict=True)
        members = [replace(m, encoding=None) if same else m for m, same in pairs]
        card = {"classes": self.classes, "factors": self.factors, "schema": self.schema}
        return _zipped(members, card, {INTERVALS: self.intervals} if self.intervals else {})

    @classmethod
    def from_bytes(cls, content: bytes, name: str = "The model") -> Self:
        """A plug-in's part, and all of format 1, is a pickle: open only those that you trust."""
        try:
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                card = json.loads(archive.read(CARD))
                members = _members(archive, card["format"], name)
                intervals = archive.read(INTERVALS) if INTERVALS in archive.namelist() else b""
                factors = card.get("factors", [])
                return cls(members, card["schema"], card["classes"], factors, intervals)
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


def _zipped(parts: Any, card: dict[str, Any], more: dict[str, bytes] | None = None) -> bytes:
    """A zip that is the same for the same model: it holds no dates."""
    packed = (packer := Packer()).pack(parts)
    files = {CARD: {"format": FORMAT, "needs": sorted(packer.needs)} | card, PARTS: packed}
    contents = {name: json.dumps(value).encode() for name, value in files.items()}
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        for name, content in (contents | packer.files | (more or {})).items():
            archive.writestr(zipfile.ZipInfo(name), content)
    return stream.getvalue()


def _unzipped(archive: zipfile.ZipFile) -> Any:
    return unpack(json.loads(archive.read(PARTS)), archive.read)


def _members(archive: zipfile.ZipFile, version: int, name: str) -> list[Member]:
    check_format(name, version, FORMAT)
    if version == 1:
        return [format1.member(archive.read("pipeline.pickle"))]
    members: list[Member] = []
    for member in _unzipped(archive):
        shares = member.encoding is None
        members.append(replace(member, encoding=members[-1].encoding) if shares else member)
    return members
