"""docs/nginx.conf as it stands, apart from its ports, in front of two replicas."""

import re
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
from playwright.sync_api import expect

from browsing import add_file, enter, free_port, press, serving, visit
from clients import Client
from samples import MILL, write_lines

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


@pytest.mark.skipif(not shutil.which("nginx"), reason="install nginx to test its configuration")
def test_each_browser_sticks_to_one_of_two_replicas(page, tmp_path):
    command, port = [sys.executable, "-m", "mrc_core", "demo", "--shared"], free_port()
    url = f"http://127.0.0.1:{port}"
    with ExitStack() as stack:
        replicas = [stack.enter_context(serving(command)) for _ in range(2)]
        (tmp_path / "nginx.conf").write_text(nginx_settings(tmp_path, port, replicas))
        nginx = subprocess.Popen(["nginx", "-e", "stderr", "-c", tmp_path / "nginx.conf"])
        stack.callback(nginx.wait)
        stack.callback(nginx.terminate)
        Client(replicas[0]).closing.close()  # which also gives nginx time to listen
        for route in range(20):
            with Client(url, {"Cookie": f"mrc_route={route:032x}"}) as client:
                assert client.prose["answers"][0]["options"][0][0] == "Southeast Asia"
        visit(page, f"{url}/errors")
        rows = [{"context": MILL[1], "question": MILL[0], "answer": "Barley"}]
        add_file(page, write_lines(tmp_path / "mine.jsonl", rows))
        enter(page, "Note", "behind a proxy")
        visit(page, f"{url}/errors")
        press(page, "Export")
        with page.expect_download() as started:
            page.get_by_role("button", name="Rows (CSV)").click()
        assert "behind a proxy" in started.value.path().read_text("utf-8")
        expect(page.get_by_test_id("stException")).to_have_count(0)
        page.goto("about:blank")
    routes = set(re.findall(r"(?m)^([0-9a-f]{32}) (\S+)$", (tmp_path / "log").read_text()))
    assert len(routes) == len(dict(routes)) == 21 and len(set(dict(routes).values())) == 2
