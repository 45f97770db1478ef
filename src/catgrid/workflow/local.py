"""A table's comparison on this machine, from the command line or from Python."""

import os
import signal
from contextlib import AbstractContextManager, ExitStack, suppress
from dataclasses import dataclass
from typing import Any

from catgrid.core.config import Config
from catgrid.core.provenance import provenance
from catgrid.core.settings import Count, check
from catgrid.engine.conclusion import conclude
from catgrid.engine.grid import Grid
from catgrid.engine.results import Results
from catgrid.engine.shelf import Shelf
from catgrid.engine.training import Trainer, train
from catgrid.engine.workers import workers
from catgrid.store.ownership import claim, lock, occupy
from catgrid.store.publishing import publishing
from catgrid.store.records import FolderShelf
from catgrid.workflow import messages, steps
from catgrid.workflow.progress import Progress, Terminal
from catgrid.workflow.request import Request
from catgrid.workflow.validate import check_gpu, configure, input_files

LOG = "logs/compare.log"


@dataclass
class Compared:
    results: Results
    predictor: bytes
    tracking: str = ""
    logged: bool = True

    @property
    def warnings(self) -> list[str]:
        """What a script must hear of, even if it never prints the answer."""
        notes = (note for task in self.results.tasks.values() for note in task.data.about.notes)
        found = [note.removeprefix("Warning: ") for note in notes if note.startswith("Warning:")]
        failed = (record for record in self.results.records if record.status == "failed")
        found += dict.fromkeys(f"{r.cell} failed: {r.reason}" for r in failed)
        return found + [self.tracking] * (not self.logged)


def worker_count(config: Config, cores: int | None) -> int:
    """Several fits on one GPU would fight over its memory."""
    if cores is None:
        cores = os.process_cpu_count() or 1
    check("cores", cores, Count)
    return 1 if config.device == "cuda" else max(1, cores // config.threads)


def compare(
    request: Request,
    progress: Progress,
    cores: int | None = None,
    frame: Any = None,
    write: bool = True,
    keep_workers: bool = False,
) -> Compared:
    """Train on the request's file, or on `frame`. Unless `write`, nothing touches the disk."""
    config, folder = configure(request), request.folder
    if write:
        claim(folder, input_files(config))
    task, grid = steps.build_task("table", config, frame=frame), Grid.of(config)
    progress.read(task.data.about.notes)
    if config.device == "cuda":
        check_gpu(on_cluster=False)
    with ExitStack() as held:
        shelf, made_by = Shelf(), provenance()
        if write:
            held.enter_context(lock(folder))
            occupy(folder)
            shelf, progress.log = FolderShelf(folder), folder / LOG
        count, code = worker_count(config, cores), grid.code if keep_workers else None
        team = held.enter_context(workers(count, config.threads, progress.log, code))
        held.enter_context(progress)
        trainer = Trainer(task, grid, shelf, made_by, LOG if write else "")
        train(trainer, team, progress)
        progress.step("Explaining and refitting the winner")
        found, fits = conclude(trainer, config, team)
        compared = Compared(steps.gather(request, config, made_by, [found]), fits.predictor or b"")
        if write:
            progress.step("Writing the report")
            with publishing(folder, "compared locally") as edition:
                steps.write_task(task, found, fits, edition.folder)
                edition.answer = steps.write_report(compared.results, edition.folder)
            progress.step("Logging to MLflow")
            # In a worker, since importing MLflow changes the process's logging and environment.
            logging = team[0].call(f"{steps.__name__}:track", None, folder, folder)
            compared.tracking, compared.logged = logging
    return compared


def interruptible() -> AbstractContextManager:
    """Ctrl-C and SIGTERM leave the block, and what follows it goes on."""
    for ending in (signal.SIGINT, signal.SIGTERM):
        signal.signal(ending, signal.default_int_handler)
    return suppress(KeyboardInterrupt)


def compare_in_terminal(request: Request, cores: int | None) -> int:
    """The command `catgrid compare`, and its exit status."""
    with interruptible():
        compared = compare(request, progress := Terminal(), cores)
        print(messages.finished(request, compared.tracking, compared.logged))
        return int(progress.failed > 0)
    print(messages.unfinished(request, []))
    return 130
