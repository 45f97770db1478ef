"""From the publishers' files to the county panel. Each job imports only what it needs."""

from catgrid.planning.markers import facts, mark
from catgrid.planning.plan import Plan


def generate(plan: Plan, name: str) -> None:
    from catgrid.counties.sources import demo

    folder = plan.product("generate", name)
    demo.generate(folder, seed=0)
    mark(plan, "generate", name, folder.iterdir())


def download(plan: Plan, name: str) -> None:
    from catgrid.counties.sources.download import fetch

    job = plan.jobs["download"][name]
    source, file = job["source"], job["file"]
    mirror = str(plan.product(*job["needs"][0])) if job["needs"] else plan.mirror
    config = plan.config["source"][source]
    receipt = fetch(source, config, file, plan.downloads, mirror, plan.config["check_hashes"])
    inputs = {file["name"]: receipt["sha256"]}
    mark(plan, "download", name, [plan.downloads / file["name"]], inputs=inputs)


def tidy(plan: Plan, name: str) -> None:
    from catgrid.counties.sources.tidy import tidy as read

    source, out = plan.jobs["tidy"][name]["source"], plan.product("tidy", name)
    read(source, plan.config["source"][source], plan.downloads, out)
    mark(plan, "tidy", name, [out], inputs=_inputs(plan, "tidy", name))


def panel(plan: Plan, name: str) -> None:
    from catgrid.counties.panel.build import build

    build(plan.tidy(), plan.config["source"], plan.panel())
    mark(plan, "panel", name, plan.panel().glob("[!.]*"), inputs=_inputs(plan, "panel", name))


def _inputs(plan: Plan, rule: str, name: str) -> dict[str, str]:
    """The hashes of the source files behind a job."""
    needs = plan.jobs[rule][name]["needs"]
    return {file: hash_ for need in needs for file, hash_ in facts(plan, *need)["inputs"].items()}
