"""Tell a file's format from its first bytes."""

from typing import Literal

from claimsift.errors import InputError

PictureFormat = Literal["JPEG", "PNG", "WebP", "HEIC", "TIFF", "PDF"]

# The number of bytes at the start of a file that decide its format.
HEADER_BYTES = 1024
_HEIC_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"hevm", b"hevs")
_GENERAL_HEIF_BRANDS = (b"mif1", b"msf1")


def picture_format(content: bytes) -> PictureFormat | None:
    """Return the format of a file that starts with these bytes, or None if it is not supported."""
    if content.startswith(b"\xff\xd8\xff"):
        return "JPEG"
    if content.startswith(b"\x89PNG\r\n\x1a\n"):
        return "PNG"
    if content.startswith(b"RIFF") and content[8:12] == b"WEBP":
        return "WebP"
    if content[4:8] == b"ftyp" and content[8:12] in (*_HEIC_BRANDS, *_GENERAL_HEIF_BRANDS):
        return "HEIC"
    if content.startswith((b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")):
        return "TIFF"
    # PDF readers accept other bytes before the signature, and some mail systems add them.
    if b"%PDF-" in content[:HEADER_BYTES]:
        return "PDF"
    return None


def require_picture_format(content: bytes, name: str) -> PictureFormat:
    """Return the format of a file that starts with these bytes, or refuse the file."""
    if not content:
        raise InputError(f"{name} is empty.", "copy the file again.")
    found = picture_format(content)
    if found is None:
        raise InputError(
            f"{name} is not a JPEG, PNG, WebP, HEIC, TIFF or PDF file.",
            "if it holds a picture, save it in one of those formats.",
        )
    return found
