"""The one list of the columns that claimsift adds to a worklist. No model learns from them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from claimsift.io.table import Table
from claimsift.scoring.assessment import Assessment
from claimsift.scoring.linked_claims import linked_claim_names
from claimsift.scoring.provenance import PROVENANCE_COLUMNS
from claimsift.scoring.reasons import MOST_REASONS

RULES, LINKED_CLAIMS = "rules", "linked_claims"


@dataclass(frozen=True)
class ResultColumn:
    """A result, and how each front end shows it.

    Where `values` gives None, a `nullable` column is blank and any other is left out. One
    that is `optional` may be absent from a worklist.
    `number_format` is for a workbook. A column with a `description` is in the HTTP answer, and
    one with a `page_key` is sent to the page under that key.
    """

    name: str
    value_type: type
    values: Callable[[Assessment], np.ndarray | pa.Array | None]
    nullable: bool = False
    optional: bool = False
    number_format: str | None = None
    description: str | None = None
    page_key: str | None = None


def _reason(place: int) -> ResultColumn:
    return ResultColumn(
        f"reason_{place + 1}", str, lambda a: a.reasons.texts[:, place] if a.reasons else None
    )


# The first marks where a worklist's input columns end.
RESULT_COLUMNS = (
    ResultColumn(
        "fraud_score",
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
    ResultColumn(RULES, str, lambda a: a.fired.names if a.fired else None, optional=True),
    ResultColumn(
        "expected_saving",
        float,
        lambda a: a.decisions.saving,
        optional=True,
        number_format="#,##0.00",
        description="Absent if training had no money.",
        page_key="saving",
    ),
    *map(_reason, range(MOST_REASONS)),
    ResultColumn(
        LINKED_CLAIMS,
        str,
        lambda a: linked_claim_names(a.batch.linked) if a.batch.linked else None,
        optional=True,
        description='The earlier claims that this one is linked to, with "; " between them. '
        "Absent if the model has no links.",
    ),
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
    return names.index(RESULT_COLUMNS[0].name)


def _results(table: Table) -> list[str]:
    # Any file may have a column "rules": `without_fired_rules` removes one that is a result.
    names = (column.name for column in RESULT_COLUMNS if column.name != RULES)
    found = list(filter(None, map(table.find, names)))
    # An insurer may count linked claims too. Its column comes before any score.
    linked, score = table.find(LINKED_CLAIMS), table.find(RESULT_COLUMNS[0].name)
    if linked and not (score and table.names.index(score) < table.names.index(linked)):
        found.remove(linked)
    return found


def result_columns(table: Table) -> list[str]:
    """The table's spellings of the result and provenance columns that it has."""
    return [*_results(table), *filter(None, map(table.find, PROVENANCE_COLUMNS))]


def columns_after_results(table: Table) -> list[str]:
    """A worklist's columns to the right of its results, on either side of its provenance."""
    return table.names[max(map(table.names.index, _results(table))) + 1 :]


def is_worklist(table: Table) -> bool:
    """Whether `score` wrote the table. An insurer's file may have one or two such names too."""
    return len(_results(table)) >= 3
