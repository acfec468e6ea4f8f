"""SAS and Stata files, read by ReadStat."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import pyreadstat

from claimsift.errors import InputError
from claimsift.io import layout, limits
from claimsift.io.frames import pandas_sheet
from claimsift.io.layout import Sheet
from claimsift.io.table import NamedFile
from claimsift.wording import setting

_READERS: dict[str, Callable[..., Any]] = {
    "SAS data": pyreadstat.read_sas7bdat,
    "SAS transport data": pyreadstat.read_xport,
    "Stata data": partial(pyreadstat.read_dta, apply_value_formats=True, formats_as_category=False),
}


def open_statistical(file: NamedFile, kind: str, encoding: str | None) -> Sheet:
    """`kind` is what `signatures.kind_of` calls the file."""
    read = partial(_READERS[kind], str(file.path), encoding=encoding)
    try:
        _, about = read(metadataonly=True)
        limits.check(file.name, about.number_columns, limits.COLUMNS, "columns")
        most = min(limits.ROWS, limits.CELLS // max(about.number_columns, 1))
        # A transport file does not state its length.
        limits.check(file.name, about.number_rows or 0, most, "rows of this width")
        frame, _ = read(row_limit=most + 1)
    except InputError:
        raise
    except (
        pyreadstat.ReadstatError,
        pyreadstat.PyreadstatError,
        ValueError,
        OverflowError,
    ) as error:
        raise InputError(
            f"{file} could not be read as {kind}: {str(error).rstrip('.')}.",
            f"{layout.DAMAGED_HINT} If its text is not UTF-8, try "
            + setting("encoding", "cp1252")
            + ".",
        ) from error
    limits.check(file.name, len(frame), most, "rows of this width")
    for name, stored in about.readstat_variable_types.items():
        # Widened, Stata's 12.3 would read as 12.300000190734863.
        if stored == "float" and frame[name].dtype == "float64":
            frame[name] = frame[name].astype("float32")
    return replace(pandas_sheet(frame, file.name, first=1), in_memory=True)
