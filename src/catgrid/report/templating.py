"""The Jinja templates, in which every value is escaped."""

import re
from typing import Any

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from catgrid.report.figures import style
from catgrid.report.wording import printable

FLAG = re.compile(r"(?<= )--[a-z-]{1,15}( [\w.]{1,15}(?![\w.]))?")


def _clean(value: Any) -> Any:
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _flags(text: str) -> Markup:
    """A command's flags, each with the next word, kept from breaking at their hyphens."""
    return Markup(FLAG.sub(r'<span class="flag">\g<0></span>', str(escape(printable(text)))))


TEMPLATES = Environment(
    # A subject names its own by their path in the package.
    loader=ChoiceLoader([PackageLoader("catgrid.report"), PackageLoader("catgrid", ".")]),
    autoescape=True,
    undefined=StrictUndefined,
    finalize=_clean,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
TEMPLATES.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
TEMPLATES.filters["flags"] = _flags
TEMPLATES.tests["a"] = lambda value, kind: kind in [cls.__name__ for cls in type(value).__mro__]


def fill(template: str, **values: Any) -> str:
    return TEMPLATES.get_template(template).render(style=style, **values)
