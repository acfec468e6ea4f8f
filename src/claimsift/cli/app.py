"""The `claimsift` program: its commands, and how it ends."""

import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated

import typer

from claimsift.cli.flag_groups import expand_flag_groups
from claimsift.errors import InputError

# In the order of an analyst's work, and then an actuary's.
_COMMANDS = (
    *("demo", "inspect", "train", "score", "monitor", "serve"),
    *("select", "study", "simulate", "deter", "capital"),
)

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"claimsift {version('claimsift')}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Which claims to investigate, why, and how many frauds that will catch.

    Example: claimsift demo
    """


for _name in _COMMANDS:
    _command = getattr(import_module(f"claimsift.cli.commands.{_name}"), _name)
    app.command()(expand_flag_groups(_command))


def main(arguments: Sequence[str] | None = None) -> None:
    """Run one command. Bad input ends it with a message, a hint and exit status 2."""
    try:
        app(arguments, prog_name="claimsift")
    except InputError as error:
        from claimsift.cli.terminal import print_error

        print_error(error)
        sys.exit(2)
