"""The edits by which a reused photo is disguised, for the benchmark and the tests."""

from io import BytesIO

import numpy as np
from PIL import Image, ImageDraw, ImageEnhance, ImageFont, ImageOps


def saved_again(image, quality=70):
    content = BytesIO()
    image.convert("RGB").save(content, "JPEG", quality=quality)
    return Image.open(content).convert("RGB")


def smaller(image, rng):
    return ImageOps.scale(image, rng.uniform(0.4, 0.6))


def mirrored(image, rng):
    return ImageOps.mirror(image)


def turned(image, rng):
    return image.rotate(90 * rng.integers(1, 4), expand=True)


def grey(image, rng):
    return ImageEnhance.Brightness(ImageOps.grayscale(image)).enhance(rng.uniform(0.8, 1.2))


def _part(image, share, rng):
    left, top = rng.uniform(0, 1 - share, 2)
    box = np.array([left, top, left + share, top + share]) * (*image.size, *image.size)
    return image.crop(tuple(box))


def trimmed(image, rng):
    return _part(image, 0.9, rng)


def cropped(image, rng):
    return _part(image, 0.7, rng)


def tilted(image, rng):
    angle = rng.choice([-1, 1]) * rng.uniform(3, 12)
    return image.rotate(angle, Image.Resampling.BICUBIC)


def screenshot(image, rng):
    """Put the picture into a phone's chat, whose frame is the same each time."""
    screen = Image.new("RGB", (720, 1480), "#ece5dd")
    draw, font = ImageDraw.Draw(screen), ImageFont.load_default(30)
    draw.rectangle((0, 0, 720, 150), "#075e54")
    draw.text((24, 14), "09:41                                     4G   87%", "white", font)
    draw.text((24, 86), "<   Claims line, last seen today", "white", font)
    messages = "Hello, please send the photos.", "Here is the one from Tuesday.", "Type a message"
    for top, message in zip((190, 280, 1380), messages, strict=True):
        draw.rounded_rectangle((24, top, 560, top + 64), 16, "white")
        draw.text((44, top + 14), message, "black", font)
    shown = ImageOps.contain(image, (int(rng.uniform(480, 680)), 900))
    screen.paste(shown, (700 - shown.width, 400))
    return screen


def stamped(image, rng):
    """Add a stamp, and a camera's date line on a black band."""
    image = image.convert("RGB")
    draw, unit = ImageDraw.Draw(image), min(image.size) / 100
    place = rng.uniform(0.3, 0.7, 2) * image.size
    font = ImageFont.load_default(11 * unit)
    box = np.array(draw.textbbox(place, "RECEIVED", font, "mm")) + np.array([-3, -3, 3, 3]) * unit
    draw.rectangle(tuple(box), outline="red", width=round(unit))
    draw.text(place, "RECEIVED", "red", font, "mm", stroke_width=round(unit / 4))
    draw.rectangle((0, image.height - 8 * unit, *image.size), "black")
    small = ImageFont.load_default(5 * unit)
    draw.text((2 * unit, image.height - 7 * unit), "2025-03-14 16:02", "yellow", small)
    return image


EDITS = (smaller, mirrored, turned, grey, trimmed, cropped, tilted, screenshot, stamped)


def watermarked(image, tiled=False):
    """Add an agency's mark: a banner and a name across the middle, or its name all over."""
    overlay = Image.new("RGBA", image.size)
    draw, unit = ImageDraw.Draw(overlay), min(image.size) / 100
    if tiled:
        font = ImageFont.load_default(6 * unit)
        for row, y in enumerate(np.arange(0, image.height, 16 * unit)):
            for x in np.arange(-20 * unit * (row % 2), image.width, 40 * unit):
                draw.text((x, y), "stockfoto", (255, 255, 255, 130), font, stroke_width=1)
    else:
        middle, font = np.array(image.size) / 2, ImageFont.load_default(16 * unit)
        draw.text(middle, "stockfoto", (255, 255, 255, 170), font, "mm", stroke_width=2)
        draw.rectangle((0, image.height - 12 * unit, *image.size), "#102040")
        line, font = (
            "STOCKFOTO  Image library, all rights reserved",
            font.font_variant(size=4 * unit),
        )
        draw.text((2 * unit, image.height - 8 * unit), line, "white", font)
    return Image.alpha_composite(image.convert("RGBA"), overlay).convert("RGB")


def close_up(image, rng):
    """Enlarge a small part at low contrast, to stand in for a photo of a dent in a smooth panel."""
    left, top = rng.uniform(0.25, 0.5, 2) * image.size
    part = image.resize((800, 600), box=(left, top, left + 140, top + 105))
    pixels = np.asarray(ImageEnhance.Contrast(part).enhance(0.4)) + rng.normal(0, 2, (600, 800, 1))
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))


def altered(receipt, rng):
    """Paint over two boldly printed places, and write a date and an amount there."""
    receipt = receipt.convert("RGB")
    shades = np.asarray(receipt.convert("L"))
    paper, ink = (int(shade) for shade in np.quantile(shades, (0.5, 0.01)))
    rows, columns = np.nonzero(shades <= ink)
    draw, font = ImageDraw.Draw(receipt), ImageFont.load_default(receipt.height / 60)
    places = []
    for text, share in (("17/09/2019", rng.uniform(0.3, 0.45)), ("482.60", rng.uniform(0.6, 0.75))):
        place = int(columns[int(share * len(rows))]), int(rows[int(share * len(rows))])
        draw.rectangle(draw.textbbox(place, text, font, "mm", stroke_width=3), (paper,) * 3)
        draw.text(place, text, (ink,) * 3, font, "mm")
        places.append(np.divide(place, receipt.size))
    return receipt, places
