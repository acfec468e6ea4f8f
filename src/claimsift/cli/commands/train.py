"""claimsift train"""

from pathlib import Path
from typing import Annotated

from typer import Option

from claimsift.cli import options


def train(
    claims: options.ClaimsFile,
    out: Annotated[
        Path, Option(help="The folder for the model, its summary and its report.", metavar="DIR")
    ] = Path("model"),
    target: options.Target = None,
    positive: options.Positive = None,
    unlabelled: options.Unlabelled = None,
    time: options.Time = None,
    id: options.Id = None,
    amount: options.Amount = None,
    protected: options.Protected = None,
    drop: options.Drop = None,
    keep: options.Keep = None,
    kind: options.Kind = None,
    review_cost: options.ReviewCost = None,
    fraud_cost: options.FraudCost = None,
    recovery: options.Recovery = None,
    fraud_rate: options.FraudRate = None,
    capacity: options.Capacity = None,
    period_claims: options.PeriodClaims = None,
    model: Annotated[
        str | None, Option(help="Use this family, such as logistic or svm-radial.", metavar="NAME")
    ] = None,
    balance: Annotated[
        str | None, Option(help="Balance each training fold: none, 20/80, 50/50 or smote.")
    ] = None,
    fraud_weight: Annotated[
        float | None, Option(help="How many honest claims one fraud counts as in fitting.")
    ] = None,
    select: Annotated[
        str | None, Option(help="Search for columns, as `select` does.", metavar="METHOD")
    ] = None,
    config: options.Config = None,
    sep: options.Sep = None,
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
    decimal: options.Decimal = None,
    date_format: options.DateFormat = None,
    seed: Annotated[
        int | None, Option(help="The same seed gives the same result. [default: 0]", metavar="N")
    ] = None,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    as_json: options.AsJson = False,
) -> None:
    """Train a model, and forecast what it will catch.

    Example: claimsift train claims.csv --target fraud --out model
    """
    flags = {name: value for name, value in locals().items() if name != "as_json"}

    from claimsift import api
    from claimsift.cli.forecast_lines import print_training
    from claimsift.cli.terminal import print_json
    from claimsift.progress import showing_progress

    with showing_progress():
        summary = api.train(**flags).summary
    if as_json:
        print_json(summary)
    else:
        print_training(summary, out)
