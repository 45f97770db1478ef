"""The manual's commands and code run, its lists are whole, and its links lead somewhere."""

import json
import re
import shlex
import shutil
from dataclasses import fields

import pytest
import quotations
import typer.main
import worked_examples
from support import ROOT, command
from typer.testing import CliRunner
from worked_examples import COMMAND_LINE, PYTHON, STEP

from catgrid.cli import app
from catgrid.core.config import GROUPS, Config, plain
from catgrid.saved.parts import PARTS
from catgrid.workflow import launch
from catgrid.workflow.request import Request

README = ROOT / "README.md"
PAGES = [README, *sorted((ROOT / "docs").glob("*.md"))]
OTHERS = [page for page in PAGES if page not in (COMMAND_LINE, PYTHON)]


def blocks(language, pages=OTHERS):
    pattern = re.compile(rf"^```{language}\n(.*?)^```", re.M | re.S)
    return [block for page in pages for block in pattern.findall(page.read_text())]


LINES = [line for block in blocks("sh") for line in block.replace("\\\n", "").splitlines()]
OURS = [line for line in LINES if line.startswith(("catgrid ", "snakemake"))]
COMMANDS = list(dict.fromkeys(tuple(shlex.split(line, comments=True)) for line in OURS))
PLANNED = [c for c in COMMANDS if c[0] == "snakemake" or c[1] in ("run", "compare")]


def words(text):
    return set(re.findall(r"[A-Za-z_]+", text))


def follow(page, folder):
    """Times differ from run to run, and a close race between machines, so most words must recur."""
    printed = worked_examples.run(page, folder)
    for step, output in zip(STEP.finditer(page.read_text()), printed, strict=True):
        shown = words(step["output"] or "")
        assert bool(shown) == bool(output), output
        assert len(shown & words(output)) >= 0.6 * len(shown), "run tests/worked_examples.py"
    stated = (re.search(r"RMSE is ([\d.]+)", text) for text in (page.read_text(), "".join(printed)))
    in_manual, now = (float(found[1]) for found in stated)
    assert now == pytest.approx(in_manual, rel=0.15)
    assert worked_examples.pictures(page, folder)


def dry_run(words, monkeypatch):
    """Snakemake takes seconds to start, so a command that gives it only a plan stops there."""
    if words[0] == "snakemake" or re.search(r"profile|--cores| conf=", " ".join(words)):
        words.insert(1 if words[0] == "snakemake" else len(words), "--dry-run")
        assert re.search(r"(?m)^train +\d+", command(*words).stdout), words
        return
    plans = []
    monkeypatch.setattr(launch, "snakemake", lambda plan, flags: plans.append(plan) or 0)
    done = CliRunner().invoke(app, [*words[1:], "--dry-run"], catch_exceptions=False)
    assert done.exit_code == 0 and plans[0].jobs["train"], words


@pytest.fixture
def folder(tmp_path_factory):
    """The folder of a user who has followed the first page, with the files that others speak of."""
    folder = tmp_path_factory.mktemp("manual")
    follow(COMMAND_LINE, folder)
    (folder / "MIRROR").mkdir()
    (folder / "conf/experiment").mkdir(parents=True)
    (experiment,) = (block for block in blocks("yaml") if "@package" in block)
    (folder / "conf/experiment/mine.yaml").write_text(experiment)
    for name in ("examples", "workflow"):
        shutil.copytree(ROOT / name, folder / name)
    return folder


@pytest.mark.slow
def test_the_python_example_prints_what_the_manual_shows(tmp_path):
    follow(PYTHON, tmp_path)


@pytest.mark.slow
def test_the_other_pages_go_on_from_the_command_line_example(folder, monkeypatch):
    """In one test, or each process of a parallel run would repeat the comparison."""
    (folder / "examples.py").write_text("\n".join(blocks("python")))
    assert "prediction" in command("python", "examples.py", cwd=folder).stdout
    (choose,) = (c for c in COMMANDS if c[:2] == ("catgrid", "choose"))
    assert "Model: out/model" in command(*choose, cwd=folder).stdout
    for predict in (c for c in COMMANDS if c[:2] == ("catgrid", "predict")):
        assert "Wrote 142 rows" in command(*predict, cwd=folder).stdout
    monkeypatch.chdir(folder)
    for planned in PLANNED:
        dry_run([{"out": "planned"}.get(word, word) for word in planned], monkeypatch)


def test_the_readme_makes_the_table_of_the_worked_example():
    (making,) = re.findall(r'python -c ".*?"', README.read_text(), re.S)
    assert making in COMMAND_LINE.read_text()


def test_the_yaml_examples_are_the_shipped_files():
    assert {path.read_text() for path in ROOT.glob("examples/conf/*/*.yaml")} <= {*blocks("yaml")}


def shipped(group):
    return [path.stem for path in ROOT.glob(f"conf/{group}/*.yaml")]


def flags():
    commands = typer.main.get_command(app).commands.values()
    return [flag for c in commands for each in c.params for flag in each.opts if flag[0] == "-"]


LISTS = {
    "encodings": shipped("encoding"),
    "models": shipped("model"),
    "experiments": [name for name in shipped("experiment") if name != "compare"],
    "own-tables": shipped("effort"),
    "configuration": [setting.name for setting in fields(Config) if setting.name not in GROUPS],
    "commands": flags(),
    "formats": list(PARTS),
}


@pytest.mark.parametrize("page", LISTS)
def test_a_reference_page_has_every_name_in_its_tables(page):
    rows = re.findall(r"(?m)^\|.*", (ROOT / f"docs/{page}.md").read_text())
    assert set(LISTS[page]) - set(re.findall(r"`([\w-]+)", "\n".join(rows))) == set()


def test_published_results_come_from_the_shipped_config(tmp_path):
    published = json.loads((ROOT / "results/published/study/experiment.json").read_text())
    plan = launch.plan_for(Request("study", results=str(tmp_path)))
    assert published["config"] == plain(plan.config)


@pytest.mark.parametrize("page", quotations.PAGES, ids=lambda page: page.name)
def test_the_manual_quotes_the_published_study(page):
    text = page.read_text(encoding="utf-8")
    assert quotations.QUOTE.search(text) and text == quotations.refreshed(page), "run make publish"


def test_the_readme_lists_every_page():
    assert [
        page.name for page in PAGES[1:] if f"(docs/{page.name})" not in README.read_text()
    ] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for target in re.findall(r"\]\((?!http)([^)]+)\)", page.read_text()):
        name, _, anchor = target.partition("#")
        path = page.parent / name if name else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", path.read_text().lower())
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings], target
