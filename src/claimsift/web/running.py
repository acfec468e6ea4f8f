"""Open the server's port, run its worker processes with uvicorn, and shut them down cleanly."""

import errno
import logging
import os
import signal
import socket
import traceback
from functools import partial
from tempfile import TemporaryDirectory
from typing import Any

import uvicorn
from starlette.types import ASGIApp
from uvicorn.supervisors import Multiprocess

from claimsift.errors import InputError
from claimsift.web.app import create_app
from claimsift.web.metrics import FOLDER_VARIABLE
from claimsift.web.settings import Service

# How long requests under way may take at shutdown, and how long a worker may take to start.
_SECONDS_TO_FINISH = 25
_SECONDS_TO_START = 60
# How long an idle connection stays open: longer than the minute for which load balancers reuse one.
_SECONDS_IDLE = 75
_BIND_HINTS = {
    errno.EADDRINUSE: "stop the program that has this port, or choose another with --port.",
    errno.EACCES: "choose a --port above 1023.",
}


class RedactingFormatter(logging.Formatter):
    """A log formatter that leaves out an exception's message, which might quote a claim."""

    def formatException(self, ei: Any) -> str:
        """Return the frames and the type of an exception, given as in `sys.exc_info()`."""
        error_type, _, frames = ei
        return "".join(traceback.format_tb(frames)) + error_type.__name__


_LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "line": {"()": RedactingFormatter, "fmt": "%(asctime)s %(levelname)s %(message)s"}
    },
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "line"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {"claimsift.server": {"level": "INFO"}},
}


def listen(host: str, port: int) -> socket.socket:
    """Return a socket that listens on the address, or raise an `InputError` with a hint."""
    address = "127.0.0.1" if host.lower() == "localhost" else host
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((address, port), family=family)
    except (OSError, TypeError) as error:
        error_number = getattr(error, "errno", None) or 0
        reason = os.strerror(error_number) if error_number > 0 else "No such address"
        hint = _BIND_HINTS.get(
            error_number, "give --host an address of this machine, such as 127.0.0.1."
        )
        raise InputError(f'Cannot listen on "{host}", port {port}: {reason}.', hint) from error
    # Without this, each answer's body would wait 40 ms for the caller to acknowledge its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address_of(listener: socket.socket) -> str:
    """Return the URL at which a listening socket is reached."""
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _start_worker(service: Service) -> ASGIApp:
    """Return a worker's application. A hang-up ends it as SIGTERM does, so no upload is left."""
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) == signal.SIG_DFL:
        signal.signal(signal.SIGHUP, lambda *_: signal.raise_signal(signal.SIGTERM))
    return create_app(service)


def run(service: Service, listener: socket.socket, workers: int) -> None:
    """Serve until SIGTERM or Ctrl-C, and then finish the requests under way."""
    config = uvicorn.Config(
        partial(_start_worker, service),
        factory=True,
        workers=workers,
        ws="none",
        log_config=_LOGGING,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=_SECONDS_IDLE,
        timeout_graceful_shutdown=_SECONDS_TO_FINISH,
        timeout_worker_healthcheck=_SECONDS_TO_START,
    )
    if workers > 1:
        with TemporaryDirectory(prefix="claimsift-metrics-") as folder:
            os.environ[FOLDER_VARIABLE] = folder
            Multiprocess(config, [listener]).run()
        return
    server = uvicorn.Server(config)
    # uvicorn raises the signal again once it has stopped. With this handler in place, the process
    # then ends with status 0 and is not killed.
    for signal_number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(signal_number, server.handle_exit)
    server.run([listener])
