"""Find a picture's keypoints, and describe the pattern around each by a short binary code.

Keypoints come from SIFT, so they are found again after resizing, turning and recolouring. SIFT
describes one by 128 numbers: the strength of edges in 8 directions, in each cell of a 4 by 4 grid.
A code holds the signs of 96 fixed weighted sums of those numbers. Similar patterns get codes that
differ in few bits. Nothing is learned from pictures, so a stored code never goes out of date.
"""

from itertools import product

import cv2
import numpy as np

CODE_BYTES = 12
# OpenCV's default of 0.04 finds almost nothing on a smooth panel with a dent.
_MIN_CONTRAST = 0.004
# Keypoints are taken in turn from the cells of a grid of this many columns and rows.
_GRID_CELLS = 4


def _code_weights() -> tuple[np.ndarray, np.ndarray]:
    """Return the weights of each bit as a row, and which bits a mirror inverts.

    A row is the product of three waves: across the grid, along it, and round the directions. It is
    kept only if a mirror, or swapping dark for light, changes its sign, because its bit is then set
    for about half of all keypoints. Slow waves come first, since edits disturb them least.
    """
    cells, directions = (np.arange(4) + 0.5) * np.pi / 4, np.arange(8) * np.pi / 4
    rounds = [(turns, False) for turns in range(5)] + [(turns, True) for turns in range(1, 4)]
    rows = []
    for across, along, (turns, is_sine) in product(range(4), range(4), rounds):
        is_inverted_by_mirror = (across % 2 == 1) != is_sine
        if is_inverted_by_mirror or (across + along) % 2 == 1:
            round_wave = np.sin(turns * directions) if is_sine else np.cos(turns * directions)
            waves = np.cos(across * cells), np.cos(along * cells), round_wave
            speed = across**2 + along**2 + turns**2
            rows.append((speed, np.einsum("i,j,k", *waves).ravel(), is_inverted_by_mirror))
    _, weights, inverted = zip(*sorted(rows, key=lambda row: row[0]), strict=True)
    return np.array(weights, dtype=np.float32), np.array(inverted)


def _pack(bits: np.ndarray) -> np.ndarray:
    """Pack bits into bytes in Faiss's order, so that its hash table reads the first bits."""
    return np.packbits(bits, axis=-1, bitorder="little")


_WEIGHTS, _INVERTED_BY_MIRROR = _code_weights()


def mirrored_codes(codes: np.ndarray) -> np.ndarray:
    """Return the codes that the same keypoints have in the picture's mirror image."""
    return codes ^ _pack(_INVERTED_BY_MIRROR)


def _best_first(positions: np.ndarray, strengths: np.ndarray) -> np.ndarray:
    """Order keypoints so that each part of the picture gives its strongest ones in turn.

    By strength alone, a bold watermark would take every place on a faint photo.
    """
    column, row = np.minimum(positions * _GRID_CELLS, _GRID_CELLS - 1).astype(int).T
    cells = row * _GRID_CELLS + column
    by_cell = np.lexsort((-strengths, cells))
    turn = np.arange(len(cells)) - np.searchsorted(cells[by_cell], cells[by_cell])
    return by_cell[np.lexsort((-strengths[by_cell], turn))]


def find_keypoints(grey: np.ndarray, limit: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the positions and codes of at most `limit` keypoints, with the best first.

    A position is x and y, as fractions of the picture's width and height.
    """
    sift = cv2.SIFT.create(contrastThreshold=_MIN_CONTRAST, enable_precise_upscale=True)
    keypoints, descriptors = sift.detectAndCompute(grey, None)
    if not keypoints:
        return np.empty((0, 2)), np.empty((0, CODE_BYTES), dtype=np.uint8)
    positions = (np.array([keypoint.pt for keypoint in keypoints]) + 0.5) / grey.shape[::-1]
    # Large keypoints are preferred, because they survive shrinking and compression.
    strengths = np.array([keypoint.response * keypoint.size for keypoint in keypoints])
    best = _best_first(positions, strengths)[:limit]
    # A matrix product would wake the threads of BLAS, whose waiting costs as much as all the rest.
    sums = np.einsum("kd,bd->kb", np.sqrt(descriptors[best]), _WEIGHTS)
    return positions[best], _pack(sums > 0)
