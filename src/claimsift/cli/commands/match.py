"""The command `claimsift match`, which finds the people and businesses in a file.

The parameters `sources` and `reading` each stand for a group of flags, and arrive as a dict by flag
name.
"""

from pathlib import Path
from typing import Annotated

from typer import Option

from claimsift.cli import options
from claimsift.cli.terminal import print_findings, print_json, say
from claimsift.progress import showing_progress

_KIND_NOUNS = {"person": ("person", "people"), "business": ("business", "businesses")}


def match(
    claims: options.ClaimsArgument,
    config: Annotated[
        Path, Option(help="A TOML file with [[parties]] tables, such as train's.", metavar="FILE")
    ],
    out: Annotated[
        Path, Option(help="The rows with their ids: .csv, .xlsx or .parquet.", metavar="FILE")
    ],
    explain: Annotated[
        Path | None,
        Option(help="Also write the evidence for each match and doubtful match.", metavar="FILE"),
    ] = None,
    *,
    sources: options.Sources,
    reading: options.Reading,
    as_json: options.AsJson = False,
) -> None:
    """Find the rows that name one person or business, however it is spelt.

    Example: claimsift match claims.csv --config parties.toml --out matched.csv
    """
    from claimsift.api import match_parties

    with showing_progress():
        matched = match_parties(claims, config, out, explain, sources | reading)
    counts = matched.counts()
    print_findings(matched.findings)
    if as_json:
        totals = {"rows": len(matched.table), "kinds": counts}
        print_json({**totals, "out": str(out), "findings": matched.findings})
        return
    for kind in counts:
        singular, plural = _KIND_NOUNS[kind.kind]
        noun = singular if kind.parties == 1 else plural
        say(f"Found {kind.parties:,} {noun} as {' or '.join(kind.roles)}.", "bold")
        say(
            f"Mentions: {kind.mentions:,}. Mentioned more than once: {kind.repeated:,}. "
            f"Doubtful matches, which were kept apart: {kind.doubtful:,}."
        )
    for path in filter(None, (out, explain)):
        say(f"Wrote {path}")
