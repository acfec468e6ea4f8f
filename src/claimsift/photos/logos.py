"""Tell a logo or an icon from a photo or a page. Many honest claims hold the same logo."""

import cv2
import numpy as np

from claimsift.photos.pixels import resized

_SIDE = 400
# Neighbouring pixels that differ by this many grey levels are on an edge.
_EDGE = 24
_MAX_SHADED_SHARE, _MAX_EDGE_SHARE = 0.01, 0.25
# The colours that hold this share of the pixels between edges, background aside, must be few.
_MAIN_COLOUR_SHARE, _MAX_MAIN_COLOURS = 0.8, 4
_MAX_MARKS, _MIN_BOLD_SHARE = 30, 0.1


def _square(side: int) -> np.ndarray:
    return np.ones((side, side), dtype=np.uint8)


def _is_bold(edges: np.ndarray) -> bool:
    """Say whether some mark is large in both directions, which a line of small print is not."""
    _, _, stats, _ = cv2.connectedComponentsWithStats(edges)
    thickness = stats[1:, (cv2.CC_STAT_WIDTH, cv2.CC_STAT_HEIGHT)].min(axis=1)
    return bool(thickness.max() >= _MIN_BOLD_SHARE * min(edges.shape))


def is_logo(grey: np.ndarray) -> bool:
    """Say whether a grey picture is a few shapes or words in flat colours.

    A photo has shading or texture between its edges, and a page has many separate marks.
    """
    grey = resized(grey, min(_SIDE / max(grey.shape), 1))
    contrast = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, _square(3))
    edges = (contrast >= _EDGE).astype(np.uint8)
    # Compression leaves ripples beside an edge, so shading counts only further away.
    is_shaded = (contrast >= 2) & (cv2.dilate(edges, _square(13)) == 0)
    if is_shaded.mean() > _MAX_SHADED_SHARE or edges.mean() > _MAX_EDGE_SHARE:
        return False
    _, *colours = sorted(np.bincount(grey[edges == 0] // 12).tolist(), reverse=True)
    if sum(colours[:_MAX_MAIN_COLOURS]) < _MAIN_COLOUR_SHARE * sum(colours):
        return False
    parts, _ = cv2.connectedComponents(edges)
    # The background is one of the parts.
    return 1 <= parts - 1 <= _MAX_MARKS and _is_bold(edges)
