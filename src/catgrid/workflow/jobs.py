"""What each Snakemake rule runs: `python -m catgrid.workflow.jobs PLAN RULE NAME [CORES]`.

Progress goes to stdout, and the rest to the job's log. Each job imports only what it needs.
"""

import gc
import os
import shutil
import sys
import traceback
from contextlib import chdir
from pathlib import Path
from typing import TYPE_CHECKING

from catgrid import downloads
from catgrid.core.config import plain
from catgrid.core.errors import CatgridError
from catgrid.core.files import atomic_folder, read_json, size, write_json, write_text
from catgrid.engine.workers import thread_limits, workers
from catgrid.workflow.plan import Job, Plan
from catgrid.workflow.resources import shape_of

if TYPE_CHECKING:
    from catgrid.engine.training import Trainer

ANSWER = ".answer.txt"
RETRIES = "CATGRID_RETRIES"
RETRAIN = "CATGRID_RETRAIN_SINCE"  # set when the user forces the rule `train`


def download(plan: Plan, job: Job) -> None:
    config = plan.config
    settings = plan.request.address, config.prefer, config.check_hashes
    if (task := config.task.get(job.task)) and task.table and task.download:
        path = Path(str(task.table.path))
        file = downloads.File(path.name, **plain(task.download))
        receipts = downloads.fetch([file], path.parent, *settings)
    else:
        receipts = plan.subject.download(config.source, plan.downloads, *settings)
    write_json(plan.output("download", job.name), receipts)


def panel(plan: Plan, job: Job) -> None:
    receipts = read_json(plan.output(*job.needs[0]))
    with atomic_folder(plan.output("panel", job.name)) as out:
        plan.subject.join(plan.config.source, receipts, plan.downloads, out)


def dataset(plan: Plan, job: Job) -> None:
    if plan.lacks(job.task):
        return write_text(plan.output("dataset", job.name), "")
    from catgrid.workflow.steps import build_task

    task = build_task(job.task, plan.config, plan.output("panel", plan.only("panel")))
    data, table = task.data, task.config.table
    fetched = plan.table_receipt(job.task).get("sha256")
    if table and (fetched or plan.inputs[str(table.path)]) not in data.about.inputs.values():
        raise CatgridError(f"{table.path} changed after this command began. Run it again.")
    if plan.request.table:
        print(*data.about.notes, "", sep="\n")
    write_json(plan.shape(job.task), shape_of(task))
    data.save(plan.output("dataset", job.name))


def _trainer(plan: Plan, job: Job, name: str, since: float = 0) -> Trainer:
    from catgrid.core.dataset import Dataset
    from catgrid.core.provenance import hardware
    from catgrid.engine.task import Task
    from catgrid.engine.training import Trainer
    from catgrid.store.records import FolderShelf

    data = Dataset.load(plan.output("dataset", plan.only("dataset", name)))
    task, log = Task(name, plan.config.task[name], data), plan.log(job.rule, job.name)
    made_by, shelf = plan.provenance | {"hardware": hardware()}, FolderShelf(plan.folder, since)
    return Trainer(task, plan.grid, shelf, made_by, log.relative_to(plan.folder).as_posix())


def train(plan: Plan, job: Job, cores: str, attempt: str) -> None:
    """A failed run is a result too. It fails the job only if a retry, with more memory, follows."""
    from catgrid.engine import conclusion, training
    from catgrid.store.records import FolderShelf, path_of
    from catgrid.workflow.local import worker_count
    from catgrid.workflow.progress import Terminal

    count, progress, keys = worker_count(plan.config, int(cores)), Terminal(), []
    progress.log, since = plan.log("train", job.name), float(os.environ.get(RETRAIN, 0))
    fits_more = plan.config.explain or plan.config.outlook or len(plan.config.tasks) == 1
    with workers(count, plan.config.threads, progress.log) as team, progress:
        for name, planned in job.runs.items():  # in turn, so that memory holds one dataset
            if plan.lacks(name):
                continue
            trainer = _trainer(plan, job, name, since)
            runs = list(filter(set(trainer.runs()).__contains__, planned))
            whole = runs == trainer.runs()
            runs = training.train(trainer, team, progress, None if whole else runs) if runs else []
            keys += (own := [trainer.grid.key(trainer.task, run) for run in runs])
            if whole and fits_more:  # while the workers have their libraries
                progress.step(f"Explaining the winner of {name}")
                conclusion.conclude(trainer, plan.config, team)
            elif not fits_more:  # nothing will read them, and over many tables they fill a disk
                FolderShelf(plan.folder).discard("models", own)
    if progress.failed and int(attempt) <= int(os.environ.get(RETRIES, 0)):
        raise CatgridError(f"{progress.failed} runs failed; see {progress.log}")
    sizes = {key: size(path_of(plan.folder / "records", key)) for key in keys}
    write_json(plan.output("train", job.name), {"records": sizes, "failed": progress.failed})


def finish(plan: Plan, job: Job) -> None:
    if plan.lacks(job.task):
        return plan.output("finish", job.name).mkdir(parents=True, exist_ok=True)
    from catgrid.engine.conclusion import conclude
    from catgrid.workflow.steps import write_task

    trainer = _trainer(plan, job, job.task)
    with workers(1, plan.config.threads, plan.log("finish", job.name)) as team:
        found, fits = conclude(trainer, plan.config, team)
    with atomic_folder(plan.output("finish", job.name)) as out:
        write_task(trainer.task, found, fits, out)


def report(plan: Plan, job: Job) -> None:
    from catgrid.store.results import load_task
    from catgrid.workflow import steps

    lacking = {name: why for name in plan.config.tasks if (why := plan.lacks(name))}
    if len(lacking) == len(plan.config.tasks):
        name, why = next(iter(lacking.items()))
        raise CatgridError(
            f"No table could be fetched. For {name}: {why}. If you have the files, give their "
            "folder as mirror=."
        )
    shelf, whole = plan.folder / "records", not plan.config.report.in_turn
    tasks = [
        load_task(finished.task, plan.output("finish", name), shelf, whole)
        for name, finished in plan.jobs["finish"].items()
        if finished.task not in lacking
    ]
    provenance = plan.provenance | ({"not_fetched": lacking} if lacking else {})
    results = steps.gather(plan.request, plan.config, provenance, tasks)
    # The answer's commands are typed in the user's folder, which a cluster's node may not have.
    start = plan.request.cwd if Path(plan.request.cwd).is_dir() else "/"
    with atomic_folder(plan.output("report", job.name)) as out, chdir(start):
        write_text(out / ANSWER, steps.write_report(results, out))


def publish(plan: Plan, job: Job) -> None:
    from catgrid.store.publishing import publishing

    rendered = plan.output("report", job.name)
    with publishing(plan.folder, job.name) as edition:
        for part in (rendered, *(plan.output(*need) for need in job.needs)):
            hidden, copy = shutil.ignore_patterns(".*"), shutil.copyfile
            shutil.copytree(part, edition.folder, False, hidden, copy, dirs_exist_ok=True)
        edition.answer = (rendered / ANSWER).read_text(encoding="utf-8")


def track(plan: Plan, job: Job) -> None:
    from catgrid.workflow import steps

    message, logged = steps.track(plan.folder, plan.request.root)
    write_json(plan.output("track", job.name), {"message": message, "logged": logged})


RULES = {f.__name__: f for f in (download, panel, dataset, train, finish, report, publish, track)}


def error_file(plan: Plan, rule: str, name: str) -> Path:
    return plan.folder / "work" / "errors" / f"{rule}-{name}.txt"


def main(plan_file: str, rule: str, name: str, *more: str) -> int:
    os.environ.update(thread_limits(1))
    gc.set_threshold(50_000)  # or collecting takes a quarter of the time that imports do
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    plan = Plan.load(Path(plan_file))
    try:
        RULES[rule](plan, plan.jobs["report" if rule == "publish" else rule][name], *more)
        error_file(plan, rule, name).unlink(missing_ok=True)
    except KeyboardInterrupt:
        return 130
    except Exception as error:
        expected = isinstance(error, CatgridError | OSError)
        message = str(error) if expected else f"{error!r}; see {plan.log(rule, name)}"
        try:  # for the summary at the end
            traceback.print_exc()
            write_text(error_file(plan, rule, name), message)
        except OSError:
            print(f"catgrid: {message}")
        return 1
    return 0


if __name__ == "__main__":
    status = main(*sys.argv[1:])
    sys.stdout.flush()
    os._exit(status)  # every file is closed, and unloading the libraries takes long
