"""The section on rules, which the training and monitoring reports share."""

from markupsafe import Markup

from claimsift.report import rule_sentences as words
from claimsift.report.page import render


def rules_section(review: words.Review | None, basis: str = "") -> Markup:
    """Render a review of rules, if any, as HTML. `basis` says which claims they were judged on."""
    if review is None:
        return Markup()
    return Markup(render("rules.html", review=review, basis=basis, words=words))
