"""Measure what `claimsift photos` costs for each photo, and how that grows with the stored ones.

python -m benchmarks.photos_scale [--sizes 2000 20000]

The stored pictures are generated. They and their caches are kept in .benchmarks/photos, because
the first run over 20,000 takes a quarter of an hour.
"""

import argparse
import shutil
import statistics
import time
from io import BytesIO
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from benchmarks.photo_edits import cropped
from benchmarks.processes import CLAIMSIFT, KEPT, measure
from benchmarks.tables import print_table, public_file
from claimsift.photos.fingerprints import FINGERPRINT_SIDE, take_fingerprint
from claimsift.photos.pictures import read_pictures

NEW_PHOTOS = 5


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


def checking_cost(size, home):
    """Run the command again after each of a few new copies, and return its time and memory."""
    folder, out = home / f"claims-{size}", home / f"report-{size}"
    for seed in range(size):
        if not (path := folder / str(seed) / "photo.jpg").exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            generated_picture(seed).save(path)
    command = (*CLAIMSIFT, "photos", folder, "--out", out)
    shutil.rmtree(folder / "new", ignore_errors=True)
    measure(*command)
    (folder / "new").mkdir()
    rng, runs = np.random.default_rng(0), []
    for seed in range(NEW_PHOTOS):
        cropped(generated_picture(seed), rng).save(folder / "new" / f"{seed}.jpg")
        runs.append(measure(*command))
    found = sum(path.suffix == ".jpg" for path in out.rglob("*")) // 2
    cache_bytes = max(path.stat().st_size for path in out.iterdir())
    seconds = statistics.median(run.seconds for run in runs)
    return f"{seconds:.2f}", f"{runs[-1].megabytes:,.0f}", f"{cache_bytes / size:,.0f}", found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", nargs="+", type=int, default=[2_000, 20_000])
    parser.add_argument("--home", type=Path, default=KEPT / "photos")
    asked = parser.parse_args()
    header = ("stored", "seconds for one more", "MB", "cached bytes each", "copies found")
    print_table(header, ((f"{size:,}", *checking_cost(size, asked.home)) for size in asked.sizes))
    cars, rng = sorted(public_file("photos/cars").glob("*.jpg")), np.random.default_rng(0)
    files = {
        "512 by 512": [path.read_bytes() for path in cars[:100]],
        "12 megapixels": [as_phone_photo(path, rng) for path in cars[:10]],
    }
    rows = ((name, *indexing_cost(contents)) for name, contents in files.items())
    print_table(("photos", "CPU seconds each", "fingerprint bytes"), rows)


if __name__ == "__main__":
    main()
