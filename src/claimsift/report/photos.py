"""The report and the other files of `claimsift photos`. The report needs only its JSON result."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pyarrow as pa

from claimsift.files import json_text, write_files
from claimsift.photo_folder.settings import JSON_FILE, REPORT_FILE, TABLE_FILE
from claimsift.report.page import render
from claimsift.scoring.writers.text import csv_chunks


def photo_headline(result: Mapping[str, Any]) -> str:
    """Return a sentence, without a full stop, on how many pairs of claims share a picture."""
    count = len(result["matches"])
    if count == 0:
        return "No two claims share a picture"
    return (
        f"{count:,} {'pair of claims shares' if count == 1 else 'pairs of claims share'} a picture"
    )


def picture_name(picture: Mapping[str, Any]) -> str:
    """Return a picture's file, with its page if it has one."""
    return f"{picture['file']}, {picture['part']}" if picture["part"] else picture["file"]


def write_photo_files(result: Mapping[str, Any], table: pa.Table, folder: Path) -> None:
    """Write the report, the table of claims and the JSON: all of them, or none."""
    page = render("photos.html", result=result, headline=photo_headline(result), name=picture_name)
    csv = b"".join(csv_chunks([table], table.schema))
    write_files(folder, {REPORT_FILE: page, TABLE_FILE: csv, JSON_FILE: json_text(result)})
