"""results.csv: a row for each candidate and fold."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa

from claimsift.scoring.writers.text import write_csv
from claimsift.study.ranking import Outcome

_MEASURES = ("total_error", "miss_rate", "false_alarm_rate", "auc", "e1", "e2")
_FURTHER = ("average_precision", "saving", "structural_risk")
_COUNTS = ("caught", "missed", "false_alarms", "cleared")
_SCHEMA = pa.schema(
    [
        *((name, pa.string()) for name in ("candidate", "model", "kernel", "balance", "weight")),
        ("fold", pa.int64()),
        *((name, pa.float64()) for name in (*_MEASURES, "seconds")),
        *((name, pa.string()) for name in ("stage", "protocol", "settings", "steps", "search")),
        *((name, pa.float64()) for name in (*_FURTHER, *_COUNTS, "training_error")),
        *((f"validation_{name}", pa.float64()) for name in _MEASURES),
        ("columns", pa.string()),
        ("error", pa.string()),
    ]
)


def result_rows(outcome: Outcome, stage: str, protocol: str) -> Iterator[dict[str, Any]]:
    """A candidate's row for each fold. Its name starts with its stage's, if there is one."""
    about = outcome.pipeline.description
    weight = about["weight"]
    about |= {
        "candidate": f"{stage}: {outcome.pipeline.name}" if stage else outcome.pipeline.name,
        "weight": weight if isinstance(weight, str) else f"{weight:.15g}",
        "settings": _written(about["settings"]),
        "steps": "; ".join(map(_written, about["steps"])),
        "stage": stage,
        "protocol": protocol,
    }
    for number, fold in enumerate(outcome.folds, 1):
        row = about | fold.get("test", {}) | {"fold": number}
        row |= {f"validation_{key}": value for key, value in fold.get("validation", {}).items()}
        row |= {key: fold.get(key) for key in ("seconds", "training_error", "error")}
        row["columns"] = "; ".join(fold["search"]["columns"]) if "search" in fold else None
        yield {key: None if _is_blank(value) else value for key, value in row.items()}


def _written(settings: dict[str, Any]) -> str:
    return ", ".join(f"{key}={value}" for key, value in settings.items())


def _is_blank(value: Any) -> bool:
    return value == "" or (isinstance(value, float) and not math.isfinite(value))


def write_results(rows: list[dict[str, Any]], path: Path) -> None:
    write_csv([pa.Table.from_pylist(rows, _SCHEMA)], _SCHEMA, path)
