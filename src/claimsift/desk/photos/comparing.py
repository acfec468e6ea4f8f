"""Find the copies of a stored picture among all in the store. This needs the extra "photos".

Pictures, files and claims are given by their numbers in the store. A picture's number is never used
again, and a new picture has a higher number than all before it.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache

import sqlalchemy as sa
from PIL.Image import Image

from claimsift.desk.photos.decoder import Decoder, DecoderCrashed, DecoderUnavailable
from claimsift.desk.photos.matches import FoundPair, claim_of_picture, paired_pictures
from claimsift.desk.storage.attached_files import stored_content
from claimsift.desk.storage.store import Store
from claimsift.errors import InputError
from claimsift.photos.copies import find_copies
from claimsift.photos.embedded_pairs import without_whole_pages
from claimsift.photos.fingerprints import Fingerprint
from claimsift.photos.index import PictureIndex
from claimsift.photos.side_by_side import draw_pair
from claimsift.store_schema.attachment_tables import pictures

_CODES_AT_ONCE = 5_000
_IMAGES_KEPT = 8


class PictureLost(Exception):
    """A picture was deleted during the search, or its file can no longer be decoded."""

    def __init__(self, number: int) -> None:
        super().__init__(number)
        self.number = number


class _StoredPictures:
    """The store as the `PictureSource` of one search. It holds no transaction open."""

    def __init__(self, store: Store, decoder: Decoder, lost: set[int]) -> None:
        self._store, self._decoder, self._lost = store, decoder, lost
        self._cached_image = lru_cache(_IMAGES_KEPT)(self._decode)

    def claim(self, number: int) -> int | None:
        """Return a picture's claim, or None if the picture was deleted or is among the lost."""
        if number in self._lost:
            return None
        with self._store.reading() as connection:
            return claim_of_picture(connection, number)

    def fingerprint(self, number: int) -> Fingerprint:
        """Return a picture's fingerprint."""
        query = sa.select(pictures.c.fingerprint).where(pictures.c.number == number)
        with self._store.reading() as connection:
            if (stored := connection.scalar(query)) is None:
                raise PictureLost(number)
        return Fingerprint.from_bytes(stored)

    def image(self, number: int) -> Image:
        """Return a picture, decoded again from its file."""
        return self._cached_image(number)

    def place(self, number: int) -> tuple[int, str]:
        """Return a picture's file, and its part of that file."""
        query = sa.select(pictures.c.file, pictures.c.part).where(pictures.c.number == number)
        with self._store.reading() as connection:
            if (row := connection.execute(query).first()) is None:
                raise PictureLost(number)
        return row.file, row.part

    def _decode(self, number: int) -> Image:
        file, part = self.place(number)
        with self._store.reading() as connection:
            if (content := stored_content(connection, file)) is None:
                raise PictureLost(number)
        try:
            return self._decoder.image(content, part)
        except DecoderUnavailable:
            raise
        except (InputError, DecoderCrashed) as error:
            raise PictureLost(number) from error


class StoreIndex:
    """An index of the store's pictures in memory. `removals` is the store's count when it began."""

    def __init__(self, store: Store, decoder: Decoder, removals: int) -> None:
        self._store, self._decoder, self.removals = store, decoder, removals
        self._index, self._last_picture = PictureIndex(), 0

    def __len__(self) -> int:
        return len(self._index)

    def catch_up(self) -> None:
        """Add the pictures that were stored since the last call, by any server."""
        query = sa.select(pictures.c.number, pictures.c.codes).where(pictures.c.codes.is_not(None))
        query = query.order_by(pictures.c.number).limit(_CODES_AT_ONCE)
        with self._store.reading() as connection:
            while rows := connection.execute(
                query.where(pictures.c.number > self._last_picture)
            ).all():
                self._index.add([row.number for row in rows], [row.codes for row in rows])
                self._last_picture = rows[-1].number

    def _pairs(self, claim: int, own: Sequence[int], lost: set[int]) -> Iterator[FoundPair]:
        """Yield a drawn pair for each new copy of a claim's `own` pictures, but for the `lost`."""
        source = _StoredPictures(self._store, self._decoder, lost)
        # Pictures that are paired already are compared too, since they can show a standard page.
        found = [
            (picture, other, shared)
            for picture in own
            for other, shared in find_copies(picture, self._index, source).found.items()
        ]
        for picture, other, shared in without_whole_pages(found, source.place):
            with self._store.reading() as connection:
                if other in paired_pictures(connection, claim, picture):
                    continue
            drawings = draw_pair(source.image(picture), source.image(other), shared)
            yield FoundPair(dict(zip((picture, other), drawings, strict=True)), shared.describe())

    def new_pairs(self, claim: int, own: Sequence[int]) -> list[FoundPair]:
        """Return the pairs that are not stored yet, for the pictures of one file of a claim.

        Raise `PictureLost` if one of those cannot be read. Any other such picture is left out.
        """
        lost: set[int] = set()
        while True:
            try:
                return list(self._pairs(claim, own, lost))
            except PictureLost as error:
                if error.number in own or error.number in lost:
                    raise
                lost.add(error.number)
