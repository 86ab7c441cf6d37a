"""What `mrc demo` and the app agree on about who is visiting and which models they get."""

import ipaddress
import os
from collections.abc import Mapping
from urllib.parse import urlsplit

MODELS_VARIABLE = "MRC_MODELS"  # the host's extra models, one on each line
SHARED_VARIABLE = "MRC_SHARED"  # if set, every visitor is a guest, even on loopback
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


def listed_models() -> list[str]:
    return [
        name.strip() for name in os.environ.get(MODELS_VARIABLE, "").splitlines() if name.strip()
    ]
