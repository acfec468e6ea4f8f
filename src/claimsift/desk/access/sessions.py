"""Sign people in and out. A session is a random token, of which the store keeps only a hash.

A provider is an OpenID Connect server, and a subject is its lasting id for a person.
"""

import secrets
from collections.abc import Mapping
from datetime import timedelta
from typing import Any

import sqlalchemy as sa

from claimsift.desk.access.passwords import hash_token, matches
from claimsift.desk.access.people import (
    Person,
    insert_person,
    normalise_user_name,
    person_of,
    row_named,
)
from claimsift.desk.access.sign_in_limits import SignInAttempt, count_attempt, forgive
from claimsift.desk.log import DESK, append_event
from claimsift.desk.storage.store import Store
from claimsift.errors import InputError
from claimsift.store_schema import people, sessions

LIFETIME = timedelta(hours=12)


class NotAdmitted(InputError):
    """A sign-in that failed."""


def _start_session(
    store: Store, connection: sa.Connection, row: Any, details: Mapping[str, object]
) -> str:
    """Start and log a session for the person in `row`, and return its token.

    Expired sessions are deleted at the same time.
    """
    token, now = secrets.token_urlsafe(32), store.now()
    connection.execute(sessions.delete().where(sessions.c.expires_at <= now))
    times = {"created_at": now, "expires_at": now + LIFETIME}
    connection.execute(
        sessions.insert().values(token_hash=hash_token(token.encode()), person_id=row.id, **times)
    )
    append_event(connection, now, row.name, "signed-in", details)
    return token


def sign_in_by_password(store: Store, attempt: SignInAttempt, password: str) -> str:
    """Return a new session's token. A failure does not tell whether the name exists."""
    with store.reading() as connection:
        row = row_named(connection, attempt.name)
    password_hash = row.password_hash if row else None
    counted = count_attempt(store, attempt, password_hash)
    is_right = matches(password_hash, password)
    details = {"by": "password", "address": attempt.address}
    with store.writing() as connection:
        # The person may have been changed while the hash was computed.
        if is_right and not row.disabled and row_named(connection, attempt.name) == row:
            forgive(connection, counted)
            return _start_session(store, connection, row, details)
        # An unknown name is left out, since it may be a password in the wrong field.
        failure = {"person": row.name if row else None, **details}
        append_event(connection, store.now(), DESK, "sign-in-refused", failure)
    raise NotAdmitted("The name or the password is wrong.", "check both, and try again.")


def is_bound(store: Store, subject: str) -> bool:
    """Return whether a provider's subject already has an account."""
    with store.reading() as connection:
        query = sa.select(people.c.id).where(people.c.oidc_subject == subject)
        return connection.execute(query).first() is not None


def _row_of_subject(
    store: Store, connection: sa.Connection, subject: str, name: str | None, role: str | None
) -> Any:
    """Return the row of the person with this subject, or None.

    At a first sign-in, the subject is bound to the person called `name`, if they are enabled and
    have no other way to sign in. If nobody has that name and a `role` is given, a person is added.
    """
    known = sa.select(people).where(people.c.oidc_subject == subject)
    if (row := connection.execute(known).first()) or name is None:
        return row
    if (row := row_named(connection, name)) is None:
        if role:
            insert_person(store, connection, name, role, DESK, oidc_subject=subject)
    elif not (row.password_hash or row.oidc_subject or row.disabled):
        connection.execute(
            people.update().where(people.c.id == row.id).values(oidc_subject=subject)
        )
    return connection.execute(known).first()


def sign_in_by_provider(
    store: Store, subject: str, name: str | None, address: str | None, role: str | None = None
) -> str:
    """Return a new session's token for someone whom a provider vouches for.

    `name` is the name that the provider has confirmed, if any. Someone unknown is added with
    `role`, such as "investigator", or is refused if that is None. `address` is the caller's network
    address, for the log.
    """
    name, details = normalise_user_name(name or ""), {"by": "OpenID Connect", "address": address}
    with store.writing() as connection:
        row = _row_of_subject(store, connection, subject, name, role)
        if row and not row.disabled:
            return _start_session(store, connection, row, details)
        failure = {"person": row.name if row else name, **details}
        append_event(connection, store.now(), DESK, "sign-in-refused", failure)
    if name is None and row is None:
        message = "Your organisation’s sign-in gave no confirmed name for you."
        raise NotAdmitted(message, "tell whoever runs the desk.")
    message = f"{failure['person']} has no access to this desk."
    raise NotAdmitted(message, "ask whoever runs the desk to add you.")


def _row_of_session(store: Store, connection: sa.Connection, token: str) -> Any:
    """Return the row of a session's person, or None if it has expired or they are disabled."""
    live = (sessions.c.token_hash == hash_token(token.encode())) & (
        sessions.c.expires_at > store.now()
    )
    query = sa.select(people).join(sessions).where(live, ~people.c.disabled)
    return connection.execute(query).first()


def signed_in(store: Store, token: str) -> Person | None:
    """Return the session's person, or None. Each request asks, so any change applies at once."""
    with store.reading() as connection:
        row = _row_of_session(store, connection, token)
    return person_of(row) if row else None


def sign_out(store: Store, token: str) -> None:
    """End a session, and log that if it was still valid."""
    with store.writing() as connection:
        if row := _row_of_session(store, connection, token):
            append_event(connection, store.now(), row.name, "signed-out")
        connection.execute(
            sessions.delete().where(sessions.c.token_hash == hash_token(token.encode()))
        )
