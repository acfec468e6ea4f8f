"""Scoring new and changed claims, and writing them to every table."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import sqlalchemy as sa

from claimsift.desk.arrivals import Arrivals
from claimsift.desk.bulk import insert_rows, update_each
from claimsift.desk.capacity import refer_arrivals
from claimsift.desk.case_changes import USUAL, Change, rank_as_claims
from claimsift.desk.fields import json_objects
from claimsift.desk.link_history import placed, recorded
from claimsift.desk.link_index import put_rows
from claimsift.desk.log import as_json
from claimsift.desk.models import DeskModel
from claimsift.desk.search import identifying_names, index_claims
from claimsift.desk.store import Store, write_setting
from claimsift.desk.tables import cases, claims, events, versions
from claimsift.findings import Finding
from claimsift.io import limits
from claimsift.io.store_claims import read_setting
from claimsift.io.table import find_name
from claimsift.scoring.answers import answers_of
from claimsift.scoring.assessment import assess
from claimsift.scoring.history import LinkedClaims
from claimsift.scoring.novelties import Novelty, count_novelties, novelty_findings

_CLAIMS_AT_ONCE = 50_000
_RANKED_BY = ("tier", "place", "score", "probability", "amount")


@dataclass(frozen=True)
class _Scores:
    """Each claim's values of `_RANKED_BY`, and its answer as JSON, but for `refer`."""

    ranks: list[tuple[Any, ...]]
    by_cutoff: list[bool]
    answers: list[str]
    notices: list[Finding]


def slices(rows: int) -> Iterator[np.ndarray]:
    for start in range(0, rows, _CLAIMS_AT_ONCE):
        yield np.arange(start, min(start + _CLAIMS_AT_ONCE, rows))


def _nullable(values: np.ndarray | None, rows: int) -> list[float | None]:
    return [None] * rows if values is None else [None if v != v else v for v in values.tolist()]


def _score(desk: DeskModel, arrivals: Arrivals, linked: LinkedClaims | None) -> _Scores:
    scores = _Scores([], [], [], [])
    novel: Counter[Novelty] = Counter()
    for rows in slices(len(arrivals)):
        part, links = arrivals.take(rows), linked and linked[rows[0] : rows[-1] + 1]
        fired = desk.rules.fire(part.table, part.typed, links) if desk.rules else None
        assessment = assess(
            desk.model,
            {kind.name: part.typed[kind.name] for kind in desk.model.needed_types},
            linked=links,
            reasons="all",
            novelties=True,
            spellings=part.spelt,
            fired=fired,
        )
        decided = assessment.decisions
        tiers = np.full(len(rows), USUAL) - (0 if fired is None else fired.ruling)
        figures = (-decided.priority, decided.score, decided.probability, assessment.batch.amount)
        listed = (_nullable(values, len(rows)) for values in figures)
        scores.ranks.extend(zip(tiers.tolist(), *listed, strict=True))
        for answer in answers_of(assessment, part.noticed):
            scores.by_cutoff.append(answer.pop("refer"))
            scores.answers.append(as_json(answer))
        novel += count_novelties(assessment.novelties or {})
    scores.notices.extend(novelty_findings(novel, len(arrivals), []))
    return scores


def _link(
    change: Change, desk: DeskModel, arrivals: Arrivals, numbers: np.ndarray, held: list[Any]
) -> LinkedClaims | None:
    """Place the claims in the history, and add them to it."""
    if (linking := desk.model.linking) is None:
        return None
    given = zip(held, arrivals.outcomes.outcome, arrivals.outcomes.day, strict=True)
    settled = [(row.outcome, row.outcome_date) if row else (o, day) for row, o, day in given]
    new, replaced = recorded(desk.model, arrivals.typed, settled), [r.number for r in held if r]
    linked = placed(change.connection, desk.model, new, replaced)
    put_rows(change.connection, linking, numbers, new, replaced)
    return linked


def _stored_names(connection: sa.Connection, names: list[str]) -> list[str]:
    """The store's spelling of each column. It learns those that are new to it."""
    known = read_setting(connection, "columns") or []
    spelt = [find_name(name, known) or name for name in names]
    spelt = [
        each if spelt.count(each) == 1 else name for each, name in zip(spelt, names, strict=True)
    ]
    if new := [name for name in spelt if name not in known]:
        limits.check("With these claims, the store", len(known + new), limits.COLUMNS, "columns")
        write_setting(connection, "columns", known + new)
    return spelt


def _insert_claims(
    change: Change, arrivals: Arrivals, rows: np.ndarray, firsts: list[tuple[Any, ...]]
) -> None:
    """`firsts` has each claim's number, key, digest and values of `_RANKED_BY`."""
    given = arrivals.outcomes
    names = ["number", "key", "digest", *_RANKED_BY, "id", "claim_date", "outcome", "outcome_date"]
    names += ["investigated", "day", "refer", "audit", "check_probability"]
    live = (change.today, False, False, None)
    values = (
        (
            *(*firsts[row], arrivals.ids[row], arrivals.dates[row]),
            *(given.outcome[row], given.day[row], given.investigated[row]),
            *((None, *given.plan[row]) if given.settled[row] else live),
        )
        for row in rows.tolist()
    )
    insert_rows(change.connection, claims, names, values, version=1)


def _update_claim(change: Change, row: Any, values: dict[str, Any], is_live: bool) -> None:
    connection = change.connection
    if is_live:
        values = values | {"day": change.today, "refer": False, "audit": False}
    update_each(connection, claims.c.number, {row.number: values | {"version": row.version + 1}})
    if row.status is not None:
        # Whoever has the case open is told of the change, but has not touched it by that.
        told = cases.update().values(version=cases.c.version + 1, changed_by=change.actor)
        for statement in (told, rank_as_claims()):
            connection.execute(statement.where(cases.c.claim == row.number))


def _log_arrivals(change: Change, arrivals: Arrivals, numbers: list[int], held: list[Any]) -> None:
    def lines() -> Iterator[tuple[Any, ...]]:
        given = arrivals.outcomes
        for number, row, outcome, day in zip(numbers, held, given.outcome, given.day, strict=True):
            if row is not None:
                yield number, "changed", row.version + 1, None
            else:
                told = {"outcome": outcome} | ({"date": day.isoformat()} if day else {})
                yield number, "received", 1, outcome and as_json(told)

    names = ("claim", "action", "version", "details")
    insert_rows(change.connection, events, names, lines(), at=change.at, actor=change.actor)


def _insert_versions(
    change: Change, desk: DeskModel, arrivals: Arrivals, firsts: list[tuple[int, int, str]]
) -> None:
    """`firsts` has each claim's number, version and answer."""
    names = _stored_names(change.connection, arrivals.table.names)
    cells = dict(zip(names, arrivals.cells.values(), strict=True))
    same = {"at": change.at, "model": desk.sha256}
    same |= {"rules": desk.rules and desk.rules.declared.checksum}
    for rows in slices(len(arrivals)):
        fields = zip(rows.tolist(), json_objects(cells, rows), strict=True)
        values = ((*firsts[row], text) for row, text in fields)
        columns = ("claim", "version", "answer", "fields")
        insert_rows(change.connection, versions, columns, values, **same)


def add_versions(
    store: Store,
    change: Change,
    desk: DeskModel,
    arrivals: Arrivals,
    keys: list[str],
    digests: np.ndarray,
    held: list[Any],
) -> tuple[np.ndarray, list[Finding]]:
    """Score, store and refer claims, and give their numbers. `held` has each one's row, if any."""
    connection, is_new = change.connection, np.array([row is None for row in held])
    last = connection.scalar(sa.select(sa.func.max(claims.c.number))) or 0
    numbers = np.where(is_new, last + is_new.cumsum(), [row.number if row else 0 for row in held])
    listed, hashes = numbers.tolist(), digests.tolist()
    scores = _score(desk, arrivals, _link(change, desk, arrivals, numbers, held))
    undecided = [not row or (not row.outcome and row.status in (None, "withdrawn")) for row in held]
    live = undecided & ~arrivals.outcomes.settled

    firsts = [
        (*first, *ranks) for *first, ranks in zip(listed, keys, hashes, scores.ranks, strict=True)
    ]
    _insert_claims(change, arrivals, np.flatnonzero(is_new), firsts)
    for row in np.flatnonzero(~is_new).tolist():
        values = dict(zip(("digest", *_RANKED_BY), firsts[row][2:], strict=True))
        _update_claim(change, held[row], values | {"claim_date": arrivals.dates[row]}, live[row])
    _log_arrivals(change, arrivals, listed, held)

    by_cutoff = {listed[row]: scores.by_cutoff[row] for row in np.flatnonzero(live).tolist()}
    referred = refer_arrivals(store, change, by_cutoff, numbers[live & is_new].tolist())
    answered = []
    for number, row, refer, answer in zip(
        listed, held, scores.by_cutoff, scores.answers, strict=True
    ):
        refer = number in referred if number in by_cutoff else refer
        whole = f'{{"refer":{"true" if refer else "false"},{answer[1:]}'
        answered.append((number, row.version + 1 if row else 1, whole))
    _insert_versions(change, desk, arrivals, answered)

    names = identifying_names(desk.model, arrivals.table.names)
    for are_new in (True, False):
        if (rows := np.flatnonzero(is_new == are_new)).size:
            index_claims(connection, arrivals.take(rows).table, names, numbers[rows], are_new)
    return numbers, scores.notices
