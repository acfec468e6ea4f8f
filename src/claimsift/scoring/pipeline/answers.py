"""The answer for each JSON claim, by the scoring path that files take."""

from collections.abc import Mapping, Sequence
from typing import Any

from claimsift.findings import Finding
from claimsift.reading.cells.table import find_name
from claimsift.reading.columns.column import Columns, TypedColumns
from claimsift.reading.columns.records import ClaimRecord, TypedRecords, read_records_separately
from claimsift.reading.sources.reader import DEFAULT_READ_OPTIONS, table_from_records
from claimsift.scoring.history import LinkedClaims, link_claims, outcome_names
from claimsift.scoring.model_file.fraud_artifact import BaseArtifact, FraudArtifact
from claimsift.scoring.pipeline.assessment import Assessment, assess
from claimsift.scoring.pipeline.result_columns import results_of
from claimsift.scoring.rules.fired import FiredRules
from claimsift.scoring.rules.rulebook import Rulebook
from claimsift.wording import as_flag

_NOTICE_FIELDS = ("code", "severity", "column", "message", "hint")


def _notice(finding: Finding) -> dict[str, Any]:
    rendered = finding.rendered(as_flag)
    return {name: getattr(rendered, name) for name in _NOTICE_FIELDS}


def notices_as_json(
    claims: int, *noticed: Mapping[int, list[Finding]]
) -> list[list[dict[str, Any]]]:
    """Each claim's notices as JSON."""
    notices: list[list[dict[str, Any]]] = [[] for _ in range(claims)]
    for by_row in noticed:
        for row, findings in by_row.items():
            notices[row] += map(_notice, findings)
    return notices


def link_request(
    model: BaseArtifact, claims: Sequence[ClaimRecord], columns: Columns
) -> LinkedClaims | None:
    """The claims of a request are linked as those of a file are, with any outcomes they bring."""
    names = outcome_names(model)
    given = [
        {name: claim.get(find_name(name, list(claim)) or "") for name in names} for claim in claims
    ]
    brought = [name for name in names if any(outcome[name] is not None for outcome in given)]
    batch = table_from_records(given, brought), TypedColumns(columns)
    return link_claims(model, [batch], DEFAULT_READ_OPTIONS, few=True)[0]


def _fire(
    rules: Rulebook, claims: Sequence[ClaimRecord], read: TypedRecords, linked: LinkedClaims | None
) -> tuple[FiredRules, dict[int, list[Finding]]]:
    """The rules that fire, and notices on the columns that only they read."""
    extra = TypedRecords({}, {}, {})
    if rules.extra_types:
        extra = read_records_separately(claims, rules.extra_types)
    cells = table_from_records(claims, rules.listed_names)
    return rules.fire(cells, read.columns | extra.columns, linked), extra.notices


def score_records(
    model: FraudArtifact, claims: Sequence[ClaimRecord], rules: Rulebook | None = None
) -> list[dict[str, Any]]:
    """A `ScoredClaim` for each claim. Only through links does one depend on the others."""
    if not claims:
        return []
    read = read_records_separately(claims, model.needed_types)
    linked = link_request(model, claims, read.columns) if model.linking else None
    fired, noticed = _fire(rules, claims, read, linked) if rules else (None, {})
    assessment = assess(
        model,
        read.columns,
        linked=linked,
        reasons="all",
        novelties=True,
        spellings=read.spelt,
        fired=fired,
    )
    return answers_of(assessment, read.notices, noticed)


def answers_of(
    assessment: Assessment, *noticed: Mapping[int, list[Finding]]
) -> list[dict[str, Any]]:
    """An assessment with reasons as JSON, with what was `noticed` in reading each claim."""
    assert assessment.reasons is not None
    claims = len(assessment.raw)
    fields = {
        column.name: [None] * claims if values is None else values.tolist()
        for column, values in results_of(assessment)
        if column.description
    }
    fields["reasons"] = [list(filter(None, texts)) for texts in assessment.reasons.texts.tolist()]
    if assessment.fired is not None:
        fields["rules"] = assessment.fired.name_lists.to_pylist()
    fields["notices"] = notices_as_json(claims, *noticed, assessment.notices)
    return [dict(zip(fields, claim, strict=True)) for claim in zip(*fields.values(), strict=True)]
