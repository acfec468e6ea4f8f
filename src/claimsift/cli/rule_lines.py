"""Print how well a user's red-flag rules did on claims with known outcomes.

A review is the JSON result of that check. Its "comparison" has the frauds caught by each of three
`WAYS` to pick the same number of claims: the rules, the model, or both. Its "records" have a
verdict on each rule, and its "suggestions" propose new rules.
"""

from claimsift.cli.terminal import print_table, say
from claimsift.report.rule_sentences import WAYS, Review, comparison_sentences, hindsight_sentence


def print_rule_review(review: Review | None) -> None:
    """Print the frauds that rules and model catch, the rules that do not pay, and new ideas.

    `review` is None if no rules were given, and then nothing is printed.
    """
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
    # Rules that use lists of suspect names look too good if these very frauds added the names.
    if comparison and (caution := hindsight_sentence(review)):
        say(caution)
    records = review["records"]
    if unpaid := [f'"{rule["name"]}"' for rule in records if rule["verdict"] == "does-not-pay"]:
        say(f"Not paying: {', '.join(unpaid)}.")
    for rule in (review["suggestions"] or {}).get("rules", ()):
        say(f"Consider: {rule['name']} ({rule['hit_rate']['value']:.0%} fraud, on other claims).")
