"""A worklist as a pandas frame, for callers in Python."""

from collections.abc import Iterable

import pandas as pd
import pyarrow as pa

from claimsift.findings import warn_of_findings
from claimsift.reading.cells.table import ReadOptions
from claimsift.reading.sources.kinds import Joined
from claimsift.reading.sources.reader import Source
from claimsift.scoring.model_file.fraud_artifact import FraudArtifact
from claimsift.scoring.pipeline.result_columns import input_count
from claimsift.scoring.rules.rulebook import Rulebook
from claimsift.scoring.worklist.worklist import WorklistOptions, score_claims


def worklist_frame(
    model: FraudArtifact,
    claims: Source,
    options: ReadOptions,
    request: WorklistOptions,
    rules: Rulebook | None,
) -> pd.DataFrame:
    """Score claims. A pandas frame keeps its index and values; a file's cells come as text."""
    worklist = score_claims(model, claims, options, request, rules=rules)
    warn_of_findings(worklist.notices)
    return scored_frame(worklist.batches(), claims)


def scored_frame(batches: Iterable[pa.Table], claims: Source) -> pd.DataFrame:
    """The batches as one frame, with the index and values of `claims` if that is one too."""
    frame: pd.DataFrame = pa.concat_tables(batches).to_pandas()
    claims = claims.claims if isinstance(claims, Joined) else claims
    if isinstance(claims, pd.DataFrame) and len(claims) == len(frame):
        frame.index = claims.index
        given = frame.columns[: input_count(list(frame.columns))]
        for name in given.intersection(claims.columns):
            # In an earlier worklist, the insurer's "rules" had made way for the result.
            if f"{name} (input)" not in claims.columns or f"{name} (input)" in given:
                frame[name] = claims[name].array
    return frame
