"""The config's schema. Hydra checks names and types against it, and `check_config` the ranges.

The defaults stand in conf/catgrid.yaml, and those of a model or an encoding in its class.
"""

import re
from collections.abc import Sequence
from dataclasses import MISSING, asdict, dataclass, field, fields, is_dataclass
from typing import Annotated, Any, Literal, Self

from catgrid.core.errors import CatgridError, nearest
from catgrid.core.settings import Count, Positive, Range, Whole, check

GROUPS = ("source", "task", "encoding", "model")
NAME = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_-]*")
TUNED = "_tuned"  # ends the model name of a tuned run
LOGGED = "_log"  # ends that of a model which is fitted to the log of a skewed target

#: A class to build as `_target_`, and its arguments.
Node = dict[str, Any]
# Hydra's schemas have no unions or literals, so those stand beside the type that it checks.
Names = Annotated[Any, list | tuple | str | None]


@dataclass
class TableConfig:
    """The options of `catgrid compare`."""

    path: str | None = None  # None for a data frame
    target: str = ""
    task: str | None = None
    metric: str | None = None
    weight: str | None = None
    categorical: Names = None
    numeric: Names = None
    dates: Names = None
    text: Names = None
    drop: Names = None
    time: str | None = None
    group: str | None = None
    split_column: str | None = None
    separator: str | None = None
    decimal: str | None = None
    date_order: str | None = None
    sheet: str | None = None
    header_row: Count | None = None


@dataclass
class DownloadConfig:
    """Where a public table is fetched from, under the name that its `path` gives."""

    url: str
    sha256: str  # of the table, not of an archive around it
    member: str | None = None  # the table's place in a zip archive


@dataclass
class TaskConfig:
    data: Node
    split: Node
    drop: list[str]
    categories: list[str] | None
    scale: Annotated[str, Literal["plain", "log", "log1p", "ratio"]]
    half_life: Positive | None
    validation: Annotated[str | None, Literal["inner", "folds", None]] = None
    shortcuts: bool | None = None
    table: TableConfig | None = None
    download: DownloadConfig | None = None
    subject: str | None = None  # the module that turns the sources into this task's dataset
    #: By name, the sources that a further embedding is fitted without, for the report.
    without: dict[str, list[str]] | None = None
    #: Under `model` and `encoding`, as in the root: the settings that suit this task.
    settings: Annotated[Any, dict | None] = None
    #: For the subject's part of the report. Nothing is fitted with it.
    report: Annotated[Any, dict | None] = None
    description: str | None = None
    label: str | None = None
    series: str | None = None
    credit: str | None = None
    licence: str | None = None


@dataclass
class SlurmConfig:
    account: str | None
    partition: str | None
    gpu_partition: str | None
    gpu_model: str | None
    gpus: Count


@dataclass
class ReportConfig:
    kind: Annotated[str, Literal["grid", "trees", "cardinality", "tables", "ablation"]]
    title: str
    caveats: list[str]

    @property
    def in_turn(self) -> bool:
        """Whether the report holds one task's rows and predictions at a time."""
        return self.kind == "tables"


@dataclass
class Config:
    sources: list[str]
    tasks: list[str]
    encodings: list[str]
    models: list[str]
    cells: Annotated[Any, list[Sequence[str]]]
    logged: Annotated[Any, list[Sequence[str]]]
    race: Annotated[Any, list[Count]]
    seeds: Annotated[Any, Sequence[Annotated[int, Range(0, 2**31 - 1)]]]
    test_years: Annotated[Any, Sequence[Count] | Count]
    first_year: Whole
    window: Count | None
    folds: Annotated[int, Range(2)]
    max_rows: Count | None
    tune: Whole
    blend: bool
    explain: bool
    outlook: bool
    threads: Count
    device: Annotated[str, Literal["cpu", "cuda"]]
    runs_per_job: Count
    check_hashes: bool
    prefer: Annotated[str, Literal["publisher", "copy"]]
    slurm: SlurmConfig
    report: ReportConfig
    shortcuts: bool | None = None
    source: dict[str, Any] = field(default_factory=dict)
    task: dict[str, TaskConfig] = field(default_factory=dict)
    encoding: dict[str, Any] = field(default_factory=dict)
    model: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def from_plain(cls, values: dict[str, Any]) -> Self:
        tasks = {}
        for name, task in values["task"].items():
            for key, part in {"table": TableConfig, "download": DownloadConfig}.items():
                if task.get(key):
                    task = task | {key: _made(part, task[key], f"task.{name}.{key}.")}
            tasks[name] = _made(TaskConfig, task, f"task.{name}.")
        kinds = {"slurm": SlurmConfig, "report": ReportConfig}
        parts = {name: _made(kind, values[name], f"{name}.") for name, kind in kinds.items()}
        return _made(cls, values | parts | {"task": tasks}, "")


def _made(kind: Any, values: dict[str, Any], prefix: str) -> Any:
    """With + and ~, Hydra lets an override add or remove a setting despite the schema."""
    names = [setting.name for setting in fields(kind)]
    for name in values.keys() - names:
        raise CatgridError(f"There is no setting {prefix}{name}. {nearest(name, names)}")
    return kind(**{f.name: None for f in fields(kind) if f.default is MISSING} | values)


def plain(settings: Any) -> dict[str, Any]:
    """A part of the config as JSON, less the optional settings that are not set."""
    optional = {setting.name for setting in fields(settings) if setting.default is None}
    values = asdict(settings)
    for name, value in vars(settings).items():
        if is_dataclass(value):
            values[name] = plain(value)
        elif isinstance(settings, Config) and name == "task":
            values[name] = {key: plain(task) for key, task in value.items()}
    return {k: v for k, v in values.items() if v is not None or k not in optional}


def check_fields(settings: Any, prefix: str = "") -> None:
    for setting in fields(settings):
        value = getattr(settings, setting.name)
        if is_dataclass(value):
            check_fields(value, f"{prefix}{setting.name}.")
        elif not isinstance(value, dict):
            check(prefix + setting.name, value, setting.type)


def check_config(config: Config) -> None:
    check_fields(config)
    root = {setting.name: setting.type for setting in fields(config)}
    for name, task in config.task.items():
        check_fields(task, f"task.{name}.")
        for key in task.split.keys() & root.keys():
            check(f"task.{name}.split.{key}", task.split[key], root[key])
    for name, values in {"seeds": config.seeds, "test_years": config.test_years}.items():
        if isinstance(values, list) and len(set(values)) < len(values):
            raise CatgridError(f"{name}={values} lists a value twice.")
    for name in (name for group in GROUPS for name in getattr(config, group)):
        if not NAME.fullmatch(name) or name.startswith("naive") or name.endswith(TUNED):
            raise CatgridError(
                f"{name!r} cannot be a name: use letters, digits, _ and -, "
                f"and neither start with naive nor end in {TUNED}."
            )
