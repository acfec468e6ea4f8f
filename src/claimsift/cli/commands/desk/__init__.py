"""The group of commands `claimsift desk`.

The desk is the web application in which a team works on claims.
"""

import typer

from claimsift.cli.commands.desk import (
    attach,
    cycle,
    demo,
    erase,
    events,
    load,
    retention,
    subject_access,
    token,
    upkeep,
    user,
)
from claimsift.cli.help_sections import SectionedCommand

desk = typer.Typer(
    name="desk",
    no_args_is_help=True,
    help="Load claims into a team's desk, give it a model and people, and back it up.\n\n"
    "Example: claimsift desk load new-claims.csv --store desk.db",
)

for _command in (
    demo.demo,
    load.load,
    attach.attach,
    cycle.cycle,
    upkeep.install,
    events.events,
    upkeep.time_zone,
    upkeep.verify,
    upkeep.backup,
    erase.erase,
    retention.retention,
    subject_access.subject_access,
):
    desk.command(cls=SectionedCommand)(_command)
desk.add_typer(user.user, name="user")
desk.add_typer(token.token, name="token")
