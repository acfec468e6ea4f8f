"""claimsift study"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from claimsift.cli import options
from claimsift.errors import InputError

if TYPE_CHECKING:
    from claimsift.study.run import StageResult

_OUTPUTS = ("results.csv", "summary.json", "report.html")
_SHOWN = 8


def study(
    plan: Annotated[Path, Argument(metavar="PLAN", help="The study's plan, in TOML.")],
    *,
    claims: Annotated[
        list[str] | None,
        Option(help="A file or URL, in place of the plan's claims. Repeatable.", metavar="CLAIMS"),
    ] = None,
    out: Annotated[
        Path, Option(help="The folder for the results and the report.", metavar="DIR")
    ] = Path("study"),
    sources: options.Sources,
    reading: options.Reading,
    seed: options.PlanSeed = None,
    parallelism: options.Parallelism,
    as_json: options.AsJson = False,
) -> None:
    """Compare models, balancing, weights and column searches.

    A study that was stopped goes on where it was, when run again with the same --out.

    Example: claimsift study examples/study.toml --claims claims.csv --out study
    """
    from claimsift.cli.terminal import print_findings, print_json, say
    from claimsift.files import check_outputs, json_text, replacing, write_files
    from claimsift.progress import showing_progress
    from claimsift.reading.sources.arguments import source_from_arguments
    from claimsift.reading.sources.kinds import input_files
    from claimsift.report.folder import check_report_folder
    from claimsift.report.study import study_report
    from claimsift.study.plan import plan_error, read_plan
    from claimsift.study.run import run_study
    from claimsift.study.stages import stages_of
    from claimsift.study.table import write_results

    try:
        settings = read_plan(plan, {**reading, "seed": seed})
        stages = stages_of(settings, str(plan))
        named = claims or _planned_claims(plan, settings.claims)
        source = source_from_arguments(named, **sources, config=plan)
        check_outputs([out / name for name in _OUTPUTS], [plan, *input_files(source)])
        check_report_folder(out, "study")
        with showing_progress():
            result = run_study(settings, stages, source, out, **parallelism)
    except InputError as error:
        raise plan_error(error) from None
    summary = result.summary
    texts = {"summary.json": json_text(summary), "report.html": study_report(summary)}
    with replacing(out / "results.csv") as scratch:
        write_results(result.rows, scratch)
        write_files(out, texts)

    print_findings([*summary["findings"], *result.notices])
    if not any(stage.leader for stage in summary["stages"]):
        raise InputError("Every candidate failed.", f"{out / 'results.csv'} has each one's error.")
    if as_json:
        print_json(summary)
        return
    say(f"{summary['claims']:,} claims, {summary['frauds']:,} frauds")
    for stage in summary["stages"]:
        _print_stage(stage)
    say(f"\nOpen {out / 'report.html'} and {out / 'results.csv'}")


def _planned_claims(plan: Path, claims: tuple[str, ...]) -> list[str]:
    from claimsift.reading.sources.arguments import resolve_config_path

    if not claims:
        raise InputError(f"{plan} names no claims.", 'pass --claims FILE, or add claims = "FILE".')
    return [resolve_config_path(plan.parent, each) for each in claims]


def _print_stage(stage: "StageResult") -> None:
    from claimsift.cli.terminal import print_table, say
    from claimsift.report.study import verdict
    from claimsift.study.criteria import MEASURES

    say(f"\n{stage.name or 'Candidates'} ({stage.protocol})", "bold")
    if stage.ranking is not None:
        standings, ranked_on = stage.ranking.standings, stage.ranking.ranked_on
        keys = dict.fromkeys(["total_error", "miss_rate", "false_alarm_rate", "auc", ranked_on])
        header, rows = ["candidate", *(MEASURES[key].label for key in keys)], []
        if stage.protocol == "holdout":
            header.append(f"validation {MEASURES[ranked_on].label}")
        for result in standings[:_SHOWN]:
            figures = [result.test[key].mean for key in keys]
            figures += [result.validation[ranked_on]] if result.validation else []
            name = result.name + " *" * (result.name in stage.ranking.level)
            rows.append([name, *(f"{figure:.3f}".replace("nan", "-") for figure in figures)])
        print_table(header, rows)
        if len(standings) > _SHOWN:
            say(f"and {len(standings) - _SHOWN} more", "dim")
        higher = " and ".join(MEASURES[key].label for key in keys if MEASURES[key].higher_is_better)
        marked = " * is within noise of the leader." if stage.ranking.level else ""
        say(f"Higher is better for {higher}, and lower for the rest.{marked}", "dim")
    say(verdict(stage))
