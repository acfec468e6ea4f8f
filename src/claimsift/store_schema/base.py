"""The metadata, column types and column declarations that the store's tables share."""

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
NUMBER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
# In the order of its bytes, so that an index finds the keys that start alike.
ORDERED_TEXT = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")

metadata = sa.MetaData(
    naming_convention={"ix": "%(table_name)s_by_%(column_0_N_name)s"},
)


def required(name: str, *details: Any) -> sa.Column[Any]:
    """Declare a column that cannot be NULL."""
    return sa.Column(name, *details, nullable=False)


def key(name: str, *details: Any) -> sa.Column[Any]:
    """Declare a column of the primary key, which the database does not number by itself."""
    return sa.Column(name, *details, primary_key=True, autoincrement=False)
