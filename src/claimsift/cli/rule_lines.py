"""A review of rules, in a few plain lines."""

from claimsift.cli.terminal import print_table, say
from claimsift.report.rule_sentences import WAYS, Review, comparison_sentences, hindsight_sentence


def print_rule_review(review: Review | None) -> None:
    if review is None:
        return
    say(f"\nThe rules of {review['file']}, on {review['claims']:,.0f} claims", "bold")
    if comparison := review["comparison"]:
        caught = {label: comparison["ways"][way]["frauds_caught"] for way, label in WAYS.items()}
        rows = [
            (label, f"{frauds['value']:,.0f}", f"{frauds['low']:,.0f} to {frauds['high']:,.0f}")
            for label, frauds in caught.items()
        ]
        print_table((f"Picking {comparison['referred']:,.0f} by", "frauds", "90% range"), rows)
    say(" ".join(comparison_sentences(review)))
    if comparison and (caution := hindsight_sentence(review)):
        say(caution)
    if unpaid := [f'"{r["name"]}"' for r in review["records"] if r["verdict"] == "does-not-pay"]:
        say(f"Not paying: {', '.join(unpaid)}.")
    for rule in (review["suggestions"] or {}).get("rules", ()):
        say(f"Consider: {rule['name']} ({rule['hit_rate']['value']:.0%} fraud, on other claims).")
