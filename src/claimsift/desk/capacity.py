"""The cases that the team can check in a week, and how many of them are drawn at random."""

from dataclasses import asdict

from claimsift.desk.ledger.change import Change
from claimsift.desk.planning.queue_update import decide_week_anew, stored_capacity
from claimsift.desk.storage.store import Store, write_setting
from claimsift.desk.values import WeeklyCapacity
from claimsift.errors import InputError

MAX_CASES = 100_000


def capacity_of(store: Store) -> WeeklyCapacity | None:
    with store.reading() as connection:
        return stored_capacity(connection)


def _check(capacity: WeeklyCapacity) -> None:
    if not 1 <= capacity.cases <= MAX_CASES:
        hint = f"give the cases that the team can check in a week, from 1 to {MAX_CASES:,}."
        raise InputError(f"The capacity is {capacity.cases:,}.", hint)
    if not 0 <= capacity.audit < capacity.cases:
        raise InputError(
            f"The audit is {capacity.audit:,} of a capacity of {capacity.cases:,} cases.",
            "it is a part of the capacity, so give a smaller number, or 0 for no audit.",
        )


def set_capacity(store: Store, capacity: WeeklyCapacity | None, actor: str) -> None:
    """Set the cases of each week, from this one on. With None, the model's cutoff decides."""
    if capacity is not None:
        _check(capacity)
    with store.writing() as connection:
        if stored_capacity(connection) == capacity:
            return
        change, stored = Change(connection, store.now(), actor), capacity and asdict(capacity)
        write_setting(connection, "capacity", stored)
        change.log("capacity", **(stored or {}))
        decide_week_anew(change, store.random)
