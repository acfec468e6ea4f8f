"""Tell a desk's store from any other database, by the table that holds its version.

A desk's store is the database in which claimsift keeps an investigation team's claims.
"""

import sqlalchemy as sa

from claimsift.errors import InputError
from claimsift.reading.databases.addresses import DatabaseTable

# The version of the stores that this claimsift writes.
VERSION = "3"
VERSION_TABLE = "claimsift_version"


def store_version(connection: sa.Connection, source: DatabaseTable) -> str | None:
    """Return the store's version, or None if the database is no store. Refuse a newer store."""
    if not sa.inspect(connection).has_table(VERSION_TABLE):
        return None
    version = str(connection.scalar(sa.text(f"SELECT version_num FROM {VERSION_TABLE}")))
    if not version.isdecimal() or int(version) > int(VERSION):
        raise InputError(
            f"The store {source.database} has version {version[:40]}, which is newer than this "
            f"claimsift's version {VERSION}.",
            "upgrade claimsift. The store was not changed.",
        )
    return version
