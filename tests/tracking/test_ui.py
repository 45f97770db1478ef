import re
import signal
import socket
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
import requests

from catgrid.core.errors import CatgridError
from catgrid.tracking.sync import sync
from catgrid.tracking.ui import find_store, listen, open_ui


@pytest.mark.parametrize(
    ("start", "named"),
    [
        (".", None),
        ("results", None),
        ("results/demo", None),
        (".", "results"),
        (".", "results/demo"),
        (".", "results/mlflow.db"),
    ],
)
def test_the_store_is_found_from_where_users_stand(tmp_path, monkeypatch, start, named):
    (tmp_path / "results" / "demo").mkdir(parents=True)
    (tmp_path / "results" / "demo" / "runs.csv").touch()
    (tmp_path / "results" / "mlflow.db").touch()
    monkeypatch.chdir(tmp_path / start)
    assert find_store(named and Path(named))[0].path == tmp_path / "results" / "mlflow.db"


def test_a_missing_or_damaged_store_says_what_to_do(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(CatgridError, match="catgrid ui FOLDER"):
        open_ui(None)
    with pytest.raises(CatgridError, match="reslts does not exist"):
        open_ui(Path("reslts"))
    assert not list(tmp_path.iterdir())
    (tmp_path / "mlflow.db").write_text("not a database" * 20)
    with pytest.raises(CatgridError, match=r"damaged.*rebuilds"):
        open_ui(None)


@pytest.mark.parametrize("folder", ["unrelated", "demo"])
def test_a_folder_without_its_store_does_not_open_its_parents(tmp_path, record, results, folder):
    sync(results(record("cart")), tmp_path)
    (tmp_path / "unrelated").mkdir()
    sync(results(record("mlp")), tmp_path / "demo")
    (tmp_path / "demo" / "mlflow.db").unlink()
    with pytest.raises(CatgridError, match="catgrid ui FOLDER"):
        open_ui(tmp_path / folder)


def test_a_named_folders_store_comes_before_the_variable(tmp_path, record, results, monkeypatch):
    served = []
    monkeypatch.setattr("catgrid.tracking.ui._serve", lambda store, *_: served.append(store.path))
    for name in "ab":
        sync(results(record("cart")), tmp_path / name)
    (tmp_path / "a" / "demo").mkdir()
    open_ui(tmp_path / "a" / "demo", 0)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{tmp_path}/b/mlflow.db")
    open_ui(tmp_path / "a", 0)
    open_ui(None, 0)
    assert served == [tmp_path / name / "mlflow.db" for name in "aab"]


def test_a_busy_port_gives_way_to_the_next_on_loopback():
    with socket.create_server(("127.0.0.1", 0)) as busy, listen(busy.getsockname()[1]) as found:
        host, port = found.getsockname()
        assert host == "127.0.0.1" and port > busy.getsockname()[1]


def test_a_tracking_server_is_linked_without_its_credentials(monkeypatch, capsys, closed_port):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://ann:s3cret@127.0.0.1:{closed_port}/")
    open_ui(None)
    assert f" http://127.0.0.1:{closed_port}/#/experiments?" in capsys.readouterr().out


@pytest.mark.slow
def test_a_moved_store_is_served_by_one_process_until_ctrl_c(tmp_path, record, results, runs_in):
    sync(results(record("cart")), tmp_path / "old")
    root = (tmp_path / "old").rename(tmp_path / """a b?c#d%41'" e""")
    script = "from catgrid.tracking.ui import open_ui; open_ui(None, 0)"
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", script], cwd=root, **pipes) as process:
        try:
            greeting, run = process.stdout.readline(), runs_in(root)["cart"].info
            link = rf"demo: (http://127.0.0.1:\d+)/#/experiments/{run.experiment_id}/runs\?"
            base = re.match(link, greeting)[1]
            query = {"run_uuid": run.run_id, "path": "config.json"}
            saved = requests.get(f"{base}/get-artifact", query, timeout=30).json()
            assert saved["config"]["model"]["depth"] == 6
            assistant = requests.get(f"{base}/ajax-api/3.0/mlflow/assistant/config", timeout=30)
            assert assistant.status_code == 404
            assert requests.get(base, headers={"Host": "other.test"}, timeout=30).status_code == 403
            assert not psutil.Process(process.pid).children()
            process.send_signal(signal.SIGINT)
            assert "Traceback" not in process.communicate(timeout=30)[1]
            assert process.returncode == 0
        finally:
            process.kill()
