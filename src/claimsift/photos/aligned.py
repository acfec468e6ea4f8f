"""Two pictures laid on each other, and how well their detail agrees in each small square."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from claimsift.photos.pixels import at_one_resolution, blurred, laid_over

# The side of a tile, in pixels.
TILE = 16
# A tile has detail if its variation is this many grey levels, and this share of the picture's.
_MIN_DETAIL, _MIN_DETAIL_SHARE = 1.0, 0.15
_MIN_TILE_CORRELATION = 0.75
# A tile is shaded if its light changes by this many grey levels. The angle is in radians.
_MIN_SHADING, _MAX_SHADING_ANGLE = 1.5, 0.35


def _detail(grey: np.ndarray) -> np.ndarray:
    """Return edges and texture, without the lighting and without the noise of single pixels."""
    return blurred(grey, 1) - blurred(grey, 3)


def by_tile(values: np.ndarray) -> np.ndarray:
    """Return the whole tiles of a picture, with each tile's pixels along the axes 1 and 3."""
    rows, columns = values.shape[0] // TILE, values.shape[1] // TILE
    whole = values[: rows * TILE, : columns * TILE]
    return whole.reshape(rows, TILE, columns, TILE)


def tile_means(values: np.ndarray) -> np.ndarray:
    """Return the mean of each whole tile."""
    return by_tile(values).mean(axis=(1, 3))


def _has_detail(variation: np.ndarray, inside: np.ndarray) -> np.ndarray:
    """Return a mask of the tiles inside the overlap that vary by more than noise does."""
    usual = np.quantile(variation[inside], 0.75) if inside.any() else 0
    return inside & (variation > max(_MIN_DETAIL, _MIN_DETAIL_SHARE * usual))


def _slopes(grey: np.ndarray) -> np.ndarray:
    """Return the slope of the light across each tile, as a complex number of grey levels."""
    down, across = np.gradient(blurred(cv2.medianBlur(grey, 15), 2))
    return TILE * (tile_means(across) + 1j * tile_means(down))


def ink(grey: np.ndarray) -> np.ndarray:
    """Return how much darker each pixel is than the paper around it, if it is on a thin stroke."""
    return cv2.morphologyEx(grey, cv2.MORPH_BLACKHAT, np.ones((11, 11), dtype=np.uint8))


@dataclass(frozen=True)
class Tiles:
    """Masks of tiles: those inside both pictures, and those whose detail agrees or differs.

    A tile that is plain in both pictures neither agrees nor differs, and a `conflicting` one
    differs though both have detail there. `correlation` is that of the two pictures' detail in each
    tile, and `variation` is the strength of the stronger one's detail.
    """

    inside: np.ndarray
    agreeing: np.ndarray
    differing: np.ndarray
    conflicting: np.ndarray
    correlation: np.ndarray
    variation: np.ndarray


@dataclass(frozen=True)
class AlignedPair:
    """The grey levels of two pictures in the first one's frame, and a mask of their overlap."""

    first: np.ndarray
    second: np.ndarray
    covered: np.ndarray

    @cached_property
    def _details(self) -> tuple[np.ndarray, np.ndarray]:
        return _detail(self.first) * self.covered, _detail(self.second) * self.covered

    @cached_property
    def tiles(self) -> Tiles:
        """The comparison of each tile."""
        first, second = self._details
        inside = tile_means(self.covered) > 0.6
        variations = [np.sqrt(tile_means(detail**2)) for detail in (first, second)]
        in_first, in_second = (_has_detail(variation, inside) for variation in variations)
        correlation = tile_means(first * second) / (variations[0] * variations[1] + 1e-6)
        agrees = correlation >= _MIN_TILE_CORRELATION
        return Tiles(
            inside=inside,
            agreeing=(in_first | in_second) & agrees,
            differing=(in_first | in_second) & ~agrees,
            conflicting=in_first & in_second & ~agrees,
            correlation=correlation,
            variation=np.maximum(*variations),
        )

    def agreement(self, part: np.ndarray | bool = True) -> float:
        """Return the share that agrees among the tiles with detail, or among those in a mask."""
        has_detail = (self.tiles.agreeing | self.tiles.differing) & part
        return float(self.tiles.agreeing[has_detail].mean()) if has_detail.any() else 0.0

    def fidelity(self) -> float:
        """Return the median correlation in the bolder half of the tiles that agree."""
        variation = self.tiles.variation[self.tiles.agreeing]
        correlation = self.tiles.correlation[self.tiles.agreeing]
        return float(np.median(correlation[variation >= np.median(variation)]))

    @cached_property
    def shading(self) -> tuple[np.ndarray, np.ndarray]:
        """Masks of the tiles that get lighter in the same direction, and in different ones.

        Thin strokes are filtered out first. A tile that is evenly lit in both is in neither mask.
        """
        first, second = _slopes(self.first), _slopes(self.second)
        is_shaded = self.tiles.inside & (np.maximum(np.abs(first), np.abs(second)) > _MIN_SHADING)
        # Where an edit made either picture pure white or black, its shading is lost.
        for grey in (self.first, self.second):
            is_shaded &= tile_means((grey > 252) | (grey < 3)) < 0.6
        is_alike = np.abs(np.angle(first * second.conj())) < _MAX_SHADING_ANGLE
        is_alike &= np.minimum(np.abs(first), np.abs(second)) > _MIN_SHADING / 4
        return is_shaded & is_alike, is_shaded & ~is_alike

    def shading_agreement(self, part: np.ndarray) -> float:
        """Return the share that is shaded alike, in the calmer half of a mask's shaded tiles.

        Those tiles show the photo itself, and not a watermark or a stamp.
        """
        alike, unlike = self.shading
        is_shaded = part & (alike | unlike)
        if not is_shaded.any():
            return 0.0
        is_calm = self.tiles.variation <= np.median(self.tiles.variation[is_shaded])
        return float(alike[is_shaded & is_calm].mean())

    def flat_share(self, part: np.ndarray) -> float:
        """Return the share of a mask's pixels that lie in a flat colour, as a program draws it."""
        contrast = cv2.morphologyEx(self.first, cv2.MORPH_GRADIENT, np.ones((3, 3), dtype=np.uint8))
        return float(tile_means(contrast == 0)[part].mean())

    def ink_share(self) -> float:
        """Return the share of the agreeing tiles that hold only dark strokes on plain paper."""
        paper = _detail(self.first + ink(self.first))
        is_ink = tile_means(paper**2) < 0.15 * tile_means(self._details[0] ** 2)
        return float(is_ink[self.tiles.agreeing].mean()) if self.tiles.agreeing.any() else 0.0


def align(
    first: np.ndarray, second: np.ndarray, transform: np.ndarray, max_pixels: float
) -> AlignedPair:
    """Lay the second grey picture on the first, with at most `max_pixels` in their overlap."""
    first, second = at_one_resolution(first, second, transform, max_pixels)
    redrawn, covered = laid_over(first, second, transform)
    # The rim is left out, since blurring mixes in whatever lies beyond a picture's edge.
    rim = np.ones((11, 11), dtype=np.uint8)
    covered = cv2.erode(covered, rim, borderType=cv2.BORDER_CONSTANT, borderValue=(0,))
    return AlignedPair(first, redrawn, covered)
