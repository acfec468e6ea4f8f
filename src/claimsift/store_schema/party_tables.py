"""The tables of parties, which are the people and businesses that claims name.

A mention is one appearance of a party in a claim, and its record is the party's normalised details
as one text. A party has no row of its own: it is the mentions that have the same `party`, which is
a hash. All these tables are derived, and are filled anew for each new model.
"""

import sqlalchemy as sa

from claimsift.store_schema.base import NUMBER, key, metadata, required

# The mentions in each claim's latest version, and under negative numbers those in the current
# model's training claims. `position` counts a claim's mentions of one role from 0, in the order of
# their records. `digest` is a hash of the kind and the record. `matched` is the party that the
# matcher gave, and `party` is the one that results from people's decisions.
party_mentions = sa.Table(
    "party_mentions",
    metadata,
    key("claim", NUMBER),
    key("role", sa.Text),
    key("position", sa.Integer),
    required("kind", sa.Text),
    required("record", sa.Text),
    required("digest", sa.BigInteger),
    required("matched", sa.BigInteger),
    required("party", sa.BigInteger),
    sa.Index(None, "digest"),
    sa.Index(None, "matched"),
    sa.Index(None, "party", "claim"),
)

# Each distinct record that a new mention can match, numbered in the order of their arrival.
party_records = sa.Table(
    "party_records",
    metadata,
    key("number", NUMBER),
    required("kind", sa.Text),
    required("record", sa.Text),
    required("digest", sa.BigInteger),
    required("matched", sa.BigInteger),
    sa.Index(None, "digest"),
)

# The blocking keys of each record. Only records that share a key are compared.
party_keys = sa.Table(
    "party_keys",
    metadata,
    key("key", sa.BigInteger),
    key("number", NUMBER),
    sqlite_with_rowid=False,
)

# Each record that nearly matched the earlier record `other`, for a person to review.
party_doubts = sa.Table(
    "party_doubts",
    metadata,
    key("number", NUMBER),
    key("other", NUMBER),
    sa.Index(None, "other"),
)

# The mentions on the two sides, 0 and 1, of each merge or split that has not been undone. `event`
# is the decision's number in the log. `matched` is the mention's, or NULL if a correction has put
# someone else in its place.
party_decisions = sa.Table(
    "party_decisions",
    metadata,
    key("event", NUMBER),
    key("claim", NUMBER),
    key("role", sa.Text),
    key("position", sa.Integer),
    required("is_merge", sa.Boolean),
    required("side", sa.Integer),
    sa.Column("matched", sa.BigInteger),
    sa.Index(None, "claim"),
    sa.Index(None, "matched"),
)
