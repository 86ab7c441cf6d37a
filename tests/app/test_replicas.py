"""Several processes behind one address: those of `--shared`, and replicas behind nginx."""

import re
import shutil
import subprocess
import sys
from contextlib import ExitStack
from http.client import HTTPConnection
from http.cookies import SimpleCookie
from pathlib import Path

import psutil
import pytest
from playwright.sync_api import expect

import mrc_core
from browsing import export, free_port, press, serving, upload, visit
from clients import Client
from mrc_core.serving.cookies import cookie_name
from mrc_core.trace.file import trace_bytes
from samples import MILL

pytestmark = pytest.mark.browser
CONFIG = Path(__file__).parents[2] / "docs" / "nginx.conf"


def nginx_settings(folder, port, replicas):
    site = CONFIG.read_text().replace("listen 80;", f"listen 127.0.0.1:{port};")
    for old, url in zip((8501, 8502), replicas, strict=True):
        site = site.replace(f"127.0.0.1:{old};", f"{url.removeprefix('http://')};")
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    return (
        f"daemon off; master_process off; pid {folder}/pid; events {{}} http {{"
        + "".join(f"{kind}_temp_path {folder}/{kind};" for kind in kinds)
        + f"log_format route '$cookie_mrc_route $upstream_addr'; access_log {folder}/log route;\n"
        + f"{site}}}"
    )


@pytest.fixture(scope="module")
def shared(data_folder):
    """The address of `mrc demo --shared` with two workers, and its process."""
    with serving([sys.executable, "-m", "mrc_core", "demo", "--shared", "--workers", 2]) as url:
        port = url.rpartition(":")[2]
        [balancer] = (child for child in psutil.Process().children() if port in child.cmdline())
        yield url, balancer
        workers = balancer.children()
        balancer.kill()
        _, left = psutil.wait_procs(workers, timeout=30)
        assert all(worker.status() == psutil.STATUS_ZOMBIE for worker in left), "workers live on"


def connections(worker):
    return sum(link.status == psutil.CONN_ESTABLISHED for link in worker.net_connections())


def test_visitors_are_shared_out_among_the_workers(shared):
    url, balancer = shared
    with ExitStack() as stack:
        for _ in range(4):
            client = stack.enter_context(Client(url))
            assert client.prose["answers"][0]["options"][0][0] == "Southeast Asia"
        assert [connections(worker) >= 2 for worker in balancer.children()] == [True, True]


def test_the_server_sets_a_lasting_cookie_and_renews_it(shared):
    def cookie(**headers):
        connection = HTTPConnection(shared[0].removeprefix("http://"))
        connection.request("GET", "/_stcore/health", headers=headers)
        given = connection.getresponse().headers.get_all("Set-Cookie")
        return SimpleCookie(next(line for line in given if "mrc_" in line))[cookie_name()]

    first = cookie()
    assert int(first["max-age"]) == 400 * 24 * 3600 and first["httponly"]
    assert cookie(Cookie=f"{first.key}={first.value}").value == first.value != cookie().value


@pytest.mark.skipif(not shutil.which("nginx"), reason="install nginx to test its configuration")
def test_uploads_and_downloads_reach_the_visitors_process(page, shared, tmp_path):
    """Through docs/nginx.conf as it stands, apart from its ports, and then the balancer."""
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    (tmp_path / "nginx.conf").write_text(nginx_settings(tmp_path, port, [shared[0]] * 2))
    with ExitStack() as stack:
        nginx = subprocess.Popen(["nginx", "-e", "stderr", "-c", tmp_path / "nginx.conf"])
        stack.callback(nginx.wait)
        stack.callback(nginx.terminate)
        Client(shared[0]).closing.close()  # which gives nginx time to listen
        visit(page, url)
        saved = mrc_core.load("bidaf").trace(*MILL)
        press(page, "Share")
        upload(page, "mill.json", trace_bytes(saved))
        expect(page.get_by_text("a saved forward pass")).to_be_visible()
        page.keyboard.press("Escape")
        downloaded = mrc_core.load_trace(export(page, "Trace"))
        assert downloaded.prediction.text == saved.prediction.text
        page.goto("about:blank")
    routes = re.findall(r"(?m)^([0-9a-f]{32}) \S+$", (tmp_path / "log").read_text())
    assert len(set(routes)) == 1
