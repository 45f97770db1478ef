"""Keeps the manual's quotations of the published study current. As a script, it rewrites them.

Between `<!-- quote 2: Some words -->` and `<!-- end -->`, a page holds the paragraph of the study's
comparison.md that starts with those words, and those after it, two in all.
"""

import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
STUDY = ROOT / "results/published/tables/comparison.md"
PAGES = [ROOT / "docs/guide.md", ROOT / "docs/tables-study.md"]
QUOTE = re.compile(r"(?P<mark><!-- quote (?P<count>\d+): (?P<start>.*?) -->).*?<!-- end -->", re.S)


def refreshed(page):
    paragraphs = STUDY.read_text(encoding="utf-8").split("\n\n")

    def quoted(found):
        starts = [k for k, text in enumerate(paragraphs) if text.startswith(found["start"])]
        assert starts, f"No paragraph of {STUDY} starts with {found['start']!r}."
        wanted = paragraphs[starts[0] :][: int(found["count"])]
        return "\n\n".join([found["mark"], *wanted, "<!-- end -->"])

    return QUOTE.sub(quoted, page.read_text(encoding="utf-8"))


if __name__ == "__main__":
    for page in PAGES:
        page.write_text(refreshed(page), encoding="utf-8")
