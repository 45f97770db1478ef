"""The plan: every job of a request, with outputs whose paths change whenever its recipe does."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from catgrid.core.config import Config
from catgrid.core.files import digest, read_json, write_json
from catgrid.engine.grid import Grid, Run
from catgrid.workflow.request import Request

#: What each rule writes in `work/`, given its job's name.
OUTPUTS = {
    "download": "{name}/receipts.json",
    "panel": "{name}",
    "dataset": "{name}/dataset.parquet",
    "train": "{name}.json",
    "finish": "{name}",
    "report": "{name}",
    "track": "{name}.json",
}
KEY_LENGTH = 10


@dataclass(frozen=True)
class Job:
    rule: str
    name: str  # a label, and a hash of its recipe and of the jobs that it needs
    needs: list[list[str]]  # their rules and names
    task: str = ""
    runs: dict[str, list[Run]] = field(default_factory=dict)  # by task


@dataclass(frozen=True)
class Plan:
    request: Request
    config: Config
    grid: Grid
    provenance: dict[str, Any]
    inputs: dict[str, str]  # the SHA-256 of each table, when the plan was made
    spread: bool  # over a cluster, in batches; else one job trains all the runs
    jobs: dict[str, dict[str, Job]]  # by rule, then by name

    @property
    def folder(self) -> Path:
        return self.request.folder

    @property
    def subject(self) -> Any:
        """The module that gathers and joins the sources, if a task has one."""
        names = [task.subject for task in self.config.task.values() if task.subject]
        return resolve_name(names[0]) if names else None

    @property
    def downloads(self) -> Path:
        """Synthetic files are kept apart, so that they can never pass for a mirror's."""
        synthetic = any(source.get("synthetic") for source in self.config.source.values())
        return (self.folder / "work" if synthetic else self.request.root) / "downloads"

    def output(self, rule: str, name: str) -> Path:
        return self.folder / "work" / rule / OUTPUTS[rule].format(name=name)

    def receipt(self, rule: str, name: str) -> dict[str, Any]:
        """The output of a rule that writes JSON; empty if the job has not finished."""
        try:
            return read_json(self.output(rule, name))
        except OSError, ValueError:
            return {}

    def log(self, rule: str, name: str) -> Path:
        return self.folder / "logs" / rule / f"{name}.log"

    def only(self, rule: str, task: str = "") -> str:
        """The name of the rule's one job, or of its job for this task."""
        return next((name for name, job in self.jobs[rule].items() if job.task == task), "none")

    def shape(self, task: str) -> Path:
        """The sizes of the task's dataset, from which later jobs' needs are estimated."""
        return self.output("dataset", self.only("dataset", task)).with_name("shape.json")

    def table_receipt(self, task: str) -> dict[str, Any]:
        """How the task's table was fetched; empty if it is not one to download."""
        files = self.receipt("download", self.only("download", task)).get("files", {})
        return next(iter(files.values()), {})

    def lacks(self, task: str) -> str:
        """Why the task's table could not be fetched. Its later jobs then do nothing."""
        return "; ".join(self.table_receipt(task).get("failed", {}).values())

    def path(self) -> Path:
        return self.folder / "work" / "plans" / f"{digest(asdict(self))}.json"

    def save(self) -> Path:
        write_json(path := self.path(), asdict(self))
        return path

    @classmethod
    def load(cls, path: Path) -> Plan:
        saved = read_json(path)
        for named in saved["jobs"].values():
            for name, job in named.items():
                runs = {task: [Run(*run) for run in runs] for task, runs in job["runs"].items()}
                named[name] = Job(**job | {"runs": runs})
        saved |= {"request": Request(**saved["request"]), "grid": Grid(**saved["grid"])}
        return cls(**saved | {"config": Config.from_plain(saved["config"])})

    def add(self, rule: str, label: str, recipe: Any, needs: list[Job], **details: Any) -> Job:
        before = [[job.rule, job.name] for job in needs]
        name = f"{label}-{digest(recipe, before, details)[:KEY_LENGTH]}"
        self.jobs[rule][name] = Job(rule, name, before, **details)
        return self.jobs[rule][name]
