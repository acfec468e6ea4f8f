"""The reports of `claimsift deter`."""

from collections.abc import Sequence

from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from claimsift.actuarial.classes import PricingClass
from claimsift.actuarial.individual import IndividualDeterrence
from claimsift.actuarial.outlook import ProjectedYear
from claimsift.actuarial.portfolio import Deterrence
from claimsift.actuarial.prevention import Prevention
from claimsift.report.axes import legend_above, money_axis, share_axis
from claimsift.report.drawing import BLUE, GREEN, GREY, HALF, ORANGE, clipped, drawing
from claimsift.report.page import render

_MAX_LABELS = 30


def deterrence_report(result: IndividualDeterrence | Deterrence, source: str) -> str:
    if isinstance(result, IndividualDeterrence):
        figures = {name: _varied(result, name) for name in ("fine", "risk_aversion")}
        return render("deterrence_individual.html", result=result, figures=figures)
    figures = {
        "tempted": _by_detection(result, "share_tempted"),
        "loss": _by_detection(result, "fraud_loss"),
        "aversion": _aversion(result),
    }
    if result.prevention:
        figures["prevention"] = _prevention(result.prevention)
    if result.by_class:
        figures["classes"] = _classes(result.by_class, result.compulsory)
        figures["overcharge"] = _overcharge(result.by_class)
    if result.by_year:
        figures["gap"] = _gap(result.by_year)
        figures["spend"] = _spend(result.by_year)
    return render("deterrence.html", result=result, source=source, figures=figures)


def _varied(result: IndividualDeterrence, name: str) -> Markup:
    points, label = getattr(result, f"by_{name}"), name.replace("_", " ")
    with drawing(f"The detection needed against the {label}") as figure:
        axes = figure.axes
        axes.plot([each[name] for each in points], [each["detection_needed"] for each in points])
        here = result.policyholder[name], result.detection_needed
        axes.plot(*here, "o", color=ORANGE, label="This policyholder")
        if result.detection is not None:
            axes.axhline(result.detection, color=GREY, linestyle="--", linewidth=1.2, label="Today")
        axes.set(ylim=(0, 1.03), xlabel=label.capitalize())
        if name == "fine":
            money_axis(axes.xaxis, "Fine")
        share_axis(axes.yaxis, "Detection needed")
        legend_above(axes)
    return figure.svg


def _by_detection(result: Deterrence, measure: str) -> Markup:
    label = "Share tempted" if measure == "share_tempted" else "Mean fraud loss"
    rates = [point.detection for point in result.by_detection]
    with drawing(f"{label} against the detection rate") as figure:
        axes = figure.axes
        axes.plot(rates, [getattr(point, measure) for point in result.by_detection])
        for name, point, colour in (
            ("Today", result.today, ORANGE),
            ("Target", result.target, GREEN),
        ):
            if point:
                axes.plot(point.detection, getattr(point, measure), "o", color=colour, label=name)
        if result.today:
            ends = result.today.detection, result.target.detection
            axes.axvspan(*ends, color=ORANGE, alpha=0.12, linewidth=0, label="Gap")
        if measure == "share_tempted":
            axes.axhline(result.tolerated, color=GREY, linestyle=":", label="Tolerated")
        share_axis(axes.xaxis, "Detection rate")
        (share_axis if measure == "share_tempted" else money_axis)(axes.yaxis, label)
        legend_above(axes)
    return figure.svg


def _aversion(result: Deterrence) -> Markup:
    points = result.risk_aversion.quantiles
    with drawing("The distribution of risk aversion") as figure:
        axes = figure.axes
        axes.plot([each["risk_aversion"] for each in points], [each["share"] for each in points])
        axes.set_xlabel(f"{result.utility.capitalize()} risk aversion")
        share_axis(axes.yaxis, "Policyholders at or below")
    return figure.svg


def _prevention(prevention: Prevention) -> Markup:
    rates, best = [point.detection for point in prevention.curve], prevention.best
    lines = ("prevention_cost", GREEN), ("fraud_loss", ORANGE), ("total_cost", BLUE)
    with drawing("Prevention cost, fraud loss and their sum against the detection rate") as figure:
        axes = figure.axes
        for name, colour in lines:
            amounts = [getattr(point, name) for point in prevention.curve]
            axes.plot(rates, amounts, color=colour, label=name.replace("_", " ").capitalize())
        axes.plot(best.detection, best.total_cost, "o", color=BLUE, label="Best")
        # Fraud at low detection can dwarf the costs among which the choice lies.
        dearest = max(prevention.curve[-1].total_cost, 3 * best.total_cost)
        if 0 < dearest < axes.get_ylim()[1]:
            axes.set_ylim(-0.04 * dearest, 1.1 * dearest)
        share_axis(axes.xaxis, "Detection rate")
        money_axis(axes.yaxis, "Cost in a year")
        legend_above(axes)
    return figure.svg


def _classes(classes: Sequence[PricingClass], compulsory: bool) -> Markup:
    description = "Each pricing class's success threshold, by claim probability"
    with drawing(description, _class_size(classes)) as figure:
        axes, rows = figure.axes, _class_rows(figure.axes, classes)
        thresholds = [each.success_threshold for each in classes]
        if compulsory:
            voluntary = [each.success_threshold_if_voluntary for each in classes]
            axes.hlines(rows, voluntary, thresholds, GREY, linewidth=1)
            axes.plot(voluntary, rows, "o", color=GREY, markerfacecolor="w", label="If voluntary")
        label = "Compulsory cover" if compulsory else "Voluntary cover"
        axes.plot(thresholds, rows, "o", color=BLUE, label=label)
        axes.xaxis.set_major_locator(MaxNLocator(4))
        share_axis(axes.xaxis, "Mean success threshold")
        legend_above(axes)
    return figure.svg


def _overcharge(classes: Sequence[PricingClass]) -> Markup:
    description = "Each pricing class's overcharge, by claim probability"
    with drawing(description, _class_size(classes)) as figure:
        axes, rows = figure.axes, _class_rows(figure.axes, classes)
        axes.plot([each.overcharge for each in classes], rows, "o", color=BLUE)
        money_axis(axes.xaxis, "Mean overcharge")
    return figure.svg


def _class_size(classes: Sequence[PricingClass]) -> tuple[float, float]:
    return (HALF[0], 1.3 + 0.2 * len(classes)) if len(classes) <= _MAX_LABELS else HALF


def _class_rows(axes: Axes, classes: Sequence[PricingClass]) -> Sequence[float]:
    """Each class's height: a named row of its own, or its claim probability if there are many."""
    if len(classes) > _MAX_LABELS:
        share_axis(axes.yaxis, "Mean claim probability")
        axes.invert_yaxis()
        return [each.claim_probability for each in classes]
    rows = range(len(classes))
    axes.set_yticks(rows, [f"{clipped(c.name, 22)} ({c.claim_probability:.1%})" for c in classes])
    axes.set_ylim(len(classes) - 0.5, -0.5)
    return rows


def _gap(outlook: Sequence[ProjectedYear]) -> Markup:
    years = [each.year for each in outlook]
    have, need = [each.detection for each in outlook], [each.detection_needed for each in outlook]
    with drawing("Detection needed, and detection if nothing is done, year by year") as figure:
        axes = figure.axes
        axes.plot(years, need, ".-", color=GREEN, label="Needed")
        axes.plot(years, have, ".-", color=ORANGE, label="If nothing is done")
        axes.fill_between(years, have, need, color=ORANGE, alpha=0.12, linewidth=0, label="Gap")
        share_axis(axes.yaxis, "Detection rate")
        _year_axis(axes)
    return figure.svg


def _spend(outlook: Sequence[ProjectedYear]) -> Markup:
    costed = [(each.year, each.spend) for each in outlook if each.spend is not None]
    if not costed:
        return Markup()
    with drawing("The spend that keeps the gap closed, year by year") as figure:
        axes = figure.axes
        years, spends = zip(*costed, strict=True)
        axes.bar(years, spends, color=BLUE, label="Spend")
        if beyond := [each.year for each in outlook if each.spend is None]:
            axes.plot(beyond, [0] * len(beyond), "x", color=ORANGE, label="Beyond the cost curve")
        money_axis(axes.yaxis, "Spend in a year")
        _year_axis(axes)
    return figure.svg


def _year_axis(axes: Axes) -> None:
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set_xlabel("Years from today")
    legend_above(axes)
