"""claimsift select"""

from typing import Annotated, Any

from typer import Option

from claimsift.cli import options
from claimsift.cli.outcome_options import OutcomeTiming

_METHODS = (
    "Rankings: pearson, single, mutual-information, gain-ratio, forest-importance, svm-rfe, "
    "zero-norm, lasso. Searches: forward, backward, hill-climbing, stochastic-hill-climbing, "
    "annealing, genetic, cfs."
)
_FIGURES = {
    "auc": "AUC",
    "average_precision": "average precision",
    "e1": "E1 (lower is better)",
    "e2": "E2 (lower is better)",
    "money": "saving on each claim",
}


def _print_selection(found: dict[str, Any]) -> None:
    from claimsift.cli.terminal import print_findings, print_table, say

    print_findings(found["findings"])
    selected, unseen = found["selected"], found["unseen"]
    if found["ranking"]:
        rows = [
            (
                ranked["column"],
                "yes" if ranked["column"] in selected else "",
                f"{ranked['score']:.4g}",
            )
            for ranked in found["ranking"]
        ]
        print_table(("column", "selected", "score"), rows, left=2)
        say()
    say(
        f"Selected {len(selected):,} of {found['searched']:,} columns: {', '.join(selected)}",
        "bold",
    )
    if found["fits"]:
        say(f"By {found['method']}, with {found['model']}, in {found['fits']:,} fits.")
    else:
        say(f"By {found['method']}, with no fit. The figures below are those of {found['model']}.")
    which = f"from {unseen['period']}" if unseen["period"] else "drawn at random"
    say(
        f"\nOn {unseen['claims']:,} claims {which} ({unseen['frauds']:,} frauds) "
        "that the search never saw, with 90% ranges:"
    )
    sides = [unseen[side] for side in ("selected", "all_columns", "difference")]
    figures = [
        (label, *(f"{s[key].value:,.3f} ({s[key].low:,.3f} to {s[key].high:,.3f})" for s in sides))
        for key, label in _FIGURES.items()
        if key in sides[0]
    ]
    print_table(("", "selected", "all columns", "difference"), figures)


def select(
    claims: options.ClaimsArgument,
    *,
    target: options.TargetOption = None,
    method: Annotated[str | None, Option(help=_METHODS, metavar="NAME")] = None,
    fitting: options.SubsetFitting,
    criterion: Annotated[
        str | None,
        Option(help="auc, average-precision, e1, e2 or money. [default: auc]", metavar="NAME"),
    ] = None,
    budget: Annotated[
        int | None, Option(min=1, help="The most fits that the search may make.", metavar="FITS")
    ] = None,
    top: Annotated[
        int | None, Option(min=1, help="Take this many columns from a ranking.", metavar="N")
    ] = None,
    roles: options.ColumnRoles,
    outcomes: OutcomeTiming,
    money: options.MoneyAndCapacity,
    config: options.Config = None,
    sources: options.Sources,
    reading: options.Reading,
    seed: options.ConfigSeed = None,
    parallelism: options.Parallelism,
    as_json: options.AsJson = False,
) -> None:
    """Rank or search columns, and judge the choice on unseen claims.

    Example: claimsift select claims.csv --target fraud --method forward
    """
    from claimsift.cli.terminal import print_json
    from claimsift.config import load_settings
    from claimsift.progress import showing_progress
    from claimsift.reading.sources.arguments import source_from_arguments
    from claimsift.training.fraud.selecting import SelectSettings, select_columns

    search = {"method": method, "criterion": criterion, "budget": budget, "top": top, "seed": seed}
    flags = {
        "target": target,
        **roles,
        **outcomes,
        **money,
        **fitting,
        **reading,
        **parallelism,
        **search,
    }
    source = source_from_arguments(claims, **sources, config=config)
    with showing_progress():
        found = select_columns(source, load_settings(SelectSettings, config, flags))
    if as_json:
        print_json(found)
    else:
        _print_selection(found)
