"""Measure how many edited copies `claimsift photos` finds, beside pHash and PDQ.

python -m benchmarks.photos [--sets cars close-ups receipts] [--copies N] [--seed N]

The first run installs the two hashes in .benchmarks/hashes. Each picture is a claim of its own.
"""

import argparse
import json
import subprocess
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image

from benchmarks.photo_edits import EDITS, altered, close_up, watermarked
from benchmarks.processes import CLAIMSIFT, HERE, peer_python
from benchmarks.tables import print_table, public_file

# The usual number of copies for each edit, in each set of pictures.
COPIES = {"cars": 60, "close-ups": 25, "receipts": 25}
# Pictures of the public folders that are copies of an earlier one there. The receipts are the same
# files twice. These are left as they are, and a match with the earlier one is right.
REPEATS = {
    "cars": {"0012": "0011", "0114": "0070", "0364": "0256"},
    "receipts": {"0015": "0012", "0018": "0016"},
}


def originals(name, rng):
    """Return the pictures of a set, by name. The close-ups all have one agency's watermark."""
    folder = "receipts" if name == "receipts" else "cars"
    paths = sorted(public_file(f"photos/{folder}").glob("*.jpg"))
    pictures = {path.stem: Image.open(path).convert("RGB") for path in paths}
    if name != "close-ups":
        return pictures
    chosen = [stem for stem in pictures if stem not in REPEATS["cars"]][::3]
    return {
        stem: watermarked(close_up(pictures[stem], rng), tiled=number % 2 == 1)
        for number, stem in enumerate(chosen)
    }


def write_claims(name, folder, copies, rng):
    """Save a set's pictures, and `copies` copies for each edit, as claims such as 0007-tilted."""
    pictures = originals(name, rng)
    edits = {edit.__name__: edit for edit in EDITS}
    if name == "receipts":
        edits["altered"] = lambda receipt, rng: altered(receipt, rng)[0]
    claims = [(stem, picture, 90) for stem, picture in pictures.items()]
    for edit_name, edit in edits.items():
        for stem in rng.choice(list(pictures), min(copies, len(pictures)), replace=False):
            claims.append((f"{stem}-{edit_name}", edit(pictures[stem], rng), 70))
    for claim, picture, quality in claims:
        (folder / claim).mkdir(parents=True)
        picture.convert("RGB").save(folder / claim / "photo.jpg", quality=quality)


def pairs_found(folder, scratch, hashes_python):
    """Return each tool's pairs of claims."""
    command = (*CLAIMSIFT, "photos", folder, "--out", scratch / "report", "--json")
    result = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
    out = scratch / "hashes.json"
    subprocess.run((hashes_python, "-P", HERE / "hashes_run.py", folder, out), check=True)
    pairs = {"claimsift": [match["claims"] for match in result["matches"]]}
    pairs |= json.loads(out.read_text())
    return {tool: {tuple(sorted(pair)) for pair in found} for tool, found in pairs.items()}


def print_results(name, folder, pairs):
    """Print the share of copies that were paired with their original, and the false pairs."""
    by_edit = defaultdict(list)
    for claim in sorted(path.name for path in folder.glob("*-*")):
        stem, edit = claim.split("-")
        by_edit[edit].append((stem, claim))
    by_edit["all"] = [pair for copies in by_edit.values() for pair in copies]
    rows = [
        (
            edit,
            *(f"{len(found.intersection(copies)) / len(copies):.1%}" for found in pairs.values()),
        )
        for edit, copies in by_edit.items()
    ]
    repeats = REPEATS.get(name, {})
    false_pairs = {
        tool: [pair for pair in found if len({repeats.get(c[:4], c[:4]) for c in pair}) > 1]
        for tool, found in pairs.items()
    }
    rows.append(("false pairs", *(len(found) for found in false_pairs.values())))
    print_table((name, *pairs), rows)
    print("Missed by claimsift:", *sorted(set(by_edit["all"]) - pairs["claimsift"]))
    print("False pairs of claimsift:", *sorted(false_pairs["claimsift"]))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", nargs="+", choices=COPIES, default=list(COPIES))
    parser.add_argument("--copies", type=int, help="The copies for each edit.")
    parser.add_argument("--seed", type=int, default=102)
    parser.add_argument("--python", type=Path, help="A Python that already has the two hashes.")
    asked = parser.parse_args()
    hashes_python = asked.python or peer_python("hashes")
    for name in asked.sets:
        with TemporaryDirectory() as scratch:
            folder = Path(scratch) / "claims"
            copies, rng = asked.copies or COPIES[name], np.random.default_rng(asked.seed)
            write_claims(name, folder, copies, rng)
            print_results(name, folder, pairs_found(folder, Path(scratch), hashes_python))


if __name__ == "__main__":
    main()
