"""Read the pictures of a photo or a document, in any supported format."""

from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from io import BytesIO
from itertools import count

from PIL import ExifTags, Image
from PIL.JpegImagePlugin import JpegImageFile
from PIL.PngImagePlugin import PngImageFile
from PIL.TiffImagePlugin import TiffImageFile
from PIL.WebPImagePlugin import WebPImageFile
from pillow_heif import HeifImageFile

from claimsift.errors import InputError
from claimsift.photos import limits
from claimsift.photos.decoding import Picture, decode, time_taken, turn_upright
from claimsift.photos.formats import require_picture_format
from claimsift.photos.pdf_pictures import read_pdf

__all__ = ["FULL_SIDE", "Picture", "read_picture", "read_pictures"]

# The longest side of a picture that is compared in detail or shown.
FULL_SIDE = 2000

# Naming each decoder keeps Pillow's other formats out of reach. An MPO file, which some cameras
# write, is a JPEG with further images appended, and is read as that JPEG.
_PHOTO_DECODERS: dict[str, Callable[[BytesIO], Image.Image]] = {
    "JPEG": JpegImageFile,
    "PNG": PngImageFile,
    "WebP": WebPImageFile,
    "HEIC": HeifImageFile,
}
# The bits of the TIFF tag NewSubfileType that mark a thumbnail or a mask.
_NOT_A_PAGE = 0b101


def read_pictures(content: bytes, name: str, longest_side: int = FULL_SIDE) -> Iterator[Picture]:
    """Yield each picture of a file, with no side longer than `longest_side`.

    The format is told from the content. A file that is damaged, encrypted, of an unknown format or
    past a limit raises an `InputError` with its `name`. Damage may come to light only after some
    pages have been yielded. Several threads may read at once.
    """
    return _read(content, name, longest_side, only_part=None)


def read_picture(content: bytes, name: str, part: str, longest_side: int = FULL_SIDE) -> Picture:
    """Return the picture that `read_pictures` calls `part`, without decoding the others."""
    with closing(_read(content, name, longest_side, only_part=part)) as pictures:
        for picture in pictures:
            if picture.part == part:
                return picture
    raise InputError(f"{name} has no {part or 'single picture'}.", "the file may have changed.")


def _read(
    content: bytes, name: str, longest_side: int, only_part: str | None
) -> Generator[Picture, None, None]:
    """Yield a file's pictures, and turn any failure of a decoder into an `InputError`."""
    limits.check_file_bytes(name, len(content))
    file_format = require_picture_format(content, name)
    try:
        if file_format == "PDF":
            yield from read_pdf(content, name, longest_side, only_part)
        elif file_format == "TIFF":
            yield from _read_tiff(content, name, longest_side, only_part)
        else:
            photo = _PHOTO_DECODERS[file_format](BytesIO(content))
            limits.check_pixels(name, photo.size)
            pixels = decode(photo, longest_side)
            yield Picture("", turn_upright(pixels, photo), time_taken(photo))
    except (InputError, MemoryError):
        raise
    except Exception as error:
        # The decoders report damage with many types of exception.
        raise InputError(
            f"{name} is a damaged or unsupported {file_format} file.",
            "check that it opens in a viewer, and save it again.",
        ) from error


def _read_tiff(
    content: bytes, name: str, longest_side: int, only_part: str | None
) -> Iterator[Picture]:
    """Yield the pages of a TIFF file. Pillow turns them upright as it loads them."""
    tiff = TiffImageFile(BytesIO(content))
    frames = _page_frames(tiff, name)
    for number, frame in enumerate(frames, start=1):
        part = f"page {number}" if len(frames) > 1 else ""
        if only_part in (None, part):
            tiff.seek(frame)
            taken = time_taken(tiff)
            yield Picture(part, _with_square_pixels(decode(tiff, longest_side), tiff), taken)


def _page_frames(tiff: TiffImageFile, name: str) -> list[int]:
    """Check each frame's header against the limits, and return the frames that are pages."""
    frames = []
    for frame in count():
        try:
            tiff.seek(frame)
        except EOFError:
            break
        limits.check_pages(name, frame + 1)
        limits.check_pixels(name, tiff.size)
        if not tiff.tag_v2.get(ExifTags.Base.NewSubfileType, 0) & _NOT_A_PAGE:
            frames.append(frame)
    return frames or [0]


def _with_square_pixels(pixels: Image.Image, tiff: TiffImageFile) -> Image.Image:
    """Restore the shape of a fax, which has about half as many rows to the inch as columns."""
    across, down = map(float, tiff.info.get("dpi", (1, 1)))
    if not (down > 0 and 1.5 < across / down < 2.5):
        return pixels
    width, height = pixels.width, pixels.height * across / down
    scale = min(1.0, max(pixels.size) / height)
    size = max(1, round(width * scale)), max(1, round(height * scale))
    return pixels.resize(size, Image.Resampling.LANCZOS)
