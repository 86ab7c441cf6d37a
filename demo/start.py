"""Streamlit's own command, with imports done while the browser is busy with its own loading."""

import gc
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module


def wait_for(ready: Callable[[], bool], seconds: float) -> None:
    end = time.monotonic() + seconds
    while not ready() and time.monotonic() < end:
        time.sleep(0.02)


def warm_up() -> None:
    """The model is left to the first page, if one comes, which first sets its browser to work."""
    from streamlit.runtime import RuntimeState, exists, get_instance

    usual = sys.getswitchinterval()
    try:
        wait_for(lambda: exists() and get_instance().state != RuntimeState.INITIAL, 60)
        sys.setswitchinterval(usual / 10)  # or each file that the browser wants waits on an import
        for name in ("pandas", "PIL.Image", "mrc_app.share", "mrc_app.what_if.trials"):
            import_module(name)
        from mrc_core import InputError, load

        wait_for(lambda: "torch" in sys.modules, 2)
        with suppress(InputError):  # the page will say what is wrong
            load("bidaf")
    finally:
        sys.setswitchinterval(usual)
        gc.freeze()
        gc.enable()


if __name__ == "__main__":
    gc.disable()  # imports make many objects that never die, and searching them is wasted time
    from streamlit.web import cli

    threading.Thread(target=warm_up, daemon=True).start()
    cli.main(sys.argv[1:], prog_name="streamlit")
