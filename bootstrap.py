"""Set up MRC Lens in .venv, then run it. Standard library only.

python bootstrap.py demo [flags of `mrc demo`]
python bootstrap.py test [--quick] [flags of pytest]

On Linux, PyTorch's CPU build is installed. Set MRC_GPU=1 before the first run for the CUDA build,
or MRC_TORCH_INDEX to a mirror of PyTorch's index of CPU builds.
"""

import hashlib
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = str(ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python"))
CPU_BUILDS = "https://download.pytorch.org/whl/cpu"
ANY_ALLOWED_TORCH = "torch>=2.9,<3"  # as in pyproject.toml
# import-linter has no `python -m` form, and has to find the app's package inside demo/.
CHECK_LAYERS = (
    "import sys; sys.path.insert(0, 'demo'); "
    "from importlinter.cli import lint_imports; sys.exit(lint_imports(no_logo=True))"
)
QUICK_TESTS = "not (browser or hub or install or public_data or slow)"


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def call(*command: str, advice: str = "") -> None:
    if status := subprocess.call(command, cwd=ROOT):
        if advice:
            say(advice)
        sys.exit(status)


def pip_install(*flags: str) -> list[str]:
    """Where Python may save a module's bytecode at its first import, pip need not compile all."""
    compiling = "--compile" if sys.dont_write_bytecode else "--no-compile"
    return [PYTHON, "-m", "pip", "install", compiling, *flags]


def tested_versions() -> dict[str, str]:
    """Each package's line in requirements.txt."""
    lines = (ROOT / "requirements.txt").read_text("utf-8").splitlines()
    return {line.partition("==")[0]: line for line in lines if "==" in line}


def index_of_cpu_builds() -> str:
    """Where to look for PyTorch first, or nothing. Only on Linux does its usual build need CUDA."""
    if sys.platform != "linux" or os.environ.get("MRC_GPU") == "1":
        return ""
    return os.environ.get("MRC_TORCH_INDEX", CPU_BUILDS)


def install_torch() -> None:
    """Install PyTorch alone. What it depends on comes with the other packages."""
    pip = pip_install("--no-deps", "--only-binary", "torch")
    tested = tested_versions()["torch"]
    if index := index_of_cpu_builds():
        impatient = ["--index-url", index, "--retries", "0", "--timeout", "10"]
        for wanted in (tested, ANY_ALLOWED_TORCH):
            if subprocess.call([*pip, *impatient, wanted]) == 0:
                return
        say(
            f"No CPU build of PyTorch came from {index}. Taking the usual build, which brings "
            "several GB of CUDA. To avoid that, stop now and set MRC_TORCH_INDEX to a mirror."
        )
    if subprocess.call([*pip, tested]) == 0:
        return
    say(f"{tested} could not be installed here. Trying the newest version that can.")
    advice = (
        f"No {ANY_ALLOWED_TORCH} could be installed. Check the connection. PyTorch is built for "
        "64-bit Linux and Windows and for Macs with Apple silicon, and a new Python may be too new."
    )
    call(*pip, ANY_ALLOWED_TORCH, advice=advice)


def install(with_checks: bool = True) -> None:
    """Install the tested versions, unless that was done for these very files in this place."""
    files = b"".join((ROOT / name).read_bytes() for name in ("requirements.txt", "pyproject.toml"))
    wanted = hashlib.sha256(files + os.fsencode(ROOT)).hexdigest()
    everything, app_alone = ENVIRONMENT / "installed.sha256", ENVIRONMENT / "installed-app.sha256"
    enough = [everything] if with_checks else [everything, app_alone]
    if os.path.exists(PYTHON) and any(s.exists() and s.read_text() == wanted for s in enough):
        return
    say("Installing into .venv. This takes a minute or a few, once.")
    advice = "Could not create .venv. On Debian or Ubuntu, install python3-venv first."
    call(sys.executable, "-m", "venv", str(ENVIRONMENT), advice=advice)
    install_torch()
    pins = ENVIRONMENT / "pins.txt"
    pins.write_text("\n".join(line for name, line in tested_versions().items() if name != "torch"))
    pip = pip_install("--editable", ".")
    advice = "The installation failed, as pip explains above. Mend that and run this again."
    call(*pip, "--requirement" if with_checks else "--constraint", str(pins), advice=advice)
    (everything if with_checks else app_alone).write_text(wanted)


def run_checks(flags: list[str]) -> None:
    call(PYTHON, "-m", "ruff", "check", ".")
    call(PYTHON, "-m", "ruff", "format", "--check", ".")
    call(PYTHON, "-m", "mypy")
    call(PYTHON, "-c", CHECK_LAYERS)
    chosen = ["-m", QUICK_TESTS] if "--quick" in flags else []
    others = [flag for flag in flags if flag != "--quick"]
    side_by_side = ["--numprocesses", "auto", "--maxprocesses", "4", "--dist", "loadfile"]
    side_by_side.append("--no-loadscope-reorder")  # so that tests/app, the longest, starts early
    call(PYTHON, "-m", "pytest", *side_by_side, *chosen, *others)


def main(arguments: list[str]) -> None:
    if arguments[:1] not in (["demo"], ["test"]):
        print(__doc__, file=sys.stderr)
        sys.exit(0 if arguments[:1] in (["-h"], ["--help"]) else 2)
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit(f"MRC Lens needs Python 3.11 or later; this is {sys.version.split()[0]}.")
    install(with_checks=arguments[0] == "test")
    if arguments[0] == "test":
        run_checks(arguments[1:])
        return
    command = [PYTHON, "-m", "mrc_core", *arguments]
    if os.name == "posix":  # become the server, so that a signal to this process reaches it
        os.execv(PYTHON, command)
    sys.exit(subprocess.call(command))


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit(130)
