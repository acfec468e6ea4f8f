"""What the desk's functions return. People are known by name, and times are in UTC."""

from dataclasses import dataclass
from datetime import date, datetime
from typing import Any, Generic, Literal, TypeVar

from claimsift.findings import Finding

Outcome = Literal["fraud", "honest", "undecided"]
# A case is withdrawn if a better claim takes its place in the week before anyone touches it.
CaseStatus = Literal["open", "closed", "withdrawn"]
Status = Literal["open", "closed", "not-referred"]
Reason = Literal["score", "rule", "audit", "linked", "by-hand"]
Item = TypeVar("Item")


@dataclass(frozen=True)
class Page(Generic[Item]):
    items: list[Item]
    more: bool


@dataclass(frozen=True)
class Case:
    """An edit names the `version` that it was made on. `why` is the `reason` as a sentence."""

    status: CaseStatus
    reason: Reason
    why: str
    linked_to: str | None
    owner: str | None
    follow_up: date | None
    opened_at: datetime
    closed_at: datetime | None
    version: int


@dataclass(frozen=True)
class Claim:
    """A stored claim as it stands. `answer` is its latest score, as /v1/score gives one."""

    number: int
    id: str
    status: Status
    answer: dict[str, Any]
    amount: float | None
    outcome: Outcome | None
    outcome_date: date | None
    saved: float | None
    case: Case | None


@dataclass(frozen=True)
class Version:
    """A claim's fields at one time, and their score. `model` and `rules` are checksums."""

    version: int
    at: datetime
    fields: dict[str, Any]
    answer: dict[str, Any]
    model: str
    rules: str | None


@dataclass(frozen=True)
class Event:
    """A line of the log. `claim` is an id, and None for an erased claim or for none."""

    number: int
    at: datetime
    actor: str
    action: str
    claim: str | None
    version: int | None
    details: dict[str, Any]


@dataclass(frozen=True)
class LinkedClaim:
    """A claim that shares the links `shared` with the claim `through`, or else with the case's.

    One that is not `stored` is known only from the model's history.
    """

    id: str
    time: str
    shared: list[str]
    through: str | None
    outcome: Outcome | None
    stored: bool


@dataclass(frozen=True)
class ClaimView:
    """All that is known of a claim, oldest first. `linked` has the nearest of `linked_count`."""

    claim: Claim
    versions: list[Version]
    events: list[Event]
    linked: list[LinkedClaim]
    linked_count: int


@dataclass(frozen=True)
class Loaded:
    """What became of a file's claims."""

    new: int
    changed: int
    repeated: int
    outcomes: int
    cases: int
    notices: list[Finding]


@dataclass(frozen=True)
class Capacity:
    """The cases that may open in a week, of which `audit` are drawn at random."""

    cases: int
    audit: int = 0


@dataclass(frozen=True)
class PersonLoad:
    name: str
    open: int
    due: int
    closed_this_week: int


@dataclass(frozen=True)
class Workload:
    """The queue now, and what all closed cases found. `ages` counts open cases by their age."""

    open: int
    unowned: int
    due: int
    oldest: datetime | None
    ages: dict[str, int]
    people: list[PersonLoad]
    capacity: Capacity | None
    week: date
    referred_this_week: int
    audited_this_week: int
    closed: int
    frauds: int
    saved: float
