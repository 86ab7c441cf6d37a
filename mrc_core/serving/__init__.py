"""What `mrc demo` and the app agree on about who is visiting and which models they get."""

import ipaddress
import os
import sys
from collections.abc import Mapping
from urllib.parse import urlsplit

from mrc_core.predictors.registry import REGISTERED, load_plugin

MODELS_VARIABLE = "MRC_MODELS"  # the host's extra models, one on each line
PLUGINS_VARIABLE = "MRC_PLUGINS"  # the host's plug-in modules, one on each line
SHARED_VARIABLE = "MRC_SHARED"  # if set, every visitor is a guest, even on loopback
ADDRESS_VARIABLE = "MRC_ADDRESS"  # where visitors connect, if a balancer stands before the app
WORKER_VARIABLE = "MRC_WORKER"  # set in a process that the balancer started
_PROXY_HEADERS = ("Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Real-IP")


def is_loopback(host: str | None) -> bool:
    """True if only this machine can connect. No address at all means every interface."""
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def is_host(address: str | None, headers: Mapping[str, str]) -> bool:
    """True if a visit can only come from this machine's own user.

    A proxy, or a web page that has pointed its own name at 127.0.0.1, also connects over loopback;
    its headers give it away.
    """
    try:
        named = urlsplit(f"//{headers.get('Host', 'localhost')}").hostname
    except ValueError:
        return False
    relayed = any(name in headers for name in _PROXY_HEADERS)
    shared = os.environ.get(SHARED_VARIABLE)
    return is_loopback(address) and is_loopback(named) and not relayed and not shared


def _lines(variable: str) -> list[str]:
    lines = [line.strip() for line in os.environ.get(variable, "").splitlines()]
    return [line for line in lines if line]


def listed_models() -> list[str]:
    """The models that the host has added, by naming them or through a plug-in."""
    for module in _lines(PLUGINS_VARIABLE):
        load_plugin(module)
    return [*_lines(MODELS_VARIABLE), *REGISTERED]


def raise_open_files_limit() -> None:
    """Each browser holds several sockets, and macOS lets a program begin with only 256 files."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = 8192 if hard == resource.RLIM_INFINITY else min(hard, 8192)
        if 0 <= soft < wanted:
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def bound_library_caches() -> None:
    """For a program's entry point, before any model runs; the library leaves this to its host.

    oneDNN keeps a compiled LSTM for each input shape, by default 1,024 of them: some 200 MB that
    are seldom used twice, as lengths vary. It reads this setting when the first one is made.
    """
    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "128")
