"""How the desk's pages word times, reasons and the log's events."""

import json
import re
from collections.abc import Callable
from datetime import date, datetime
from typing import Any

from claimsift.desk.values import Event
from claimsift.wording import counted

# What follows the actor's name. A detail that a sentence does not name is listed after it.
_EVENTS = {
    "received": "sent in the claim",
    "changed": "sent in a changed version",
    "opened": "opened the case {reason}",
    "withdrawn": "withdrew the case",
    "taken": "took the case",
    "released": "put the case back in the queue",
    "noted": "wrote a note",
    "handed-over": "handed the case to {to}",
    "follow-up": "set the follow-up to {date}",
    "closed": "closed the case as {outcome}",
    "reopened": "reopened the case",
    "outcome": "recorded the outcome {outcome}",
    "model": "put a model to work",
    "capacity": "set the capacity",
    "loaded": "loaded a file",
    "erased": "erased a claimant’s data",
    "backed-up": "made a backup",
    "downloaded": "downloaded {file}",
    "signed-in": "signed in by {by}",
    "signed-out": "signed out",
    "sign-in-refused": "refused a sign-in by {by}",
    "person-added": "added {person} as {role}",
    "role-changed": "gave {person} the role {role}",
    "password-changed": "changed the password of {person}",
    "password-removed": "removed the password of {person}",
    "person-disabled": "disabled {person}",
    "person-enabled": "enabled {person}",
}
_REASONS = {
    "score": "for its score",
    "rule": "by a rule",
    "audit": "for the audit",
    "linked": "for its link to a fraud",
    "by-hand": "by hand",
}
_ACTORS = {"(desk)": "The desk", "(api)": "The API"}


def as_text(value: object) -> str:
    """A claim's field, which may be any JSON."""
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False)


def _day(when: date) -> str:
    return f"{when.day} {when:%b %Y}"


def _detail(name: str, value: object) -> str:
    if value is None:
        return "none"
    if isinstance(value, int | float) and not isinstance(value, bool):
        if name == "chance":
            return f"{value:.2%}"
        return f"{value:,.2f}".removesuffix(".00")
    text = as_text(value)
    if name == "reason":
        return _REASONS.get(text, text)
    if name == "date":
        return _day(date.fromisoformat(text))
    return text[:12] if re.fullmatch("[0-9a-f]{64}", text) else text


def _deed(event: Event) -> str:
    """What the actor did."""
    if event.action == "follow-up" and "date" not in event.details:
        return "removed the follow-up date"
    pattern = _EVENTS.get(event.action, event.action.replace("-", " "))
    return re.sub(r"{(\w+)}", lambda name: _detail(name[1], event.details.get(name[1])), pattern)


def _particulars(event: Event) -> str:
    """The details that the deed does not name, apart from the note."""
    named = {"note", *re.findall(r"{(\w+)}", _EVENTS.get(event.action, ""))}
    if event.details.get("date") == event.at.date().isoformat():
        named.add("date")
    return " · ".join(
        f"{name.replace('_', ' ')}: {_detail(name, value)}"
        for name, value in event.details.items()
        if name not in named
    )


def _age(since: datetime, now: datetime) -> str:
    days = (now - since).days
    return "under a day" if days < 1 else counted(days, "day")


def _split_reason(reason: str) -> tuple[str, str]:
    """A reason as its fact, and the evidence in brackets after it."""
    found = re.search(r" \([^()]*\)$", reason)
    return (reason[: found.start()], found[0]) if found else (reason, "")


FILTERS: dict[str, Callable[..., Any]] = {
    "actor": lambda name: _ACTORS.get(name, name),
    "age": _age,
    "as_text": as_text,
    "counted": counted,
    "day": _day,
    "deed": _deed,
    "particulars": _particulars,
    "sentence": lambda hint: hint[:1].upper() + hint[1:],
    "split_reason": _split_reason,
}
