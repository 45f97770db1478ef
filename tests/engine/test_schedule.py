import time

import pytest

from catgrid.engine import schedule
from catgrid.engine.schedule import Work, share_out
from catgrid.engine.workers import Worker


def test_quick_work_stays_with_the_worker_that_has_its_library():
    team, done = [Worker(1) for _ in range(4)], []
    first = Work("torch", lambda worker: done.append("embedding"))
    later = [
        Work(name, lambda worker, n=name: done.append(n), first) for name in ["trees", "torch"] * 20
    ]
    share_out([*later, first], team)
    assert done[0] == "embedding" and len(done) == 41
    assert sorted(name for worker in team for name in worker.loaded) == ["torch", "trees"]


def test_long_work_is_shared(monkeypatch):
    monkeypatch.setattr(schedule, "WORTH_IMPORTING_S", 0.01)
    team = [Worker(1), Worker(1)]
    share_out([Work("torch", lambda worker: time.sleep(0.05)) for _ in range(8)], team)
    assert all(worker.loaded for worker in team)


def test_an_error_ends_the_rest():
    done = []
    works = [Work("a", lambda worker: 1 / 0), *(Work("a", done.append) for _ in range(5))]
    with pytest.raises(ZeroDivisionError):
        share_out(works, [Worker(1), Worker(1)])
    assert not done
