"""Flags that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

ClaimsFile = Annotated[
    Path, Argument(metavar="CLAIMS", help="Claims: CSV, TSV, gzip, xlsx, xls or Parquet.")
]
ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A model.claimsift file from train.")]

AsJson = Annotated[bool, Option("--json", help="Print only JSON on standard output.")]
Seed = Annotated[
    int, Option(min=0, max=2**31 - 1, help="The same seed gives the same result.", metavar="N")
]
Jobs = Annotated[int | None, Option(min=1, help="Cores to use. [default: all]", metavar="N")]
Scheduler = Annotated[
    str | None, Option(help="Run on the Dask cluster at this address.", metavar="ADDRESS")
]

Sep = Annotated[str | None, Option(help='Field separator, such as ";" or "tab".')]
Encoding = Annotated[str | None, Option(help="Text encoding, such as cp1252. [default: UTF-8]")]
Sheet = Annotated[str | None, Option(help="The workbook's sheet to read.")]
Decimal = Annotated[str | None, Option(help='Decimal mark: "." or ",".')]
DateFormat = Annotated[str | None, Option(help='How dates are written, such as "%d/%m/%Y".')]

Target = Annotated[
    str | None, Option(help="The column that says whether a claim was fraud.", metavar="COL")
]
Positive = Annotated[str | None, Option(help="The target's value for fraud.", metavar="VALUE")]
Unlabelled = Annotated[
    list[str] | None,
    Option(help="A target value that means not known. Repeatable.", metavar="VALUE"),
]
Time = Annotated[str | None, Option(help="The claim's date or period.", metavar="COL")]
Id = Annotated[list[str] | None, Option("--id", help="An identifier. Repeatable.", metavar="COL")]
Amount = Annotated[str | None, Option(help="The amount claimed.", metavar="COL")]
Protected = Annotated[
    list[str] | None,
    Option(help="Keep out of the model, and report rates by group. Repeatable.", metavar="COL"),
]
Drop = Annotated[list[str] | None, Option(help="Leave a column out. Repeatable.", metavar="COL")]
Keep = Annotated[
    list[str] | None, Option(help="Use a column whatever a check says. Repeatable.", metavar="COL")
]
Kind = Annotated[
    list[str] | None,
    Option(help="Read a column as number, category, date or text. Repeatable.", metavar="COL=KIND"),
]
Config = Annotated[
    Path | None,
    Option(
        help="A TOML file with the same keys as the flags, and derived columns.", metavar="FILE"
    ),
]

ReviewCost = Annotated[float | None, Option(help="The cost of investigating one claim.")]
FraudCost = Annotated[float | None, Option(help="The cost of one fraud, as a flat amount.")]
Recovery = Annotated[
    str | None,
    Option(help="The share of a caught fraud that is saved. [default: 100%]", metavar="SHARE"),
]
FraudRate = Annotated[
    str | None, Option(help="The true fraud rate, if the file is oversampled.", metavar="SHARE")
]
Capacity = Annotated[
    str | None,
    Option(
        help="Claims that can be investigated: a share such as 10%, or a count.",
        metavar="SHARE|N",
    ),
]
PeriodClaims = Annotated[
    int | None, Option(min=1, help="Claims in the period to forecast.", metavar="N")
]
