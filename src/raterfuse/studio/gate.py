"""Access control. Every address starts with a secret token, which says who is asking."""

import hashlib
import time
from collections.abc import Mapping

from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from raterfuse.studio.protocol import RESEARCHER

# For each link. A page sends at most 25 requests a second, and about 25 at once when it loads.
_REQUESTS_PER_S, _BURST = 100, 500
_HEADERS = [
    (
        b"content-security-policy",
        b"default-src 'self'; img-src data:; base-uri 'none'; frame-ancestors 'none'",
    ),
    (b"referrer-policy", b"no-referrer"),
    (b"x-content-type-options", b"nosniff"),
    (b"cache-control", b"private, no-cache"),
]


class Gate:
    """Hands ``/<token>/...`` to the raters' app or to the researcher's, and all else to neither."""

    def __init__(self, tokens: Mapping[str, str], raters: ASGIApp, researcher: ASGIApp) -> None:
        self._names = {_hashed(token): name for name, token in tokens.items()}
        self._raters, self._researcher = raters, researcher
        self._busy_until = dict.fromkeys(tokens, 0.0)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS]
            await send(message)

        token, slash, _ = scope["path"][1:].partition("/")
        name = self._names.get(_hashed(token))
        app: ASGIApp | Response
        if name is None:
            app = PlainTextResponse("This link is not valid. Please check that you copied all of it.", 404)
        elif not self._within_rate(name):
            app = PlainTextResponse("Too many requests.", 429)
        elif not slash:
            app = RedirectResponse(f"{token}/")  # relative, like every address here, for the sake of proxies
        else:
            app = self._researcher if name == RESEARCHER else self._raters
            scope = {**scope, "root_path": f"/{token}", "state": {"rater": name}}
        await app(scope, receive, send_with_headers)

    def _within_rate(self, name: str) -> bool:
        now = time.monotonic()
        busy_until = max(self._busy_until[name], now) + 1 / _REQUESTS_PER_S
        if busy_until > now + _BURST / _REQUESTS_PER_S:
            return False
        self._busy_until[name] = busy_until
        return True


def _hashed(token: str) -> bytes:
    """Tokens are looked up by their hash, so that the time a look-up takes reveals nothing about them."""
    return hashlib.sha256(token.encode()).digest()
