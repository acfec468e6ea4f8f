"""Write results.csv, which has a row for each candidate and fold.

A candidate (a pipeline) is one of the models that a study compares. An outcome here is a
`CandidateFolds`: one candidate's results on all folds. A stage is a group of candidates that are
ranked together, and its protocol is the way that it splits the claims, such as "k-fold".
"""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa

from claimsift.scoring.writers.text import write_csv
from claimsift.study.criteria import CONFUSION_COUNTS
from claimsift.study.ranking import CandidateFolds

_MEASURES = ("total_error", "miss_rate", "false_alarm_rate", "auc", "e1", "e2")
_OTHER_MEASURES = ("average_precision", "saving", "structural_risk")
_SCHEMA = pa.schema(
    [
        *((name, pa.string()) for name in ("candidate", "model", "kernel", "balance", "weight")),
        ("fold", pa.int64()),
        *((name, pa.float64()) for name in (*_MEASURES, "seconds")),
        *((name, pa.string()) for name in ("stage", "protocol", "settings", "steps", "search")),
        *((name, pa.float64()) for name in (*_OTHER_MEASURES, *CONFUSION_COUNTS, "training_error")),
        *((f"validation_{name}", pa.float64()) for name in _MEASURES),
        ("columns", pa.string()),
        ("error", pa.string()),
    ]
)


def result_rows(outcome: CandidateFolds, stage: str, protocol: str) -> Iterator[dict[str, Any]]:
    """Yield a candidate's row for each fold. Its name starts with its stage's, if there is one."""
    description = outcome.pipeline.description
    weight = description["weight"]
    description |= {
        "candidate": f"{stage}: {outcome.pipeline.name}" if stage else outcome.pipeline.name,
        "weight": weight if isinstance(weight, str) else f"{weight:.15g}",
        "settings": _settings_text(description["settings"]),
        "steps": "; ".join(map(_settings_text, description["steps"])),
        "stage": stage,
        "protocol": protocol,
    }
    for number, fold in enumerate(outcome.folds, 1):
        row = description | fold.get("test", {}) | {"fold": number}
        row |= {f"validation_{key}": value for key, value in fold.get("validation", {}).items()}
        row |= {key: fold.get(key) for key in ("seconds", "training_error", "error")}
        row["columns"] = "; ".join(fold["search"]["columns"]) if "search" in fold else None
        yield {key: None if _is_blank(value) else value for key, value in row.items()}


def _settings_text(settings: dict[str, Any]) -> str:
    return ", ".join(f"{key}={value}" for key, value in settings.items())


def _is_blank(value: Any) -> bool:
    """Return whether a value is written as an empty cell: empty text, NaN or infinity."""
    return value == "" or (isinstance(value, float) and not math.isfinite(value))


def write_results(rows: list[dict[str, Any]], path: Path) -> None:
    """Write the rows to a CSV file, with the columns in their documented order."""
    write_csv([pa.Table.from_pylist(rows, _SCHEMA)], _SCHEMA, path)
