"""Flags for links between claims, their history, and text."""

from typing import Annotated, TypedDict

from typer import Option

History = Annotated[
    list[str] | None,
    Option(
        help="For a model with links: claims since training, with any outcomes. Repeatable.",
        metavar="CLAIMS",
    ),
]


class LinksAndText(TypedDict):
    link: Annotated[
        list[str] | None,
        Option(help="Link claims that share this column's value. Repeatable.", metavar="COL|auto"),
    ]
    text: Annotated[
        list[str] | None,
        Option(
            help="Learn from text that is written when a claim comes in. Repeatable.", metavar="COL"
        ),
    ]
