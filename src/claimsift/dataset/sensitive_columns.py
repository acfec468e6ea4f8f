"""Leave personal traits out of a model, and choose the columns to report fairness for.

A trait is something about a person, such as their sex. The `RATING_FACTORS` are those that insurers
commonly price by (age, education and income), and they stay inputs. An `Assignment` has the
columns' roles, or special uses, and those that are left out. A finding is a warning or a note for
the user.
"""

from collections.abc import Collection
from dataclasses import replace

from claimsift.dataset.checks.sensitive import SENSITIVE, sensitive_column
from claimsift.dataset.checks.traits import PERSONAL_NAME, RATING_FACTORS
from claimsift.dataset.left_out import LeftOut
from claimsift.dataset.roles import Assignment, with_left_out
from claimsift.dataset.settings import ClaimSettings
from claimsift.findings import Finding
from claimsift.reading.columns.column import Columns
from claimsift.wording import Text, setting


def _with_decision(finding: Finding, is_used: bool, is_reported: bool) -> Finding:
    """Add what was done with the column, and how to do otherwise."""
    is_rating_factor = finding.evidence["trait"] in RATING_FACTORS
    hint: Text
    if not is_used:
        decision, hint = "It is left out", "If using it is lawful, pass " + setting("keep") + "."
    elif is_rating_factor:
        decision = "It is used as an ordinary rating factor"
        hint = "To leave it out, pass " + setting("protected") + "."
    else:
        decision, hint = "It is used, as the settings ask", "Check that this is lawful."
    if is_reported:
        decision += ", and fairness is reported for it"
    severity = "warning" if is_used and not is_rating_factor else finding.severity
    return replace(finding, severity=severity, message=f"{finding.message} {decision}.", hint=hint)


def set_sensitive_aside(
    columns: Columns, assigned: Assignment, settings: ClaimSettings, texts: Collection[str]
) -> tuple[Assignment, list[Finding]]:
    """Leave out the traits that are no rating factors, unless the settings ask for them.

    `texts` are the columns that the user named as free text. The result's roles name the columns
    whose groups get fairness figures: `protected` if left out, and `sensitive_inputs` if used.
    """
    asked_for = {*assigned.kept, *texts, assigned.roles.amount}
    protected, reported, findings = [], [], []
    for name in sorted(columns):
        if name in assigned.left_out or not (finding := sensitive_column(columns[name])):
            continue
        trait = finding.evidence["trait"]
        is_used = trait in RATING_FACTORS or name in asked_for or settings.uses_sensitive_columns
        has_groups = trait != PERSONAL_NAME and columns[name].kind != "text"
        if not is_used:
            assigned = with_left_out(assigned, {name: LeftOut(SENSITIVE)})
        if has_groups and is_used:
            reported.append(name)
        elif has_groups:
            protected.append(name)
        findings.append(_with_decision(finding, is_used, has_groups and settings.task == "fraud"))
    roles = assigned.roles.model_copy(
        update={
            "protected": (*assigned.roles.protected, *protected),
            "sensitive_inputs": tuple(name for name in reported if name not in assigned.left_out),
        }
    )
    return replace(assigned, roles=roles), findings
