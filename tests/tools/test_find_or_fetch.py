"""Where a build gets a library from. The library, its archive and the conda tool are all made here."""

import hashlib
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support import ROOT, write

TOOLS = ROOT / ".env/bin"
PROJECT = """
cmake_minimum_required(VERSION 3.25)
project(user LANGUAGES NONE)
include({root}/cmake/FindOrFetch.cmake)
lupi_find_or_fetch(tiny HEADER tiny.h TARGET tiny INCLUDE_FOLDER include URL {url} SHA256 {digest})
get_target_property(folder tiny INTERFACE_INCLUDE_DIRECTORIES)
file(COPY_FILE ${{folder}}/tiny.h ${{PROJECT_BINARY_DIR}}/found.h)
"""
CONDA = """#!/bin/sh
while [ "$1" != --prefix ]; do shift; done
mkdir -p "$2/include"
printf 'from conda' > "$2/include/tiny.h"
"""


@pytest.fixture
def archive():
    write("tiny-1/include/tiny.h", "from the archive")
    write("bin/micromamba", CONDA).chmod(0o755)
    path = Path(shutil.make_archive("tiny", "gztar", ".", "tiny-1")).absolute()
    digest = hashlib.sha256(path.read_bytes()).hexdigest()
    write("user/CMakeLists.txt", PROJECT.format(root=ROOT, url=path.as_uri(), digest=digest))
    return path


def header_found(*settings):
    """The text of the header that the build would use, or else CMake's complaint."""
    tools = [f"-DCMAKE_MAKE_PROGRAM={TOOLS / 'ninja'}", f"-DCMAKE_PROGRAM_PATH={Path('bin').absolute()}"]
    command = [TOOLS / "cmake", "-S", "user", "-B", "b", "-G", "Ninja", *tools, "-DLUPI_FETCH_LIBRARIES=ON"]
    done = subprocess.run([*command, *settings], capture_output=True, text=True)
    return Path("b/found.h").read_text() if done.returncode == 0 else done.stdout + done.stderr


def test_an_installed_library_comes_first(archive):
    write("prefix/include/tiny.h", "installed")
    assert header_found(f"-DCMAKE_PREFIX_PATH={Path('prefix').absolute()}") == "installed"


def test_a_missing_library_is_fetched(archive):
    assert header_found() == "from the archive"


def test_a_folder_of_sources_takes_the_place_of_the_download(archive):
    archive.unlink()
    write("mine/include/tiny.h", "mine")
    assert header_found(f"-DFETCHCONTENT_SOURCE_DIR_TINY={Path('mine').absolute()}") == "mine"


def test_an_archive_with_another_digest_is_refused(archive):
    archive.write_bytes(archive.read_bytes() + b"\0")
    assert "does not match expected value" in header_found()


def test_conda_is_the_last_resort(archive):
    archive.unlink()
    assert header_found() == "from conda"


@pytest.mark.parametrize("setting", ["-DLUPI_FETCH_LIBRARIES=OFF", "-DLUPI_VISION=ON"])
def test_fetching_can_be_ruled_out(archive, setting):
    assert "lupi needs tiny" in header_found(setting)
