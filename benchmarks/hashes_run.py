"""Find the pairs of claims whose photos have close perceptual hashes.

benchmarks/photos.py runs this in the hashes' own environment, as `hashes_run.py FOLDER OUT.json`.
"""

import json
import sys
from pathlib import Path

# Pairs match if their hashes differ in at most this many bits, of pHash's 64 and of PDQ's 256.
MAX_BITS = {"pHash": 10, "PDQ": 31}


def main(folder: str, out: str) -> None:
    import imagehash
    import numpy as np
    import pdqhash
    from PIL import Image

    paths = sorted(Path(folder).glob("*/*.jpg"))
    hashes = {"pHash": [], "PDQ": []}
    for path in paths:
        image = Image.open(path).convert("RGB")
        hashes["pHash"].append([imagehash.phash(image).hash.ravel()])
        # PDQ offers the hashes of a picture's eight turns and mirror images.
        hashes["PDQ"].append(pdqhash.compute_dihedral(np.asarray(image))[0])
    pairs = {}
    for method, rows in hashes.items():
        bits = np.array(rows, dtype=bool)
        pairs[method] = [
            (path.parent.name, paths[other].parent.name)
            for number, path in enumerate(paths)
            for other in np.flatnonzero(
                (bits != bits[number, 0]).sum(axis=2).min(axis=1) <= MAX_BITS[method]
            )
            if other != number
        ]
    Path(out).write_text(json.dumps(pairs))


if __name__ == "__main__":
    main(*sys.argv[1:])
