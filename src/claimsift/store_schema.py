"""The tables of the desk's store, which the desk writes and `reading` can read as a source.

The store is a ledger. Its tables of facts only grow, and the other tables are derived from them.
Each claim has a number, which is the store's own, and an id, which is the insurer's.

A change here needs a migration in `desk/migrations`, and a new saved store among the tests.

The desk is claimsift's service for an investigation team. A fact is a record of what happened, such
as a claim's version, a score or an event. A case is the check of one claim, and the audit is a
random draw of claims to check. A link is a column, such as a phone, whose shared values tie claims
together. A model's history is what it remembers of past claims for its links. An erasure removes a
person's data. "Version 1" of the store is its first schema.
"""

from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa


class UtcTime(sa.TypeDecorator[datetime]):
    """A moment that is stored in UTC without a zone, and read with one."""

    impl = sa.DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Any) -> datetime | None:
        """Return the moment in UTC, without its zone."""
        return None if value is None else value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Any) -> datetime | None:
        """Return the stored moment with the zone UTC."""
        return None if value is None else value.replace(tzinfo=UTC)


# Only SQLite's INTEGER is the row's own key, and it has 64 bits there.
_NUMBER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
# In the order of its bytes, so that an index finds the keys that start alike.
_KEY = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")

metadata = sa.MetaData(
    naming_convention={"ix": "%(table_name)s_by_%(column_0_N_name)s"},
)


def _required(name: str, *details: Any) -> sa.Column[Any]:
    """Declare a column that cannot be NULL."""
    return sa.Column(name, *details, nullable=False)


def _key(name: str, *details: Any) -> sa.Column[Any]:
    """Declare a column of the primary key, which the database does not number by itself."""
    return sa.Column(name, *details, primary_key=True, autoincrement=False)


# The store's settings, each with its value as JSON.
settings = sa.Table("settings", metadata, _key("name", sa.Text), _required("value", sa.Text))

# The facts. Triggers refuse any change to these tables, except by an erasure.

# Every model file and set of rules that the desk has used. No model file here holds claims.
files = sa.Table(
    "files",
    metadata,
    _key("sha256", sa.Text),
    _required("name", sa.Text),
    _required("content", sa.LargeBinary),
)

# Each version of a claim, with its fields as a JSON object.
versions = sa.Table(
    "versions",
    metadata,
    _key("claim", _NUMBER),
    _key("version", sa.Integer),
    _required("id", sa.Text),
    _required("fields", sa.Text),
)

# Each score that a version was given. A version is scored again if a linked claim arrives late.
# `model` and `rules` are checksums in `files`. Claims rank by `tier`, and then by falling
# `priority`. The first tier is for what a rule refers, and the last for what a rule clears.
scores = sa.Table(
    "scores",
    metadata,
    _key("claim", _NUMBER),
    _key("score_number", sa.Integer),
    _required("version", sa.Integer),
    _required("at", UtcTime),
    _required("model", sa.Text),
    sa.Column("rules", sa.Text),
    sa.Column("claim_date", sa.Date),
    _required("tier", sa.Integer),
    _required("priority", sa.Double),
    _required("score", sa.Double),
    sa.Column("probability", sa.Double),
    sa.Column("amount", sa.Double),
    _required("over_cutoff", sa.Boolean),
    _required("answer", sa.Text),
)

# The log. `at` is when the desk heard of an event, and `day` is that date in the desk's time zone.
# `true_on` is when it became true, if that was stated. Events of one transaction share a `batch`.
events = sa.Table(
    "events",
    metadata,
    sa.Column("number", _NUMBER, primary_key=True),
    _required("at", UtcTime),
    _required("actor", sa.Text),
    _required("action", sa.Text),
    sa.Column("claim", _NUMBER),
    sa.Column("version", sa.Integer),
    sa.Column("details", sa.Text),
    sa.Column("score_number", sa.Integer),
    sa.Column("batch", sa.BigInteger),
    sa.Column("day", sa.Date),
    sa.Column("true_on", sa.Date),
    sa.Index(None, "claim", "number"),
    sa.Index(None, "actor", "number"),
    sa.Index(None, "at"),
)

# Each claim's chance in the audit's draw, as it was set just after the event `after_event`.
chances = sa.Table(
    "chances",
    metadata,
    _key("claim", _NUMBER),
    _key("after_event", sa.BigInteger),
    sa.Column("chance", sa.Double),
    sqlite_with_rowid=False,
)

# The state of each claim of a version 1 store, as JSON. Only later events are applied to it.
opening_states = sa.Table(
    "opening_states",
    metadata,
    _key("claim", _NUMBER),
    _required("after_event", sa.BigInteger),
    _required("state", sa.Text),
)

# Keyed hashes of erased ids. Version 1 hashed an id without its letter case and leading zeros.
erased_ids = sa.Table(
    "erased_ids", metadata, _key("digest", sa.BigInteger), _key("is_exact", sa.Boolean)
)

# Keyed hashes of the cells that an erasure changed, so that the next export does not restore them.
struck_cells = sa.Table(
    "struck_cells",
    metadata,
    _key("claim", _NUMBER),
    _key("version", sa.Integer),
    _key("digest", sa.BigInteger),
)

# The history file of each model with links. An erasure writes it anew without the claimant.
model_histories = sa.Table(
    "model_histories", metadata, _key("sha256", sa.Text), _required("content", sa.LargeBinary)
)

# The derived tables. `claimsift desk verify` recomputes them from the facts.

# Each claim's `ClaimState`. An erased claim keeps only its number. `key` is the id in lower case.
# `first_day` and `day` are when it was first and last up for referral, and `place` is minus its
# priority. It is checked if it is referred (`refer`), `drawn` for the audit with the probability
# `chance`, or `linked_to` the fraud with that number. `checker` is who chose any other check.
# `reported` is the last outcome that a file gave, and the claim is `disputed` while a file
# disagrees with its outcome. `heard_batch` is the transaction that brought the outcome, or else the
# claim.
claims = sa.Table(
    "claims",
    metadata,
    _key("number", _NUMBER),
    sa.Column("id", sa.Text),
    sa.Column("key", _KEY),
    _required("version", sa.Integer),
    _required("score_number", sa.Integer),
    sa.Column("claim_date", sa.Date),
    sa.Column("first_day", sa.Date),
    sa.Column("day", sa.Date),
    sa.Column("tier", sa.Integer),
    sa.Column("place", sa.Double),
    sa.Column("score", sa.Double),
    sa.Column("amount", sa.Double),
    _required("over_cutoff", sa.Boolean),
    sa.Column("refer", sa.Boolean),
    _required("drawn", sa.Boolean),
    sa.Column("chance", sa.Double),
    sa.Column("linked_to", _NUMBER),
    sa.Column("audit", sa.Boolean),
    sa.Column("check_probability", sa.Double),
    sa.Column("outcome", sa.Text),
    sa.Column("outcome_source", sa.Text),
    sa.Column("outcome_date", sa.Date),
    _required("date_is_stated", sa.Boolean),
    sa.Column("known_on", sa.Date),
    sa.Column("investigated", sa.Boolean),
    sa.Column("checker", sa.Text),
    sa.Column("saved", sa.Double),
    sa.Column("reported", sa.Text),
    _required("disputed", sa.Boolean),
    _required("heard_batch", sa.BigInteger),
    sa.Index(None, "key", "id", unique=True),
    sa.Index(None, "day", "tier", "place", "number"),
    sa.Index(None, "first_day", "chance", "refer"),
)


def _partial_index(name: str, column: str, condition: str) -> None:
    """Declare an index on a column of `claims`, for the rows that meet an SQL condition."""
    where = sa.text(condition)
    sa.Index(name, claims.c[column], sqlite_where=where, postgresql_where=where)


# SQLite uses such an index only for a query that spells its condition in the same way.
IS_DRAWN = sa.text("claims.drawn")
IS_DISPUTED = sa.text("claims.disputed")
_partial_index("claims_drawn", "first_day", "drawn")
_partial_index("claims_disputed", "number", "disputed")
_partial_index("claims_linked", "linked_to", "linked_to IS NOT NULL")

# The claim is checked whatever the audit draws.
is_certain = claims.c.refer | claims.c.linked_to.is_not(None)
# The conditions that join a claim to its latest version and to its latest score.
latest_version = (versions.c.claim == claims.c.number) & (versions.c.version == claims.c.version)
latest_score = (scores.c.claim == claims.c.number) & (
    scores.c.score_number == claims.c.score_number
)

# Each claim's `CaseState`, with the case's reason and its place in the queue.
# `week` is the Monday of the week whose capacity it uses. It is `touched` once a person has acted
# on it. If a link has opened a closed case again, `earlier` holds the closed one as JSON.
cases = sa.Table(
    "cases",
    metadata,
    _key("claim", _NUMBER),
    _required("status", sa.Text),
    _required("opened_for", sa.Text),
    _required("reason", sa.Text),
    _required("tier", sa.Integer),
    _required("place", sa.Double),
    sa.Column("week", sa.Date),
    sa.Column("owner", sa.Text),
    sa.Column("follow_up", sa.Date),
    _required("opened_at", UtcTime),
    sa.Column("closed_at", UtcTime),
    _required("touched", sa.Boolean),
    _required("version", sa.Integer),
    _required("changed_by", sa.Text),
    sa.Column("earlier", sa.Text),
    sa.Index(None, "status", "tier", "place", "claim"),
    sa.Index(None, "status", "owner", "tier", "place", "claim"),
    sa.Index(None, "status", "follow_up", "claim"),
    sa.Index(None, "status", "closed_at", "claim"),
    sa.Index(None, "week"),
)
claims_with_cases = claims.outerjoin(cases, cases.c.claim == claims.c.number)

# Hashes of the words and values that a search finds a claim by.
terms = sa.Table(
    "terms",
    metadata,
    _key("term", sa.BigInteger),
    _key("claim", _NUMBER),
    sqlite_with_rowid=False,
)

# The history for the current model's links: see `desk.linking.index`. Here `claim` is a hash, and
# the columns from `time` on are those of a `History`.
link_rows = sa.Table(
    "link_rows",
    metadata,
    _key("number", _NUMBER),
    _required("claim", sa.BigInteger),
    _required("id", sa.Text),
    _required("time", sa.Double),
    _required("amount", sa.BigInteger),
    _required("known_from", sa.Double),
    _required("fraud", sa.Boolean),
    sa.Index(None, "claim"),
)

# Each value of each row of `link_rows`. `value` is the value's key, `link` is the position of its
# link in the model, and `party` is a hash that tells whose claim the row is.
link_values = sa.Table(
    "link_values",
    metadata,
    _key("value", sa.BigInteger),
    _key("number", _NUMBER),
    _required("link", sa.Integer),
    _required("party", sa.BigInteger),
    sa.Index(None, "number", "link"),
    sqlite_with_rowid=False,
)

# The claim numbers of each large load that is still being written: see `desk.loading.staging`.
pending_loads = sa.Table(
    "pending_loads",
    metadata,
    _key("name", sa.Text),
    _required("first_number", sa.BigInteger),
    _required("last_number", sa.BigInteger),
    _required("last_write", UtcTime),
)

# Who may use the desk.

tokens = sa.Table(
    "tokens",
    metadata,
    _key("name", sa.String(200)),
    sa.Column("token_hash", sa.String(64), nullable=False, unique=True),
    _required("scopes", sa.Text),
    _required("created_at", UtcTime),
    sa.Column("revoked_at", UtcTime),
)

people = sa.Table(
    "people",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("name", sa.String(200), nullable=False, unique=True),
    _required("role", sa.String(20)),
    sa.Column("password_hash", sa.Text),
    sa.Column("oidc_subject", sa.String(500), unique=True),
    _required("disabled", sa.Boolean),
    _required("created_at", UtcTime),
)

sessions = sa.Table(
    "sessions",
    metadata,
    _key("token_hash", sa.String(64)),
    _required("person_id", sa.Integer, sa.ForeignKey("people.id")),
    _required("created_at", UtcTime),
    _required("expires_at", UtcTime),
    sa.Index(None, "person_id"),
    sa.Index(None, "expires_at"),
)

failed_sign_ins = sa.Table(
    "failed_sign_ins",
    metadata,
    sa.Column("id", _NUMBER, primary_key=True),
    _required("key", sa.String(64)),
    _required("at", UtcTime),
    sa.Index(None, "key", "at"),
    sa.Index(None, "at"),
)
