"""The forecast in one sentence, for the report and the terminal."""

from claimsift.report.training_capacity import Summary


def headline(summary: Summary) -> str:
    """State how many frauds to expect at a fixed capacity, with any caveat on that forecast."""
    expected = summary["expected"]
    caught = expected["frauds_at_capacity"]
    sentence = (
        f"Of {expected['claims']:,} claims, refer the best {expected['referred']['value']:,.0f} "
        f"and expect {caught['low']:,.0f}–{caught['high']:,.0f} frauds"
    )
    caveats = []
    if summary["checked"]:
        caveats.append("speaks only for claims like those checked")
    if summary["validation"] != "forward":
        caveats.append("may be too high: no later period could test it")
    return sentence + (f". That {', and '.join(caveats)}" if caveats else "")


def scope_note(summary: Summary) -> str:
    """Say which claims the forecast applies to, if only some kinds of claim were investigated."""
    if not (checked := summary["checked"]):
        return ""
    if checked["share"] == 1:
        return "The checked claims look like the others, but were not picked at random."
    note = (
        f"{checked['share']:.0%} of claims are of the kinds that were checked. The AUC and the "
        "share of fraud caught are for those alone."
    )
    if (unlike := summary["expected"]["referred"]["value"] - checked["referrals"]) >= 0.5:
        note += (
            f" For referrals of other kinds (about {unlike:,.0f}) the forecast counts no fraud, "
            "except at the top of its range."
        )
    return note
