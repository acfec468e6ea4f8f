"""claimsift deter"""

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any, TypedDict

from typer import Option

from claimsift.cli import options, policy_options
from claimsift.cli.policy_options import FIGURE
from claimsift.wording import setting

if TYPE_CHECKING:
    from claimsift.actuarial.individual import IndividualDeterrence
    from claimsift.actuarial.portfolio import Deterrence


def _text(help: str, metavar: str) -> Any:
    return Option(help=help, metavar=metavar)


class _DeterrenceFlags(TypedDict):
    wealth: policy_options.Wealth
    premium: policy_options.Premium
    loss: Annotated[
        str | None, Option("--loss", "--insured-value", help="What a claim pays.", metavar=FIGURE)
    ]
    fine: policy_options.Fine
    risk_aversion: policy_options.RiskAversion
    claim_probability: policy_options.ClaimProbability


class _Portfolio(TypedDict):
    tolerate: Annotated[
        str | None, _text("The share that may stay tempted. [default: 5%]", "SHARE")
    ]
    pricing_class: Annotated[str | None, _text("Compare these classes.", "COL")]
    class_aversion: Annotated[
        list[str] | None, _text("Risk aversion by class: urban=1.5,rural=3.", "CLASS=NUMBER")
    ]
    aversion_distribution: Annotated[
        str | None, _text("lognormal:MEAN,SD, gamma:MEAN,SD or uniform:LOW,HIGH.", "SPEC")
    ]
    aversion_score: Annotated[
        str | None, _text("Risk aversion from a binomial GLM's score, 0 to 1.", "COL")
    ]
    aversion_glm: Annotated[
        str | None, _text('Fit that score: "extra_cover ~ age + region".', "FORMULA")
    ]
    aversion_range: Annotated[str | None, _text("Risk aversion at a score of 0, and of 1.", "A,B")]
    prevention_cost: Annotated[
        list[str] | None, _text("Yearly spend by rate: 30%=100000,60%=250000.", "RATE=COST")
    ]
    years: Annotated[int | None, _text("Project the gap this many years.", "N")]
    aversion_drift: Annotated[
        str | None, _text("The yearly change in risk aversion, such as -2%.", "RATE")
    ]
    detection_decay: Annotated[str | None, _text("The share of detection lost each year.", "SHARE")]


def deter(
    *,
    figures: _DeterrenceFlags,
    compulsory: policy_options.Compulsory = False,
    utility: policy_options.Utility = "relative",
    detection: policy_options.Detection = None,
    model: policy_options.Model = None,
    policies: Annotated[
        str | None, _text("A row for each policy: a file, or a URL.", "FILE")
    ] = None,
    portfolio: _Portfolio,
    seed: options.Seed = 0,
    out: policy_options.Out = None,
    sources: options.Sources,
    reading: options.Reading,
    as_json: options.AsJson = False,
) -> None:
    """The detection rate at which staging a claim stops paying.

    With --policies, each figure comes from the column of its name, unless its flag gives another
    column, a scaled one such as "value*1000", or a number for all.

    Example: claimsift deter --wealth 50000 --premium 500 --loss 10000 --fine 5000 --risk-aversion 2
    """
    from claimsift.actuarial.detection import current_detection_rate
    from claimsift.actuarial.individual import IndividualDeterrence, assess_individual
    from claimsift.actuarial.portfolio import deterrence
    from claimsift.cli.terminal import print_findings, print_json, say
    from claimsift.errors import InputError
    from claimsift.files import check_outputs, json_text, write_files
    from claimsift.reading.cells.table import ReadOptions
    from claimsift.reading.sources.arguments import source_from_arguments
    from claimsift.reading.sources.kinds import input_files, source_name
    from claimsift.report.folder import check_report_folder

    source = source_from_arguments(policies, **sources) if policies else None
    if out:
        check_outputs([out / "report.html", out / "summary.json"], [model, *input_files(source)])
        check_report_folder(out, "deter")
    asked: dict[str, Any] = {name: value for name, value in portfolio.items() if value is not None}
    rate = current_detection_rate(detection, model)
    result: IndividualDeterrence | Deterrence
    if source is not None:
        if rate is None and asked.keys() & {"years", "aversion_drift", "detection_decay"}:
            # Only the command has --model, so `deterrence` cannot offer it.
            hint = "pass --detection or --model."
            raise InputError("A projection starts from today's rate.", hint)
        result = deterrence(
            source,
            detection=rate,
            compulsory=compulsory,
            utility=utility,
            seed=seed,
            reading=vars(ReadOptions(**reading)),
            **figures,
            **asked,
        )
        print_findings(result.findings)
    elif given := [*asked, *(name for name, value in sources.items() if value)]:
        raise InputError(setting(given[0]) + " needs a portfolio.", "pass --policies FILE.")
    else:
        result = assess_individual(figures, compulsory, utility, rate)
    if model:
        result = replace(result, inputs=result.inputs | {"model": str(model)})

    if out:
        from claimsift.report.deterrence import deterrence_report

        page = deterrence_report(result, source_name(source) or "" if source is not None else "")
        write_files(out, {"report.html": page, "summary.json": json_text(vars(result))})
    if as_json:
        print_json(vars(result))
        return
    if isinstance(result, IndividualDeterrence):
        _print_individual(result)
    else:
        _print_portfolio(result)
    if out:
        say(f"Wrote {out / 'report.html'} and {out / 'summary.json'}")


def _print_individual(result: "IndividualDeterrence") -> None:
    from claimsift.cli.terminal import say

    say(
        f"Detect {result.detection_needed:.1%} of staged claims to deter this policyholder.", "bold"
    )
    say(f"Staging pays once its chance of success is above {result.success_threshold:.1%}.")
    if result.acceptable_premium is not None:
        say(
            f"The cover is worth {result.acceptable_premium:,.2f} to them, "
            f"so they are overcharged by {result.overcharge:,.2f}."
        )
    if result.detection is not None:
        state = "tempted" if result.tempted else "deterred"
        say(f"At today's {result.detection:.1%} they are {state}.")


def _print_portfolio(result: "Deterrence") -> None:
    from claimsift.cli.terminal import print_table, say

    say(
        f"Detect {result.detection_needed:.1%} of staged claims to leave at most "
        f"{result.tolerated * 100:g}% of {result.policies:,} policyholders tempted.",
        "bold",
    )
    if result.today and result.gap is not None:
        say(
            f"At today's {result.today.detection:.1%}, {result.today.share_tempted:.1%} are "
            f"tempted, and fraud costs {result.today.fraud_loss:,.0f} a year. "
            f"The gap is {result.gap * 100:+z.1f} points."
        )
    if result.prevention:
        best = result.prevention.best
        say(
            f"The best spend is {best.prevention_cost:,.0f}: it detects {best.detection:.1%} "
            f"and leaves {best.fraud_loss:,.0f} of fraud."
        )
    if result.by_class:
        say()
        print_table(
            ["class", "policies", "claim probability", "overcharge", "detection needed"],
            [
                [
                    each.name,
                    f"{each.policies:,}",
                    f"{each.claim_probability:.1%}",
                    f"{each.overcharge:,.0f}",
                    f"{each.detection_needed:.1%}",
                ]
                for each in result.by_class
            ],
        )
    if result.by_year:
        say()
        print_table(
            ["year", "detection", "needed", "gap in points", "spend to close it"],
            [
                [
                    str(year.year),
                    f"{year.detection:.1%}",
                    f"{year.detection_needed:.1%}",
                    f"{year.gap * 100:+z.1f}",
                    "–" if year.spend is None else f"{year.spend:,.0f}",
                ]
                for year in result.by_year
            ],
        )
