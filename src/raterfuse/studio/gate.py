"""Access control. Every address starts with a secret token, which says who is asking."""

import re
import time
from collections import defaultdict
from collections.abc import Mapping

from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from raterfuse.studio.store.links import OPEN_LINK, RESEARCHER, Links

# For each link. A page sends at most 25 requests a second, and about 25 at once when it loads.
_REQUESTS_PER_S, _BURST = 100, 500
_SHARING_THE_OPEN_LINK = 20  # a whole crowd arrives by it, so it has the allowance of this many links
_ADDRESS = re.compile("/?(?P<token>[0-9a-f]{32})?(?P<rest>.*)", re.DOTALL)
_IN_AN_APP = re.compile(r"/\Z|/[a-z]+[/.]")  # the page itself, or a file or folder below it
_POLICY = b"default-src 'self'; img-src data: blob:; base-uri 'none'; frame-ancestors 'none'"
_INLINE_STYLES = b"; style-src 'self' 'unsafe-inline'"  # for the plotting library on the researcher's page
_HEADERS = [
    (b"referrer-policy", b"no-referrer"),
    (b"x-content-type-options", b"nosniff"),
    (b"cache-control", b"private, no-cache"),
]


class Gate:
    """Hands ``/<token>/...`` to the app of the token's holder: one of `special`, or else `raters`."""

    def __init__(self, links: Links, raters: ASGIApp, special: Mapping[str, ASGIApp]) -> None:
        self._links, self._raters, self._special = links, raters, special
        self._busy_until: dict[str, float] = defaultdict(float)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        address = _ADDRESS.fullmatch(scope["path"])
        assert address
        token = address["token"] or ""
        name = self._links.holder(token)
        policy = _POLICY + _INLINE_STYLES if name == RESEARCHER else _POLICY

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], (b"content-security-policy", policy), *_HEADERS]
            await send(message)

        app: ASGIApp | Response
        if name is None and self._links.was_replaced(token):
            app = PlainTextResponse("This link has been replaced. Ask the researcher for the new one.", 410)
        elif name is None:
            app = PlainTextResponse("This link is not valid. Please check that you copied all of it.", 404)
        elif not self._within_rate(name):
            app = PlainTextResponse("Too many requests.", 429)
        elif not _IN_AN_APP.match(address["rest"]):
            app = _back_to_the_link(token, scope)
        else:
            app = self._special.get(name, self._raters)
            scope = {**scope, "root_path": f"/{token}", "state": {"rater": name}}
        await app(scope, receive, send_with_headers)

    def _within_rate(self, name: str) -> bool:
        now = time.monotonic()
        rate = _REQUESTS_PER_S * (_SHARING_THE_OPEN_LINK if name == OPEN_LINK else 1)
        busy_until = max(self._busy_until[name], now) + 1 / rate
        if busy_until > now + _BURST / _REQUESTS_PER_S:
            return False
        self._busy_until[name] = busy_until
        return True


def _back_to_the_link(token: str, scope: Scope) -> Response:
    """For a link that lost its last slash, or took along some of the sentence around it."""
    up = "../" * (scope["raw_path"].count(b"/") - 1)  # relative, like every address here, for proxies
    query = scope["query_string"].decode("latin-1")
    return RedirectResponse(f"{up}{token}/?{query}" if query else f"{up}{token}/")
