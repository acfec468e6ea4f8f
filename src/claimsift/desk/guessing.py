"""Limits on wrong passwords. They are counted in the store, so all servers share them."""

import hmac
from dataclasses import dataclass
from datetime import timedelta

import sqlalchemy as sa

from claimsift.desk.people import plain_name
from claimsift.desk.store import Store
from claimsift.desk.tables import failed_sign_ins as failures
from claimsift.errors import InputError

MINUTES, FOR_A_NAME, FOR_AN_ADDRESS = 15, 5, 50


class TooManyGuesses(InputError):
    """No password is checked for now, whether or not the name exists."""


@dataclass(frozen=True)
class Attempt:
    """A try at a password. `browser` identifies one in which this name has signed in before.

    Such a browser has a count of its own, so that a stranger's guesses cannot lock a person out.
    """

    name: str
    address: str
    browser: str | None = None


def _limits(store: Store, attempt: Attempt) -> dict[str, int]:
    """The most failures under each key. Keys are hashed, since a name may be a stray password."""
    limits = {
        f"name {plain_name(attempt.name)}": FOR_A_NAME,
        f"address {attempt.address}": FOR_AN_ADDRESS,
    }
    if attempt.browser:
        limits = {f"browser {attempt.browser}": FOR_A_NAME}
    secret = store.secret.encode()
    return {hmac.digest(secret, k.encode(), "sha256").hex(): most for k, most in limits.items()}


def count_attempt(store: Store, attempt: Attempt) -> list[int]:
    """Count a try as failed before it is checked, so that many at once cannot pass the limit.

    Returns the counted rows, for `forgive`.
    """
    now, limits = store.now(), _limits(store, attempt)
    with store.writing() as connection:
        since = now - timedelta(minutes=MINUTES)
        connection.execute(failures.delete().where(failures.c.at <= since))
        for key, most in limits.items():
            count = sa.select(sa.func.count()).where(failures.c.key == key)
            if connection.execute(count).scalar_one() >= most:
                message = "There were too many wrong passwords."
                raise TooManyGuesses(message, f"wait {MINUTES} minutes, and try again.")
        added = failures.insert().values(at=now).returning(failures.c.id)
        return [connection.execute(added.values(key=key)).scalar_one() for key in limits]


def forgive(connection: sa.Connection, counted: list[int]) -> None:
    """Take back the count of a try that had the right password."""
    connection.execute(failures.delete().where(failures.c.id.in_(counted)))
