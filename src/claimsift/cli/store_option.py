"""Name and open the store, which is the desk's database, from the command line.

The desk is the web application in which a team works on claims.
"""

import getpass
from typing import TYPE_CHECKING, Annotated

from typer import Option

if TYPE_CHECKING:
    from claimsift.desk.storage.store import Store

# This is a string, because `Path` would turn the // of a URL into /.
StoreLocation = Annotated[
    str,
    Option(
        help="The desk's store: a SQLite file, or a PostgreSQL URL.",
        metavar="URL",
        envvar="CLAIMSIFT_STORE",
    ),
]
BookName = Annotated[
    str | None,
    Option(help="A book of business, such as motor. Without it, the default book.", metavar="NAME"),
]


def open_desk_store(location: str, create: bool = False, upgrade: bool = True) -> "Store":
    """Open a store. With `create` a missing one is made, and with `upgrade` an old one is migrated.

    The database libraries load only now, so that the help starts quickly.
    """
    from claimsift.desk.storage.store import open_store

    return open_store(location, create=create, upgrade=upgrade)


def command_line_actor() -> str:
    """Return the name under which the desk's log records what a command does."""
    try:
        return f"(command line: {getpass.getuser()})"
    except (KeyError, OSError):
        return "(command line)"
