"""The app in a browser. Each tab gets an app process of its own. This needs the extra `serve`."""

import html
import secrets
import socket
from collections.abc import Callable
from importlib.resources import files
from ipaddress import ip_address
from string import Template

from aiohttp import web
from aiohttp.typedefs import Handler
from textual_serve.server import Server

from mobsim.support.errors import InputError

MAX_SESSIONS = 40
_LOCAL_NAMES = ("localhost", "127.0.0.1", "::1")
_POLICY = "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src data:; frame-ancestors 'none'"


def serve(command: str, host: str, port: int, is_private: bool, announce: Callable[[str], object]) -> None:
    """Serve until interrupted. Private data is behind a random key, which is part of the address."""
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise InputError(
            f"Cannot listen on {host}:{port}: {error.strerror}. Choose another --host or --port."
        ) from None
    address, port = listener.getsockname()[:2]
    key = secrets.token_urlsafe(16) if is_private else ""
    name = socket.gethostname() if ip_address(address).is_unspecified else f"[{host}]" if ":" in host else host
    site = _site(command, key, (host, *_LOCAL_NAMES) if ip_address(address).is_loopback else None)
    announce(f"http://{name}:{port}/{key}")
    web.run_app(site, sock=listener, print=None, access_log=None, shutdown_timeout=1)


def _site(command: str, key: str, host_names: tuple[str, ...] | None) -> web.Application:
    server, page = Server(command), Template(files(__package__).joinpath("page.html").read_text(encoding="utf-8"))
    sessions: set[object] = set()

    @web.middleware
    async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
        # Browsers let any page open a websocket to any host, and let its DNS name be pointed at this machine.
        is_foreign = request.headers.get("Origin", f"//{request.host}").partition("//")[2] != request.host
        if is_foreign or (host_names and request.url.host not in host_names):
            raise web.HTTPForbidden(text="This app answers only its own page.")
        if not secrets.compare_digest(request.match_info.get("secret", key).encode(), key.encode()):
            raise web.HTTPForbidden(text="Open the whole address that `mobsim serve` printed.")
        return await handler(request)

    async def index(request: web.Request) -> web.Response:
        nonce = secrets.token_hex(16)
        text = page.substitute(socket=html.escape(f"ws://{request.host}/ws/{key}"), nonce=nonce)
        policy = f"{_POLICY}; script-src 'self' 'nonce-{nonce}'"
        headers = {"Content-Security-Policy": policy, "Referrer-Policy": "same-origin", "Cache-Control": "no-store"}
        return web.Response(text=text, content_type="text/html", headers=headers)

    async def session(request: web.Request) -> web.StreamResponse:
        if len(sessions) >= MAX_SESSIONS:
            raise web.HTTPServiceUnavailable(text=f"{MAX_SESSIONS} sessions are open already.")
        sessions.add(ticket := object())
        try:
            return await server.handle_websocket(request)
        finally:
            sessions.remove(ticket)

    site = web.Application(middlewares=[guard])
    site.router.add_get("/{secret:[^/]*}", index)
    site.router.add_get("/ws/{secret:[^/]*}", session)
    site.router.add_static("/static", server.statics_path)
    site.router.add_get("/download/{key}", server.handle_download)  # a download has a random key of its own
    return site
