"""Colours and text measures that all figures share."""

import textwrap
from functools import cache

INK, MUTED, RULE, WASH, PAPER = "#1b2430", "#566170", "#e2e6eb", "#eef0f3", "#fff"
# Okabe and Ito's colours, then three of Tol's: distinct under the common kinds of colour blindness.
COLOURS = [
    *("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"),
    *("#332288", "#882255", "#999933"),
]
# What the page's dark theme shows in place of each colour that would be lost or glare there.
DARK = {INK: "#e4e8ee", MUTED: "#9fabba", RULE: "#303945", WASH: "#262e39", PAPER: "#12171e"}
DARK |= {"#0072b2": "#4da3e8", "#000000": "#ffffff", "#332288": "#9d8df1", "#882255": "#e06a9f"}
# One hue each, so that lightness alone carries the order.
BLUES = ["#f3f7fb", "#deebf6", "#c0d9ee", "#9ac2e3", "#2f76b3", "#1a5a96", "#0d3f73"]
FIRST_DARK_BLUE = 4
ORANGES = ["#feeacf", "#fdc88c", "#fb9a4b", "#e56b17", "#b04706", "#6f2604"]


def text_width(text: str, size: float) -> float:
    """A generous guess: an SVG's text is set in whichever sans-serif font its reader has."""
    return size * sum(map(_character_width, text))


@cache
def _character_width(character: str) -> float:
    if character in " .,:;'’|()ijlftrI-":
        return 0.37
    if character in "mwMW%@…" or character > "\u2e7f":
        return 1.0
    return 0.74 if character.isupper() or character in "×+−=<>" else 0.64


def wrapped(text: str, width: float, size: float) -> list[str]:
    """Lines that fit, even in bold."""
    fit = len(text) * width / (1.12 * text_width(text, size) or 1)
    return textwrap.wrap(text, max(1, int(fit)))
