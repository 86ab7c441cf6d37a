"""Start the app."""

import errno
import os
import socket
import subprocess
import sys
from argparse import ArgumentParser, Namespace
from typing import Any

from mrc_core.cli.arguments import port
from mrc_core.errors import InputError
from mrc_core.files.paths import bundled
from mrc_core.language import LANGUAGES
from mrc_core.predictors.catalog import load
from mrc_core.predictors.registry import REGISTERED
from mrc_core.serving import MODELS_VARIABLE, PLUGINS_VARIABLE, SHARED_VARIABLE, is_loopback


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--host", default="127.0.0.1", help="0.0.0.0 serves the whole network")
    parser.add_argument("--port", type=port, default=8501)
    parser.add_argument(
        "--model",
        action="append",
        default=[],
        metavar="M",
        help="also offer this model; repeat for more. Beyond loopback, visitors can add no others",
    )
    parser.add_argument(
        "--shared",
        action="store_true",
        help="treat every visitor as a guest, as --host beyond loopback does; use behind a proxy",
    )
    parser.add_argument(
        "--language",
        choices=list(LANGUAGES),
        help="the language that every visitor starts in; without it, each browser's own",
    )


def _check_address(host: str, number: int) -> None:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        socket.create_server((host, number), family=family).close()
    except (OSError, TypeError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            raise InputError(f"Port {number} is taken. Choose another with --port.") from error
        raise InputError(f"Cannot listen on {host}:{number} ({error}).") from error


def run(args: Namespace) -> Any:
    _check_address(args.host, args.port)
    for name in [*args.model, *REGISTERED]:
        load(name)  # a misspelt name, or a download, is the host's to see and not a visitor's
    command = [sys.executable, str(bundled("demo") / "start.py"), "run"]
    command += [str(bundled("demo") / "app.py")]
    command += ["--server.address", args.host, "--server.port", str(args.port)]
    command += ["--global.showWarningOnDirectExecution", "false"]  # it inspects every module
    if not is_loopback(args.host):
        # Without an address to print, Streamlit asks an outside service for this machine's own.
        command += [
            "--browser.serverAddress",
            socket.gethostname() if args.host in ("0.0.0.0", "::") else args.host,
        ]
    environment = {**os.environ, MODELS_VARIABLE: "\n".join(args.model)}
    environment[PLUGINS_VARIABLE] = "\n".join(args.plugin)
    if args.language:
        environment["MRC_LANGUAGE"] = args.language
    if args.shared:
        environment[SHARED_VARIABLE] = "1"
    if args.shared or not is_loopback(args.host):
        # torch's threads wait for each other, so on a busy machine using every core is slower.
        environment.setdefault("OMP_NUM_THREADS", str(max((os.cpu_count() or 1) // 2, 1)))
    # glibc gives each busy thread a heap of its own, and a class of visitors has many threads.
    environment.setdefault("MALLOC_ARENA_MAX", "2")
    if os.name == "posix":  # become the server, so that a signal to this process reaches it
        os.execve(sys.executable, command, environment)
    sys.exit(subprocess.call(command, env=environment))


def show(result: Any) -> str:
    """The server prints for itself."""
    return ""
