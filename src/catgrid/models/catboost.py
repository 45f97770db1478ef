"""Boosted oblivious trees, by CatBoost."""

from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any, Self

import numpy as np
import pandas as pd

from catgrid.core.settings import NotNegative, Range, Share
from catgrid.design import Design, Target
from catgrid.models.base import Watch
from catgrid.models.booster import Booster, CommonLevels
from catgrid.trees.parameters import DEEPEST_OBLIVIOUS

GPU_SHARE = 0.2  # of its free memory; left alone, CatBoost takes 95% and other runs then fail
CHANGING = ("model_guid", "train_finish_time", "training")  # notes that differ between equal fits


@dataclass(kw_only=True)
class CatBoost(Booster):
    depth: Annotated[int, Range(1, DEEPEST_OBLIVIOUS)] = 6
    learning_rate: Share = 0.15
    l2: NotNegative = 3.0
    colsample: Share = 0.5

    def warm_up(self) -> None:
        import_module("catboost")

    def fit(self, X: Design, target: Target, watch: Watch | None = None) -> None:
        import catboost

        def pool(X: Design, target: Target) -> Any:
            return _pool(self.common(X), self.threads, label=target.y, weight=target.weight)

        self._prepare(X, target)
        self.booster = booster = catboost.CatBoost(self._parameters())
        booster.fit(
            pool(X, target),
            eval_set=pool(*watch) if watch else None,
            early_stopping_rounds=self.patience if watch else None,
            use_best_model=bool(watch and self.patience and not self.overruns),
        )
        self.history = next(iter(booster.evals_result_["validation"].values())) if watch else []
        self.rounds_ = booster.tree_count_
        if self.checkpoints():
            self.rounds_ = int(np.argmin(self.history)) + 1

    def stopped_at(self, rounds: int) -> Self:
        stopped = super().stopped_at(rounds)
        stopped.booster = self.booster.copy()
        stopped.booster.shrink(stopped.rounds_)
        return stopped

    def predict(self, X: Design) -> np.ndarray:
        return _predict(self.booster, self.common(X), self.n_classes, self.threads)

    def function(self) -> CatBoostTrees:
        notes = self.booster.get_metadata()
        for name in set(CHANGING).intersection(notes.keys()):
            del notes[name]
        with TemporaryDirectory() as folder:
            self.booster.save_model(file := str(Path(folder, "model.cbm")))
            return CatBoostTrees(Path(file).read_bytes(), self.common, self.n_classes)

    def _parameters(self) -> dict[str, Any]:
        on_gpu = self.device == "cuda"
        loss = {0: "RMSE", 2: "Logloss"}.get(self.n_classes, "MultiClass")
        return {
            "loss_function": "MAE" if self.absolute else f"{loss}:hints=skip_train~true",
            "iterations": self.rounds or self.n_trees,
            "depth": self.depth,
            "learning_rate": self.learning_rate,
            "border_count": self.max_bins - 1,
            "l2_leaf_reg": self.l2,
            "rsm": 1.0 if on_gpu else self.colsample,  # its GPU trainer cannot sample columns
            "bootstrap_type": "No",
            "boosting_type": "Plain",
            "leaf_estimation_iterations": 1,
            "random_seed": self.seed,
            "thread_count": self.threads,
            "task_type": "GPU" if on_gpu else "CPU",
            "allow_writing_files": False,
            "logging_level": "Silent",
            **({"gpu_ram_part": GPU_SHARE} if on_gpu else {}),
        }


@dataclass
class CatBoostTrees:
    cbm: bytes  # CatBoost's own model format
    common: CommonLevels
    n_classes: int

    @cached_property
    def booster(self) -> Any:
        import catboost

        return catboost.CatBoost().load_model(blob=self.cbm)

    def predict(self, X: Design) -> np.ndarray:
        return _predict(self.booster, self.common(X), self.n_classes, threads=1)


def _predict(booster: Any, X: Design, n_classes: int, threads: int) -> np.ndarray:
    kind = "Probability" if n_classes else "RawFormulaVal"
    return booster.predict(_pool(X, threads), kind, thread_count=threads)


def _pool(X: Design, threads: int, **options: Any) -> Any:
    import catboost

    if any(column.kind == "native" for column in X.coded):
        codes = {j: column.codes for j, column in enumerate(X.coded, len(X.names))}
        matrix = pd.concat([pd.DataFrame(X.numeric), pd.DataFrame(codes)], axis=1)
        options["cat_features"] = list(codes)
    else:
        matrix = X.matrix()
        matrix = np.asfortranarray(matrix) if isinstance(matrix, np.ndarray) else matrix.tocsc()
    return catboost.Pool(matrix, thread_count=threads, **options)
