import os
import shutil
from pathlib import Path

import pytest

from tests.support import probe

REAL_DATA = os.environ.get("LUPI_TEST_DATA") and Path(os.environ["LUPI_TEST_DATA"]).resolve()


def pytest_addoption(parser):
    parser.addoption(
        "--fail-on-skip", action="store_true", help="fail if a test is skipped that is not marked `hardware`"
    )


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Marks the tests that need real data, so that `-m "not real_data"` can leave them out."""
    for item in items:
        if "data" in item.fixturenames:
            item.add_marker("real_data")


def pytest_sessionfinish(session):
    if not session.config.getoption("--fail-on-skip"):
        return
    terminal = session.config.pluginmanager.get_plugin("terminalreporter")
    for report in terminal.stats.get("skipped", []):
        if "hardware" not in getattr(report, "keywords", {}):
            terminal.write_line(f"\nskipped, and not for want of hardware: {report.nodeid}", red=True)
            session.exitstatus = session.exitstatus or pytest.ExitCode.TESTS_FAILED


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
