"""What to ask a cluster for. The constants come from measured runs, with room to spare."""

from pathlib import Path
from typing import Any

from catgrid.planning.markers import facts
from catgrid.planning.plan import Plan

BASE_MB = 1000  # the interpreter, Snakemake and one model's library
BYTES_PER_VALUE = 60  # of a row's features and encodings, through all their copies
BYTES_PER_LEVEL = 2600  # a one-hot row of the network, with its moments and averages
BYTES_PER_PREDICTION = 40
MICROSECONDS_PER_VALUE = 10  # for a run's two fits, by the slowest model
BYTES_PER_SECOND = 2_000_000  # of reading a table
ENCODED_WIDTH = 8
ORDER = {"MLP": 4, "CatBoost": 3, "Tree": 1}


class Demand:
    """Memory in MB and run time in minutes, from the data's size. Each retry doubles them."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan

    def _size(self, task: str) -> dict[str, int]:
        empty = dict.fromkeys(("rows", "numbers", "categories", "levels", "outputs"), 0)
        return facts(self.plan, "dataset", self.plan.of_task("dataset", task)).get("size", empty)

    def _values(self, task: str) -> int:
        size = self._size(task)
        width = max(ENCODED_WIDTH, size["outputs"])
        return size["rows"] * (size["numbers"] + width * size["categories"] + size["outputs"])

    def _predictions(self, tasks: list[str]) -> int:
        config = self.plan.config
        cells = len(config["encodings"]) * len(config["models"]) * (2 if config["tune"] else 1)
        rows = sum(self._size(task)["rows"] * self._size(task)["outputs"] for task in tasks)
        return rows * cells * len(config["seeds"])

    def memory(self, rule: str, name: str, attempt: int) -> int:
        job, needed = self.plan.jobs[rule][name], 0
        if rule in ("train", "finish"):
            needed = self._values(job["task"]) * BYTES_PER_VALUE
            needed += self._size(job["task"])["levels"] * BYTES_PER_LEVEL
        if rule in ("finish", "report"):
            tasks = [job["task"]] if rule == "finish" else self.plan.config["tasks"]
            needed += self._predictions(tasks) * BYTES_PER_PREDICTION
        if rule in ("panel", "dataset"):
            needed = 20 * self._input_bytes(job) + 500_000_000
        return (BASE_MB + needed // 1_000_000) * 2 ** (attempt - 1)

    def minutes(self, rule: str, name: str, attempt: int) -> int:
        job, seconds = self.plan.jobs[rule][name], 0.0
        if rule in ("train", "finish"):
            runs = job.get("runs", [[False]] * 6)
            fits = len(runs) + self.plan.config["tune"] * runs[0][-1]
            outputs = max(1, self._size(job["task"])["outputs"])
            seconds = fits * outputs * self._values(job["task"]) * MICROSECONDS_PER_VALUE / 1e6
        if rule == "dataset":
            seconds = self._input_bytes(job) / BYTES_PER_SECOND
        spare = 2 if rule in ("tidy", "dataset") else 10  # a group's times add up
        return (spare + int(seconds / 60)) * 2 ** (attempt - 1)

    def priority(self, name: str) -> int:
        """Networks first, as others wait for their embeddings; quick jobs last, to fill gaps."""
        job = self.plan.jobs["train"][name]
        model = self.plan.config["model"][job["runs"][0][1]]["_target_"].rpartition(".")[2]
        quick = bool(self.plan.config["task"][job["task"]]["split"].get("gap"))  # it stops early
        return 2 * ORDER.get(model, 2) + (not quick)

    def _input_bytes(self, job: dict[str, Any]) -> int:
        if table := self.plan.config["task"].get(job.get("task"), {}).get("table"):
            return Path(table["path"]).stat().st_size
        made = (facts(self.plan, *need).get("files", {}).values() for need in job["needs"])
        return sum(state[0] for states in made for state in states)

    def slurm(self, rule: str) -> dict[str, Any]:
        """The account, partition and GPUs that the config names."""
        slurm = self.plan.config["slurm"]
        wanted = {"slurm_account": slurm["account"], "slurm_partition": slurm["partition"]}
        if rule in ("train", "finish") and self.plan.config["device"] == "cuda":
            wanted |= {"gpu": slurm["gpus"], "gpu_model": slurm["gpu_model"]}
            wanted["slurm_partition"] = slurm["gpu_partition"] or slurm["partition"]
        return {name: value for name, value in wanted.items() if value}
