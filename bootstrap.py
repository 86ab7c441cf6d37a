"""Set up MRC Lens in .venv, then run it. Standard library only.

python bootstrap.py demo [flags of `mrc demo`]
python bootstrap.py test [flags of pytest]
"""

import hashlib
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = str(ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python"))


def call(*command: str, advice: str = "") -> None:
    if status := subprocess.call(command, cwd=ROOT):
        if advice:
            print(advice, file=sys.stderr)
        sys.exit(status)


def install() -> None:
    """Install the tested versions, unless that was done for these very files in this place."""
    files = b"".join((ROOT / name).read_bytes() for name in ("requirements.txt", "pyproject.toml"))
    wanted = hashlib.sha256(files + os.fsencode(ROOT)).hexdigest()
    stamp = ENVIRONMENT / "installed.sha256"
    if os.path.exists(PYTHON) and stamp.exists() and stamp.read_text() == wanted:
        return
    print("Installing into .venv. This takes a few minutes, once.", file=sys.stderr)
    advice = "Could not create .venv. On Debian or Ubuntu, install python3-venv first."
    call(sys.executable, "-m", "venv", str(ENVIRONMENT), advice=advice)
    advice = "The installation failed, as pip explains above. Mend that and run this again."
    call(PYTHON, "-m", "pip", "install", "-r", "requirements.txt", advice=advice)
    stamp.write_text(wanted)


def main(arguments: list[str]) -> None:
    if arguments[:1] not in (["demo"], ["test"]):
        print(__doc__, file=sys.stderr)
        sys.exit(0 if arguments[:1] in (["-h"], ["--help"]) else 2)
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit(f"MRC Lens needs Python 3.11 or later; this is {sys.version.split()[0]}.")
    install()
    if arguments[0] == "demo":
        command = [PYTHON, "-m", "mrc_core", *arguments]
        if os.name == "posix":  # become the server, so that a signal to this process reaches it
            os.execv(PYTHON, command)
        sys.exit(subprocess.call(command))
    call(PYTHON, "-m", "ruff", "check", ".")
    call(PYTHON, "-m", "ruff", "format", "--check", ".")
    call(PYTHON, "-m", "mypy")
    call(PYTHON, "-m", "pytest", *arguments[1:])


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit(130)
