"""Save each result as it completes, so that interrupted work can resume.

The journal is a file of JSON lines, one for each finished task.
"""

import hashlib
import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from claimsift.errors import InputError
from claimsift.findings import Finding
from claimsift.parallel.runner import Runner, Shared, Task
from claimsift.progress import stage
from claimsift.wording import setting

JOURNAL = "journal.jsonl"


@dataclass(frozen=True)
class JournalRun:
    """Results in the order of their tasks. `reused` of them come from an earlier run."""

    results: dict[str, dict[str, Any]]
    reused: int
    notices: list[Finding]


@contextmanager
def _reporting_write_errors(path: Path) -> Iterator[None]:
    """Turn an OSError in the block into an InputError that names the journal."""
    try:
        yield
    except OSError as error:
        raise InputError(
            f"{path} could not be written: {error.strerror or error}.",
            "check the folder, its permissions and the free space. Saved results are kept.",
        ) from error


def _read_entries(path: Path) -> list[dict[str, Any]]:
    """Return the journal's valid entries, creating the file if it is missing.

    A last line that a crash cut short is ended, so that the next entry starts on its own line.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    entries = []
    with path.open("ab+") as journal:
        journal.seek(0)
        line = b"\n"
        for line in journal:
            with suppress(ValueError):
                entry = json.loads(line)
                match entry:
                    case {"run": str(), "stage": str(), "task": str(), "result": dict()}:
                        entries.append(entry)
        if not line.endswith(b"\n"):
            journal.write(b"\n")
    return entries


def _restart_notice(folder: Path) -> Finding:
    """Return the notice that saved results belong to another run and were discarded."""
    message = (
        f"The results saved in {folder} come from another plan, file, seed or version of "
        "claimsift, so the work starts afresh."
    )
    hint = "Give each run a different " + setting("out") + " to keep both."
    return Finding("started-afresh", "info", column=None, message=message, hint=hint)


def run_resumable(
    runner: Runner[Shared],
    function: Callable[[Shared, Task], dict[str, Any]],
    tasks: Mapping[str, Task],
    folder: Path,
    fingerprint: str,
    description: str,
) -> JournalRun:
    """Run the tasks whose results the journal in `folder` lacks.

    `fingerprint` is any text that changes when the results would; claimsift's version is added.
    `description` labels the progress bar, and keeps the stages of one run apart. A result with a
    true "error" is returned but not saved, so the next run tries it again.
    """
    path = folder / JOURNAL
    run = hashlib.sha256(ascii((version("claimsift"), fingerprint)).encode()).hexdigest()[:20]
    notices = []
    with _reporting_write_errors(path):
        entries = _read_entries(path)
        if entries and all(entry["run"] != run for entry in entries):
            path.write_bytes(b"")
            notices.append(_restart_notice(folder))
    results = {
        entry["task"]: entry["result"]
        for entry in entries
        if (entry["run"], entry["stage"]) == (run, description)
    }
    pending = [name for name in tasks if name not in results]
    with (
        stage(description, len(pending)) as advance,
        closing(runner.completed(function, [tasks[name] for name in pending])) as completed,
    ):
        for position, result in completed:
            entry = {"run": run, "stage": description, "task": pending[position], "result": result}
            line = json.dumps(entry, separators=(",", ":"), default=lambda array: array.tolist())
            if not result.get("error"):
                with _reporting_write_errors(path), path.open("a") as journal:
                    journal.write(line + "\n")
            # Read back, so that a fresh result is the very value that a later run would load.
            results[pending[position]] = json.loads(line)["result"]
            advance()
    return JournalRun({name: results[name] for name in tasks}, len(tasks) - len(pending), notices)
