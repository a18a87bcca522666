"""The studio as one web server."""

import socket
from collections.abc import Iterator
from contextlib import closing, contextmanager

import uvicorn
from starlette.types import ASGIApp

from raterfuse.errors import InputError, require
from raterfuse.studio.dispatch.dispatcher import Dispatcher
from raterfuse.studio.dispatch.join_app import join_app
from raterfuse.studio.gate import Gate
from raterfuse.studio.protocol import Study
from raterfuse.studio.rater_app import rater_app
from raterfuse.studio.recorder import Recorder
from raterfuse.studio.researcher.app import researcher_app
from raterfuse.studio.store.database import connect
from raterfuse.studio.store.links import OPEN_LINK, RESEARCHER, Links


@contextmanager
def studio(study: Study, address: str) -> Iterator[ASGIApp]:
    """The whole application. `address` is how the raters reach it, and begins their links."""
    with closing(Recorder(study.store)) as recorder, closing(connect(study.store)) as db:
        links = Links(db, study.tokens, address)
        dispatcher = Dispatcher(study, db, links)
        with researcher_app(study, links, dispatcher) as researcher:
            special: dict[str, ASGIApp] = {RESEARCHER: researcher}
            if crowd := study.plan.crowd:
                special[OPEN_LINK] = join_app(study, crowd, db, links, dispatcher)
            yield Gate(links, rater_app(study, recorder, dispatcher), special)


def listen(host: str, port: int) -> socket.socket:
    require(0 <= port < 2**16, f"--port is {port}; give 0 to 65535.")
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        raise InputError(
            f"Cannot listen on {host}: {error.strerror}. Try another --port or --host."
        ) from None
    # Inherited by each connection. Without it a small answer can wait 40 ms for the peer's delayed ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def web_server(app: ASGIApp) -> uvicorn.Server:
    # No access log: every address holds a token.
    config = uvicorn.Config(
        app,
        log_level="warning",
        access_log=False,
        server_header=False,
        proxy_headers=False,
        lifespan="off",
        ws="none",
    )
    return _PromptServer(config)


class _PromptServer(uvicorn.Server):
    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        # A browser keeps a clip's download open for as long as it plays, so waiting would never end.
        # Pages send again whatever was not acknowledged.
        for server in self.servers:
            server.close()
        for connection in list(self.server_state.connections):
            connection.transport.abort()
        await super().shutdown(sockets)
