"""The report of `photos` in a browser."""

import shutil

import claimsift
from claimsift.demo.photos import as_jpeg, draw_car_photo
from claimsift.photo_folder.claims import KnownClaims
from claimsift.photo_folder.table import claims_table
from claimsift.report.photos import write_photo_files


def test_thousands_of_pairs_are_paged_and_searched_in_a_moved_folder(page, tmp_path):
    for claim in "AB":
        (tmp_path / claim).mkdir()
        (tmp_path / claim / "car.jpg").write_bytes(as_jpeg(draw_car_photo(0)))
    result = claimsift.check_photos(tmp_path, out=tmp_path / "out")
    [match] = result["matches"]
    many = result | {"matches": [match | {"claims": ["A", f"CL{n:04}"]} for n in range(3_000)]}
    write_photo_files(many, claims_table(result, "AB", KnownClaims()), tmp_path / "out")
    shutil.move(tmp_path / "out", tmp_path / "moved")

    page.goto((tmp_path / "moved/photos.html").as_uri())
    shown = page.locator(".match:not([hidden])")
    assert shown.count() == 50
    page.click("#more")
    assert shown.count() == 100
    page.fill("#search", "cl2999")
    assert shown.locator("h3").all_text_contents() == ["A and CL2999"]
    picture = shown.locator("img").first
    picture.scroll_into_view_if_needed()
    assert picture.evaluate("image => image.decode().then(() => image.naturalWidth)") > 0
