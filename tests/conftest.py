import os
import sys
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import settings

import mrc_core
from mrc_core.predictors import registry
from mrc_core.predictors.hub.download import fetch

os.environ.setdefault("MRC_JUDGE", "words")  # only the judge's own tests download its models

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

# A test that uses one of these fixtures gets its marker.
MARKERS = {"browser": "browser", "hub": "hub", "data": "public_data"}


def pytest_configure(config):
    """Processes that run side by side, and the servers that they start, take a core each."""
    if config.getoption("numprocesses", None):
        os.environ.setdefault("OMP_NUM_THREADS", "1")


def pytest_itemcollected(item):
    for fixture in MARKERS.keys() & getattr(item, "fixturenames", ()):
        item.add_marker(MARKERS[fixture])


def unavailable(reason):
    """CI has everything, so there a missing piece is a failure and not a skip."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(scope="session", autouse=True)
def data_folder(tmp_path_factory):
    """No test touches the user's own saved analyses."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MRC_HOME", str(tmp_path_factory.mktemp("home")))
        yield


@pytest.fixture
def forget_registrations():
    """What the test registers is gone after it."""
    with patch.dict(registry.ARCHITECTURES), patch.dict(registry.REGISTERED):
        yield


@pytest.fixture(scope="session")
def data():
    if not os.environ.get("MRC_DATA"):
        pytest.skip("set MRC_DATA to the folder of public data to score models")
    return Path(os.environ["MRC_DATA"])


@pytest.fixture(scope="session")
def hub():
    """Gives a hub model's name once it is downloaded."""

    def downloaded(name):
        try:
            fetch(name)
        except mrc_core.InputError as error:
            unavailable(str(error))
        return f"hf:{name}"

    return downloaded


@pytest.fixture(scope="session")
def tiny_qa(tmp_path_factory):
    """An untrained BERT with an answer head: enough to test windows, offsets and attention."""
    from samples import save_tiny_bert

    return f"hf:{save_tiny_bert(tmp_path_factory.mktemp('tiny-qa'))}"


@pytest.fixture(scope="session", params=["bidaf", "ruminating", "tiny-hf"])
def reader(request):
    name = request.getfixturevalue("tiny_qa") if request.param == "tiny-hf" else request.param
    return mrc_core.load(name)


@pytest.fixture(scope="session")
def matcher():
    return mrc_core.load("keyword-bert")


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    from browsing import chromium_path, launch

    if not chromium_path():
        unavailable("install Chromium or Chrome, or set MRC_CHROMIUM, to test the pages")
    with sync_playwright() as playwright:
        yield (launched := launch(playwright))
        launched.close()


@pytest.fixture(scope="session")
def profile(browser):
    """One browser profile for all tests, so that the app's scripts are compiled only once."""
    return browser.new_context(viewport={"width": 1366, "height": 768})


@pytest.fixture
def page(profile):
    """A new visitor's tab. A script error, or a request beyond loopback, fails the test."""
    faults = []
    local = ("http://127.0.0.1:", "ws://127.0.0.1:", "file:", "blob:", "data:")

    def check(request):
        if not request.url.startswith(local):
            faults.append(f"request to {request.url}")

    tab = profile.new_page()
    tab.set_default_timeout(60_000)
    tab.on("pageerror", lambda error: faults.append(f"script error: {error}"))
    tab.on("request", check)
    tab.on("websocket", check)
    yield tab
    for opened in profile.pages:
        opened.close()
    profile.clear_cookies()
    assert not faults


@pytest.fixture(scope="session")
def app(tiny_qa, data_folder):
    from browsing import serving

    with serving([sys.executable, "-m", "mrc_core", "demo", "--model", tiny_qa]) as url:
        yield url
