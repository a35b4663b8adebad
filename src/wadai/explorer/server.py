"""Starting and stopping the explorer."""

import errno
import secrets
import socket
import threading
import webbrowser
from contextlib import suppress
from os import PathLike
from typing import Self

import uvicorn

from wadai.core.errors import WadaiError
from wadai.explorer.app import make_app
from wadai.explorer.snapshot import Folder
from wadai.store.contents import locate

LOOPBACK = "127.0.0.1"


class Explorer:
    """A running explorer. Its `address` holds the token without which it answers nobody."""

    def __init__(self, folder: Folder, port: int) -> None:
        listener, token = _listen(port), secrets.token_urlsafe(24)
        self.address = f"http://{LOOPBACK}:{listener.getsockname()[1]}/?token={token}"
        # Without a log: every address holds the token, and many hold queries.
        config = uvicorn.Config(
            make_app(folder, token), log_config=None, access_log=False, lifespan="off", ws="none"
        )
        self._server = uvicorn.Server(config)
        self._thread = threading.Thread(target=self._server.run, args=([listener],), daemon=True)
        self._thread.start()

    def wait(self) -> None:
        """Serve until Ctrl-C."""
        with suppress(KeyboardInterrupt):
            while self._thread.is_alive():
                self._thread.join(0.5)

    def close(self) -> None:
        self._server.should_exit = True
        self._thread.join()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<wadai.Explorer at {self.address}>"


def explore(folder: str | PathLike[str], *, port: int = 0, browser: bool = True) -> Explorer:
    """Serve a result to this computer's browser, in the background until `close` is called.

    Parameters
    ----------
    folder : A folder that `wadai.analyze` wrote.
    port : The port to listen on, at the loopback address; by default any free one.
    browser : Whether to open the explorer's `address`.
    """
    explorer = Explorer(Folder(locate(folder)), port)
    if browser:
        threading.Thread(target=webbrowser.open, args=(explorer.address,), daemon=True).start()
    return explorer


def _listen(port: int) -> socket.socket:
    if not 0 <= port < 2**16:
        raise WadaiError(f"--port cannot be {port}; give a number from 1024 to 65535.")
    try:
        return socket.create_server((LOOPBACK, port))
    except OSError as error:
        cause = "is in use" if error.errno == errno.EADDRINUSE else "is not open to you"
        raise WadaiError(f"Port {port} {cause}; give another, or leave out --port.") from None
