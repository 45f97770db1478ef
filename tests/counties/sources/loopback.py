"""Servers on this machine, and sources whose every address leads to them."""

import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from counties.sources.mirrors import CONFIGS


class Answer(NamedTuple):
    status: int = 200
    body: bytes = b""
    headers: tuple = ()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        site, name = self.server, self.path.rpartition("/")[2]
        with site.lock:
            site.asked.append(name)
            site.times.append(time.monotonic())
            site.open += 1
            site.most = max(site.most, site.open)
            answers = site.answers.get(name) or site.answers.get("*") or [self.stored(name)]
            answer = answers[min(site.asked.count(name), len(answers)) - 1]
        site.finished.wait(10 if answer == "stall" else site.delay)
        with site.lock:
            site.open -= 1
        if answer == "stall":
            return
        if not isinstance(answer, Answer):
            answer = Answer(answer) if isinstance(answer, int) else Answer(200, answer)
        self.send_response(answer.status)
        for header in ({"Content-Length": len(answer.body)} | dict(answer.headers)).items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(answer.body)

    def stored(self, name):
        folder = self.server.folder
        return (folder / name).read_bytes() if folder and (folder / name).is_file() else 404

    def log_message(self, *args):
        pass


@contextmanager
def serving(folder=None):
    """It gives a name's `answers` in turn and repeats the last, or else the folder's file."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as site:
        site.folder, site.url = folder, f"http://127.0.0.1:{site.server_port}"
        site.asked, site.times, site.answers = [], [], {}
        site.open = site.most = site.delay = 0
        site.lock, site.finished = threading.Lock(), threading.Event()
        threading.Thread(target=site.serve_forever, args=(0.01,), daemon=True).start()
        yield site
        site.finished.set()
        site.shutdown()


def redirected(names, publisher, copy):
    """The sources' configs, with no address left but these two."""

    def moved(file):
        sites = {"url": publisher.url, "copy": copy.url}
        return file | {key: f"{url}/{file['name']}" for key, url in sites.items() if file.get(key)}

    return {n: CONFIGS[n] | {"files": [*map(moved, CONFIGS[n]["files"])]} for n in names}
