import os
import re
import subprocess
from pathlib import Path

from tests.support import BIN, ROOT, lupi

TOOLS = ROOT / ".env/bin"


def run(*words, **options):
    done = subprocess.run(words, capture_output=True, text=True, timeout=600, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_an_installation_runs_a_network_and_serves_find_package(drawn):
    prefix = Path("prefix").absolute()
    run(TOOLS / "cmake", "--install", ROOT / "build", "--prefix", prefix)
    run(prefix / "bin/lupi", "extract", drawn / "photos/cross", "--features", "resnet18")
    assert str(ROOT / "build/lib").encode() not in (prefix / "bin/lupi").read_bytes()
    assert not any(re.search("opencv2/|ATen/", path.read_text()) for path in prefix.rglob("*.h"))
    tools = {**os.environ, "PATH": f"{TOOLS}:{os.environ['PATH']}"}
    run(
        "cmake",
        "-S",
        ROOT / "examples/library",
        "-B",
        "b",
        "-G",
        "Ninja",
        f"-DCMAKE_PREFIX_PATH={prefix}",
        env=tools,
    )
    run("cmake", "--build", "b", env=tools)
    assert run("b/fit").split() == ["0", "0", "1", "1"]
    assert not re.search("opencv|torch", run("ldd", "b/fit"))


def test_the_conda_recipe_has_this_version():
    assert f"version: {lupi('--version').stdout.split()[1]}\n" in (ROOT / "packaging/recipe.yaml").read_text()


def test_the_device_check_passes_on_the_cpu():
    assert run(BIN / "lupi_check_networks", "cpu").count(" ok") == 7


def test_bash_completes_commands_flags_and_values():
    def completions(*words):
        script = (
            lupi("completion").stdout + 'COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _lupi; echo "${COMPREPLY[@]}"'
        )
        return run("bash", "-c", script, "bash", "lupi", *words).split()

    assert completions("pre") == ["predict"]
    assert completions("run", "x", "--unp") == ["--unpaired"]
    assert completions("run", "x", "--methods", "svm,dis") == ["svm,distill"]
    assert completions("run", "x", "--tasks", "one") == ["one-vs-rest", "one-vs-one"]
    assert completions("run", "pho") == []
