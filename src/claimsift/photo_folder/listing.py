"""List the files in a folder that has one subfolder for each claim."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from claimsift.errors import InputError
from claimsift.photo_folder.settings import CACHE_FILE, DRAWINGS_FOLDER, PHOTO_FILES

# What operating systems, archivers, office programs and this command leave in folders.
_LITTER = {
    *("thumbs.db", "ehthumbs.db", "desktop.ini", "icon\r", "__macosx", "@eadir"),
    *("$recycle.bin", "system volume information", "lost+found"),
    *(*PHOTO_FILES, DRAWINGS_FOLDER),
}
_LITTER_PREFIXES = (".", "~$", CACHE_FILE)
_LITTER_SUFFIXES = (":zone.identifier",)

# A file's size in bytes, and the time of its last change in nanoseconds.
FileStamp = tuple[int, int]


@dataclass
class FolderListing:
    """What a folder holds. Paths start at the folder, and have "/" between their parts.

    `files` are the claims' files. `strays` belong to no claim. `unreachable` has the reason why
    each other file or subfolder could not be looked at.
    """

    files: dict[str, FileStamp] = field(default_factory=dict)
    strays: list[str] = field(default_factory=list)
    unreachable: dict[str, str] = field(default_factory=dict)


def printable(path: str) -> str:
    """Return a path with an escape for each byte of its name that is not valid text."""
    return path if path.isascii() else os.fsencode(path).decode(errors="backslashreplace")


def claim_folder(path: str) -> str:
    """Return the name of the claim's folder in which a listed file lies."""
    return printable(path.partition("/")[0])


def list_folder(
    folder: Path, out: Path | None, inputs: Iterable[Path] = (), may_be_empty: bool = False
) -> FolderListing:
    """List a folder of claims, and refuse one that has no claim's file unless it `may_be_empty`.

    Files in any output folder `out` belong to no claim. The command's other `inputs`, such as the
    file of claims, are passed over.
    """
    layout = "give a folder with a subfolder for each claim, named by the claim's id."
    if not folder.is_dir():
        problem = "is a file, not a folder" if folder.exists() else "does not exist"
        raise InputError(f"{printable(str(folder))} {problem}.", layout)
    walk = _FolderWalk(os.path.realpath(out) if out else None, set(map(os.path.realpath, inputs)))
    walk.visit("", (os.path.realpath(folder),), in_claim=False)
    listing = walk.listing
    if "" in listing.unreachable:
        message = f"{printable(str(folder))} could not be opened: {listing.unreachable['']}."
        raise InputError(message, "check its permissions.")
    if not (listing.files or may_be_empty):
        raise InputError(f"{printable(str(folder))} has no files in subfolders.", layout)
    return listing


class _FolderWalk:
    """Fills a listing. It works on plain strings, since most of a later run is spent here."""

    def __init__(self, out: str | None, inputs: set[str]) -> None:
        self.listing = FolderListing()
        self._out = out
        self._inputs = inputs

    def visit(self, path: str, trail: tuple[str, ...], in_claim: bool) -> None:
        """List the folder at `path`. `trail` has the real paths of its parents, and its own."""
        try:
            with os.scandir(trail[-1]) as found:
                entries = [entry for entry in found if not _is_litter(entry.name)]
        except OSError as error:
            self.listing.unreachable[path] = error.strerror or str(error)
            return
        for entry in entries:
            inner = f"{path}/{entry.name}" if path else entry.name
            try:
                self._add(entry, inner, trail, in_claim)
            except OSError as error:
                self.listing.unreachable[inner] = error.strerror or str(error)

    def _add(self, entry: os.DirEntry, path: str, trail: tuple[str, ...], in_claim: bool) -> None:
        """Add a file to the listing, or visit a subfolder."""
        if entry.is_dir():
            real = os.path.realpath(entry.path) if entry.is_symlink() else entry.path
            # A link back to a parent would be followed for ever.
            if real not in trail:
                is_claims = (in_claim or len(trail) == 1) and real != self._out
                self.visit(path, (*trail, real), is_claims)
        elif entry.path in self._inputs:
            return
        elif not in_claim:
            self.listing.strays.append(path)
        elif entry.is_file():
            status = entry.stat()
            self.listing.files[path] = status.st_size, status.st_mtime_ns
        else:
            self.listing.unreachable[path] = "It is a broken link, a pipe or a device"


def _is_litter(name: str) -> bool:
    """Tell whether a file or folder is hidden, or was left by a program and not by a person."""
    name = name.lower()
    return name in _LITTER or name.startswith(_LITTER_PREFIXES) or name.endswith(_LITTER_SUFFIXES)
