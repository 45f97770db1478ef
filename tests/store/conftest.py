from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def own_parts_on_the_path(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parent)
