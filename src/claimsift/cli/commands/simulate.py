"""claimsift simulate"""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from claimsift.cli import options


def simulate(
    *,
    out: Annotated[
        Path, Option(help="The folder for the results and the report.", metavar="DIR")
    ] = Path("overlap"),
    points: Annotated[
        str, Option(help="How points spread over their square.", metavar="normal|uniform")
    ] = "normal",
    size: Annotated[int, Option(min=1, help="Points in each training set.", metavar="N")] = 500,
    minority: Annotated[str, Option(help="The rare class's share.", metavar="SHARE")] = "6%",
    repeats: Annotated[int, Option(min=1, help="Sets drawn at each overlap.", metavar="N")] = 100,
    overlap: Annotated[
        list[float] | None,
        Option(
            help="How far the squares overlap. Repeatable. [default: -0.1 to 1, in steps of 0.1]",
            metavar="C",
        ),
    ] = None,
    model: Annotated[
        list[str] | None,
        Option(
            help="A family to fit. Repeatable. [default: four SVMs, tree, forest and network]",
            metavar="NAME",
        ),
    ] = None,
    seed: options.Seed = 0,
    parallelism: options.Parallelism,
    as_json: options.AsJson = False,
) -> None:
    """Show what overlapping and rare classes do to classifiers.

    A run that was stopped goes on where it left off.

    Example: claimsift simulate --points uniform --repeats 10 --out overlap
    """
    from claimsift.cli.terminal import print_findings, print_json, say
    from claimsift.evaluation.shares import parse_share
    from claimsift.files import check_outputs, json_text, write_files
    from claimsift.progress import showing_progress
    from claimsift.report.folder import check_report_folder
    from claimsift.report.overlap import overlap_report
    from claimsift.study.overlap import results_csv, run_experiment
    from claimsift.study.overlap_plan import plan_experiment

    share = parse_share(minority, "--minority")
    experiment = plan_experiment(points, size, share, repeats, overlap, model, seed)
    check_outputs(out / name for name in ("results.csv", "summary.json", "report.html"))
    check_report_folder(out, "simulate")
    with showing_progress():
        summary = run_experiment(experiment, out, **parallelism)
    files = {
        "results.csv": results_csv(summary),
        "summary.json": json_text(summary),
        "report.html": overlap_report(summary),
    }
    write_files(out, files)
    if summary["reused"]:
        say(f"Reused {summary['reused']:,} of {summary['sets']:,} sets from {out}.", stderr=True)
    print_findings(summary["findings"])
    if as_json:
        print_json(summary)
        return
    _print_errors(summary)
    say(f"\nWrote {out / 'report.html'}, with results.csv and summary.json beside it.")


def _print_errors(summary: dict[str, Any]) -> None:
    from claimsift.cli.terminal import print_table, say

    overlap = summary["example"]["overlap"]
    there = {(r["scenario"], r["model"]): r for r in summary["results"] if r["overlap"] == overlap}
    names = [scenario["name"] for scenario in summary["scenarios"]]

    def errors(row: dict[str, Any]) -> str:
        kinds = "total", "minority", "majority"
        return " /".join(f"{row[f'{kind}_error']['mean']:7.1%}" for kind in kinds)

    say(f"Mean total / minority / majority error at overlap {overlap:g}", "bold")
    print_table(
        ["", *(scenario["title"] for scenario in summary["scenarios"])],
        [[model, *(errors(there[name, model]) for name in names)] for model in summary["models"]],
    )
    closest = summary["closest"]
    say(
        f"\nOn balanced classes, {closest['model']} stays closest to the best possible error: "
        f"its largest excess is {closest['largest_excess']:z.1%}."
    )
