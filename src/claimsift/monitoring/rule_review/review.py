"""All that a report says of a file's rules."""

from collections.abc import Iterator
from dataclasses import dataclass

from claimsift.findings import Finding
from claimsift.monitoring.rule_review.bars import LEAST_LIFT, BarKind, ReviewCapacity
from claimsift.monitoring.rule_review.comparison import StrategyComparison, compare_ways
from claimsift.monitoring.rule_review.judged import JudgedClaims
from claimsift.monitoring.rule_review.records import RuleRecord, rule_records
from claimsift.monitoring.rule_review.suggestions import Suggestions
from claimsift.scoring.rules.declarations import RuleSet
from claimsift.scoring.rules.fired import FiredRules

_BARS: dict[BarKind, str] = {
    "random": f"the least for a red flag, {LEAST_LIFT} times that of any claim, is",
    "review-cost": "a review costs",
    "borderline": "the model's borderline claims give",
}
_HINTS = {
    "refer": 'Narrow it, remove it, or make its action "flag".',
    "clear": "Narrow it, or remove it.",
    "flag": "Narrow it, or remove it.",
}


@dataclass(frozen=True)
class RuleReview:
    """The rules on `claims` claims. It holds their names and figures, and none of their conditions.

    Unless the outcomes are `representative`, a rule's hit rate is of its checked claims only.
    """

    file: str
    sha256: str
    claims: float
    representative: bool
    has_lists: bool
    comparison: StrategyComparison | None
    records: list[RuleRecord]
    suggestions: Suggestions | None


def review_rules(
    rules: RuleSet,
    claims: JudgedClaims,
    fired: FiredRules,
    capacity: ReviewCapacity,
    suggestions: Suggestions | None,
) -> RuleReview:
    return RuleReview(
        *rules.identity,
        claims.total,
        claims.representative,
        bool(rules.lists),
        compare_ways(claims, fired, capacity.share),
        list(rule_records(claims, fired, capacity)),
        suggestions,
    )


def unpaid_findings(review: RuleReview, in_money: bool) -> Iterator[Finding]:
    for record in review.records:
        if (short := record.shortfall) is None:
            continue
        gain, at_bar = (
            format(v, ",.0f" if in_money else ".1%") for v in (short.gain, short.gain_at_bar)
        )
        does = f"fires for {short.claims:,.0f} claims"
        if record.action == "clear":
            does = f"clears {short.claims:,.0f} claims that the model would refer"
        brings = f"A check of one recovers {gain}" if in_money else f"Of those, {gain} are fraud"
        yield Finding(
            "rule-does-not-pay",
            "info" if record.action == "flag" else "warning",
            None,
            f'Rule "{record.name}" {does}. {brings}, where {_BARS[short.bar]} {at_bar}.',
            _HINTS[record.action],
            {
                "rule": record.name,
                "bar": short.bar,
                "gain": short.gain,
                "at_bar": short.gain_at_bar,
            },
        )
