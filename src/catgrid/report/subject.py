"""What a task's `subject` module adds to the report: its `report(data)` returns a `Subject`."""

from importlib import import_module
from typing import TYPE_CHECKING, ClassVar

if TYPE_CHECKING:
    import pandas as pd

    from catgrid.engine.results import TaskResults
    from catgrid.report.document import Block, Section
    from catgrid.report.scores import Scores


class Subject:
    """This one, for a plain table, adds nothing."""

    fold_noun = ""  # if not "fold" or "period"
    groups_noun = "groups"
    baselines: ClassVar[dict[str, str]] = {}  # their plain names, to follow "than"
    row_columns: tuple[str, ...] = ()  # of `data.rows`, for predictions.parquet
    charted: tuple[str, ...] = ()  # the categories whose embeddings are drawn, if not the largest

    def breakdown(self, scores: Scores) -> list[Block]:
        """More on where the error falls."""
        return []

    def embeddings(self, task: TaskResults) -> list[Block]:
        """More on what the embeddings learned."""
        return []

    def sections(self, scores: Scores) -> list[Section]:
        """The last sections of the task's chapter."""
        return []

    def data(self, task: TaskResults) -> list[Block]:
        """More on the data. It is shown once, for the first task that has any."""
        return []

    def files(self, scores: Scores) -> dict[str, pd.DataFrame]:
        """CSV files by name. Each is written for the first task that has it."""
        return {}


def subject_of(task: TaskResults) -> Subject:
    name = task.config.get("subject")
    return import_module(name).report(task.data) if name else Subject()
