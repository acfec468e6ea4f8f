"""Convert MySQL's TIME and BIT values, which drivers return as durations and bytes."""

from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from typing import Any

# Type codes of the client/server protocol, which all drivers report in a cursor's description.
_TIME = 11
_BIT = 16
_DAY = timedelta(days=1)


def converters(description: Sequence[Sequence[Any]]) -> dict[int, Callable[[Any], object]]:
    """Return a function for each column that needs one, by the column's position."""
    by_type = {_TIME: _time, _BIT: _bits}
    codes = (type_code for _name, type_code, *_ in description)
    return {position: by_type[code] for position, code in enumerate(codes) if code in by_type}


def _bits(value: object) -> object:
    """Return a BIT value as an integer."""
    return int.from_bytes(value, "big") if isinstance(value, bytes | bytearray) else value


def _time(value: object) -> object:
    """Return a TIME as a time of day, or as MySQL's own text if it lies outside one day."""
    if not isinstance(value, timedelta):
        return value
    if timedelta(0) <= value < _DAY:
        return (datetime.min + value).time()
    minutes, seconds = divmod(int(abs(value).total_seconds()), 60)
    sign = "-" if value < timedelta(0) else ""
    return f"{sign}{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
