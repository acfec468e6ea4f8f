"""Comparing models on a file that says who chose each check."""

import numpy as np
import pytest

from claimsift.demo.insurer import Handlers, simulate_insurer


@pytest.fixture(scope="module")
def insurer():
    handlers = Handlers(share=0.1, knowledge=2.5)
    return simulate_insurer(6_000, handlers=handlers, audit_share=0.1, drift=0, years=1)


def test_an_audit_beside_peoples_picks_gives_the_figures_of_all_claims(
    compare, weak, strong, insurer
):
    everything = insurer.claims.assign(fraud=np.where(insurer.fraud, "Yes", "No"))
    true = compare(weak, strong, everything, 0.1)["figures"]
    result = compare(weak, strong, insurer.export("2025-12-31"), 0.1, checked_by="checked_by")
    assert result["verdict"]["headline"] == "Model B is better"
    assert "audit-weights" in result["codes"] and "only-investigated" not in result["codes"]
    for key in ("auc", "frauds_caught"):
        gap = result["figures"][key]["difference"]
        assert gap["low"] < true[key]["difference"]["value"] < gap["high"]
    caught = result["figures"]["frauds_caught"]
    assert caught["b"] == pytest.approx(true["frauds_caught"]["b"], rel=0.25)


def test_peoples_picks_alone_name_no_winner(compare, weak, strong, insurer):
    claims = insurer.export("2025-12-31")
    claims.loc[claims["checked_by"] == "audit", ["checked_by", "fraud"]] = "", "No"
    result = compare(weak, strong, claims, checked_by="checked_by")
    assert result["said"] == (None, "unchecked") and not any(result["figures"].values())


def test_swaps_without_an_audited_claim_are_not_judged_by_their_picks(
    compare, weak, strong, insurer
):
    claims = insurer.export("2025-12-31")
    swaps = compare(weak, strong, claims, 0.1, checked_by="checked_by")["swaps"]
    swapped = claims["claim_id"].isin([claim["id"] for claim in swaps["only_b"]["listed"]])
    claims.loc[swapped & (claims["checked_by"] == "audit"), ["checked_by", "fraud"]] = "", "No"
    result = compare(weak, strong, claims, 0.1, checked_by="checked_by")
    assert result["swaps"]["only_b"]["checked"] and result["swaps"]["only_b"]["frauds"] is None
    assert result["figures"]["frauds_caught"] is result["figures"]["saving"] is None
