"""All that the page shows of a file. The browser keeps it, so the server remembers nothing."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from claimsift.features.inputs import Input
from claimsift.io.arrays import strings, take
from claimsift.io.distinct import encode
from claimsift.scoring.batch import Batch
from claimsift.scoring.reasons import Reasons, spell
from claimsift.scoring.result_columns import is_worklist, result_columns, results_of
from claimsift.scoring.worklist import Worklist
from claimsift.server.page_wording import page_words

_BARS = 10


def _coded(chunks: Sequence[pa.Array]) -> dict[str, Any]:
    """Each distinct text once, and for each claim its place among them."""
    texts, codes = encode(pa.chunked_array(chunks))
    return {"texts": texts.to_pylist(), "codes": codes}


def _as_read(item: Input, values: np.ndarray, batch: Batch) -> pa.Array:
    if item.is_category:
        column = batch.columns[item.name]
        return take(strings(["", *column.levels]), column.values + 1)
    distinct, codes = np.unique(values, return_inverse=True)
    texts = ["" if value != value else spell(value, item) for value in distinct.tolist()]
    return take(strings(texts), codes)


def _bars(reasons: Reasons) -> dict[str, np.ndarray]:
    """Each claim's largest parts, its reasons always among them, and the sum of the others."""
    size = np.abs(reasons.parts)
    claims, places = np.nonzero(reasons.inputs >= 0)
    size[claims, reasons.inputs[claims, places]] = np.inf
    drawn = np.argsort(-size, axis=1, kind="stable")[:, :_BARS]
    parts = np.take_along_axis(reasons.parts, drawn, axis=1)
    rest = reasons.parts.sum(axis=1) - parts.sum(axis=1)
    return {"bar_inputs": drawn, "bar_parts": parts.round(3), "bar_rest": rest.round(3)}


def page_data(worklist: Worklist) -> dict[str, Any]:
    """The page's JSON for a worklist that has reasons for all claims.

    Lists are in the file's order, and `order` gives the claims' places, best first.
    """
    model = worklist.model
    figures: dict[str, list[np.ndarray]] = defaultdict(list)
    cells: list[pa.Table] = []
    inputs: list[list[pa.Array]] = [[] for _ in model.inputs]
    sentences: list[pa.Array] = []
    for table, assessment in worklist.assessments():
        batch, reasons = assessment.batch, assessment.reasons
        assert reasons is not None
        results = {c.page_key: values for c, values in results_of(assessment) if c.page_key}
        claim_figures = {"row": table.rows, "amount": batch.amount, **results, **_bars(reasons)}
        for name, values in claim_figures.items():
            if values is not None:
                figures[name].append(values.ravel())
        cells.append(table.cells.drop_columns(result_columns(table) if is_worklist(table) else []))
        sentences.append(strings(reasons.texts.ravel().tolist()))
        for shown, item, values in zip(inputs, model.inputs, batch.features.values.T, strict=True):
            shown.append(_as_read(item, values, batch))

    whole, ids = pa.concat_tables(cells), [*model.roles.ids, *model.facts.id_columns]
    return {
        "order": np.argsort(worklist.ranking.rank),
        "referred": int(worklist.ranking.refer.sum()),
        "forecast": model.forecast and model.forecast.over(len(worklist)),
        "notices": [
            {"code": notice.code, "severity": notice.severity}
            | page_words(notice.message, notice.hint)
            for notice in worklist.notices
        ],
        "identifier": next(filter(None, map(table.find, ids)), None),
        "columns": [{"name": name, **_coded(whole[name].chunks)} for name in whole.column_names],
        "inputs": [
            {"name": item.label, **_coded(shown)}
            for item, shown in zip(model.inputs, inputs, strict=True)
        ],
        "reasons": _coded(sentences),
        **{name: np.concatenate(values) for name, values in figures.items()},
    }
