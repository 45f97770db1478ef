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
    overrides, flags, flag = [], [], ""
    for word in arguments:
        name, is_setting, value = word.partition("=")
        flag = name if word.startswith("-") else flag
        if name == "set" and is_setting:
            overrides.append(value)
        elif name in OPTIONS and is_setting:
            options[name], flag = value, ""
        elif (is_setting or word[:1] == "~") and name != flag and not flag.startswith(TAKE_PAIRS):
            overrides.append(word)
        elif flag:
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
        for flag in unusual - set(known):
            offered = [name for name in own_flags if name[:2] == "--"] or known
            hint = nearest(flag, [*offered, *USUAL_FLAGS], cutoff=0.7)
            raise CatgridError(f"There is no flag {flag}. {hint}")
