"""The config file of the cycle, which is the scheduled run that keeps a desk up to date.

A book is one line of business, such as motor. Its exports are the files of claims and outcomes that
the insurer's claims system writes.
"""

from pathlib import Path
from typing import Self

from pydantic import Field, model_validator

from claimsift.config import Config, TextListSetting, TextSetting, load_settings
from claimsift.dataset.settings import ReadSettings
from claimsift.errors import InputError
from claimsift.reading.sources.arguments import resolve_config_path
from claimsift.store_schema.books import DEFAULT_BOOK
from claimsift.wording import Setting, setting


class BookCycle(ReadSettings):
    """A [[books]] table, whose settings for reading apply to its exports.

    Each of `exports` is a folder or a pattern of file names. `train` is the config file of
    `claimsift train`. It is required, since a model retrained without it would lose its costs and
    its links.
    """

    name: TextSetting = Field(DEFAULT_BOOK.name, min_length=1)
    exports: TextListSetting = ()
    train: Path
    retrain_after_days: int = Field(180, ge=1, le=36_500)


def as_config_key(named: Setting) -> str:
    """Name a setting in a message by its key, since the cycle's command takes no such flags."""
    value = "" if named.value is None else f' = "{named.value}"'
    place = "[[books]] table" if named.name in BookCycle.model_fields else "train config"
    return f"the key {named.name}{value} in the book's {place}"


class CycleSettings(Config):
    """The whole file. `reports` is a folder for the latest reports on each book."""

    store: str | None = Field(None, repr=False)
    reports: Path | None = None
    books: tuple[BookCycle, ...] = Field(min_length=1)

    @model_validator(mode="after")
    def _refuse_repeated_books(self) -> Self:
        names = [book.name.strip().casefold() for book in self.books]
        if repeated := [name for name in names if names.count(name) > 1]:
            raise ValueError(f'the book "{repeated[0]}" has two [[books]] tables')
        return self


def read_cycle_settings(config: Path, store: str | None = None) -> CycleSettings:
    """Read the config file, whose paths are relative to its folder, except those of `exports`.

    `store` is used if the file names none. It may come from the environment, so neither overrules
    the other.
    """
    settings, folder = load_settings(CycleSettings, config, {}), config.parent
    if settings.store:
        configured = resolve_config_path(folder, settings.store)
        if store and Path(store).resolve() != Path(configured).resolve():
            message = f"{config} names one store, and " + setting("store")
            raise InputError(message + " or CLAIMSIFT_STORE another.", "remove one of them.")
        store = configured
    if not store:
        hint = 'add a line like store = "desk.db", or give ' + setting("store") + "."
        raise InputError(f"{config} names no store.", hint)
    books = tuple(book.model_copy(update={"train": folder / book.train}) for book in settings.books)
    reports = settings.reports and folder / settings.reports
    return settings.model_copy(update={"store": store, "books": books, "reports": reports})
