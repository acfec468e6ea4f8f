"""Named tokens, by which programs call the desk's API. The store keeps only their hashes."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal, get_args

import sqlalchemy as sa

from claimsift.desk import log
from claimsift.desk.access.passwords import hash_token
from claimsift.desk.access.people import normalise_user_name
from claimsift.desk.errors import Conflict, NotFound
from claimsift.desk.storage.store import Store
from claimsift.errors import InputError, nearest_hint
from claimsift.store_schema import tokens

# A token may be allowed to post claims, to record outcomes, to read claims and cases, to read
# and work on investigations, to read the events of holds, to refer claims as a handler does, to
# score claims without storing them, and to read the metrics.
TokenScope = Literal[
    "claims", "outcomes", "read", "investigations", "events", "referrals", "score", "metrics"
]
SCOPES: tuple[TokenScope, ...] = get_args(TokenScope)
# Scanners for leaked secrets can tell such a token by its start.
_PREFIX = "claimsift_"


@dataclass(frozen=True)
class Token:
    """An API token without its secret. Its `scopes` name what its holder may do."""

    name: str
    scopes: tuple[str, ...]
    created_at: datetime
    revoked_at: datetime | None

    @property
    def actor(self) -> str:
        """The name under which the log shows what the token's holder did."""
        return f"(api: {self.name})"


def _token(row: Any) -> Token:
    """Return a row of the table `tokens` as a `Token`."""
    return Token(row.name, tuple(row.scopes.split()), row.created_at, row.revoked_at)


def _checked_scopes(typed: Sequence[str]) -> list[str]:
    """Parse scopes that commas or spaces separate, and refuse unknown ones, or none at all."""
    wanted = {word for text in typed for word in text.lower().replace(",", " ").split()}
    if unknown := wanted.difference(SCOPES):
        scope = min(unknown)
        raise InputError(f'There is no scope "{scope[:60]}".', nearest_hint(scope, SCOPES))
    if not wanted:
        raise InputError("A token needs a scope.", f"choose from {', '.join(SCOPES)}.")
    return [scope for scope in SCOPES if scope in wanted]


def add_token(store: Store, typed_name: str, scopes: Sequence[str], actor: str) -> str:
    """Make a token, and return its secret. That cannot be shown again."""
    if (name := normalise_user_name(typed_name)) is None:
        raise InputError(
            "A token's name starts with a letter or digit, and has no brackets.",
            "name it after the program that uses it, such as claims-system.",
        )
    granted, secret = " ".join(_checked_scopes(scopes)), _PREFIX + secrets.token_urlsafe(32)
    with store.writing() as connection:
        if connection.scalar(sa.select(sa.exists().where(tokens.c.name == name))):
            hint = "choose another name, so that the log tells the two apart."
            raise Conflict(f'The desk has had a token called "{name}" already.', hint)
        row = {"name": name, "scopes": granted, "token_hash": hash_token(secret.encode())}
        connection.execute(tokens.insert().values(**row, created_at=store.now()))
        log.append_event(
            connection, store.now(), actor, "token-added", {"token": name, "scopes": granted}
        )
    return secret


def revoke_token(store: Store, typed_name: str, actor: str) -> str:
    """Refuse a token from the next request on, and return its name."""
    name = normalise_user_name(typed_name) or ""
    with store.writing() as connection:
        known = {row.name: _token(row) for row in connection.execute(tokens.select())}
        if name not in known:
            hint = nearest_hint(name, known) if known else "the desk has no named tokens."
            raise NotFound(f'There is no token called "{typed_name[:200]}".', hint)
        if known[name].revoked_at is None:
            connection.execute(
                tokens.update().where(tokens.c.name == name).values(revoked_at=store.now())
            )
            log.append_event(connection, store.now(), actor, "token-revoked", {"token": name})
    return name


def list_tokens(store: Store) -> list[Token]:
    """Return all tokens, revoked ones too, in order of name."""
    with store.reading() as connection:
        return list(map(_token, connection.execute(tokens.select().order_by(tokens.c.name))))


def token_with_secret(store: Store, secret: bytes) -> Token | None:
    """Return the token that a caller offers, unless it is unknown or revoked."""
    if not secret.startswith(_PREFIX.encode()):
        return None
    query = tokens.select().where(tokens.c.token_hash == hash_token(secret))
    with store.reading() as connection:
        row = connection.execute(query.where(tokens.c.revoked_at.is_(None))).first()
    return None if row is None else _token(row)
