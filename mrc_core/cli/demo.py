"""Start the app."""

import errno
import os
import socket
import subprocess
import sys
from argparse import ArgumentParser, Namespace
from typing import Any

from mrc_core.cli.arguments import count, port
from mrc_core.errors import InputError
from mrc_core.files.paths import bundled
from mrc_core.language import LANGUAGES
from mrc_core.predictors.catalog import load
from mrc_core.predictors.registry import REGISTERED
from mrc_core.serving import (
    ADDRESS_VARIABLE,
    MODELS_VARIABLE,
    PLUGINS_VARIABLE,
    SHARED_VARIABLE,
    WORKER_VARIABLE,
    is_loopback,
    raise_open_files_limit,
)

MOST_WORKERS = 4  # each holds its own copy of the models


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
        help="serve a class: use several cores, and treat every visitor as a guest",
    )
    parser.add_argument(
        "--workers",
        type=count,
        default=min(os.cpu_count() or 1, MOST_WORKERS),
        metavar="N",
        help=f"with --shared, the number of processes; one for each core, up to {MOST_WORKERS}",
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


def _named(host: str) -> str:
    """What a browser calls the server that listens here."""
    return socket.gethostname() if host in ("0.0.0.0", "::") else host


def _streamlit(host: str, number: int) -> list[str]:
    """The command that runs one process of the app."""
    command = [sys.executable, "-m", "streamlit", "run", str(bundled("demo") / "app.py")]
    command += ["--server.address", host, "--server.port", str(number)]
    command += ["--global.showWarningOnDirectExecution", "false"]  # it inspects every module
    # Without an address to print, Streamlit asks an outside service for this machine's own.
    return [*command, "--browser.serverAddress", _named(host)]


def _environment(args: Namespace) -> dict[str, str]:
    environment = {**os.environ, MODELS_VARIABLE: "\n".join(args.model)}
    environment[PLUGINS_VARIABLE] = "\n".join(args.plugin)
    environment[ADDRESS_VARIABLE] = args.host
    if args.language:
        environment["MRC_LANGUAGE"] = args.language
    if args.shared:
        environment[SHARED_VARIABLE] = "1"
    if args.shared or not is_loopback(args.host):
        # torch's threads wait for each other, so on a busy machine using every core is slower.
        sharers = max(args.workers, 2) if args.shared else 2
        environment.setdefault("OMP_NUM_THREADS", str(max((os.cpu_count() or 1) // sharers, 1)))
    # glibc gives each busy thread a heap of its own, and a class of visitors has many threads.
    environment.setdefault("MALLOC_ARENA_MAX", "2")
    return environment


def _serve_on_several_cores(args: Namespace) -> None:
    from mrc_core.serving.balancer import serve

    environment = _environment(args) | {WORKER_VARIABLE: "1", "STREAMLIT_SERVER_HEADLESS": "true"}

    def start(number: int) -> subprocess.Popen[bytes]:
        command = _streamlit("127.0.0.1", number)
        return subprocess.Popen(
            command, env=environment, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL
        )

    raise_open_files_limit()
    print(f"Serving http://{_named(args.host)}:{args.port} with {args.workers} processes.")
    serve(args.host, args.port, args.workers, start)


def _serve(args: Namespace) -> None:
    """Serve until interrupted, and then end the program."""
    if args.shared and args.workers > 1:
        _serve_on_several_cores(args)
        sys.exit(0)
    command, environment = _streamlit(args.host, args.port), _environment(args)
    if os.name == "posix":  # become the server, so that a signal to this process reaches it
        os.execve(sys.executable, command, environment)
    sys.exit(subprocess.call(command, env=environment))


def run(args: Namespace) -> Any:
    _check_address(args.host, args.port)
    for name in [*args.model, *REGISTERED]:
        load(name)  # a misspelt name, or a download, is the host's to see and not a visitor's
    _serve(args)


def show(result: Any) -> str:
    """The server prints for itself."""
    return ""
