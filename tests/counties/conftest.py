import pytest
from counties.sources.loopback import serving

from catgrid.downloads import web


@pytest.fixture
def loopback(monkeypatch):
    monkeypatch.setattr(web, "BACKOFF_S", 0)
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture
def publisher(loopback):
    with serving() as site:
        yield site


@pytest.fixture
def copy(loopback):
    with serving() as site:
        yield site
