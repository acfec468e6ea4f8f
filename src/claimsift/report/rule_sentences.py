"""A review of rules, in the same words for the terminal and the reports."""

from collections.abc import Mapping
from typing import Any

Review = Mapping[str, Any]

WAYS = {"rules": "Rules alone", "model": "The model alone", "both": "Rules, then the model"}
VERDICTS = {
    "pays": "pays",
    "does-not-pay": "does not pay",
    "beats-chance": "beats chance",
    "changes-nothing": "changes no referral",
    "undecided": "cannot tell",
    "never-fired": "never fired",
}


def _lead(lead: Mapping[str, float], measure: str, who: str, other: str) -> str:
    """Such as "the model catches 12 more frauds than the rules (4 to 20)"."""
    verb, noun = ("saves", "") if measure == "saving" else ("catches", " frauds")
    if lead["low"] <= 0 <= lead["high"]:
        gap = f"{lead['value']:+z,.0f}{noun}, range {lead['low']:+z,.0f} to {lead['high']:+z,.0f}"
        return f"{who} {verb} no more or less than {other}, as far as these claims show ({gap})."
    low, high = sorted((abs(lead["low"]), abs(lead["high"])))
    way = "more" if lead["value"] > 0 else "fewer" if noun else "less"
    size = f"{abs(lead['value']):,.0f} {way}{noun}"
    return f"{who} {verb} {size} than {other} ({low:,.0f} to {high:,.0f})."


def hindsight_sentence(review: Review) -> str:
    if review["has_lists"]:
        return "Watch lists count as they are today, with any names that these very frauds added."
    return ""


def comparison_sentences(review: Review) -> list[str]:
    if (comparison := review["comparison"]) is None:
        if not any(record["checked"] for record in review["records"]):
            return ["No claim for which a rule fired has an outcome, so no rule can be judged."]
        return [
            "Rules and model cannot be compared: too few of the claims that each would refer were "
            "checked. A random audit would allow it."
        ]
    measure, both = comparison["measure"], comparison["both_over_model"]
    sentences = [_lead(comparison["model_over_rules"], measure, "The model", "the rules")]
    if both["low"] == both["high"]:
        return [*sentences, "The rules change none of its referrals."]
    return [*sentences, _lead(both, measure, "With the rules, it", "without them")]


def unaided_sentence(review: Review) -> str:
    comparison = review["comparison"] or {}
    if not (rules := comparison.get("rules_unaided")):
        return ""
    model = comparison["model_alike"]
    return (
        f"With no limit, the rules refer {rules['referred']:,.0f} claims and catch "
        f"{rules['frauds_caught']['value']:,.0f} frauds. As many of the model's best hold "
        f"{model['frauds_caught']['value']:,.0f}."
    )
