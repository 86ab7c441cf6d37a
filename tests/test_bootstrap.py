"""Which PyTorch bootstrap.py takes, from package indexes that the test serves on loopback."""

import os
import sys
import threading
import tomllib
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

import bootstrap

TESTED = bootstrap.tested_versions()["torch"].removeprefix("torch==")


def publish(index, version):
    """An empty package called torch."""
    (index / "torch").mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(index / f"torch/torch-{version}-py3-none-any.whl", "w") as wheel:
        about = f"torch-{version}.dist-info"
        wheel.writestr(
            f"{about}/METADATA", f"Metadata-Version: 2.1\nName: torch\nVersion: {version}"
        )
        wheel.writestr(f"{about}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true")
        wheel.writestr(f"{about}/RECORD", "")


@pytest.fixture
def indexes(tmp_path, monkeypatch):
    """pip knows only tmp_path/usual and tmp_path/cpu, and installs into tmp_path/site."""
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        for name in [name for name in os.environ if name.startswith(("PIP_", "MRC_GPU"))]:
            monkeypatch.delenv(name)
        monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
        monkeypatch.setenv("PIP_DISABLE_PIP_VERSION_CHECK", "1")
        monkeypatch.setenv("PIP_NO_CACHE_DIR", "1")
        monkeypatch.setenv("PIP_TARGET", str(tmp_path / "site"))
        monkeypatch.setenv("PIP_INDEX_URL", f"{url}/usual")
        monkeypatch.setenv("MRC_TORCH_INDEX", f"{url}/cpu")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(bootstrap, "PYTHON", sys.executable)
        yield tmp_path
        server.shutdown()


@pytest.mark.install
@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere the usual build needs no CUDA")
@pytest.mark.parametrize(
    ("cpu", "usual", "gpu", "installed", "said"),
    [
        (f"{TESTED}+cpu", TESTED, "", f"{TESTED}+cpu", ""),
        (f"{TESTED}+cpu", TESTED, "1", TESTED, ""),
        (None, TESTED, "", TESTED, "several GB of CUDA"),
        (None, "2.10.0", "", "2.10.0", "Trying the newest version"),
    ],
)
def test_the_build_that_is_taken(indexes, monkeypatch, capfd, cpu, usual, gpu, installed, said):
    if cpu:
        publish(indexes / "cpu", cpu)
    publish(indexes / "usual", usual)
    monkeypatch.setenv("MRC_GPU", gpu)
    bootstrap.install_torch()
    assert [path.name for path in (indexes / "site").iterdir()] == [f"torch-{installed}.dist-info"]
    assert said in capfd.readouterr().err


@pytest.mark.install
def test_a_platform_without_pytorch_is_told_at_once(indexes, capfd):
    publish(indexes / "usual", "2.2.2")
    with pytest.raises(SystemExit):
        bootstrap.install_torch()
    assert "Macs with Apple silicon" in capfd.readouterr().err


def test_the_fallback_is_what_the_package_allows():
    project = tomllib.loads((bootstrap.ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    assert bootstrap.ANY_ALLOWED_TORCH in project["dependencies"]
