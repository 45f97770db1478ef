"""What to ask a cluster for. The constants come from measured runs, with room to spare."""

from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from catgrid.core.files import read_json, size
from catgrid.workflow.plan import Job, Plan

if TYPE_CHECKING:
    from catgrid.engine.task import Task

BASE_MB = 1200  # Snakemake, the job, and its worker with one model's library
READING_MB = 1000
BYTES_PER_VALUE = 60  # of a row's features and encodings, through all their copies
BYTES_PER_LEVEL = 2600  # a one-hot row of the network, with its moments and averages
BYTES_PER_PREDICTION = 40
MICROSECONDS_PER_VALUE = 10  # for a run's two fits, by the slowest model
BYTES_PER_SECOND = 2_000_000  # of reading a table
ENCODED_WIDTH = 8


def shape_of(task: Task) -> dict[str, int]:
    data = task.data
    return {
        "rows": max(len(fold.train) + len(fold.test) for fold in task.folds),
        "numbers": data.features.shape[1] - len(data.categorical),
        "categories": len(data.categorical),
        "levels": sum(len(data.features[column].cat.categories) for column in data.categorical),
        "outputs": max(1, len(data.about.classes)),
    }


class Demand:
    """Memory in MB and run time in minutes, from the data's size. Each retry doubles them."""

    def __init__(self, plan: Plan) -> None:
        self.plan, self.config = plan, plan.config

    def _shape(self, task: str) -> dict[str, int]:
        path = self.plan.shape(task)
        return read_json(path) if path.exists() else defaultdict(int)

    def _values(self, task: str) -> int:
        shape = self._shape(task)
        encoded = max(ENCODED_WIDTH, shape["outputs"]) * shape["categories"]
        return shape["rows"] * (shape["numbers"] + encoded + shape["outputs"])

    def _predictions(self, task: str) -> int:
        shape, config = self._shape(task), self.config
        cells = len(self.plan.grid.pairs) * (2 if config.tune else 1)
        return shape["rows"] * shape["outputs"] * cells * len(config.seeds)

    def _table_bytes(self, job: Job) -> int:
        table = self.config.task[job.task].table
        return (size(Path(str(table.path))) or 0) if table else 0

    def memory(self, rule: str, name: str, attempt: int) -> int:
        job, needed = self.plan.jobs[rule][name], 0
        task = job.task or next(iter(job.runs), "")
        if rule in ("train", "finish"):
            needed = self._values(task) * BYTES_PER_VALUE
            needed += self._shape(task)["levels"] * BYTES_PER_LEVEL
        if rule in ("finish", "report"):
            sizes = [*map(self._predictions, [task] if task else self.config.tasks)]
            needed += (max if self.config.report.in_turn else sum)(sizes) * BYTES_PER_PREDICTION
        if rule in ("panel", "dataset"):
            needed = READING_MB * 1_000_000 + (20 * self._table_bytes(job) if task else 0)
        return (BASE_MB + needed // 1_000_000) * 2 ** (attempt - 1)

    def minutes(self, rule: str, name: str, attempt: int) -> int:
        job, seconds = self.plan.jobs[rule][name], 0.0
        fits = {
            task: len(runs) + self.config.tune * runs[0].tuned for task, runs in job.runs.items()
        }
        for task, count in ({job.task: 6} if rule == "finish" else fits).items():
            outputs = max(1, self._shape(task)["outputs"])
            seconds += count * outputs * self._values(task) * MICROSECONDS_PER_VALUE / 1e6
        if rule == "dataset":
            seconds = self._table_bytes(job) / BYTES_PER_SECOND
        spare = 2 if rule == "dataset" else 10  # a group's times add up
        return (spare + int(seconds / 60)) * 2 ** (attempt - 1)

    def priority(self, name: str) -> int:
        """Networks first, as others wait for their embeddings."""
        grid, first = self.plan.grid, next(iter(self.plan.jobs["train"][name].runs.values()))[0]
        networks = [entry.get("network") or {} for entry in grid.encodings.values()]
        return int(grid.models[first.model]["_target_"] in (n.get("_target_") for n in networks))

    def slurm(self, rule: str) -> dict[str, Any]:
        """The account, partition and GPUs that the config names."""
        slurm = self.config.slurm
        wanted: dict[str, Any] = {
            "slurm_account": slurm.account,
            "slurm_partition": slurm.partition,
        }
        if rule in ("train", "finish") and self.config.device == "cuda":
            wanted |= {"gpu": slurm.gpus, "gpu_model": slurm.gpu_model}
            wanted["slurm_partition"] = slurm.gpu_partition or slurm.partition
        return {name: value for name, value in wanted.items() if value}
