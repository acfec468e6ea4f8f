"""claimsift inspect"""

from typing import Any

from claimsift.cli import options
from claimsift.cli.link_options import LinksAndText
from claimsift.cli.outcome_options import OutcomeTiming


def _values(column: dict[str, Any]) -> str:
    if "distinct" in column:
        return f"{column['distinct']:,} different"
    ends = [column[end] for end in ("min", "max") if end in column]
    return " to ".join(end if isinstance(end, str) else f"{end:.10g}" for end in ends)


def inspect(
    claims: options.ClaimsArgument,
    *,
    target: options.TargetOption = None,
    task: options.Task = None,
    roles: options.ColumnRoles,
    outcomes: OutcomeTiming,
    links: LinksAndText,
    config: options.Config = None,
    sources: options.Sources,
    reading: options.Reading,
    as_json: options.AsJson = False,
) -> None:
    """Show how each column was read, and the findings. Trains nothing.

    Example: claimsift inspect claims.csv --target fraud
    """
    from claimsift.cli.terminal import print_findings, print_json, print_table, say
    from claimsift.config import load_settings
    from claimsift.dataset.loading import load_dataset
    from claimsift.dataset.overview import overview
    from claimsift.dataset.settings import ClaimSettings
    from claimsift.progress import showing_progress
    from claimsift.reading.sources.arguments import source_from_arguments

    flags = {"target": target, "task": task, **roles, **outcomes, **links, **reading}
    if config is None:
        settings = load_settings(ClaimSettings, None, flags)
    else:
        # The file is train's, and its schema brings in the training libraries.
        from claimsift.training.task_settings import training_settings

        settings = training_settings(config, flags)
    source = source_from_arguments(claims, **sources, config=config)
    with showing_progress():
        found = overview(load_dataset(source, settings))
    if as_json:
        print_json(found)
        return
    rows = [
        (name, column["kind"], _values(column), column["why"], f"{column['missing']:,}")
        for name, column in found["columns"].items()
    ]
    print_table(("column", "kind", "values", "left out", "blank"), rows, left=4)
    counted = f"{found['claims']:,} claims"
    if found["positive"]:
        counted += f', {found["frauds"]:,} frauds ({found["target"]} = "{found["positive"]}")'
        counted += f", {found['unlabelled']:,} unlabelled" * bool(found["unlabelled"])
    say(f"\n{counted}.", "bold")
    print_findings(found["findings"], stderr=False)
