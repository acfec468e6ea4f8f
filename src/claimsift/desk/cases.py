"""What people do with cases. Each action is one transaction, and gives the claim as it then stands.

An edit names the version of the case that it was made on, and is refused if there is a newer one.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date, timedelta
from typing import get_args

import sqlalchemy as sa

from claimsift.desk.case_changes import (
    Change,
    bring_up_linked,
    edit_case,
    open_cases,
    record_outcome,
)
from claimsift.desk.claim_ids import number_of
from claimsift.desk.errors import Conflict
from claimsift.desk.link_history import refresh_outcomes
from claimsift.desk.log import events_of
from claimsift.desk.models import model_in_use
from claimsift.desk.queue import claims_at, queue_query
from claimsift.desk.search import index_note
from claimsift.desk.store import Store
from claimsift.desk.tables import cases, claims, people
from claimsift.desk.typed_text import checked_note, is_storable
from claimsift.desk.values import Case, Claim, Outcome
from claimsift.errors import InputError, nearest_hint

_MOST_SAVED = 1e12
_RELOAD = "look at the case as it is now, and then try again."


@dataclass(frozen=True)
class _Edit:
    """A change to a claim, which stood as `claim` when the change began."""

    change: Change
    claim: Claim
    note: str

    def case_that_is(self, status: str) -> Case:
        case = self.claim.case
        if case is None or case.status != status:
            raise Conflict(f"Claim {self.claim.id} has no {status} case.", _RELOAD)
        return case

    def result(self) -> Claim:
        index_note(self.change.connection, self.claim.number, self.note)
        return claims_at(self.change.connection, [self.claim.number])[0]

    def done(self, action: str, values: dict[str, object], **details: object) -> Claim:
        edit_case(self.change, self.claim.number, **values)
        self.change.log(action, self.claim.number, **details, note=self.note)
        return self.result()


@contextmanager
def _editing(
    store: Store, claim_id: str, actor: str, version: int | None = None, note: str = ""
) -> Iterator[_Edit]:
    note = checked_note(note)
    with store.writing() as connection:
        [claim] = claims_at(connection, [number_of(connection, claim_id)])
        if version is not None and claim.case and claim.case.version != version:
            who = connection.scalar(
                sa.select(cases.c.changed_by).where(cases.c.claim == claim.number)
            )
            message = (
                f"Case {claim.id} was changed by {who} in the meantime, so yours was not saved."
            )
            raise Conflict(message, _RELOAD)
        yield _Edit(Change(connection, store.now(), actor), claim, note)


def take_best(store: Store, actor: str) -> Claim | None:
    """Take the best case that nobody has, and that does not wait for a later follow-up."""
    with store.writing() as connection:
        change = Change(connection, store.now(), actor)
        ready = cases.c.follow_up.is_(None) | (cases.c.follow_up <= change.today)
        number = connection.scalar(queue_query("unowned", None, change.today).where(ready).limit(1))
        if number is None:
            return None
        return _Edit(change, claims_at(connection, [number])[0], "").done("taken", {"owner": actor})


def take(store: Store, claim_id: str, actor: str, version: int | None = None) -> Claim:
    with _editing(store, claim_id, actor, version) as edit:
        if (owner := edit.case_that_is("open").owner) == actor:
            return edit.claim
        if owner is not None:
            raise Conflict(f"Case {edit.claim.id} is taken by {owner}.", "ask for a handover.")
        return edit.done("taken", {"owner": actor})


def release(store: Store, claim_id: str, actor: str, version: int | None) -> Claim:
    """Put a case back in the queue."""
    with _editing(store, claim_id, actor, version) as edit:
        edit.case_that_is("open")
        return edit.done("released", {"owner": None})


def add_note(
    store: Store, claim_id: str, actor: str, note: str, version: int | None = None
) -> Claim:
    with _editing(store, claim_id, actor, version, note) as edit:
        if not edit.note:
            raise InputError("The note is empty.", "write what you found or did.")
        return edit.done("noted", {})


def hand_over(
    store: Store, claim_id: str, actor: str, to: str, version: int | None, note: str = ""
) -> Claim:
    with _editing(store, claim_id, actor, version, note) as edit:
        edit.case_that_is("open")
        working = sa.select(people.c.name).where(~people.c.disabled, people.c.role != "auditor")
        if to not in (names := edit.change.connection.scalars(working).all()):
            shown = to[:200] if is_storable(to) else ""
            raise InputError(f'"{shown}" is no investigator or manager.', nearest_hint(to, names))
        return edit.done("handed-over", {"owner": to}, to=to)


def set_follow_up(
    store: Store, claim_id: str, actor: str, day: date | None, version: int | None
) -> Claim:
    """Set the day on which to look at a case again, or with None take it away."""
    with _editing(store, claim_id, actor, version) as edit:
        edit.case_that_is("open")
        return edit.done("follow-up", {"follow_up": day}, date=day)


def _check_outcome(edit: _Edit, outcome: Outcome, day: date | None, saved: float | None) -> None:
    if outcome not in get_args(Outcome):
        hint = nearest_hint(str(outcome), get_args(Outcome))
        raise InputError("The outcome is not fraud, honest or undecided.", hint, "outcome")
    if saved is not None and not 0 <= saved <= _MOST_SAVED:
        raise InputError(f"The amount saved is {saved:,g}.", "give 0 or more, or none.", "saved")
    if saved and outcome == "honest":
        raise InputError("An honest claim saves nothing.", "leave the amount blank.", "saved")
    if day is None:
        return
    made = sa.select(claims.c.claim_date).where(claims.c.number == edit.claim.number)
    hint = "give the day on which the outcome became known, or none for today."
    # A day's grace on either side allows for time zones.
    if day > edit.change.today + timedelta(1):
        raise InputError(f"The outcome's date, {day}, is in the future.", hint, "date")
    if (claimed := edit.change.connection.scalar(made)) and (claimed - day).days > 1:
        raise InputError(
            f"The outcome's date, {day}, is before the claim's, {claimed}.", hint, "date"
        )


def _decide(
    store: Store, edit: _Edit, outcome: Outcome, day: date | None, saved: float | None
) -> Claim:
    change, claim = edit.change, edit.claim
    _check_outcome(edit, outcome, day, saved)
    if claim.outcome == outcome:
        # An outcome that is confirmed again has been known since the first time.
        day, saved = day or claim.outcome_date, claim.saved if saved is None else saved
        if claim.status != "open" and (day, saved) == (claim.outcome_date, claim.saved):
            return edit.done("noted", {}) if edit.note and not _last_said(edit) else claim
    record_outcome(change, claim.number, outcome, day or change.today, saved, edit.note)
    model = model_in_use(store, change.connection).model
    refresh_outcomes(change.connection, model, [claim.number])
    if outcome == "fraud" != claim.outcome:
        bring_up_linked(change, model, claim.number)
    return edit.result()


def _last_said(edit: _Edit) -> bool:
    """Whether the claim's latest note is this one, as when a request is sent again."""
    events = events_of(edit.change.connection, edit.claim.number)
    return [event.details["note"] for event in events if "note" in event.details][-1:] == [
        edit.note
    ]


def close(
    store: Store,
    claim_id: str,
    actor: str,
    outcome: Outcome,
    version: int | None,
    saved: float | None = None,
    note: str = "",
) -> Claim:
    with _editing(store, claim_id, actor, version, note) as edit:
        if edit.case_that_is("open").owner is None:
            owned = cases.update().where(cases.c.claim == edit.claim.number).values(owner=actor)
            edit.change.connection.execute(owned)
        return _decide(store, edit, outcome, None, saved)


def set_outcome(
    store: Store,
    claim_id: str,
    actor: str,
    outcome: Outcome,
    note: str = "",
    day: date | None = None,
    saved: float | None = None,
) -> Claim:
    """Record any claim's outcome, which closes its case. The same again changes nothing."""
    with _editing(store, claim_id, actor, None, note) as edit:
        return _decide(store, edit, outcome, day, saved)


def _forget_outcome(store: Store, edit: _Edit) -> None:
    connection, number = edit.change.connection, edit.claim.number
    blank = dict.fromkeys(("outcome", "outcome_date", "saved", "investigated"))
    connection.execute(claims.update().where(claims.c.number == number).values(blank))
    refresh_outcomes(connection, model_in_use(store, connection).model, [number])


def reopen(store: Store, claim_id: str, actor: str, version: int | None, note: str = "") -> Claim:
    """Take a closed case again. Its outcome no longer counts, and stays in the log."""
    with _editing(store, claim_id, actor, version, note) as edit:
        edit.case_that_is("closed")
        _forget_outcome(store, edit)
        return edit.done("reopened", {"status": "open", "closed_at": None, "owner": actor})


def open_by_hand(store: Store, claim_id: str, actor: str, note: str = "") -> Claim:
    """Open and take a case for a claim that was not referred."""
    with _editing(store, claim_id, actor, None, note) as edit:
        if edit.claim.case and edit.claim.case.status != "withdrawn":
            raise Conflict(f"Claim {edit.claim.id} has a case already.", _RELOAD)
        open_cases(edit.change, [edit.claim.number], "by-hand", note=edit.note)
        return edit.result()
