"""Times whole commands, and writes the findings as Markdown."""

import os
import resource
import subprocess
import sys
import time
from pathlib import Path

from catgrid.core.files import write_text
from catgrid.core.provenance import hardware

PUBLISHED = Path(__file__).parents[1] / "results" / "published" / "benchmarks"
CATGRID = [sys.executable, "-m", "catgrid"]


def timed(words, threads=None):
    """The command's elapsed seconds, and its processor seconds with those of its children."""
    limits = {f"{name}_NUM_THREADS": str(threads) for name in ("OMP", "MKL", "OPENBLAS") if threads}
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    done = subprocess.run(map(str, words), env=os.environ | limits, capture_output=True, text=True)
    elapsed, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    if done.returncode:
        sys.exit(done.stdout + done.stderr)
    return elapsed, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def publish(name, title, *paragraphs):
    made = f"Made by `benchmarks/{name}.py` on {hardware()}."
    text = "\n\n".join([f"# {title}", made, *paragraphs]) + "\n"
    write_text(PUBLISHED / f"{name}.md", text)
    print(text)
