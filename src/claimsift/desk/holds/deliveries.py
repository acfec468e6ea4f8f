"""Keep track of the events that a webhook's receiver has not yet accepted.

An event tells a claims system of a hold on a payment, a release or a decision. It is tried again,
at growing intervals, until it is accepted. A claim's later events wait for its earlier ones, and
other claims' events do not.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

import sqlalchemy as sa

from claimsift.desk import log
from claimsift.desk.holds.feed import OUTGOING_EVENTS, OutgoingEvent, read_events
from claimsift.desk.storage.store import Store
from claimsift.store_schema.outbox_tables import deliveries, outbox

_LONGEST_BACKOFF_SECONDS = 300
_LONGEST_RETRY_AFTER_SECONDS = 3_600
_EARLIER = deliveries.alias("earlier")
_IS_FIRST_OF_CLAIM = ~sa.exists().where(
    _EARLIER.c.claim == deliveries.c.claim, _EARLIER.c.event < deliveries.c.event
)
_PENDING = OUTGOING_EVENTS.join(deliveries, deliveries.c.event == outbox.c.id)


@dataclass(frozen=True)
class DeliveryAttempt:
    """One try at sending the event with the id `event`. `problem` is None if it was accepted.

    `retry_after` is the number of seconds that the receiver asked the desk to wait.
    """

    event: int
    problem: str | None = None
    retry_after: int = 0


@dataclass(frozen=True)
class UndeliveredEvent:
    """An event with its failed `attempts`, the last one's `problem`, and when the next is due."""

    event: OutgoingEvent
    attempts: int
    problem: str | None
    due_at: datetime
    waits_for_earlier: bool


@dataclass(frozen=True)
class DeliveryBacklog:
    """The `count` of undelivered events, of which `failed` have been tried, and the `oldest`."""

    count: int
    failed: int
    oldest: list[UndeliveredEvent]


def due_events(store: Store, limit: int, under_way: Collection[int] = ()) -> list[OutgoingEvent]:
    """Return events that may be sent now, apart from those with the ids `under_way`.

    Those that have failed least come first, so that failing events cannot crowd out new ones.
    """
    query = _PENDING.where(deliveries.c.due_at <= store.now(), _IS_FIRST_OF_CLAIM)
    query = query.where(deliveries.c.event.not_in(under_way))
    query = query.order_by(deliveries.c.attempts, deliveries.c.event).limit(limit)
    with store.reading() as connection:
        return read_events(connection, query)


def _backoff(store: Store, earlier_failures: int, retry_after: int) -> timedelta:
    """Return the wait after a failure: about 1 second, doubling each time, with some jitter."""
    seconds = min(2**earlier_failures, _LONGEST_BACKOFF_SECONDS) * store.random.uniform(0.8, 1)
    return timedelta(seconds=max(seconds, min(retry_after, _LONGEST_RETRY_AFTER_SECONDS)))


def record_attempts(store: Store, attempts: Sequence[DeliveryAttempt]) -> None:
    """Mark the accepted events as delivered, and set the time of the others' next attempt."""
    with store.writing() as connection:
        for attempt in attempts:
            is_event = deliveries.c.event == attempt.event
            if attempt.problem is None:
                connection.execute(deliveries.delete().where(is_event))
                continue
            # There is no row if the claim has been erased meanwhile.
            failures = connection.scalar(sa.select(deliveries.c.attempts).where(is_event)) or 0
            due_at = store.now() + _backoff(store, failures, attempt.retry_after)
            values = {"attempts": failures + 1, "problem": attempt.problem, "due_at": due_at}
            connection.execute(deliveries.update().where(is_event).values(values))


def resend(store: Store, actor: str | None = None, event: int | None = None) -> None:
    """Make every undelivered event due now, or just the one with the id `event`.

    If an `actor` asks for this, it is logged.
    """
    now = store.now()
    statement = deliveries.update().where(deliveries.c.due_at > now).values(due_at=now)
    if event is not None:
        statement = statement.where(deliveries.c.event == event)
    with store.writing() as connection:
        connection.execute(statement)
        if actor is not None:
            log.append_event(connection, now, actor, "events-resent", {"event": event})


def delivery_backlog(store: Store, limit: int = 50) -> DeliveryBacklog:
    """Count the undelivered events of all books, and list up to `limit` of the oldest."""
    counts = sa.select(sa.func.count(), sa.func.count(deliveries.c.problem))
    progress = sa.select(deliveries, (~_IS_FIRST_OF_CLAIM).label("waits"))
    with store.reading() as connection:
        count, failed = connection.execute(counts).one()
        events = read_events(connection, _PENDING.order_by(deliveries.c.event).limit(limit))
        rows = connection.execute(progress.order_by(deliveries.c.event).limit(limit))
        oldest = [
            UndeliveredEvent(event, row.attempts, row.problem, row.due_at, row.waits)
            for event, row in zip(events, rows, strict=True)
        ]
    return DeliveryBacklog(count, failed, oldest)
