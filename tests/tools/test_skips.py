import os
import shutil
import subprocess
import sys

import pytest

from tests.support import ROOT, write

SKIP = "def test_it():\n    pytest.skip('absent')"
NEEDS_DATA = "def test_it(data):\n    pass"


@pytest.mark.parametrize(
    ("test", "arguments", "status"),
    [
        (SKIP, [], 0),
        (SKIP, ["--fail-on-skip"], 1),
        ("@pytest.mark.hardware\n" + SKIP, ["--fail-on-skip"], 0),
        ("pytest.skip('absent', allow_module_level=True)", ["--fail-on-skip"], 1),
        (NEEDS_DATA, ["--fail-on-skip"], 1),
        (NEEDS_DATA, ["--fail-on-skip", "-m", "not real_data"], 0),
    ],
)
def test_only_want_of_hardware_excuses_a_skip(test, arguments, status):
    shutil.copy(ROOT / "tests/conftest.py", "conftest.py")
    write("test_skipped.py", f"import pytest\n{test}\n")
    write("test_passed.py", "def test_it():\n    pass\n")

    variables = {**os.environ, "PYTHONPATH": str(ROOT), "LUPI_TEST_DATA": ""}
    done = subprocess.run(
        [sys.executable, "-m", "pytest", *arguments], env=variables, capture_output=True, text=True
    )
    assert done.returncode == status, done.stdout
