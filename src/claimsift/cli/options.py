"""Flags that several commands share. Each TypedDict is a group: see `flag_groups`."""

from pathlib import Path
from typing import Annotated, TypedDict

from typer import Argument, Option

from claimsift.cli.link_options import History

# Text, because a path would lose a slash of a URL.
ClaimsArgument = Annotated[
    list[str],
    Argument(
        metavar="CLAIMS",
        help="A file, such as CSV, Excel or Parquet, or a database's URL. Several are stacked.",
    ),
]
ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A model.claimsift file from train.")]

AsJson = Annotated[bool, Option("--json", help="Print only JSON on standard output.")]
Seed = Annotated[
    int, Option(min=0, max=2**31 - 1, help="The same seed gives the same result.", metavar="N")
]
# These default to None, so that a seed in a TOML file counts.
ConfigSeed = Annotated[
    int | None, Option(help="The same seed gives the same result. [default: 0]", metavar="N")
]
PlanSeed = Annotated[
    int | None, Option(help="In place of the plan's seed. [default: 0]", metavar="N")
]

Sep = Annotated[str | None, Option(help='Field separator, such as ";" or "tab".')]
Encoding = Annotated[str | None, Option(help="Text encoding, such as cp1252. [default: UTF-8]")]
Sheet = Annotated[str | None, Option(help="The workbook's sheet to read.")]
Decimal = Annotated[str | None, Option(help='Decimal mark: "." or ",".')]
DateFormat = Annotated[str | None, Option(help='How dates are written, such as "%d/%m/%Y".')]
Missing = Annotated[
    list[str] | None,
    Option(help="Also read this word or number as blank. Repeatable.", metavar="WORD"),
]

TargetOption = Annotated[
    str | None, Option(help="The column that says whether a claim was fraud.", metavar="COL")
]
Task = Annotated[
    str | None,
    Option(
        help="What the target is: fraud or not, an amount, or one of several classes. "
        "[default: fraud]",
        metavar="fraud|number|class",
    ),
]
Unlabelled = Annotated[
    list[str] | None,
    Option(help="A target value that means not known. Repeatable.", metavar="VALUE"),
]
Config = Annotated[
    Path | None,
    Option(
        help="A TOML file with the same keys as the flags, and derived columns.", metavar="FILE"
    ),
]
Rules = Annotated[
    Path | None, Option(help="A TOML file of red-flag rules and watch lists.", metavar="FILE")
]
JoinsConfig = Annotated[
    Path | None,
    Option(help="A TOML file, such as train's. Only its joins are used.", metavar="FILE"),
]


class Sources(TypedDict):
    """With `ClaimsArgument`, the arguments of `io.naming.named_source`."""

    table: Annotated[str | None, Option(help="The database's table or view.", metavar="NAME")]
    query: Annotated[str | None, Option(help="A SELECT to read instead of a table.", metavar="SQL")]
    join: Annotated[
        list[str] | None,
        Option(
            help="Add the columns of a file, or of a table in the same database. Repeatable.",
            metavar="KEY=SOURCE",
        ),
    ]


class Reading(TypedDict):
    sep: Sep
    encoding: Encoding
    sheet: Sheet
    decimal: Decimal
    date_format: DateFormat
    missing: Missing


class ColumnRoles(TypedDict):
    """All but --target, which commands list at different places."""

    positive: Annotated[str | None, Option(help="The target's value for fraud.", metavar="VALUE")]
    unlabelled: Unlabelled
    time: Annotated[str | None, Option(help="The claim's date or period.", metavar="COL")]
    id: Annotated[
        list[str] | None, Option("--id", help="An identifier. Repeatable.", metavar="COL")
    ]
    amount: Annotated[str | None, Option(help="The amount claimed.", metavar="COL")]
    protected: Annotated[
        list[str] | None,
        Option(help="Keep out of the model, and report rates by group. Repeatable.", metavar="COL"),
    ]
    drop: Annotated[list[str] | None, Option(help="Leave a column out. Repeatable.", metavar="COL")]
    keep: Annotated[
        list[str] | None,
        Option(help="Use a column whatever a check says. Repeatable.", metavar="COL"),
    ]
    kind: Annotated[
        list[str] | None,
        Option(
            help="Read a column as number, category, code, date, time or text. Repeatable.",
            metavar="COL=KIND",
        ),
    ]


class LaterClaims(TypedDict):
    """What a saved model is judged with, beside the claims."""

    target: Annotated[
        str | None, Option(help="The column of outcomes. [default: as in training]", metavar="COL")
    ]
    unlabelled: Unlabelled
    protected: Annotated[
        list[str] | None,
        Option(help="Also report rates by this column's groups. Repeatable.", metavar="COL"),
    ]
    history: History
    rules: Rules


class MoneyAndCapacity(TypedDict):
    review_cost: Annotated[float | None, Option(help="The cost of investigating one claim.")]
    fraud_cost: Annotated[float | None, Option(help="The cost of one fraud, as a flat amount.")]
    recovery: Annotated[
        str | None,
        Option(help="The share of a caught fraud that is saved. [default: 100%]", metavar="SHARE"),
    ]
    fraud_rate: Annotated[
        str | None, Option(help="The true fraud rate, if the file is oversampled.", metavar="SHARE")
    ]
    capacity: Annotated[
        str | None,
        Option(
            help="Claims that can be investigated: a share such as 10%, or a count.",
            metavar="SHARE|N",
        ),
    ]
    period_claims: Annotated[
        int | None, Option(min=1, help="Claims in the period to forecast.", metavar="N")
    ]


ModelSetting = Annotated[
    list[str] | None,
    Option(help="Fix a setting of --model, such as C=1. Repeatable.", metavar="KEY=VALUE"),
]
Step = Annotated[
    list[str] | None,
    Option(help="Fit on N components: pca or kernel-pca. Repeatable.", metavar="NAME=N"),
]


class Fitting(TypedDict):
    model: Annotated[
        str | None, Option(help="Use this family, such as logistic or svm-radial.", metavar="NAME")
    ]
    setting: ModelSetting
    step: Step
    balance: Annotated[
        str | None, Option(help="Balance each training fold: none, 20/80, 50/50 or smote.")
    ]
    fraud_weight: Annotated[
        float | None, Option(help="How many honest claims one fraud counts as in fitting.")
    ]


class SubsetFitting(TypedDict):
    """The same flags, described for the fits of a column search."""

    model: Annotated[
        str | None, Option(help="The model that judges a subset. [default: ridge]", metavar="NAME")
    ]
    setting: ModelSetting
    step: Step
    balance: Annotated[
        str | None, Option(help="Balance the claims of each fit: none, 20/80, 50/50 or smote.")
    ]
    fraud_weight: Annotated[
        float | None, Option(help="How many honest claims one fraud counts as in a fit.")
    ]


class Parallelism(TypedDict):
    jobs: Annotated[int | None, Option(min=1, help="Cores to use. [default: all]", metavar="N")]
    scheduler: Annotated[
        str | None, Option(help="Run on the Dask cluster at this address.", metavar="ADDRESS")
    ]
