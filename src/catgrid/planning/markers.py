"""A job's marker lists what it made. When one of those files changes, the job is due again."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from catgrid.files import read_json, write_json
from catgrid.planning.plan import Plan


def _state(path: Path) -> list[int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return [status.st_size, status.st_mtime_ns]


def mark(plan: Plan, rule: str, name: str, made: Iterable[Path], **facts: Any) -> None:
    files = {str(path.relative_to(plan.root)): _state(path) for path in made}
    write_json(plan.marker(rule, name), {"files": files, **facts})


def facts(plan: Plan, rule: str, name: str) -> dict[str, Any]:
    """What a finished job noted; empty if it has not finished."""
    try:
        return read_json(plan.marker(rule, name))
    except (OSError, ValueError):
        return {}


def prune(plan: Plan) -> set[str]:
    """Remove the markers of jobs whose files have since changed or gone, or that ask to rerun.

    Returns the rules of those jobs.
    """
    rules = set()
    for rule, jobs in plan.jobs.items():
        for name in (name for name in jobs if plan.marker(rule, name).exists()):
            noted = facts(plan, rule, name)
            files = noted.get("files", {}).items()
            intact = all(_state(Path(plan.root, file)) == state for file, state in files)
            if not noted or not intact or noted.get("again"):
                plan.marker(rule, name).unlink(missing_ok=True)
                rules.add(rule)
    return rules
