"""SAS and Stata files, read by ReadStat."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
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

# Both programs count from 1960, and only a column's format says that it holds dates, and in what
# unit. ReadStat knows too few of these, and leaves the others as numbers.
_EPOCH = np.datetime64("1960-01-01", "ms")
_DAY = 86_400_000
_WIDTH = r"\d*\.?\d*"
_MILLISECONDS_IN_UNIT = {
    "(?:DATE|(?:DDMMYY|MMDDYY|YYMMDD|YYMM|MMYY|YYQR?)[BCDNPS]?|MONYY|YYMON|MONNAME|MONTH|YEAR|QTRR?"
    "|DAY|DOWNAME|JULDAY|JULIAN|WEEKDA(?:TE|TX|Y)|WEEK[UVW]|WORDDAT[EX]|NLDATE[A-Z]*"
    f"|[A-Z]{{3}}DF(?:DD|DE|DN|DWN|MN|MY|WDX|WKX)|(?:B|E|IS)8601DA){_WIDTH}": _DAY,
    "(?:DATETIME|DATEAMPM|MDYAMPM|DT(?:DATE|MONYY|WKDATX|YEAR|YYQC)|NLDATM[A-Z]*|[A-Z]{3}DFDT"
    f"|TIME|TIMEAMPM|TOD|HHMM|NLTIM(?:E|AP)|(?:B|E|IS)8601(?:D[NTXZ]|T[MXZ]|L[XZ])){_WIDTH}": 1_000,
    "%-?t?d.*": _DAY,
    "%-?t[cC].*": 1,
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
        frame, _ = read(row_limit=most + 1, disable_datetime_conversion=True)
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
        unit = _unit(about.original_variable_types.get(name) or "")
        if unit and stored != "string" and (moments := _moments(frame[name], unit)) is not None:
            frame[name] = moments
        elif stored == "float" and frame[name].dtype == "float64":
            # Widened, Stata's 12.3 would read as 12.300000190734863.
            frame[name] = frame[name].astype("float32")
    return replace(pandas_sheet(frame, file.name, first=1), in_memory=True)


def _unit(shown_as: str) -> int | None:
    units = _MILLISECONDS_IN_UNIT.items()
    return next((unit for formats, unit in units if re.fullmatch(formats, shown_as)), None)


def _moments(counts: pd.Series, unit: int) -> pd.Series | None:
    """Dates, or times of day. None for a column with value labels, or with years past 9999."""
    try:
        elapsed = counts.astype("float64") * unit
    except ValueError:
        return None
    if elapsed.abs().max() > 8_040 * 365.25 * _DAY:
        return None
    moments = pd.Series(_EPOCH + elapsed.round().to_numpy().astype("m8[ms]"))
    within_a_day = unit != _DAY and elapsed.dropna().between(0, _DAY, inclusive="left").all()
    return moments.dt.time if within_a_day else moments
