"""Tell a logo or an icon from a photo or a page. Many honest claims hold the same logo."""

import cv2
import numpy as np

from claimsift.photos.pixels import resized

_SIDE = 400
# Neighbouring pixels that differ by this many grey levels are on an edge.
_EDGE = 24
_MIN_FLAT_SHARE = 0.5
# A shade counts as one of the picture's colours if it covers this share of it.
_MIN_SHADE_SHARE, _MAX_SHADES = 0.003, 7
_MAX_MARKS = 8


def is_logo(grey: np.ndarray) -> bool:
    """Say whether a grey picture is a few shapes or words in a few flat colours.

    A photo has too many shades for that, and a page has too many separate marks.
    """
    grey = resized(grey, min(_SIDE / max(grey.shape), 1))
    contrast = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((3, 3), dtype=np.uint8))
    if (contrast == 0).mean() < _MIN_FLAT_SHARE:
        return False
    shades = np.bincount(grey[contrast < _EDGE] // 12) / grey.size
    if (shades >= _MIN_SHADE_SHARE).sum() > _MAX_SHADES:
        return False
    # Edges that are close side by side join into one mark, as the letters of a line do.
    edges = (contrast >= _EDGE).astype(np.uint8)
    marks, _ = cv2.connectedComponents(cv2.dilate(edges, np.ones((1, 15), dtype=np.uint8)))
    return 1 <= marks - 1 <= _MAX_MARKS and edges.mean() > 0.02
