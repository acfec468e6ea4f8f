"""The command `claimsift inspect`, which shows how a claims file is read."""

from typing import Annotated, Any

from claimsift.cli import options
from claimsift.cli.flag_groups import Flags, SettingFlags
from claimsift.cli.terminal import print_findings, print_json, print_table, say
from claimsift.config import Section, load_settings
from claimsift.dataset.settings import ClaimSettings
from claimsift.progress import showing_progress
from claimsift.training.task_settings import training_settings


def _describe_values(column: dict[str, Any]) -> str:
    """Describe a column by its number of distinct values, or else by its lowest and highest."""
    if "distinct" in column:
        return f"{column['distinct']:,} different"
    ends = [column[end] for end in ("min", "max") if end in column]
    return " to ".join(end if isinstance(end, str) else f"{end:.10g}" for end in ends)


def inspect(
    claims: options.ClaimsArgument,
    *,
    roles: Annotated[
        Flags,
        SettingFlags(ClaimSettings, Section.MAIN, Section.COLUMNS, Section.OUTCOMES, Section.LINKS),
    ],
    config: options.ConfigFile = None,
    sources: options.Sources,
    reading: options.Reading,
    as_json: options.AsJson = False,
) -> None:
    """Show how each column was read, and the findings. Trains nothing.

    Example: claimsift inspect claims.csv --target fraud
    """
    from claimsift.dataset.loading import load_dataset
    from claimsift.dataset.overview import overview
    from claimsift.reading.sources.arguments import source_from_arguments

    if config is None:
        settings = load_settings(ClaimSettings, None, roles | reading)
    else:
        # The file is train's. Checking its other settings loads the training libraries.
        settings = training_settings(config, roles | reading)
    source = source_from_arguments(claims, **sources, config=config)
    with showing_progress():
        summary = overview(load_dataset(source, settings))
    if as_json:
        print_json(summary)
        return
    rows = [
        (name, column["kind"], _describe_values(column), column["why"], f"{column['missing']:,}")
        for name, column in summary["columns"].items()
    ]
    print_table(("column", "kind", "values", "left out", "blank"), rows, left=4)
    counted = f"{summary['claims']:,} claims"
    if summary["positive"]:
        counted += f', {summary["frauds"]:,} frauds ({summary["target"]} = "{summary["positive"]}")'
        if summary["unlabelled"]:
            counted += f", {summary['unlabelled']:,} unlabelled"
    say(f"\n{counted}.", "bold")
    print_findings(summary["findings"], stderr=False)
