"""Striking a claimant from other claims' text, from notes, from scores and from file names."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import sqlalchemy as sa

from claimsift.desk.erasing.claimants import all_versions, link_of, positions_with_value
from claimsift.desk.erasing.patterns import (
    Pattern,
    is_too_short,
    leftover_pattern,
    may_match,
    name_word_pattern,
    reordered_pattern,
    street_pattern,
    strike,
    value_pattern,
)
from claimsift.desk.erasing.personal_values import PersonalValue
from claimsift.desk.erasing.spellings import spelling_key, words_of
from claimsift.desk.loading.corrections import cell_digests
from claimsift.desk.log import ERASED, as_json
from claimsift.desk.search_terms import hashed, identifying_names, reindex, word_keys
from claimsift.desk.storage.bulk import insert_rows, rows_among, update_each
from claimsift.links.values import cells
from claimsift.reading.cells.arrays import string_array
from claimsift.reading.cells.native import cell_text
from claimsift.reading.databases.store_claims import StoreLayout, read_setting
from claimsift.scoring.linked_claims import SEPARATOR
from claimsift.scoring.model_file.fraud_artifact import FraudArtifact
from claimsift.store_schema import claims, events, scores, struck_cells, terms, versions
from claimsift.wording import abbreviate_list, format_count

# A word of a name that more claims have is a common word, or is the name of other people too.
_MAX_CLAIMS_OF_A_NAME = 10
_SCORES_AT_ONCE = 20_000
_MAX_NAMED = 5
_MAX_WORDS_OF_A_NAME = 3
_TOO_SHORT = "It is too short to tell from other uses."
_WORDED_DETAILS = ("note", "file", "to", "name")


@dataclass(frozen=True)
class Left:
    """Something that an erasure leaves in place, and why."""

    what: str
    why: str


@dataclass(frozen=True)
class RedactionTarget:
    """A pattern to strike, except from the claims of its `holders`, whose own data it is."""

    pattern: Pattern
    holders: frozenset[int] = frozenset()
    in_fields: bool = True


@dataclass
class Leftover:
    """A word or a value that is not always struck, and the places where it was found afterwards."""

    what: str
    why: str
    pattern: Pattern
    is_whole_value: bool
    claims: set[int] = field(default_factory=set)
    is_in_log: bool = False


@dataclass
class Striker:
    """Strikes targets from the store, and keeps count of what it changed and what it left.

    In a dry run it only counts.
    """

    connection: sa.Connection
    model: FraudArtifact
    ids: set[str]
    is_dry_run: bool = False
    targets: list[RedactionTarget] = field(default_factory=list)
    leftovers: dict[str, Leftover] = field(default_factory=dict)
    # By claim and version: the columns that had one of the claimant's values until a correction.
    corrected: dict[tuple[int, int], list[tuple[str, str]]] = field(default_factory=dict)
    # The columns that name the claimant. In another claim they name that claim's own party.
    party_columns: set[str] = field(default_factory=set)
    left: list[Left] = field(default_factory=list)
    mentions: int = 0
    has_left_a_value: bool = False
    changed_claims: set[int] = field(default_factory=set)

    def watch_for(self, text: str, what: str, why: str, is_whole_value: bool) -> None:
        """Report a text if it is still found after striking. Its spellings count as one."""
        leftover = Leftover(what, why, leftover_pattern(text), is_whole_value)
        self.leftovers.setdefault(spelling_key(text), leftover)

    def record_leftovers(self, number: int | None, texts: Iterable[object]) -> None:
        """Record what remains in the texts of a claim, or of an event that has no claim."""
        remaining = "\n".join(text.replace(ERASED, " ") for text in texts if isinstance(text, str))
        for leftover in self.leftovers.values():
            if leftover.pattern.occurs_in(remaining):
                if number is None:
                    leftover.is_in_log = True
                else:
                    leftover.claims.add(number)

    def worth_reading(self, texts: Sequence[str], in_fields: bool = False) -> list[bool]:
        """Mark the JSON texts that may have a target or a leftover."""
        watched = [leftover.pattern for leftover in self.leftovers.values()]
        return list(may_match(texts, [*self.patterns_for(None, in_fields), *watched]))

    def patterns_for(self, number: int | None, in_fields: bool = False) -> list[Pattern]:
        return [
            target.pattern
            for target in self.targets
            if number not in target.holders and (target.in_fields or not in_fields)
        ]

    def named(self, numbers: Collection[int]) -> str:
        """Return a count of claims with their first few ids."""
        first = sorted(numbers)[: _MAX_NAMED + 1]
        found = rows_among(self.connection, sa.select(claims.c.id), claims.c.number, first)
        shown = sorted(row.id for row in found)[:_MAX_NAMED]
        more = ", …" if len(numbers) > _MAX_NAMED else ""
        listed = abbreviate_list(shown, _MAX_NAMED)
        return f"{format_count(len(numbers), 'other claim')} ({listed}{more})"


def _claims_with_word(connection: sa.Connection, word: str) -> int:
    hashes = hashed(connection, word_keys(string_array([word]))[1]).tolist()
    return connection.execute(
        sa.select(sa.func.count()).where(terms.c.term.in_(hashes))
    ).scalar_one()


def _add_name_words(striker: Striker, value: PersonalValue) -> None:
    """Strike each word of a name that is rare enough to mean the claimant, and watch for all."""
    words, holders = words_of(value.text), frozenset(value.holders)

    def is_rare(word: str) -> bool:
        return _claims_with_word(striker.connection, word) - len(holders) <= _MAX_CLAIMS_OF_A_NAME

    for word in words:
        if len(word) == 1 and word.isascii():
            continue  # An initial says nothing on its own.
        if is_too_short(word):
            why = _TOO_SHORT
        elif is_rare(word):
            pattern = name_word_pattern(word, with_possessive=is_rare(f"{word}s"))
            striker.targets.append(RedactionTarget(pattern, holders))
            why = "There it may be an ordinary word or another person's name."
        else:
            why = "Many claims have that word, so it does not identify the claimant."
        striker.watch_for(word, f'The word "{word}"', why, is_whole_value=len(words) == 1)


def _add_value(striker: Striker, value: PersonalValue) -> None:
    words, is_name = words_of(value.text), value.kind == "name"
    is_plain_word = len(words) == 1 and words[0].isalpha()
    if not words:
        return
    if value.kind == "other":
        # It may be a reference of the claim. It goes from notes, unless other claims have it too.
        if not (value.holders or is_plain_word or is_too_short(value.text)):
            striker.targets.append(RedactionTarget(value_pattern(value.text), in_fields=False))
        return
    if is_name:
        _add_name_words(striker, value)
    if is_too_short(value.text):
        what = f'The {value.column} "{value.text}"'
        striker.watch_for(value.text, what, _TOO_SHORT, is_whole_value=True)
    elif not (is_name and is_plain_word):
        patterns = [value_pattern(value.text, is_name), reordered_pattern(value.text, is_name)]
        if value.kind == "address":
            patterns.append(street_pattern(value.text))
        striker.targets += [RedactionTarget(p, frozenset(value.holders)) for p in patterns if p]


def _list_shared_values(striker: Striker, values: Sequence[PersonalValue]) -> None:
    """List each value that other claims have as their own, in only one of its spellings."""
    shared: dict[tuple[str, str], PersonalValue] = {}
    for value in values:
        if value.holders:
            shared.setdefault((value.column, spelling_key(value.text)), value)
    for value in shared.values():
        why = "If they are the claimant's too, erase them as well."
        if value.kind == "other":
            why = "It does not identify the claimant."
        what = f'The {value.column} "{value.text}" in {striker.named(value.holders)}'
        striker.left.append(Left(what, why))


def add_targets(striker: Striker, values: Sequence[PersonalValue]) -> None:
    """Decide what to strike. The erased claims' search terms must be gone already."""
    _list_shared_values(striker, values)
    striker.party_columns = {v.column for v in values if v.kind in ("name", "address")}
    ids = [PersonalValue("id", claim_id, "contact") for claim_id in sorted(striker.ids)]
    for value in (*values, *ids):
        _add_value(striker, value)
        for claim, version, column in value.corrected_cells:
            striker.corrected.setdefault((claim, version), []).append((column, value.text))


def _is_other_name(cell: str, struck: str) -> bool:
    """Whether a short cell only shares a word with the claimant, as a relative's name does."""
    remaining = words_of(struck.replace(ERASED, " "))
    words = words_of(cell)
    is_name = len(words) <= _MAX_WORDS_OF_A_NAME and all(word[0].isupper() for word in words)
    return is_name and any(len(word) > 2 and word.isalpha() for word in remaining)


def _struck_cell(cell: object, patterns: Sequence[Pattern]) -> object:
    # A short number in a cell of its own, such as an amount, is no mention of an id.
    if not isinstance(cell, str) or not re.search(r"[^\W\d_]|(\d\D*){9}", cell):
        return cell
    struck = strike(cell, patterns)
    if struck != cell and _is_other_name(cell, struck):
        return strike(cell, [pattern for pattern in patterns if not pattern.is_partial])
    return struck


def _without_corrected_values(
    striker: Striker, row: sa.Row, fields: dict[str, Any]
) -> dict[str, Any]:
    """Strike the claimant's values from a version that a correction has since replaced."""
    struck = dict(fields)
    for name, value in striker.corrected.get((row.claim, row.version), ()):
        parts = cells.split_cell(cell_text(struck[name]))
        for position in positions_with_value(
            string_array(parts), value, link_of(striker.model, name)
        ):
            parts[position] = ERASED
        struck[name] = cells.SEPARATOR.join(parts)
    return struck


def _strike_from_fields(striker: Striker) -> None:
    connection, model = striker.connection, striker.model
    if (layout := StoreLayout.of_store(connection)) is None:
        return
    columns = identifying_names(model, read_setting(connection, "columns") or [])
    key_columns = {name for name in columns if name in layout.ids or link_of(model, name)}
    in_keys: dict[str, set[int]] = defaultdict(set)
    for rows in all_versions(connection):
        marks = striker.worth_reading([row.fields for row in rows], in_fields=True)
        for row, is_marked in zip(rows, marks, strict=True):
            if not is_marked and (row.claim, row.version) not in striker.corrected:
                continue
            before = json.loads(row.fields)
            after = _without_corrected_values(striker, row, before)
            patterns = striker.patterns_for(row.claim, in_fields=True)
            for name in after.keys() & columns:
                cell = _struck_cell(after[name], patterns)
                is_own_value = name in striker.party_columns and cell == ERASED
                if name not in key_columns and not is_own_value:
                    after[name] = cell
                elif cell != after[name]:
                    in_keys[name].add(row.claim)
            striker.record_leftovers(row.claim, map(after.get, columns))
            if struck := {name: cell for name, cell in after.items() if cell != before[name]}:
                if not striker.is_dry_run:
                    _replace_cells(connection, row, before, struck)
                striker.mentions += 1
                striker.changed_claims.add(row.claim)
    for name, numbers in sorted(in_keys.items()):
        what = f"A mention in the {name} of {striker.named(numbers)}"
        striker.left.append(Left(what, "It identifies or links them. Correct it at the source."))
        striker.has_left_a_value = True


def _replace_cells(
    connection: sa.Connection, row: Any, fields: dict[str, Any], struck: dict[str, Any]
) -> None:
    same = (versions.c.claim == row.claim) & (versions.c.version == row.version)
    connection.execute(versions.update().where(same).values(fields=as_json(fields | struck)))
    originals = cell_digests(connection, {name: fields[name] for name in struck})
    remembered = [(row.claim, row.version, digest) for digest in originals]
    insert_rows(connection, struck_cells, struck_cells.c.keys(), remembered)


def _strike_from_events(striker: Striker) -> None:
    query = sa.select(*events.c["number", "claim", "action", "details"])
    worded = (events.c.details.contains(f'"{name}":') for name in (*_WORDED_DETAILS, "fraud"))
    rows = striker.connection.execute(query.where(sa.or_(*worded))).all()
    marks = striker.worth_reading([row.details for row in rows])
    changes = {}
    for row, is_marked in zip(rows, marks, strict=True):
        if not is_marked and '"fraud":' not in row.details:
            continue
        before, patterns = json.loads(row.details), striker.patterns_for(row.claim)
        after = dict(before)
        # In a handover, "to" is a member of the team. Elsewhere it is a backup's file.
        for name in before.keys() & set(_WORDED_DETAILS):
            if (name, row.action) != ("to", "handed-over") and isinstance(before[name], str):
                after[name] = strike(before[name], patterns)
                striker.record_leftovers(row.claim, [after[name]])
        if before.get("fraud") in striker.ids:
            after["fraud"] = ERASED
        if after != before:
            changes[row.number] = {"details": as_json(after)}
            if row.claim is not None and before.get("note") != after.get("note"):
                striker.changed_claims.add(row.claim)
    if not striker.is_dry_run:
        update_each(striker.connection, events.c.number, changes)
    striker.mentions += len(changes)


def _struck_answer(striker: Striker, number: int, answer: dict[str, Any]) -> dict[str, Any]:
    """Scores name linked claims, and reasons and notices may quote a claim's text."""
    patterns, struck = striker.patterns_for(number, in_fields=True), dict(answer)
    if linked := answer.get("linked_claims"):
        names = (ERASED if name in striker.ids else name for name in linked.split(SEPARATOR))
        struck["linked_claims"] = SEPARATOR.join(names)
    if number in striker.changed_claims:
        struck["reasons"] = [strike(reason, patterns) for reason in answer["reasons"]]
        struck["notices"] = [
            notice | {"message": strike(notice["message"], patterns)}
            for notice in answer["notices"]
        ]
    return struck


def _strike_from_scores(striker: Striker) -> None:
    connection = striker.connection
    query = sa.select(*scores.c["claim", "score_number", "answer"])
    last = connection.scalar(sa.select(sa.func.max(scores.c.claim))) or 0
    for first in range(1, last + 1, _SCORES_AT_ONCE):
        in_range = scores.c.claim.between(first, first + _SCORES_AT_ONCE - 1)
        for row in connection.execute(query.where(in_range)).all():
            names_others = (
                '"linked_claims":"' in row.answer and '"linked_claims":""' not in row.answer
            )
            if not names_others and row.claim not in striker.changed_claims:
                continue
            answer = json.loads(row.answer)
            if (struck := _struck_answer(striker, row.claim, answer)) != answer:
                same = (scores.c.claim == row.claim) & (scores.c.score_number == row.score_number)
                if not striker.is_dry_run:
                    connection.execute(scores.update().where(same).values(answer=as_json(struck)))
                striker.mentions += 1


def _list_leftovers(striker: Striker) -> None:
    for leftover in striker.leftovers.values():
        places = [striker.named(leftover.claims)] if leftover.claims else []
        if leftover.is_in_log:
            places.append("the log")
        if places:
            striker.left.append(Left(f"{leftover.what} in {' and '.join(places)}", leftover.why))
            striker.has_left_a_value |= leftover.is_whole_value


def strike_everywhere(striker: Striker) -> None:
    """Strike the targets from fields, the log and scores, and list what remains."""
    _strike_from_fields(striker)
    _strike_from_events(striker)
    _strike_from_scores(striker)
    _list_leftovers(striker)
    if not striker.is_dry_run:
        reindex(striker.connection, striker.model, sorted(striker.changed_claims))
