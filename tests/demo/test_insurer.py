import numpy as np
import pytest

from claimsift.demo.insurer import Handlers, simulate_insurer
from claimsift.errors import InputError

EVERYTHING = {
    "audit_share": 0.05,
    "ring_share": 0.02,
    "corrected_share": 0.2,
    "days_to_confirm": 60,
}


@pytest.fixture(scope="module")
def insurer():
    return simulate_insurer(3_000, **EVERYTHING)


def test_an_export_shows_only_the_frauds_that_a_finished_check_found(insurer):
    claims = insurer.export("2024-12-31")
    found, known = (claims["fraud"] == "Yes").to_numpy(), claims["closed"].notna().to_numpy()
    assert claims["claim_date"].max() <= np.datetime64("2024-12-31") >= claims["closed"].max()
    assert np.array_equal(found, insurer.fraud[: len(claims)] & known)
    assert not known[claims["checked_by"] == ""].any()
    assert np.sum(~known & (claims["checked_by"] != "")) > 0


def test_a_later_export_repeats_the_claims_with_corrections(insurer):
    earlier = insurer.export("2024-12-31")
    later = insurer.export("2025-12-31").head(len(earlier))
    changed = earlier["amount"] != later["amount"]
    assert earlier["claim_id"].equals(later["claim_id"])
    assert changed.any()
    assert (earlier["claim_date"][changed] > "2024-06-01").all()
    assert (later["fraud"] == "Yes").sum() > (earlier["fraud"] == "Yes").sum()


@pytest.mark.parametrize(("knowledge", "low", "high"), [(0, 0.03, 0.09), (2.5, 0.45, 0.75)])
def test_handlers_pick_better_than_chance_only_if_they_know_something(knowledge, low, high):
    handlers = Handlers(0.08, knowledge, skill=0, caution=0)
    insurer = simulate_insurer(3_000, handlers=handlers)
    assert low < insurer.fraud[insurer.checked_by == "handler"].mean() < high


def test_the_audit_draws_from_the_claims_that_handlers_passed_over(insurer):
    unaudited = simulate_insurer(3_000, **EVERYTHING | {"audit_share": 0})
    passed_over = unaudited.checked_by == ""
    assert np.array_equal(insurer.checked_by == "handler", ~passed_over)
    assert np.mean(insurer.checked_by[passed_over] == "audit") == pytest.approx(0.05, abs=0.01)


def test_a_share_above_one_is_refused():
    with pytest.raises(InputError, match="cannot be simulated"):
        simulate_insurer(100, audit_share=3)
