"""The hub client against mock servers on the loopback address."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from tests.support import lupi, probe

CONTENT = "weights " * 500


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.seen.append((self.path, self.headers.get("Authorization"), self.headers.get("Range")))
        step = self.server.script.pop(0) if self.server.script else "whole"
        start = 0 if step == "no ranges" else int(self.headers.get("Range", "bytes=0-")[6:-1])
        body = (CONTENT.upper() if step == "wrong" else CONTENT).encode()[start:]
        if isinstance(step, int):
            self.send_error(step)
            return
        self.send_response(302 if step.startswith("http") else 206 if start else 200)
        if step.startswith("http"):
            self.send_header("Location", step)
            body = b""
        if start:
            self.send_header("Content-Range", f"bytes {start}-{len(CONTENT) - 1}/{len(CONTENT)}")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[:1000] if step == "cut" else body)

    def log_message(self, *_):
        pass


@pytest.fixture
def serve():
    servers = []

    def start(*script):
        server = HTTPServer(("127.0.0.1", 0), Handler)
        server.script, server.seen, server.url = list(script), [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        servers.append(server)
        return server

    yield start
    for server in servers:
        server.shutdown()


@pytest.fixture
def hub(serve, monkeypatch):
    server = serve()
    monkeypatch.setenv("HF_ENDPOINT", server.url)
    monkeypatch.setenv("HF_HOME", str(Path("hf").absolute()))
    monkeypatch.setenv("HF_TOKEN", "test-token")
    monkeypatch.delenv("HF_HUB_CACHE", raising=False)
    monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
    return server


def fetch():
    return Path(probe("fetch", content=CONTENT))


def test_a_download_lands_in_the_hubs_layout_and_is_reused(hub):
    path = fetch()
    assert path == Path("hf/hub/models--team--net/snapshots/abc123/model.safetensors").absolute()
    assert path.read_text() == CONTENT and path.resolve().parent.name == "blobs"
    assert fetch() == path
    assert hub.seen == [("/team/net/resolve/abc123/model.safetensors", "Bearer test-token", None)]


def test_the_token_is_withheld_from_another_host(hub, serve):
    storage = serve()
    hub.script = [storage.url.replace("127.0.0.1", "localhost") + "/file"]
    assert fetch().read_text() == CONTENT
    assert storage.seen == [("/file", None, None)]


@pytest.mark.parametrize("script", [[429, 503], ["cut"], ["cut", "no ranges"]])
def test_passing_faults_are_retried(hub, script):
    hub.script = list(script)
    assert fetch().read_text() == CONTENT
    assert hub.seen[1][2] == ("bytes=1000-" if script[0] == "cut" else None)


def test_a_later_process_resumes(hub):
    hub.script = ["cut", 404]
    with pytest.raises(RuntimeError, match="HTTP status 404"):
        fetch()
    assert fetch().read_text() == CONTENT
    assert hub.seen[-1][2] == "bytes=1000-"


def test_wrong_or_damaged_weights_are_never_used(hub):
    hub.script = ["wrong"]
    with pytest.raises(RuntimeError, match="wrong digest"):
        fetch()
    fetch().write_text("W" + CONTENT[1:])
    assert fetch().read_text() == CONTENT


def test_offline_mode_asks_nothing(hub, monkeypatch, drawn):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    assert "HF_HUB_OFFLINE" in lupi("extract", drawn / "photos", "--features", "resnet18", status=1).stderr
    assert not hub.seen
