"""The flag that names a desk's store, and who the log says used the command line."""

import getpass
from typing import Annotated

from typer import Option

# Text, because a path would lose a slash of a URL.
Store = Annotated[
    str,
    Option(
        help="The desk's store: a SQLite file, or a PostgreSQL URL.",
        metavar="URL",
        envvar="CLAIMSIFT_STORE",
    ),
]


def command_line_actor() -> str:
    try:
        return f"(command line: {getpass.getuser()})"
    except (KeyError, OSError):
        return "(command line)"
