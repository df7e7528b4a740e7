"""Follows each guide as a reader would: saves its files, runs its commands, and compares."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
GUIDES = [page for page in PAGES if "```console" in page.read_text()]


def pattern(shown):
    """Three dots stand for any text; on a line of their own, for any lines."""
    lines = [
        r"(?:.*\n)*?" if line == "..." else re.escape(line).replace(r"\.\.\.", ".*") + r"\n"
        for line in shown.splitlines()
    ]
    return r"(?m)^" + "".join(lines)


@pytest.mark.parametrize("page", GUIDES, ids=lambda page: page.name)
def test_the_examples_of_a_guide_give_what_it_shows(page, tmp_path):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = {**os.environ, "PATH": path, "XDG_CACHE_HOME": str(tmp_path / ".cache")}
    if page.name == "README.md":
        (tmp_path / "mechanisms").mkdir()
        (tmp_path / "mechanisms/lyu.py").write_bytes((ROOT / "mechanisms/lyu.py").read_bytes())
    for language, text in BLOCK.findall(page.read_text()):
        if named := re.match(r"# (\S+\.(?:py|toml))\n", text):
            (tmp_path / named[1]).parent.mkdir(exist_ok=True)
            (tmp_path / named[1]).write_text(text)
        elif language == "console":
            command, _, shown = text.removeprefix("$ ").partition("\n")
            ran = subprocess.run(
                command, shell=True, cwd=tmp_path, env=environment, capture_output=True, text=True
            )
            assert re.search(pattern(shown), ran.stdout), f"{command}\n{ran.stdout}{ran.stderr}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for target in re.findall(r"\]\((?!https?:)([^)#]+)", BLOCK.sub("", page.read_text())):
        assert (page.parent / target).exists(), target
