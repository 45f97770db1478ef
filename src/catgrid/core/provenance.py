"""What produced a result: the commit, the packages and the machine."""

import json
import os
import platform
import re
import subprocess
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Any

from catgrid.core.files import HOME

CPU_INFO = Path("/proc/cpuinfo")
VECTORS = {" avx512f": "AVX-512", " avx2": "AVX2"}


def commit() -> str:
    if (HOME / ".git").exists():
        try:
            describe = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
            found = subprocess.run(describe, cwd=HOME, capture_output=True, text=True)
            return found.stdout.strip() or "unknown"
        except FileNotFoundError:
            return "unknown"
    origin = json.loads(metadata.distribution("catgrid").read_text("direct_url.json") or "{}")
    return origin.get("vcs_info", {}).get("commit_id", "unknown")


def packages() -> dict[str, str]:
    needs = [line for line in metadata.requires("catgrid") or () if "extra ==" not in line]
    found = {"python": platform.python_version()}
    for name in ["catgrid", *(re.split(r"[^\w.-]", line)[0] for line in needs)]:
        with suppress(metadata.PackageNotFoundError):
            found[name] = metadata.version(name)
    return found


def provenance() -> dict[str, Any]:
    return {"commit": commit(), "packages": packages(), "hardware": hardware()}


def hardware() -> str:
    """With the vector instructions, which change rounding. A cloud's processors share a name."""
    info = CPU_INFO.read_text() if CPU_INFO.exists() else ""
    named = re.search(r"model name\s*: (.*)", info)
    processor = named[1] if named else platform.processor()
    processor += next((f" with {name}" for flag, name in VECTORS.items() if flag in info), "")
    return f"{processor}, {os.cpu_count()} cores, {platform.system()} {platform.machine()}"
