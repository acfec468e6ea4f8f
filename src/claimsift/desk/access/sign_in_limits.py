"""Limits on wrong passwords. They are counted in the store, so all servers share them."""

import hmac
from dataclasses import dataclass
from datetime import timedelta

import sqlalchemy as sa

from claimsift.desk.access.people import normalise_user_name
from claimsift.desk.storage.store import Store
from claimsift.errors import InputError
from claimsift.store_schema import failed_sign_ins as failures

# Failures count for this many minutes.
MINUTES = 15
# The most failures in that time for one name, or in one known browser.
FOR_A_NAME = 5
# The most failures in that time from one network address.
FOR_AN_ADDRESS = 50


class TooManyAttempts(InputError):
    """No password is checked for now, whether or not the name exists."""


@dataclass(frozen=True)
class SignInAttempt:
    """A try at the password for a `name`, from a network `address` if that is known.

    `browser` identifies the caller's browser if this name has signed in there before. Such a
    browser has a count of its own, so that a stranger's guesses cannot lock a person out.
    """

    name: str
    address: str | None
    browser: str | None = None


def _limits(store: Store, attempt: SignInAttempt, password_hash: str | None) -> dict[str, int]:
    """Return the most failures allowed under each key that this attempt counts against.

    Keys are hashed, since a name may be a password that was typed in the wrong field.
    """
    # The keys include the password's hash, which is salted anew whenever a password is set. So a
    # reset of the password also clears the counts of the name and of the person's browsers.
    if attempt.browser:
        limits = {f"browser {password_hash} {attempt.browser}": FOR_A_NAME}
    else:
        limits = {f"name {password_hash} {normalise_user_name(attempt.name)}": FOR_A_NAME}
        # One count for all unknown addresses would let anyone lock out everyone.
        if attempt.address:
            limits[f"address {attempt.address}"] = FOR_AN_ADDRESS
    secret = store.secret.encode()
    return {
        hmac.digest(secret, key.encode(), "sha256").hex(): limit for key, limit in limits.items()
    }


def count_attempt(store: Store, attempt: SignInAttempt, password_hash: str | None) -> list[int]:
    """Count a try as failed before it is checked, so that many at once cannot pass the limit.

    `password_hash` is the stored hash for the name, if any. Returns the counted rows, for
    `forgive`.
    """
    now, limits = store.now(), _limits(store, attempt, password_hash)
    with store.writing() as connection:
        since = now - timedelta(minutes=MINUTES)
        connection.execute(failures.delete().where(failures.c.at <= since))
        for key, most in limits.items():
            count = sa.select(sa.func.count()).where(failures.c.key == key)
            if connection.execute(count).scalar_one() >= most:
                message = "There were too many wrong passwords."
                raise TooManyAttempts(message, f"wait {MINUTES} minutes, and try again.")
        added = failures.insert().values(at=now).returning(failures.c.id)
        return [connection.execute(added.values(key=key)).scalar_one() for key in limits]


def forgive(connection: sa.Connection, counted: list[int]) -> None:
    """Take back the count of a try that had the right password."""
    connection.execute(failures.delete().where(failures.c.id.in_(counted)))
