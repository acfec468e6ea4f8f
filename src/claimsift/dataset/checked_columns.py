"""Find the column that says which claims were checked, when the user names none."""

from dataclasses import replace

import numpy as np

from claimsift.dataset.checks.was_checked import CheckedMarker, checked_marker
from claimsift.dataset.left_out import LeftOut
from claimsift.dataset.roles import Assignment, with_left_out
from claimsift.findings import Finding
from claimsift.reading.columns.column import Columns
from claimsift.wording import Text, setting


def find_checked_markers(
    columns: Columns, assigned: Assignment, outcome: np.ndarray, is_worklist: bool
) -> list[CheckedMarker]:
    """Find the columns that mark checked claims. The one that marks the fewest comes first.

    A worklist records its own checks, so there only a plain yes or no adds to that record.
    """
    taken = {*assigned.left_out, *assigned.kept, assigned.roles.amount}
    taken |= {operation.name for operation in assigned.derived}
    found = (checked_marker(columns[name], outcome) for name in columns if name not in taken)
    markers = [marker for marker in found if marker and (marker.says_yes or not is_worklist)]
    return sorted(
        markers, key=lambda marker: (marker.checked.sum(), not marker.says_yes, marker.column)
    )


def _finding(marker: CheckedMarker, outcome: np.ndarray, is_first: bool) -> Finding:
    """Warn that the marker is left out. The first marker also decides which claims are used."""
    unchecked, frauds = int(np.sum(~marker.checked)), int(np.sum(outcome[~marker.checked] == 1))
    message: Text = (
        f'"{marker.column}" seems to say whether a claim was checked: the {unchecked:,} claims '
        f"that it does not mark as checked hold {frauds:,} frauds. It is left out"
    )
    if is_first:
        message += ", and only checked claims are learned from, as with " + setting("investigated")
    hint: Text = "If it is known when a claim comes in and decides no check, pass "
    hint += setting("keep", marker.column) + "."
    evidence: dict[str, float | str] = {"unchecked": unchecked, "frauds": frauds}
    return Finding("marks-checked", "warning", marker.column, message + ".", hint, evidence)


def set_markers_aside(
    assigned: Assignment, markers: list[CheckedMarker], outcome: np.ndarray
) -> tuple[Assignment, list[Finding]]:
    """Leave the marker columns out, and return a warning for each.

    If the first is a plain yes or no, it gets the role `investigated`, so that the model reads
    later files by it too.
    """
    if markers and markers[0].says_yes:
        roles = assigned.roles.model_copy(update={"investigated": markers[0].column})
        assigned = replace(assigned, roles=roles)
    reasons = {marker.column: LeftOut("marks-checked") for marker in markers}
    findings = [_finding(marker, outcome, marker is markers[0]) for marker in markers]
    return with_left_out(assigned, reasons), findings
