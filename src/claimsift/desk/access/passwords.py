"""What a password must be, and its Argon2 hash."""

import secrets
import unicodedata
from functools import cache

from argon2 import PasswordHasher
from argon2.exceptions import InvalidHashError, VerificationError

from claimsift.errors import InputError

SHORTEST, LONGEST = 12, 1_000
_MIN_DISTINCT = 5
_HASHER = PasswordHasher()


def _encoded(password: str) -> bytes:
    # Keyboards compose an accented letter in different ways.
    return unicodedata.normalize("NFKC", password).encode(errors="surrogatepass")


def hashed(password: str) -> str:
    """The hash to store for a new password, which is refused if it is easy to guess."""
    hint = "several unrelated words make a good one."
    if not SHORTEST <= len(password) <= LONGEST:
        raise InputError(f"A password needs {SHORTEST} to {LONGEST:,} characters.", hint)
    if len(set(password)) < _MIN_DISTINCT:
        raise InputError(f"A password needs {_MIN_DISTINCT} different characters.", hint)
    return _HASHER.hash(_encoded(password))


@cache
def _decoy() -> str:
    return _HASHER.hash(secrets.token_bytes())


def matches(stored: str | None, password: str) -> bool:
    """Whether this is the password. With no hash the answer is no, and takes just as long."""
    decoy = _decoy()
    try:
        return _HASHER.verify(stored or decoy, _encoded(password)) and bool(stored)
    except (VerificationError, InvalidHashError):
        return False
