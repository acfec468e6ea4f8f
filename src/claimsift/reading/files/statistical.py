"""Open SAS, SPSS and Stata files with ReadStat, and apply their date formats and value labels."""

import codecs
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyreadstat

from claimsift.errors import InputError
from claimsift.reading.cells import layout, limits
from claimsift.reading.cells.distinct import MISSING
from claimsift.reading.cells.layout import Sheet
from claimsift.reading.cells.names import caseless
from claimsift.reading.cells.table import NamedFile
from claimsift.reading.files.frames import pandas_sheet
from claimsift.wording import setting

_READERS: dict[str, Callable[..., Any]] = {
    "SAS data": pyreadstat.read_sas7bdat,
    "SAS transport data": pyreadstat.read_xport,
    "Stata data": pyreadstat.read_dta,
    "SPSS data": pyreadstat.read_sav,
}

# Only a column's format says that it holds dates, and in what unit. ReadStat knows too few of these
# formats, and leaves the others as numbers. SAS and Stata count from 1960.
_EPOCH = np.datetime64("1960-01-01", "ms")
# SPSS counts from the start of the Gregorian calendar.
_SPSS_EPOCH = np.datetime64("1582-10-14", "ms")
_YEAR_10000 = np.datetime64("10000-01-01", "ms")
# Lengths of time, in milliseconds.
_SECOND = 1_000
_DAY = 86_400_000
# The width and decimals that may end a format's name, as in DATE9.
_WIDTH = r"\d*\.?\d*"
# Patterns of display formats, each with the unit that its column counts: SAS dates, SAS datetimes,
# Stata dates and Stata datetimes.
_MILLISECONDS_IN_UNIT = {
    "(?:DATE|(?:DDMMYY|MMDDYY|YYMMDD|YYMM|MMYY|YYQR?)[BCDNPS]?|MONYY|YYMON|MONNAME|MONTH|YEAR|QTRR?"
    "|DAY|DOWNAME|JULDAY|JULIAN|WEEKDA(?:TE|TX|Y)|WEEK[UVW]|WORDDAT[EX]|NLDATE[A-Z]*"
    f"|[A-Z]{{3}}DF(?:DD|DE|DN|DWN|MN|MY|WDX|WKX)|(?:B|E|IS)8601DA){_WIDTH}": _DAY,
    "(?:DATETIME|DATEAMPM|MDYAMPM|DT(?:DATE|MONYY|WKDATX|YEAR|YYQC)|NLDATM[A-Z]*|[A-Z]{3}DFDT"
    f"|TOD|TIMEAMPM|NLTIM(?:E|AP)|(?:B|E|IS)8601(?:D[NTXZ]|T[XZ]|L[XZ])){_WIDTH}": _SECOND,
    "%-?t?d.*": _DAY,
    "%-?t[cC].*": 1,
}
_SPSS_DATES = f"(?:[AEJS]?DATE|DATETIME|YMDHMS|QYR|MOYR|WKYR){_WIDTH}"
# These show seconds as a time of day, or as a length of time that may pass 24 hours.
_TIMES = f"(?:TIME|HHMM|(?:B|E|IS)8601TM){_WIDTH}"

# A value label that means that the value is missing.
_NO_ANSWER = re.compile(
    r".*\b(?:missing|unknown|refus(?:ed|al)|no (?:answer|response|data)|(?:don.?t|do not) know"
    r"|not (?:known|stated|asked|applicable|available|recorded)|keine angabe|unbekannt)\b.*"
)
# Where iconv, which ReadStat uses, does not know Python's name for an encoding.
_ICONV_NAMES = {"utf-8-sig": "utf-8", "mac-roman": "macintosh"}


def open_statistical(file: NamedFile, file_format: str, encoding: str | None) -> Sheet:
    """Read a whole file. `file_format` is what `signatures.kind_of` calls it."""
    try:
        try:
            codec = _iconv_name(encoding) if encoding else encoding
            frame, metadata = _read(file, file_format, codec)
        except UnicodeDecodeError:
            if encoding or file_format != "SAS transport data":
                raise
            # The format has no place for an encoding, and SAS's default is Latin-1 or Windows-1252.
            frame, metadata = _read(file, file_format, "cp1252")
    except InputError:
        raise
    except (
        pyreadstat.ReadstatError,
        pyreadstat.PyreadstatError,
        LookupError,
        ValueError,
        OverflowError,
    ) as error:
        raise InputError(
            f"{file} could not be read as {file_format}: {str(error).rstrip('.')}.",
            f"{layout.DAMAGED_HINT} If its text is not UTF-8, try "
            + setting("encoding", "cp1252")
            + ".",
        ) from error
    for name, storage_type in metadata.readstat_variable_types.items():
        display_format = metadata.original_variable_types.get(name) or ""
        is_text = storage_type == "string"
        times = None if is_text else _as_times(frame[name], display_format, file_format)
        if times is not None:
            frame[name] = times
            continue
        if labels := metadata.variable_value_labels.get(name):
            frame[name] = _apply_labels(frame[name], labels)
        if storage_type == "float" and frame[name].dtype == "float64":
            # Widened, Stata's 12.3 would read as 12.300000190734863.
            frame[name] = frame[name].astype("float32")
    return replace(pandas_sheet(frame, file.name, first=1), in_memory=True)


def _iconv_name(encoding: str) -> str:
    """Return iconv's name for a Python encoding."""
    name = codecs.lookup(encoding).name
    return _ICONV_NAMES.get(name, name.replace("_", "-").replace("iso8859", "iso-8859"))


def _read(file: NamedFile, file_format: str, encoding: str | None) -> tuple[pd.DataFrame, Any]:
    """Return the file's raw values and ReadStat's metadata, after checking its size."""
    read = partial(_READERS[file_format], str(file.path), encoding=encoding)
    _, metadata = read(metadataonly=True)
    limits.check(file.name, metadata.number_columns, limits.COLUMNS, "columns")
    max_rows = min(limits.ROWS, limits.CELLS // max(metadata.number_columns, 1))
    # A transport file does not state its length.
    limits.check(file.name, metadata.number_rows or 0, max_rows, "rows of this width")
    frame, _ = read(row_limit=max_rows + 1, disable_datetime_conversion=True)
    limits.check(file.name, len(frame), max_rows, "rows of this width")
    return frame, metadata


def _apply_labels(values: pd.Series, labels: Mapping[Any, str]) -> pd.Series:
    """Return codes as their labels. Quantities stay numbers, although a few may have labels."""
    unanswered = [
        value
        for value, label in labels.items()
        if caseless(label) in MISSING or _NO_ANSWER.fullmatch(caseless(label))
    ]
    # Stata's own missing values, .a to .z, can have labels too.
    named = [value for value in labels if value not in unanswered and not isinstance(value, str)]
    unlabelled = set(values.dropna().unique()) - set(labels)
    is_text = any(isinstance(value, str) for value in values.dropna()[:1])
    # Numbers are codes if several have labels, and few lack one.
    if is_text or (len(named) > 1 and 2 * len(unlabelled) < len(named)):
        return values.map(lambda value: labels.get(value, value)).astype(object)
    return values.mask(values.isin(unanswered))


def _as_times(counts: pd.Series, display_format: str, file_format: str) -> pd.Series | None:
    """Return a column as dates, times of day or durations, or None if its format is not one."""
    if re.fullmatch(_TIMES, display_format):
        elapsed = counts.astype("float64") * _SECOND
        if elapsed.dropna().between(0, _DAY).all():
            return _timestamps(elapsed, _EPOCH).dt.time
        # Timestamps are sometimes shown by their time alone.
        if elapsed.min() < 3_650 * _DAY:
            return elapsed / _DAY
        unit: int | None = _SECOND
    elif file_format == "SPSS data":
        unit = _SECOND if re.fullmatch(_SPSS_DATES, display_format) else None
    else:
        units = _MILLISECONDS_IN_UNIT.items()
        unit = next((size for regex, size in units if re.fullmatch(regex, display_format)), None)
    if unit is None:
        return None
    epoch = _SPSS_EPOCH if file_format == "SPSS data" else _EPOCH
    elapsed = counts.astype("float64") * unit
    if elapsed.abs().max() >= (_YEAR_10000 - epoch).astype(float):
        return None
    moments = _timestamps(elapsed, epoch)
    within_a_day = unit != _DAY and elapsed.dropna().between(0, _DAY).all()
    return moments.dt.time if within_a_day else moments


def _timestamps(milliseconds: pd.Series, epoch: np.datetime64) -> pd.Series:
    """Return the timestamps that lie these many milliseconds after `epoch`."""
    return pd.Series(epoch + milliseconds.round().to_numpy().astype("m8[ms]"))
