"""The review page's server. Only a browser on this machine that has the printed address can use it."""

import asyncio
import secrets
import socket
import webbrowser
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

from aiohttp import web

from coldshot.errors import ColdshotError
from coldshot.hashing import hash_bytes
from coldshot.project.layout import DatasetPaths
from coldshot.report import html
from coldshot.review.originals import SIDES, Originals
from coldshot.review.session import MODES, Session

PAGES = Path(__file__).with_name("pages")
USUAL_PORT = 8737  # a browser keeps unsaved answers by port, so a new run on the same one gets them
OWN_HOSTS = ("127.0.0.1", "localhost")  # with any port, since a tunnel may give it another
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'; form-action 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]


def listen(port: int | None) -> socket.socket:
    try:
        return socket.create_server((OWN_HOSTS[0], USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return listen(0)
        raise ColdshotError(f"The port {port} cannot be used ({error.strerror}). Choose another --port.") from None


def serve(listening: socket.socket, session: Session, paths: DatasetPaths, browser: bool) -> None:
    """Until Ctrl-C."""
    token = secrets.token_urlsafe(24)
    address = f"http://{OWN_HOSTS[0]}:{listening.getsockname()[1]}/{token}/"

    async def announce(_: web.Application) -> None:
        print(f"Open this address. Each answer is saved at once, and Ctrl-C ends the review.\n{address}", flush=True)
        if browser:
            asyncio.get_running_loop().run_in_executor(None, webbrowser.open, address)

    app = _application(session, paths, token)
    app.on_startup.append(announce)
    web.run_app(app, sock=listening, print=None, access_log=None, shutdown_timeout=2)


def _application(session: Session, paths: DatasetPaths, token: str) -> web.Application:
    originals, decoders = Originals(paths), ThreadPoolExecutor(2)  # their own, so that no answer waits for a picture
    about = {**session.classes, "key": hash_bytes(bytes(paths.results.resolve()))[:16]}
    page = html.render("review.html", PAGES, title=html.title_of(paths.name, session.classes["name"]), about=about)
    files = {file.name: file for at in (html.PAGES, PAGES) for file in at.iterdir() if file.suffix in (".css", ".js")}

    @web.middleware
    async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
        host, given = request.headers.get("Host", ""), request.path.removeprefix("/").partition("/")[0]
        if host.partition(":")[0] not in OWN_HOSTS or request.headers.get("Origin") not in (None, f"http://{host}"):
            raise web.HTTPForbidden(text="This page answers only to its own address.")
        if not secrets.compare_digest(given.encode(errors="replace"), token.encode()):
            raise web.HTTPForbidden(text="Open the address that `coldshot review` printed. It is new for each run.")
        response = await handler(request)
        response.headers.update({"Cache-Control": "no-store"} | HEADERS | dict(response.headers))
        return response

    async def home(_: web.Request) -> web.Response:
        return web.Response(text=page, content_type="text/html")

    async def static(request: web.Request) -> web.Response:
        if not (file := files.get(request.match_info["name"])):
            raise web.HTTPNotFound
        return web.Response(
            body=file.read_bytes(), content_type="text/css" if file.suffix == ".css" else "text/javascript"
        )

    async def picture(request: web.Request) -> web.Response:
        sha256, size = request.match_info["sha256"], request.match_info["size"]
        if size not in SIDES or not session.has(sha256):
            raise web.HTTPNotFound
        if not (found := await asyncio.wrap_future(decoders.submit(originals.picture, sha256, size))):
            raise web.HTTPNotFound
        return web.Response(body=found[0], content_type=found[1], headers={"Cache-Control": "private, max-age=3600"})

    def exchange(asked: Any) -> dict[str, Any]:
        for batch in asked["save"]:
            session.save(batch["mode"], [(sha256, label, guess) for sha256, label, guess in batch["answers"]])
        state = session.state(MODES[MODES.index(asked["mode"])], int(asked["class"]))
        originals.expected = {card["id"] for card in state["cards"]}
        return state

    async def state(request: web.Request) -> web.Response:
        """Saves any answers, and tells what to show."""
        with suppress(KeyError, TypeError, ValueError, OverflowError):
            try:
                return web.json_response(await asyncio.to_thread(exchange, await request.json()))
            except (ColdshotError, OSError) as error:
                raise web.HTTPInsufficientStorage(text=str(error)) from None
        raise web.HTTPBadRequest(text="That is no image or class of this project.")

    app = web.Application(middlewares=[guard, web.normalize_path_middleware()])
    app.router.add_get(f"/{token}/", home)
    app.router.add_post(f"/{token}/state", state)
    app.router.add_get(f"/{token}/picture/{{size}}/{{sha256}}", picture)
    app.router.add_get(f"/{token}/{{name}}", static)
    return app
