"""All that the page shows of a file. The browser keeps it, so the server remembers nothing."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from claimsift.findings import Finding, worst_first
from claimsift.reading.cells.arrays import string_array, take
from claimsift.reading.cells.distinct import dictionary_encode
from claimsift.scoring.batch import Batch
from claimsift.scoring.inputs.features import Input
from claimsift.scoring.model_file.fraud_artifact import FraudArtifact
from claimsift.scoring.pipeline.result_columns import RESULT_COLUMNS, is_worklist, result_columns
from claimsift.scoring.reasons.fraud import Reasons
from claimsift.scoring.reasons.value_names import format_value
from claimsift.scoring.rules.declarations import RuleSet
from claimsift.scoring.worklist.worklist import Worklist
from claimsift.web.description import describe_rules
from claimsift.web.page_links import page_links
from claimsift.web.page_wording import page_words

_BARS = 10
# A model of format 1 has one capacity's range, which holds within this factor of that capacity.
_NEAR = 1.25


def _coded(chunks: Sequence[pa.Array]) -> dict[str, Any]:
    """Each distinct text once, and for each claim its place among them."""
    texts, codes = dictionary_encode(pa.chunked_array(chunks))
    return {"texts": texts.to_pylist(), "codes": codes}


def _as_read(item: Input, values: np.ndarray, batch: Batch) -> pa.Array:
    if item.is_category and item.is_computed:
        return pa.nulls(len(values), pa.string())
    if item.is_category:
        column = batch.columns[item.name]
        return take(string_array(["", *column.levels]), column.values + 1)
    distinct, codes = np.unique(values, return_inverse=True)
    texts = ["" if value != value else format_value(value, item) for value in distinct.tolist()]
    return take(string_array(texts), codes)


def _bars(reasons: Reasons) -> dict[str, np.ndarray]:
    """Each claim's largest parts, its reasons always among them, and the sum of the others."""
    size = np.abs(reasons.parts)
    claims, places = np.nonzero(reasons.inputs >= 0)
    size[claims, reasons.inputs[claims, places]] = np.inf
    drawn = np.argsort(-size, axis=1, kind="stable")[:, :_BARS]
    parts = np.take_along_axis(reasons.parts, drawn, axis=1)
    rest = reasons.parts.sum(axis=1) - parts.sum(axis=1)
    return {"bar_inputs": drawn, "bar_parts": parts.round(3), "bar_rest": rest.round(3)}


def _shown(notice: Finding) -> dict[str, Any]:
    words = page_words(notice.message, notice.hint)
    return {"code": notice.code, "severity": notice.severity, **words}


def _backtest(model: FraudArtifact, claims: int) -> dict[str, Any] | None:
    """The range of the hit rate at some numbers of claims `checked`, to interpolate between."""
    if (forecast := model.forecast) is None:
        return None
    stored = forecast.outlooks["referred"].value
    shares = forecast.capacities or (stored / _NEAR, stored * _NEAR)
    rates = [
        {"checked": checked, "low": caught.low / checked, "high": caught.high / checked}
        for checked in (share * claims for share in shares if share)
        for caught in [forecast.at_capacity(claims, checked)]
    ]
    return {
        "hit_rates": rates,
        "any_capacity": bool(forecast.capacities),
        "only_investigated": any(f.code == "only-investigated" for f in model.facts.findings),
    }


def _rules(worklist: Worklist, rules: RuleSet | None) -> dict[str, Any] | None:
    if rules is None or worklist.fired is None:
        return None
    fired = _coded([worklist.fired.names])
    return describe_rules(rules) | {"counts": worklist.ruled_counts, "fired": fired}


def page_data(worklist: Worklist, rules: RuleSet | None = None) -> dict[str, Any]:
    """The page's JSON for a worklist that has reasons for all claims.

    Lists are in the file's order, and `order` gives the rows' places, best first. The rows of one
    claim share a `rank`, and its most suspect row comes first.
    """
    model = worklist.model
    figures: dict[str, list[np.ndarray]] = defaultdict(list)
    cells: list[pa.Table] = []
    inputs: list[list[pa.Array]] = [[] for _ in model.inputs]
    sentences: list[pa.Array] = []
    notices: dict[Finding, int] = {}
    row_notices: dict[int, list[int]] = {}
    start = 0
    for table, assessment in worklist.assessments(novelties=True):
        for at, found in assessment.notices.items():
            row_notices[start + at] = [notices.setdefault(each, len(notices)) for each in found]
        start += len(table)
        batch, reasons = assessment.batch, assessment.reasons
        assert reasons is not None
        results = {c.page_key: c.values(assessment) for c in RESULT_COLUMNS if c.page_key}
        amounts = {"amount": batch.amount, "counted_amount": batch.counted_amount}
        claim_figures = {"row": table.rows, **amounts, **results, **_bars(reasons)}
        for name, values in claim_figures.items():
            if values is not None:
                figures[name].append(values.ravel())
        cells.append(table.cells.drop_columns(result_columns(table) if is_worklist(table) else []))
        sentences.append(string_array(reasons.texts.ravel().tolist()))
        for shown, item, values in zip(inputs, model.inputs, batch.features.values.T, strict=True):
            shown.append(_as_read(item, values, batch))

    whole, ids = pa.concat_tables(cells), [*model.roles.ids, *model.facts.id_columns]
    claims, rank = worklist.claim_ranking, worklist.ranking.rank
    is_repeat = np.ones(len(worklist), bool)
    is_repeat[worklist.best_rows] = False
    return {
        "order": np.lexsort((is_repeat, rank)),
        "rank": rank,
        "referred": claims.referred,
        "rules": _rules(worklist, rules),
        "linked": worklist.linked and page_links(worklist.linked),
        "forecast": model.forecast and model.forecast.over(len(claims)),
        "backtest": _backtest(model, len(claims)),
        "notices": list(map(_shown, worst_first(worklist.notices))),
        "claim_notices": {"notices": list(map(_shown, notices)), "rows": row_notices},
        "identifier": next(filter(None, map(table.find, ids)), None),
        "columns": [{"name": name, **_coded(whole[name].chunks)} for name in whole.column_names],
        "inputs": [
            {"name": item.label, **_coded(shown)}
            for item, shown in zip(model.inputs, inputs, strict=True)
        ],
        "reasons": _coded(sentences),
        **{name: np.concatenate(values) for name, values in figures.items()},
    }
