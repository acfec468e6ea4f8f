"""Basic operations on arrays of pixels, and on the transforms between two pictures.

A transform is a 3 by 3 matrix that maps a point of one picture to the same point of another. Unless
a function says otherwise, points are fractions of a picture's width and height, so that a transform
holds at any resolution.
"""

import cv2
import numpy as np
from PIL import Image

CORNERS = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], dtype=np.float64)


def grey_pixels(image: Image.Image) -> np.ndarray:
    """Return a picture's grey levels, from 0 to 255."""
    return np.asarray(image.convert("L"))


def resized(pixels: np.ndarray, factor: float) -> np.ndarray:
    """Return the pixels with both sides multiplied by `factor`."""
    height, width = (max(round(side * factor), 1) for side in pixels.shape[:2])
    interpolation = cv2.INTER_AREA if factor < 1 else cv2.INTER_CUBIC
    return cv2.resize(pixels, (width, height), interpolation=interpolation)


def blurred(pixels: np.ndarray, radius: float) -> np.ndarray:
    """Return the pixels as floats, after a Gaussian blur with this standard deviation."""
    return cv2.GaussianBlur(pixels.astype(np.float32), (0, 0), radius)


def correlation(first: np.ndarray, second: np.ndarray) -> float:
    """Return Pearson's correlation of two lists of values, or 0 if either does not vary."""
    if len(first) < 2 or not np.ptp(first) or not np.ptp(second):
        return 0.0
    return float(np.corrcoef(first, second)[0, 1])


def fractions_to_pixels(pixels: np.ndarray) -> np.ndarray:
    """Return the transform from fractions of this picture to its pixel coordinates."""
    height, width = pixels.shape[:2]
    return np.array([[width, 0, -0.5], [0, height, -0.5], [0, 0, 1]])


def transformed(points: np.ndarray, transform: np.ndarray) -> np.ndarray:
    """Return where a transform puts these points, which are rows of x and y."""
    return cv2.perspectiveTransform(points[np.newaxis].astype(np.float64), transform)[0]


def area(polygon: np.ndarray) -> float:
    """Return the area of a polygon, given as rows of x and y."""
    return cv2.contourArea(polygon.astype(np.float32)) if len(polygon) else 0.0


def _clipped(polygon: np.ndarray, depths: np.ndarray) -> np.ndarray:
    """Cut a convex polygon along a line, given how far inside the line each corner lies."""
    kept = []
    for corner in range(len(polygon)):
        previous, current = polygon[corner - 1], polygon[corner]
        if (depths[corner - 1] < 0) != (depths[corner] < 0):
            share = depths[corner - 1] / (depths[corner - 1] - depths[corner])
            kept.append(previous + share * (current - previous))
        if depths[corner] >= 0:
            kept.append(current)
    return np.reshape(kept, (-1, 2))


def overlap(transform: np.ndarray) -> np.ndarray:
    """Return the polygon of the first picture that a transform puts inside the second."""
    # OpenCV's intersectConvexConvex fails where edges nearly coincide, as they do in exact copies.
    polygon = transformed(CORNERS, np.linalg.inv(transform))
    for axis in (0, 1):
        polygon = _clipped(polygon, polygon[:, axis])
        polygon = _clipped(polygon, 1 - polygon[:, axis])
    return polygon


def overlap_share(transform: np.ndarray) -> float:
    """Return how much the overlap covers of the picture that it fills more."""
    shared = overlap(transform)
    return max(area(shared), area(transformed(shared, transform))) if len(shared) > 2 else 0.0


def laid_over(
    first: np.ndarray, second: np.ndarray, transform: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the second picture redrawn in the frame of the first, and a mask of what it covers."""
    in_pixels = fractions_to_pixels(second) @ transform @ np.linalg.inv(fractions_to_pixels(first))
    size = first.shape[1], first.shape[0]
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    redrawn = cv2.warpPerspective(
        second, in_pixels, size, flags=flags, borderMode=cv2.BORDER_REPLICATE
    )
    whole = np.ones(second.shape[:2], dtype=np.uint8)
    covered = cv2.warpPerspective(
        whole, in_pixels, size, flags=cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
    )
    return redrawn, covered


def at_one_resolution(
    first: np.ndarray, second: np.ndarray, transform: np.ndarray, max_pixels: float
) -> tuple[np.ndarray, np.ndarray]:
    """Shrink two pictures until their overlap has as many pixels in both, at most `max_pixels`."""
    shared = overlap(transform)
    in_first = area(shared) * first.shape[0] * first.shape[1]
    in_second = area(transformed(shared, transform)) * second.shape[0] * second.shape[1]
    wanted = min(in_first, in_second, max_pixels)
    return resized(first, (wanted / in_first) ** 0.5), resized(second, (wanted / in_second) ** 0.5)
