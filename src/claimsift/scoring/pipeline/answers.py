"""Score claims that were posted as JSON, and give each its JSON answer.

A notice, or finding, is a remark on a claim, such as that it has an unknown category. A link is a
column, such as a phone number, whose shared values tie claims together.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from claimsift.findings import Finding
from claimsift.reading.columns.records import ClaimRecord
from claimsift.scoring.model_file.storage import AnyArtifact
from claimsift.scoring.pipeline.scored_claims import ScoredClaims
from claimsift.scoring.pipeline.steps import link_posted, read_posted, score_batch
from claimsift.scoring.rules.rulebook import Rulebook
from claimsift.wording import as_flag

_NOTICE_FIELDS = ("code", "severity", "column", "message", "hint")


def _notice_as_json(finding: Finding) -> dict[str, Any]:
    """Return a finding as JSON, with any setting that it names spelt as a command-line flag."""
    rendered = finding.rendered(as_flag)
    return {name: getattr(rendered, name) for name in _NOTICE_FIELDS}


def notices_as_json(
    claims: int, *noticed: Mapping[int, list[Finding]]
) -> list[list[dict[str, Any]]]:
    """Return a list of JSON notices for each claim. `claims` is the number of claims.

    Each mapping in `noticed` has findings by a claim's position, counted from 0.
    """
    notices: list[list[dict[str, Any]]] = [[] for _ in range(claims)]
    for by_row in noticed:
        for row, findings in by_row.items():
            notices[row] += map(_notice_as_json, findings)
    return notices


def json_answers(
    scored: ScoredClaims, noticed: Mapping[int, list[Finding]]
) -> list[dict[str, Any]]:
    """Return each claim's answer. `noticed` has the findings from reading each claim."""
    fields = scored.answer_fields()
    fields["notices"] = notices_as_json(len(scored.raw), noticed, scored.notices)
    return [dict(zip(fields, claim, strict=True)) for claim in zip(*fields.values(), strict=True)]


def score_records(
    model: AnyArtifact, records: Sequence[ClaimRecord], rules: Rulebook | None = None
) -> list[dict[str, Any]]:
    """Score JSON claims and return their answers. Only through links does one affect another."""
    if not records:
        return []
    claims = read_posted(model, records, rules)
    linked = link_posted(model, records, claims)
    return json_answers(score_batch(model, claims, linked, rules, "all"), claims.noticed)
