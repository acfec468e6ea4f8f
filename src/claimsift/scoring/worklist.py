"""The worklist: every claim as it came, with its score, rank, referral and reasons.

Claims are read twice, batch by batch: a rank needs every score, and memory holds only the scores.
"""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from claimsift.artifact.model import ModelArtifact
from claimsift.columns.stream import stream_columns
from claimsift.errors import InputError, nearest_hint
from claimsift.findings import Finding
from claimsift.io.reader import Source
from claimsift.io.table import ReadOptions, Table
from claimsift.measures.shares import parse_capacity, parse_share
from claimsift.progress import stage
from claimsift.scoring.assessment import Batch, prepare
from claimsift.scoring.novelties import Novelty, count_novelties, novelty_findings
from claimsift.scoring.reasons import reasons_for
from claimsift.scoring.result_columns import REASON_COLUMNS, is_worklist, result_columns

_REASONS = ("all", "referred", "none")


@dataclass(frozen=True)
class WorklistOptions:
    """`capacity` is a count (int) or a share (float) of this batch, in place of the cutoff."""

    reasons: str = "referred"
    capacity: int | float | None = None
    audit: float | None = None
    seed: int = 0


def worklist_options(
    reasons: str, capacity: str | float | None, audit: str | float | None, seed: int
) -> WorklistOptions:
    """A request from settings as users give them."""
    if (who := reasons.strip().lower()) not in _REASONS:
        raise InputError(f'--reasons is "{reasons}".', nearest_hint(reasons, _REASONS))
    limit = None if capacity is None else parse_capacity(capacity)
    return WorklistOptions(
        who, limit, None if audit is None else parse_share(audit, "--audit"), seed
    )


@dataclass(frozen=True)
class Worklist:
    """What is known of all claims after the first reading. `batches` is the second."""

    model: ModelArtifact
    source: Source
    options: ReadOptions
    request: WorklistOptions
    raw: np.ndarray
    rank: np.ndarray
    refer: np.ndarray
    audit: np.ndarray | None
    notices: list[Finding]
    only_batch: tuple[Table, Batch] | None

    def __len__(self) -> int:
        return len(self.raw)

    def parts(self) -> Iterator[tuple[Table, Batch, slice]]:
        """The claims again, each batch with its place among them all."""
        stream = _stream(self.model, self.source, self.options, [])
        start = 0
        for table, batch in [self.only_batch] if self.only_batch else stream:
            yield table, batch, slice(start, start + len(table))
            start += len(table)

    def batches(self) -> Iterator[pa.Table]:
        for table, batch, rows in self.parts():
            cells = _input_cells(table)
            for name, values in self._added(batch, rows).items():
                cells = cells.append_column(name, values)
            yield cells

    def _added(self, batch: Batch, rows: slice) -> dict[str, pa.Array]:
        decided, refer = self.model.policy.decide(self.raw[rows], batch.amount), self.refer[rows]
        unknown = pa.nulls(len(refer), pa.float64())
        added = {
            "fraud_score": decided.score,
            "fraud_probability": unknown if decided.probability is None else decided.probability,
            "fraud_rank": self.rank[rows],
            "refer": refer,
        }
        if decided.saving is not None:
            added["expected_saving"] = decided.saving
        who = self.request.reasons
        explained = np.flatnonzero(
            refer if who == "referred" else np.full(len(refer), who == "all")
        )
        texts = np.full((len(refer), len(REASON_COLUMNS)), "", object)
        texts[explained] = reasons_for(self.model, batch, explained).texts
        added |= dict(zip(REASON_COLUMNS, texts.T, strict=True))
        if self.audit is not None:
            added["audit"] = self.audit[rows]
            added["check_probability"] = np.where(refer, 1.0, self._audit_share)
        return {name: pa.array(values) for name, values in added.items()}

    @property
    def _audit_share(self) -> float:
        unreferred = len(self) - int(self.refer.sum())
        return 0.0 if self.audit is None else np.count_nonzero(self.audit) / max(unreferred, 1)


def _input_cells(table: Table) -> pa.Table:
    """An earlier worklist's additions give way. The insurer's own column of such a name stays."""
    taken = result_columns(table)
    if is_worklist(table):
        return table.cells.drop_columns(taken)
    return table.cells.rename_columns({name: f"{name} (input)" for name in taken})


def _stream(
    model: ModelArtifact, source: Source, options: ReadOptions, notices: list[Finding]
) -> Iterator[tuple[Table, Batch]]:
    for table, typed in stream_columns(source, model.needed_types, options):
        notices += table.notices + typed.notices
        yield table, prepare(model, typed.columns)


def _ranks(priority: np.ndarray) -> np.ndarray:
    """1 is the most suspect. Claims that tie exactly keep their order in the file."""
    rank = np.empty(len(priority), np.int32)
    rank[np.argsort(-priority, kind="stable")] = np.arange(1, len(priority) + 1, dtype=np.int32)
    return rank


def _audit_sample(refer: np.ndarray, share: float, seed: int) -> np.ndarray:
    unreferred = np.flatnonzero(~refer)
    count = math.ceil(round(share * len(unreferred), 6))
    audit = np.zeros(len(refer), bool)
    audit[np.random.default_rng(seed).choice(unreferred, count, replace=False)] = True
    return audit


def score_claims(
    model: ModelArtifact, source: Source, options: ReadOptions, request: WorklistOptions
) -> Worklist:
    raws, priorities, refers = [], [], []
    notices: list[Finding] = []
    novel: Counter[Novelty] = Counter()
    with stage("Scoring claims"):
        for table, batch in _stream(model, source, options, notices):
            raws.append(model.predictor.score(batch.features.values))
            decided = model.policy.decide(raws[-1], batch.amount)
            priorities.append(decided.priority)
            refers.append(decided.refer)
            novel += count_novelties(model, batch)
            only_batch = (table, batch) if len(raws) == 1 else None
    raw, refer, rank = np.concatenate(raws), np.concatenate(refers), _ranks(np.hstack(priorities))
    if (limit := request.capacity) is not None:
        refer = rank <= (limit if isinstance(limit, int) else max(1, round(limit * len(rank))))
    audit = None if request.audit is None else _audit_sample(refer, request.audit, request.seed)
    notices = [*dict.fromkeys(notices), *novelty_findings(novel, len(raw))]
    return Worklist(model, source, options, request, raw, rank, refer, audit, notices, only_batch)
