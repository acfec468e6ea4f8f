"""Check that the optional libraries of the extras "serve" and "photos" are installed."""

from collections.abc import Sequence
from importlib.util import find_spec

from claimsift.errors import InputError
from claimsift.photos import extra as photos_extra

# The import names of what a plain server, password hashing and the whole desk need.
SERVER = ("fastapi", "prometheus_client", "uvicorn")
PASSWORDS = ("argon2",)
DESK = (
    *SERVER,
    *PASSWORDS,
    *("authlib", "httpx2", "itsdangerous", "python_multipart", "standardwebhooks"),
)
# The import names of the extra "photos".
PHOTOS = photos_extra.LIBRARIES


def missing_libraries(libraries: Sequence[str]) -> list[str]:
    """Return those of the libraries that are not installed, without importing any."""
    return [name for name in libraries if find_spec(name) is None]


def require_extra(command: str, extra: str, libraries: Sequence[str]) -> None:
    """Refuse to run `command` if any of these libraries, which `extra` installs, is missing."""
    if absent := missing_libraries(libraries):
        raise InputError(
            f'{command} needs the extra "{extra}". Not installed: {", ".join(absent)}.',
            f'in a clone of claimsift, run: pip install ".[{extra}]"',
        )


def require_serve_extra(command: str, libraries: Sequence[str]) -> None:
    """Refuse to run `command` if any of these libraries of the extra "serve" is missing."""
    require_extra(command, "serve", libraries)
