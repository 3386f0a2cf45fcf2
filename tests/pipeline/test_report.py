import json
import re
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.support import QUICK, blobs, lupi, summary, write, write_table

# Runs in the page: what a reader would find wrong with it.
INSPECTION = """<script>addEventListener('load', () => {
  const faults = [];
  for (const svg of document.querySelectorAll('svg')) {
    const frame = svg.getBoundingClientRect();
    const texts = [...svg.querySelectorAll('text')].map(text => [text, text.getBoundingClientRect()]);
    for (const [text, a] of texts) {
      if (Math.max(frame.left - a.left, a.right - frame.right, frame.top - a.top, a.bottom - frame.bottom) > 1)
        faults.push('clipped ' + text.textContent);
      if (text.getAttribute('transform').includes('rotate(0)') && texts.some(([other, b]) =>
          other !== text && other.getAttribute('transform').includes('rotate(0)') &&
          a.left < b.right - 1 && b.left < a.right - 1 && a.top < b.bottom - 2 && b.top < a.bottom - 2))
        faults.push('overlapped ' + text.textContent);
    }
  }
  if (document.documentElement.scrollWidth > innerWidth) faults.push('the page scrolls sideways');
  document.title = JSON.stringify({faults, first: document.querySelector('p').innerText,
    pictures: [...document.images].filter(image => image.naturalWidth > 0).length});
})</script>"""


def inspect(folder):
    page = Path(folder, "report.html").read_text()
    assert not re.search(r"""(src|href)=(?!"data:)|<script|\bnan\b""", page)
    for plot in Path(folder, "plots").iterdir():
        ElementTree.parse(plot)
    browser = shutil.which("chromium") or shutil.which("chromium-browser")
    if not browser:
        pytest.skip("Chromium is not installed")
    alone = write("alone/report.html", page + INSPECTION).absolute()
    options = [
        "--headless",
        "--no-sandbox",
        "--disable-background-networking",
        "--window-size=1200,900",
        "--dump-dom",
    ]
    options += [f"--user-data-dir={alone.parent}/profile", "--host-resolver-rules=MAP * ~NOTFOUND"]
    shown = subprocess.run(
        [browser, *options, alone.as_uri()], capture_output=True, text=True, timeout=120, check=True
    )
    seen = json.loads(re.search("<title>(.*?)</title>", shown.stdout)[1])
    assert seen["faults"] == [] and seen["first"] == summary(folder)["explanation"]
    return seen


def plots(folder):
    return {path.stem for path in Path(folder, "plots").iterdir()}


def test_the_report_has_every_part(drawn):
    options = ("--features", QUICK, "--train-per-class", "2,4", "--repeats", 3)
    lupi("run", drawn / "photos", "--paired", drawn / "boxes", *options, "-o", "out")
    assert plots("out") >= {"gain", "gain-by-task", "learning-curve", "errors-test", "lmibpi-rounds", "confusions"}
    assert inspect("out")["pictures"] > 0


def test_names_that_look_like_markup_or_templates_stay_text():
    x, labels = blobs(0, per_class=12, gap=0)
    write_table("t.npz", x, [f"<i>{{{{ verdict }}}}&{label}" for label in labels])
    lupi("run", "t.npz", "--methods", "svm", "--tasks", "one-vs-one", "--repeats", 2, "-o", "out")
    page = Path("out/report.html").read_text()
    assert "<i>" not in page
    for element in ("td", "b", "title"):
        assert f"<{element}>&lt;i&gt;{{{{ verdict }}}}&amp;" in page


@pytest.mark.parametrize("tasks", ["multiclass", "one-vs-rest"])
def test_it_stays_readable_at_60_classes_and_15_methods(tasks):
    x, labels = blobs(0, per_class=6, classes=60, width=60, gap=4)
    names = [f"walking away from somebody {label}" for label in labels]
    write_table("t.npz", x, names)
    given = []
    for method in range(14):
        guesses = [f"i{i:04},{names[i - (i % (method + 2) == 0)]}" for i in range(len(x))]
        given += [
            "--scores",
            f"other-method-{method}=" + str(write(f"{method}.csv", "\n".join(["id,label", *guesses]))),
        ]
    lupi("run", "t.npz", "--methods", "svm", *given, "--tasks", tasks, "--repeats", 2, "-o", "out")
    assert ("confusions" if tasks == "multiclass" else "critical-difference") in plots("out")
    inspect("out")
