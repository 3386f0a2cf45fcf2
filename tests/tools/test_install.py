import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from lupi import SvmPlus, load_model
from tests.support import BIN, ROOT, blobs, lupi, rows, write, write_table

TOOLS = ROOT / ".env/bin"
# Unlike the compiler that built lupi, where the machine has one of its own.
SYSTEM_COMPILER = shutil.which("g++", path=os.defpath) or TOOLS / "c++"


def run(*words, **options):
    done = subprocess.run(words, capture_output=True, text=True, timeout=600, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def configure(project, compiler, *settings):
    """Configures a user's project in the folder b, and returns the commands that would compile it."""
    variables = {name: value for name, value in os.environ.items() if name != "CMAKE_PREFIX_PATH"}
    tools = [f"-DCMAKE_MAKE_PROGRAM={TOOLS / 'ninja'}", f"-DCMAKE_CXX_COMPILER={compiler}"]
    settings = [*tools, "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON", *settings]
    run(TOOLS / "cmake", "-S", ROOT / project, "-B", "b", "-G", "Ninja", *settings, env=variables)
    return {
        Path(unit["file"]).name: unit["command"] for unit in json.loads(Path("b/compile_commands.json").read_text())
    }


def build(*targets):
    run(TOOLS / "cmake", "--build", "b", "--target", *targets)


def forced_flags(command):
    return re.findall(r" -(?:m|f|D|W|O)\S+", command)


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    run(TOOLS / "cmake", "--install", ROOT / "build", "--prefix", folder)
    return folder


def test_an_installed_command_runs_a_network(prefix, drawn):
    run(prefix / "bin/lupi", "extract", drawn / "photos/cross", "--features", "resnet18")
    assert str(ROOT / "build/lib").encode() not in (prefix / "bin/lupi").read_bytes()


def test_the_installed_headers_need_only_eigen_and_the_standard_library(prefix):
    headers = list(prefix.rglob("*.h"))
    assert {header.parent for header in headers} == {prefix / "include/lupi"}
    for header in headers:
        for included in re.findall(r"#include (\S+)", header.read_text()):
            assert re.fullmatch(r'<[a-z_]+>|<Eigen/Core>|"lupi/\w+\.h"', included), header


def test_the_library_exports_no_code_that_a_users_could_be_merged_with(prefix):
    symbols = run("nm", "--dynamic", "--defined-only", "--demangle", next(prefix.rglob("liblupi-learn.so")))
    assert all(re.match(r"\w+ T lupi::", line) for line in symbols.splitlines()), symbols


def test_the_example_keeps_its_own_flags_and_runtime(prefix):
    commands = configure("examples/library", TOOLS / "c++", f"-DCMAKE_PREFIX_PATH={prefix}")
    assert not forced_flags(commands["fit.cpp"])
    assert "libstdc++" not in Path("b/build.ninja").read_text()

    build("fit")
    assert run("b/fit").split() == ["0", "0", "1", "1"]
    assert not re.search("opencv|torch", run("ldd", "b/fit"))


def test_the_example_labels_a_picture_with_a_network(prefix, drawn):
    commands = configure("examples/library", SYSTEM_COMPILER, f"-DCMAKE_PREFIX_PATH={prefix}")
    assert not forced_flags(commands["predict.cpp"])
    build("predict")

    lupi("train", drawn / "photos", "--features", "resnet18", "--methods", "svm", "--repeats", 0, "-o", "out")
    for folder in (drawn / "photos").iterdir():
        picture = min(folder.iterdir())
        (expected,) = rows(lupi("predict", "out/model.lupi", picture).stdout)
        label, score = run("b/predict", "out/model.lupi", picture).split()
        assert label == expected["label"] == folder.name
        assert float(score) == pytest.approx(float(expected["score"]), abs=1e-4)


def test_the_example_keeps_its_own_flags_with_fetch_content():
    source = ["-DLUPI_REPOSITORY=unused", f"-DFETCHCONTENT_SOURCE_DIR_LUPI={ROOT}"]
    libraries = [f"-DCMAKE_PREFIX_PATH={ROOT / '.env'}", "-DLUPI_FETCH_LIBRARIES=OFF"]
    commands = configure("examples/library", TOOLS / "c++", *source, *libraries)
    assert not forced_flags(commands["fit.cpp"])
    assert forced_flags(commands["public_api.cpp"])


@pytest.mark.parametrize("flags", ["", "-O2 -march=native"])
def test_a_program_with_other_flags_trains_the_model_that_python_does(prefix, flags):
    settings = [f"-DCMAKE_PREFIX_PATH={prefix}", f"-DCMAKE_CXX_FLAGS={flags}"]
    configure("tests/tools/consumer", SYSTEM_COMPILER, *settings)
    build("consumer")

    (x, labels), twins = blobs(0, width=13), blobs(1, width=13, gap=4)[0]
    x, twins = x.astype(np.float32), twins.astype(np.float32)
    lines = [" ".join(map(str, [label, *row, *twin])) for label, row, twin in zip(labels, x, twins, strict=True)]
    done = subprocess.run("b/consumer", input="\n".join(["120 13", *lines]), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert re.fullmatch(r".*an unpaired source.*\n.*3 classes.*\n.*cannot be saved\n", done.stderr)

    printed = np.array(done.stdout.split(), dtype=float).reshape(-1, 3)
    assert np.array_equal(printed, SvmPlus(C=10, folds=1).fit(x, labels, twins).predict_proba(x))
    assert np.array_equal(printed, load_model("model.lupi").predict_proba(x))

    predictions = rows(lupi("predict", "model.lupi", write_table("new.npz", x, [""] * len(x))).stdout)
    assert [row["label"] for row in predictions] == [["ant", "bee", "cat"][best] for best in printed.argmax(1)]
    assert [float(row["score"]) for row in predictions] == pytest.approx(printed.max(1), abs=1e-6)


def test_the_manuals_example_runs(prefix):
    code = re.findall(r"```cpp\n(.*?)```", (ROOT / "docs/library.md").read_text(), re.S)[0]
    shutil.copy(ROOT / "tests/tools/consumer/CMakeLists.txt", write("manual/consumer.cpp", code).parent)
    configure(Path("manual").absolute(), TOOLS / "c++", f"-DCMAKE_PREFIX_PATH={prefix}")
    build("consumer")
    run("b/consumer")


def test_the_conda_recipe_has_this_version():
    assert f"version: {lupi('--version').stdout.split()[1]}\n" in (ROOT / "packaging/recipe.yaml").read_text()


def test_the_device_check_passes_on_the_cpu():
    assert run(BIN / "lupi_check_networks", "cpu").count(" ok") == 14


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
