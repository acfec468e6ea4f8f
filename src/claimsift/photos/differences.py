"""Find the places where two aligned pictures differ, such as a date, an amount or a stamp."""

import cv2
import numpy as np

from claimsift.photos.aligned import TILE, AlignedPair, ink
from claimsift.photos.pixels import blurred

# A stroke has changed if its darkness differs by this share of the usual stroke's.
_MIN_CHANGE = 0.35
# Changed strokes that are this close, in pixels down and across, belong to one word or number.
_WORD_GAP = 7, 21
_MIN_CHANGED_PIXELS = 6
_MIN_CHANGED_TILES = 3


def _boxes(mask: np.ndarray, counted: np.ndarray, min_count: int) -> np.ndarray:
    """Return a box round each connected part of `mask` that holds `min_count` counted places.

    A box is a row of left, top, right and bottom.
    """
    count, parts, stats, _ = cv2.connectedComponentsWithStats(mask.astype(np.uint8))
    is_wanted = np.bincount(parts[counted], minlength=count) >= min_count
    corners, sizes = stats[is_wanted, :2], stats[is_wanted, 2:4]
    return np.hstack([corners, corners + sizes])


def changed_areas(differing_tiles: np.ndarray) -> np.ndarray:
    """Return a box, in pixels, round each patch of tiles that differ between two photos."""
    return TILE * _boxes(differing_tiles, differing_tiles, _MIN_CHANGED_TILES)


def changed_words(pair: AlignedPair) -> tuple[np.ndarray, int]:
    """Return a box, in pixels, round each word or mark that differs between two documents.

    Also return how many of them were rewritten: each document has strokes there that the other
    lacks. The rest were only added to one of the two, as a stamp is.
    """
    is_covered = pair.covered > 0
    first, second = (blurred(ink(grey), 0.8) * is_covered for grey in (pair.first, pair.second))
    first, second = (strokes / _usual_darkness(strokes, pair) for strokes in (first, second))
    # A stroke is missing only if nothing as dark is next to it, so a slight shift changes nothing.
    nearby = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
    min_change = _MIN_CHANGE * np.maximum(np.maximum(first, second), 1)
    only_in_first = first - cv2.dilate(second, nearby) > min_change
    only_in_second = second - cv2.dilate(first, nearby) > min_change
    is_changed = only_in_first | only_in_second
    words = cv2.dilate(is_changed.astype(np.uint8), np.ones(_WORD_GAP, dtype=np.uint8))
    boxes = _boxes(words, is_changed, _MIN_CHANGED_PIXELS)
    rewritten = sum(
        only_in_first[top:bottom, left:right].any() and only_in_second[top:bottom, left:right].any()
        for left, top, right, bottom in boxes
    )
    return boxes, int(rewritten)


def _usual_darkness(strokes: np.ndarray, pair: AlignedPair) -> float:
    """Return how dark a stroke usually is, judged by the darkest in each tile that agrees."""
    rows, columns = pair.tiles.agreeing.shape
    by_tile = strokes[: rows * TILE, : columns * TILE].reshape(rows, TILE, columns, TILE)
    darkest = by_tile.max(axis=(1, 3))[pair.tiles.agreeing]
    return max(float(np.median(darkest)), 8.0)
