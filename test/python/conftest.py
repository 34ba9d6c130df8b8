import http.client
import json
import os
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

import pytest

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture
def root():
    return ROOT


@pytest.fixture
def serve(tmp_path):
    """Starts a real monitor with the model "m", and returns its URL."""
    started = []

    def start(model=None, port=0, env=None, **config):
        path = tmp_path / "monitor.json"
        path.write_text(json.dumps({"models": {"m": model or {}}, **config}))
        command = ["node", ROOT / "dist/cli/main.js", "serve", "--temporary", "--port", str(port), "--config", path]
        started.append(subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env={**os.environ, **(env or {})}))
        return started[-1].stdout.readline().strip()

    yield start
    for process in started:
        process.terminate()
        process.communicate()


@pytest.fixture
def network():
    """Puts a proxy before a monitor. `fault(n)` may give "lose", or a status with its headers, for the nth request."""
    servers = []

    def start(url, fault):
        seen = []

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers["content-length"]))
                seen.append(self.path)
                what, text = fault(len(seen)), b"<html>"
                if not isinstance(what, tuple):
                    connection = http.client.HTTPConnection(urlsplit(url).netloc)
                    connection.request("POST", self.path, body, dict(self.headers))
                    response = connection.getresponse()
                    text = response.read()
                    if what == "lose":
                        return
                    what = (response.status, {})
                self.send_response(what[0])
                for name, value in what[1].items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(text)

            def log_message(self, *_):
                pass

        servers.append(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=servers[-1].serve_forever, daemon=True).start()
        return f"http://127.0.0.1:{servers[-1].server_port}"

    yield start
    for server in servers:
        server.shutdown()
