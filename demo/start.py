"""Streamlit's own command, with the first page's model loaded while the browser is starting."""

import gc
import sys
import threading
from contextlib import suppress

from streamlit.web import cli

import mrc_core
from mrc_core.serving import bound_library_caches

# At Python's own threshold, one long passage starts a full collection, which stops every page.
NEW_OBJECTS_PER_COLLECTION = 20_000


def warm_up() -> None:
    with suppress(mrc_core.InputError):  # the page will say what is wrong
        mrc_core.load("bidaf")
    # Each full garbage collection would walk all of torch's objects, and stop every page meanwhile.
    gc.freeze()


if __name__ == "__main__":
    bound_library_caches()
    gc.set_threshold(NEW_OBJECTS_PER_COLLECTION)
    threading.Thread(target=warm_up, daemon=True).start()
    cli.main(sys.argv[1:], prog_name="streamlit")
