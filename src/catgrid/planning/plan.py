"""The plan: every job of a request, under a name that changes whenever its recipe does."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

from catgrid.core.files import digest, read_json, write_json

Job = dict[str, Any]  # `needs` lists (rule, name) pairs; the rest is for the rule's function


@dataclass(frozen=True)
class Plan:
    experiment: str
    root: str  # the results folder, which holds the downloads and the tracking store
    output: str  # the experiment's own folder
    mirror: str | None
    overrides: list[str]
    command: str
    config: dict[str, Any]
    code: dict[str, str]
    provenance: dict[str, Any]
    jobs: dict[str, dict[str, Job]]  # by rule, then by name

    @property
    def folder(self) -> Path:
        return Path(self.output)

    @property
    def work(self) -> Path:
        return self.folder / "work"

    @property
    def records(self) -> Path:
        return self.folder / "records"

    @property
    def downloads(self) -> Path:
        """Synthetic files are kept apart, so that they can never pass for a mirror's."""
        return (self.work if self.jobs["generate"] else Path(self.root)) / "downloads"

    def marker(self, rule: str, name: str) -> Path:
        """The job's declared output: a list of the files that it made, written last."""
        return self.work / "done" / rule / f"{name}.json"

    def inputs(self, rule: str, name: str) -> list[str]:
        return [str(self.marker(*need)) for need in self.jobs[rule][name]["needs"]]

    def product(self, rule: str, name: str) -> Path:
        """Where the job keeps its own file or folder."""
        return self.work / rule / name

    def log(self, rule: str, name: str) -> Path:
        return self.folder / "logs" / rule / f"{name}.log"

    def of_task(self, rule: str, task: str) -> str:
        return next(name for name, job in self.jobs[rule].items() if job["task"] == task)

    def tidy(self) -> dict[str, Path]:
        return {
            job["source"]: self.product("tidy", name) for name, job in self.jobs["tidy"].items()
        }

    def panel(self) -> Path:
        return self.product("panel", *self.jobs["panel"])

    def path(self) -> Path:
        return self.work / "plans" / f"{digest(vars(self))}.json"

    def save(self) -> Path:
        if not (path := self.path()).exists():
            write_json(path, asdict(self))
        return path

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls(**read_json(path))


def without_search(value: Any) -> Any:
    """A config less its search spaces, which do not affect an untuned run."""
    if isinstance(value, dict):
        return {key: without_search(item) for key, item in value.items() if key != "search"}
    return value
