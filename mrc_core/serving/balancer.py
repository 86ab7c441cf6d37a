"""Several processes of the app behind one address, since one Python process uses one core.

A browser's WebSocket, uploads and downloads must all reach the process that holds its session. So
each visitor is given a process in turn, and keeps it.
"""

import asyncio
import socket
import subprocess
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from itertools import cycle

import aiohttp
from aiohttp import web
from cachetools import LRUCache
from multidict import CIMultiDict, MultiMapping

from mrc_core.serving.cookies import token_in

Socket = web.WebSocketResponse | aiohttp.ClientWebSocketResponse
_LARGEST_MESSAGE = 200 * 2**20  # as in Streamlit
_STARTING_SECONDS = 120
# These describe one connection, and are not passed on to the next.
_OF_A_CONNECTION = ("connection", "keep-alive", "transfer-encoding", "upgrade", "sec-websocket-")


class Worker:
    """One process of the app, on a loopback port. If it ends, the next request starts it again."""

    def __init__(self, start: Callable[[int], subprocess.Popen[bytes]]) -> None:
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port: int = free.getsockname()[1]
        self._start = start
        self.process = start(self.port)
        self._is_listening = False

    async def address(self) -> str:
        """Where it listens, as soon as it does."""
        if self.process.poll() is not None:
            self.process, self._is_listening = self._start(self.port), False
        async with asyncio.timeout(_STARTING_SECONDS):
            while not self._is_listening:
                try:
                    _, connection = await asyncio.open_connection("127.0.0.1", self.port)
                    connection.close()
                    self._is_listening = True
                except OSError:
                    await asyncio.sleep(0.1)
        return f"http://127.0.0.1:{self.port}"


def _passed_on(headers: MultiMapping[str]) -> CIMultiDict[str]:
    return CIMultiDict(
        (name, value)
        for name, value in headers.items()
        if not name.lower().startswith(_OF_A_CONNECTION)
    )


async def _forward(source: Socket, target: Socket) -> None:
    """Pass a WebSocket's messages on until either end closes."""
    with suppress(ConnectionError):
        async for message in source:
            if message.type is aiohttp.WSMsgType.BINARY:
                await target.send_bytes(message.data)
    await target.close()


class Balancer:
    """Relays each request to its visitor's worker."""

    def __init__(self, workers: list[Worker]) -> None:
        self._next_worker = cycle(workers)
        self._worker_of: LRUCache[str | None, Worker] = LRUCache(100_000)

    async def running(self, app: web.Application) -> AsyncIterator[None]:
        """Hold the connections to the workers while the server runs."""
        async with aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=2),
            cookie_jar=aiohttp.DummyCookieJar(),  # a visitor's cookie must reach nobody else
            timeout=aiohttp.ClientTimeout(),
            auto_decompress=False,
            skip_auto_headers=["Accept-Encoding"],
        ) as self._client:
            yield

    async def relay(self, request: web.Request) -> web.StreamResponse:
        token = token_in(request.cookies)
        if token not in self._worker_of:
            self._worker_of[token] = next(self._next_worker)
        try:
            url = await self._worker_of[token].address() + request.rel_url.raw_path_qs
            if request.headers.get("Upgrade", "").lower() == "websocket":
                return await self._relay_socket(request, url)
            return await self._relay_request(request, url)
        except (aiohttp.ClientError, OSError) as error:
            raise web.HTTPBadGateway from error  # the browser tries again

    async def _relay_request(self, request: web.Request, url: str) -> web.StreamResponse:
        async with self._client.request(
            request.method,
            url,
            headers=_passed_on(request.headers),
            data=request.content if request.body_exists else None,
            allow_redirects=False,
        ) as answer:
            response = web.StreamResponse(status=answer.status, headers=_passed_on(answer.headers))
            await response.prepare(request)
            async for chunk in answer.content.iter_any():
                await response.write(chunk)
            return response

    async def _relay_socket(self, request: web.Request, url: str) -> web.StreamResponse:
        # Streamlit's page puts the session that it wants back into the list of protocols.
        protocols = request.headers.get("Sec-WebSocket-Protocol", "").replace(" ", "").split(",")
        async with self._client.ws_connect(
            url, headers=_passed_on(request.headers), protocols=protocols, max_msg_size=0
        ) as worker:
            browser = web.WebSocketResponse(
                protocols=protocols[:1], max_msg_size=_LARGEST_MESSAGE, heartbeat=30, compress=False
            )
            await browser.prepare(request)
            await asyncio.gather(_forward(browser, worker), _forward(worker, browser))
            return browser


def serve(
    host: str, port: int, count: int, start: Callable[[int], subprocess.Popen[bytes]]
) -> None:
    """Serve until interrupted. `start` is given a loopback port, and starts the app on it."""
    workers = [Worker(start) for _ in range(count)]
    balancer = Balancer(workers)
    app = web.Application()
    app.cleanup_ctx.append(balancer.running)
    app.router.add_route("*", "/{path:.*}", balancer.relay)
    try:
        web.run_app(app, host=host, port=port, shutdown_timeout=1, keepalive_timeout=5, print=None)
    finally:
        for worker in workers:
            worker.process.terminate()
        for worker in workers:
            worker.process.wait()
