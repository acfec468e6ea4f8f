"""Read and check a rules file.

The file is TOML, with an insurer's own tests of claims. Each rule has its conditions in `when`. A
watch list is a file of values, such as suspect phone numbers, in which a rule looks up a claim's
value.
"""

import hashlib
import json
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from stat import S_ISREG
from typing import Any

from claimsift.config import Config, read_toml, validate_settings
from claimsift.errors import InputError
from claimsift.reading.cells.names import caseless
from claimsift.reading.derived.operations import Derived
from claimsift.scoring.rules.declarations import Condition, Rule, RuleSet, WatchList
from claimsift.scoring.rules.list_file import ReadList, read_watch_list
from claimsift.wording import setting

MAX_RULES = 1_000
# The largest rules file that is read: 4 MB.
_MAX_BYTES = 2**22


class _RuleFile(Config):
    """The top level of a rules file. Rules are validated one by one, so errors can name them."""

    rules: tuple[dict[str, Any], ...] = ()
    derived: tuple[Derived, ...] = ()


def _read_rule_file(path: Path) -> _RuleFile:
    """Parse a rules file, and check its size, its layout and its number of rules."""
    try:
        status = path.stat()
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", "its name is not valid")
        raise InputError(f"{path} could not be read: {reason}.", "check the path.") from error
    if not S_ISREG(status.st_mode) or status.st_size > _MAX_BYTES:
        raise InputError(
            f"{path} is not a rules file, which is TOML of at most {_MAX_BYTES // 2**20} MB.",
            'keep long lists of values in files of their own, and name them with list = "…".',
        )
    try:
        given = read_toml(path)
    except RecursionError as error:
        raise InputError(f"{path} is nested too deeply.", "give a file of [[rules]].") from error
    if isinstance(given.get("rules"), dict):
        raise InputError(f"{path} has [rules].", "start each rule with [[rules]], in two brackets.")
    contents = validate_settings(_RuleFile, given, str(path))
    if not 0 < len(contents.rules) <= MAX_RULES:
        raise InputError(
            f"{path} has {len(contents.rules):,} rules, and must have from 1 to {MAX_RULES:,}.",
            "each is a [[rules]] table with a name, an action and when. One rule can include "
            "many values, or name a list.",
        )
    return contents


def _validate_rules(path: Path, tables: Sequence[dict[str, Any]]) -> Iterator[Rule]:
    """Turn each [[rules]] table into a rule, and refuse a name that is used twice."""
    names = set()
    for number, table in enumerate(tables, 1):
        named = f'"{table["name"][:100]}"' if isinstance(table.get("name"), str) else f"#{number}"
        rule = validate_settings(Rule, table, f"{path}, rule {named}")
        if caseless(rule.name) in names:
            raise InputError(
                f"{path}: two rules are named {named}.",
                "rename one. A worklist knows a rule only by its name.",
            )
        names.add(caseless(rule.name))
        yield rule


def _checksum(path: Path, lists: Sequence[WatchList]) -> str:
    """Return one SHA-256 of the file and its lists' values, since both decide referrals."""
    digest = hashlib.sha256(path.read_bytes())
    for watched in lists:
        digest.update(json.dumps(watched.columns or watched.values).encode())
    return digest.hexdigest()


def load_rules(file: str | os.PathLike[str]) -> RuleSet:
    """Read a rules file and the lists that it names. No code runs from either."""
    if not isinstance(file, str | os.PathLike):
        raise InputError(setting("rules") + " is not a path.", "give the path of a TOML file.")
    path = Path(file)
    contents = _read_rule_file(path)
    rules: list[Rule] = []
    lists: dict[Condition, ReadList] = {}
    for rule in list(_validate_rules(path, contents.rules)):
        for condition in rule.when:
            if condition.list and condition not in lists:
                error_prefix = f'{path}, rule "{rule.name}"'
                lists[condition] = read_watch_list(
                    condition, path.parent, error_prefix, len(lists) + 1
                )
        # A list's path or URL may hold a password, so the rule keeps a copy of the condition that
        # names the list only by a number.
        when = tuple(
            lists[condition].watched.condition if condition.list else condition
            for condition in rule.when
        )
        rules.append(rule.model_copy(update={"when": when}))
    watched = tuple(read.watched for read in lists.values())
    return RuleSet(
        name=path.name,
        checksum=_checksum(path, watched),
        rules=tuple(rules),
        derived=contents.derived,
        lists=watched,
        paths=(path, *(file for read in lists.values() for file in read.files)),
        notices=tuple(dict.fromkeys(notice for read in lists.values() for notice in read.notices)),
    )


def rule_files(file: Path | None) -> tuple[Path, ...]:
    """List a rules file and the files of its watch lists, so that no output overwrites them."""
    return load_rules(file).paths if file else ()
