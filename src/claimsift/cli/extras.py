"""Check that the optional libraries of the extra "serve" are installed."""

from collections.abc import Sequence
from importlib.util import find_spec

from claimsift.errors import InputError

# The import names of what a plain server, password hashing and the whole desk need.
SERVER = ("fastapi", "prometheus_client", "uvicorn")
PASSWORDS = ("argon2",)
DESK = (
    *SERVER,
    *PASSWORDS,
    *("authlib", "httpx2", "itsdangerous", "python_multipart", "standardwebhooks"),
)


def require_serve_extra(command: str, libraries: Sequence[str]) -> None:
    """Refuse to run `command` if any of these libraries is not installed."""
    if absent := [name for name in libraries if find_spec(name) is None]:
        raise InputError(
            f'{command} needs the extra "serve". Not installed: {", ".join(absent)}.',
            'in a clone of claimsift, run: pip install ".[serve]"',
        )
