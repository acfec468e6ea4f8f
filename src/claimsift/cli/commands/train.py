"""claimsift train"""

from pathlib import Path
from typing import Annotated

from typer import Option

from claimsift.cli import options
from claimsift.cli.link_options import LinksAndText
from claimsift.cli.outcome_options import OutcomeTiming


def train(
    claims: options.ClaimsArgument,
    *,
    out: Annotated[
        Path, Option(help="The folder for the model, its summary and its report.", metavar="DIR")
    ] = Path("model"),
    target: options.TargetOption = None,
    task: options.Task = None,
    roles: options.ColumnRoles,
    outcomes: OutcomeTiming,
    links: LinksAndText,
    money: options.MoneyAndCapacity,
    fitting: options.Fitting,
    select: Annotated[
        str | None, Option(help="Search for columns, as `select` does.", metavar="METHOD")
    ] = None,
    rules: options.Rules = None,
    config: options.Config = None,
    sources: options.Sources,
    reading: options.Reading,
    seed: options.ConfigSeed = None,
    parallelism: options.Parallelism,
    as_json: options.AsJson = False,
) -> None:
    """Train a model, and forecast what it will catch.

    With --task it predicts an amount or a class instead.

    Example: claimsift train claims.csv --target fraud --out model
    """
    from claimsift import api
    from claimsift.cli.forecast_lines import print_training
    from claimsift.cli.prediction_lines import print_prediction_training
    from claimsift.cli.terminal import print_json
    from claimsift.progress import showing_progress

    flags = {
        **roles,
        **outcomes,
        **links,
        **money,
        **fitting,
        **sources,
        **reading,
        **parallelism,
        "task": task,
        "select": select,
        "rules": rules,
        "seed": seed,
    }
    with showing_progress():
        summary = api.train(claims, target, out=out, config=config, **flags).summary
    if as_json:
        print_json(summary)
    elif "task" in summary:
        print_prediction_training(summary, out)
    else:
        print_training(summary, out)
