"""The commands `claimsift desk user`, which manage the people who may sign in to the desk.

The desk is the web application in which a team works on claims, and its database is the store. A
person's role decides what they may see and do. The actor is the name under which the desk's log
records a change.
"""

import sys
from getpass import getpass
from typing import Annotated

import typer
from typer import Argument, Option

from claimsift.cli.extras import PASSWORDS, require_serve_extra
from claimsift.cli.store_option import StoreLocation, command_line_actor, open_desk_store
from claimsift.cli.terminal import print_table, say
from claimsift.errors import InputError

user = typer.Typer(
    no_args_is_help=True,
    help="""Add, change and list the people who may sign in.

    Example: claimsift desk user add NAME --role investigator --store desk.db""",
)

Name = Annotated[str, Argument(metavar="NAME", help="What the person signs in as.")]
_ROLE_HELP = "investigator, manager, auditor or handler."
ByProvider = Annotated[
    bool, Option("--oidc", help="No password: the person signs in by OpenID Connect.")
]


@user.callback()
def _needs_the_extra() -> None:
    """Refuse every subcommand if the optional library that hashes passwords is not installed."""
    require_serve_extra("desk user", PASSWORDS)


def _read_new_password(by_provider: bool) -> str | None:
    """Return a password typed twice at a prompt, or else the first line of standard input.

    Return None for a person who signs in at an OpenID Connect provider.
    """
    if by_provider:
        return None
    if sys.stdin and sys.stdin.isatty():
        if (password := getpass("Password: ")) != getpass("The same again: "):
            raise InputError("The two passwords differ.", "try again.")
        return password
    line = sys.stdin.readline() if sys.stdin else ""
    if password := line.removeprefix("\ufeff").rstrip("\r\n"):
        return password
    hint = "type it at the prompt, send it on standard input, or pass --oidc."
    raise InputError("No password was given, and there is no default.", hint)


@user.command()
def add(
    name: Name,
    store: StoreLocation,
    role: Annotated[str, Option("--role", help=_ROLE_HELP, metavar="ROLE")] = "investigator",
    oidc: ByProvider = False,
) -> None:
    """Add a person. The password is asked for, or read from standard input."""
    from claimsift.desk.access.people import add_person, list_people

    password = _read_new_password(oidc)
    with open_desk_store(store, create=True) as opened:
        person = add_person(opened, name, role, password, command_line_actor())
        first = f", the first person in {opened}" if len(list_people(opened)) == 1 else ""
    say(f"Added {person.name} as {person.role}{first}.")


@user.command("role")
def change_role(
    name: Name,
    role: Annotated[str, Argument(metavar="ROLE", help=_ROLE_HELP)],
    store: StoreLocation,
) -> None:
    """Give a person another role, at once."""
    from claimsift.desk.access.people import set_role

    with open_desk_store(store) as opened:
        person = set_role(opened, name, role, command_line_actor())
    say(f"The role of {person.name} is now {person.role}.")


@user.command("password")
def change_password(name: Name, store: StoreLocation, oidc: ByProvider = False) -> None:
    """Give a person a new password, end their lockout, and sign them out everywhere."""
    from claimsift.desk.access.people import set_password

    with open_desk_store(store) as opened:
        person = set_password(opened, name, _read_new_password(oidc), command_line_actor())
    say(f"{person.name} now signs in {'by OpenID Connect' if oidc else 'with the new password'}.")


@user.command()
def disable(name: Name, store: StoreLocation) -> None:
    """Sign a person out, and keep them out. A manager can hand over their cases."""
    from claimsift.desk.access.people import set_disabled

    with open_desk_store(store) as opened:
        person = set_disabled(opened, name, disabled=True, actor=command_line_actor())
    say(f"{person.name} is disabled.")


@user.command()
def enable(name: Name, store: StoreLocation) -> None:
    """Let a disabled person sign in again."""
    from claimsift.desk.access.people import set_disabled

    with open_desk_store(store) as opened:
        person = set_disabled(opened, name, disabled=False, actor=command_line_actor())
    say(f"{person.name} may sign in.")


@user.command("list")
def list_all(store: StoreLocation) -> None:
    """List everyone, with their role and how they sign in."""
    from claimsift.desk.access.people import list_people

    with open_desk_store(store) as opened:
        people = list_people(opened)
    rows = []
    for person in people:
        sign_in = "password" if person.has_password else "OpenID Connect"
        rows.append((person.name, person.role, "disabled" if person.disabled else sign_in))
    print_table(("name", "role", "sign-in"), rows, left=3)
