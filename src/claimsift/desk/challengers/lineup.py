"""Derive from the log which models a book has lined up: the current one, the last and the next.

The challenger is a newly trained model that is compared with the current one and decides nothing.
A manager may promote it to be the current model, and may roll that back. A model is known by the
`sha256` of its file. A book is one line of business, such as motor, in the desk's store.
"""

from dataclasses import dataclass, field
from typing import Any

import sqlalchemy as sa

from claimsift.desk.log import events_where
from claimsift.desk.values import Event
from claimsift.store_schema import events
from claimsift.store_schema.books import book_of


@dataclass(frozen=True)
class Lineup:
    """A book's models, each as the event that installed or trained it.

    `installed` ends with the current model, and lacks those that were rolled back. `trained` is the
    latest training, whatever became of its model. `changes` has every event, oldest first.
    """

    installed: list[Event] = field(default_factory=list)
    challenger: Event | None = None
    trained: Event | None = None
    changes: list[Event] = field(default_factory=list)

    @property
    def current(self) -> Event:
        """The installation of the model that scores the book's claims."""
        return self.installed[-1]

    @property
    def previous(self) -> Event | None:
        """The installation of the model that a rollback would bring back."""
        return self.installed[-2] if len(self.installed) > 1 else None


def checksum_of(event: Event | None) -> Any:
    """Return the checksum of the model or file that an event names, or None without an event."""
    return event.details.get("sha256") if event else None


def book_events(connection: sa.Connection, *actions: str) -> list[Event]:
    """Return the book's events with these actions that are about no single claim, oldest first."""
    found = events_where(connection, events.c.claim.is_(None), events.c.action.in_(actions))
    return [event for event in found if event.details.get("book") == book_of(connection).label]


def read_lineup(connection: sa.Connection) -> Lineup:
    """Replay the book's changes of model. A promoted model that is rolled back challenges again."""
    changes = book_events(connection, "model", "challenger", "promoted", "rolled-back")
    installed: list[Event] = []
    challenger = trained = None
    for event in changes:
        current = checksum_of(installed[-1]) if installed else None
        if event.action == "challenger":
            challenger = trained = event
        elif event.action == "rolled-back":
            # The event "model" that follows names the one that is now last, and so adds nothing.
            installed.pop()
        elif event.action == "model" and checksum_of(event) != current:
            installed.append(event)
            if checksum_of(challenger) == current:
                challenger = None
    if installed and checksum_of(challenger) == checksum_of(installed[-1]):
        challenger = None
    return Lineup(installed, challenger, trained, changes)
