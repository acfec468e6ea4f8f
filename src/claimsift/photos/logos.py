"""Tell a logo or an icon from a photo or a page. Many honest claims hold the same logo."""

import cv2
import numpy as np

# Neighbouring pixels that differ by this many grey levels are on an edge.
_EDGE = 24
_MAX_SHADED_SHARE = 0.01
# The colours that hold this share of the pixels between edges, background aside, must be few.
_MAIN_COLOUR_SHARE, _MAX_MAIN_COLOURS = 0.8, 4
# A mark is small print if it is thinner than this share of the picture's longer side.
_SMALL_PRINT, _MAX_SMALL_MARKS = 0.025, 20


def _square(side: int) -> np.ndarray:
    return np.ones((side, side), dtype=np.uint8)


def _has_few_flat_colours(grey: np.ndarray) -> bool:
    """Say whether a picture has no shading or texture between its edges, and few shades."""
    contrast = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, _square(3))
    edges = (contrast >= _EDGE).astype(np.uint8)
    # Compression leaves ripples beside an edge, so shading counts only further away.
    is_shaded = (contrast >= 2) & (cv2.dilate(edges, _square(19)) == 0)
    if is_shaded.mean() > _MAX_SHADED_SHARE or edges.all():
        return False
    _, *colours = sorted(np.bincount(grey[edges == 0] // 12).tolist(), reverse=True)
    return sum(colours[:_MAX_MAIN_COLOURS]) >= _MAIN_COLOUR_SHARE * sum(colours)


def is_logo(grey: np.ndarray) -> bool:
    """Say whether a grey picture is a few bold shapes or words in flat colours.

    A photo has shading or texture, and a page has small print.
    """
    if not _has_few_flat_colours(grey):
        return False
    background = np.bincount(grey.ravel()).argmax()
    marks = np.abs(grey.astype(np.int16) - background) > 3 * _EDGE
    _, _, stats, _ = cv2.connectedComponentsWithStats(marks.astype(np.uint8))
    # The first row is the background's.
    thickness = np.minimum(stats[1:, cv2.CC_STAT_WIDTH], stats[1:, cv2.CC_STAT_HEIGHT])
    is_small = thickness < _SMALL_PRINT * max(grey.shape)
    return bool(not is_small.all() and is_small.sum() <= _MAX_SMALL_MARKS)
