"""A job's marker lists what it made. When one of those files changes, the job is due again."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from catgrid.core.files import read_json, write_json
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


def _is_current(plan: Plan, rule: str, name: str) -> bool:
    noted, own = facts(plan, rule, name), _state(plan.marker(rule, name))
    if not noted or not own or noted.get("again"):
        return False
    needs = (_state(plan.marker(*need)) for need in plan.jobs[rule][name]["needs"])
    intact = (_state(Path(plan.root, file)) == state for file, state in noted["files"].items())
    return all(need and need[1] <= own[1] for need in needs) and all(intact)


def prune(plan: Plan) -> set[str]:
    """Remove the markers of jobs that are due again, and return those jobs' rules.

    That is when a job's files have changed or gone, or a job before it is due or has run since.
    """
    rules = set()
    for rule, jobs in plan.jobs.items():
        for name in jobs:
            if plan.marker(rule, name).exists() and not _is_current(plan, rule, name):
                plan.marker(rule, name).unlink(missing_ok=True)
                rules.add(rule)
    return rules
