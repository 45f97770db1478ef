"""Time `study` on one core and on two: python benchmarks/study.py MIRROR RESULTS

The two-core run's results stay in RESULTS, which must be new.
"""

import pickle
import sys
import tempfile
from pathlib import Path

from timing import CATGRID, publish, table, timed

from catgrid.store.records import load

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
    rows, first = [], None
    with tempfile.TemporaryDirectory() as scratch:
        for cores, folder in (1, scratch), (2, results):
            words = [*CATGRID, "run", "experiment=study", f"mirror={mirror}", f"results={folder}"]
            wall, cpu = timed([*words, "--cores", cores])
            first, share = first or wall, useful_seconds(Path(folder, "study")) / cpu
            rows.append(
                [cores, f"{wall:.0f}", f"{cpu:.0f}", f"{share:.0%}", f"{first / wall:.2f}x"]
            )
    idle, _ = timed(words)
    publish(
        "study",
        "Where the study's time goes",
        "The whole command, from an empty results folder and a local mirror. Numba's cache is "
        "warm. Fitting includes the extra embeddings that the report's migration test needs.",
        table(["Cores", "Elapsed s", "CPU s", "Encoding, fitting, predicting", "Speed-up"], rows),
        f"Running it again, with nothing to do, takes {idle:.1f} s.",
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
