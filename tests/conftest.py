import os
import shutil
from pathlib import Path

import pytest

from tests.support import probe

REAL_DATA = os.environ.get("LUPI_TEST_DATA") and Path(os.environ["LUPI_TEST_DATA"]).resolve()


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    """Each test works in a folder of its own, with its own cache."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LUPI_CACHE", str(tmp_path / "cache"))


@pytest.fixture(scope="session")
def drawn(tmp_path_factory):
    """The demo's synthetic data: photos, boxes, clipart, videos and skeletons."""
    folder = tmp_path_factory.mktemp("drawn")
    probe("draw", folder=str(folder), per_class=12)
    return folder


@pytest.fixture
def photos(drawn):
    """A copy of the photos that a test may change."""
    return Path(shutil.copytree(drawn / "photos", "photos"))


@pytest.fixture(scope="session")
def data():
    if not REAL_DATA:
        pytest.skip("LUPI_TEST_DATA is not set")
    return REAL_DATA
