"""A check that one command does not replace another's report.html and summary.json."""

import json
from pathlib import Path

from claimsift.errors import InputError
from claimsift.wording import setting

# For each command, a key that only its summary.json has, whichever release wrote it.
_OWN_KEYS = {
    "train": "record",
    "study": "stages",
    "simulate": "scenarios",
    "deter": "detection_needed",
    "capital": "parts",
}


def check_report_folder(folder: Path, command: str) -> None:
    """Refuse a folder with a report or summary that `command` did not write."""
    present = [name for name in ("report.html", "summary.json") if (folder / name).is_file()]
    if not present or (writer := _command_that_wrote(folder / "summary.json")) == command:
        return
    origin = f"from claimsift {writer}" if writer else "of unknown origin"
    pronoun = "them" if len(present) > 1 else "it"
    raise InputError(
        f"{folder} holds {' and '.join(present)} {origin}, which {command} would replace.",
        "choose another " + setting("out") + f", or delete {pronoun}.",
    )


def _command_that_wrote(summary: Path) -> str | None:
    """Return the name of the command that wrote a summary.json, or None if it is not known."""
    try:
        document = json.loads(summary.read_bytes())
    except (OSError, ValueError):
        return None
    if not isinstance(document, dict) or "schema_version" not in document:
        return None
    return next((command for command, key in _OWN_KEYS.items() if key in document), None)
