"""The desk's days and weeks, which follow its time zone.

The desk is the service that keeps claims and investigators' cases in a database, its store.
"""

import re
from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo, available_timezones

import sqlalchemy as sa

from claimsift.desk import log
from claimsift.desk.storage.store import Store, write_setting
from claimsift.errors import InputError, nearest_hint
from claimsift.reading.databases.store_claims import read_setting


def stored_zone(connection: sa.Connection) -> ZoneInfo:
    """Return the desk's time zone, which is UTC until one is set."""
    return ZoneInfo(read_setting(connection, "time_zone") or "UTC")


def local_now(store: Store, connection: sa.Connection) -> datetime:
    """Return the current time in the desk's time zone."""
    return store.now().astimezone(stored_zone(connection))


def time_zone_of(store: Store) -> ZoneInfo:
    """Return the desk's time zone, in a transaction of its own."""
    with store.reading() as connection:
        return stored_zone(connection)


def monday_of(day: date) -> date:
    """Return the Monday that starts a day's week."""
    return day - timedelta(day.weekday())


def start_of_day(day: date, zone: ZoneInfo) -> datetime:
    """Return the midnight that starts a day in a time zone."""
    return datetime.combine(day, time(), zone)


def _zone_named(typed: str) -> str:
    """Return the IANA name that was typed, in any letter case."""
    known = sorted(available_timezones() - {"localtime", "Factory"})
    wanted = typed.strip().replace(" ", "_").casefold()
    for name in known:
        if name.casefold() == wanted:
            return name
    # The nearest name to an offset is wrong: even "Etc/GMT+2" is two hours behind UTC.
    if re.fullmatch(r"(utc|gmt)?_*[-+\u2212]?_*\d[\d:.]*h?", wanted):
        raise InputError(
            f'"{typed[:60]}" is an offset, and the desk needs a place, to follow its summer time.',
            "give a name such as Europe/Athens or America/New_York.",
        )
    cities = [name for name in known if name.casefold().endswith(f"/{wanted}")]
    hint = f'did you mean "{cities[0]}"?' if cities else nearest_hint(wanted[:60], known)
    # When no name is close, `nearest_hint` offers to choose from all the zones, which are too many.
    if hint.startswith("choose"):
        hint = "give a name such as Europe/London or Australia/Sydney."
    raise InputError(f'There is no time zone "{typed[:60]}".', hint)


def set_time_zone(store: Store, typed: str, actor: str) -> str:
    """Set the time zone of due dates, weeks and the pages' times, and return its name."""
    name = _zone_named(typed)
    with store.writing() as connection:
        if stored_zone(connection).key != name:
            write_setting(connection, "time_zone", name)
            log.append_event(connection, store.now(), actor, "time-zone", {"zone": name})
    return name
