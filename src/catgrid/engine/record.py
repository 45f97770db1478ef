"""The result of one run."""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from catgrid.core.config import TUNED as TUNED
from catgrid.engine.grid import Cell as Cell

BLEND = Cell("all", "blend")


@dataclass(frozen=True)
class Record:
    key: str  # a hash of the config, the fold's rows and the code
    task: str
    encoding: str
    model: str
    fold: str
    seed: int
    status: Literal["ok", "skipped", "failed"] = "ok"
    reason: str = ""  # why it did not finish
    log: str = ""  # of a failed run, relative to the experiment's folder
    config: dict[str, Any] = field(default_factory=dict)  # resolved: task, encoding, model, ...
    # Test metrics, the same after `val_`, the main one after `train_`, and the costs: encode_s,
    # fit_s and predict_s (of the refit), val_s (the whole validation stage), import_s, peak_mb,
    # size_bytes, width (encoded columns), parameters (in the encoding's tables) and rounds.
    metrics: dict[str, float] = field(default_factory=dict)
    history: list[float] = field(default_factory=list)  # held-out loss per round or epoch
    curve: list[dict[str, float]] = field(default_factory=list)  # trees, fit_s, error (on test)
    trials: list[dict[str, Any]] = field(default_factory=list)  # number, params, error (on val)
    left_out: list[str] = field(default_factory=list)  # empty or constant columns
    # data (file -> SHA-256), commit, packages (name -> version), hardware, finished (ISO time)
    provenance: dict[str, Any] = field(default_factory=dict)
    val: np.ndarray | None = None  # predictions for the fold's `val` rows, in order
    test: np.ndarray | None = None
    #: Where the other folds are yet to choose the rounds: the test predictions at several.
    stages: dict[int, np.ndarray] = field(default_factory=dict)
    #: What validation chose to multiply by: each class's probability, before the largest is
    #: guessed; or a model of the log's predictions, which `val` and `test` then already show.
    factors: list[float] = field(default_factory=list)

    @property
    def decided(self) -> np.ndarray:
        """The test predictions to score. For classes, the largest column is the guess."""
        test = np.asarray(self.test)
        return test * self.factors if self.factors and test.ndim > 1 else test

    @property
    def cell(self) -> Cell:
        return Cell(self.encoding, self.model)

    @property
    def is_baseline(self) -> bool:
        return self.model.startswith("naive")
