"""What the user asked for."""

import re
import shlex
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from catgrid.core.errors import CatgridError, nearest
from catgrid.core.files import HOME

OPTIONS = ("experiment", "mirror", "results", "conf", "set")
_OVERRIDE = re.compile(r"""(?:"[^"]*"|'[^']*'|[\[{](?:[^\[\]{}]|[\[{][^\[\]{}]*[\]}])*[\]}]|\S)+""")


@dataclass(frozen=True)
class Request:
    experiment: str = "current"
    mirror: str | None = None
    results: str = "results"
    conf: str | None = None  # a folder of the user's own YAML files; by default ./conf
    overrides: list[str] = field(default_factory=list)  # for Hydra
    effort: str | None = None  # of `catgrid compare`
    cwd: str = "."  # where relative paths start
    #: The options of `catgrid compare`, which are users' text and so bypass Hydra.
    table: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def from_options(cls, options: dict[str, Any], **more: Any) -> Self:
        """From Snakemake's `--config`, or the same words after `catgrid run`."""
        for name, value in options.items():
            if name not in OPTIONS:
                raise CatgridError(
                    f"{name} is not an option. {nearest(name, OPTIONS)} "
                    f"Hydra overrides go inside set, as in set='{name}=...'."
                )
            if not isinstance(value, str | None):
                raise CatgridError(
                    f"Snakemake read {name} as {value!r}, not as text. "
                    f"""Quote it twice, as in {name}="'...'"."""
                )
        given = {name: value for name, value in options.items() if value}
        # `set` is split at the spaces that are outside brackets and quotes.
        overrides = _OVERRIDE.findall(given.pop("set", ""))
        return cls(**more | given, overrides=overrides)

    @property
    def overridden(self) -> list[str]:
        """The setting that each override names, such as `model.mlp.epochs`."""
        return [override.lstrip("+~").partition("=")[0] for override in self.overrides]

    @property
    def lists_grid(self) -> bool:
        return not {"encodings", "models"}.isdisjoint(self.overridden)

    @cached_property
    def overlay(self) -> str | None:
        """The effort that applies. A listed grid, or a setting of the plain grid, comes first."""
        if self.effort or not self.table:
            return self.effort
        import yaml

        plain = yaml.safe_load((HOME / "conf" / "catgrid.yaml").read_text(encoding="utf-8"))
        models = tuple(f"model.{name}." for name in plain["models"])
        set_one = any(name.startswith(models) for name in self.overridden)
        return None if self.lists_grid or set_one else "default"

    def path(self, name: str) -> Path:
        return (self.cwd / Path(name).expanduser()).absolute()

    @property
    def root(self) -> Path:
        """The results folder, which holds the downloads and the tracking store."""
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

    def command(self) -> str:
        """The command that gives these results. It names no folder or address of this machine."""
        words = ["catgrid", "run", f"experiment={self.experiment}"]
        if options := dict(self.table):
            words[1:] = ["compare", Path(options.pop("path", None) or "TABLE").name, "--out", "OUT"]
        for name, value in options.items():
            for item in value if isinstance(value, list) else [value]:
                words += [f"--{name.replace('_', '-')}", str(item)]
        words += ["--effort", self.effort] if self.effort else []
        words += ["mirror=MIRROR"] * bool(self.mirror) + ["conf=CONF"] * bool(self.conf)
        return shlex.join(words + self.overrides)
