"""Scoring claims against the store's history. Nothing here writes."""

import json
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import sqlalchemy as sa

from claimsift.desk.ledger.state import USUAL, ClaimState, Score
from claimsift.desk.linking.history import identified, placed, recorded
from claimsift.desk.linking.neighbourhood import history_around
from claimsift.desk.loading.arrivals import TypedClaims, claim_dates, from_records
from claimsift.desk.log import as_json
from claimsift.desk.models import DeskModel
from claimsift.desk.storage.bulk import rows_among
from claimsift.errors import InputError
from claimsift.findings import Finding
from claimsift.links.history import History, concatenate_histories
from claimsift.reading.columns.records import ClaimRecord, read_records_separately
from claimsift.scoring.history import LinkedClaims, with_own_history
from claimsift.scoring.pipeline.answers import answers_of, score_records
from claimsift.scoring.pipeline.assessment import assess
from claimsift.scoring.pipeline.novelties import Novelty, count_novelties, novelty_findings
from claimsift.store_schema import claims, latest_score, latest_version, scores, versions

_CLAIMS_AT_ONCE = 50_000


@dataclass(frozen=True, slots=True)
class ScoreRecord:
    """A claim's figures, numbered as its first score would be, and its answer as JSON."""

    score: Score
    answer: str


@dataclass(frozen=True)
class Group:
    """Claims that are scored together, with their states and their rows of history."""

    claims: TypedClaims
    states: Sequence[ClaimState]
    history: History | None


def _slices(rows: int) -> Iterator[np.ndarray]:
    for start in range(0, rows, _CLAIMS_AT_ONCE):
        yield np.arange(start, min(start + _CLAIMS_AT_ONCE, rows))


def grouped(
    connection: sa.Connection, desk: DeskModel, typed: TypedClaims, states: Sequence[ClaimState]
) -> Group:
    """Record claims as history. The state of a new claim has the number 0."""
    if desk.model.linking is None:
        return Group(typed, states, None)
    history = recorded(desk.model, typed.typed, states)
    return Group(typed, states, identified(connection, history, [state.number for state in states]))


def _nullable(values: np.ndarray | None, rows: int) -> list[float | None]:
    if values is None:
        return [None] * rows
    return [None if math.isnan(value) else value for value in values.tolist()]


def _score(
    desk: DeskModel, typed: TypedClaims, linked: LinkedClaims | None
) -> tuple[list[ScoreRecord], Counter[Novelty]]:
    fired = desk.rules.fire(typed.table, typed.typed, linked) if desk.rules else None
    assessment = assess(
        desk.model,
        {kind.name: typed.typed[kind.name] for kind in desk.model.needed_types},
        linked=linked,
        reasons="all",
        novelties=True,
        spellings=typed.spelt,
        fired=fired,
    )
    decided, rows = assessment.decisions, len(typed)
    figures = zip(
        claim_dates(desk, typed.typed, rows),
        (np.full(rows, USUAL) - (0 if fired is None else fired.ruling)).tolist(),
        decided.priority.tolist(),
        decided.score.tolist(),
        _nullable(decided.probability, rows),
        _nullable(assessment.batch.amount, rows),
        decided.refer.tolist(),
        strict=True,
    )
    answers = map(as_json, answers_of(assessment, typed.noticed))
    scored = [
        ScoreRecord(Score(1, 1, *values), answer)
        for values, answer in zip(figures, answers, strict=True)
    ]
    return scored, count_novelties(assessment.novelties or {})


def score_groups(
    connection: sa.Connection, desk: DeskModel, groups: Sequence[Group]
) -> list[tuple[list[ScoreRecord], list[Finding]]]:
    """Score groups of claims that see each other and the store, with notices on each group."""
    linked, start, results = None, 0, []
    if histories := [group.history for group in groups if group.history is not None]:
        replaced = [state.number for group in groups for state in group.states if state.number]
        linked = placed(connection, desk.model, concatenate_histories(histories), replaced)
    for group in groups:
        scored: list[ScoreRecord] = []
        novelties: Counter[Novelty] = Counter()
        for rows in _slices(len(group.claims)):
            links = linked and linked[start + rows[0] : start + rows[-1] + 1]
            part, novel = _score(desk, group.claims.take(rows), links)
            scored += part
            novelties += novel
        start += len(group.claims)
        results.append((scored, list(novelty_findings(novelties, len(scored), []))))
    return results


def stored_group(
    connection: sa.Connection, desk: DeskModel, states: Sequence[ClaimState]
) -> Group | None:
    """Read stored claims to score them again, but not those that the current model cannot read."""
    query = sa.select(claims.c.number, versions.c.fields).join(versions, latest_version)
    numbers = [state.number for state in states]
    fields = dict(map(tuple, rows_among(connection, query, claims.c.number, numbers)))
    readable, records = list(states), [json.loads(fields[number]) for number in numbers]
    while readable:
        try:
            return grouped(connection, desk, from_records(desk, records), readable)
        except InputError as error:
            del readable[error.row or 0], records[error.row or 0]
    return None


def with_new_answers(
    connection: sa.Connection, states: Sequence[ClaimState], scored: Sequence[ScoreRecord]
) -> list[tuple[ClaimState, ScoreRecord]]:
    """Keep the claims whose score, rules or linked claims differ from those that they have."""
    query = sa.select(claims.c.number, scores.c.answer).join(scores, latest_score)
    numbers = [state.number for state in states]
    answers = dict(map(tuple, rows_among(connection, query, claims.c.number, numbers)))

    def essence(text: str) -> tuple[Any, ...]:
        answer = json.loads(text)
        return round(answer["fraud_score"], 8), answer.get("rules"), answer.get("linked_claims")

    pairs = zip(states, scored, strict=True)
    return [pair for pair in pairs if essence(pair[1].answer) != essence(answers[pair[0].number])]


def with_notices(typed: TypedClaims, noticed: Sequence[list[Finding]]) -> TypedClaims:
    """Add findings to each claim's own."""
    merged = {row: [*typed.noticed.get(row, ()), *found] for row, found in enumerate(noticed)}
    return replace(typed, noticed={row: found for row, found in merged.items() if found})


def score_unstored(
    connection: sa.Connection, desk: DeskModel, posted: Sequence[ClaimRecord]
) -> list[dict[str, Any]]:
    """Answer as /v1/score does, with the store as the history."""
    model = desk.model
    if model.linking is not None and posted:
        columns = read_records_separately(posted, model.needed_types).columns
        new = recorded(model, columns, [ClaimState(0)] * len(posted))
        model = with_own_history(model, history_around(connection, model.linking, new))
    return score_records(model, posted, desk.rules)
