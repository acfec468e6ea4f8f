"""The command `claimsift train`, whose flags come from the fields of `TrainSettings`.

The parameters `settings`, `sources`, `reading` and `running` each stand for a group of flags, and
arrive as a dict by flag name.
"""

from pathlib import Path
from typing import Annotated

from typer import Option

from claimsift.cli import options
from claimsift.cli.flag_groups import Flags, SettingFlags
from claimsift.cli.terminal import print_json
from claimsift.config import Section
from claimsift.progress import showing_progress
from claimsift.training.settings import TrainSettings

_SECTIONS = (
    Section.MAIN,
    Section.COLUMNS,
    Section.OUTCOMES,
    Section.LINKS,
    Section.MONEY,
    Section.METHOD,
)


def train(
    claims: options.ClaimsArgument,
    *,
    out: Annotated[
        Path, Option(help="The folder for the model, its summary and its report.", metavar="DIR")
    ] = Path("model"),
    settings: Annotated[Flags, SettingFlags(TrainSettings, *_SECTIONS)],
    config: options.ConfigFile = None,
    sources: options.Sources,
    reading: options.Reading,
    running: options.Running,
    as_json: options.AsJson = False,
) -> None:
    """Train a model, and forecast what it will catch.

    With --task it predicts an amount or a class instead.

    Example: claimsift train claims.csv --target fraud --out model
    """
    from claimsift import api
    from claimsift.cli.forecast_lines import print_training
    from claimsift.cli.prediction_lines import print_prediction_training

    flags = settings | sources | reading | running
    with showing_progress():
        summary = api.train(claims, out=out, config=config, **flags).summary
    if as_json:
        print_json(summary)
    # Only the summary of a model of amounts or classes names its task.
    elif "task" in summary:
        print_prediction_training(summary, out)
    else:
        print_training(summary, out)
