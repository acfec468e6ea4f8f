"""The sentences and tables on a model of amounts or classes, for the report and the terminal."""

from collections.abc import Mapping, Sequence
from typing import Any

from claimsift.monitoring.prediction_figures import FIGURES, format_money

Summary = Mapping[str, Any]
Table = tuple[Sequence[str], list[Sequence[str]]]


def _ranged(name: str, figure: Summary) -> tuple[str, str]:
    spell = FIGURES[name].spell
    return spell(figure["value"]), f"{spell(figure['low'])} to {spell(figure['high'])}"


def headline(summary: Summary) -> str:
    expected, name = summary["expected"], summary["target"]
    if summary["model"] == "baseline":
        return f"This model is the baseline: it uses no column to predict {name}"
    if summary["classes"]:
        low, high = (f"{expected['accuracy'][end]:.0%}" for end in ("low", "high"))
        return f"Expect {low} to {high} of claims to get the right {name}"
    low, high = (f"{max(expected['d2'][end], 0):.0%}" for end in ("low", "high"))
    return f"Expect to explain {low} to {high} of the differences in {name}"


def basis(summary: Summary) -> str:
    """What the forecast rests on."""
    judged, order = summary["judged"], "later" if summary["validation"] == "forward" else "shuffled"
    said = f"Judged on {judged['claims']:,} {order} claims"
    if not summary["classes"]:
        said += f", predicted at {format_money(judged['predicted'])} in total"
        said += f" against an actual {format_money(judged['actual'])}"
    period = f"a {summary['period']} with {summary['expected']['claims']:,} claims"
    return f"{said}. Ranges are 90%, for {period}."


def trend(summary: Summary) -> str:
    """What was assumed of inflation."""
    if not (inflation := summary["inflation"]):
        return ""
    if not inflation["is_measured"]:
        return "Without dates or years, no inflation is allowed for."
    if not inflation["rate"]:
        return "No inflation was found, beyond any that the columns already carry."
    rate, unit = inflation["yearly"], "a year"
    if rate is None:
        rate, unit = inflation["rate"], f"for each unit of {summary['time']}"
    change = f"{'rise' if rate > 0 else 'fall'} by {abs(rate):.1%} {unit}"
    return f"Amounts of like claims {change}, and predictions follow that."


def forecast_table(summary: Summary) -> Table:
    rows: list[Sequence[str]] = [
        (
            FIGURES[name].label,
            *_ranged(name, summary["expected"][name]),
            FIGURES[name].spell(naive["value"]),
        )
        for name, naive in summary["baseline"].items()
    ]
    return ("", "forecast", "90% range", "baseline"), rows


def delivered_table(result: Summary) -> Table:
    got = result["delivered"]
    rows: list[Sequence[str]] = [
        (FIGURES[name].label, FIGURES[name].spell(got[name]), *_ranged(name, due))
        for name, due in result["expected"].items()
        if name in FIGURES
    ]
    if "actual" in got:
        rows.append(("Total", format_money(got["actual"]), format_money(got["predicted"]), ""))
    return (f"Of {got['claims']:,} claims", "delivered", "forecast", "90% range"), rows


def periods_table(periods: Sequence[Summary]) -> Table:
    names = [name for name in FIGURES if name in periods[0]]
    totals = [name for name in ("predicted", "actual") if name in periods[0]]
    rows: list[Sequence[str]] = [
        (
            row["period"],
            f"{row['claims']:,}",
            *(format_money(row[name]) for name in totals),
            *(FIGURES[name].spell(row[name]) for name in names),
        )
        for row in periods
    ]
    header = "Period", "Claims", *(f"{name.capitalize()} total" for name in totals)
    return (*header, *(FIGURES[name].label for name in names)), rows


def confusion_table(confusion: Summary) -> Table:
    """A row for each actual class, and a column for each predicted one."""
    classes, counts = confusion["classes"], confusion["counts"]
    rows: list[Sequence[str]] = [
        (name, *(f"{count:,}" for count in row), f"{row[at] / sum(row):.0%}" if any(row) else "–")
        for at, (name, row) in enumerate(zip(classes, counts, strict=True))
    ]
    if any(confusion["other"]):
        rows.append(("Not learned", *(f"{count:,}" for count in confusion["other"]), "0%"))
    return ("Actual \\ predicted", *classes, "Right"), rows
