"""Find the copies of one picture among all that are stored.

Each step costs more and sees fewer pictures: the index proposes candidates, their keypoints give a
transform, their thumbnails must look alike, and only then are the files decoded and compared.
"""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cache
from typing import Protocol

import numpy as np
from PIL import Image

from claimsift.photos.alignment import likeness, rough_transforms
from claimsift.photos.fingerprints import Fingerprint
from claimsift.photos.index import PictureIndex
from claimsift.photos.pixels import CORNERS, grey_pixels, transformed
from claimsift.photos.shared_picture import SharedPicture
from claimsift.photos.verification import verify

_MIN_VOTES = 4
_MIN_THUMBNAIL_LIKENESS = 0.45
# The search ends after this many candidates that are not copies, so that it takes no longer in a
# large store. A candidate whose file had to be decoded counts for more.
_MAX_MISSES, _MISSES_PER_DECODING = 12, 3
# A document is taken for a form if this many other claims have it with a few words changed, and for
# a standard page if this many have it unchanged. Either way it must lie at the same place on each.
_CLAIMS_WITH_A_FORM, _CLAIMS_WITH_A_STANDARD_PAGE = 3, 5


class PictureSource(Protocol):
    """The stored pictures, by the numbers that they have in the index."""

    def claim(self, number: int) -> Hashable | None:
        """Return the claim that holds a picture, or None if the picture is gone."""

    def fingerprint(self, number: int) -> Fingerprint:
        """Return a picture's fingerprint."""

    def image(self, number: int) -> Image.Image:
        """Decode a picture from its file."""


@dataclass(frozen=True)
class Copies:
    """The copies of a picture, by their numbers. A standard page has none listed."""

    found: dict[int, SharedPicture]
    is_standard_page: bool = False


def _is_same_page_layout(shared: SharedPicture) -> bool:
    """Say whether two documents lie at the same place on their pages, as a program prints them."""
    moved = transformed(CORNERS, np.reshape(shared.transform, (3, 3)))
    return shared.is_document and bool(np.abs(moved - CORNERS).max() < 0.003)


def _has_blank_paper(grey: np.ndarray) -> bool:
    """Say whether most of a page is one exact shade, as is the case when a program made it."""
    return bool(np.bincount(grey[::4, ::4].ravel()).max() > 0.6 * grey[::4, ::4].size)


def _without_standard_documents(found: dict[int, SharedPicture], source: PictureSource) -> Copies:
    """Leave out the copies that are so many that they must be a form or a standard page."""
    pages = [number for number, shared in found.items() if _is_same_page_layout(shared)]
    changed = [number for number in pages if found[number].differences]
    unchanged_claims = {source.claim(number) for number in pages if number not in changed}
    if len(unchanged_claims) >= _CLAIMS_WITH_A_STANDARD_PAGE:
        return Copies({}, is_standard_page=True)
    if len({source.claim(number) for number in changed}) >= _CLAIMS_WITH_A_FORM:
        return Copies({number: found[number] for number in found if number not in changed})
    return Copies(found)


def find_copies(
    number: int,
    index: PictureIndex,
    source: PictureSource,
    is_settled: Callable[[int], bool] = lambda other: False,
) -> Copies:
    """Return the pictures of other claims that are copies of the picture with this number.

    Pictures for which `is_settled` is true are passed over, as pairs that were compared before.
    """
    claim, fingerprint = source.claim(number), source.fingerprint(number)
    own_pixels = cache(lambda: grey_pixels(source.image(number)))
    found: dict[int, SharedPicture] = {}
    copies = Copies({})
    misses = 0
    for other in index.candidates(fingerprint.codes, _MIN_VOTES):
        if misses >= _MAX_MISSES or copies.is_standard_page:
            break
        if source.claim(other) in (None, claim) or is_settled(other):
            continue
        other_fingerprint = source.fingerprint(other)
        transforms = (
            transform
            for transform in rough_transforms(fingerprint, other_fingerprint)
            if likeness(fingerprint, other_fingerprint, transform) >= _MIN_THUMBNAIL_LIKENESS
        )
        other_pixels = None
        for transform in transforms:
            if other_pixels is None:
                other_pixels = grey_pixels(source.image(other))
            if shared := verify(own_pixels(), other_pixels, transform):
                found[other] = shared
                # A scan or a photo is suspect however many claims hold it.
                may_be_standard = _has_blank_paper(own_pixels())
                copies = (
                    _without_standard_documents(found, source) if may_be_standard else Copies(found)
                )
                break
        else:
            misses += 1 if other_pixels is None else _MISSES_PER_DECODING
    return copies
