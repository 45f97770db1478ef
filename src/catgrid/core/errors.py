"""Errors whose message is all that a user needs to see."""

from collections.abc import Iterable
from difflib import get_close_matches


class CatgridError(ValueError):
    """Bad input or configuration. The message names the cause and says what to do."""


class Unsupported(CatgridError):
    """A combination that cannot work. Its runs are listed as skipped, with this reason."""


def nearest(name: str, known: Iterable[str], cutoff: float = 0.5) -> str:
    """A sentence that offers the known names closest to a misspelled one."""
    names = list(dict.fromkeys(known))
    folded = {candidate.casefold(): candidate for candidate in names}
    close = [folded[match] for match in get_close_matches(name.casefold(), folded, 3, cutoff)]
    if close:
        return f"Did you mean {' or '.join(map(repr, close))}?"
    return f"Known: {', '.join(map(repr, names[:30]))}{', ...' * (len(names) > 30)}."


def check_format(what: object, found: int, newest: int) -> None:
    if found > newest:
        raise CatgridError(f"{what} has format {found}. Upgrade catgrid to read it.")
