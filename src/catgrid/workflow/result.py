"""What `catgrid.compare` returns."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pandas as pd

from catgrid.engine.recipe import Recipe
from catgrid.engine.record import BLEND
from catgrid.engine.results import Results
from catgrid.report import render, runs
from catgrid.saved.predictor import Predictor
from catgrid.workflow.request import Request
from catgrid.workflow.validate import configure


@dataclass(repr=False, eq=False)
class Result:
    """A comparison, and the model that won it. Print it, or display it, for the answer."""

    _results: Results
    _saved: bytes
    _request: Request

    @cached_property
    def model(self) -> Predictor:
        """The selected model. Opening it imports its libraries, so that waits until it is used."""
        return Predictor.from_bytes(self._saved)

    @cached_property
    def runs(self) -> pd.DataFrame:
        """`runs.csv`: a row for each encoding, model, fold and seed."""
        return runs.runs(self._results)

    @cached_property
    def table(self) -> pd.DataFrame:
        """`comparison.csv`: a row for each encoding and model."""
        return runs.comparison(self._results, self.runs)

    def predict(self, table: Any, interval: float | None = None, **reading: Any) -> Any:
        """The selected model's predictions, as `catgrid predict` writes them."""
        return self.model.predict(table, interval, **reading)

    def estimator(self, encoding: str, model: str) -> Any:
        """An unfitted scikit-learn estimator, which takes the raw frame.

        It reads each column as this comparison did. The two need not have been in its grid.
        """
        from sklearn.ensemble import VotingClassifier, VotingRegressor

        from catgrid.engine.build import with_defaults
        from catgrid.workflow.estimator import Settings, TableClassifier, TableRegressor

        (task,) = self._results.tasks.values()
        if (encoding, model) == BLEND and task.blend:
            members = [(str(cell), self.estimator(*cell)) for cell in task.blend]
            weights = list(task.blend.values())
            if task.data.about.classes:
                return VotingClassifier(members, voting="soft", weights=weights)
            return VotingRegressor(members, weights=weights)
        ran = [r for r in task.records if r.cell == (encoding, model) and r.status == "ok"]
        if ran and ran[-1].config["model"].get("_target_"):
            entries = ran[-1].config["encoding"], ran[-1].config["model"]
        else:
            overrides = [*self._request.overrides, f"encodings=[{encoding}]", f"models=[{model}]"]
            table = {"target": task.data.about.target}
            config = configure(replace(self._request, overrides=overrides, table=table))
            entries = config.encoding[encoding], config.model[model]
        recipe, about = with_defaults(Recipe.of(*entries)), task.data.about
        roles = {column["name"]: column["role"] for column in about.schema["columns"]}
        passed = ("time", "group", "weight", "decimal", "date_order")
        options = {k: v for k, v in task.config["table"].items() if k in passed}
        return (TableClassifier if about.classes else TableRegressor)(
            Settings(**recipe.encoding),
            Settings(**recipe.model),
            roles=roles,
            metric=about.metric,
            scale=task.config["scale"],
            half_life=task.config["half_life"],
            random_state=self._results.config["seeds"][0],
            **options,
        )

    def __repr__(self) -> str:
        return render.summary(self._results)

    def _repr_html_(self) -> str:
        return render.notebook(self._results)
