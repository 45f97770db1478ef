"""`python -m catgrid.jobs PLAN RULE NAME`: progress goes to stdout, and the rest to the log."""

import gc
import os
import sys
import traceback
from pathlib import Path
from pkgutil import resolve_name

from catgrid.core.errors import CatgridError
from catgrid.planning.plan import Plan

MODULES = {
    **dict.fromkeys(("generate", "download", "tidy", "panel"), "sources"),
    **dict.fromkeys(("report", "track", "salvage"), "publish"),
    "dataset": "data",
    "train": "train",
    "finish": "finish",
}


def main(plan_file: str, rule: str, name: str) -> int:
    plan = Plan.load(Path(plan_file))
    # Results depend on the thread count, so it comes from the config and never from --cores.
    threads = plan.config["threads"] if rule in ("train", "finish") else 1
    for library in ("OMP", "OPENBLAS", "MKL", "NUMEXPR", "NUMBA"):
        os.environ[f"{library}_NUM_THREADS"] = str(threads)
    gc.set_threshold(50_000)  # or collecting takes a quarter of the time that imports do
    try:
        resolve_name(f"catgrid.jobs.{MODULES[rule]}:{rule}")(plan, name)
    except Exception as error:
        if rule != "salvage":
            traceback.print_exc()
        plain = isinstance(error, CatgridError | OSError)
        print(f"catgrid: {error if plain else repr(error)}")
        return 1
    return 0


if __name__ == "__main__":
    status = main(*sys.argv[1:])
    sys.stdout.flush()
    os._exit(status)  # every file is closed, and unloading the libraries takes long
