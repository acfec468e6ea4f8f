"""The libraries of the extra "serve", and the message for a command that lacks them."""

from collections.abc import Sequence
from importlib.util import find_spec

from claimsift.errors import InputError

SERVER = ("fastapi", "prometheus_client", "uvicorn")
PASSWORDS = ("argon2",)
DESK = (*SERVER, *PASSWORDS, "authlib", "httpx2", "itsdangerous", "python_multipart")


def require_serve_extra(command: str, libraries: Sequence[str]) -> None:
    if absent := [name for name in libraries if find_spec(name) is None]:
        raise InputError(
            f'{command} needs the extra "serve". Not installed: {", ".join(absent)}.',
            'in a clone of claimsift, run: pip install ".[serve]"',
        )
