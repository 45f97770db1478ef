"""Sorts a command's further words into options, overrides and Snakemake's flags."""

import re
from collections.abc import Sequence

from catgrid.core.errors import CatgridError, nearest
from catgrid.workflow.request import OPTIONS

TAKE_PAIRS = ("--default-res", "--set-", "--resources", "--group")  # Snakemake's name=value flags
USUAL_FLAGS = ("--cores", "--dry-run", "--profile", "--workflow-profile")


def split_arguments(
    arguments: list[str], own_flags: Sequence[str] = ()
) -> tuple[dict[str, str], list[str]]:
    """A request's options, from the `name=value` words, and Snakemake's own flags."""
    options: dict[str, str] = {}
    overrides, flags = [], []
    last_flag = ""  # the words after a flag are its values, unless they look like overrides
    for word in arguments:
        name, has_value, value = word.partition("=")
        last_flag = name if word.startswith("-") else last_flag
        belongs_to_flag = name == last_flag or last_flag.startswith(TAKE_PAIRS)
        if name == "set" and has_value:
            overrides.append(value)
        elif name in OPTIONS and has_value:
            options[name], last_flag = value, ""
        elif (has_value or word.startswith("~")) and not belongs_to_flag:
            overrides.append(word)
        elif last_flag:
            flags.append(word)
        else:
            raise CatgridError(f"{word!r} is neither a flag nor of the form name=value.")
    _check_flags(flags, own_flags)
    return options | {"set": " ".join(overrides)}, flags


def _check_flags(flags: list[str], own_flags: Sequence[str]) -> None:
    """Answer a misspelled flag in a line, where Snakemake would print pages of usage."""
    if unusual := {word.partition("=")[0] for word in flags if word[:2] == "--"} - {*USUAL_FLAGS}:
        from snakemake.cli import get_argument_parser

        known = re.findall(r"--[\w-]+", get_argument_parser().format_help())
        if flag := min(unusual - set(known), default=None):
            suggestions = [name for name in own_flags if name[:2] == "--"] or known
            hint = nearest(flag, [*suggestions, *USUAL_FLAGS], cutoff=0.7)
            raise CatgridError(f"There is no flag {flag}. {hint}")
