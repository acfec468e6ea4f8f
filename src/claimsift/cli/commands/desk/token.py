"""The commands `claimsift desk token`, which manage the tokens that let programs call the API.

The desk is the web application in which a team works on claims, and its database is the store. A
token's scopes are the parts of the API that it may call.
"""

from typing import Annotated

import typer
from typer import Argument, Option

from claimsift.cli import options
from claimsift.cli.extras import PASSWORDS, require_serve_extra
from claimsift.cli.store_option import StoreLocation, command_line_actor, open_desk_store
from claimsift.cli.terminal import print_json, print_table, say

token = typer.Typer(
    no_args_is_help=True,
    help="""Add, revoke and list the tokens by which programs call the API.

    Example: claimsift desk token add claims-system --scope claims --store desk.db""",
)

Name = Annotated[str, Argument(metavar="NAME", help="What the log calls the program.")]


@token.callback()
def _needs_the_extra() -> None:
    """Refuse every subcommand if the optional library that hashes passwords is not installed."""
    require_serve_extra("desk token", PASSWORDS)


@token.command()
def add(
    name: Name,
    store: StoreLocation,
    scope: Annotated[
        list[str],
        Option(
            "--scope",
            help="What it may do: claims, outcomes, read, investigations, events, referrals, "
            "score or metrics. Repeatable.",
            metavar="SCOPE",
        ),
    ],
    as_json: options.AsJson = False,
) -> None:
    """Make a token, and print it. It cannot be shown again."""
    from claimsift.desk.access.tokens import add_token

    with open_desk_store(store) as opened:
        secret = add_token(opened, name, scope, command_line_actor())
    if as_json:
        print_json({"token": secret})
        return
    say("Give this token to the program now. It cannot be shown again.", stderr=True)
    say(secret)


@token.command()
def revoke(name: Name, store: StoreLocation) -> None:
    """Refuse a token from the next request on."""
    from claimsift.desk.access.tokens import revoke_token

    with open_desk_store(store) as opened:
        say(f"The token {revoke_token(opened, name, command_line_actor())} is revoked.")


@token.command("list")
def list_all(store: StoreLocation) -> None:
    """List every token with its scopes."""
    from claimsift.desk.access.tokens import list_tokens

    with open_desk_store(store) as opened:
        tokens = list_tokens(opened)
    rows = [
        (
            listed.name,
            " ".join(listed.scopes),
            f"{listed.created_at:%Y-%m-%d}",
            f"{listed.revoked_at:%Y-%m-%d}" if listed.revoked_at else "",
        )
        for listed in tokens
    ]
    print_table(("name", "scopes", "added", "revoked"), rows, left=4)
