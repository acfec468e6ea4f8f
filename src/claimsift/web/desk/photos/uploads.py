"""The limit on the size of a claim's file, as the routes and the page state it."""

from claimsift.photos.limits import MAX_FILE_BYTES

MAX_UPLOAD_MEGABYTES = MAX_FILE_BYTES // 1_000_000
UPLOAD_TOO_LARGE = (
    f"The upload is larger than {MAX_UPLOAD_MEGABYTES} MB, which is the limit.",
    "send one file at a time, or split or compress it.",
)
