"""The worklist: every claim as it came, with its score, rank, referral and reasons.

A rank needs every score, so the batches of one reading are gone through twice.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import cast, get_args

import numpy as np
import pyarrow as pa

from claimsift.artifact.model import ModelArtifact
from claimsift.columns.stream import ColumnStream, stream_columns
from claimsift.errors import InputError, nearest_hint
from claimsift.findings import Finding
from claimsift.io.reader import Source
from claimsift.io.table import ReadOptions, Table
from claimsift.measures.shares import parse_capacity, parse_share
from claimsift.progress import stage
from claimsift.scoring.assessment import Assessment, ReasonsFor, assess
from claimsift.scoring.novelties import Novelty, count_novelties, novelty_findings, odd_amount_cells
from claimsift.scoring.ranking import Ranking, rank_claims
from claimsift.scoring.result_columns import is_worklist, result_columns, results_of
from claimsift.wording import setting


@dataclass(frozen=True)
class WorklistOptions:
    """What a user asks of a worklist.

    `capacity` is a count (int) or a share (float) of the file, in place of the cutoff.
    """

    reasons: ReasonsFor = "referred"
    capacity: int | float | None = None
    audit: float | None = None
    seed: int = 0


def worklist_options(
    reasons: str, capacity: str | float | None, audit: str | float | None, seed: int
) -> WorklistOptions:
    """Check and parse the settings as users give them."""
    if (who := reasons.strip().lower()) not in get_args(ReasonsFor):
        hint = nearest_hint(reasons, get_args(ReasonsFor))
        raise InputError(setting("reasons") + f' is "{reasons}".', hint)
    limit = None if capacity is None else parse_capacity(capacity)
    share = None if audit is None else parse_share(audit, setting("audit"))
    return WorklistOptions(cast(ReasonsFor, who), limit, share, seed)


@dataclass(frozen=True)
class Worklist:
    """A file's claims, scored and ranked. Reasons are worked out as its batches are taken."""

    model: ModelArtifact
    claims: ColumnStream
    request: WorklistOptions
    raw: np.ndarray
    ranking: Ranking
    notices: list[Finding]

    def __len__(self) -> int:
        return len(self.raw)

    def assessments(self, novelties: bool = False) -> Iterator[tuple[Table, Assessment]]:
        """Each batch of claims, with its final assessment. `novelties` gives that its `notices`."""
        rows = slice(0, 0)
        finish = partial(assess, self.model, reasons=self.request.reasons, novelties=novelties)
        for table, typed in self.claims:
            rows = slice(rows.stop, rows.stop + len(table))
            yield table, finish(typed.columns, raw=self.raw[rows], ranking=self.ranking[rows])

    def batches(self) -> Iterator[pa.Table]:
        """Each batch as it is written: the input's cells, and then the result columns."""
        for table, assessment in self.assessments():
            cells = _input_cells(table)
            for column, values in results_of(assessment):
                array = pa.nulls(len(table), pa.float64()) if values is None else pa.array(values)
                cells = cells.append_column(column.name, array)
            yield cells


def _input_cells(table: Table) -> pa.Table:
    """The cells without an earlier worklist's results. An insurer's column of such a name stays."""
    taken = result_columns(table)
    if is_worklist(table):
        return table.cells.drop_columns(taken)
    return table.cells.rename_columns({name: f"{name} (input)" for name in taken})


def score_claims(
    model: ModelArtifact,
    source: Source,
    options: ReadOptions,
    request: WorklistOptions,
    spool_folder: Path | None = None,
) -> Worklist:
    """Read, score and rank claims. With a `spool_folder`, a long file is not held in memory."""
    raws, priorities, refers = [], [], []
    notices: list[Finding] = []
    novel: Counter[Novelty] = Counter()
    odd_amounts: list[str] = []
    with stage("Scoring claims"):
        claims = stream_columns(source, model.needed_types, options, spool_folder=spool_folder)
        for table, typed in claims:
            assessment = assess(model, typed.columns, novelties=True)
            raws.append(assessment.raw)
            priorities.append(assessment.decisions.priority)
            refers.append(assessment.decisions.refer)
            notices += table.notices + typed.notices
            novelties = assessment.novelties or {}
            novel += count_novelties(novelties)
            odd_amounts += odd_amount_cells(novelties, assessment.batch, table.rows)
    raw = np.concatenate(raws)
    ranking = rank_claims(np.concatenate(priorities), np.concatenate(refers), request.capacity)
    if request.audit is not None:
        ranking = ranking.with_audit(request.audit, request.seed)
    notices = [*dict.fromkeys(notices), *novelty_findings(novel, len(raw), odd_amounts)]
    return Worklist(model, claims, request, raw, ranking, notices)
