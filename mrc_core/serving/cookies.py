"""The cookie that tells one browser from another. Its value, the token, opens a visitor's work."""

import hashlib
import os
import re
import secrets
from collections.abc import Mapping

from mrc_core.analysis.store.analyses import data_folder

_FIRST_NAME = "mrc_visitor"  # work that was saved before servers had names is still under this one


def cookie_name() -> str:
    """A name for each data folder, since a browser sends its cookies to every port of a host.

    Two servers with their own folders then keep their visitors apart, while replicas that share a
    folder, or one server that restarts on another port, know the same visitors.
    """
    folder = hashlib.sha256(os.fsencode(data_folder().absolute())).hexdigest()
    return f"{_FIRST_NAME}_{folder[:8]}"


def token_in(cookies: Mapping[str, str]) -> str | None:
    """The visitor's token, if the browser has sent a well-formed one."""
    values = (cookies.get(name, "") for name in (cookie_name(), _FIRST_NAME))
    return next((value for value in values if re.fullmatch(r"[0-9a-f]{48}", value)), None)


def new_token() -> str:
    return secrets.token_hex(24)
