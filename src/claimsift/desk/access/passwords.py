"""Check new passwords, and hash and verify passwords and tokens."""

import hashlib
import secrets
import unicodedata
from functools import cache

from argon2 import PasswordHasher
from argon2.exceptions import InvalidHashError, VerificationError

from claimsift.errors import InputError

MIN_LENGTH = 12
MAX_LENGTH = 1_000
_MIN_DISTINCT_CHARACTERS = 5
_HASHER = PasswordHasher()


def _encoded(password: str) -> bytes:
    """Return a password's bytes in one normal form."""
    # Keyboards compose an accented letter in different ways.
    return unicodedata.normalize("NFKC", password).encode(errors="surrogatepass")


def hash_password(password: str) -> str:
    """Return the Argon2 hash of a new password, or refuse one that is easy to guess."""
    hint = "several unrelated words make a good one."
    if not MIN_LENGTH <= len(password) <= MAX_LENGTH:
        raise InputError(f"A password needs {MIN_LENGTH} to {MAX_LENGTH:,} characters.", hint)
    if len(set(password)) < _MIN_DISTINCT_CHARACTERS:
        raise InputError(f"A password needs {_MIN_DISTINCT_CHARACTERS} different characters.", hint)
    return _HASHER.hash(_encoded(password))


@cache
def _decoy() -> str:
    """Return the hash of a password that nobody knows, to verify against when there is none."""
    return _HASHER.hash(secrets.token_bytes())


def matches(stored: str | None, password: str) -> bool:
    """Return whether a password fits a stored hash. Without a hash it fails, and takes as long."""
    decoy = _decoy()
    try:
        return _HASHER.verify(stored or decoy, _encoded(password)) and bool(stored)
    except (VerificationError, InvalidHashError):
        return False


def hash_token(token: bytes) -> str:
    """Return the hash to store for a random token, which is too long to need a slow hash."""
    return hashlib.sha256(token).hexdigest()
