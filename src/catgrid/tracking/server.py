"""The tracking address that the user set, if any."""

import getpass
import os
import re
import socket
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote, urlsplit

from catgrid.tracking.store import Store

VARIABLE = "MLFLOW_TRACKING_URI"
PATIENCE_S = 2.0
DATABASE_PORTS = {"postgresql": 5432, "mysql": 3306, "mssql": 1433}


@dataclass(frozen=True, repr=False)
class Server:
    uri: str  # may hold a password

    @property
    def is_http(self) -> bool:
        return self.uri.lower().startswith(("http://", "https://"))

    @property
    def public(self) -> str:
        """The address without its credentials or query."""
        return re.sub(r"^([\w+]+://)?.*@", r"\1", self.uri).split("?")[0].rstrip("/")

    @property
    def store(self) -> Store | None:
        if found := re.fullmatch(r"sqlite:///([^?]+)", self.uri):
            return Store(Path(found[1]).resolve())
        return None

    def experiment(self, name: str) -> str:
        """On Databricks an experiment's name is its absolute path in the workspace."""
        return f"/Shared/catgrid-{name}" if self.uri.partition(":")[0] == "databricks" else name

    def scrub(self, text: str) -> str:
        """The text without anything that `public` leaves out."""
        login = self.uri.split("://", 1)[-1].rpartition("@")[0]
        password = login.partition(":")[2]
        for secret in (login, password, unquote(password), self.uri.partition("?")[2]):
            text = text.replace(secret, "***") if secret else text
        return text

    def fault(self) -> str:
        """Why nothing answers here, or "". MLflow's own retries would take much longer to tell."""
        try:
            address = urlsplit(self.public)
            port = address.port or DATABASE_PORTS.get(address.scheme.split("+")[0])
            if self.is_http:
                return self._http_fault()
            if address.hostname and port:
                socket.create_connection((address.hostname, port), PATIENCE_S).close()
        except ValueError:
            return "it is not a valid address"
        except OSError:
            return "it does not answer"
        return ""

    def _http_fault(self) -> str:
        import requests

        try:
            answer = requests.get(
                f"{self.public}/health", timeout=PATIENCE_S, allow_redirects=False
            )
        except requests.exceptions.SSLError:
            return ""  # something is there, and MLflow has its own certificate settings
        return f"it answers with status {answer.status_code}" if answer.status_code >= 500 else ""


def configured() -> Server | None:
    uri = os.environ.get(VARIABLE, "").strip()
    return Server(uri) if uri else None


def user() -> str:
    try:
        return getpass.getuser()
    except OSError:  # a container's user may have no name
        return "unknown"
