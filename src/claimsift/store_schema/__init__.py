"""The tables of the desk's store, which the desk writes and `reading` can read as a source.

The desk is claimsift's service for an investigation team, and its store is a ledger. A fact is a
record of what happened, such as a claim's version, a score or an event. The tables of facts only
grow, and the other tables are derived from them. Each claim has a number, which is the store's own,
and an id, which is the insurer's.

Importing this package declares every table in `metadata`. The tables of parties, investigations,
attachments, outgoing events and referrals are imported from their own modules, and all others from
here.

A change to a table needs a migration in `desk/migrations`, and a new saved store among the tests.
"""

from claimsift.store_schema import (
    attachment_tables,
    investigation_tables,
    outbox_tables,
    party_tables,
    referral_tables,
)
from claimsift.store_schema.access_tables import failed_sign_ins, people, sessions, tokens
from claimsift.store_schema.base import metadata
from claimsift.store_schema.derived_tables import (
    IS_DISPUTED,
    IS_DRAWN,
    cases,
    claims,
    claims_with_cases,
    is_certain,
    is_flagged,
    latest_score,
    latest_version,
    link_rows,
    link_values,
    pending_loads,
    terms,
)
from claimsift.store_schema.fact_tables import (
    chances,
    erased_ids,
    events,
    files,
    model_histories,
    opening_states,
    scores,
    settings,
    struck_cells,
    versions,
)

__all__ = [
    "IS_DISPUTED",
    "IS_DRAWN",
    "attachment_tables",
    "cases",
    "chances",
    "claims",
    "claims_with_cases",
    "erased_ids",
    "events",
    "failed_sign_ins",
    "files",
    "investigation_tables",
    "is_certain",
    "is_flagged",
    "latest_score",
    "latest_version",
    "link_rows",
    "link_values",
    "metadata",
    "model_histories",
    "opening_states",
    "outbox_tables",
    "party_tables",
    "pending_loads",
    "people",
    "referral_tables",
    "scores",
    "sessions",
    "settings",
    "struck_cells",
    "terms",
    "tokens",
    "versions",
]
