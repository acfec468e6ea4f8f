"""Drawn files, and what the tests of claims' files read back."""

from datetime import datetime
from functools import cache

from claimsift.demo.photos import as_jpeg, draw_car_photo, edited_copy
from claimsift.desk.photos.files import attach_file
from claimsift.desk.photos.views import claim_pictures
from claimsift.desk.queue import claim_with_id

TAKEN = datetime(2025, 11, 3, 14, 5)


@cache
def photo(seed=1):
    return as_jpeg(draw_car_photo(seed), TAKEN)


@cache
def copy_of(seed=1):
    return as_jpeg(edited_copy(draw_car_photo(seed)))


def attach(store, claim_id, content, name=None):
    """Attach a file, and return its number."""
    file, _ = attach_file(store, claim_id, "ian", name or f"of-{claim_id}.jpg", content)
    return file.attachment.number


def share(checker, store, first, second, seed=1):
    """Give one claim a photo and another its edited copy, and check them."""
    attach(store, first, photo(seed))
    attach(store, second, copy_of(seed))
    assert checker.check_waiting()


def pictures_of(store, claim_id):
    return claim_pictures(store, claim_with_id(store, claim_id).number)


def statuses(store, ids):
    return [claim_with_id(store, claim_id).status for claim_id in ids]
