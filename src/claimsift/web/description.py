"""What the server says of its model. Parts are named one by one, so no stored row gets out."""

from typing import Any

from claimsift.reading.columns.column import ColumnType
from claimsift.scoring.model_file.fraud_artifact import BaseArtifact, FraudArtifact
from claimsift.scoring.rules.declarations import RuleSet
from claimsift.scoring.rules.rulebook import Rulebook
from claimsift.web.settings import Limits

_MEANINGS = {
    "number": "A number, or text that spells one.",
    "date": "A date, best as 2025-01-31.",
    "category": "A category. A value that training never saw is scored, with a notice.",
    "text": "Text.",
    "code": "A code, best as text: its spelling is exact, so 0042 is not 42.",
    "time": "A time of day, best as 16:28.",
}


def _categories(model: BaseArtifact, kind: ColumnType) -> list[str]:
    return [level for item in model.inputs if item.name == kind.name for level in item.levels]


def _column(model: BaseArtifact, kind: ColumnType) -> dict[str, Any]:
    stored = {
        "categories": _categories(model, kind),
        "decimal": kind.decimal,
        "date_format": kind.date_format,
    }
    return {"kind": kind.kind} | {name: value for name, value in stored.items() if value}


def _needed_types(model: BaseArtifact, rules: Rulebook | None) -> list[ColumnType]:
    if rules is None:
        return model.needed_types
    typed = {kind.name: kind for kind in (*model.needed_types, *rules.types)}
    names = rules.names_with(model.needed_types)
    return [typed.get(name, ColumnType(name, "text")) for name in names]


def describe_columns(model: BaseArtifact, rules: Rulebook | None) -> dict[str, Any]:
    return {kind.name: _column(model, kind) for kind in _needed_types(model, rules)}


def describe_rules(rules: RuleSet) -> dict[str, Any]:
    """Names and actions only: conditions and watch lists would tell how to avoid a referral."""
    named = [{"name": rule.name, "action": rule.action} for rule in rules.rules]
    return {"file": rules.name, "sha256": rules.checksum, "rules": named}


def describe(model: FraudArtifact, limits: Limits, rules: Rulebook | None) -> dict[str, Any]:
    """The answer of GET /v1/model."""
    forecast, facts = model.forecast, model.facts
    return {
        "model": facts.model,
        "rows": facts.rows,
        "holds_claims": model.holds_claims,
        "cutoff": model.policy.cutoff,
        "cutoff_on": model.policy.cutoff_on,
        "capacity": model.policy.capacity,
        "money": model.policy.money,
        "amount": model.roles.amount,
        "expected": forecast and {"claims": forecast.claims, **model.expected},
        "columns": describe_columns(model, rules),
        "limits": limits,
        "rules": rules and describe_rules(rules.declared),
    }


def _value_schema(model: BaseArtifact, kind: ColumnType) -> dict[str, Any]:
    forms: list[dict[str, Any]] = [{"type": "string"}, {"type": "number"}, {"type": "null"}]
    if kind.kind == "number":
        forms[:2] = forms[1::-1]
    elif kind.kind == "date":
        forms.insert(0, {"type": "string", "format": "date"})
    elif kind.kind != "time":
        forms.insert(2, {"type": "boolean"})
    if kind.kind in ("text", "code"):
        forms.append({"type": "array", "items": {"type": ["string", "integer", "null"]}})
    if categories := _categories(model, kind):
        forms.insert(0, {"type": "string", "enum": categories})
    return {"description": _MEANINGS[kind.kind], "anyOf": forms}


def request_schema(model: BaseArtifact, limits: Limits, rules: Rulebook | None) -> dict[str, Any]:
    """The OpenAPI request body of a call to score."""
    columns = {kind.name: _value_schema(model, kind) for kind in _needed_types(model, rules)}
    claim = {
        "title": "Claim",
        "description": "Every column is needed, as null where blank. Other fields are ignored.",
        "type": "object",
        "properties": columns,
        "required": list(columns),
    }
    schema = {
        "type": "object",
        "properties": {"claims": {"type": "array", "items": claim, "maxItems": limits.claims}},
        "required": ["claims"],
        "additionalProperties": False,
    }
    return {"required": True, "content": {"application/json": {"schema": schema}}}
