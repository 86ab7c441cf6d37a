"""What `mrc demo` and the app agree on about who is visiting and which models they get."""

import ipaddress
import os

MODELS_VARIABLE = "MRC_MODELS"  # the host's extra models, one on each line


def is_loopback(host: str | None) -> bool:
    """True if only this machine can connect. No address at all means every interface."""
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def listed_models() -> list[str]:
    return [
        name.strip() for name in os.environ.get(MODELS_VARIABLE, "").splitlines() if name.strip()
    ]
