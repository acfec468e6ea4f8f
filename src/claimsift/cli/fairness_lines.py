"""Print the gaps between protected groups, for `train`, `monitor` and `compare`."""

from collections.abc import Mapping, Sequence
from typing import Any

from claimsift.cli.terminal import print_table, say

_RATES = {"referral_rate": "Referred", "false_alarm_rate": "False alarms", "miss_rate": "Missed"}


def _print_gaps(table: Mapping[str, Any], title: str) -> None:
    """Print each group's gaps in one protected column, and a sentence on which are chance."""
    from claimsift.monitoring.group_gaps import format_gap

    def cell(row: Mapping[str, Any], key: str) -> str:
        if (gap := row["gaps"].get(key)) is None:
            return "–"
        return f"{row[key]['value']:.1%}, {format_gap(gap)}{'' if gap['within_chance'] else '*'}"

    rows = [row for row in table["groups"] if row["gaps"]]
    if known := [key for key in _RATES if any(key in row["gaps"] for row in rows)]:
        say()
        print_table(
            (title, *(_RATES[key] for key in known)),
            [(row["group"], *(cell(row, key) for key in known)) for row in rows],
        )
        is_chance = all(gap["within_chance"] for row in rows for gap in row["gaps"].values())
        say(
            table["summary"] if is_chance else "* is beyond chance. Any other gap is within chance."
        )


def print_fairness(tables: Sequence[Mapping[str, Any]], labels: Sequence[str] = ()) -> None:
    """Print the gaps in each protected column. `labels` are the keys of compared models' tables."""
    if tables:
        say()
        say("Each group's rate, and its gap from all other claims' in points, with a range:")
    for table in tables:
        if not labels:
            _print_gaps(table, f"By {table['column']}")
        for label in labels:
            _print_gaps(table[label], f"By {table['column']}, {label.upper()}")


def print_fairness_summary(tables: Sequence[Mapping[str, Any]]) -> None:
    """Print a line for each protected column, which names the gaps that are beyond chance."""
    for table in tables:
        say(f"Fairness by {table['column']}. {table['summary']}")
