"""Draw photos of damaged cars and repair invoices from a seed, and edit them as a fraudster would.

Photos of different seeds share no detail. Invoices all come from one garage and share its layout.
"""

from dataclasses import dataclass
from datetime import date, datetime, timedelta
from io import BytesIO

import numpy as np
from PIL import ExifTags, Image, ImageDraw, ImageEnhance, ImageFilter, ImageFont, ImageOps

_PHOTO_SIZE = (960, 720)
_PAGE_SIZE = (910, 1286)
_PAINTS = ((170, 35, 40), (35, 75, 150), (175, 180, 185), (40, 105, 80), (215, 170, 50))
# The outlines of a car's body and windows, in fractions of its length from the rear, and upwards.
_BODY = (
    *((0.0, 0.07), (0.0, 0.17), (0.03, 0.23), (0.14, 0.25), (0.25, 0.36), (0.56, 0.36)),
    *((0.71, 0.25), (0.94, 0.21), (1.0, 0.15), (1.0, 0.07)),
)
_WINDOWS = (
    ((0.19, 0.25), (0.27, 0.335), (0.40, 0.335), (0.40, 0.25)),
    ((0.42, 0.25), (0.42, 0.335), (0.55, 0.335), (0.66, 0.25)),
)
_PARTS = (
    *("Front bumper", "Rear bumper", "Left wing", "Right wing", "Bonnet", "Headlamp", "Grille"),
    *("Door skin", "Door mirror", "Tailgate", "Windscreen", "Radiator", "Wheel arch", "Sill"),
)
_JOBS = ("replace", "repair and paint", "strip and refit", "align", "blend and polish")
_FIRST_NAMES = ("Ada", "Bruno", "Carys", "Dev", "Elif", "Finn", "Greta", "Hugo", "Imani", "Jonas")
_SURNAMES = ("Okafor", "Lindqvist", "Marsh", "Petrov", "Quayle", "Rahman", "Sato", "Tierney")
_STREETS = ("Mill Lane", "Station Road", "Orchard Way", "Kiln Street", "Harbour View", "Elm Close")


@dataclass(frozen=True)
class _CarPlace:
    """Where a car stands in a photo: its rear end, the ground under it, and its size in pixels."""

    left: float
    ground: float
    length: float
    height_scale: float

    def point(self, along: float, up: float) -> tuple[float, float]:
        """Convert fractions of the car's length to a position in the photo."""
        return self.left + along * self.length, self.ground - up * self.length * self.height_scale


def draw_car_photo(seed: int) -> Image.Image:
    """Draw a photo of a dented and scratched car in a street."""
    random = np.random.default_rng([seed, 1])
    width, height = _PHOTO_SIZE
    photo = Image.new("RGB", _PHOTO_SIZE, _near(random, (170, 195, 220), 20))
    canvas = ImageDraw.Draw(photo)
    _draw_street(canvas, random, horizon=int(height * random.uniform(0.42, 0.55)))
    length = width * random.uniform(0.62, 0.82)
    place = _CarPlace(
        left=random.uniform(20, width - length - 20),
        ground=height * random.uniform(0.76, 0.9),
        length=length,
        height_scale=random.uniform(0.9, 1.2),
    )
    _draw_car(canvas, random, place)
    _draw_damage(canvas, random, place)
    pixels = np.asarray(photo.filter(ImageFilter.GaussianBlur(0.8)), np.float32)
    pixels *= _uneven_light(random)[..., None]
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))


def _near(random: np.random.Generator, colour: tuple[int, ...], spread: int) -> tuple[int, ...]:
    """Return a colour that is up to `spread` lighter or darker, and slightly tinted."""
    shifted = np.add(colour, random.integers(-spread, spread + 1)) + random.integers(-8, 9, 3)
    return tuple(shifted.clip(0, 255).tolist())


def _draw_blob(
    canvas: ImageDraw.ImageDraw,
    random: np.random.Generator,
    centre: tuple[float, float],
    radius: float,
    colour: tuple[int, ...],
) -> None:
    """Draw an irregular polygon, such as a stone, a leaf or a facet of crumpled metal."""
    angles = np.arange(6) + random.uniform(0, 1, 6)
    corners = np.c_[np.cos(angles), np.sin(angles)] * radius * random.uniform(0.4, 1, (6, 1))
    canvas.polygon((corners + centre).ravel().tolist(), colour)


def _draw_street(canvas: ImageDraw.ImageDraw, random: np.random.Generator, horizon: int) -> None:
    """Draw stone walls and trees above the `horizon`, and gravel below it."""
    width, height = _PHOTO_SIZE
    left = -int(random.integers(60))
    while left < width:
        right, top = left + int(random.integers(120, 300)), int(random.integers(10, horizon - 120))
        stone = _near(random, (160, 130, 110), 45)
        canvas.rectangle((left, top, right, horizon), stone)
        for centre in random.uniform((left + 12, top + 12), (right - 12, horizon), (70, 2)):
            _draw_blob(canvas, random, centre, 16, _near(random, stone, 45))
        left = right + int(random.integers(40))
    for crown in random.uniform((0, 80), (width, horizon - 110), (3, 2)):
        canvas.line((*crown, crown[0] + random.uniform(-20, 20), horizon), (70, 55, 40), 12)
        for centre in random.normal(crown, 38, (160, 2)):
            _draw_blob(canvas, random, centre, 15, _near(random, (70, 110, 55), 45))
    canvas.rectangle((0, horizon, width, height), _near(random, (115, 113, 110), 15))
    for centre in random.uniform((0, horizon + 6), (width, height), (700, 2)):
        radius = 4 + 11 * (centre[1] - horizon) / (height - horizon)
        _draw_blob(canvas, random, centre, radius, _near(random, (120, 117, 110), 55))


def _draw_car(canvas: ImageDraw.ImageDraw, random: np.random.Generator, place: _CarPlace) -> None:
    """Draw a car from the side, with its shadow."""
    canvas.ellipse((*place.point(-0.02, 0.05), *place.point(1.02, -0.025)), (45, 45, 48))
    paint = _near(random, _PAINTS[random.integers(len(_PAINTS))], 20)
    canvas.polygon([place.point(*corner) for corner in _BODY], paint, (30, 30, 35), 2)
    for window in _WINDOWS:
        canvas.polygon([place.point(*corner) for corner in window], (60, 80, 95), (20, 20, 25), 3)
    for along in (0.41, 0.67):
        canvas.line((*place.point(along, 0.25), *place.point(along, 0.08)), (30, 30, 35), 2)
    canvas.ellipse((*place.point(0.92, 0.195), *place.point(0.98, 0.16)), (240, 235, 200))
    for along in (0.19, 0.8):
        hub = np.array(place.point(along, 0.07))
        for radius, colour in ((0.08, (25, 25, 28)), (0.05, (150, 152, 158)), (0.012, (60,) * 3)):
            canvas.circle(hub.tolist(), radius * place.length, colour)


def _draw_damage(
    canvas: ImageDraw.ImageDraw, random: np.random.Generator, place: _CarPlace
) -> None:
    """Draw a patch of crumpled metal and some scratches on a car's side."""
    along = random.uniform(0.35, 0.62)
    for offset in random.uniform((-0.08, 0.1), (0.08, 0.215), (60, 2)):
        centre = place.point(along + offset[0], offset[1])
        _draw_blob(canvas, random, centre, 0.028 * place.length, _near(random, (105,) * 3, 85))
    for start in random.uniform((0.1, 0.17), (0.68, 0.21), (7, 2)):
        path = start + random.normal((0.025, 0), 0.005, (8, 2)).cumsum(axis=0)
        canvas.line([place.point(*step) for step in path], (225, 225, 220), 2)


def _uneven_light(random: np.random.Generator) -> np.ndarray:
    """Return a factor near 1 for each pixel, which varies at every scale from shadows to grain."""
    light = np.ones(_PHOTO_SIZE[::-1], np.float32)
    for cells, strength in ((4, 0.1), (16, 0.05), (60, 0.04), (200, 0.03)):
        noise = Image.fromarray(random.normal(0, strength, (cells * 3 // 4, cells)).astype("f"))
        light += np.asarray(noise.resize(_PHOTO_SIZE, Image.Resampling.BICUBIC))
    return light


def draw_invoice(seed: int, day: date | None = None, total: float | None = None) -> Image.Image:
    """Draw a garage's invoice. Another `day` or `total` gives an altered copy of the same one."""
    random = np.random.default_rng([seed, 2])
    page = Image.new("RGB", _PAGE_SIZE, "white")
    canvas = ImageDraw.Draw(page)

    def write(x: int, y: int, text: str, size: int = 22, anchor: str = "la") -> None:
        canvas.text((x, y), text, (25, 25, 35), ImageFont.load_default(size), anchor)

    own_day = date(2024, 1, 1) + timedelta(int(random.integers(365)))
    write(70, 70, "Example Motor Repairs", 42)
    write(70, 128, "1 Sample Road, Exampleton")
    write(840, 80, "INVOICE", 32, "ra")
    canvas.line((70, 175, 840, 175), (25, 25, 35), 3)
    write(70, 205, f"{random.choice(_FIRST_NAMES)} {random.choice(_SURNAMES)}", 26)
    write(70, 243, f"{random.integers(1, 200)} {random.choice(_STREETS)}")
    write(70, 275, "Chassis " + "".join(random.choice(list("ABCDEFGHKLMNPRSTVWXZ0123456789"), 17)))
    write(840, 205, f"Number {random.integers(10_000, 100_000)}", anchor="ra")
    write(840, 243, f"Date {day or own_day}", anchor="ra")
    for x, heading, anchor in ((70, "Part", "la"), (240, "Work", "la"), (840, "Amount", "ra")):
        write(x, 360, heading, 24, anchor)
    canvas.line((70, 398, 840, 398), (25, 25, 35), 1)
    parts = random.choice(_PARTS, random.integers(8, 13), replace=False)
    amounts = random.uniform(30, 600, len(parts)).round(2)
    for row, (part, amount) in enumerate(zip(parts, amounts, strict=True)):
        y = 420 + 50 * row
        write(70, y, f"{random.integers(100, 1000)}-{random.integers(10_000, 100_000)}")
        write(240, y, f"{part}: {random.choice(_JOBS)}, {random.uniform(0.5, 6):.1f} h")
        write(840, y, f"{amount:,.2f}", anchor="ra")
    canvas.line((70, 1040, 840, 1040), (25, 25, 35), 1)
    write(560, 1062, "Total", 30)
    write(840, 1062, f"{amounts.sum() if total is None else total:,.2f}", 30, "ra")
    write(70, 1190, "Payment is due within 30 days. Thank you for your custom.", 18)
    return page


def edited_copy(photo: Image.Image) -> Image.Image:
    """Return a photo mirrored, tilted, cropped and recoloured, to pass as another."""
    tilted = ImageOps.mirror(photo).rotate(4, Image.Resampling.BICUBIC)
    margin_x, margin_y = photo.width // 10, photo.height // 10
    cropped = tilted.crop((margin_x, margin_y, photo.width - margin_x, photo.height - margin_y))
    return ImageEnhance.Brightness(ImageEnhance.Color(cropped).enhance(0.6)).enhance(1.12)


def as_jpeg(image: Image.Image, taken: datetime | None = None) -> bytes:
    """Return a JPEG file of an image, with the time at which it was `taken` in its EXIF data."""
    exif = Image.Exif()
    if taken is not None:
        time = taken.strftime("%Y:%m:%d %H:%M:%S")
        exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = time
    content = BytesIO()
    image.save(content, "JPEG", quality=85, exif=exif.tobytes())
    return content.getvalue()


def as_pdf(image: Image.Image) -> bytes:
    """Return a PDF whose only page is a scan of an image."""
    content = BytesIO()
    image.save(content, "PDF", resolution=110, quality=90, creationDate=None, modDate=None)
    return content.getvalue()
