"""The package, built and installed in a new environment, and used from another folder."""

import json
import os
import re
import subprocess
import sys
import sysconfig
import tomllib
from importlib import metadata
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from playwright.sync_api import expect

import bootstrap
from browsing import press, serving, visit
from clients import Client
from samples import SINGAPORE

ROOT = Path(__file__).resolve().parent.parent


def run(*command, **settings):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **settings)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.install
def test_an_installed_copy_runs_offline(tmp_path, page):
    """The new environment has only our package. It borrows the libraries from this one."""
    run(sys.executable, "-m", "venv", "--without-pip", environment := tmp_path / "environment")
    programs = environment / ("Scripts" if os.name == "nt" else "bin")
    source = f"git+{ROOT.as_uri()}" if (ROOT / ".git").exists() else ROOT
    run(sys.executable, "-m", "pip", "--python", environment, "install", "--no-deps", source)
    where = "import sysconfig; print(sysconfig.get_path('purelib'))"
    packages = Path(run(programs / "python", "-c", where).strip())
    (packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))

    offline = {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "empty"), "PYTHONPATH": ""}
    asked = ["ask", "--question", SINGAPORE[0], "--context", SINGAPORE[1], "--select", "top:1"]
    printed = run(programs / "mrc", *asked, "--json", cwd=tmp_path, env=os.environ | offline)
    assert json.loads(printed)["answers"][0]["text"] == "Southeast Asia"
    with serving([programs / "mrc", "demo"], cwd=tmp_path, **offline) as url:
        with Client(url) as client:
            for title in ("Match", "Rank", "Compare", "Errors", "Learn", "Models"):
                client.go_to(title)
                assert client.faults == [], title
        visit(page, url)
        expect(page.locator("[data-stage=c2q]").first).to_be_visible()
        press(page, "中文")
        expect(page.get_by_role("link", name="学习", exact=True)).to_be_visible()


def test_every_library_that_the_source_imports_is_declared_and_pinned():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    declared = [Requirement(line) for line in project["dependencies"]]
    pinned = {canonicalize_name(name) for name in bootstrap.tested_versions()}
    assert {canonicalize_name(each.name) for each in declared} - pinned == {"protobuf"}

    sources = [*ROOT.glob("mrc_core/**/*.py"), *ROOT.glob("demo/**/*.py")]
    code = "".join(path.read_text("utf-8") for path in sources)
    imported = set(
        re.findall(r"(?m)^ *(?:import (?=[\w.]+(?: as \w+)?$)|from (?=[\w.]+ import ))(\w+)", code)
    )
    optional = {"playwright", "IPython"}
    ours = {"mrc_core", "mrc_app", *sys.stdlib_module_names}
    installed_with_us = {canonicalize_name(each.name) for each in declared} | {
        canonicalize_name(Requirement(line).name)
        for name in ("streamlit", "aiohttp")
        for line in metadata.requires(name)
    }
    providers = metadata.packages_distributions()
    undeclared = [
        name
        for name in imported - optional - ours
        if not installed_with_us & set(map(canonicalize_name, providers[name]))
    ]
    assert undeclared == []
