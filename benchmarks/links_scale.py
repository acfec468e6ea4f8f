"""Training and scoring a million claims with three links and a text, and without them.

Run as `python -m benchmarks.links_scale [--rows N]`. One account is on a tenth of the claims.
"""

import argparse
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.processes import CLAIMSIFT, measure
from benchmarks.scale import COLUMNS, report

ME = (sys.executable, "-m", "benchmarks.links_scale")
LINKS_AND_TEXT = ("--link=policyholder", "--link=account", "--link=phone", "--text=description")


def write(folder: Path, rows: int) -> None:
    """`rows` claims to train on, and as many later ones."""
    from claimsift.demo.rings import with_rings
    from claimsift.demo.synthetic import make_claims

    extra = COLUMNS - make_claims(10).claims.shape[1]
    claims = with_rings(make_claims(2 * rows, years=4, extra_columns=extra)).claims
    claims.loc[::10, "account"] = "GB29 DEMO 4015 5555 0001 23"
    claims = claims.drop(columns="address")
    claims[:rows].to_csv(folder / "claims.csv", index=False)
    claims[rows:].to_csv(folder / "new.csv", index=False)
    claims[rows : rows + rows // 4].to_csv(folder / "quarter.csv", index=False)


def run(folder: Path, rows: int) -> None:
    measure(*ME, "--write", folder, "--rows", rows)

    def train(name: str, *flags: str):
        asked = "--target=fraud", "--outcome-delay=30d", "--out", folder / name
        return measure(*CLAIMSIFT, "train", folder / "claims.csv", *asked, *flags)

    def score(name: str, claims: str):
        model = folder / name / "model.claimsift"
        return measure(
            *CLAIMSIFT, "score", model, folder / claims, "--out", folder / "worklist.csv"
        )

    print("| job | seconds | MB | beside | time ratio |\n|---|--:|--:|---|--:|")
    report(f"train {rows:,}", train("linked", *LINKS_AND_TEXT), "without them:", train("plain"))
    linked = score("linked", "new.csv")
    report(f"score {rows:,}", linked, "without them:", score("plain", "new.csv"))
    report(f"score {rows:,}", linked, f"score {rows // 4:,}:", score("linked", "quarter.csv"))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--write", type=Path, help=argparse.SUPPRESS)
    asked = parser.parse_args()
    if asked.write:
        write(asked.write, asked.rows)
    else:
        with TemporaryDirectory() as name:
            run(Path(name), asked.rows)
