"""A wheel and a git URL, installed in a clean environment and used from another folder."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

from browsing import go_to, press, serving, visit
from samples import SINGAPORE

ROOT = Path(__file__).resolve().parent.parent


def run(*command, **settings):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **settings)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    """The folder of commands of a new environment, which the two installations use in turn."""
    environment = tmp_path_factory.mktemp("environment")
    run(sys.executable, "-m", "venv", environment)
    return environment / ("Scripts" if os.name == "nt" else "bin")


@pytest.mark.install
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_runs_offline(source, programs, tmp_path, page):
    if source == "wheel":
        run(sys.executable, "-m", "pip", "wheel", "--no-deps", "-w", tmp_path, ROOT)
        [target] = tmp_path.glob("*.whl")
    elif (ROOT / ".git").exists():
        target = f"git+{ROOT.as_uri()}"
    else:
        pytest.skip("this is not a git checkout")
    pins = [line for line in (ROOT / "requirements.txt").read_text().splitlines() if "==" in line]
    (tmp_path / "pins.txt").write_text("\n".join(pins))
    run(programs / "pip", "uninstall", "--yes", "mrc-lens")
    run(programs / "pip", "install", "--no-compile", "-c", tmp_path / "pins.txt", target)

    offline = {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "empty"), "PYTHONPATH": ""}
    asked = [
        "ask",
        "--question",
        SINGAPORE[0],
        "--context",
        SINGAPORE[1],
        "--select",
        "top:1",
        "--json",
    ]
    answers = json.loads(run(programs / "mrc", *asked, cwd=tmp_path, env=os.environ | offline))[
        "answers"
    ]
    assert answers[0]["text"] == "Southeast Asia"
    with serving([programs / "mrc", "demo"], cwd=tmp_path, **offline) as url:
        visit(page, url)
        for title, shown in [
            ("Match", "Different meaning"),
            ("Rank", "Pooled word pairs"),
            ("Keywords", "hedge fund"),
            ("Compare", "Ruminating Reader"),
            ("Errors", "Exact match"),
            ("Learn", "What BiDAF does"),
            ("Models", "Limits"),
            ("Read", "Runners-up"),
        ]:
            go_to(page, title)
            expect(page.get_by_text(shown, exact=title != "Errors").first).to_be_visible()
        press(page, "中文")
        expect(page.get_by_role("link", name="学习", exact=True)).to_be_visible()
