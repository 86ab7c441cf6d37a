"""What the server does outside any page: it sets each browser's cookie, and warms up."""

import gc
import os
import signal
import sys
import threading
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import streamlit as st
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware, RequestResponseEndpoint
from starlette.requests import Request
from starlette.responses import Response

import mrc_core
from mrc_core.serving import WORKER_VARIABLE, bound_library_caches, raise_open_files_limit
from mrc_core.serving.cookies import cookie_name, new_token, token_in

COOKIE_SECONDS = 400 * 24 * 60 * 60  # the longest that browsers allow
# At Python's own threshold, one long passage starts a full collection, which stops every page.
NEW_OBJECTS_PER_COLLECTION = 20_000


async def _set_cookie(request: Request, respond: RequestResponseEndpoint) -> Response:
    """Give the browser its token, or renew it. Safari keeps a script's cookie for only a week.

    The page asks for the server's health before each connection. Unlike the request for the page
    itself, that one has the cookie even when the visitor followed a link from another site.
    """
    response = await respond(request)
    if request.url.path.endswith("/_stcore/health"):
        response.set_cookie(
            cookie_name(),
            token_in(request.cookies) or new_token(),
            max_age=COOKIE_SECONDS,
            secure=request.headers.get("X-Forwarded-Proto", request.url.scheme) == "https",
            httponly=True,
            samesite="strict",
        )
    return response


MIDDLEWARE = [Middleware(BaseHTTPMiddleware, dispatch=_set_cookie)]


def _warm_up() -> None:
    if not st.get_option("server.headless") and sys.stdout.isatty():
        host = st.get_option("browser.serverAddress")
        webbrowser.open(f"http://{host}:{st.get_option('server.port')}")
    with suppress(mrc_core.InputError):  # the page will say what is wrong
        mrc_core.load("bidaf")
    # Each full garbage collection would walk all of torch's objects, and stop every page meanwhile.
    gc.freeze()


def _end_with_the_balancer() -> None:
    """The balancer holds our standard input open, so that closes even if it is killed."""
    os.read(sys.stdin.fileno(), 1)
    os.kill(os.getpid(), signal.SIGTERM)


@asynccontextmanager
async def lifespan(app: st.App) -> AsyncIterator[None]:
    """Prepare the process, and load the first page's model while the browser is starting."""
    bound_library_caches()
    raise_open_files_limit()
    gc.set_threshold(NEW_OBJECTS_PER_COLLECTION)
    threading.Thread(target=_warm_up, daemon=True).start()
    if os.environ.get(WORKER_VARIABLE):
        threading.Thread(target=_end_with_the_balancer, daemon=True).start()
    yield
