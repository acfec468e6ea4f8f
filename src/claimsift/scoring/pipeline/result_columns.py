"""The one list of the columns that claimsift adds to a worklist. No model learns from them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from claimsift.reading.cells.table import Table
from claimsift.scoring.linked_claims import linked_claim_names
from claimsift.scoring.pipeline.assessment import Assessment
from claimsift.scoring.provenance import PROVENANCE_COLUMNS
from claimsift.scoring.reasons.fraud import MAX_REASONS

SCORE = "fraud_score"
# A model of amounts or classes adds these, and a column for each class that begins with the last.
PREDICTED, LOW, HIGH, PROBABILITY_OF = (
    "predicted",
    "predicted_low",
    "predicted_high",
    "probability_",
)


@dataclass(frozen=True)
class ResultColumn:
    """A result, and how each front end shows it.

    Where `values` gives None, a `nullable` column is blank and any other is left out. One
    that is `optional` may be absent from a worklist.
    `number_format` is for a workbook. A column with a `description` is in the HTTP answer, and
    one with a `page_key` is sent to the page under that key. A `common_name` is one that an
    insurer may give to a column of its own.
    """

    name: str
    value_type: type
    values: Callable[[Assessment], np.ndarray | pa.Array | None]
    nullable: bool = False
    optional: bool = False
    number_format: str | None = None
    description: str | None = None
    page_key: str | None = None
    common_name: bool = False

    def find_in(self, table: Table) -> str | None:
        """The table's spelling of this result. A common name counts only where `score` put it."""
        name = table.find(self.name)
        if not (name and self.common_name):
            return name
        if not (is_worklist(table) and (score := table.find(SCORE))):
            return None
        if table.find(displaced_name(self.name)):
            return name
        # The insurer's columns come before the score, or were added after all the results.
        place = table.names.index(name)
        earlier = {table.find(each.name) for each in RESULT_COLUMNS[: RESULT_COLUMNS.index(self)]}
        among = name not in columns_after_results(table) or table.names[place - 1] in earlier
        return name if place > table.names.index(score) and among else None


def displaced_name(name: str) -> str:
    """What a worklist calls an input column whose name is a result's."""
    return f"{name} (input)"


def _reason(place: int) -> ResultColumn:
    return ResultColumn(
        f"reason_{place + 1}", str, lambda a: a.reasons.texts[:, place] if a.reasons else None
    )


RULES = ResultColumn(
    "rules", str, lambda a: a.fired.names if a.fired else None, optional=True, common_name=True
)
LINKED_CLAIMS = ResultColumn(
    "linked_claims",
    str,
    lambda a: linked_claim_names(a.batch.linked) if a.batch.linked else None,
    optional=True,
    description='The claims that this one is linked to, with "; " between them. '
    "Absent if the model has no links.",
    common_name=True,
)
# The first marks where a worklist's input columns end.
RESULT_COLUMNS = (
    ResultColumn(
        SCORE,
        float,
        lambda a: a.decisions.score,
        number_format="0.0000",
        description="Higher is more suspect.",
        page_key="score",
    ),
    ResultColumn(
        "fraud_probability",
        float,
        lambda a: a.decisions.probability,
        nullable=True,
        number_format="0.0%",
        description="Null only for a one-class model.",
        page_key="probability",
    ),
    ResultColumn(
        "fraud_rank", int, lambda a: a.ranking.rank if a.ranking else None, number_format="0"
    ),
    ResultColumn(
        "refer",
        bool,
        lambda a: a.decisions.refer,
        description="Whether the claim meets the model's stored cutoff, unless a rule decides.",
    ),
    RULES,
    ResultColumn(
        "expected_saving",
        float,
        lambda a: a.decisions.saving,
        optional=True,
        number_format="#,##0.00",
        description="Absent if training had no money.",
        page_key="saving",
    ),
    *map(_reason, range(MAX_REASONS)),
    LINKED_CLAIMS,
    ResultColumn("audit", bool, lambda a: a.ranking.audit if a.ranking else None, optional=True),
    ResultColumn(
        "check_probability",
        float,
        lambda a: a.ranking.check_probability if a.ranking else None,
        optional=True,
        number_format="0.0%",
    ),
)


def results_of(assessment: Assessment) -> Iterator[tuple[ResultColumn, Any]]:
    """The columns that these claims get, each with its values, or None if it is blank."""
    for column in RESULT_COLUMNS:
        if (values := column.values(assessment)) is not None or column.nullable:
            yield column, values


def input_count(names: list[str]) -> int:
    """How many of a worklist's columns come before its results."""
    # One kind of model may have scored the output of the other.
    return max(names.index(first) for first in (SCORE, PREDICTED) if first in names)


def _results(table: Table) -> list[str]:
    """The results that are known by their names alone."""
    names = (column.name for column in RESULT_COLUMNS if not column.common_name)
    return list(filter(None, map(table.find, names)))


def result_columns(table: Table) -> list[str]:
    """The table's spellings of the result and provenance columns that it has."""
    results = (column.find_in(table) for column in RESULT_COLUMNS)
    return list(filter(None, (*results, *map(table.find, PROVENANCE_COLUMNS))))


def prediction_columns(table: Table) -> list[str]:
    """The columns that a model of amounts or classes added last, if one scored the table."""
    first, reason = table.find(PREDICTED), table.find("reason_1")
    if not (first and reason):
        return []
    start, end = table.names.index(first), table.names.index(reason)
    between = table.names[start + 1 : end]
    if not between or not all(n in (LOW, HIGH) or n.startswith(PROBABILITY_OF) for n in between):
        return []
    last = [f"reason_{place + 1}" for place in range(MAX_REASONS)]
    last += [LINKED_CLAIMS.name, *PROVENANCE_COLUMNS]
    return [first, *between, *(name for name in table.names[end:] if name in last)]


def columns_after_results(table: Table) -> list[str]:
    """A worklist's columns to the right of its results, on either side of its provenance."""
    return table.names[max(map(table.names.index, _results(table))) + 1 :]


def is_worklist(table: Table) -> bool:
    """Whether `score` wrote the table. An insurer's file may have one or two such names too."""
    return len(_results(table)) >= 3
