"""The hub client against mock servers on the loopback address."""

import os
import signal
import socket
import ssl
import struct
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from tests.support import command, lupi, probe, write

CONTENT = "weights " * 500


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.seen.append((self.path, self.headers.get("Authorization"), self.headers.get("Range")))
        step = self.server.script.pop(0) if self.server.script else "whole"
        start = 0 if step == "no ranges" else int(self.headers.get("Range", "bytes=0-")[6:-1])
        body = (CONTENT.upper() if step == "wrong" else CONTENT).encode()[start:]
        if step == "reset":
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            os.close(self.connection.detach())
            return
        if isinstance(step, int):
            self.send_response(step)
            for header in self.server.error_headers.items():
                self.send_header(*header)
            self.end_headers()
            return
        self.send_response(302 if step.startswith("http") else 206 if start else 200)
        if step.startswith("http"):
            self.send_header("Location", step)
            body = b""
        if start:
            self.send_header("Content-Range", f"bytes {start}-{len(CONTENT) - 1}/{len(CONTENT)}")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if step == "slow":
            time.sleep(1)
        self.wfile.write(body[: {"cut": 1000, "stall": 1000, "trickle": 300}.get(step)])
        if step == "stall":
            self.rfile.read()

    def log_message(self, *_):
        pass


@pytest.fixture
def serve():
    servers = []

    def start(*script, tls=None):
        server = HTTPServer(("127.0.0.1", 0), Handler)
        server.script, server.seen, server.url = list(script), [], f"http://127.0.0.1:{server.server_port}"
        server.error_headers = {}
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
            server.url = server.url.replace("http", "https")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        servers.append(server)
        return server

    yield start
    for server in servers:
        server.shutdown()


@pytest.fixture
def hub(serve, monkeypatch):
    server = serve()
    for name in list(os.environ):
        if name.startswith(("HF_", "HUGGING", "TRANSFORMERS_", "SSL_CERT_")) or name.endswith("_CA_BUNDLE"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HF_ENDPOINT", server.url)
    monkeypatch.setenv("HF_HOME", str(Path("hf").absolute()))
    monkeypatch.setenv("HF_TOKEN", "test-token")
    return server


def fetch():
    return Path(probe("fetch", content=CONTENT))


def test_a_download_lands_in_the_hubs_layout_and_is_reused(hub):
    path = fetch()
    assert path == Path("hf/hub/models--team--net/snapshots/abc123/model.safetensors").absolute()
    assert path.read_text() == CONTENT and path.resolve().parent.name == "blobs"
    assert fetch() == path
    assert hub.seen == [("/team/net/resolve/abc123/model.safetensors", "Bearer test-token", None)]


@pytest.mark.parametrize("name", ["config.json", "text/spiece.model"])
def test_any_file_of_a_repository_is_fetched(hub, name):
    path = Path(probe("fetch", content=CONTENT, name=name))
    assert path == Path("hf/hub/models--team--net/snapshots/abc123", name).absolute()
    assert path.read_text() == CONTENT
    assert hub.seen[0][0] == f"/team/net/resolve/abc123/{name}"


def test_the_token_is_withheld_from_another_host(hub, serve):
    storage = serve()
    hub.script = [storage.url.replace("127.0.0.1", "localhost") + "/file"]
    assert fetch().read_text() == CONTENT
    assert storage.seen == [("/file", None, None)]


@pytest.mark.parametrize("script", [[429, 503], [408], ["reset"], ["cut"], ["cut", "no ranges"]])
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


def test_attempts_are_limited_unless_each_brings_something(hub):
    hub.script = [503] * 9
    with pytest.raises(RuntimeError, match="HTTP status 503"):
        fetch()
    assert len(hub.seen) == 5
    hub.script = ["trickle"] * 12
    assert fetch().read_text() == CONTENT


@pytest.mark.parametrize("headers", [{"RateLimit": '"api";r=9;t=99, "resolvers";r=0;t=1'}, {"Retry-After": "1"}])
def test_the_wait_that_the_server_asks_for_is_kept(hub, headers):
    hub.script, hub.error_headers = [429], headers
    start = time.monotonic()
    assert fetch().read_text() == CONTENT
    assert 1 <= time.monotonic() - start < 60


def test_interrupted_runs_add_to_one_partial_file(hub, drawn):
    hub.script = ["stall"] * 3
    for done, number in enumerate([signal.SIGINT, signal.SIGKILL, signal.SIGTERM], 1):
        run = subprocess.Popen(command("extract", drawn / "photos", "--features", "resnet18"))
        deadline = time.monotonic() + 60
        while [path.stat().st_size for path in Path("hf").glob("hub/*/blobs/*")] != [1000 * done]:
            assert time.monotonic() < deadline
            time.sleep(0.05)
        run.send_signal(number)
        run.wait()
    assert [asked for _, _, asked in hub.seen] == [None, "bytes=1000-", "bytes=2000-"]


def test_a_damaged_partial_file_is_started_again(hub):
    write("hf/hub/models--team--net/blobs/blob.lupi-incomplete", "\0" * 100)
    assert fetch().read_text() == CONTENT


def test_processes_share_one_download(hub):
    hub.script = ["slow"]
    with ThreadPoolExecutor() as pool:
        assert {path.read_text() for path in pool.map(lambda _: fetch(), range(3))} == {CONTENT}
    assert len(hub.seen) == 1


@pytest.mark.parametrize(
    "variables",
    [
        {},
        {"HF_HOME": "~/hf"},
        {"HF_HOME": "$HOME/hf", "HUGGING_FACE_HUB_TOKEN": "older"},
        {"HUGGINGFACE_HUB_CACHE": "~/older", "HF_TOKEN_PATH": "${HOME}/hf/token"},
        {"HUGGINGFACE_HUB_CACHE": "~/older", "HF_HUB_CACHE": "~/$UNSET_NAME", "HF_TOKEN": " newer\n"},
        {"XDG_CACHE_HOME": "~/xdg"},
    ],
)
def test_the_cache_and_the_token_are_those_of_huggingface_hub(hub, monkeypatch, variables):
    for name in ("HF_HOME", "HF_TOKEN", "XDG_CACHE_HOME"):
        monkeypatch.delenv(name, raising=False)
    for name, value in {"HOME": str(Path("home").absolute()), **variables}.items():
        monkeypatch.setenv(name, value)
    write("home/hf/token", "moved\n")
    write("home/.cache/huggingface/token", "usual\r\n")

    code = "from huggingface_hub import constants, get_token; print(constants.HF_HUB_CACHE, get_token())"
    cache, token = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert fetch().parents[3] == Path(cache)
    assert hub.seen[0][1] == (None if token == "None" else f"Bearer {token}")


def test_the_token_can_be_withheld(hub, monkeypatch):
    monkeypatch.setenv("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1")
    fetch()
    assert hub.seen[0][1] is None


@pytest.mark.parametrize("variable", ["REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_FILE", "SSL_CERT_DIR"])
def test_an_institutions_certificate_is_trusted_once_it_is_named(hub, serve, monkeypatch, variable):
    Path("trusted").mkdir()
    request = "req -x509 -newkey ed25519 -nodes -keyout key.pem -out trusted/own.pem -subj /CN=test"
    subprocess.run(["openssl", *request.split(), "-addext", "subjectAltName=IP:127.0.0.1"], check=True)
    subprocess.run(["openssl", "rehash", "trusted"], check=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain("trusted/own.pem", "key.pem")
    monkeypatch.setenv("HF_ENDPOINT", serve(tls=tls).url)

    with pytest.raises(RuntimeError, match="not trusted.*REQUESTS_CA_BUNDLE"):
        fetch()
    monkeypatch.setenv(variable, "trusted" if variable.endswith("DIR") else "trusted/own.pem")
    assert fetch().read_text() == CONTENT


def test_wrong_or_damaged_weights_are_never_used(hub):
    hub.script = ["wrong"]
    with pytest.raises(RuntimeError, match="wrong digest"):
        fetch()
    fetch().write_text("W" + CONTENT[1:])
    assert fetch().read_text() == CONTENT


@pytest.mark.parametrize("variable", ["HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE"])
def test_offline_mode_asks_nothing(hub, monkeypatch, drawn, variable):
    monkeypatch.setenv(variable, "1")
    assert variable in lupi("extract", drawn / "photos", "--features", "resnet18", status=1).stderr
    assert not hub.seen
