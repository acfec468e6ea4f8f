"""Find what ties an investigation's claims together, and the other claims to offer to it.

A link is a kind of value that claims can share, such as a phone, and a key is the hash of one such
value. A party is a person or a business, and a mention is one appearance of it in a claim. Claims
are given by their numbers in the store.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from claimsift.desk.investigations.state import InvestigationState
from claimsift.desk.parties.references import (
    ClaimParty,
    mentions_of_parties,
    parties_of,
    parties_of_claims,
)
from claimsift.desk.shared_values import holders_of, personal_links, values_of
from claimsift.desk.storage.bulk import rows_among
from claimsift.desk.views import link_value_texts
from claimsift.links.groups import MAX_CLAIMS_PER_VALUE
from claimsift.links.linking import Linking
from claimsift.store_schema import claims, latest_version, versions


@dataclass(frozen=True)
class SharedValue:
    """A `value` of a `link`, as one claim spells it, and the ids of the claims that have it."""

    link: str
    value: str
    claims: list[str]


@dataclass(frozen=True)
class PartyAppearance:
    """A mention of a party: the claim's id, the role and position in it, and the name there."""

    claim: str
    role: str
    position: int
    name: str


@dataclass(frozen=True)
class InvestigationParty:
    """A party that the investigation holds, or that its claims merely name.

    `appearances` are its mentions in the investigation's claims, and any by which it is held.
    """

    kind: str
    is_held: bool
    appearances: list[PartyAppearance]

    @property
    def name(self) -> str:
        """The fullest spelling of its name."""
        return max((appearance.name for appearance in self.appearances), key=len)

    @property
    def claims(self) -> list[str]:
        """The ids of the claims in which it appears, each once."""
        return list(dict.fromkeys(appearance.claim for appearance in self.appearances))


def latest_versions(connection: sa.Connection, numbers: Iterable[int]) -> dict[int, Any]:
    """Return each claim's latest row of `versions`, with its `claim_date`, by its number."""
    query = sa.select(versions, claims.c.claim_date).join(claims, latest_version)
    return {row.claim: row for row in rows_among(connection, query, claims.c.number, list(numbers))}


def shared_values(
    connection: sa.Connection, linking: Linking | None, latest: Mapping[int, Any]
) -> list[SharedValue]:
    """Return the values that several of these claims have. `latest` is from `latest_versions`."""
    if linking is None:
        return []
    holders = defaultdict(list)
    for number, keys in values_of(connection, latest, range(len(linking.links))).items():
        for key in keys:
            holders[key].append(number)
    shared = {key: numbers for key, numbers in holders.items() if len(numbers) > 1}
    # The link index has only hashes, so each value's text comes from its first claim.
    texts: dict[int, tuple[str, str]] = {}
    for number in sorted({numbers[0] for numbers in shared.values()}, reverse=True):
        texts |= link_value_texts(linking, json.loads(latest[number].fields))
    found = [
        SharedValue(*texts[key], [latest[number].id for number in numbers])
        for key, numbers in shared.items()
        if key in texts
    ]
    return sorted(found, key=lambda shared: (-len(shared.claims), shared.link, shared.value))


def _appearance(mentioned: ClaimParty) -> PartyAppearance:
    name = mentioned.record.partition("\x1f")[0].title()
    return PartyAppearance(mentioned.claim_id, *mentioned.mention[1:], name)


def parties_in(connection: sa.Connection, state: InvestigationState) -> list[InvestigationParty]:
    """Return the parties that an investigation holds, and then the others in its claims."""
    held = parties_of(connection, state.parties).values()
    held_ids = {mentioned.party for mentioned in held}
    by_party = defaultdict(list)
    for mentioned in dict.fromkeys([*parties_of_claims(connection, state.claims), *held]):
        by_party[mentioned.party].append(mentioned)
    parties = [
        InvestigationParty(mentions[0].kind, party in held_ids, list(map(_appearance, mentions)))
        for party, mentions in by_party.items()
    ]
    return sorted(parties, key=lambda party: (not party.is_held, -len(party.claims), party.name))


def _ties(
    connection: sa.Connection, linking: Linking | None, state: InvestigationState
) -> Iterator[tuple[str, set[int]]]:
    """Yield each personal value and held party: its link or role, and its stored claims."""
    if linking is not None:
        for position in personal_links(linking):
            values = values_of(connection, state.claims, [position]).values()
            for holders in holders_of(connection, set().union(*values)).values():
                yield linking.links[position].name, set(holders.stored)
    for held in parties_of(connection, state.parties).values():
        mentions = mentions_of_parties(connection, [held.party])
        yield held.mention.role, {mentioned.mention.claim for mentioned in mentions}


def offered_claims(
    connection: sa.Connection, linking: Linking | None, state: InvestigationState
) -> dict[int, list[str]]:
    """Return the claims to offer to an investigation, each with the names of what it shares.

    Such a claim shares a personal value, such as a phone, with a claim of the investigation, or
    names one of its parties. A value or party with very many other claims is too common to offer
    them. The investigation's own claims do not count for that, so a ring can go on growing.
    """
    if state.status != "open":
        return {}
    shared = defaultdict(set)
    for name, numbers in _ties(connection, linking, state):
        if len(others := numbers - state.claims - state.set_aside) <= MAX_CLAIMS_PER_VALUE:
            for number in others:
                shared[number].add(name)
    return {number: sorted(shared[number]) for number in sorted(shared, reverse=True)}
