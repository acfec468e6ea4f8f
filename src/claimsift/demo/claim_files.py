"""The files of a few synthetic claims, with a reused photo, an altered invoice and an old photo."""

import pandas as pd

from claimsift.demo.photos import as_jpeg, as_pdf, draw_car_photo, draw_invoice, edited_copy

# Fixed rows give the same ids for every seed, so a later demo replaces an earlier one's files.
_CLAIM_ROWS = [0, 2_000, 4_000, 6_000, 8_000]


def make_claim_files(claims: pd.DataFrame, seed: int) -> dict[str, bytes]:
    """Return the content of each file by its path, which starts with its claim's id.

    `claims` has the columns of `make_claims`, and more than 8,000 rows in order of time.
    """
    first, second, third, fourth, fifth = (row for _, row in claims.iloc[_CLAIM_ROWS].iterrows())
    seeds = range(seed * len(_CLAIM_ROWS), (seed + 1) * len(_CLAIM_ROWS))
    photo = draw_car_photo(seeds[0])
    afternoon = pd.Timedelta(hours=15, minutes=20)
    # A camera's time in January of an earlier year could pass for a clock that was never set.
    before_policy = pd.Timestamp(fifth["policy_start"].year - 1, 9, 14) + afternoon
    files = [
        (first, "damage.jpg", as_jpeg(photo, first["claim_date"] + afternoon)),
        (first, "invoice.pdf", as_pdf(draw_invoice(seeds[0], first["claim_date"].date()))),
        (second, "damage.jpg", as_jpeg(draw_car_photo(seeds[1]))),
        (second, "invoice.pdf", as_pdf(draw_invoice(seeds[1], second["claim_date"].date()))),
        (third, "IMG_2041.jpg", as_jpeg(edited_copy(photo))),
        (fourth, "repair.pdf", as_pdf(draw_invoice(seeds[1], fourth["claim_date"].date(), 6_480))),
        (fifth, "damage.jpg", as_jpeg(draw_car_photo(seeds[4]), before_policy)),
    ]
    return {f"{claim['claim_id']}/{name}": content for claim, name, content in files}
