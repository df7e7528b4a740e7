"""The HTML report, as a browser lays it out."""

import re
import shutil
import subprocess

import pytest

from tests.cli.project import RIGHT, laplace

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
POLICY = "default-src 'none';"
# The report has no script of its own. This one measures it, and writes the sizes into the title.
MEASURE = """<script>
const sizes = [".comparison", ".at-fault", ".cost", ".distributions", ".event"].map((name) => {
  const boxes = [...document.querySelectorAll(name)].map((x) => x.getBoundingClientRect());
  return Math.round(Math.max(0, ...boxes.map((box) => box.width * box.height)));
});
const overflow = document.documentElement.scrollWidth - document.documentElement.clientWidth;
document.title = [window.injected ? 1 : 0, overflow, ...sizes].join(" ");
</script>"""


@pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")
def test_a_browser_shows_every_part_and_runs_none_of_the_source(project, tmp_path):
    comment = "pass  # <script>window.injected = true</script>"
    project.module("m.py", RIGHT, laplace("wrong", "0.5 / epsilon", before=comment))
    assert project.run("check", "m.py", "--format", "html", "--output", "r.html").exit_code == 1
    text = (project.root / "r.html").read_text("utf-8")
    assert POLICY in text  # it would stop the measuring too
    page = project.write("measured.html", text.replace(POLICY, "") + MEASURE)
    flags = ["--headless", "--no-sandbox", "--disable-background-networking", "--dump-dom"]
    flags += ["--window-size=1100,900", f"--user-data-dir={tmp_path / 'profile'}"]
    shown = subprocess.run([CHROMIUM, *flags, page.as_uri()], capture_output=True, timeout=120)
    injected, overflow, *sizes = map(int, re.search(rb"<title>(.*?)<", shown.stdout)[1].split())
    assert (injected, overflow) == (0, 0)
    assert min(sizes) > 20


def test_the_page_shows_how_the_loss_grows_with_the_length(project):
    vector = laplace().replace("within", "linf").replace("x: float", "x: list[float]")
    project.module("m.py", vector)
    page = project.run("check", "m.py", "--format", "html", "--seconds", 60).stdout
    assert '<figure class="growth">' in page
