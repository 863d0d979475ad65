"""The examples in the manual run: Python blocks as scripts, and `sh` blocks in a shell."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SLOW = "venv", "memrt bench", "tools."  # set-up, timings and long training


@pytest.fixture
def run(tmp_path, corpus):
    for name, source in {"examples": ROOT / "examples", "tests": ROOT / "tests", "stories.txt": corpus}.items():
        (tmp_path / name).symlink_to(source)
    environment = os.environ | {"PYTHONPATH": str(ROOT), "NO_COLOR": "1"}
    shell = f'set -e; memrt() {{ "{sys.executable}" -m memrt "$@"; }}\n'

    def run(language, code):
        command = [sys.executable, "-c", code] if language == "python" else ["bash", "-c", shell + code]
        return subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, encoding="utf-8")

    return run


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run_and_links_lead_somewhere(page, run):
    text = page.read_text("utf-8")
    for language, code in re.findall(r"```(python|sh)\n(.*?)```", text, re.DOTALL):
        if not any(word in code for word in SLOW):
            result = run(language, code)
            assert result.returncode == 0, result.stderr
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        path = page.parent / target if target else page
        assert path.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", path.read_text("utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_readme_shows_real_output(run):
    shown = re.search(r"```text\n(.*?)```", PAGES[0].read_text("utf-8"), re.DOTALL)[1]
    assert run("sh", "memrt infer examples/story.txt").stdout == shown
