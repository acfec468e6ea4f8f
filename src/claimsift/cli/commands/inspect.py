"""The command `claimsift inspect`, which shows how a claims file is read.

It prints each column's kind (number, date, category and so on), its values, and any reason why
training would leave it out. Then come the findings: warnings and remarks about the data.

The parameters `column_flags`, `sources` and `reading` each stand for a group of flags, and arrive
as a dict by flag name.
"""

from typing import Annotated, Any

from claimsift.cli import options
from claimsift.cli.flag_groups import Flags, SettingFlags
from claimsift.cli.terminal import print_findings, print_json, print_table, say
from claimsift.config import Section, load_settings
from claimsift.dataset.settings import ClaimSettings
from claimsift.progress import showing_progress
from claimsift.training.task_settings import training_settings


def _describe_values(column: dict[str, Any]) -> str:
    """Describe a column by its number of distinct values, or else by its lowest and highest.

    `column` is its summary from `overview`. Categories and the like have "distinct". Numbers have
    "min" and "max", as do dates and times, for which they are text. A blank column may have
    neither.
    """
    if "distinct" in column:
        return f"{column['distinct']:,} different"
    ends = [column[end] for end in ("min", "max") if end in column]
    return " to ".join(end if isinstance(end, str) else f"{end:.10g}" for end in ends)


def inspect(
    claims: options.ClaimsArgument,
    *,
    # These say what columns are for: which is the target, the time, an id and so on.
    column_flags: Annotated[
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
        settings = load_settings(ClaimSettings, config=None, flags=column_flags | reading)
    else:
        # The config file is the one written for `claimsift train`, and may have keys that
        # `ClaimSettings` would refuse. So it is checked as training settings. That imports the
        # slow training libraries, which is why it is done only when there is a file.
        settings = training_settings(config, column_flags | reading)
    source = source_from_arguments(claims, **sources, config=config)
    with showing_progress():
        summary = overview(load_dataset(source, settings))
    if as_json:
        print_json(summary)
        return
    # "why" is the reason that a column is left out, and is empty for one that is used.
    rows = [
        (name, column["kind"], _describe_values(column), column["why"], f"{column['missing']:,}")
        for name, column in summary["columns"].items()
    ]
    # The first four columns are text, and are aligned left.
    print_table(("column", "kind", "values", "left out", "blank"), rows, left=4)
    counted = f"{summary['claims']:,} claims"
    # "positive" is the target column's value that means fraud, or None without a fraud target.
    if summary["positive"]:
        counted += f', {summary["frauds"]:,} frauds ({summary["target"]} = "{summary["positive"]}")'
        if summary["unlabelled"]:
            counted += f", {summary['unlabelled']:,} unlabelled"
    say(f"\n{counted}.", "bold")
    print_findings(summary["findings"], stderr=False)
