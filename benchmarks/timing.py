"""Times whole commands, and writes the findings as Markdown."""

import compileall
import os
import resource
import subprocess
import sys
import time
from functools import cache
from pathlib import Path

import catgrid
from catgrid.core.files import write_text
from catgrid.core.provenance import hardware

PUBLISHED = Path(__file__).parents[1] / "results" / "published" / "benchmarks"
CATGRID = [sys.executable, "-m", "catgrid"]


@cache
def compile_bytecode():
    """pip compiles what it installs, but a checkout may have none and be told to write none."""
    compileall.compile_dir(Path(catgrid.__file__).parent, quiet=2)


def children_seconds():
    """Processor seconds of the processes that have ended, with those of their own children."""
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def timed(words, threads=None):
    """The command's elapsed seconds, and its processor seconds with those of its children."""
    limits = {f"{name}_NUM_THREADS": str(threads) for name in ("OMP", "MKL", "OPENBLAS") if threads}
    compile_bytecode()
    before, start = children_seconds(), time.perf_counter()
    done = subprocess.run(map(str, words), env=os.environ | limits, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stdout + done.stderr)
    return time.perf_counter() - start, children_seconds() - before


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def publish(name, title, *paragraphs):
    made = f"Made by `benchmarks/{name}.py` on {hardware()}."
    text = "\n\n".join([f"# {title}", made, *paragraphs]) + "\n"
    write_text(PUBLISHED / f"{name}.md", text)
    print(text)
