"""Record when the cycle, which is the scheduled command that loads and retrains, last ran."""

from dataclasses import dataclass
from datetime import datetime

from claimsift.desk.storage.store import Store, write_setting
from claimsift.reading.databases.store_claims import read_setting


@dataclass(frozen=True)
class LastRun:
    """When the latest run started, and how many steps failed, which is None until it ends."""

    started: datetime
    failures: int | None


def record_run(store: Store, run: LastRun) -> None:
    """Store that a run has started or ended."""
    with store.writing() as connection:
        value = {"started": run.started.isoformat(), "failures": run.failures}
        write_setting(connection, "cycle", value)


def last_run(store: Store) -> LastRun | None:
    """Return the latest run, or None if there has been none."""
    with store.reading() as connection:
        stored = read_setting(connection, "cycle")
    return (
        LastRun(datetime.fromisoformat(stored["started"]), stored["failures"]) if stored else None
    )
