"""Errors for a PostgreSQL database whose encoding cannot hold all of Unicode."""

import re

import sqlalchemy as sa

from claimsift.errors import InputError

# PostgreSQL's error code for a character that the database's encoding lacks.
UNTRANSLATABLE_CHARACTER = "22P05"
_CREATE_DATABASE = "CREATE DATABASE desk ENCODING 'UTF8' LOCALE 'C' TEMPLATE template0;"


class UnstorableText(InputError):
    """Text with a character that the store's database cannot hold."""


def require_utf8(connection: sa.Connection, store_name: str) -> None:
    """Refuse to create a store in a PostgreSQL database that is not encoded in UTF-8."""
    if connection.dialect.name != "postgresql":
        return
    encoding = connection.exec_driver_sql("SHOW server_encoding").scalar_one()
    if encoding != "UTF8":
        raise InputError(
            f"The database {store_name} has the encoding {encoding}. A new store needs UTF8, so "
            "that it can hold any name or note.",
            f"make another database with: {_CREATE_DATABASE}",
        )


def unstorable_text(database_message: str) -> UnstorableText:
    """Return an error for PostgreSQL's refusal of a character, without the text around it."""
    # In each of its languages, the server gives the character's bytes like "0xc5 0x81".
    first_line = database_message.partition("\n")[0]
    encoded = bytes.fromhex("".join(re.findall(r"0x([0-9a-f]{2})", first_line)))
    character = encoded.decode(errors="ignore")[:1]
    named = f'the character "{character}" (U+{ord(character):04X})' if character else "this text"
    return UnstorableText(
        f"The encoding of the desk's database cannot hold {named}, so nothing was stored.",
        "replace the character, or have the store copied to a UTF8 database with "
        "claimsift desk backup.",
    )
