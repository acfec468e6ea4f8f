"""Flags that say when outcomes became known, and which claims were checked."""

from typing import Annotated, TypedDict

from typer import Option


class OutcomeTiming(TypedDict):
    outcome_date: Annotated[
        str | None,
        Option(help="The day on which each outcome became known; blank while open.", metavar="COL"),
    ]
    outcome_delay: Annotated[
        str | None,
        Option(
            help="Outcomes are settled this long after the claim: 180d, 6m or 0d.", metavar="TIME"
        ),
    ]
    as_of: Annotated[
        str | None, Option(help="The day of the export. [default: the latest date]", metavar="DATE")
    ]
    investigated: Annotated[
        str | None, Option(help="Whether anyone checked the claim.", metavar="COL")
    ]
