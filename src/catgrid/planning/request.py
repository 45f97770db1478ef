"""What the user asked for, as Snakemake's `--config` holds it."""

import re
import shlex
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Self

from catgrid.core.errors import CatgridError, nearest

_PACKAGE = Path(__file__).parents[1]
#: Holds conf/ and workflow/: inside an installed wheel, or else at the top of the checkout.
HOME = _PACKAGE / "_bundled" if (_PACKAGE / "_bundled").is_dir() else _PACKAGE.parents[1]

_OVERRIDE = re.compile(r"""(?:"[^"]*"|'[^']*'|[\[{](?:[^\[\]{}]|[\[{][^\[\]{}]*[\]}])*[\]}]|\S)+""")


@dataclass(frozen=True)
class Request:
    experiment: str = "current"
    mirror: str | None = None
    results: str = "results"
    conf: str | None = None  # a folder of the user's own YAML files; by default ./conf
    set: str = ""  # Hydra overrides
    # From the `catgrid` command: the folder that relative paths start from and, for `compare`,
    # the table's options, which are users' text and so bypass Hydra, and the command as typed.
    cwd: str = "."
    table: dict[str, Any] = field(default_factory=dict)
    command: list[str] = field(default_factory=list)

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        names = [option.name for option in fields(cls)]
        for name, value in config.items():
            if name not in names:
                raise CatgridError(
                    f"{name} is not an option. {nearest(name, names[:5])} "
                    f"Hydra overrides go inside set, as in set='{name}=...'."
                )
            if name not in ("table", "command") and not isinstance(value, str | None):
                raise CatgridError(
                    f"Snakemake read {name} as {value!r}, not as text. "
                    f"""Quote it twice, as in {name}="'...'"."""
                )
        return cls(**{name: value for name, value in config.items() if value})

    @property
    def overrides(self) -> list[str]:
        """`set`, split at the spaces that are outside brackets and quotes."""
        return _OVERRIDE.findall(self.set)

    def path(self, name: str) -> Path:
        return (self.cwd / Path(name).expanduser()).absolute()

    @property
    def root(self) -> Path:
        return self.path(self.results).resolve()

    @property
    def folder(self) -> Path:
        return self.root if self.table else self.root / self.experiment

    @property
    def conf_folders(self) -> list[Path]:
        """Where YAML files are looked for, the user's first."""
        own = self.path(self.conf or "conf").resolve()
        if self.conf and not own.is_dir():
            raise CatgridError(f"conf={self.conf} is not a folder.")
        return list(dict.fromkeys(f for f in (own, HOME / "conf") if f.is_dir()))

    @property
    def address(self) -> str | None:
        """The mirror's URL, or its folder as an absolute path."""
        if self.mirror is None or "://" in self.mirror:
            return self.mirror
        folder = self.path(self.mirror).resolve()
        if not folder.is_dir():
            raise CatgridError(f"mirror={self.mirror} is neither a folder nor a URL.")
        return str(folder)

    def reproduce(self) -> str:
        """The command that gives these results. It names no folder or address of this machine."""
        words = ["catgrid", "run", f"experiment={self.experiment}"]
        words += ["mirror=MIRROR"] * bool(self.mirror)
        return shlex.join(
            (self.command or words) + ["conf=CONF"] * bool(self.conf) + self.overrides
        )
