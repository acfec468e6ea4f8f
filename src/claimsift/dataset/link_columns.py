"""Which columns are links or texts, and which others could be."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from claimsift.dataset.checks.column_facts import ColumnFacts
from claimsift.dataset.checks.leaks import gives_label_away
from claimsift.dataset.checks.parties import could_link, holds_sentences
from claimsift.dataset.column_order import in_name_order
from claimsift.dataset.left_out import LeftOut
from claimsift.dataset.roles import Assignment
from claimsift.dataset.settings import AUTO, ClaimSettings, LinkColumns
from claimsift.errors import InputError
from claimsift.findings import Finding
from claimsift.reading.cells.names import loose_name
from claimsift.reading.columns.column import Column, Columns, ColumnType
from claimsift.reading.columns.lookup import named_column
from claimsift.wording import Text, setting

MAX_LINKS = 20


@dataclass(frozen=True)
class LinkChoice:
    """The links and texts in the file's spelling, and the other columns that could be links."""

    links: list[LinkColumns]
    texts: tuple[str, ...]
    unused_parties: list[str]
    findings: tuple[Finding, ...] = ()

    @property
    def linked(self) -> list[str]:
        return [name for link in self.links for name in link.columns]


def _free_column(columns: Columns, name: str, role: str, assigned: Assignment, source: str) -> str:
    """The file's spelling of a column that is given `role`, unless another role forbids it."""
    column = named_column(columns, name, source)
    why, name = assigned.left_out.get(column.name), column.name
    other: Text | None = str(why) if why and (role, why.code) != ("link", "id") else None
    if name == assigned.roles.amount or (role == "link" and name in assigned.kept):
        other = "named in " + setting("keep" if name in assigned.kept else "amount")
    if other or not (column.coded or (role, column.kind) == ("link", "number")):
        raise InputError(
            f'"{name}" is '
            + (other or f"a {column.kind}")
            + ", and cannot be given to "
            + setting(role)
            + ".",
            "give each column one role.",
            name,
        )
    return name


def _named_links(
    columns: Columns, settings: ClaimSettings, assigned: Assignment, source: str
) -> list[LinkColumns]:
    """The links that the user named, in the file's spelling."""
    links: dict[str, LinkColumns] = {}
    for link in settings.named_links:
        names = [_free_column(columns, name, "link", assigned, source) for name in link.columns]
        name = link.name if link in settings.links else names[0]
        spelt = LinkColumns(name=name, columns=tuple(dict.fromkeys(names)))
        if links.setdefault(loose_name(name), spelt) != spelt:
            raise InputError(f'Two links are called "{name}".', "give each a name of its own.")
    if len(links) > MAX_LINKS:
        message = f"There are {len(links)} links, and the limit is {MAX_LINKS}."
        raise InputError(message, "join columns that name one kind of party in [[links]].")
    return list(links.values())


def _named_texts(
    columns: Columns, settings: ClaimSettings, assigned: Assignment, source: str
) -> tuple[str, ...]:
    names = (_free_column(columns, name, "text", assigned, source) for name in settings.text)
    return tuple(dict.fromkeys(names))


def _party_columns(columns: Columns, assigned: Assignment, taken: Sequence[str]) -> list[str]:
    """The columns with no other role that could link claims."""
    taken = [*taken, *assigned.kept, assigned.roles.amount or ""]
    free = (
        n for n in in_name_order(columns) if assigned.left_out.get(n, LeftOut("id")).code == "id"
    )
    return [name for name in free if name not in taken and could_link(columns[name])]


def _listed(names: Sequence[str]) -> str:
    return ", ".join(f'"{name}"' for name in names)


def _found_links(names: Sequence[str]) -> Finding:
    """The links that were found without being named."""
    if not names:
        message = "No column was found that names a party of several claims."
        return Finding(
            "links-found", "warning", None, message, "Name one with " + setting("link", "COL") + "."
        )
    hint = "To choose others, name each with " + setting("link", "COL") + "."
    message = f"Claims are linked by {_listed(names)}."
    return Finding("links-found", "info", None, message, hint, {"columns": ", ".join(names)})


def choose_links(
    source: str,
    columns: Columns,
    settings: ClaimSettings,
    assigned: Assignment,
    claim_key: Sequence[str],
) -> LinkChoice:
    """The links and texts that the settings ask for."""
    links = _named_links(columns, settings, assigned, source)
    texts = _named_texts(columns, settings, assigned, source)
    linked = [name for link in links for name in link.columns]
    if both := sorted(set(linked) & set(texts)):
        roles = setting("link") + " and " + setting("text")
        raise InputError(f'"{both[0]}" is given to both ' + roles + ".", "choose one.", both[0])
    parties = _party_columns(columns, assigned, [*linked, *texts, *claim_key])
    if not settings.finds_links:
        return LinkChoice(links, texts, parties)
    found, others = parties[: MAX_LINKS - len(links)], parties[MAX_LINKS - len(links) :]
    links += [LinkColumns(name=name, columns=(name,)) for name in found]
    return LinkChoice(links, texts, others, (_found_links([link.name for link in links]),))


def filled_afterwards(column: Column, outcome: np.ndarray) -> Finding | None:
    """Frauds that share a value are no leak, but a column that is filled in only for them is."""
    filled = Column(ColumnType(column.name, "category"), column.missing * 1, ("filled", "blank"))
    finding = gives_label_away(ColumnFacts(filled, outcome, None))
    hint = "It is no link, as it seems to be filled in after the outcome is known."
    return finding and replace(finding, hint=hint)


def unused_information(
    columns: Columns, choice: LinkChoice, left_out: dict[str, LeftOut], has_time: bool
) -> Iterator[Finding]:
    """The flags that would make use of the parties and texts that no setting names."""
    for name in choice.unused_parties:
        hint = "To learn from their history, pass " + setting("link", name) + ", or "
        hint += setting("link", AUTO) + " for all such columns"
        hint += "." if has_time else ". Links need the claims' " + setting("time") + "."
        message = f'"{name}" names a party that several claims share.'
        yield Finding("could-link", "info", name, message, hint)
    for name, column in columns.items():
        unread = name not in left_out or left_out[name].code in ("free-text", "identifier")
        if (
            unread
            and name not in (*choice.unused_parties, *choice.texts)
            and holds_sentences(column)
        ):
            hint = "If it is written when a claim comes in, pass " + setting("text", name) + "."
            message = f'"{name}" holds text whose words a model could learn from.'
            yield Finding("could-read-text", "info", name, message, hint)
