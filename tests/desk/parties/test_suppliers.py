"""The comparison of suppliers follows investigators' decisions on businesses."""

from claimsift.desk.intake import post_claims
from claimsift.desk.parties import decisions
from claimsift.desk.suppliers import stored_suppliers

from .people import of

GARAGES = ("Quoin Motors", "Yarrow Coachworks", "Zelkova Bodyshop", "Ibex Repairs", "Oxbow Autos")


def test_merges_splits_and_their_undoing_change_the_suppliers(store, naming):
    def bills():
        result = stored_suppliers(store, "repairer_name").result
        return {entry["name"]: entry["claims"] for entry in result["suppliers"]}

    claims = [
        naming(day, repairer_name=GARAGES[day % 5], amount=900 + day * 37 % 400)
        for day in range(1, 31)
    ]
    post_claims(store, claims, "feed")
    assert bills() == dict.fromkeys(GARAGES, 6)
    number = decisions.merge(store, of("N5", "repairer"), of("N1", "repairer"), "ann", "One firm.")
    assert bills() == dict.fromkeys(GARAGES[2:], 6) | {"Quoin Motors": 12}
    decisions.undo(store, number, "ann", "Two firms.")
    assert bills() == dict.fromkeys(GARAGES, 6)
    decisions.split(store, [of("N5", "repairer"), of("N10", "repairer")], "ann", "A namesake.")
    assert sorted(count for name, count in bills().items() if "Quoin" in name) == [2, 4]
