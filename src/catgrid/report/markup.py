"""Markdown, LaTeX, CSV and plain text, in all of which a user's text stays text."""

import re
from typing import Any

import pandas as pd

from catgrid.core.spreadsheets import csv
from catgrid.report.document import Answer, Block, Command, Document, Exhibit, Table
from catgrid.report.stats.intervals import Estimate
from catgrid.report.wording import printable

# An underscore between letters or digits is never emphasis, and names read better unescaped.
MARKDOWN = re.compile(r"[\\`*\[\]|~$#]|(?<![^\W_])_|_(?![^\W_])")
ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
LATEX = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}"}
    | {"*": "{*}", "×": r"$\times$", "−": "$-$", "–": "--", "’": "'", "…": r"\dots{}"}
    | {"★": r"$\star$", "≈": r"$\approx$", "▲": r"$\triangle$", "µ": r"$\mu$", "²": "$^2$"}
    | {"▼": r"$\bigtriangledown$", "∞": r"$\infty$", "“": "``", "”": "''"}
)


def escaped(text: str) -> str:
    return MARKDOWN.sub(r"\\\g<0>", printable(text)).translate(ENTITIES)


def texts(table: Table) -> list[list[str]]:
    columns = table.columns
    body = [[table.entry(row, name).whole for name in columns] for row in table.rows[: table.most]]
    return [columns, *body]


def table_markdown(table: Table) -> str:
    header, *body = (f"| {' | '.join(map(escaped, row))} |" for row in texts(table))
    rule = "|" + "".join("---:|" if c in table.formats else "---|" for c in table.columns)
    parts = [f"**{escaped(table.heading)}**", "\n".join([header, rule, *body]), escaped(table.note)]
    return "\n\n".join(filter(None, parts))


def table_latex(table: Table) -> str:
    header, *body = (
        " & ".join(printable(text).translate(LATEX) for text in row) + r" \\"
        for row in texts(table)
    )
    alignment = "".join("r" if column in table.formats else "l" for column in table.columns)
    caption = printable(f"{table.heading}. {table.note}").strip().translate(LATEX)
    lines = [r"% Needs \usepackage{booktabs}", r"\begin{table}", r"\centering"]
    lines += [rf"\caption{{{caption}}}", rf"\begin{{tabular}}{{{alignment}}}", r"\toprule"]
    lines += [header, r"\midrule", *body, r"\bottomrule", r"\end{tabular}", r"\end{table}"]
    return "\n".join(lines) + "\n"


def table_csv(table: Table) -> str:
    """The numbers unrounded, with an interval's ends in columns of their own."""
    columns: dict[str, Any] = {}
    for name in table.columns:
        columns[name] = values = [row.get(name) for row in table.rows]
        if Estimate in set(map(type, values)):
            ends = (v if isinstance(v, Estimate) else (v, None, None) for v in values)
            columns[name], columns[f"{name} low"], columns[f"{name} high"] = zip(*ends, strict=True)
    return csv(pd.DataFrame(columns), table.synthetic)


def _block(block: Block | None) -> str:
    if isinstance(block, Table):
        return table_markdown(block)
    if isinstance(block, Exhibit):
        return f"![{escaped(block.heading)}](figures/{block.name}.svg)\n\n{escaped(block.note)}"
    if isinstance(block, Command):
        return "\n\n".join(filter(None, [escaped(block.note), _indented(block)]))
    return escaped(block) if isinstance(block, str) else ""


def _indented(command: Command) -> str:
    return "\n".join(f"    {printable(line)}".rstrip() for line in command.text.splitlines())


def _bullets(sentences: list[str]) -> str:
    return "\n".join(f"- {escaped(sentence)}" for sentence in sentences)


def markdown(document: Document) -> str:
    parts = [f"# {escaped(document.title)}"]
    if document.synthetic:
        parts.append(f"> **{escaped(document.synthetic)}**")
    for answer in document.answers:
        parts += [f"**{escaped(_lead(answer))}**", escaped(answer.detail)]
        parts += [_bullets(answer.sentences), _block(answer.switch), _block(answer.use)]
    if cautions := document.warnings + document.caveats:
        parts += ["Keep in mind:", _bullets(cautions)]
    for chapter in (chapter for chapter in document.chapters if not chapter.page_only):
        parts.append(f"## {escaped(chapter.title)}")
        for section in chapter.sections:
            parts += [section.title and f"### {escaped(section.title)}"]
            parts += map(_block, section.blocks)
    return "\n\n".join(part.rstrip() for part in parts if part) + "\n"


def _lead(answer: Answer) -> str:
    return f"{answer.topic}: {answer.headline}" if answer.topic else answer.headline


def plain(document: Document) -> str:
    """The answer, the warnings beside it and the best candidates, for a terminal."""
    paragraphs = [[document.synthetic]] if document.synthetic else []
    for answer in document.answers:
        lines = [f"  {line}" for line in [answer.detail, *answer.sentences] if line]
        paragraphs.append([_lead(answer), *lines, *map(_indented, filter(None, [answer.switch]))])
    paragraphs += [[warning] for warning in document.warnings]
    for table in document.leaders:
        rows = texts(table)
        first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
        cells = (
            [row[0].ljust(first), *map(str.rjust, row[1:], widths, strict=True)] for row in rows
        )
        paragraphs.append([table.title, *("  " + "  ".join(line) for line in cells)])
    return "\n\n".join("\n".join(map(printable, lines)) for lines in paragraphs)
