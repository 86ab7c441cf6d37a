"""Starting the app and driving it in Chromium: for the browser tests and the benchmark."""

import itertools
import os
import shutil
import socket
import subprocess
import tempfile
import time
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path

from playwright.sync_api import TimeoutError as PlaywrightTimeout
from playwright.sync_api import expect

PLOT = ".js-plotly-plot"
PATIENCE = float(os.environ.get("MRC_PATIENCE", 60)) * 1000
_SETTLED = Path(__file__).with_name("settled.js").read_text("utf-8")
_calls = itertools.count()
expect.set_options(timeout=PATIENCE)


def chromium_path():
    names = ("chromium", "chromium-browser", "google-chrome", "chrome", "msedge")
    return os.environ.get("MRC_CHROMIUM") or next(filter(None, map(shutil.which, names)), None)


def launch(playwright):
    """A Chromium that can reach nothing but 127.0.0.1."""
    flags = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    flags += ["--disable-gpu"]  # emulating one costs more than the drawing
    flags += ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    return playwright.chromium.launch(executable_path=chromium_path(), args=flags)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def serving(command, port_flag="--port", cwd=None, port=None, **environment):
    """Run a server on a free loopback port, and give its address once it answers."""
    port = port or free_port()
    url = f"http://127.0.0.1:{port}"
    environment = {**os.environ, "STREAMLIT_SERVER_HEADLESS": "true", **environment}
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with tempfile.TemporaryFile() as log:
        command = [*map(str, command), port_flag, str(port)]
        server = subprocess.Popen(command, env=environment, cwd=cwd, stdout=log, stderr=log)
        try:
            for _ in range(2400):
                try:
                    direct.open(f"{url}/_stcore/health", timeout=2).close()
                    break
                except OSError:
                    if server.poll() is not None:
                        log.seek(0)
                        raise RuntimeError(log.read().decode()) from None
                    time.sleep(0.05)
            yield url
        finally:
            server.terminate()
            server.wait(30)
            log.seek(0)
            if b"Traceback" in (printed := log.read()):
                print(printed.decode(errors="replace"))


def settle(page):
    """Wait until the script has finished and what it sent is on screen."""
    page.wait_for_function(_SETTLED, arg=next(_calls), polling=25, timeout=PATIENCE)


def visit(page, url):
    page.goto(url)
    expect(page.locator(".mrc-receipt")).to_be_attached()
    settle(page)


def enter(page, label, text):
    box = page.get_by_role("textbox", name=label, exact=True)
    box.fill(text)
    box.blur()
    settle(page)


def ask(page, question, passage):
    enter(page, "Passage", passage)
    enter(page, "Question", question)


def pick(page, label, option):
    box = page.get_by_role("combobox", name=label).first
    wanted = page.get_by_role("option").filter(has_text=option, has_not_text="Add:").first
    for patience in (3000, PATIENCE):  # a run that ends just now can close the list
        box.click()
        box.fill(option)
        with suppress(PlaywrightTimeout):
            wanted.wait_for(timeout=patience)
            break
    wanted.click()
    settle(page)


def view(page, title):
    pick(page, "View", title)


def press(page, name):
    page.get_by_role("button", name=name).first.click()
    settle(page)


def add_file(page, path, predictions=False, wait=True, timeout=None):
    """On Errors. The menu closes once the file is read."""
    page.get_by_role("button", name="Add a file").click()
    pickers = page.get_by_test_id("stPopoverBody").locator("input[type=file]")
    pickers.nth(int(predictions)).set_input_files(path)
    expect(page.get_by_test_id("stPopoverBody")).to_be_hidden(timeout=timeout)
    if wait:
        settle(page)


def go_to(page, title):
    page.get_by_role("link", name=title, exact=True).click()
    settle(page)


def box(page, label):
    return page.get_by_role("textbox", name=label, exact=True)


def upload(page, name, data):
    """Into the picker that is open."""
    file = {"name": name, "mimeType": "text/plain", "buffer": data}
    page.get_by_test_id("stPopoverBody").locator("input[type=file]").set_input_files(file)
    settle(page)


def export(page, name):
    """The path of the file that an entry of the first figure's Export menu gives."""
    page.locator("[data-export]").first.click()
    with page.expect_download() as started:
        page.locator(".mrc-menu").get_by_role("button", name=name).click()
    return started.value.path()


def link(page):
    press(page, "Share")
    address = page.get_by_test_id("stPopoverBody").get_by_test_id("stCode").inner_text()
    page.keyboard.press("Escape")
    settle(page)
    return address
