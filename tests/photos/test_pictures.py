"""Each format is read into the same upright picture, and bad files are refused by name."""

import struct
import zlib
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from io import BytesIO

import numpy as np
import pillow_heif
import pypdfium2 as pdfium
import pytest
from PIL import ExifTags, Image

from claimsift import InputError
from claimsift.photos import limits
from claimsift.photos.pictures import read_picture, read_pictures

TAKEN = datetime(2025, 3, 4, 15, 16, 17)
COLOURS = np.random.default_rng(0).integers(0, 256, (3, 4, 3), dtype=np.uint8)
PHOTO = Image.fromarray(COLOURS).resize((320, 240), Image.Resampling.BICUBIC)


def saved(image, file_format, **options):
    buffer = BytesIO()
    if file_format == "HEIC":
        pillow_heif.from_pillow(image).save(buffer, **options)
    else:
        image.save(buffer, file_format, **options)
    return buffer.getvalue()


def exif(time="2025:03:04 15:16:17", orientation=1):
    tags = Image.Exif()
    tags[ExifTags.Base.Orientation] = orientation
    tags.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = time
    return tags.tobytes()


def read(content, longest_side=2000):
    return list(read_pictures(content, "the file", longest_side))


def difference(first, second):
    """Return the mean difference of two pictures' values, at the size of the second."""
    assert first.width / first.height == pytest.approx(second.width / second.height, rel=0.02)
    return np.abs(np.asarray(first.resize(second.size), float) - np.asarray(second, float)).mean()


def pdf_with(pictures, rotation=0, size=(600, 800)):
    """Return a PDF of one page, given the content and the matrix of each JPEG on it."""
    with pdfium.PdfDocument.new() as document:
        page = document.new_page(*size)
        for content, matrix in pictures:
            image = pdfium.PdfImage.new(document)
            image.load_jpeg(BytesIO(content), inline=True)
            image.set_matrix(pdfium.PdfMatrix(*matrix))
            page.insert_obj(image)
        page.gen_content()
        page.set_rotation(rotation)
        buffer = BytesIO()
        document.save(buffer)
    return buffer.getvalue()


@pytest.mark.parametrize("file_format", ["JPEG", "PNG", "WEBP", "HEIC", "TIFF"])
def test_a_photo_is_turned_upright_and_has_its_time(file_format):
    sideways = PHOTO.transpose(Image.Transpose.ROTATE_90)
    [picture] = read(saved(sideways, file_format, exif=exif(orientation=6)), 160)
    assert (picture.part, picture.taken) == ("", TAKEN)
    assert (picture.image.mode, picture.image.size) == ("RGB", (160, 120))
    assert difference(picture.image, PHOTO) < 5


def test_an_mpo_file_gives_its_first_image():
    [picture] = read(saved(PHOTO, "MPO", save_all=True, append_images=[PHOTO.rotate(180)]))
    assert difference(picture.image, PHOTO) < 3


@pytest.mark.parametrize("time", ["0000:00:00 00:00:00", "    :  :     :  :  ", "", "soon"])
def test_a_time_that_is_not_one_is_missing(time):
    assert read(saved(PHOTO, "JPEG", exif=exif(time)))[0].taken is None


@pytest.mark.filterwarnings("ignore:Corrupt EXIF")
def test_damaged_metadata_does_not_lose_the_photo():
    [picture] = read(saved(PHOTO, "JPEG", exif=b"Exif\0\0II*\0\xff\xff\0\0rubbish"))
    assert picture.taken is None
    assert difference(picture.image, PHOTO) < 3


def test_transparency_is_white_and_other_modes_keep_their_tones():
    assert read(saved(Image.new("RGBA", (9, 9)), "PNG"))[0].image.getpixel((4, 4)) == (255,) * 3
    ramp = np.tile(np.arange(256, dtype=np.uint16), (64, 1))
    [deep] = read(saved(Image.fromarray(ramp * 257), "PNG"))
    assert np.array_equal(np.asarray(deep.image)[..., 0], ramp)
    for mode, file_format in [("CMYK", "JPEG"), ("P", "PNG"), ("LAB", "TIFF")]:
        assert difference(read(saved(PHOTO.convert(mode), file_format), 80)[0].image, PHOTO) < 6


def test_a_tiff_gives_each_page():
    second = PHOTO.transpose(Image.Transpose.ROTATE_90)
    content = saved(PHOTO, "TIFF", save_all=True, append_images=[second], compression="tiff_lzw")
    assert [picture.part for picture in read(content)] == ["page 1", "page 2"]
    assert difference(read_picture(content, "scan.tif", "page 2").image, second) == 0
    with pytest.raises(InputError, match=r"scan\.tif has no page 3"):
        read_picture(content, "scan.tif", "page 3")


def test_a_fax_gets_square_pixels():
    [picture] = read(saved(PHOTO.resize((320, 120)), "TIFF", dpi=(200, 100)))
    assert difference(picture.image, PHOTO) < 2


def test_a_pdf_gives_its_page_and_its_large_pictures_at_any_size():
    icon = saved(PHOTO.resize((40, 30)), "JPEG")
    photo = saved(PHOTO, "JPEG", exif=exif())
    content = pdf_with([(icon, (40, 0, 0, 30, 9, 700)), (photo, (320, 0, 0, 240, 50, 50))])
    large, small = read(content), read(content, 200)
    assert [(picture.part, picture.taken) for picture in large] == [
        ("page 1", None),
        ("page 1, picture 1", TAKEN),
    ]
    assert difference(large[1].image, PHOTO) < 3
    for first, second in zip(large, small, strict=True):
        assert (second.part, max(second.image.size)) == (first.part, 200)
        assert difference(first.image, second.image) < 1
        assert read_picture(content, "report.pdf", first.part) == first


@pytest.mark.parametrize(
    ("places", "expected"),
    [
        ([(100, 0, 0, 75, 250, 400)], 0),
        ([(180, 0, 0, 135, 40, 640)], 0),
        ([(180, 0, 0, 135, 40, 400)], 1),
        ([(100, 0, 0, 75, left, 700) for left in (20, 140, 260, 380)], 4),
    ],
    ids=["signature", "letterhead", "small photo", "sheet of photos"],
)
def test_a_picture_that_is_placed_like_a_logo_is_left_out(places, expected):
    content = pdf_with([(saved(PHOTO, "JPEG"), place) for place in places])
    assert len(read(content, 100)) == 1 + expected


def test_a_scan_is_given_once():
    scan = saved(PHOTO, "JPEG", exif=exif())
    [picture] = read(pdf_with([(scan, (640, 0, 0, 480, 0, 0))], size=(640, 480)))
    assert (picture.part, picture.taken) == ("page 1", TAKEN)
    assert difference(picture.image, PHOTO) < 3


@pytest.mark.parametrize("rotation", [0, 90])
@pytest.mark.parametrize(
    "matrix",
    [(320, 0, 0, -240, 140, 520), (0, 320, -240, 0, 420, 240), (0, -320, 240, 0, 180, 560)],
)
def test_an_embedded_picture_faces_the_way_that_it_does_on_its_page(matrix, rotation):
    page, picture = read(pdf_with([(saved(PHOTO, "JPEG"), matrix)], rotation), 800)
    left = (page.image.width - picture.image.width) // 2
    top = (page.image.height - picture.image.height) // 2
    shown = page.image.crop((left, top, left + picture.image.width, top + picture.image.height))
    assert difference(picture.image, shown) < 3


def test_threads_can_read_pdfs_at_once():
    content = pdf_with([(saved(PHOTO, "JPEG"), (320, 0, 0, 240, 50, 50))])
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: read(content, 100), range(8)))
    assert results == [read(content, 100)] * 8


@pytest.mark.parametrize("file_format", ["JPEG", "PNG", "WEBP", "HEIC", "TIFF", "PDF"])
def test_a_file_that_was_cut_short_is_refused_by_name(file_format):
    content = saved(PHOTO, file_format)
    with pytest.raises(InputError, match="the file is a damaged"):
        read(content[: len(content) // 2])


def test_empty_unknown_and_encrypted_files_are_refused_by_name():
    with pytest.raises(InputError, match="the file is empty"):
        read(b"")
    with pytest.raises(InputError, match="the file is not a JPEG"):
        read(saved(PHOTO, "BMP"))
    key = b"<" + b"ab" * 32 + b">"
    encryption = b"/Encrypt <</Filter/Standard/V 1/R 2/P -4/O " + key + b"/U " + key + b">>"
    with pytest.raises(InputError, match="the file is encrypted"):
        read(saved(PHOTO, "PDF").replace(b"/Root", encryption + b"/Root"))


def test_too_many_pixels_are_refused_from_the_header():
    content = saved(PHOTO, "PNG")
    header = b"IHDR" + struct.pack(">II", 20_000, 20_000) + content[24:29]
    with pytest.raises(InputError, match="20,000 × 20,000 pixels"):
        read(content[:12] + header + struct.pack(">I", zlib.crc32(header)) + content[33:])


@pytest.mark.parametrize("file_format", ["TIFF", "PDF"])
@pytest.mark.parametrize(
    ("limit", "value"), [("MAX_PAGES", 1), ("MAX_PIXELS", 100_000), ("MAX_FILE_BYTES", 100)]
)
def test_a_document_past_a_limit_yields_nothing(file_format, limit, value, monkeypatch):
    content = saved(PHOTO, file_format, save_all=True, append_images=[PHOTO.resize((640, 480))])
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(InputError, match="limit"):
        next(read_pictures(content, "the file"))
