"""The commands that start from stored results: `catgrid report` and `catgrid choose`."""

import shutil
from dataclasses import replace
from pathlib import Path

from catgrid.core.config import Config
from catgrid.core.errors import CatgridError, nearest
from catgrid.core.provenance import provenance
from catgrid.engine import conclusion
from catgrid.engine.grid import Cell, Grid
from catgrid.engine.record import BLEND
from catgrid.engine.results import Results, TaskResults
from catgrid.engine.task import Task
from catgrid.engine.training import Trainer
from catgrid.engine.workers import workers
from catgrid.store import results as stored
from catgrid.store.ownership import lock, published
from catgrid.store.publishing import publishing
from catgrid.store.records import FolderShelf
from catgrid.workflow import local, messages, steps
from catgrid.workflow.progress import Progress, Terminal


def _root(folder: Path) -> Path:
    """The folder that holds the lock and the tracking store."""
    is_table = stored.experiment(folder)["experiment"] == "compare"
    return folder.resolve() if is_table else folder.resolve().parent


def _keep(folder: Path, edition: Path, *parts: str) -> None:
    """Carry over what only training can make."""
    for name in published(folder):
        if name.startswith(parts) and not name.endswith(".csv") and (folder / name).is_file():
            (edition / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(folder / name, edition / name)


def render_again(folder: Path) -> str:
    """Publish the folder's results anew, with the same model, and return the answer."""
    with lock(_root(folder)):
        results = stored.load(folder)
        with publishing(folder, "rendered again") as edition:
            _keep(folder, edition.folder, "model/", "embeddings/")
            for task in results.tasks.values():
                stored.save_task(task.whole(), edition.folder)
            edition.answer = steps.write_report(results, edition.folder)
    return edition.answer


def choose(folder: Path, cell: Cell, progress: Progress, cores: int | None) -> str:
    """Publish the folder's results with this cell as the model, and return what to say.

    The cell's runs are trained only where the folder has none that today's code would give.
    """
    with lock(root := _root(folder)):
        results = stored.load(folder)
        found, config = _choosable(results, cell), Config.from_plain(results.config)
        task, grid = Task(found.name, config.task[found.name], found.data), Grid.of(config)
        trainer = Trainer(task, grid, FolderShelf(folder), provenance(), local.LOG)
        progress.log = folder / local.LOG
        with (
            workers(local.worker_count(config, cores), config.threads, progress.log) as team,
            progress,
        ):
            progress.step(f"Fitting {cell}")
            found, fits = conclusion.choose(trainer, found, config, team, progress)
            with publishing(folder, "chosen") as edition:
                _keep(folder, edition.folder, "embeddings/")
                steps.write_task(task, found, fits, edition.folder)
                results = replace(results, tasks={found.name: found})
                edition.answer = steps.write_report(results, edition.folder)
        return messages.published(folder, root, *steps.track(folder, root))


def _choosable(results: Results, cell: Cell) -> TaskResults:
    found, *others = results.tasks.values()
    if others or not (found := found.whole()).data.about.schema:
        raise CatgridError(
            f"{results.folder} has no saved model. Name the --out folder of catgrid compare."
        )
    cells = {r.cell: r for r in found.records if not r.is_baseline}
    if cell not in cells:
        hint = nearest(" ".join(cell), [" ".join(known) for known in cells])
        raise CatgridError(f"The comparison has no model {' '.join(cell)!r}. {hint}")
    if cells[cell].status != "ok":
        raise CatgridError(f"{cell} did not finish: {cells[cell].reason}")
    if "logged" not in results.config or (cell == BLEND and not found.blend):
        raise CatgridError("These results hold too little to choose from. Compare the table again.")
    return replace(found, chosen=cell)


def choose_in_terminal(folder: Path, encoding: str, model: str, cores: int | None) -> int:
    """The command `catgrid choose`, and its exit status."""
    with local.interruptible():
        print(choose(folder, Cell(encoding, model), Terminal(), cores))
        return 0
    print("catgrid: stopped before the end. The report describes the model that is saved.")
    return 130
