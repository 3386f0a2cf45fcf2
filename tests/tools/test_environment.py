"""How ./run gets micromamba where there is no package manager, against a mock release on the loopback address."""

import functools
import hashlib
import platform
import shutil
import subprocess
import threading
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest

from tests.support import ROOT, write

MANAGER = b'#!/bin/sh\nwhile [ "$1" != --prefix ]; do shift; done\nmkdir -p "$2"\necho made >> "$2/../log"\n'


@pytest.mark.parametrize("intact", [True, False])
def test_micromamba_is_fetched_and_checked(intact):
    name = "release/micromamba-linux-" + ("64" if platform.machine() == "x86_64" else "aarch64")
    write(name, MANAGER if intact else MANAGER + b"#")
    write(name + ".sha256", hashlib.sha256(MANAGER).hexdigest() + "\n")
    write("environment.yml", "name: x")
    Path("bin").mkdir()
    for tool in ["cmp", "uname", "dirname", "mkdir", "curl", "sha256sum", "rm", "chmod", "mv", "cp"]:
        Path("bin", tool).symlink_to(shutil.which(tool))
    server = HTTPServer(("127.0.0.1", 0), functools.partial(SimpleHTTPRequestHandler, directory="release"))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()

    script = (
        f"set -eu; root=$PWD; . '{ROOT}/tools/environment.sh'; " + "ensure_environment env environment.yml; " * 2
    )
    variables = {
        "PATH": str(Path("bin").absolute()),
        "LUPI_MICROMAMBA_RELEASE": f"http://127.0.0.1:{server.server_port}",
    }
    done = subprocess.run([shutil.which("bash"), "-c", script], env=variables, capture_output=True, text=True)
    server.shutdown()
    if intact:
        assert done.returncode == 0 and Path("log").read_text() == "made\n"
    else:
        assert done.returncode == 1 and "wrong digest" in done.stderr and not list(Path(".tools").iterdir())
