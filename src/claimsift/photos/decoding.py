"""Decode one image with Pillow, into upright RGB pixels of a bounded size."""

import re
import threading
from contextlib import nullcontext
from dataclasses import dataclass
from datetime import datetime

import numpy as np
from PIL import ExifTags, Image

from claimsift.photos.limits import MAX_PIXELS

# Pillow's own limit is below the largest photos of phones. Readers check each header against ours.
if Image.MAX_IMAGE_PIXELS is not None:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)

# Pictures above this many pixels are decoded one at a time, so that many threads need little more
# memory than one.
_LARGE_PIXELS = 50_000_000
_large_picture_lock = threading.Lock()

# The change that turns an image upright, for each value of the EXIF tag Orientation.
_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_EXIF_TIME = re.compile(r"\s*(\d{4})\D(\d\d)\D(\d\d)\D(\d\d)\D(\d\d)\D(\d\d)")


@dataclass(frozen=True)
class Picture:
    """A photo, a page of a document, or a picture that is embedded in a page.

    `part` is "" for a plain photo, and otherwise such as "page 2" or "page 2, picture 1". `image`
    is upright and in RGB. `taken` is the camera's local time, if the file records it.
    """

    part: str
    image: Image.Image
    taken: datetime | None


def decode(image: Image.Image, longest_side: int) -> Image.Image:
    """Return the pixels of an opened image in RGB, with no side longer than `longest_side`."""
    if image.format == "JPEG":
        # The decoder can skip detail, and deliver a half, a quarter or an eighth of the size.
        image.draft(None, _reduced_size(image.size, longest_side))
    is_large = image.width * image.height > _LARGE_PIXELS
    with _large_picture_lock if is_large else nullcontext():
        image.load()
        size = _reduced_size(image.size, longest_side)
        reduced = _with_eight_bits(image).resize(size, Image.Resampling.LANCZOS, reducing_gap=2)
    if reduced.mode == "RGBA":
        reduced = Image.alpha_composite(Image.new("RGBA", size, "white"), reduced)
    result = reduced.convert("RGB")
    result.info = {}
    return result


def turn_upright(pixels: Image.Image, source: Image.Image) -> Image.Image:
    """Turn the decoded pixels of `source` as its EXIF orientation says."""
    orientation = _exif_value(source, ExifTags.Base.Orientation)
    if isinstance(orientation, int) and orientation in _UPRIGHT:
        return pixels.transpose(_UPRIGHT[orientation])
    return pixels


def time_taken(image: Image.Image) -> datetime | None:
    """Return an image's EXIF DateTimeOriginal, or None if that is missing or is not a time."""
    value = _exif_value(image, ExifTags.Base.DateTimeOriginal)
    if isinstance(value, bytes):
        value = value.decode("latin-1")
    if not isinstance(value, str) or not (match := _EXIF_TIME.match(value)):
        return None
    year, month, day, hour, minute, second = map(int, match.groups())
    try:
        # Some phones write the first hour of the day as 24.
        return datetime(year, month, day, 0 if hour == 24 else hour, minute, second)
    except ValueError:
        return None


def _exif_value(image: Image.Image, tag: int) -> object:
    """Return the value of an EXIF tag, or None if it is missing or the metadata is damaged."""
    try:
        exif = image.getexif()
        return exif[tag] if tag in exif else exif.get_ifd(ExifTags.IFD.Exif).get(tag)
    except Exception:  # noqa: BLE001 (Pillow raises many types, and the pixels are still usable)
        return None


def _reduced_size(size: tuple[int, int], longest_side: int) -> tuple[int, int]:
    """Scale a width and height down, if needed, so that neither exceeds `longest_side`."""
    scale = min(1.0, longest_side / max(size))
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def _with_eight_bits(image: Image.Image) -> Image.Image:
    """Convert an image to L, RGB or RGBA, which Pillow can resize smoothly."""
    if image.mode.startswith(("I", "F")):
        # Pillow would clip these at 255. Their range varies, so the brightest value becomes white.
        values = np.nan_to_num(np.array(image, dtype=np.float32), copy=False, posinf=0, neginf=0)
        values *= 255 / (float(values.max()) or 1)
        return Image.fromarray(values.round(out=values).clip(0, 255, out=values).astype(np.uint8))
    if image.has_transparency_data:
        return image if image.mode == "RGBA" else image.convert("RGBA")
    if image.mode in ("L", "RGB"):
        return image
    return image.convert("L" if image.mode == "1" else "RGB")
