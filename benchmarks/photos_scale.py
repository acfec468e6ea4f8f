"""Measure what `claimsift photos` costs for each photo, and how that grows with the stored ones.

python -m benchmarks.photos_scale [--sizes 2000 20000]

The stored pictures are generated. They and their caches are kept in .benchmarks/photos, because
making 20,000 takes ten minutes.
"""

import argparse
import json
import shutil
import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from io import BytesIO
from pathlib import Path

import cv2
import numpy as np
import psutil
from PIL import Image

from benchmarks.photo_edits import cropped
from benchmarks.processes import CLAIMSIFT, KEPT, measure
from benchmarks.tables import print_table, public_file
from claimsift.photo_folder.cache import open_cache
from claimsift.photo_folder.listing import list_folder
from claimsift.photo_folder.scanning import update_cache
from claimsift.photo_folder.settings import CACHE_FILE
from claimsift.photo_folder.source import FolderSource
from claimsift.photos.copies import Copies, find_copies
from claimsift.photos.fingerprints import FINGERPRINT_SIDE, take_fingerprint
from claimsift.photos.index import PictureIndex
from claimsift.photos.pictures import read_pictures

NEW_PHOTOS = 5
# As in the command, OpenCV keeps to the thread that calls it.
cv2.setNumThreads(1)


def generated_picture(seed):
    """Draw overlapping shapes of all sizes, whose edges have much the statistics of a photo's."""
    rng = np.random.default_rng(seed)
    pixels = np.full((300, 400), 128, dtype=np.uint8)
    radii = np.sort(4 / rng.uniform(0.002, 1, 900) ** 0.5)[::-1]
    corners = (
        rng.uniform(0, (400, 300), (900, 1, 2))
        + rng.normal(size=(900, 4, 2)) * radii[:, None, None]
    )
    for shape, shade in zip(corners.astype(np.int32), rng.integers(0, 256, 900), strict=True):
        cv2.fillPoly(pixels, [shape], int(shade), cv2.LINE_AA)
    return Image.fromarray(pixels)


def indexing_cost(files):
    """Return the CPU seconds and the stored bytes of one file, from its bytes to a fingerprint."""
    start = time.process_time()
    fingerprints = [
        take_fingerprint(picture.image)
        for content in files
        for picture in read_pictures(content, "photo.jpg", FINGERPRINT_SIDE)
    ]
    seconds = (time.process_time() - start) / len(files)
    return f"{seconds:.3f}", f"{np.mean([len(found.to_bytes()) for found in fingerprints]):,.0f}"


def as_phone_photo(path, rng):
    """Enlarge a photo to 12 megapixels, with grain so that its file is as large as a phone's."""
    pixels = np.asarray(Image.open(path).convert("RGB").resize((4000, 3000)))
    content = BytesIO()
    grainy = cv2.add(pixels, rng.integers(0, 14, pixels.shape, dtype=np.uint8))
    Image.fromarray(grainy).save(content, "JPEG", quality=90)
    return content.getvalue()


def fill(folder, out, size):
    """Write and fingerprint the stored pictures. They are all different, so none is searched."""
    for seed in range(size):
        if not (path := folder / str(seed) / "photo.jpg").exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            generated_picture(seed).save(path)
    shutil.rmtree(folder / "new", ignore_errors=True)
    with open_cache(out / CACHE_FILE) as cache:
        update_cache(cache, folder, list_folder(folder, out, []), jobs=None)
        cache.clear_departed([])
        for number in cache.awaiting_search():
            cache.record_search(number, Copies({}), [])


def command_cost(folder, out):
    """Run the command after each of a few new copies. Return its time, memory and matches."""
    (folder / "new").mkdir()
    rng, runs = np.random.default_rng(0), []
    for seed in range(NEW_PHOTOS):
        cropped(generated_picture(seed), rng).save(folder / "new" / f"{seed}.jpg")
        runs.append(measure(*CLAIMSIFT, "photos", folder, "--out", out))
    matches = json.loads((out / "photos.json").read_text())["matches"]
    seconds = statistics.median(run.seconds for run in runs)
    return f"{seconds:.2f}", f"{runs[-1].megabytes:,.0f}", f"{len(matches)} of {NEW_PHOTOS}"


def open_index_cost(folder, out):
    """Return the index's bytes for each picture, and the milliseconds to check a photo with it.

    That is what a desk pays, which keeps its index open: one fingerprint and one search.
    """
    with open_cache(out / CACHE_FILE) as cache:
        numbers, codes = zip(*cache.codes(after=0, limit=-1), strict=True)
        index, before = PictureIndex(), psutil.Process().memory_info().rss
        for start in range(0, len(numbers), 1000):
            index.add(numbers[start : start + 1000], codes[start : start + 1000])
        memory = (psutil.Process().memory_info().rss - before) / len(numbers)
        source, start = FolderSource(folder, cache), time.perf_counter()
        for number in numbers[100:200]:
            take_fingerprint(source.image(number))
            find_copies(number, index, source)
    return f"{memory:,.0f}", f"{10 * (time.perf_counter() - start):.0f}"


def costs(size, home):
    folder, out = home / f"claims-{size}", home / f"report-{size}"
    # Each step has a new process, so that it measures no memory of the steps before it.
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as helper:
        helper.submit(fill, folder, out, size).result()
        disk = (out / CACHE_FILE).stat().st_size / size
        in_memory = helper.submit(open_index_cost, folder, out).result()
    return f"{size:,}", f"{disk:,.0f}", *in_memory, *command_cost(folder, out)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", nargs="+", type=int, default=[2_000, 20_000])
    parser.add_argument("--home", type=Path, default=KEPT / "photos")
    asked = parser.parse_args()
    header = ("stored", "disk bytes each", "index bytes each", "ms with an open index")
    header += ("seconds by command", "MB", "copies found")
    print_table(header, (costs(size, asked.home) for size in asked.sizes))
    cars, rng = sorted(public_file("photos/cars").glob("*.jpg")), np.random.default_rng(0)
    files = {
        "512 by 512": [path.read_bytes() for path in cars[:100]],
        "12 megapixels": [as_phone_photo(path, rng) for path in cars[:10]],
    }
    rows = ((name, *indexing_cost(contents)) for name, contents in files.items())
    print_table(("photos", "CPU seconds each", "fingerprint bytes"), rows)


if __name__ == "__main__":
    main()
