"""Derive the states of claims from their facts alone, by applying the log's events in order.

A fact is an event that changes a claim's state. A claim's chance is its probability of being drawn
for the random audit, which has a table of its own. The log of a store of schema version 1 is not
complete enough to replay, so the migration recorded an opening state for each claim, and only later
events are applied to that.
"""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import fields, replace
from typing import Any

import sqlalchemy as sa
from pydantic import TypeAdapter

from claimsift.desk.ledger.facts import FACT_ACTIONS, Fact, Stamp, apply
from claimsift.desk.ledger.state import ClaimState, Score
from claimsift.desk.models import DeskModel
from claimsift.desk.storage.bulk import in_range, number_ranges
from claimsift.store_schema import chances, events, opening_states, scores, versions

_CLAIMS_AT_ONCE = 20_000
_STATE_FROM_JSON = TypeAdapter(ClaimState)
_SCORE_COLUMNS = scores.c[tuple(field.name for field in fields(Score))]


def _by_claim(
    connection: sa.Connection, query: sa.Select[Any], claim: sa.Column[int], numbers: range
) -> dict[int, list[Any]]:
    """Return the query's rows whose column `claim` is in the range, grouped by that number."""
    grouped = defaultdict(list)
    query = query.add_columns(claim.label("owner")).where(in_range(claim, numbers))
    for row in connection.execute(query):
        grouped[row.owner].append(row)
    return grouped


def _score(row: Any, desk: DeskModel) -> Score:
    """Return a stored score, with its priority on the scale of the desk's current model."""
    score = Score(*row[: len(_SCORE_COLUMNS)])
    priority = desk.priority_of(row.model, score.priority, score.probability, score.amount)
    return replace(score, priority=priority)


def _replay(
    state: ClaimState,
    claim_id: str,
    claim_events: list[Any],
    scores_by_number: dict[int, Score],
    claim_chances: list[Any],
) -> None:
    """Apply a claim's events and its chances in the audit, in the order of their recording."""
    steps = [(event.number, False, event) for event in claim_events]
    steps += [(chance.after_event, True, chance) for chance in claim_chances]
    for _, is_chance, row in sorted(steps, key=lambda step: step[:2]):
        if is_chance:
            state.chance = row.chance
            continue
        details, score = json.loads(row.details or "{}"), scores_by_number.get(row.score_number)
        fact = Fact(state.number, row.action, row.actor, details, row.true_on, score, claim_id)
        apply(state, fact, Stamp(row.at, row.day, row.batch))


def _replay_range(connection: sa.Connection, desk: DeskModel, numbers: range) -> list[ClaimState]:
    """Return the state of each claim in this range of numbers. An erased claim's is blank."""

    def read(query: sa.Select[Any], claim: sa.Column[int]) -> dict[int, list[Any]]:
        return _by_claim(connection, query, claim, numbers)

    logs = read(events.select().where(events.c.action.in_(FACT_ACTIONS)), events.c.claim)
    ids = read(sa.select(versions.c.id).where(versions.c.version == 1), versions.c.claim)
    all_scores = read(sa.select(*_SCORE_COLUMNS, scores.c.model), scores.c.claim)
    all_chances = read(chances.select(), chances.c.claim)
    openings = read(opening_states.select(), opening_states.c.claim)
    states = []
    for number in sorted(logs):
        state, logged = ClaimState(number), logs[number]
        if not any(event.action == "erased" for event in logged):
            scored = {row.score_number: _score(row, desk) for row in all_scores[number]}
            for opening in openings[number]:
                state = _STATE_FROM_JSON.validate_json(opening.state)
                # A state takes its `score` from version 1, and its other figures from the latest
                # score.
                for score_number in (1, state.score_number):
                    state.use_score(scored[score_number])
                logged = [event for event in logged if event.number > opening.after_event]
            # The query gave one row for each claim: that of its first version.
            _replay(state, ids[number][0].id, logged, scored, all_chances[number])
        states.append(state)
    return states


def replayed_states(
    connection: sa.Connection, desk: DeskModel
) -> Iterator[tuple[range, list[ClaimState]]]:
    """Yield ranges of claim numbers, each with the states that its claims' facts give."""
    for numbers in number_ranges(connection, events.c.claim, _CLAIMS_AT_ONCE):
        yield numbers, _replay_range(connection, desk, numbers)
