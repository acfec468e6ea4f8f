"""What matching parties catches on the simulated insurer, when its rings vary their details.

python -m benchmarks.party_links [--books N] [--first-seed N] [--varying SHARE] [--model NAME]
"""

import argparse
import warnings
from dataclasses import replace

import numpy as np

import claimsift
from benchmarks.linked_tables import exported_book
from benchmarks.tables import print_table
from claimsift.demo.people import with_people
from claimsift.demo.rings import with_rings
from claimsift.demo.synthetic import make_claims

NUMBERED = ["true_claimant", "true_witness"]
EXACT = {
    "link": ["policyholder", "account", "phone", "repairer_name"],
    "links": [
        {"name": "name", "columns": ["claimant_name", "witness_name"]},
        {"name": "address", "columns": ["address", "witness_address"]},
    ],
}
# A matcher that makes no mistake, for comparison: these columns number the simulator's own people.
TRUE_PEOPLE = {
    "link": ["policyholder", "account", "phone", "address", "garage", *NUMBERED],
    "links": [{"name": "person", "columns": NUMBERED}],
}
RUNS = {"identical values": EXACT, "matched parties": {"link": "auto"}, "true people": TRUE_PEOPLE}


def ring_frauds_found(seed, varying_share, model_name):
    """Return the number of ring frauds in the third year, and each run's share in its top 5%."""
    ringed = with_rings(make_claims(15_000, seed), seed)
    book = with_people(ringed, seed, varying_share=varying_share)
    numbered = book.claims.assign(
        true_claimant=[f"person {number}x" for number in book.claimant],
        true_witness=[f"person {number}x" if number >= 0 else "" for number in book.witness],
    )
    *tables, later = exported_book(replace(book, claims=numbered), seed)
    of_rings = (later.claims["fraud"] == "Yes").to_numpy() & (later.ring >= 0)
    common = {"outcome_date": "closed", "text": "description", "jobs": 1}
    if model_name:
        common["model"] = model_name
    shares = []
    for flags in RUNS.values():
        hidden = [] if flags is TRUE_PEOPLE else NUMBERED
        export, since, new = (table.drop(columns=hidden) for table in tables)
        model = claimsift.train(export, "fraud", **common, **flags)
        scored = model.score(new, history=since, reasons="none")
        shares.append((scored["fraud_rank"].to_numpy()[of_rings] <= len(new) / 20).mean())
    return of_rings.sum(), shares


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--books", type=int, default=6)
    parser.add_argument("--first-seed", type=int, default=100)
    parser.add_argument("--varying", type=float, default=1.0)
    parser.add_argument("--model")
    asked = parser.parse_args()
    warnings.simplefilter("ignore", claimsift.Notice)
    seeds = range(asked.first_seed, asked.first_seed + asked.books)
    books = {seed: ring_frauds_found(seed, asked.varying, asked.model) for seed in seeds}
    frauds, shares = zip(*books.values(), strict=True)
    books["all"] = sum(frauds), np.average(shares, axis=0, weights=frauds)
    rows = [
        (book, count, *(f"{share:.0%}" for share in found))
        for book, (count, found) in books.items()
    ]
    print_table(("book", "ring frauds", *RUNS), rows)
