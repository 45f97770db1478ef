"""Time `study`: python benchmarks/study.py MIRROR RESULTS

Its results stay in RESULTS, which must be new.
"""

import pickle
import sys
from pathlib import Path

from timing import CATGRID, publish, table, timed

from catgrid.store.records import load
from catgrid.trees.estimators import warm_up

PARTS = ("val_s", "encode_s", "fit_s", "predict_s")


def useful_seconds(folder):
    """Encoding, fitting and predicting. An embedding is charged to each cell, but fitted once."""
    records = [load(path) for path in (folder / "records").glob("*.parquet")]
    total = sum(record.metrics[part] for record in records for part in PARTS)
    joint = {(r.task, r.fold, r.seed): r for r in records if r.cell == ("embedding", "mlp")}
    for record in (record for record in records if record.encoding == "embedding"):
        network = joint[record.task, record.fold, record.seed].metrics
        total -= network["val_s"] + network["fit_s"]
    embeddings = (pickle.loads(path.read_bytes()) for path in folder.glob("work/encoders/*.pickle"))
    return total + sum(stage.seconds for stages, _ in embeddings for stage in stages)


def main(mirror, results):
    if Path(results, "study").exists():
        sys.exit(f"{results} already holds the study. Name a new folder.")
    words = [*CATGRID, "run", "experiment=study", f"mirror={mirror}", f"results={results}"]
    warm_up()
    wall, cpu = timed([*words, "--cores", 2])
    share = useful_seconds(Path(results, "study")) / cpu
    idle, _ = timed(words)
    publish(
        "study",
        "Where the study's time goes",
        "The whole command on two cores, from an empty results folder and a local mirror. Numba's "
        "cache is warm. Fitting includes the extra embeddings that the report's migration test "
        "needs, but not the importances.",
        table(
            ["Elapsed s", "CPU s", "Encoding, fitting, predicting"],
            [[f"{wall:.0f}", f"{cpu:.0f}", f"{share:.1%}"]],
        ),
        f"Running it again, with nothing to do, takes {idle:.1f} s.",
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
