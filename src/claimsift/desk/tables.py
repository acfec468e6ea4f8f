"""The store's tables. A change here needs a migration, and a new saved store among the tests."""

from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa


class UtcTime(sa.TypeDecorator[datetime]):
    """A moment that is stored in UTC without a zone, and read with one."""

    impl = sa.DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Any) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Any) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


# Only SQLite's INTEGER is the row's own key, and it has 64 bits there.
_NUMBER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
# In the order of its bytes, so that an index finds the keys that start alike.
_KEY = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")

metadata = sa.MetaData(
    naming_convention={"ix": "%(table_name)s_by_%(column_0_N_name)s"},
)


def _required(name: str, *details: Any) -> sa.Column[Any]:
    return sa.Column(name, *details, nullable=False)


def _key(name: str, *details: Any) -> sa.Column[Any]:
    return sa.Column(name, *details, primary_key=True, autoincrement=False)


settings = sa.Table("settings", metadata, _key("name", sa.Text), _required("value", sa.Text))

# Every model file and set of rules that the desk has used.
files = sa.Table(
    "files",
    metadata,
    _key("sha256", sa.Text),
    _required("name", sa.Text),
    _required("content", sa.LargeBinary),
)

# Each claim as it stands now. An erased one keeps only its number and a digest of its id.
# `day` is when it was last up for referral, and is null for history. Claims rank by `tier` and
# then by `place`, lowest first. `refer`, `audit` and `check_probability` are as in a worklist.
claims = sa.Table(
    "claims",
    metadata,
    _key("number", _NUMBER),
    sa.Column("key", _KEY, unique=True),
    sa.Column("id", sa.Text),
    _required("version", sa.Integer),
    _required("digest", sa.BigInteger),
    sa.Column("claim_date", sa.Date),
    sa.Column("day", sa.Date),
    sa.Column("tier", sa.Integer),
    sa.Column("place", sa.Double),
    sa.Column("score", sa.Double),
    sa.Column("probability", sa.Double),
    sa.Column("amount", sa.Double),
    sa.Column("refer", sa.Boolean),
    sa.Column("audit", sa.Boolean),
    sa.Column("check_probability", sa.Double),
    sa.Column("outcome", sa.Text),
    sa.Column("outcome_date", sa.Date),
    sa.Column("investigated", sa.Boolean),
    sa.Column("saved", sa.Double),
    sa.Index(None, "day", "tier", "place", "number"),
)

# Each version of a claim as JSON, with the answer that it got. It only grows.
versions = sa.Table(
    "versions",
    metadata,
    _key("claim", _NUMBER),
    _key("version", sa.Integer),
    _required("at", UtcTime),
    _required("model", sa.Text),
    sa.Column("rules", sa.Text),
    _required("fields", sa.Text),
    _required("answer", sa.Text),
)
latest_version = (versions.c.claim == claims.c.number) & (versions.c.version == claims.c.version)

# A claim has one case at most. `week` is the Monday of the week whose capacity it takes.
cases = sa.Table(
    "cases",
    metadata,
    _key("claim", _NUMBER),
    _required("status", sa.Text),
    _required("reason", sa.Text),
    _required("tier", sa.Integer),
    _required("place", sa.Double),
    sa.Column("week", sa.Date),
    sa.Column("linked_to", _NUMBER),
    sa.Column("owner", sa.Text),
    sa.Column("follow_up", sa.Date),
    _required("opened_at", UtcTime),
    sa.Column("closed_at", UtcTime),
    _required("touched", sa.Boolean),
    _required("version", sa.Integer),
    _required("changed_by", sa.Text),
    sa.Index(None, "status", "tier", "place", "claim"),
    sa.Index(None, "status", "owner", "tier", "place", "claim"),
    sa.Index(None, "status", "follow_up", "claim"),
    sa.Index(None, "status", "closed_at", "claim"),
    sa.Index(None, "week"),
)

# The log. It only grows. An event's `version` is the one that arrived, or that opened a case.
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
    sa.Index(None, "claim", "number"),
    sa.Index(None, "actor", "number"),
)

# How many claims the audit could draw from on each day.
audit_days = sa.Table("audit_days", metadata, _key("day", sa.Date), _required("claims", sa.Integer))

# Hashes of the words and values that a search finds a claim by.
terms = sa.Table(
    "terms",
    metadata,
    _key("term", sa.BigInteger),
    _key("claim", _NUMBER),
    sqlite_with_rowid=False,
)

# The history for the current model's links: see `link_index`.
link_rows = sa.Table(
    "link_rows",
    metadata,
    _key("number", _NUMBER),
    _required("claim", sa.BigInteger),
    _required("id", sa.Text),
    _required("facts", sa.LargeBinary),
    _required("mentions", sa.LargeBinary),
    sa.Index(None, "claim"),
)
link_blocks = sa.Table(
    "link_blocks",
    metadata,
    _key("value", sa.BigInteger),
    _key("block", sa.Integer),
    _required("records", sa.LargeBinary),
    sqlite_with_rowid=False,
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
