"""The worklist: every claim as it came, with its score, rank, referral and reasons.

A rank needs every score, so the batches of one reading are gone through twice.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import zip_longest
from pathlib import Path
from typing import cast, get_args

import numpy as np
import pyarrow as pa

from claimsift.errors import InputError, nearest_hint
from claimsift.evaluation.shares import parse_audit, parse_capacity
from claimsift.findings import Finding
from claimsift.progress import stage
from claimsift.reading.cells.table import ReadOptions, Table, find_name
from claimsift.reading.columns.stream import BATCH_ROWS, ColumnStream, stream_columns
from claimsift.reading.sources.reader import Source
from claimsift.scoring.history import LinkedClaims, link_claims
from claimsift.scoring.joins import joined_as_trained, require_single_values
from claimsift.scoring.model_file.fraud_artifact import FraudArtifact
from claimsift.scoring.pipeline.assessment import Assessment, ReasonsFor, assess
from claimsift.scoring.pipeline.novelties import (
    Novelty,
    count_novelties,
    novelty_findings,
    odd_amount_cells,
)
from claimsift.scoring.pipeline.own_columns import with_own_columns
from claimsift.scoring.pipeline.result_columns import (
    LINKED_CLAIMS,
    RULES,
    ResultColumn,
    displaced_name,
    is_worklist,
    result_columns,
    results_of,
)
from claimsift.scoring.pipeline.unusable_inputs import UnusableInputs
from claimsift.scoring.ranking import Ranking, audit_generator, rank_claims
from claimsift.scoring.rules.declarations import Action
from claimsift.scoring.rules.fired import CLEAR, REFER, FiredRules, ruled_priority
from claimsift.scoring.rules.notices import UnmatchedValues, standing_notices
from claimsift.scoring.rules.rulebook import Rulebook
from claimsift.scoring.worklist.capacity import capacity_notices
from claimsift.scoring.worklist.repeats import claim_key, find_repeats, id_hashes, repeats_notice
from claimsift.scoring.worklist.ruled_capacity import crowding_notices
from claimsift.scoring.writers.conventions import conventions_of
from claimsift.wording import setting


@dataclass(frozen=True)
class WorklistOptions:
    """What a user asks of a worklist.

    `capacity` is a count (int) or a share (float) of the file, in place of the cutoff. `audit` is
    a count or a share of the claims that are not referred.
    """

    reasons: ReasonsFor = "referred"
    capacity: int | float | None = None
    audit: int | float | None = None
    seed: int = 0
    audit_in_capacity: bool = False


def reasons_setting(reasons: str) -> ReasonsFor:
    if (who := reasons.strip().lower()) not in get_args(ReasonsFor):
        hint = nearest_hint(reasons, get_args(ReasonsFor))
        raise InputError(setting("reasons") + f' is "{reasons}".', hint)
    return cast(ReasonsFor, who)


def worklist_options(
    reasons: str,
    capacity: str | float | None,
    audit: str | float | None,
    seed: int,
    audit_in_capacity: bool = False,
) -> WorklistOptions:
    """Check and parse the settings as users give them."""
    who = reasons_setting(reasons)
    limit = None if capacity is None else parse_capacity(capacity)
    if audit_in_capacity and audit is None:
        raise InputError(
            setting("audit_in_capacity") + " needs an audit.",
            "give its size too, such as " + setting("audit", "2%") + ".",
        )
    size = None if audit is None else parse_audit(audit)
    return WorklistOptions(who, limit, size, seed, audit_in_capacity)


@dataclass(frozen=True)
class Worklist:
    """A file's claims, scored and ranked. Reasons are worked out as its batches are taken.

    `raw`, `ranking` and `fired` follow the file's rows. `best_rows` picks the most suspect row of
    each claim, which is every row unless ids repeat. `text_scores` has an entry for each batch.
    """

    model: FraudArtifact
    claims: ColumnStream
    request: WorklistOptions
    raw: np.ndarray
    ranking: Ranking
    best_rows: np.ndarray | slice
    notices: list[Finding]
    options: ReadOptions
    linked: LinkedClaims | None
    fired: FiredRules | None = None
    text_scores: Sequence[dict[str, np.ndarray]] = ()

    def __len__(self) -> int:
        return len(self.raw)

    @property
    def claim_ranking(self) -> Ranking:
        """The ranking with each claim once, for counting."""
        return self.ranking[self.best_rows]

    @property
    def ruled_counts(self) -> dict[Action, int] | None:
        """How many claims the rules refer, clear and flag, whatever the capacity."""
        if self.fired is None:
            return None
        fired = self.fired[self.best_rows]
        marks: dict[Action, np.ndarray] = {
            "refer": fired.ruling == REFER,
            "clear": fired.ruling == CLEAR,
            "flag": fired.by_action("flag"),
        }
        return {action: int(marked.sum()) for action, marked in marks.items()}

    def assessments(self, novelties: bool = False) -> Iterator[tuple[Table, Assessment]]:
        """Each batch of claims, with its final assessment. `novelties` gives that its `notices`."""
        rows = slice(0, 0)
        finish = partial(assess, self.model, reasons=self.request.reasons, novelties=novelties)
        for (table, typed), texts in zip_longest(self.claims, self.text_scores):
            rows = slice(rows.stop, rows.stop + len(table))
            raw, ranking, fired = (
                self.raw[rows],
                self.ranking[rows],
                self.fired and self.fired[rows],
            )
            linked = self.linked and self.linked[rows]
            yield (
                table,
                finish(
                    typed.columns,
                    linked=linked,
                    raw=raw,
                    ranking=ranking,
                    fired=fired,
                    text_scores=texts,
                ),
            )

    def batches(self) -> Iterator[pa.Table]:
        """Each batch as it is written: the input's cells, and then the result columns."""
        for table, assessment in self.assessments():
            cells = _input_cells(
                table, [RULES] * (self.fired is not None) + [LINKED_CLAIMS] * bool(self.linked)
            )
            for column, values in results_of(assessment):
                array = pa.nulls(len(table), pa.float64()) if values is None else pa.array(values)
                cells = cells.append_column(column.name, array)
            yield conventions_of(self.model, self.claims, table, self.options).attached_to(cells)


def _input_cells(table: Table, optional: list[ResultColumn]) -> pa.Table:
    """The cells without an earlier worklist's results. An insurer's column of such a name stays.

    `optional` has the results that only some worklists get, and that this one does.
    """
    cells, taken = table.cells, result_columns(table)
    if is_worklist(table):
        cells, taken = cells.drop_columns(taken), []
    taken += filter(None, (find_name(column.name, cells.column_names) for column in optional))
    return cells.rename_columns({name: displaced_name(name) for name in taken})


def _admit(model: FraudArtifact, rules: Rulebook | None, table: Table) -> Table:
    require_single_values(model, table)
    table = with_own_columns(table)
    if rules is not None:
        rules.require_columns(table)
    return table


def _drained(parts: list[np.ndarray]) -> np.ndarray:
    """The parts as one array. The list is emptied, so that a long file's are not held twice."""
    whole = np.concatenate(parts)
    parts.clear()
    return whole


def _rank(
    priority: np.ndarray,
    refer: np.ndarray,
    raw: np.ndarray,
    request: WorklistOptions,
    fired: FiredRules | None,
) -> Ranking:
    cleared = 0
    if fired is not None:
        refer, cleared = fired.overrule(refer), int(np.sum(fired.ruling == CLEAR))
    ranking = rank_claims(priority, refer, request.capacity, cleared)
    if request.audit is None:
        return ranking
    generator = audit_generator(request.seed, raw)
    return ranking.with_audit(request.audit, request.audit_in_capacity, generator)


def score_claims(
    model: FraudArtifact,
    source: Source,
    options: ReadOptions,
    request: WorklistOptions,
    spool_folder: Path | None = None,
    rules: Rulebook | None = None,
) -> Worklist:
    """Read, score and rank claims. With a `spool_folder`, a long file is not held in memory."""
    key = claim_key(model)
    raws, priorities, refers, ids, texts = [], [], [], [], []
    novel: Counter[Novelty] = Counter()
    odd_amounts: list[str] = []
    firings: list[FiredRules] = []
    unusable = UnusableInputs(model)
    unmatched = rules and UnmatchedValues(rules, model.inputs)
    with stage("Scoring claims"):
        claims = stream_columns(
            joined_as_trained(source, model),
            model.needed_types,
            options,
            # The index of a long history leaves less memory for a batch.
            rows=BATCH_ROWS // 4 if model.linking else BATCH_ROWS,
            spool_folder=spool_folder,
            extra_types=rules.extra_types if rules else (),
            admit=partial(_admit, model, rules),
        )
        linked, notices = link_claims(model, claims, options)
        rows = slice(0, 0)
        for table, typed in claims:
            rows = slice(rows.stop, rows.stop + len(table))
            unusable.see(table.source, len(table), typed.columns)
            assessment = assess(
                model, typed.columns, linked=linked and linked[rows], novelties=True
            )
            raws.append(assessment.raw)
            texts.append(assessment.batch.text_scores)
            priorities.append(assessment.decisions.priority)
            refers.append(assessment.decisions.refer)
            if rules and unmatched:
                firings.append(rules.fire(table, typed.columns, assessment.batch.linked))
                unmatched.see(typed.columns)
            if (hashes := id_hashes(table, key)) is not None:
                ids.append(hashes)
            notices += table.notices + typed.notices
            novelties = assessment.novelties or {}
            novel += count_novelties(novelties)
            odd_amounts += odd_amount_cells(novelties, assessment.batch, table.rows)
    unusable.refuse()
    raw, priority, refer = map(_drained, (raws, priorities, refers))
    notices = [*dict.fromkeys(notices), *novelty_findings(novel, len(raw), odd_amounts)]
    fired = None
    if rules and unmatched:
        fired = FiredRules.joined(firings)
        priority = ruled_priority(priority, fired.ruling)
        notices += [*standing_notices(rules, model.roles.protected), *unmatched.notices()]

    repeats = find_repeats(_drained(ids), priority) if ids else None
    best_rows = repeats.best_rows if repeats else slice(None)
    ranking = _rank(priority[best_rows], refer[best_rows], raw, request, fired and fired[best_rows])
    if fired:
        notices += crowding_notices(fired.ruling[best_rows], ranking)
    if request.capacity is None:
        notices += capacity_notices(model, int(refer[best_rows].sum()), len(ranking))
    if repeats:
        ranking = ranking[repeats.claim]
        notices.append(repeats_notice(key, repeats))
    return Worklist(
        model, claims, request, raw, ranking, best_rows, notices, options, linked, fired, texts
    )
