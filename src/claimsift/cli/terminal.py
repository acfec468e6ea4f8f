"""Plain terminal output. Users' text is never read as markup or control codes."""

import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from rich.console import Console
from rich.table import Table
from rich.text import Text

from claimsift.errors import InputError
from claimsift.files import json_text
from claimsift.findings import Finding

_CONTROL_CODES = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")
_SEVERITY_STYLES = {"info": "cyan", "warning": "yellow", "error": "bold red"}


def _text(words: str, style: str = "") -> Text:
    encoding = sys.stdout.encoding or "utf-8"
    shown = _CONTROL_CODES.sub(" ", words).encode(encoding, "backslashreplace").decode(encoding)
    return Text(shown, style)


def say(words: str = "", style: str = "", *, stderr: bool = False) -> None:
    Console(stderr=stderr).print(_text(words, style), soft_wrap=True)


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]], *, left: int = 1) -> None:
    """The first `left` columns are aligned left, and the rest, as figures, right."""
    table = Table(box=None, pad_edge=False)
    for position, name in enumerate(header):
        table.add_column(
            _text(name), justify="left" if position < left else "right", overflow="fold"
        )
    for row in rows:
        table.add_row(*map(_text, row))
    console = Console()
    (console if console.is_terminal else Console(width=160)).print(table)


def print_findings(findings: Iterable[Finding], *, stderr: bool = True) -> None:
    console = Console(stderr=stderr)
    for finding in findings:
        label = Text(f"{finding.severity} [{finding.code}] ", _SEVERITY_STYLES[finding.severity])
        hint = _text(f" {finding.hint}" if finding.hint else "", "dim")
        console.print(Text.assemble(label, _text(str(finding.message)), hint), soft_wrap=True)


def print_json(document: Mapping[str, Any]) -> None:
    # Escapes keep the JSON whole on a terminal of any encoding.
    sys.stdout.write(json_text(document, ascii_only=True))
    sys.stdout.flush()


def print_error(error: InputError) -> None:
    say(str(error.message_template), "red", stderr=True)
    if error.hint:
        say(f"Hint: {error.hint_template}", stderr=True)
